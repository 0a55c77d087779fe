"""Throughput second by second, and what it shows: stalls, and a fall that lasts."""

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary, Steadiness
from ycsb_testbed.ycsb.histograms import Floats, Histogram

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement

# A second is stalled under this share of the rate at which the median operation was done.
# Against the peak, a long load that ends far below its first seconds would seem stalled.
# Against the median second, one that mostly stalls would not.
STALLED_UNDER = 0.05
_SHORTEST_JUDGED_S, SHORTEST_COLLAPSE_S = 30, 5
SHORTEST_GROWTH_S = 10  # before that, the JVM's compiling outweighs the database's growth
LOGGED_EVERY_S, LEAST_PAUSE_S = 1.0, 0.5
# YCSB counts a read-modify-write as a read, as an update, and as itself.
_WEIGHTS = {"READ": 1, "UPDATE": 1, "INSERT": 1, "SCAN": 1, "DELETE": 1, "READ-MODIFY-WRITE": -1}


def paused(log: pd.DataFrame) -> "pd.Series[bool]":
    """The intervals of one client's log in which its JVM stood still.

    A thread of YCSB's closes an interval every second, whatever the system does. When it was
    late, either the whole process had stopped, or that thread alone was held up and the
    operations went on at the rate of the seconds around.
    """
    late_s = log["length_s"] - LOGGED_EVERY_S
    late = late_s >= LEAST_PAUSE_S
    if not late.any():
        return late
    rates = (log["count"] / log["length_s"]).where(~late & (log["length_s"] >= 0.2))
    best_nearby = rates.dropna().rolling(5, center=True, min_periods=1).max()
    around = best_nearby.reindex(log.index).ffill().bfill()
    went_on = log["count"] > around * (LOGGED_EVERY_S + late_s / 2)
    return late & ~went_on


def _progress(log: pd.DataFrame) -> tuple[Floats, Floats]:
    """Times, and the operations done by each. A paused interval did its work before it was due."""
    ends = log["start"] + log["length_s"]
    busy_until = ends.mask(paused(log), log["start"] + LOGGED_EVERY_S)
    times = np.r_[log["start"].iloc[0], np.column_stack([busy_until, ends]).ravel()]
    return np.maximum.accumulate(times), np.r_[0, log["count"].to_numpy().cumsum().repeat(2)]


def throughput(
    histograms: Mapping[str, Histogram], began: float, runtime_s: float | None
) -> "pd.Series[float]":
    """Successful operations in each whole second, indexed by the second's end."""
    columns = ["client", "start", "length_s", "count"]
    logs = [
        (_WEIGHTS[name], log)
        for name, histogram in histograms.items()
        if name in _WEIGHTS
        for _, log in histogram.intervals[columns].groupby("client")
    ]
    ends = [float((log["start"] + log["length_s"]).max()) - began for _, log in logs]
    last = max(ends, default=0.0)
    edges = np.arange(max(math.floor(runtime_s or last), 0) + 1, dtype=float)
    # Seconds that straddled YCSB's own intervals would smear the burst after a stall into it.
    ticks = logs[0][1]["start"].to_numpy()[1:] - began if logs else np.empty(0)
    shift = float(np.median((ticks + 0.5) % 1 - 0.5)) if len(ticks) else 0.0
    edges = edges[edges + shift <= max(runtime_s or last, shift)]
    done = np.zeros(len(edges))
    for weight, log in logs:
        times, counts = _progress(log)
        done += weight * np.interp(edges + shift, times - began, counts)
    seconds = pd.Index(edges[1:], name="time_s")
    return pd.Series(np.diff(done).clip(min=0), index=seconds, name="ops_s")


def worst_each_second(
    measured: "Measurement", operations: Iterable[str], column: str, seconds: int
) -> Floats:
    """The highest latency of any of the operations and clients. The last takes in all later."""
    worst = np.full(seconds, np.nan)
    for name in measured.histograms.keys() & operations:
        log = measured.histograms[name].intervals
        middles = log["start"].to_numpy() + log["length_s"].to_numpy() / 2 - (measured.began or 0)
        np.fmax.at(worst, middles.clip(0, seconds - 1).astype(int), log[column].to_numpy())
    return worst


def runs(flags: ArrayLike) -> list[tuple[int, int]]:
    """The position and the length of each unbroken run, longest first."""
    steps = np.flatnonzero(np.diff(np.r_[0, np.asarray(flags, dtype=int), 0]))
    found = zip(steps[::2].tolist(), (steps[1::2] - steps[::2]).tolist(), strict=True)
    return sorted(found, key=lambda run: -run[1])


def longest_run(flags: "pd.Series[bool]") -> tuple[int, float | None]:
    """Its length, and the time at which it began."""
    found = runs(flags)
    return (found[0][1], float(flags.index[found[0][0]]) - 1) if found else (0, None)


def typical_rate(rates: ArrayLike) -> float:
    """The rate at which the median operation was done."""
    ordered = np.sort(rates)
    return float(ordered[np.searchsorted(ordered.cumsum(), ordered.sum() / 2)])


def stalled_seconds(rates: "pd.Series[float]") -> "pd.Series[bool]":
    rates = rates.iloc[1:]
    return rates < STALLED_UNDER * typical_rate(rates)


class _Collapse(NamedTuple):
    length_s: int = 0
    at_s: float | None = None
    from_ops_s: float | None = None
    to_ops_s: float | None = None


def _collapse(rates: "pd.Series[float]") -> _Collapse:
    """The longest stretch under a third of both the typical rate and the rate just before it."""
    # One good second does not end a collapse.
    low = rates.rolling(3, center=True, min_periods=1).median() < typical_rate(rates) / 3
    for first, length in runs(low):
        if first and length >= SHORTEST_COLLAPSE_S:
            before = float(rates.iloc[max(first - 10, 0) : first].median())
            during = float(rates.iloc[first : first + length].median())
            if during < before / 3:
                return _Collapse(length, float(rates.index[first]) - 1, before, during)
    return _Collapse()


def steadiness(
    rates: "pd.Series[float]", interrupted: "pd.Series[bool] | None" = None
) -> Steadiness | None:
    """None if too short to tell. Interrupted seconds can stall, but make no fall or collapse."""
    if len(rates) < 4 or not rates.iloc[1:].max():
        return None
    stalled = stalled_seconds(rates)
    rates = rates.iloc[1:]  # the JVM is still compiling in the first second
    never = pd.Series(False, index=rates.index)
    interrupted = never if interrupted is None else interrupted.iloc[1:]
    own = rates[~interrupted] if rates[~interrupted].any() else rates
    # Peak, lowest and final are means over a window, so that no lucky second sets the scale.
    smooth = own.rolling(int(np.clip(len(own) // 10, 1, 10))).mean().dropna()
    peak = float(smooth.max())
    final = float(own.iloc[-max(len(own) // 5, 1) :].mean())
    longest_s, began_s = longest_run(stalled)
    fell = len(own) >= _SHORTEST_JUDGED_S and final < peak / 3
    collapse = _collapse(own)
    return Steadiness(
        peak_ops_s=peak,
        final_ops_s=final,
        stalled_share=float(stalled.mean()),
        longest_stall_s=longest_s,
        longest_stall_at_s=began_s,
        lowest_over_peak=max(float(smooth.min()), 0) / peak,
        final_over_peak=final / peak,
        fell_at_s=float(smooth[smooth >= peak / 2].index[-1]) if fell else None,
        own_stalled_share=float((stalled & ~interrupted).mean()),
        collapse_s=collapse.length_s,
        collapse_at_s=collapse.at_s,
        collapse_from_ops_s=collapse.from_ops_s,
        collapse_to_ops_s=collapse.to_ops_s,
    )


def rate_kept(summary: PhaseSummary) -> float | None:
    """The share of its peak rate that a load ends with."""
    is_long_enough = (summary.runtime_s or 0) >= SHORTEST_GROWTH_S
    return summary.steadiness.final_over_peak if summary.steadiness and is_long_enough else None
