"""Signs that something other than the system under test shaped a phase's figures."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ycsb_testbed.analysis.figures.raw import HostFiles
from ycsb_testbed.model.units import format_bytes

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement

MIB = 1 << 20
_CORE_SHARE, _LEAST_CPU_S, _HEAVY_CPU_S = 0.1, 0.5, 60
_DISK_SHARE, _LEAST_DISK_BYTES, _HEAVY_DISK_BYTES = 0.1, 32 * MIB, 4096 * MIB
_UNNAMED_SHARE, _LEAST_UNNAMED_BYTES, _LEAST_UNSEEN_S = 0.25, 256 * MIB, 2
_STEAL_SHARE, _SWAPPED_BYTES, _CLOCK_STEP_S = 0.1, 16 * MIB, 0.5
_SATURATED, _SHORTEST_SATURATION_S = 0.9, 3


def _neighbours(files: HostFiles, until: str, began: float) -> dict[str, str]:
    found = {}
    seconds = files.change("time", until) or 0
    own_bytes = sum(files.change(counter, until) or 0 for counter in ("server_read_bytes", "server_write_bytes"))
    for other in files.record.get("neighbours" if until == "end" else "neighbours_until_settled", []):
        took = []
        # A cron job of half an hour is a small share of a day, and still spoils it.
        if other["cpu_s"] >= max(_LEAST_CPU_S, _CORE_SHARE * seconds) or other["heavy_cpu_s"] >= _HEAVY_CPU_S:
            took.append(f"{other['cpu_s']:.1f} s of CPU ({other['cpu_s'] / seconds:.0%} of a core)")
        if files.host.holds_data and other["disk_bytes"] >= min(
            max(_LEAST_DISK_BYTES, _DISK_SHARE * own_bytes), _HEAVY_DISK_BYTES
        ):
            took.append(f"{format_bytes(other['disk_bytes'])} of disk I/O")
        if took:
            since, to = (max(other[edge] + files.offset_s - began, 0) for edge in ("from", "to"))
            found[other["name"]] = (
                f"{other['name']} (pid {other['pid']}) took {' and '.join(took)} between {since:.0f} s and {to:.0f} s"
            )
    return found


def _unnamed_disk_use(files: HostFiles) -> Iterator[str]:
    """Only root can see the I/O of other users' processes, but the disk's own counters show it."""
    device, own = (
        sum(files.change(f"{who}_{way}_bytes", "settled") or 0 for way in ("read", "write"))
        for who in ("disk", "server")
    )
    # Root has seen every process, which leaves the kernel's own work, such as a scrub, and other containers.
    least = _HEAVY_DISK_BYTES if files.setup.get("sees_all_io") else _LEAST_UNNAMED_BYTES
    if device - own > max(least, _UNNAMED_SHARE * own):
        yield f"the disk moved {format_bytes(device - own)} more than the server did, for an unseen user"


def _unseen_cpu_use(files: HostFiles, same_kernel: list[HostFiles]) -> Iterator[str]:
    """Kernel threads have no user time, so what no listed process accounts for is hidden from the agent."""
    if "visible_cpu_s" in files.record:
        unseen = (files.change("host_user_s") or 0) - sum(other.record["visible_cpu_s"] for other in same_kernel)
        if unseen > max(_LEAST_UNSEEN_S, _UNNAMED_SHARE * (files.change("time") or 0)):
            yield f"unseen processes, of another container or user, took at least {unseen:.0f} s of CPU"


def _host(files: HostFiles) -> Iterator[str]:
    if (swapped := files.change("swapped_bytes", "settled") or 0) > _SWAPPED_BYTES:
        yield f"the host swapped {format_bytes(swapped)}"
    steal, busy = files.change("host_steal_s") or 0, files.change("host_busy_s") or 0
    # The share that `top` shows, or twice that of the time asked for, since idle cores would hide it.
    capacity = files.setup["host_cores"] * (files.change("time") or 0)
    if steal > max(_LEAST_CPU_S, _STEAL_SHARE * min(capacity, 2 * (steal + busy))):
        yield f"CPU steal: the hypervisor took {steal / (steal + busy):.0%} of the CPU time that the host asked for"
    samples = files.samples_until("settled")
    if len(samples):
        if (step := samples["clock_step_s"].diff().abs().max()) > _CLOCK_STEP_S:
            yield f"the clock stepped by {step:.1f} s, or the host slept"
        settling = samples["time"] > files.record["marks"]["end"]["time"]
        if frozen := int((samples["server_stopped"][settling] > 0).sum()):
            yield f"the server was frozen by a signal for about {frozen} s while it settled"


def _saturation(files: HostFiles, alone: bool) -> Iterator[str]:
    seconds = files.change("time") or 0
    if seconds < _SHORTEST_SATURATION_S:
        return
    share = (files.change("client_cpu_s") or 0) / files.setup["cores"] / seconds
    if alone:  # then the kernel's work on the network is the client's too
        share = max(share, (files.change("host_busy_s") or 0) / files.setup["host_cores"] / seconds)
    if share >= _SATURATED:
        yield f"the client was saturated ({share:.0%} of its CPU), so the rate may be its limit. Add a client host"


def doubts(measured: "Measurement") -> list[str]:
    found: dict[tuple[str, str], str] = {}
    server_kernels = {files.setup["boot_id"] for files in measured.servers}
    for files in measured.hosts:
        kernel, began = files.setup["boot_id"], measured.began or 0
        settle = files.record.get("settle") or {}
        worked_on = settle and (
            not settle["quiet"] or settle["quiet"]["time"] - files.record["marks"]["end"]["time"] > settle["window_s"]
        )
        neighbours = (_neighbours(files, "settled", began) if worked_on else {}) | _neighbours(files, "end", began)
        signs = list(_host(files))
        signs += _unseen_cpu_use(files, [other for other in measured.hosts if other.setup["boot_id"] == kernel])
        if files.host.holds_data and not neighbours and measured.has_server:
            signs += _unnamed_disk_use(files)
        if files.runs_ycsb and not files.host.holds_data:
            signs += _saturation(files, alone=kernel not in server_kernels)
        # Hosts that share a kernel see the same things.
        for key, sign in (neighbours | {sign: sign for sign in signs}).items():
            found.setdefault((kernel, key), f"On {files.host.name}, {sign}.")
    return list(found.values())
