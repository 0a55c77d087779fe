"""Lays out `testbed summary`: as tables and sentences, as Markdown and as CSV."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace

from ycsb_testbed.analysis.compare.answers import sweep_facts
from ycsb_testbed.analysis.render.markdown import markdown
from ycsb_testbed.analysis.render.opening import Opening
from ycsb_testbed.analysis.render.predictions import predicted
from ycsb_testbed.analysis.render.sweeps import tables_of
from ycsb_testbed.analysis.render.tables import claims_table, group_table
from ycsb_testbed.analysis.render.verdicts import findings_table
from ycsb_testbed.analysis.results import Results
from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.analysis.wording.opening import said_once
from ycsb_testbed.analysis.wording.published import beside_published
from ycsb_testbed.analysis.wording.say import say
from ycsb_testbed.analysis.wording.why import why


def in_brief(opening: Opening) -> Iterator[Table | str]:
    shown, left = opening.tables
    yield from filter(None, [opening.notice])
    yield from shown[:-1]
    rows = sum(len(row) > 1 for table in left for row in table.rows)
    for last in shown[-1:]:
        more = f"{rows:,} more rows are in the details." * bool(rows)
        yield replace(last, note=f"{last.note} {more}".strip())
    yield from opening.sentences


def in_full(results: Results) -> Iterator[Table | str]:
    opening = Opening(results)
    yield from filter(None, [opening.notice])
    yield from opening.tables[0]
    yield from opening.sentences
    yield from opening.tables[1]
    for question in opening.questions:
        yield from question.evidence
        yield from question.sentences[1:]
    for sweep in opening.sweeps:
        for table in list(tables_of(sweep))[2:]:
            yield replace(table, title=f"{sweep.title}: {table.title}")
        yield from map(say, sweep_facts(sweep))
    for group in sorted(results.groups, key=lambda group: group.kind.fills_database):
        yield group_table(group)
        yield from why(group)
    yield from predicted(results.groups)
    if results.planned_claims:
        yield claims_table(results.planned_claims)
    yield from beside_published(results.manifest, results.published)
    yield from findings_table(results)
    yield from [*said_once(opening.cautions), *results.departures]
    builds = {m.summary.system: m.summary.provenance for m in results.measurements}
    yield from (f"{system}: {say(build.message)}" for system, build in builds.items() if build)
    yield from results.notes


def summary_sections(results: Results, everything: bool = True) -> list[Table | str]:
    if everything:
        return list(in_full(results))
    opening = Opening(results)
    return [*in_brief(opening), *opening.invalid]


def as_markdown(results: Results, everything: bool = True) -> str:
    return markdown(summary_sections(results, everything))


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
