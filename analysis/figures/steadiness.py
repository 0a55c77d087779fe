"""How steady the throughput was: its peak, its stalls, a collapse, and a fall that lasts."""

from collections.abc import Iterable
from typing import NamedTuple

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
