"""The parts of a phase's summary that say why its figures are what they are.

None means unknown. docs/results.md defines each field.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from ycsb_testbed.analysis.facts import Fact
from ycsb_testbed.model.quantities import format_duration
from ycsb_testbed.model.units import format_bytes, format_latency, format_number

Resource = Literal[
    "target-rate",
    "client-cpu",
    "server-cpu",
    "shared-cpu",
    "disk-read",
    "disk-write",
    "write-stall",
    "network",
    "waiting",
    "unknown",
]
Cause = Literal[
    "write-stall",
    "compaction",
    "write-back",
    "disk-wait",
    "memory",
    "cpu-taken",
    "server-paused",
    "client-paused",
    "unknown",
]
EpisodeKind = Literal["stall", "fall", "spike"]


@dataclass(frozen=True)
class Bottleneck:
    resource: Resource
    evidence: Fact


@dataclass(frozen=True)
class Episode:
    kind: EpisodeKind
    start_s: float
    end_s: float
    cause: Cause
    evidence: Fact
    interference: bool  # something other than the system may have caused it

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s


def _row(label: str, words: Callable[[Any], str] = "{:,}".format) -> Any:
    """A field of an account, and how the report shows it."""
    return field(default=None, metadata={"label": label, "words": words})


def _brief(seconds: float) -> str:
    return format_latency(seconds * 1e6) if seconds else "none"


_SHARE = "{:.0%}".format


@dataclass(kw_only=True)
class EngineAccount:
    # From the start of YCSB until the server had settled:
    flushes: int | None = _row("Flushes")
    flush_bytes: int | None = _row("Written by flushes", format_bytes)
    compactions: int | None = _row("Compactions")
    compaction_read_bytes: int | None = _row("Read by compactions", format_bytes)
    compaction_written_bytes: int | None = _row("Written by compactions", format_bytes)
    compaction_s: float | None = _row("Time compacting", format_duration)
    # While YCSB ran:
    write_stall_s: float | None = _row("Time with writers held back", format_duration)
    write_stop_s: float | None = _row("Of that, stopped altogether", format_duration)
    cache_hits: int | None = _row("Block cache hits")
    cache_misses: int | None = _row("Block cache misses")
    major_faults: int | None = _row("Page faults that read the disk")
    minor_faults: int | None = _row("Other page faults")
    collector_ticks_s: Sequence[float] | None = _row(
        "Ticks of the collector's timer", lambda ticks: f"{len(ticks):,}"
    )
    # At the end:
    levels: Sequence[int] | None = _row("Files in each level", lambda n: " ".join(map(str, n)))
    free_pages: int | None = _row("Free pages")
    free_pages_growth: int | None = _row("Growth of the free list", "{:+,} pages".format)


@dataclass(frozen=True, kw_only=True)
class CpuAccount:
    """The parts of `server_cpu_s`, for an embedded engine."""

    engine_threads_s: float = _row("The engine's own threads", _brief)  # its background work
    jvm_threads_s: float = _row("The JVM's own threads", _brief)  # compiling, and garbage
    calling_threads_s: float = _row("YCSB's threads, with their calls of the engine", _brief)


@dataclass(kw_only=True)
class MachineAccount:
    """While YCSB ran. What is busy or under pressure is so for a share of that time."""

    cpu_busy: float | None = _row("CPUs busy", _SHARE)
    cpu_pressure: float | None = _row("CPU pressure", _SHARE)
    io_pressure: float | None = _row("I/O pressure", _SHARE)
    memory_pressure: float | None = _row("Memory pressure", _SHARE)
    disk_busy: float | None = _row("Disk busy", _SHARE)
    disk_queue: float | None = _row("Requests queued at the disk", format_number)
    peak_dirty_bytes: int | None = _row("Most dirty pages", format_bytes)
    threads_running: float | None = _row("Server threads running or ready", format_number)
    threads_waiting_for_disk: float | None = _row(
        "Server threads waiting for the disk", format_number
    )
    throttled_s: float | None = _row("Thermal throttling", format_duration)
    jvm_pause_s: float | None = _row("JVM pauses", _brief)
    longest_jvm_pause_s: float | None = _row("Longest JVM pause", _brief)
    network_bytes: int | None = _row("Network traffic", format_bytes)


@dataclass(frozen=True)
class Provenance:
    """Whether a build is the one that the published study measured."""

    status: Literal["matches", "differs", "unknown"]
    message: Fact
