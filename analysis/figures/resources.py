"""The servers' use of CPU, disk and memory, second by second."""

import numpy as np
import pandas as pd

from ycsb_testbed.analysis.read.phase_files import PhaseFiles
from ycsb_testbed.collect.protocol import Counter
from ycsb_testbed.ycsb.histograms import Floats

_RATES: dict[Counter, str] = {
    "server_cpu_s": "cpu_cores",
    "server_read_bytes": "read_bytes_s",
    "server_write_bytes": "write_bytes_s",
}


def server_resources(measured: PhaseFiles) -> pd.DataFrame:
    """The servers' rates in each second until they had settled, summed over the data nodes."""
    every_node = [(files.offset_s, files.samples_until("settled")) for files in measured.servers]
    nodes = [(offset_s, samples) for offset_s, samples in every_node if len(samples)]
    if not (nodes and measured.has_server) or (began := measured.began) is None:
        no_seconds = pd.Index([], name="time_s")
        return pd.DataFrame(columns=[*_RATES.values(), "rss_bytes"], index=no_seconds, dtype=float)

    ended = max(samples["time"].iloc[-1] + offset_s for offset_s, samples in nodes)
    edges = np.arange(np.ceil(ended - began) + 1)
    # A server idles until YCSB begins, so what interpolation would put before then belongs to
    # the first second.
    edges[:1] = 0 if measured.placement.shares_ycsbs_jvm else -np.inf

    def at_edges(counter: Counter) -> Floats:
        total = np.zeros(len(edges))
        for offset_s, samples in nodes:
            total += np.interp(edges, samples["time"] + offset_s - began, samples[counter])
        return total

    columns = {name: np.diff(at_edges(counter)) for counter, name in _RATES.items()}
    columns["rss_bytes"] = at_edges("server_rss")[1:]
    return pd.DataFrame(columns, index=pd.Index(edges[1:], name="time_s"))
