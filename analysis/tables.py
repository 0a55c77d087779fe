"""The summary as tables of words, which the terminal, Markdown and the report all show."""

import statistics
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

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


def group_title(phase: Summary) -> str:
    """Phases with one title measure the same thing, and can be compared."""
    where = [phase["experiment"] or "", *(f"{key}={value}" for key, value in phase["sweep"].items())]
    records = f"{phase['records']:,} records" if phase["records"] else "unknown records"
    turn = f" {phase['turn']}" if phase["turn"] > 1 else ""
    what = f"Load of {records}" if phase["phase"] == "load" else f"Run{turn} on {records}"
    return ", ".join(filter(None, [*where, what]))


def grouped(phases: Iterable[Summary]) -> dict[str, dict[str, list[Summary]]]:
    """By title, then by system: the repeats."""
    groups: dict[str, dict[str, list[Summary]]] = {}
    for phase in phases:
        groups.setdefault(group_title(phase), {}).setdefault(phase["system"], []).append(phase)
    return groups


def _cell(values: list[float | None], words: Callable[[float], str]) -> str:
    known = [value for value in values if value is not None]
    return words(statistics.median(known)) if known and len(known) == len(values) else ABSENT


def _verdicts(repeats: list[Summary]) -> str:
    verdicts = [phase["verdict"] for phase in repeats]
    return verdicts[0] if len(verdicts) == 1 else ", ".join(f"{verdicts.count(v)} {v}" for v in dict.fromkeys(verdicts))


def _rows(columns: list[list[Summary]]) -> Iterator[list[str]]:
    for key, label in (("latency", ""), ("intended_latency", " intended")):
        for operation in dict.fromkeys(name for repeats in columns for phase in repeats for name in phase[key] or {}):
            for name, field in _LATENCIES.items():
                cells = []
                for repeats in columns:
                    entries = [(phase[key] or {}).get(operation, {}) for phase in repeats]
                    resolution = entries[0].get("percentile_resolution_us") if entries and name[0] == "p" else None
                    cells.append(_cell([e.get(field) for e in entries], lambda us, r=resolution: format_latency(us, r)))  # type: ignore[misc]
                yield [f"{operation}{label} {name}", *cells]
    for name, (key, words) in _FIGURES.items():
        cells = [_cell([phase[key] for phase in repeats], words) for repeats in columns]
        for index, repeats in enumerate(columns):
            if key == "settle_s" and any(phase["settled"] is False for phase in repeats):
                cells[index] = "did not settle"
            if key == "server_cpu_s" and any(phase["cpu_includes_client"] for phase in repeats):
                cells[index] += " with client"
        yield [name, *cells]


def phase_tables(phases: list[Summary]) -> Iterator[Table]:
    """Systems side by side. An invalid phase shows its verdict, and none of its figures."""
    for title, by_system in grouped(phases).items():
        usable = [[phase for phase in repeats if phase["verdict"] != "invalid"] for repeats in by_system.values()]
        rows = [row for row in _rows(usable) if set(row[1:]) != {ABSENT}]
        rows.append(["Verdict", *map(_verdicts, by_system.values())])
        medians = " (medians of the repeats)" if max(map(len, usable)) > 1 else ""
        yield Table(title + medians, ["", *(repeats[0]["title"] for repeats in by_system.values())], rows)


def _claim_figure(claim: Summary, value: float | None) -> str:
    words = {"settle": format_duration, "steadiness": _number(".0%"), "page-model": lambda reads: f"{reads:g} I/O"}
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
