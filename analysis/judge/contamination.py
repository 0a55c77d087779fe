"""Signs that something other than the system under test shaped a phase's figures."""

from collections.abc import Iterator

import numpy as np

from ycsb_testbed.analysis.facts import Finding, fact, suspect
from ycsb_testbed.analysis.figures.accounts import Episode
from ycsb_testbed.analysis.figures.catalog import Format
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.judge.bottleneck import NOTABLE, SATURATED, SHORTEST_S
from ycsb_testbed.analysis.read.host_files import HostFiles
from ycsb_testbed.collect.protocol import Mark
from ycsb_testbed.model.units import format_bytes

MIB = 1 << 20
_SHOWN: dict[str, Format] = {
    "bytes": format_bytes,
    "share": "{:.0%}".format,
    "step_s": "{:.1f}".format,
}
_CORE_SHARE, _LEAST_CPU_S, _HEAVY_CPU_S = 0.1, 0.5, 60
_DISK_SHARE, _LEAST_DISK_BYTES, _HEAVY_DISK_BYTES = 0.1, 32 * MIB, 4096 * MIB
_UNNAMED_SHARE, _LEAST_UNNAMED_BYTES, _LEAST_UNSEEN_S = 0.25, 256 * MIB, 2
_STEAL_SHARE, _SWAPPED_BYTES, _CLOCK_STEP_S = 0.1, 16 * MIB, 0.5


def _moved_bytes(files: HostFiles, until: Mark) -> float:
    """What the server read and wrote."""
    read = files.change("server_read_bytes", until) or 0
    return read + (files.change("server_write_bytes", until) or 0)


def _neighbours(files: HostFiles, until: Mark, began: float) -> dict[str, Finding]:
    """By name, the other processes that took a notable share of the host."""
    if until == "end":
        others = files.record.get("neighbours", [])
    else:
        others = files.record.get("neighbours_until_settled", [])
    found, seconds = {}, files.change("time", until) or 0
    notable_cpu_s = max(_LEAST_CPU_S, _CORE_SHARE * seconds)
    notable_bytes = max(_LEAST_DISK_BYTES, _DISK_SHARE * _moved_bytes(files, until))
    for other in others:
        took, cpu_s, moved = [], other["cpu_s"], other["disk_bytes"]
        # A cron job of half an hour is a small share of a day, and still spoils it.
        if cpu_s >= notable_cpu_s or other["heavy_cpu_s"] >= _HEAVY_CPU_S:
            took.append(fact("cpu-time", cpu_s=cpu_s, cores=cpu_s / seconds))
        if files.host.holds_data and moved >= min(notable_bytes, _HEAVY_DISK_BYTES):
            took.append(fact("disk-io", bytes=moved))
        if took:
            since, to = (max(at + files.offset_s - began, 0) for at in (other["from"], other["to"]))
            who = {"host": files.host.name, "name": other["name"], "pid": other["pid"]}
            who |= {"unit": other.get("unit"), "is_user_unit": other.get("is_user_unit", False)}
            found[other["name"]] = suspect("other-process", **who, took=took, from_s=since, to_s=to)
    return found


def _worked_on(files: HostFiles) -> bool:
    """Whether the server had work to do after YCSB ended, which a neighbour could have slowed."""
    if not files.settle:
        return False
    if not files.quiet:
        return True
    return files.quiet["time"] - files.record["marks"]["end"]["time"] > files.settle["window_s"]


def _unnamed_disk_use(files: HostFiles) -> Iterator[Finding]:
    """Only root can see the I/O of other users' processes, but the disk's own counters show it."""
    own = _moved_bytes(files, "settled")
    excess = files.disk_moved_bytes - own
    # Root has seen every process. That leaves other containers and the kernel, as in a scrub.
    least = _HEAVY_DISK_BYTES if files.setup.get("sees_all_io") else _LEAST_UNNAMED_BYTES
    if excess > max(least, _UNNAMED_SHARE * own):
        yield suspect("unseen-disk-use", host=files.host.name, bytes=excess)


def _unseen_cpu_use(files: HostFiles, same_kernel: list[HostFiles]) -> Iterator[Finding]:
    """Kernel threads have no user time, so any that no listed process took was hidden."""
    if "visible_cpu_s" not in files.record:
        return
    seen_s = sum(other.record["visible_cpu_s"] for other in same_kernel)
    unseen_s = (files.change("host_user_s") or 0) - seen_s
    if unseen_s > max(_LEAST_UNSEEN_S, _UNNAMED_SHARE * (files.change("time") or 0)):
        yield suspect("unseen-cpu-use", host=files.host.name, cpu_s=unseen_s)


def _host(files: HostFiles) -> Iterator[Finding]:
    if (swapped := files.change("swapped_bytes", "settled") or 0) > _SWAPPED_BYTES:
        yield suspect("swapping", host=files.host.name, bytes=swapped)
    steal, busy = files.change("host_steal_s") or 0, files.change("host_busy_s") or 0
    # The share that `top` shows, or twice that of the time asked for: idle cores would hide it.
    capacity = files.setup["host_cores"] * (files.change("time") or 0)
    if steal > max(_LEAST_CPU_S, _STEAL_SHARE * min(capacity, 2 * (steal + busy))):
        yield suspect("cpu-steal", host=files.host.name, share=steal / (steal + busy))
    steps_s = abs(np.diff(files.sampled("clock_step_s", "settled")))
    if (step_s := float(np.nanmax(steps_s, initial=0))) > _CLOCK_STEP_S:
        yield suspect("clock-step", host=files.host.name, step_s=step_s)
    stopped = files.sampled("time", "settled")[files.sampled("server_stopped", "settled") > 0]
    if frozen := sum(at > files.record["marks"]["end"]["time"] for at in stopped.tolist()):
        yield suspect("frozen-while-settling", host=files.host.name, length_s=frozen)


def _saturation(files: HostFiles, alone: bool) -> Iterator[Finding]:
    seconds = files.change("time") or 0
    if seconds < SHORTEST_S:
        return
    setup = files.setup
    share = (files.change("client_cpu_s") or 0) / setup["cores"] / seconds
    if alone:  # then the kernel's work on the network is the client's too
        share = max(share, (files.change("host_busy_s") or 0) / setup["host_cores"] / seconds)
    if share >= SATURATED:
        yield suspect("client-saturated", host=files.host.name, share=share)


def _rounded(sign: Finding) -> str:
    """As coarse as it is shown, since each host reads the counters at its own moment."""
    _, (name, number) = sign.numbers.items()
    return sign.code + _SHOWN.get(name, "{:.0f}".format)(number)


def _on_the_hosts(measured: Measurement) -> list[Finding]:
    found: dict[tuple[str | None, str], Finding] = {}
    server_kernels = {files.boot_id for files in measured.servers}
    for files in measured.hosts:
        kernel, began = files.boot_id, measured.began or 0
        same_kernel = [other for other in measured.hosts if other.boot_id == kernel]
        neighbours = _neighbours(files, "settled", began) if _worked_on(files) else {}
        neighbours |= _neighbours(files, "end", began)
        signs = [*_host(files), *_unseen_cpu_use(files, same_kernel)]
        if measured.hides_its_server and kernel in server_kernels:
            neighbours = {}  # any of them may be the server
        if files.host.holds_data and not neighbours and measured.has_server:
            signs += _unnamed_disk_use(files)
        if files.runs_ycsb and not files.host.holds_data:
            signs += _saturation(files, alone=kernel not in server_kernels)
        # Hosts that share a kernel see the same things.
        for key, sign in [*neighbours.items(), *((_rounded(sign), sign) for sign in signs)]:
            found.setdefault((kernel, key), sign)
    return list(found.values())


def _in_the_bottleneck(measured: Measurement) -> Iterator[Finding]:
    """By the signals and thresholds with which the bottleneck's evidence tells of it."""
    if measured.length_s < SHORTEST_S:
        return
    mean = measured.signals.mean
    if (taken := mean("taken_cpu") or 0) >= NOTABLE:
        yield suspect("cpu-taken", share=taken)
    if (throttled := mean("throttled") or 0) >= NOTABLE:
        yield suspect("throttled", share=throttled)
    if (busy := mean("client_cpu") or 0) >= SATURATED:
        yield suspect("client-busy", share=busy)


def _in_the_episodes(measured: Measurement, episodes: list[Episode]) -> Iterator[Finding]:
    disturbed = [episode for episode in episodes if episode.interference]
    if disturbed and not measured.interruptions:  # which have reasons of their own
        worst = max(disturbed, key=lambda episode: episode.length_s)
        yield suspect(
            "disturbed-episode", kind=worst.kind, start_s=worst.start_s, evidence=worst.evidence
        )


def interference(measured: Measurement, episodes: list[Episode]) -> list[Finding]:
    """A culprit by name if there is one. Many small ones, or a brief one, show only in the sum."""
    return _on_the_hosts(measured) or [
        *_in_the_bottleneck(measured),
        *_in_the_episodes(measured, episodes),
    ]
