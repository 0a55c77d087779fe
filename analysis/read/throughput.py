"""Throughput second by second, from YCSB's histogram logs."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ycsb_testbed.ycsb.histograms import Floats, Histogram

TIMED = ("INSERT", "READ", "UPDATE", "SCAN", "DELETE", "READ-MODIFY-WRITE")
INTENDED = "Intended-"  # before an operation's name, where it is timed from when it was due

LOGGED_EVERY_S, LEAST_PAUSE_S = 1.0, 0.5
# YCSB counts a read-modify-write as a read, as an update, and as itself.
_WEIGHTS = {"READ": 1, "UPDATE": 1, "INSERT": 1, "SCAN": 1, "DELETE": 1, "READ-MODIFY-WRITE": -1}


class Log(NamedTuple):
    """One client's intervals of one operation."""

    start: Floats
    end: Floats
    length_s: Floats
    done: Floats


def log_of(histogram: Histogram, client: int) -> Log:
    rows = histogram.intervals
    own = rows["client"].to_numpy() == client
    start, length_s, done = (rows[name].to_numpy()[own] for name in ("start", "length_s", "count"))
    return Log(start, start + length_s, length_s, done)


def paused(log: Log) -> NDArray[np.bool_]:
    """The intervals in which the client's JVM stood still.

    A thread of YCSB's closes an interval every second, whatever the system does. When it was
    late, either the whole process had stopped, or that thread alone was held up and the
    operations went on at the rate of the seconds around.
    """
    late_s = log.length_s - LOGGED_EVERY_S
    late = late_s >= LEAST_PAUSE_S
    if not late.any():
        return late
    rates = (pd.Series(log.done) / log.length_s).where(~late & (log.length_s >= 0.2))
    best_nearby = rates.dropna().rolling(5, center=True, min_periods=1).max()
    around = best_nearby.reindex(rates.index).ffill().bfill().to_numpy()
    went_on: NDArray[np.bool_] = log.done > around * (LOGGED_EVERY_S + late_s / 2)
    return late & ~went_on


def _progress(log: Log) -> tuple[Floats, Floats]:
    """Times, and the operations done by each. A paused interval did its work before it was due."""
    busy_until = np.where(paused(log), log.start + LOGGED_EVERY_S, log.end)
    times = np.r_[log.start[0], np.column_stack([busy_until, log.end]).ravel()]
    return np.maximum.accumulate(times), np.r_[0, log.done.cumsum().repeat(2)]


def throughput(
    histograms: Mapping[str, Histogram], began: float, runtime_s: float | None
) -> "pd.Series[float]":
    """Successful operations in each whole second, indexed by the second's end."""
    logs = [
        (_WEIGHTS[name], log_of(histogram, client))
        for name, histogram in histograms.items()
        if name in _WEIGHTS
        for client in np.unique(histogram.intervals["client"])
    ]
    last = max((float(log.end.max()) - began for _, log in logs), default=0.0)
    edges = np.arange(max(math.floor(runtime_s or last), 0) + 1, dtype=float)
    # Seconds that straddled YCSB's own intervals would smear the burst after a stall into it.
    ticks = logs[0][1].start[1:] - began if logs else np.empty(0)
    shift = float(np.median((ticks + 0.5) % 1 - 0.5)) if len(ticks) else 0.0
    edges = edges[edges + shift <= max(runtime_s or last, shift)]
    done = np.zeros(len(edges))
    for weight, log in logs:
        times, counts = _progress(log)
        done += weight * np.interp(edges + shift, times - began, counts)
    seconds = pd.Index(edges[1:], name="time_s")
    return pd.Series(np.diff(done).clip(min=0), index=seconds, name="ops_s")
