"""How steady the throughput was: its peak, its stalls, a collapse, a lasting fall, and drift."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ycsb_testbed.analysis.figures.phase_summary import Steadiness
from ycsb_testbed.analysis.figures.stalls import longest_run, runs, stalled_seconds, typical_rate
from ycsb_testbed.analysis.read.phase_files import PhaseFiles
from ycsb_testbed.ycsb.histograms import Floats

_SHORTEST_JUDGED_S, SHORTEST_COLLAPSE_S = 30, 5


def worst_each_second(
    measured: PhaseFiles, operations: Iterable[str], column: str, seconds: int
) -> Floats:
    """The highest latency of any of the operations and clients. The last takes in all later."""
    worst = np.full(seconds, np.nan)
    for name in measured.histograms.keys() & operations:
        log = measured.histograms[name].intervals
        middles = log["start"].to_numpy() + log["length_s"].to_numpy() / 2 - (measured.began or 0)
        np.fmax.at(worst, middles.clip(0, seconds - 1).astype(int), log[column].to_numpy())
    return worst


def _with_collapse(steady: Steadiness, rates: "pd.Series[float]") -> Steadiness:
    """The longest stretch under a third of both the typical rate and the rate just before it."""
    # One good second does not end a collapse.
    low = rates.rolling(3, center=True, min_periods=1).median() < typical_rate(rates) / 3
    for first, length in runs(low):
        if first and length >= SHORTEST_COLLAPSE_S:
            before = float(rates.iloc[max(first - 10, 0) : first].median())
            during = float(rates.iloc[first : first + length].median())
            if during < before / 3:
                steady.collapse_s, steady.collapse_at_s = length, float(rates.index[first]) - 1
                steady.collapse_from_ops_s, steady.collapse_to_ops_s = before, during
                break
    return steady


def steadiness(
    rates: "pd.Series[float]", interrupted: "pd.Series[bool] | None" = None
) -> Steadiness | None:
    """None if too short to tell. Interrupted seconds can stall, but make no fall or collapse."""
    if len(rates) < 4 or not rates.iloc[1:].max():
        return None
    stalled = stalled_seconds(rates)
    rates = rates.iloc[1:]  # the first second is not yet typical
    never = pd.Series(False, index=rates.index)
    interrupted = never if interrupted is None else interrupted.iloc[1:]
    own = rates[~interrupted] if rates[~interrupted].any() else rates
    # Peak, lowest and final are means over a window, so that no lucky second sets the scale.
    smooth = own.rolling(int(np.clip(len(own) // 10, 1, 10))).mean().dropna()
    peak = float(smooth.max())
    final = float(own.iloc[-max(len(own) // 5, 1) :].mean())
    longest_s, began_s = longest_run(stalled)
    fell = len(own) >= _SHORTEST_JUDGED_S and final < peak / 3
    steady = Steadiness(
        peak_ops_s=peak,
        final_ops_s=final,
        stalled_share=float(stalled.mean()),
        longest_stall_s=longest_s,
        longest_stall_at_s=began_s,
        lowest_over_peak=max(float(smooth.min()), 0) / peak,
        final_over_peak=final / peak,
        fell_at_s=float(smooth[smooth >= peak / 2].index[-1]) if fell else None,
        own_stalled_share=float((stalled & ~interrupted).mean()),
    )
    return _with_collapse(steady, own)


SHORTEST_WARNED_S = 15
_ROUNDS, _MOST_RANGE, _MOST_DRIFT = 5, 0.2, 0.1
_MOST_STARTS = 200


def _is_steady(rates: Floats) -> bool:
    """By the rule of SNIA's SSD Performance Test Specification."""
    rounds = np.array([part.mean() for part in np.array_split(rates, _ROUNDS)])
    drift = abs(np.polyfit(np.arange(_ROUNDS), rounds, 1)[0]) * (_ROUNDS - 1)
    mean = rounds.mean()
    return bool(mean and np.ptp(rounds) <= _MOST_RANGE * mean and drift <= _MOST_DRIFT * mean)


def _approach_s(rates: Floats) -> int:
    """How long the rate stays well to one side of its mean. A long round would hide that."""
    excess = rates / rates.mean() - 1
    return int(np.argmax(excess * np.sign(excess[0]) <= _MOST_DRIFT))


def steady_from_s(rates: Floats) -> int | None:
    """The rates are those of each second. At least the last third must be steady."""
    latest = len(rates) - max(_ROUNDS, -(-len(rates) // 3))
    for start in range(0, latest + 1, max(latest // _MOST_STARTS, 1)):
        if _is_steady(rates[start:]):
            return start + _approach_s(rates[start:])
    return None
