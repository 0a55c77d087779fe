"""Figures that no real system could give. They show that something went unmeasured, so they are withheld."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ycsb_testbed.model.units import format_bytes

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement

CPU = ("server_cpu_s", "settle_cpu_s", "cpu_us_per_op")
WRITES = ("write_bytes", "settle_write_bytes", "write_amplification")
READS = ("read_bytes", "disk_reads_per_op", "read_bytes_per_op")
SETTLING = ("settled", "settle_s", "flush_s", "quiet_window_s")
SPACE = ("disk_bytes", "space_amplification")
OF_THE_PROCESS = (*CPU, *WRITES, *READS, *SETTLING)

# YCSB makes six bytes of a value from 32 random bits, so nothing compresses them below 0.66. The decimal digits of
# `dataintegrity=true` go down to about 0.4.
_LEAST_AMPLIFICATION = 0.25
# A hundredth of what a bare echo server takes. Fewer operations may not add up to a tick of the kernel's clock.
_LEAST_CPU_US_PER_OP, _FEWEST_OPERATIONS = 0.1, 2000
_SLACK, _SLACK_S = 1.1, 0.5
COUNTS_WRITES = ("ext2", "ext3", "ext4", "xfs")


@dataclass(frozen=True)
class Impossible:
    """Without a reason, the figures are unknown through no fault of the phase."""

    figures: tuple[str, ...]
    reason: str | None = None


def _too_small(amplification: float | None) -> bool:
    return amplification is not None and amplification < _LEAST_AMPLIFICATION


def _unmanaged(measured: "Measurement", figures: dict[str, Any]) -> Iterator[Impossible]:
    yield Impossible(OF_THE_PROCESS)
    if figures["space_amplification"] is None or _too_small(figures["space_amplification"]):
        yield Impossible(SPACE)
    if measured.phase.memory or measured.phase.settings.read_iops:
        yield Impossible((), "The limit on memory or reads held for nothing, since the test-bed started no server.")


def _cpu(measured: "Measurement", figures: dict[str, Any]) -> Iterator[Impossible]:
    cpu_s, operations = figures["server_cpu_s"], figures["operations"] or 0
    if cpu_s is None:
        return
    capacity_s = sum(files.setup["host_cores"] * (files.change("time") or 0) for files in measured.servers)
    if cpu_s < 0:
        yield Impossible(
            OF_THE_PROCESS,
            "The server's CPU time went down: one of its processes ended, and took its counts with it. "
            "The server's figures are left out.",
        )
    elif operations >= _FEWEST_OPERATIONS and cpu_s * 1e6 / operations < _LEAST_CPU_US_PER_OP:
        yield Impossible(
            OF_THE_PROCESS,
            f"The server took {cpu_s:.3f} s of CPU for {operations:,} operations, so another process did the work, "
            "and the server's figures are left out. Have `serve` run the server itself, not a client of Docker or "
            "systemd, and check the address that the binding uses.",
        )
    elif cpu_s > capacity_s * _SLACK + _SLACK_S:
        yield Impossible(
            CPU, f"The server's {cpu_s:,.1f} s of CPU are left out: its cores had only {capacity_s:,.1f} s to give."
        )


def _storage(measured: "Measurement", figures: dict[str, Any]) -> Iterator[Impossible]:
    file_systems = {files.setup.get("file_system") for files in measured.servers}
    unwritten = measured.phase.kind == "load" and _too_small(figures["write_amplification"])
    if _too_small(figures["space_amplification"]):
        held, stored = format_bytes(figures["disk_bytes"]), format_bytes(figures["payload_stored_bytes"])
        reason = (
            f"The data directory holds {held} for {stored} of values, which no compression explains, so the figures "
            "for space and writes are left out. The server keeps its data in memory or somewhere else: "
            "have it write to {{ dir }}."
        )
        # ZFS allocates blocks seconds after a flush.
        yield Impossible((*SPACE, *WRITES), None if "zfs" in file_systems else reason)
    elif unwritten:
        written, loaded = format_bytes(figures["write_bytes"]), format_bytes(figures["payload_written_bytes"])
        reason = (
            f"The server wrote {written} for {loaded} of values, which no compression explains, so its writes are "
            "left out. A process that the test-bed did not start wrote the rest."
        )
        yield Impossible(WRITES, reason if file_systems <= set(COUNTS_WRITES) else None)


def _latencies(measured: "Measurement", figures: dict[str, Any]) -> Iterator[Impossible]:
    """A thread waits for one operation at a time. The agent's clock is the witness, since YCSB's is in question."""
    timed = (each for name, each in figures["latency"].items() if name != "READ-MODIFY-WRITE")
    waited_s = sum(each["count"] * each["avg_us"] for each in timed) / 1e6
    elapsed_s = max(files.change("time") or 0 for files in measured.clients)
    if elapsed_s and waited_s > figures["threads"] * elapsed_s * _SLACK + _SLACK_S:
        yield Impossible(
            (),
            f"The latencies add up to {waited_s:,.1f} s, which {figures['threads']} threads cannot have waited "
            f"in {elapsed_s:,.1f} s. The client's clock or its histogram logs are wrong.",
        )


def check(measured: "Measurement", figures: dict[str, Any]) -> list[Impossible]:
    if not measured.has_server:
        return [*_unmanaged(measured, figures), *_latencies(measured, figures)]
    found = list(_cpu(measured, figures))
    known = withhold(figures, found)
    return [*found, *_storage(measured, known), *_latencies(measured, known)]


def withhold(figures: dict[str, Any], found: list[Impossible]) -> dict[str, Any]:
    return figures | {name: None for each in found for name in each.figures}
