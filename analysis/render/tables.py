"""The summary as tables of words, which the terminal, Markdown and the report all show."""

import statistics
from collections.abc import Callable, Iterator

from ycsb_testbed.analysis.compare.claims import Claim
from ycsb_testbed.analysis.compare.groups import Group, Repeats, ended_early, name_of
from ycsb_testbed.analysis.compare.ratios import baseline_of, ratios_to_baseline
from ycsb_testbed.analysis.figures import catalog
from ycsb_testbed.analysis.figures.catalog import Figure
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary, median_latency
from ycsb_testbed.analysis.figures.steadiness import SHORTEST_WARNED_S
from ycsb_testbed.analysis.figures.target import kept_up, target_of
from ycsb_testbed.analysis.unknowns import all_known
from ycsb_testbed.analysis.wording.layout import Table, verdict_cell
from ycsb_testbed.analysis.wording.say import say
from ycsb_testbed.analysis.wording.why import bottleneck_cell, episodes_cell
from ycsb_testbed.model.quantities import format_duration
from ycsb_testbed.model.units import ABSENT, format_latency, format_whole_ms
from ycsb_testbed.planning import durability
from ycsb_testbed.ycsb.records import LATENCIES, LatencyName

OVER_REPEATS = "over the repeats: median latencies, and means of the rest"
_Column = list[PhaseSummary]  # the repeats of one system


def latency_cell(
    repeats: list[PhaseSummary], operation: str, name: LatencyName, intended: bool
) -> str:
    """The median of the repeats, claiming no more resolution than their logs had."""
    entries = all_known(summary.latencies(intended).get(operation) for summary in repeats)
    if not (values := all_known(entry.figure(name) for entry in entries)):
        return ABSENT
    if step_us := max(entry.resolution_us(name) for entry in entries):
        low_us, high_us = statistics.median_low(values), statistics.median_high(values) + step_us
        return format_whole_ms(low_us, high_us)
    rounded_up = name.startswith("p") and any(entry.percentiles_rounded_up for entry in entries)
    return "up to " * rounded_up + format_latency(statistics.median(values))


def _cell(repeats: _Column, figure: Figure) -> str:
    """The mean, as in every ratio."""
    words = figure.in_summary if callable(figure.in_summary) else figure.words
    known = all_known(map(figure, repeats))
    cell = words(statistics.fmean(known)) if known else ABSENT
    if figure is catalog.SETTLE_TIME and any(summary.settled is False for summary in repeats):
        return "did not settle"
    if figure is catalog.SERVER_CPU and any(summary.cpu_includes_client for summary in repeats):
        return f"{cell} with client"
    return cell


def _row(columns: list[_Column], figure: Figure) -> list[str]:
    return [figure.label, *(_cell(repeats, figure) for repeats in columns)]


def _steady_cell(repeats: _Column) -> str:
    """The latest of the repeats."""
    if starts_s := all_known(summary.steady_from_s for summary in repeats):
        return f"{max(starts_s):,} s"
    drifting = [summary for summary in repeats if summary.steady_from_s is None]
    is_known = any(s.steadiness and (s.runtime_s or 0) >= SHORTEST_WARNED_S for s in drifting)
    share = f" in {len(drifting)} of {len(repeats)}" * (len(repeats) > 1)
    return f"never{share}" if is_known else ABSENT


def kept_up_cell(repeats: Repeats) -> str:
    answers = [kept_up(measured) for measured in repeats]
    if not answers or None in answers:
        return ABSENT
    if len(set(answers)) > 1:
        return f"in {answers.count(True)} of {len(answers)}"
    return "yes" if answers[0] else "no"


def _over_the_baseline(group: Group) -> Iterator[list[str]]:
    for figure, what in ((catalog.THROUGHPUT, "Throughput"), (catalog.CPU_PER_OP, "CPU")):
        cells = {}
        for each in ratios_to_baseline(group, [figure]):
            ends = " to ".join(f"{end:,.3f}" for end in each.interval or [])
            cells[each.system] = f"{each.ratio:,.3f}" + f" ({ends})" * bool(ends)
        if cells:
            label = f"{what} over {baseline_of(group)}'s" + " (95% interval)" * group.is_repeated
            yield [label, *(cells.get(name, ABSENT) for name in group.systems)]


def _rows(columns: list[_Column]) -> Iterator[list[str]]:
    summaries = [summary for repeats in columns for summary in repeats]
    for operation in dict.fromkeys(name for summary in summaries for name in summary.latency):
        for word in ("min", "mean", "p95", "p99", "max"):
            latency = LATENCIES[word]
            for intended in (False, True):
                cells = [latency_cell(each, operation, latency, intended) for each in columns]
                yield [f"{operation}{' intended' * intended} {word}", *cells]
            if word in ("mean", "p99"):
                inside = [
                    [(s.engine_latency or {}).get(operation) for s in each] for each in columns
                ]
                cells = [format_latency(median_latency(each, latency)) for each in inside]
                yield [f"{operation} {word} in the engine", *cells]
    if any(summary.failed for summary in summaries):
        yield _row(columns, catalog.FAILED)
    yield from (_row(columns, figure) for figure in catalog.FIGURES if figure.in_summary)
    yield ["Steady from", *map(_steady_cell, columns)]
    yield ["Bottleneck", *map(bottleneck_cell, columns)]
    yield ["Episodes", *map(episodes_cell, columns)]


def group_table(group: Group) -> Table:
    """Systems side by side. An invalid phase shows its verdict, and none of its figures."""
    usable = [[m.summary for m in group.usable.get(name, [])] for name in group.systems]
    rows = [row for row in _rows(usable) if set(row[1:]) != {ABSENT}]
    rows += _over_the_baseline(group)
    if ended_early(*group.usable.values()):
        rows.insert(0, _row(usable, catalog.OPERATIONS))
    if target := target_of(group.measurements[0].phase):
        answers = [kept_up_cell(group.usable.get(name, [])) for name in group.systems]
        rows.append([f"Kept up with {target:,} ops/s", *answers])
    sides = group.systems.values()
    promises = [durability.promise_of(side[0].manifest, side[0].phase) for side in sides]
    if any(promises):
        rows.append(["Durability promised", *(durability.WORDS[level] for level in promises)])
    rows.append(["Verdict", *map(verdict_cell, sides)])
    title = group.title + f" ({OVER_REPEATS})" * group.is_repeated
    return Table(title, ["", *map(name_of, sides)], rows)


def _claim_figure(claim: Claim, value: float | None) -> str:
    if len(claim.system_pair or []) == 1 and value is not None:
        return f"{value:,.1%}"
    words: dict[str, Callable[[float], str]] = {
        "settle": format_duration,
        "steadiness": "{:.0%}".format,
        "page-model": "{:g} I/O".format,
    }
    return ABSENT if value is None else words.get(claim.measure, "{:.2f}".format)(value)


def claims_table(claims: list[Claim]) -> Table:
    rows = [
        [
            claim.id,
            "over " * claim.at_least
            + "under " * claim.at_most
            + _claim_figure(claim, claim.published),
            _claim_figure(claim, claim.measured),
            " to ".join(_claim_figure(claim, end) for end in claim.interval or ()) or ABSENT,
            claim.verdict,
            say(claim.why),
        ]
        for claim in claims
    ]
    headings = ["Claim", "Published", "Measured", "95% interval", "Verdict", "Why"]
    return Table("Published claims", headings, rows, figures=False)
