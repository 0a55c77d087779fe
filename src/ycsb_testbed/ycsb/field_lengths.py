"""The lengths that YCSB draws for its fields, and the histogram file that may give them."""

import math
import re
from dataclasses import dataclass

from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.quantities import LARGEST_COUNT

HISTOGRAM, DEFAULT_HISTOGRAM = "fieldlengthhistogram", "hist.txt"
_SKEW = 0.99  # of YCSB's zipfian generator
_SUMMED_EXACTLY = 1000


@dataclass(frozen=True)
class Histogram:
    block_bytes: int
    counts: list[int]  # of the fields that have one block, two blocks and so on

    @property
    def lengths(self) -> dict[int, int]:
        """The count of each that occurs."""
        return {blocks * self.block_bytes: n for blocks, n in enumerate(self.counts, 1) if n}

    @property
    def mean(self) -> float:
        return sum(length * n for length, n in self.lengths.items()) / sum(self.counts)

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
