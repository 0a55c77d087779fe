"""Everything that was measured of a phase, as one value for each second."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Final, Literal, get_args

import numpy as np
import pandas as pd

from ycsb_testbed.analysis.read.engines.logs import held_back
from ycsb_testbed.analysis.read.host_files import HostFiles
from ycsb_testbed.analysis.read.phase_files import PhaseFiles
from ycsb_testbed.analysis.read.spans import Span, covered_s
from ycsb_testbed.collect.probes.samples import SCAN_EVERY
from ycsb_testbed.collect.protocol import Counter, MachineCounter
from ycsb_testbed.ycsb.histograms import Floats, Integers

Signal = Literal[
    # Shares of a host's CPU time
    "node_cpu",  # the data node's
    "own_cpu",  # the part of that which the server and YCSB took
    "client_cpu",  # that of a client on a machine of its own
    "taken_cpu",  # by other processes and the hypervisor
    # Cores
    "server_cores",
    "client_cores",  # on the data node
    "busiest_thread_cores",
    "iowait_cores",
    # Shares of the second
    "cpu_pressure",
    "io_pressure",
    "memory_pressure",
    "disk_busy",
    "throttled",
    "compacting",
    "write_stalled",
    "write_stopped",
    # Amounts in the second
    "read_bytes",
    "written_bytes",
    "disk_reads",
    "memory_limit_hits",
    # Levels
    "reads_queued",
    "writes_queued",
    "dirty_bytes",
    "threads_running",
    "threads_waiting_for_disk",
]
_SAMPLED: dict[Signal, Counter] = {
    "server_cores": "server_cpu_s",
    "iowait_cores": "host_iowait_s",
    "read_bytes": "server_read_bytes",
    "written_bytes": "server_write_bytes",
    "disk_reads": "disk_reads",
}
# Where there are two, the second stands in for the first.
_COUNTED: dict[Signal, tuple[MachineCounter, ...]] = {
    "cpu_pressure": ("group_cpu_pressure_s", "cpu_pressure_s"),
    "io_pressure": ("group_io_pressure_s", "io_pressure_s"),
    "memory_pressure": ("group_memory_pressure_s", "memory_pressure_s"),
    "disk_busy": ("disk_busy_s",),
    "reads_queued": ("disk_read_s",),
    "writes_queued": ("disk_write_s",),
    "memory_limit_hits": ("memory_limit_hits",),
}
_LEVELS: Final = (
    "busiest_thread_cores",
    "dirty_bytes",
    "threads_running",
    "threads_waiting_for_disk",
)
Seconds = slice | Integers  # places in a signal


@dataclass(frozen=True)
class Signals:
    """For each second of its throughput. NaN is unknown. Of several hosts, the highest counts."""

    each_second: dict[Signal, Floats]

    def mean(self, signal: Signal, seconds: Seconds | None = None) -> float | None:
        values = self.each_second[signal][slice(None) if seconds is None else seconds]
        known = values[~np.isnan(values)]
        return float(known.mean()) if len(known) else None


class _Resampler:
    def __init__(self, measured: PhaseFiles) -> None:
        self.edges_s = np.arange(len(measured.throughput) + 1, dtype=float)
        self.unknown = np.full(len(measured.throughput), np.nan)
        self._began = measured.began or 0

    def _at(self, times_s: Floats, files: HostFiles, table: pd.DataFrame, column: str) -> Floats:
        sampled = table[column].to_numpy() if column in table else np.empty(0)
        if (known := ~np.isnan(sampled)).sum() < 2:
            return np.full(len(times_s), np.nan)
        sampled_s = table["time"].to_numpy()[known] + files.offset_s - self._began
        values: Floats = np.interp(times_s, sampled_s, sampled[known], right=np.nan)
        return values

    def sampled(self, files: HostFiles, counter: Counter) -> Floats:
        return np.diff(self._at(self.edges_s, files, files.samples, counter))

    def counted(self, files: HostFiles, *counters: MachineCounter) -> Floats:
        rates = (np.diff(self._at(self.edges_s, files, files.machine, each)) for each in counters)
        return next((rate for rate in rates if not np.isnan(rate).all()), self.unknown)

    def level(self, files: HostFiles, counter: MachineCounter) -> Floats:
        return self._at(self.edges_s[1:] - 0.5, files, files.machine, counter)

    def covered(self, spans: Iterable[Span] | None) -> Floats:
        return self.unknown if spans is None else covered_s(spans, self.edges_s)


def _less_late_workers(not_ours_s: Floats) -> Floats:
    """A server's new worker is found only at the next scan, and its CPU time then comes at once.

    That leaves a negative second, which is taken off those before it.
    """
    so_far = pd.Series(np.nancumsum(np.r_[0, not_ours_s])[::-1])
    return np.diff(so_far.rolling(SCAN_EVERY + 2, min_periods=1).min().to_numpy()[::-1])


def _cpu(measured: PhaseFiles, files: HostFiles, series: _Resampler) -> dict[Signal, Floats]:
    """Hosts that share a kernel share its CPUs."""
    kin = [other for other in measured.hosts if other.boot_id == files.boot_id]
    server = np.sum([series.sampled(other, "server_cpu_s") for other in kin], axis=0)
    client = np.sum([series.sampled(other, "client_cpu_s") for other in kin], axis=0)
    ours = server if measured.placement.shares_ycsbs_jvm else server + client
    stolen, setup = series.sampled(files, "host_steal_s"), files.setup
    busy_s = series.sampled(files, "host_busy_s")
    busy = (busy_s + stolen) / setup["host_cores"]
    used = np.maximum(busy, ours / setup["cores"]).clip(max=1)  # it may be allowed fewer cores
    # Time in the kernel is left out, since it may be spent for the server, as in writing back.
    in_user_s = series.sampled(files, "host_user_s") - ours
    others = np.minimum(in_user_s, _less_late_workers(busy_s - ours)).clip(min=0) + stolen
    found: dict[Signal, Floats] = {"throttled": series.counted(files, "throttled_s")}
    if measured.has_server:  # or it would count as another process
        found["taken_cpu"] = others / setup["host_cores"]
    if any(other.host.holds_data for other in kin):
        return found | {"node_cpu": used, "own_cpu": ours / setup["cores"], "client_cores": client}
    return found | {"client_cpu": used}


def _data_node(files: HostFiles, series: _Resampler) -> dict[Signal, Floats]:
    found = {signal: series.sampled(files, counter) for signal, counter in _SAMPLED.items()}
    found |= {signal: series.counted(files, *names) for signal, names in _COUNTED.items()}
    return found | {signal: series.level(files, signal) for signal in _LEVELS}


def _logged(measured: PhaseFiles, series: _Resampler) -> dict[Signal, Floats]:
    logs = measured.engine_events
    compactions = [work.span for log in logs for work in log.compactions]
    return {
        "compacting": series.covered(compactions if logs else None),
        "write_stalled": series.covered(held_back(logs)) * measured.writes,
        "write_stopped": series.covered(held_back(logs, stops_only=True)),
    }


def signals_of(measured: PhaseFiles) -> Signals:
    series = _Resampler(measured)
    parts = [_cpu(measured, files, series) for files in measured.hosts if files.setup]
    parts += [_data_node(files, series) for files in measured.servers if measured.has_server]
    highest: dict[Signal, Floats] = dict.fromkeys(get_args(Signal), series.unknown)
    for part in [*parts, _logged(measured, series)]:
        highest |= {signal: np.fmax(highest[signal], values) for signal, values in part.items()}
    return Signals(highest)


_RATES: dict[Counter, str] = {
    "server_cpu_s": "cpu_cores",
    "server_read_bytes": "read_bytes_s",
    "server_write_bytes": "write_bytes_s",
}


def server_resources(measured: PhaseFiles) -> pd.DataFrame:
    """The servers' rates in each second until they had settled, summed over the data nodes."""
    times = {files: files.sampled("time", "settled") + files.offset_s for files in measured.servers}
    nodes = [files for files in times if len(times[files])]
    if not (nodes and measured.has_server) or (began := measured.began) is None:
        no_seconds = pd.Index([], name="time_s")
        return pd.DataFrame(columns=[*_RATES.values(), "rss_bytes"], index=no_seconds, dtype=float)

    ended = max(times[files][-1] for files in nodes)
    edges = np.arange(np.ceil(ended - began) + 1)
    # A server idles until YCSB begins, so what interpolation would put before then belongs to
    # the first second.
    edges[:1] = 0 if measured.placement.shares_ycsbs_jvm else -np.inf

    def at_edges(counter: Counter) -> Floats:
        total = np.zeros(len(edges))
        for files in nodes:
            total += np.interp(edges, times[files] - began, files.sampled(counter, "settled"))
        return total

    columns = {name: np.diff(at_edges(counter)) for counter, name in _RATES.items()}
    columns["rss_bytes"] = at_edges("server_rss")[1:]
    return pd.DataFrame(columns, index=pd.Index(edges[1:], name="time_s"))
