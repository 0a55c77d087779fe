"""Withholds figures that no real system could give: they show that something went unmeasured."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ycsb_testbed.analysis.figures.phase_summary import FigureName, PhaseSummary
from ycsb_testbed.model.units import format_bytes
from ycsb_testbed.planning.compression import compressibility

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement

_Names = tuple[FigureName, ...]

_CPU: _Names = ("server_cpu_s", "settle_cpu_s", "cpu_us_per_op")
_WRITES: _Names = ("write_bytes", "settle_write_bytes", "write_amplification")
_READS: _Names = ("read_bytes", "disk_reads_per_op", "read_bytes_per_op")
_SETTLING: _Names = ("settled", "settle_s", "flush_s", "quiet_window_s")
_SPACE: _Names = ("disk_bytes", "space_amplification")
_OF_THE_PROCESS = (*_CPU, *_WRITES, *_READS, *_SETTLING)

# YCSB makes six bytes of a value from 32 random bits, so nothing compresses them below 0.66.
# The decimal digits of `dataintegrity=true` go down to about 0.4.
_LEAST_AMPLIFICATION = 0.25
# A hundredth of what a bare echo server takes.
_LEAST_CPU_US_PER_OP = 0.1
# Fewer may not add up to a tick of the kernel's clock.
_FEWEST_OPERATIONS = 2000
_SLACK, _SLACK_S = 1.1, 0.5
COUNTS_WRITES = ("ext2", "ext3", "ext4", "xfs")


@dataclass(frozen=True)
class _Impossible:
    """Without a reason, the figures are unknown through no fault of the phase."""

    figures: _Names
    reason: str | None = None


def _too_small(measured: "Measurement", amplification: float | None) -> bool:
    least = _LEAST_AMPLIFICATION / compressibility(measured.phase.properties)
    return amplification is not None and amplification < least


def _unmanaged(measured: "Measurement", summary: PhaseSummary) -> Iterator[_Impossible]:
    yield _Impossible(_OF_THE_PROCESS)
    if summary.space_amplification is None or _too_small(measured, summary.space_amplification):
        yield _Impossible(_SPACE)


def _cpu(measured: "Measurement", summary: PhaseSummary) -> Iterator[_Impossible]:
    cpu_s, operations = summary.server_cpu_s, summary.operations or 0
    if cpu_s is None:
        return
    capacity_s = sum(
        files.known_setup["host_cores"] * (files.change("time") or 0) for files in measured.servers
    )
    if cpu_s < 0:
        yield _Impossible(
            _OF_THE_PROCESS,
            "The server's CPU time went down: one of its processes ended, and took its counts "
            "with it. The server's figures are left out.",
        )
    elif operations >= _FEWEST_OPERATIONS and cpu_s * 1e6 / operations < _LEAST_CPU_US_PER_OP:
        yield _Impossible(
            _OF_THE_PROCESS,
            f"The server took {cpu_s:.3f} s of CPU for {operations:,} operations, so another "
            "process did the work, and the server's figures are left out. Have `serve` run the "
            "server itself, not a client of Docker or systemd, and check the address that the "
            "binding uses.",
        )
    elif cpu_s > capacity_s * _SLACK + _SLACK_S:
        yield _Impossible(
            _CPU,
            f"The server's {cpu_s:,.1f} s of CPU are left out: "
            f"its cores had only {capacity_s:,.1f} s to give.",
        )


def _storage(measured: "Measurement", summary: PhaseSummary) -> Iterator[_Impossible]:
    file_systems = {files.file_system for files in measured.servers}
    if _too_small(measured, summary.space_amplification):
        held, stored = format_bytes(summary.disk_bytes), format_bytes(summary.payload_stored_bytes)
        reason = (
            f"The data directory holds {held} for {stored} of values, which no compression "
            "explains, so the figures for space and writes are left out. The server keeps its "
            "data in memory or somewhere else: have it write to {{ dir }}."
        )
        # ZFS allocates blocks seconds after a flush.
        yield _Impossible((*_SPACE, *_WRITES), None if "zfs" in file_systems else reason)
    elif measured.kind.fills_database and _too_small(measured, summary.write_amplification):
        written = format_bytes(summary.write_bytes)
        loaded = format_bytes(summary.payload_written_bytes)
        reason = (
            f"The server wrote {written} for {loaded} of values, which no compression explains, "
            "so its writes are left out. A process that the test-bed did not start wrote the rest."
        )
        # A server that somebody else runs may well keep nothing on a disk.
        must_write = file_systems <= set(COUNTS_WRITES) and measured.placement.is_managed
        yield _Impossible(_WRITES, reason if must_write else None)


def _latencies(measured: "Measurement", summary: PhaseSummary) -> Iterator[_Impossible]:
    """A thread waits for one operation at a time. YCSB's clock is held against the agent's."""
    timed = [each for name, each in summary.latency.items() if name != "READ-MODIFY-WRITE"]
    waited_s = sum(each.count * (each.avg_us or 0) for each in timed) / 1e6
    elapsed_s = max(files.change("time") or 0 for files in measured.clients)
    threads = summary.threads or 0
    if elapsed_s and waited_s > threads * elapsed_s * _SLACK + _SLACK_S:
        yield _Impossible(
            (),
            f"The latencies add up to {waited_s:,.1f} s, which {threads} threads cannot have "
            f"waited in {elapsed_s:,.1f} s. The client's clock or its histogram logs are wrong.",
        )


def withhold_impossible(measured: "Measurement", summary: PhaseSummary) -> list[str]:
    """Makes those figures unknown, and returns the doubts that they raise."""
    checks = (_cpu, _storage, _latencies) if measured.has_server else (_unmanaged, _latencies)
    found: list[_Impossible] = []
    for check in checks:  # each sees only what those before it have left
        found += check(measured, summary)
        for name in {name for each in found for name in each.figures}:
            setattr(summary, name, None)
    return [each.reason for each in found if each.reason]
