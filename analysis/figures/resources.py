"""Reads samples.csv, in which the agent notes each host's counters once a second."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.figures.reader import Reader
from ycsb_testbed.collect.protocol import Counter
from ycsb_testbed.ycsb.histograms import Floats

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement

_FILE = "samples.csv"
# A month of samples is large, so only the columns in use are kept.
_COLUMNS_USED = r"^(time|server_.*|client_cpu_s|host_.*_s|disk_reads|clock_step_s)$"
_MAY_LAG_S = 5
_RATES: dict[Counter, str] = {
    "server_cpu_s": "cpu_cores",
    "server_read_bytes": "read_bytes_s",
    "server_write_bytes": "write_bytes_s",
}


def read_samples(folder: Path) -> pd.DataFrame:
    """Empty if the file is missing or unreadable. Half a row, left by a crash, is dropped."""
    path = folder / _FILE
    try:
        with pd.read_csv(path, dtype=float, on_bad_lines="skip", chunksize=50_000) as parts:
            return pd.concat(part.dropna().filter(regex=_COLUMNS_USED) for part in parts)
    except (FileNotFoundError, ValueError):
        return pd.DataFrame()


def server_resources(measured: "Measurement") -> pd.DataFrame:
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


class Samples(Reader):
    files = (_FILE,)

    def faults(self, measured: "Measurement", summary: PhaseSummary) -> Iterator[str]:
        """Results from before checksums were kept can only be checked against the exit record."""
        if measured.phase.checksums:
            return
        for files in measured.hosts:
            samples, quiet = files.samples, files.quiet
            if samples.empty or (quiet and samples["time"].max() < quiet["time"] - _MAY_LAG_S):
                yield f"The samples of {files.host.name} ({_FILE}) are missing or cut short."


READER = Samples()
