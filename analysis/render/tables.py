"""The summary as tables of words, which the terminal, Markdown and the report all show."""

import statistics
from collections import Counter
from collections.abc import Callable, Iterator

from ycsb_testbed.analysis.compare.claims import Claim
from ycsb_testbed.analysis.compare.groups import Group, ended_early
from ycsb_testbed.analysis.figures.phase_summary import (
    FigureName,
    Latency,
    LatencyName,
    PhaseSummary,
)
from ycsb_testbed.analysis.figures.steady_state import SHORTEST_WARNED_S
from ycsb_testbed.analysis.figures.unknowns import all_known
from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.analysis.wording.pacing import kept_up_cell, target_ops_s
from ycsb_testbed.analysis.wording.why import bottleneck_cell, episodes_cell
from ycsb_testbed.model.quantities import format_duration
from ycsb_testbed.model.units import ABSENT, format_bytes, format_latency, format_number
from ycsb_testbed.planning import durability

_Column = list[PhaseSummary]  # the repeats of one system


def _number(pattern: str) -> Callable[[float], str]:
    return lambda value: format(value, pattern)


_LATENCIES: dict[str, LatencyName] = {
    "min": "min_us",
    "mean": "avg_us",
    "p95": "p95_us",
    "p99": "p99_us",
    "max": "max_us",
}
_FIGURES: dict[str, tuple[FigureName, Callable[[float], str]]] = {
    "Runtime": ("runtime_s", format_duration),
    "Throughput (ops/s)": ("goodput_ops_s", _number(",.0f")),
    "Server CPU time": ("server_cpu_s", format_duration),
    "Settle time": ("settle_s", format_duration),
    "Settle CPU time": ("settle_cpu_s", format_duration),
    "Write amplification": ("write_amplification", format_number),
    "Space amplification": ("space_amplification", format_number),
    "Disk reads per operation": ("disk_reads_per_op", _number(".2f")),
    "Bytes read per operation": ("read_bytes_per_op", format_bytes),
}


def _cell(repeats: _Column, name: FigureName, words: Callable[[float], str]) -> str:
    """The mean, as in every ratio."""
    known = all_known(summary.figure(name) for summary in repeats)
    cell = words(statistics.fmean(known)) if known else ABSENT
    if name == "settle_s" and any(summary.settled is False for summary in repeats):
        return "did not settle"
    if name == "server_cpu_s" and any(summary.cpu_includes_client for summary in repeats):
        return f"{cell} with client"
    return cell


def _resolution_us(entry: Latency, name: LatencyName) -> int:
    """To which its log had rounded this figure down, or 0."""
    if name == "avg_us":
        return 0
    is_percentile = name.startswith("p")
    return (entry.percentile_resolution_us if is_percentile else entry.latency_resolution_us) or 0


def latency_cell(repeats: _Column, operation: str, name: LatencyName, intended: bool) -> str:
    """The median of the repeats, claiming no more resolution than their logs had."""
    entries = all_known(summary.latencies(intended).get(operation) for summary in repeats)
    if not (values := all_known(entry.figure(name) for entry in entries)):
        return ABSENT
    if resolution := max(_resolution_us(entry, name) for entry in entries):
        low = statistics.median_low(values) // 1000
        high = (statistics.median_high(values) + resolution) // 1000
        return f"{low:,.0f} to {high:,.0f} ms" if low else f"under {high:,.0f} ms"
    rounded_up = name.startswith("p") and any(entry.percentiles_rounded_up for entry in entries)
    return "up to " * rounded_up + format_latency(statistics.median(values))


def _in_engine_cell(repeats: _Column, operation: str, name: LatencyName) -> str:
    entries = all_known((summary.engine_latency or {}).get(operation) for summary in repeats)
    values = all_known(entry.figure(name) for entry in entries)
    return format_latency(statistics.median(values)) if values else ABSENT


def _steady_cell(repeats: _Column) -> str:
    """The latest of the repeats."""
    if starts_s := all_known(summary.steady_from_s for summary in repeats):
        return f"{max(starts_s):,} s"
    drifting = [summary for summary in repeats if summary.steady_from_s is None]
    is_known = any(s.steadiness and (s.runtime_s or 0) >= SHORTEST_WARNED_S for s in drifting)
    share = f" in {len(drifting)} of {len(repeats)}" * (len(repeats) > 1)
    return f"never{share}" if is_known else ABSENT


def _verdicts(repeats: _Column) -> str:
    verdicts = [summary.verdict for summary in repeats]
    if len(verdicts) == 1:
        return verdicts[0]
    return ", ".join(f"{count} {verdict}" for verdict, count in Counter(verdicts).items())


def _counts(columns: list[_Column], name: FigureName) -> list[str]:
    return [_cell(repeats, name, _number(",.0f")) for repeats in columns]


def _rows(columns: list[_Column]) -> Iterator[list[str]]:
    summaries = [summary for repeats in columns for summary in repeats]
    for operation in dict.fromkeys(name for summary in summaries for name in summary.latency):
        for word, latency in _LATENCIES.items():
            for intended in (False, True):
                cells = [latency_cell(each, operation, latency, intended) for each in columns]
                yield [f"{operation}{' intended' * intended} {word}", *cells]
            if word in ("mean", "p99"):
                cells = [_in_engine_cell(each, operation, latency) for each in columns]
                yield [f"{operation} {word} in the engine", *cells]
    if any(summary.failed for summary in summaries):
        yield ["Failed operations", *_counts(columns, "failed")]
    for label, (name, words) in _FIGURES.items():
        yield [label, *(_cell(repeats, name, words) for repeats in columns)]
    yield ["Steady from", *map(_steady_cell, columns)]
    yield ["Bottleneck", *map(bottleneck_cell, columns)]
    yield ["Episodes", *map(episodes_cell, columns)]


def group_table(group: Group) -> Table:
    """Systems side by side. An invalid phase shows its verdict, and none of its figures."""
    usable = [[m.summary for m in group.usable.get(name, [])] for name in group.systems]
    rows = [row for row in _rows(usable) if set(row[1:]) != {ABSENT}]
    if ended_early(*group.usable.values()):
        rows.insert(0, ["Operations done", *_counts(usable, "operations")])
    if target := target_ops_s(group.measurements[0]):
        answers = [kept_up_cell(group.usable.get(name, [])) for name in group.systems]
        rows.append([f"Kept up with {target:,} ops/s", *answers])
    sides = group.systems.values()
    promises = [durability.promise_of(side[0].manifest, side[0].phase) for side in sides]
    if any(promises):
        rows.append(["Durability promised", *(durability.WORDS[level] for level in promises)])
    rows.append(["Verdict", *(_verdicts([m.summary for m in repeats]) for repeats in sides)])
    title = group.title
    if max(map(len, usable)) > 1:
        title += " (over the repeats: median latencies, and means of the rest)"
    return Table(title, ["", *(repeats[0].system.title for repeats in sides)], rows)


def _claim_figure(claim: Claim, value: float | None) -> str:
    if len(claim.system_pair or []) == 1 and value is not None:
        return f"{value:,.1%}"
    words: dict[str, Callable[[float], str]] = {
        "settle": format_duration,
        "steadiness": _number(".0%"),
        "page-model": "{:g} I/O".format,
    }
    return ABSENT if value is None else words.get(claim.measure, _number(".2f"))(value)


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
            claim.why,
        ]
        for claim in claims
    ]
    headings = ["Claim", "Published", "Measured", "95% interval", "Verdict", "Why"]
    return Table("Published claims", headings, rows, figures=False)
