"""The summary as tables of words, which the terminal, Markdown and the report all show."""

import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from ycsb_testbed.analysis.groups import Group, ended_early
from ycsb_testbed.analysis.pacing import kept_up_cell, target_ops_s
from ycsb_testbed.analysis.units import ABSENT, format_bytes, format_latency
from ycsb_testbed.quantities import format_duration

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
    "Write amplification": ("write_amplification", _number(".2f")),
    "Space amplification": ("space_amplification", _number(".2f")),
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
    key = "percentile_resolution_us" if is_percentile else "latency_resolution_us" if field != "avg_us" else ""
    if resolution := max(entry.get(key) or 0 for entry in entries):
        low, high = statistics.median_low(values) // 1000, (statistics.median_high(values) + resolution) // 1000
        return f"{low:,.0f} to {high:,.0f} ms" if low else f"under {high:,.0f} ms"
    rounded_up = is_percentile and any(entry.get("percentiles_rounded_up") for entry in entries)
    return "up to " * rounded_up + format_latency(statistics.median(values))


def _verdicts(repeats: list[Summary]) -> str:
    verdicts = [phase["verdict"] for phase in repeats]
    return verdicts[0] if len(verdicts) == 1 else ", ".join(f"{verdicts.count(v)} {v}" for v in dict.fromkeys(verdicts))


def _rows(columns: list[list[Summary]]) -> Iterator[list[str]]:
    for operation in dict.fromkeys(name for repeats in columns for phase in repeats for name in phase["latency"]):
        for name, field in _LATENCIES.items():
            for key, label in (("latency", ""), ("intended_latency", " intended")):
                entries = [[(phase[key] or {}).get(operation, {}) for phase in repeats] for repeats in columns]
                yield [f"{operation}{label} {name}", *(latency_cell(column, field) for column in entries)]
    if any(phase["failed"] for repeats in columns for phase in repeats):
        yield ["Failed operations", *(_cell([p["failed"] for p in repeats], _number(",.0f")) for repeats in columns)]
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
    usable = [[measured.summary for measured in group.usable.get(name, [])] for name in group.systems]
    rows = [row for row in _rows(usable) if set(row[1:]) != {ABSENT}]
    if ended_early(*group.usable.values()):
        done = [_cell([phase["operations"] for phase in repeats], _number(",.0f")) for repeats in usable]
        rows.insert(0, ["Operations done", *done])
    if target := target_ops_s(group.measurements[0]):
        answers = [kept_up_cell(group.usable.get(name, [])) for name in group.systems]
        rows.append([f"Kept up with {target:,} ops/s", *answers])
    rows.append(["Verdict", *(_verdicts([m.summary for m in repeats]) for repeats in group.systems.values())])
    pooled = " (over the repeats: median latencies, and means of the rest)" if max(map(len, usable)) > 1 else ""
    return Table(group.title + pooled, ["", *(repeats[0].system.title for repeats in group.systems.values())], rows)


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
    return Table("Published claims", ["Claim", "Published", "Measured", "95% interval", "Verdict", "Why"], rows, False)
