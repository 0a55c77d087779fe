"""What a stall is. The steadiness figures, the episodes and the findings all go by this."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ycsb_testbed.ycsb.histograms import Floats

# A second is stalled under this share of the rate at which the median operation was done.
# Against the peak, a long load that ends far below its first seconds would seem stalled.
# Against the median second, one that mostly stalls would not.
_STALLED_UNDER = 0.05
_FEWEST_MISSING_OPERATIONS = 10  # at a very low rate, an empty second is no episode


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


def is_stalled(rate: Any, usual: float | Floats) -> Any:
    """Of one rate, or of each of a series."""
    return rate < _STALLED_UNDER * usual


def stalled_seconds(rates: "pd.Series[float]") -> "pd.Series[bool]":
    """Without the first, in which threads and caches are still starting."""
    stalled: pd.Series[bool] = is_stalled(rates.iloc[1:], typical_rate(rates.iloc[1:]))
    return stalled


def stalls(rates: Floats, falls: list[slice]) -> list[tuple[int, int]]:
    """The start and end of each. Within a fall, a second is judged against the rate of the fall."""
    usual = np.full(len(rates), typical_rate(rates[1:]))
    for within in falls:
        usual[within] = np.minimum(usual[within], typical_rate(rates[within]))
    return [
        (start, start + length)
        for start, length in runs(np.r_[False, is_stalled(rates, usual)[1:]])
        if usual[start] * length >= _FEWEST_MISSING_OPERATIONS
    ]
