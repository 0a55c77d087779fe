"""The 95% intervals of ratios and means, and whether a sample supports a percentile."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ycsb_testbed.analysis.figures.sequential import centre_and_margin, critical_t

Steps = tuple[float, float]
"""For each side of a ratio: how far above a measured value the true one may lie."""
NOTABLE_ROUNDING = 1.05  # a range whose ends are further apart than this is shown
ERROR = 0.05  # the chance that any of the intervals that are read together misses (Bonferroni)
_WIDEST = math.log(1000)  # an interval that reaches further from its ratio says nothing


@dataclass(frozen=True)
class Ratio:
    value: float
    interval: tuple[float, float] | None
    rounds: int | None = None  # those that both sides have, if it is paired by round
    is_unbounded: bool = False  # it has repeats or rounds, but too few for an interval

    @property
    def clear(self) -> bool | None:
        """Whether it differs from 1. None when a single run leaves that open."""
        if self.interval is None:
            return False if self.is_unbounded else None
        return not self.interval[0] <= 1 <= self.interval[1]

    @property
    def precision(self) -> float | None:
        """How far its interval reaches: 0.02 for a factor of 1.02 either way."""
        if self.interval is None:
            return None
        return max(self.interval[1] / self.value, self.value / self.interval[0]) - 1


def rounding_range(a: Sequence[float], b: Sequence[float], steps: Steps) -> tuple[float, float]:
    """What the mean of a over the mean of b can be, given only that the values were rounded."""
    top, bottom = float(np.mean(a)), float(np.mean(b))
    return top / (bottom + steps[1]), (top + steps[0]) / bottom if bottom else math.inf


def _welch_margin(a: Sequence[float], b: Sequence[float], error: float) -> float:
    """On the logarithm. A side that shows no spread of its own takes the other's."""
    repeated = [side for side in (a, b) if len(side) > 1 and max(side) > 0]
    spreads = [float(np.var(side, ddof=1) / np.mean(side) ** 2) for side in repeated]
    if not any(spreads):
        return 0
    from scipy.special import stdtrit  # slow to import, and only repeats need it

    of_a, of_b = spreads[0] / len(a), spreads[-1] / len(b)
    freedom: float = len(repeated[0]) - 1
    if len(repeated) == 2:
        freedom = (of_a + of_b) ** 2 / (of_a**2 / (len(a) - 1) + of_b**2 / (len(b) - 1))
    return float(stdtrit(freedom, 1 - error / 2)) * math.sqrt(of_a + of_b)


@dataclass(frozen=True)
class Samples:
    """The two sides of a ratio, a over b.

    Intervals are made on the log scale, so they stay positive, and swapping the sides gives their
    reciprocal. `comparisons` is the number of ratios that are read together with this one.
    """

    a: Sequence[float]
    b: Sequence[float]
    steps: Steps = (0, 0)
    is_paired: bool = False  # a[i] and b[i] are of one round

    def _shift_and_margin(self, error: float) -> tuple[float, float]:
        """The estimate over the ratio of the means, and the log of how far its interval reaches."""
        if not self.is_paired:
            return 1, _welch_margin(self.a, self.b, error)
        if min(*self.a, *self.b) <= 0:
            return 1, math.inf
        centre, margin = centre_and_margin(np.log(np.divide(self.a, self.b)), error)
        return math.exp(centre) * sum(self.b) / sum(self.a), float(margin)

    @property
    def rounding(self) -> tuple[float, float]:
        """What the estimate can be, given only that the values were rounded."""
        low, high = rounding_range(self.a, self.b, self.steps)
        shift = self._shift_and_margin(ERROR)[0] if self.is_paired else 1
        return low * shift, high * shift

    def range(self, comparisons: int) -> tuple[float, float]:
        """The rounding, widened by as much noise as the repeats show."""
        shift, margin = self._shift_and_margin(ERROR / comparisons)
        if margin > _WIDEST:
            return 0, math.inf
        (low, high), factor = rounding_range(self.a, self.b, self.steps), math.exp(margin)
        # It always holds the ratio of the means, or trimming would hide a system's own rare stalls.
        return low * min(shift / factor, 1), high * max(shift * factor, 1)

    def ratio(self, comparisons: int) -> Ratio | None:
        """None unless both sides have values, none below 0, and the divisor's are not all 0."""
        if not (len(self.a) and any(self.b) and all(0 <= x < math.inf for x in (*self.a, *self.b))):
            return None
        value = Samples(self.a, self.b, is_paired=self.is_paired).rounding[0]
        rounds = len(self.a) if self.is_paired else None
        if value == 0 or not (rounds or min(len(self.a), len(self.b)) > 1):
            return Ratio(value, None, rounds)
        low, high = self.range(comparisons)
        return Ratio(value, (low, high) if low else None, rounds, is_unbounded=not low)


def interval_of_mean(
    values: Sequence[float], in_rounds: bool = False
) -> tuple[float, float] | None:
    """Student's at 95%, or for rounds its confidence sequence. None if there are too few values."""
    if len(values) < 2:
        return None
    from scipy.special import stdtrit

    t = critical_t(len(values), ERROR) if in_rounds else stdtrit(len(values) - 1, 1 - ERROR / 2)
    if math.isinf(t):
        return None
    half = t * np.std(values, ddof=1) / math.sqrt(len(values))
    return float(np.mean(values) - half), float(np.mean(values) + half)


def supported(percentile: float, count: int) -> bool:
    """Whether a sample lies beyond the percentile. If not, it is the maximum by another name."""
    return round(count * (100 - percentile), 6) >= 100
