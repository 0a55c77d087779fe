"""The figures that are shown and compared: each one's key, label, format and better direction.

A figure that follows from a phase's summary needs only a row here, with its `formula`.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from operator import attrgetter
from typing import Any, Literal

from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.unknowns import over, total
from ycsb_testbed.model.quantities import format_duration
from ycsb_testbed.model.units import format_bytes, format_latency, format_number

Format = Callable[[float], str]
FigureOf = Callable[[PhaseSummary], float | None]
# What a figure is measured by. If one is impossible, all of that source are withheld.
Source = Literal["cpu", "reads", "writes", "space", "settling"]


@dataclass(frozen=True)
class Figure:
    key: str  # in the JSON. Without a formula, it is a field of the summary
    label: str
    words: Format = format_number
    source: Source | None = None
    _: KW_ONLY
    formula: FigureOf | None = None
    better: Literal["lower", "higher"] = "lower"
    in_summary: bool | Format = False  # a format, if it has another in that table
    in_compare: bool = False
    in_json: bool = True

    def __call__(self, summary: PhaseSummary) -> float | None:
        value: float | None = (self.formula or attrgetter(self.key))(summary)
        return value


FIGURES: list[Figure] = []  # of one phase, in the order in which tables show them


def _row(*columns: Any, **options: Any) -> Figure:
    FIGURES.append(Figure(*columns, **options))
    return FIGURES[-1]


def per_operation(total: FigureOf, unit: float = 1) -> FigureOf:
    return lambda summary: over(total(summary), summary.operations, unit)


def of_steadiness(name: str) -> FigureOf:
    return lambda summary: getattr(summary.steadiness, name) if summary.steadiness else None


def _until_settled_s(summary: PhaseSummary) -> float | None:
    return total([summary.runtime_s, summary.settle_s]) if summary.settled else None


def _space_overhead(summary: PhaseSummary) -> float | None:
    return None if summary.space_amplification is None else summary.space_amplification - 1


def _rate_kept(summary: PhaseSummary) -> float | None:
    is_long_enough = (summary.runtime_s or 0) >= SHORTEST_GROWTH_S
    return summary.steadiness.final_over_peak if summary.steadiness and is_long_enough else None


def _percent(share: float) -> str:
    return f"{100 * share:,.3g}%" if abs(share) < 1 else f"{share:,.0%}"


SHORTEST_GROWTH_S = 10  # a shorter load shows its start, and no trend
_WHOLE, _BOTH = "{:,.0f}".format, {"in_summary": True, "in_compare": True}

# fmt: off
OPERATIONS = _row("operations", "Operations done", _WHOLE)
FAILED = _row("failed", "Failed operations", _WHOLE)
RUNTIME = _row("runtime_s", "Runtime", format_duration, in_summary=True)
THROUGHPUT = _row("goodput_ops_s", "Throughput (ops/s)",
                  better="higher", in_summary=_WHOLE, in_compare=True)
UNTIL_SETTLED = _row("until_settled_s", "Time until settled", format_duration,
                     formula=_until_settled_s, in_compare=True, in_json=False)
SERVER_CPU = _row("server_cpu_s", "Server CPU time", format_duration, "cpu", in_summary=True)
CPU_PER_OP = _row("cpu_us_per_op", "CPU per operation", format_latency, "cpu", **_BOTH)
SETTLE_TIME = _row("settle_s", "Settle time", format_duration, "settling", in_summary=True)
SETTLE_CPU = _row("settle_cpu_s", "Settle CPU time", format_duration, "cpu", in_summary=True)
_row("settled", "Settled", str, "settling")
_row("flush_s", "Flush time", format_duration, "settling")
_row("quiet_window_s", "Quiet window", format_duration, "settling")
WRITE_BYTES = _row("write_bytes", "Bytes written", format_bytes, "writes")
_row("settle_write_bytes", "Bytes written while settling", format_bytes, "writes")
WRITE_AMPLIFICATION = _row("write_amplification", "Write amplification", source="writes", **_BOTH)
DISK_BYTES = _row("disk_bytes", "Data on disk", format_bytes, "space")
SPACE_AMPLIFICATION = _row("space_amplification", "Space amplification", source="space", **_BOTH)
READ_BYTES = _row("read_bytes", "Bytes read", format_bytes, "reads")
DISK_READS_PER_OP = _row("disk_reads_per_op", "Disk reads per operation",
                         source="reads", in_summary="{:.2f}".format)
READ_BYTES_PER_OP = _row("read_bytes_per_op", "Bytes read per operation", format_bytes, "reads",
                         **_BOTH)
SPACE_OVERHEAD = _row("overhead", "Space overhead", _percent,
                      formula=_space_overhead, in_json=False)
RATE_KEPT = _row("rate_kept", "Final rate over peak", _percent, formula=_rate_kept, in_json=False)
# fmt: on

# Of a whole capacity search, and of a set of crashes:
CAPACITY = Figure("held_ops_s", "Capacity (ops/s)", better="higher")
LOST = Figure("lost_share", "Share of writes lost", lambda share: f"{100 * share:.3g}%")
CORRUPT = Figure("corrupt", "Corrupt records per crash")
UNOPENED = Figure("unopened_share", "Share of failed restarts", "{:.0%}".format)

# By their names in `--fail-if-worse`, the figures that a gate can limit besides the latencies.
GATED = {"cpu": CPU_PER_OP, "throughput": THROUGHPUT, "capacity": CAPACITY, "lost": LOST}


def figure_called(key: str) -> Figure:
    """Any other key is a latency's."""
    known = (each for each in (*FIGURES, CAPACITY, LOST, CORRUPT, UNOPENED) if each.key == key)
    return next(known, Figure(key, key, format_latency))
