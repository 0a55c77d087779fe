"""The summary as tables of words, which the terminal, Markdown and the report all show."""

import statistics
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from ycsb_testbed.analysis.comparisons.groups import Group, ended_early
from ycsb_testbed.analysis.explanations.pacing import kept_up_cell, target_ops_s
from ycsb_testbed.model.quantities import format_duration
from ycsb_testbed.model.units import ABSENT, format_bytes, format_latency, format_number

Summary = dict[str, Any]


@dataclass(frozen=True)
class Table:
    title: str
    headings: list[str]
    rows: list[list[str]]
    figures: bool = True  # every column but the first holds numbers


def _number(pattern: str) -> Callable[[float], str]:
    return lambda value: format(value, pattern)


_LATENCIES = {"min": "min_us", "mean": "avg_us", "p95": "p95_us", "p99": "p99_us", "max": "max_us"}
_FIGURES: dict[str, tuple[str, Callable[[float], str]]] = {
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


def _cell(values: list[float | None], words: Callable[[float], str]) -> str:
    """The mean, as in every ratio."""
    known = [value for value in values if value is not None]
    return words(statistics.fmean(known)) if known and len(known) == len(values) else ABSENT


def latency_cell(entries: list[Summary], field: str) -> str:
    """The median of the repeats, claiming no more resolution than their logs had."""
    if not entries or any(entry.get(field) is None for entry in entries):
        return ABSENT
    is_percentile, values = field.startswith("p"), [entry[field] for entry in entries]
    key = "percentile_resolution_us" if is_percentile else "latency_resolution_us"
    if field != "avg_us" and (resolution := max(entry.get(key) or 0 for entry in entries)):
        low = statistics.median_low(values) // 1000
        high = (statistics.median_high(values) + resolution) // 1000
        return f"{low:,.0f} to {high:,.0f} ms" if low else f"under {high:,.0f} ms"
    rounded_up = is_percentile and any(entry.get("percentiles_rounded_up") for entry in entries)
    return "up to " * rounded_up + format_latency(statistics.median(values))


def _verdicts(repeats: list[Summary]) -> str:
    verdicts = [phase["verdict"] for phase in repeats]
    if len(verdicts) == 1:
        return str(verdicts[0])
    return ", ".join(f"{count} {verdict}" for verdict, count in Counter(verdicts).items())


def _latencies(repeats: list[Summary], key: str, operation: str) -> list[Summary]:
    return [(phase[key] or {}).get(operation, {}) for phase in repeats]


def _counts(columns: list[list[Summary]], key: str) -> list[str]:
    return [_cell([phase[key] for phase in repeats], _number(",.0f")) for repeats in columns]


def _rows(columns: list[list[Summary]]) -> Iterator[list[str]]:
    phases = [phase for repeats in columns for phase in repeats]
    for operation in dict.fromkeys(name for phase in phases for name in phase["latency"]):
        for name, field in _LATENCIES.items():
            for key, label in (("latency", ""), ("intended_latency", " intended")):
                entries = [_latencies(repeats, key, operation) for repeats in columns]
                cells = [latency_cell(column, field) for column in entries]
                yield [f"{operation}{label} {name}", *cells]
    if any(phase["failed"] for phase in phases):
        yield ["Failed operations", *_counts(columns, "failed")]
    for name, (key, words) in _FIGURES.items():
        cells = [_cell([phase[key] for phase in repeats], words) for repeats in columns]
        for index, repeats in enumerate(columns):
            if key == "settle_s" and any(phase["settled"] is False for phase in repeats):
                cells[index] = "did not settle"
            if key == "server_cpu_s" and any(phase["cpu_includes_client"] for phase in repeats):
                cells[index] += " with client"
        yield [name, *cells]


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
    rows.append(["Verdict", *(_verdicts([m.summary for m in repeats]) for repeats in sides)])
    title = group.title
    if max(map(len, usable)) > 1:
        title += " (over the repeats: median latencies, and means of the rest)"
    return Table(title, ["", *(repeats[0].system.title for repeats in sides)], rows)


def _claim_figure(claim: Summary, value: float | None) -> str:
    words: dict[str, Callable[[float], str]] = {
        "settle": format_duration,
        "steadiness": _number(".0%"),
        "page-model": "{:g} I/O".format,
    }
    return ABSENT if value is None else words.get(claim["measure"], _number(".2f"))(value)


def claims_table(claims: list[Summary]) -> Table:
    rows = [
        [
            claim["id"],
            ("over " if claim["at_least"] else "") + _claim_figure(claim, claim["published"]),
            _claim_figure(claim, claim["measured"]),
            "{:.2f} to {:.2f}".format(*claim["interval"]) if claim["interval"] else ABSENT,
            claim["verdict"],
            claim["why"],
        ]
        for claim in claims
    ]
    headings = ["Claim", "Published", "Measured", "95% interval", "Verdict", "Why"]
    return Table("Published claims", headings, rows, figures=False)
