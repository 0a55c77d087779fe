"""Intervals over rounds, which hold however often they are looked at and whenever measuring stops.

They are the confidence sequence of the t statistic (Lai 1976, "On confidence sequences"; Wang and
Ramdas 2025, "Anytime-valid t-tests and confidence sequences for Gaussian means with unknown
variance"), which SciPy lacks. It is applied to the trimmed t of Tukey and McLaughlin (1963), so
that a few disturbed rounds cost little. That step is approximate, and simulations test it.
"""

import functools
import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
_TRIMMED, _SPARED = 0.2, 5  # at each end, this share of the rounds beyond the first few
# The mixture: variances of a difference, in units of the rounds' own, and their weights. Any choice
# is valid. The first is narrowest at 20 to 200 rounds, and the others settle a large one in a few.
_VARIANCES, _WEIGHTS = np.array([0.15, 4, 400]), np.array([0.85, 0.1, 0.05])
_LARGEST_T = 1e4


@functools.cache
def critical_t(count: int, error: float) -> float:
    """What takes the place of Student's quantile. Infinite while `count` is too small.

    The likelihood ratio below ever reaches 1 / error with a chance of at most `error` (Ville).
    """
    if count < 2:
        return math.inf
    from scipy.optimize import brentq  # slow to import

    def excess(t: float) -> float:
        spread, squared = 1 + count * _VARIANCES, t**2 / (count - 1)
        logs = count * (np.log1p(squared) - np.log1p(squared / spread)) / 2 - np.log(spread) / 2
        return float(np.logaddexp.reduce(logs + np.log(_WEIGHTS))) + math.log(error)

    return float(brentq(excess, 0, _LARGEST_T)) if excess(_LARGEST_T) > 0 else math.inf


def _cut(rounds: int) -> int:
    return int(_TRIMMED * max(rounds - _SPARED, 0))


def width_after(rounds: int, error: float) -> float:
    """Half an interval, in standard deviations of the winsorized rounds."""
    kept = rounds - 2 * _cut(rounds)
    if kept < 2:
        return math.inf
    return critical_t(kept, error) * math.sqrt((rounds - 1) / (kept * (kept - 1)))


def centre_and_margin(values: Floats, error: float) -> tuple[Floats, Floats]:
    """The trimmed mean of the rounds, which are the last axis, and how far the true one may be."""
    rounds = values.shape[-1]
    kept = np.sort(values)[..., _cut(rounds) : rounds - _cut(rounds)]
    centre, width = kept.mean(axis=-1), width_after(rounds, error)
    if math.isinf(width):
        return centre, np.full_like(centre, width)
    return centre, width * np.clip(values, kept[..., :1], kept[..., -1:]).std(axis=-1, ddof=1)
