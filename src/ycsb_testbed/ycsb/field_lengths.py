"""The lengths that YCSB draws for its fields, and the histogram file that may give them."""

import bisect
import functools
import itertools
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.quantities import LARGEST_COUNT
from ycsb_testbed.ycsb.records import Lengths

HISTOGRAM, DEFAULT_HISTOGRAM = "fieldlengthhistogram", "hist.txt"
_SKEW = 0.99  # of YCSB's zipfian generator
_SUMMED_EXACTLY = 1000
_WRAPS, _STEPS = 30, 1500  # at which the mean of a Pareto law is right to a thousandth


@dataclass(frozen=True)
class Histogram:
    block_bytes: int
    counts: list[int]  # of the fields that have one block, two blocks and so on

    @property
    def lengths(self) -> dict[int, int]:
        """The count of each that occurs."""
        return {blocks * self.block_bytes: n for blocks, n in enumerate(self.counts, 1) if n}

    def for_ycsb(self) -> str:
        """YCSB draws its first bucket once too often, and its last one a block too short.

        So one draw moves to an extra last bucket, which YCSB then never reaches.
        """
        counts = [self.counts[0] - 1, *self.counts[1:], 1]
        rows = [("BlockSize", self.block_bytes), *enumerate(counts)]
        return "".join(f"{first}\t{second}\n" for first, second in rows)


def parse_histogram(text: str, name: str) -> Histogram:
    numbers: list[int] = []  # the block size, then the counts
    for number, line in enumerate(text.splitlines(), 1):
        # A spreadsheet may have saved it with other separators.
        if not (entry := re.sub('[,;"]', " ", line.partition("#")[0]).strip()):
            continue
        label = str(len(numbers) - 1) if numbers else "BlockSize"
        if not (found := re.fullmatch(rf"{label}\s+([0-9]{{1,10}})", entry, re.IGNORECASE)):
            value = "that bucket's count" if numbers else "the bytes in a block"
            raise Refusal(
                f"{name}, line {number} must be {label}, a tab, and {value} in digits. A histogram "
                "has a BlockSize line, and then one for each bucket from 0 up, with none left out."
            )
        numbers.append(int(found[1]))
    if not any(numbers[1:]) or not numbers[0]:
        raise Refusal(f"{name} needs a BlockSize above 0, and a bucket with a count above 0.")
    histogram = Histogram(numbers[0], numbers[1:])
    if max(sum(histogram.counts), *histogram.lengths) > LARGEST_COUNT:
        raise Refusal(f"{name}: a length or the sum of the counts is more than {LARGEST_COUNT}.")
    return histogram


def _sum_of_powers(last: int, power: float) -> float:
    """From 1 to `last`. An integral stands for the long tail."""
    exact = min(last, _SUMMED_EXACTLY)
    tail = (math.pow(last + 0.5, power + 1) - math.pow(exact + 0.5, power + 1)) / (power + 1)
    return math.fsum(math.pow(k, power) for k in range(1, exact + 1)) + tail


def zipfian_mean(shortest: int, longest: int) -> float:
    """Of YCSB's generator, which is exact for the two shortest lengths and approximate beyond."""
    n = longest - shortest + 1
    zeta = _sum_of_powers(n, -_SKEW)
    mean = shortest + 1 - 1 / zeta
    if n > 2:  # add the chance of reaching each further length
        eta = (1 - math.pow(2 / n, 1 - _SKEW)) / (1 - _sum_of_powers(2, -_SKEW) / zeta)
        mean += (n - 2 - (_sum_of_powers(n - 1, 1 - _SKEW) - 1) / math.pow(n, 1 - _SKEW)) / eta
    return mean


@dataclass(frozen=True)
class Law:
    """Of the lengths of fields or scans, as Lengths.java and YCSB draw them."""

    least: int
    most: int
    mean: float
    at_most: Callable[[int], float]  # the chance of a length up to this

    def percentile(self, rank: float) -> int:
        lengths = range(self.least, self.most)
        return self.least + bisect.bisect_left(lengths, rank / 100 - 1e-12, key=self.at_most)

    def summary(self) -> Lengths:
        median, p99 = map(self.percentile, (50, 99))
        return Lengths(least=self.least, median=median, mean=self.mean, p99=p99, most=self.most)


def uniform_law(least: int, most: int) -> Law:
    return Law(
        least, most, (least + most) / 2, lambda upto: (upto - least + 1) / (most - least + 1)
    )


def zipfian_law(least: int, most: int) -> Law:
    zeta, first_two = (_sum_of_powers(last, -_SKEW) for last in (most - least + 1, 2))

    def at_most(length: int) -> float:
        if length - least < 2:
            return (first_two if length > least else 1) / zeta
        shares = (each / (most - least + 1) for each in (length - least + 1, 2))
        reached, of_two = (1 - math.pow(share, 1 - _SKEW) for share in shares)
        return 1 - reached / of_two * (1 - first_two / zeta)

    return Law(least, most, zipfian_mean(least, most), at_most)


def counted_law(counts: Mapping[int, int]) -> Law:
    """`counts` has how often each length occurs."""
    total = sum(counts.values())
    mean = sum(length * n for length, n in counts.items()) / total

    def at_most(longest: int) -> float:
        return sum(n for length, n in counts.items() if length <= longest) / total

    return Law(min(counts), max(counts), mean, at_most)


@functools.cache
def pareto_law(least: int, most: int, shape: float, scale: float) -> Law:
    """A generalised Pareto law from `least` on. A draw beyond `most` wraps round to `least`."""
    span = most - least + 1

    def beyond(x: float) -> float:
        return math.exp(-math.log1p(shape * x / scale) / shape if shape else -x / scale)

    def at_most(length: int) -> float:
        width, starts = length - least + 1, range(0, _WRAPS * span, span)
        within = sum(beyond(start) - beyond(start + width) for start in starts)
        return within + beyond(_WRAPS * span) * width / span  # by then it is even

    edges = sorted({0, *(round(span ** (step / _STEPS)) for step in range(_STEPS + 1))})
    # Each stretch of lengths goes by its middle one.
    over = ((b - a) * (1 - at_most(least + (a + b - 1) // 2)) for a, b in itertools.pairwise(edges))
    return Law(least, most, least + math.fsum(over), at_most)
