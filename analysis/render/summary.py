"""Lays out `testbed summary`: as tables and sentences, as Markdown and as CSV."""

import csv
import dataclasses
import io
import re
from collections.abc import Iterator

from ycsb_testbed.analysis.compare.answers import one_run, ratios
from ycsb_testbed.analysis.compare.cautions import group_cautions
from ycsb_testbed.analysis.compare.groups import Group
from ycsb_testbed.analysis.compare.sweeps import Sweep, find_sweeps
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.render.markdown import markdown
from ycsb_testbed.analysis.render.predictions import predicted
from ycsb_testbed.analysis.render.sweeps import tables_of
from ycsb_testbed.analysis.render.tables import claims_table, group_table
from ycsb_testbed.analysis.results import Results
from ycsb_testbed.analysis.wording.group import answer_of
from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.analysis.wording.published import beside_published
from ycsb_testbed.analysis.wording.say import cautioned, say
from ycsb_testbed.analysis.wording.trade_off import trade_off_tables, trade_offs
from ycsb_testbed.analysis.wording.why import why


def _of_a_sweep(sweep: Sweep) -> Iterator[Table | str]:
    found = answer_of(sweep)
    for table in tables_of(sweep):
        yield dataclasses.replace(table, title=f"{sweep.title}: {table.title}")
    yield from [*map(say, found.sentences), *cautioned(found.cautions)]


def _of_a_group(group: Group) -> Iterator[Table | str]:
    yield group_table(group)
    yield from map(say, ratios(group))
    if len(group.usable) > 1 and min(map(len, group.usable.values())) == 1:
        yield say(one_run(group.usable.values()))
    yield from why(group)
    yield from cautioned(group_cautions(group))


def _of_questions(results: Results, shown: list[Measurement]) -> Iterator[Table | str]:
    for question in results.questions:
        if not set(shown).isdisjoint(question.measurements):
            yield from question.tables
            yield from map(say, [*question.opening, *question.answer.sentences])
            yield from cautioned(question.answer.cautions)
    if any(measured.phase.crash for measured in shown):
        yield from trade_off_tables(trade_offs(results.measurements))


def summary_sections(
    results: Results, new: list[Measurement] | None = None
) -> Iterator[Table | str]:
    """Given what a command has just measured, only that, and of a sweep only its answer."""
    shown = new or results.measurements
    groups = [group for group in results.groups if not set(shown).isdisjoint(group.measurements)]
    sweeps = find_sweeps(groups)
    swept = {group for sweep in sweeps for group in sweep.points.values()}
    yield from results.departures[:1]
    for sweep in sweeps:
        yield from _of_a_sweep(sweep)
    for group in groups:
        if not (new and group in swept):
            yield from _of_a_group(group)
    yield from predicted([group for group in groups if not (new and group in swept)])
    yield from _of_questions(results, shown)
    if results.claims:
        yield claims_table(results.claims)
    yield from beside_published(results.manifest, results.published)
    yield from results.departures[1:]
    builds = {}
    for measured in shown:
        summary = measured.summary
        yield from (f"{measured.phase.title}, {summary.verdict}: {one}" for one in summary.reasons)
        if summary.provenance:
            builds[summary.system] = say(summary.provenance.message)
    yield from (f"{system}: {message}" for system, message in builds.items())
    yield from results.notes


def as_markdown(results: Results) -> str:
    return markdown(summary_sections(results))


def _inert(value: object) -> object:
    """A spreadsheet would run a cell that begins like a formula."""
    like_formula = isinstance(value, str) and re.match(r"\s*[=+\-@]|[\t\r]", value)
    return f"'{value}" if like_formula else value


def as_csv(results: Results) -> str:
    rows, output = results.rows, io.StringIO()
    columns = list(dict.fromkeys(key for row in rows for key in row))
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(map(_inert, columns))
    writer.writerows([_inert(row.get(column)) for column in columns] for row in rows)
    return output.getvalue()
