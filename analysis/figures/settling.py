"""The work that a server does after YCSB has ended, such as flushing and compacting.

Quiet stretches between its bursts of work are waiting, and are not charged.
"""

import functools
from dataclasses import dataclass

import numpy as np

from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.read.host_files import HostFiles
from ycsb_testbed.analysis.unknowns import all_known
from ycsb_testbed.collect.settle import BUSY_BYTES, BUSY_CORES

_WAITING_CORES = 0.5  # of I/O wait: in the one-second samples of older results, that is work


@dataclass(frozen=True)
class Idle:
    seconds: float = 0.0
    cpu_s: float = 0.0


@functools.lru_cache(64)  # each chart asks again
def idle(files: HostFiles) -> Idle:
    """Before the server's last work. If the agent did not count it, the samples give it."""
    settle, quiet = files.settle, files.quiet
    if not (settle and quiet):
        return Idle()
    if "idle_s" in settle:
        return Idle(settle["idle_s"], settle["idle_cpu_s"])
    if files.samples.empty:
        return Idle()
    flushed = files.record["marks"]["end"]["time"] + settle["flush_s"]
    times = files.samples["time"].to_numpy()
    rows = files.samples.to_numpy()[(flushed <= times) & (times <= quiet["time"])]
    samples = dict(zip(files.samples, rows.T, strict=True))
    steps = {name: np.diff(column) for name, column in samples.items()}
    worked = (
        (steps["server_cpu_s"] > BUSY_CORES * steps["time"])
        | (abs(steps["server_read_bytes"]) + abs(steps["server_write_bytes"]) > BUSY_BYTES)
        # The samples do not say who waited for the disk, so it may be the server's long fsync.
        | (steps["host_iowait_s"] > _WAITING_CORES * steps["time"])
        | (samples["server_stopped"][1:] > 0)
    )
    return Idle(float(steps["time"][~worked].sum()), float(steps["server_cpu_s"][~worked].sum()))


def add_figures(measured: Measurement, summary: PhaseSummary) -> None:
    servers = measured.servers
    if first := servers[0].settle:
        summary.quiet_window_s = first.get("window_s")
    if not (settles := all_known(files.settle or None for files in servers)):
        return
    last_flushes_s = [(each["last_flush_s"] or 0) + each.get("closing_s", 0) for each in settles]
    summary.flush_s = max(each["flush_s"] + (each["last_flush_s"] or 0) for each in settles)
    quiets = all_known(files.quiet or None for files in servers)
    summary.settled = bool(quiets)
    if not quiets:
        return

    idles = list(map(idle, servers))
    spans_s, cpus_s = [], []
    for files, quiet, flush_s, rest in zip(servers, quiets, last_flushes_s, idles, strict=True):
        end = files.record["marks"]["end"]
        spans_s.append(quiet["time"] - end["time"] + flush_s - rest.seconds)
        cpus_s.append(quiet["server_cpu_s"] - end["server_cpu_s"])
    summary.settle_s = max(spans_s)
    cpus_s += [each.get("closing_cpu_s", 0) for each in settles]
    summary.settle_cpu_s = sum(cpus_s) - sum(rest.cpu_s for rest in idles)
