"""Throughput second by second, and what it shows: stalls, and a fall that lasts."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ycsb_testbed.analysis.histograms import Histogram

# A second is stalled under this share of the rate at which the median operation was done. Against the peak, a long load
# that ends far below its first seconds would seem stalled; against the median second, one that mostly stalls would not.
STALLED_UNDER = 0.05
_SHORTEST_JUDGED_S = 30
# YCSB counts a read-modify-write as a read, as an update, and as itself.
_WEIGHTS = {"READ": 1, "UPDATE": 1, "INSERT": 1, "SCAN": 1, "DELETE": 1, "READ-MODIFY-WRITE": -1}


def throughput(histograms: Mapping[str, Histogram], began: float, runtime_s: float | None) -> "pd.Series[float]":
    """Successful operations in each whole second, indexed by the second's end."""
    logs = [
        (_WEIGHTS[name], log)
        for name, histogram in histograms.items()
        if name in _WEIGHTS
        for _, log in histogram.intervals[["client", "start", "length_s", "count"]].groupby("client")
    ]
    last = max((float((log["start"] + log["length_s"]).max()) - began for _, log in logs), default=0.0)
    edges = np.arange(max(math.floor(runtime_s or last), 0) + 1, dtype=float)
    # Seconds that straddled YCSB's own intervals would smear the burst after a stall into it.
    ticks = logs[0][1]["start"].to_numpy()[1:] - began if logs else np.empty(0)
    shift = float(np.median((ticks + 0.5) % 1 - 0.5)) if len(ticks) else 0.0
    edges = edges[edges + shift <= max(runtime_s or last, shift)]
    done = np.zeros(len(edges))
    for weight, log in logs:
        times = np.r_[log["start"].iloc[0], log["start"] + log["length_s"]] - began
        done += weight * np.interp(edges + shift, np.maximum.accumulate(times), np.r_[0, log["count"].cumsum()])
    return pd.Series(np.diff(done).clip(min=0), index=pd.Index(edges[1:], name="time_s"), name="ops_s")


def _longest_run(flags: "pd.Series[bool]") -> tuple[int, float | None]:
    """Its length, and the time at which it began."""
    steps = np.flatnonzero(np.diff(np.r_[0, flags.to_numpy(dtype=int), 0]))
    starts, lengths = steps[::2], steps[1::2] - steps[::2]
    return (int(lengths.max()), float(flags.index[starts[lengths.argmax()]]) - 1) if len(starts) else (0, None)


def steadiness(rates: "pd.Series[float]") -> dict[str, Any] | None:
    """None for a phase too short to tell."""
    rates = rates.iloc[1:]  # the JVM is still compiling in the first second
    if len(rates) < 3 or not rates.max():
        return None
    # Peak, lowest and final are means over a window, so that one lucky second does not set the scale.
    smooth = rates.rolling(int(np.clip(len(rates) // 10, 1, 10))).mean().dropna()
    peak = float(smooth.max())
    final = float(rates.iloc[-max(len(rates) // 5, 1) :].mean())
    ordered = np.sort(rates.to_numpy())
    typical = ordered[np.searchsorted(ordered.cumsum(), ordered.sum() / 2)]
    stalled = rates < STALLED_UNDER * typical
    longest_s, began_s = _longest_run(stalled)
    fell = len(rates) >= _SHORTEST_JUDGED_S and final < peak / 3
    return {
        "peak_ops_s": peak,
        "final_ops_s": final,
        "stalled_share": float(stalled.mean()),
        "longest_stall_s": longest_s,
        "longest_stall_at_s": began_s,
        "lowest_over_peak": max(float(smooth.min()), 0) / peak,
        "final_over_peak": final / peak,
        "fell_at_s": float(smooth[smooth >= peak / 2].index[-1]) if fell else None,
    }
