"""The 95% intervals of ratios and means, and whether a sample supports a percentile."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

Steps = tuple[float, float]
"""For each side of a ratio: how far above a measured value the true one may lie."""
NOTABLE_ROUNDING = 1.05  # a range whose ends are further apart than this is shown


@dataclass(frozen=True)
class Ratio:
    value: float
    interval: tuple[float, float] | None
    """95%, across repeats."""

    @property
    def clear(self) -> bool | None:
        """Whether the interval excludes 1. None when there is no interval."""
        return None if self.interval is None else not self.interval[0] <= 1 <= self.interval[1]


def rounding_range(a: Sequence[float], b: Sequence[float], steps: Steps) -> tuple[float, float]:
    """What the mean of a over the mean of b can be, given only that the values were rounded."""
    top, bottom = float(np.mean(a)), float(np.mean(b))
    return top / (bottom + steps[1]), (top + steps[0]) / bottom if bottom else math.inf


def _noise_factor(a: Sequence[float], b: Sequence[float]) -> float:
    """Welch's, on the logarithm. A side that shows no spread of its own takes the other's."""
    repeated = [side for side in (a, b) if len(side) > 1 and max(side) > 0]
    spreads = [float(np.var(side, ddof=1) / np.mean(side) ** 2) for side in repeated]
    if not any(spreads):
        return 1
    from scipy.special import stdtrit  # slow to import, and only repeats need it

    of_a, of_b = spreads[0] / len(a), spreads[-1] / len(b)
    freedom: float = len(repeated[0]) - 1
    if len(repeated) == 2:
        freedom = (of_a + of_b) ** 2 / (of_a**2 / (len(a) - 1) + of_b**2 / (len(b) - 1))
    return math.exp(stdtrit(freedom, 0.975) * math.sqrt(of_a + of_b))


def ratio_range(a: Sequence[float], b: Sequence[float], steps: Steps) -> tuple[float, float]:
    """The rounding, widened by as much noise as the repeats show."""
    (low, high), factor = rounding_range(a, b, steps), _noise_factor(a, b)
    return low / factor, high * factor


def ratio_of(a: Sequence[float], b: Sequence[float], steps: Steps = (0, 0)) -> Ratio:
    """The mean of a over the mean of b, with Welch's interval on the logarithm of that ratio.

    On the log scale the interval stays positive, and swapping the sides gives its reciprocal.
    """
    if not (len(a) and len(b) and all(0 <= x < math.inf for x in (*a, *b)) and max(b) > 0):
        raise ValueError(
            "A ratio needs finite, non-negative measurements on both sides, "
            "and a divisor above zero."
        )
    value = float(np.mean(a) / np.mean(b))
    if len(a) < 2 or len(b) < 2 or value == 0:
        return Ratio(value, None)
    return Ratio(value, ratio_range(a, b, steps))


def interval_of_mean(values: Sequence[float]) -> tuple[float, float] | None:
    """Student's, at 95%. None for a single value."""
    if len(values) < 2:
        return None
    from scipy.special import stdtrit

    half = stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1) / math.sqrt(len(values))
    return float(np.mean(values) - half), float(np.mean(values) + half)


def supported(percentile: float, count: int) -> bool:
    """Whether a sample lies beyond the percentile. If not, it is the maximum by another name."""
    return round(count * (100 - percentile), 6) >= 100
