"""The parts of a phase's summary that say why its figures are what they are.

None means unknown. docs/results.md defines each field.
"""

from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from ycsb_testbed.analysis.facts import Fact

Resource = Literal[
    "target-rate",
    "client-cpu",
    "server-cpu",
    "shared-cpu",
    "disk-read",
    "disk-write",
    "network",
    "waiting",
    "unknown",
]
Cause = Literal[
    "write-stall",
    "compaction",
    "disk-wait",
    "memory",
    "cpu-taken",
    "server-paused",
    "client-paused",
    "unknown",
]
EpisodeKind = Literal["stall", "fall", "spike"]
Words = TypeVar("Words", Fact, str)  # a judge gives a fact, and the summary holds its sentence


@dataclass(frozen=True)
class Bottleneck(Generic[Words]):
    resource: Resource
    evidence: Words


@dataclass(frozen=True)
class Episode(Generic[Words]):
    kind: EpisodeKind
    start_s: float
    end_s: float
    cause: Cause
    evidence: Words
    interference: bool  # something other than the system may have caused it


@dataclass(kw_only=True)
class EngineAccount:
    # From the start of YCSB until the server had settled:
    flushes: int | None = None
    flush_bytes: int | None = None
    compactions: int | None = None
    compaction_read_bytes: int | None = None
    compaction_written_bytes: int | None = None
    compaction_s: float | None = None
    # While YCSB ran:
    write_stall_s: float | None = None
    write_stop_s: float | None = None
    cache_hits: int | None = None
    cache_misses: int | None = None
    major_faults: int | None = None
    minor_faults: int | None = None
    collector_ticks_s: list[float] | None = None
    # At the end:
    levels: list[int] | None = None
    free_pages: int | None = None
    free_pages_growth: int | None = None


@dataclass(frozen=True, kw_only=True)
class CpuAccount:
    """The parts of `server_cpu_s`, for an embedded engine."""

    engine_threads_s: float  # its background work
    jvm_threads_s: float  # compiling, and collecting garbage
    calling_threads_s: float  # YCSB's own work, together with its calls of the engine


@dataclass(kw_only=True)
class MachineAccount:
    """While YCSB ran. What is busy or under pressure is so for a share of that time."""

    cpu_busy: float | None = None
    cpu_pressure: float | None = None
    io_pressure: float | None = None
    memory_pressure: float | None = None
    disk_busy: float | None = None
    disk_queue: float | None = None
    peak_dirty_bytes: int | None = None
    threads_running: float | None = None
    threads_waiting_for_disk: float | None = None
    throttled_s: float | None = None
    jvm_pause_s: float | None = None
    longest_jvm_pause_s: float | None = None
    network_bytes: int | None = None


@dataclass(frozen=True)
class Provenance(Generic[Words]):
    """Whether a build is the one that the published study measured."""

    status: Literal["matches", "differs", "unknown"]
    message: Words
