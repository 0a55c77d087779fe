"""The record of one phase's figures and verdict, from which JSON, CSV and frames are made.

Fields are written in the order in which they stand here. None means unknown.
docs/method.md defines each figure.
"""

import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal

from ycsb_testbed.analysis.facts import Finding
from ycsb_testbed.analysis.figures import accounts
from ycsb_testbed.analysis.figures.statistics import supported
from ycsb_testbed.analysis.read.mdb_stat import MdbStat
from ycsb_testbed.analysis.unknowns import all_known
from ycsb_testbed.ycsb.records import LatencyName

Json = dict[str, object]
Verdict = Literal["valid", "suspect", "invalid"]
# These fields have parts, and so cannot be one cell of a row.
WHY = ("engine_latency", "engine", "machine", "bottleneck", "episodes", "cpu")
NESTED = (
    *("latency", "intended_latency", "mdb_stat", "steadiness", "provenance", "findings"),
    *(*WHY, "engine_options"),
)


@dataclass(frozen=True)
class Latency:
    """Of one kind of operation."""

    count: int
    min_us: float | None
    avg_us: float | None
    p50_us: float | None
    p95_us: float | None
    p99_us: float | None
    p999_us: float | None
    max_us: float | None
    # How an imported log rounded its figures:
    percentile_resolution_us: int | None = None
    latency_resolution_us: int | None = None
    percentiles_rounded_up: bool = False

    def figure(self, name: LatencyName) -> float | None:
        value: float | None = getattr(self, name)
        return value

    def resolution_us(self, name: LatencyName) -> int:
        """To which an imported log had rounded this figure down, or 0."""
        if name.startswith("p"):
            return self.percentile_resolution_us or 0
        return 0 if name == "avg_us" else self.latency_resolution_us or 0

    @staticmethod
    def from_percentiles(
        count: int,
        least: float | None,
        mean: float | None,
        most: float | None,
        at: Callable[[float], float | None],
    ) -> "Latency":
        """A percentile is unknown unless the sample supports it."""
        p50, p95, p99, p999 = (
            at(rank) if supported(rank, count) else None for rank in (50, 95, 99, 99.9)
        )
        return Latency(count, least, mean, p50, p95, p99, p999, most)

    def step_us(self, name: LatencyName) -> float:
        """YCSB rounds each latency down to a microsecond, and its histograms keep three digits."""
        return max(self.latency_resolution_us or 1, (self.figure(name) or 0) / 1024)


@dataclass(kw_only=True)
class Steadiness:
    """What the throughput did over time. Times are seconds since the phase began."""

    peak_ops_s: float
    final_ops_s: float
    stalled_share: float
    longest_stall_s: int
    longest_stall_at_s: float | None
    lowest_over_peak: float
    final_over_peak: float
    fell_at_s: float | None
    own_stalled_share: float  # without the seconds that were interrupted
    collapse_s: int = 0
    collapse_at_s: float | None = None
    collapse_from_ops_s: float | None = None
    collapse_to_ops_s: float | None = None


@dataclass(kw_only=True, slots=True)
class PhaseSummary:
    # What was measured
    id: str
    system: str
    title: str
    via: str | None = None
    version: str | None = None
    assertions: bool | None = None  # in the engine's library
    phase: str  # its kind
    experiment: str | None = None
    sweep: dict[str, str] = field(default_factory=dict)
    turn: int
    repeat: int
    records: int | None
    threads: int | None
    memory_limit_bytes: int | None = None
    read_ahead_kb: int | None = None
    disk_model: str | None = None
    profiled: bool = False
    load: str | None = None
    earlier_runs: list[str] | None = None

    # What YCSB saw
    operations: int | None = None
    failed: int | None = None
    runtime_s: float | None = None
    throughput_ops_s: float | None = None
    goodput_ops_s: float | None = None
    latency: dict[str, Latency] = field(default_factory=dict)
    intended_latency: dict[str, Latency] | None = None
    latency_corrected: bool = False

    # Before and after YCSB
    settled: bool | None = None
    settle_s: float | None = None
    settle_cpu_s: float | None = None
    flush_s: float | None = None
    quiet_window_s: float | None = None
    warmup_s: float | None = None
    idle_before_s: float | None = None

    # What it cost
    server_cpu_s: float | None = None
    cpu_includes_client: bool | None = None
    client_cpu_s: float | None = None
    read_bytes: int | None = None
    write_bytes: int | None = None
    settle_write_bytes: int | None = None
    disk_bytes: int | None = None
    payload_written_bytes: int | None = None
    payload_stored_bytes: int | None = None
    write_amplification: float | None = None
    space_amplification: float | None = None
    disk_reads_per_op: float | None = None
    read_bytes_per_op: float | None = None
    mdb_stat: MdbStat | None = None
    cpu_us_per_op: float | None = None

    # Whether to believe it
    steadiness: Steadiness | None = None
    provenance: accounts.Provenance | None = None
    verdict: Verdict = "invalid"  # until it has been judged
    reasons: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)  # those two are made from these

    # Why
    engine_latency: dict[str, Latency] | None = None
    engine: accounts.EngineAccount | None = None
    machine: accounts.MachineAccount | None = None
    bottleneck: accounts.Bottleneck | None = None
    episodes: list[accounts.Episode] | None = None
    cpu: accounts.CpuAccount | None = None

    engine_options: dict[str, str] | None = None  # the engine's own, as they were in force
    steady_from_s: int | None = None

    @property
    def succeeded(self) -> int:
        return (self.operations or 0) - (self.failed or 0)

    def latencies(self, intended: bool) -> dict[str, Latency]:
        """By operation. Intended latency is timed from when an operation was due."""
        return (self.intended_latency or {}) if intended else self.latency


def median_latency(repeats: Iterable[Latency | None], name: LatencyName) -> float | None:
    values = all_known(entry.figure(name) if entry else None for entry in repeats)
    return statistics.median(values) if values else None
