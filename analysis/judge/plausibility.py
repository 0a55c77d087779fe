"""Withholds figures that no real system could give: they show that something went unmeasured."""

from collections.abc import Iterator

from ycsb_testbed.analysis.facts import Finding, suspect
from ycsb_testbed.analysis.figures.catalog import FIGURES, Source
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.planning.compression import compressibility
from ycsb_testbed.planning.volatile import is_volatile

_OF_THE_PROCESS: tuple[Source, ...] = ("cpu", "writes", "reads", "settling")

# YCSB makes six bytes of a value from 32 random bits, so nothing compresses them below 0.66.
# The decimal digits of `dataintegrity=true` go down to about 0.4.
_LEAST_AMPLIFICATION = 0.25
# A hundredth of what a bare echo server takes.
_LEAST_CPU_US_PER_OP = 0.1
# Fewer may not add up to a tick of the kernel's clock.
_FEWEST_OPERATIONS = 2000
_SLACK, _SLACK_S = 1.1, 0.5
COUNTS_WRITES = ("ext2", "ext3", "ext4", "xfs")


def _withhold(summary: PhaseSummary, *sources: Source) -> None:
    for figure in FIGURES:
        if figure.source in sources and not figure.formula:
            setattr(summary, figure.key, None)


def _too_small(measured: Measurement, amplification: float | None) -> bool:
    least = _LEAST_AMPLIFICATION / compressibility(measured.phase.properties)
    return amplification is not None and amplification < least


def _cpu(measured: Measurement, summary: PhaseSummary) -> Iterator[Finding]:
    cpu_s, operations = summary.server_cpu_s, summary.operations or 0
    if cpu_s is None:
        return
    capacity_s = sum(
        files.setup["host_cores"] * (files.change("time") or 0) for files in measured.servers
    )
    if cpu_s < 0:
        yield suspect("cpu-went-down", cpu_s=cpu_s)
        _withhold(summary, *_OF_THE_PROCESS)
    elif operations >= _FEWEST_OPERATIONS and cpu_s * 1e6 / operations < _LEAST_CPU_US_PER_OP:
        yield suspect("cpu-too-low", cpu_s=cpu_s, operations=operations)
        _withhold(summary, *_OF_THE_PROCESS)
    elif cpu_s > capacity_s * _SLACK + _SLACK_S:
        yield suspect("cpu-too-high", cpu_s=cpu_s, capacity_s=capacity_s)
        _withhold(summary, "cpu")


def _storage(measured: Measurement, summary: PhaseSummary) -> Iterator[Finding]:
    file_systems = {files.file_system for files in measured.servers}
    # btrfs then gives the size of files, and of writes, as they were before it compressed them.
    options = ",".join(files.setup.get("mount_options", "") for files in measured.servers)
    if "compress" in options or is_volatile(measured.manifest, measured.phase):
        _withhold(summary, "space", "writes")
    elif _too_small(measured, summary.space_amplification):
        if "zfs" not in file_systems:  # which allocates blocks seconds after a flush
            held, payload = summary.disk_bytes, summary.payload_stored_bytes
            yield suspect("space-too-low", held=held, payload=payload)
        _withhold(summary, "space", "writes")
    elif measured.kind.fills_database and _too_small(measured, summary.write_amplification):
        # A server that somebody else runs may well keep nothing on a disk.
        if file_systems <= set(COUNTS_WRITES) and measured.placement.is_managed:
            written, payload = summary.write_bytes, summary.payload_written_bytes
            yield suspect("writes-too-low", written=written, payload=payload)
        _withhold(summary, "writes")


def _latencies(measured: Measurement, summary: PhaseSummary) -> Iterator[Finding]:
    """A thread waits for one operation at a time. YCSB's clock is held against the agent's."""
    timed = [each for name, each in summary.latency.items() if name != "READ-MODIFY-WRITE"]
    waited_s = sum(each.count * (each.avg_us or 0) for each in timed) / 1e6
    elapsed_s = max(files.change("time") or 0 for files in measured.clients)
    threads = summary.threads or 0
    if elapsed_s and waited_s > threads * elapsed_s * _SLACK + _SLACK_S:
        yield suspect("latencies-too-long", waited_s=waited_s, threads=threads, elapsed_s=elapsed_s)


def withhold_impossible(measured: Measurement, summary: PhaseSummary) -> list[Finding]:
    """Returns the doubts that those figures raise. Each check sees what the others have left."""
    if measured.has_server:
        return [each for check in (_cpu, _storage, _latencies) for each in check(measured, summary)]
    _withhold(summary, *_OF_THE_PROCESS)
    if summary.space_amplification is None or _too_small(measured, summary.space_amplification):
        _withhold(summary, "space")
    return list(_latencies(measured, summary))
