"""Finds the highest rate that meets latency limits.

The search keeps no state: its next step, and its answer, follow from the steps so far.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

PRECISION = 1.05
MOST_THREADS = 256  # on each client host
_MORE_THREADS, _WORTH_MORE_THREADS = 4, 1.25
_FIRST_TRY, _UPWARDS, _DOWNWARDS, _DOWNWARDS_FROM_A_FAILED_CONFIRMATION = 0.75, 1.25, 0.5, 0.85

Ending = Literal["found", "none-holds", "too-short", "failed", "unfinished"]


@dataclass(frozen=True)
class SearchStep:
    target_ops_s: int | None  # None for as fast as it goes
    threads: int  # on each client host
    is_long: bool = False


@dataclass(frozen=True, kw_only=True)
class StepOutcome:
    """A step, and what came of it."""

    step: SearchStep
    achieved_ops_s: float
    misses: list[str] = field(default_factory=list)  # why its rate was not held
    has_spare_cpu: bool = True
    is_broken: bool = False  # it says nothing of the system, and ends the search

    @property
    def held(self) -> bool:
        return bool(self.step.target_ops_s) and not (self.misses or self.is_broken)

    @property
    def in_words(self) -> str:
        if self.is_broken:
            return "invalid"
        if self.misses:
            return f"missed: {'; '.join(self.misses)}"
        return "held" if self.held else f"top speed: {self.achieved_ops_s:,.0f} ops/s"


@dataclass(frozen=True)
class Search:
    threads: int
    fewest_ops_s: float  # that give a short step enough samples for every limit
    least_ops_s_for_a_thread: float  # on each client host
    outcomes: Sequence[StepOutcome] = ()

    @property
    def unlimited(self) -> list[StepOutcome]:
        return [outcome for outcome in self.outcomes if not outcome.step.target_ops_s]

    def _gained(self, number: int) -> bool:
        """Whether the threads that an unlimited step added made it clearly faster."""
        before, after = self.unlimited[number - 1 : number + 1]
        is_faster = after.achieved_ops_s >= _WORTH_MORE_THREADS * before.achieved_ops_s
        return is_faster and not after.misses

    @property
    def top(self) -> StepOutcome:
        """The unlimited step whose threads the others use."""
        last = len(self.unlimited) - 1
        return self.unlimited[last if not last or self._gained(last) else last - 1]

    @property
    def lacks_threads(self) -> bool:
        return self.top is self.unlimited[-1] and self.top.has_spare_cpu and not self.top.misses

    @property
    def lowest_ops_s(self) -> int:
        for_the_threads = self.least_ops_s_for_a_thread * self.top.step.threads
        return math.ceil(max(self.fewest_ops_s, for_the_threads))

    def _rates(self, held: bool, only_long: bool = False) -> list[int]:
        return [
            outcome.step.target_ops_s
            for outcome in self.outcomes
            if outcome.step.target_ops_s and outcome.held == held and not outcome.is_broken
            if outcome.step.is_long or not only_long
        ]

    @property
    def missed_ops_s(self) -> int | None:
        return min(self._rates(held=False), default=None)

    def _highest_held(self, only_long: bool) -> int | None:
        rates = self._rates(held=True, only_long=only_long)
        return max((rate for rate in rates if rate < (self.missed_ops_s or math.inf)), default=None)

    @property
    def held_ops_s(self) -> int | None:
        """Only a long step counts."""
        return self._highest_held(only_long=True)

    def _next_rate(self, only_long: bool) -> int | None:
        """None once the highest rate that held is close to the lowest that did not."""
        low, high = self._highest_held(only_long), self.missed_ops_s
        top_ops_s = self.top.achieved_ops_s
        if not high:
            above = max((low or 0) * _UPWARDS, top_ops_s * PRECISION)
            return math.ceil(above if low else max(top_ops_s * _FIRST_TRY, self.lowest_ops_s))
        if not low:
            # Each miss doubles the stride, so that few steps reach the lowest rate.
            stride = _DOWNWARDS_FROM_A_FAILED_CONFIRMATION if only_long else _DOWNWARDS
            misses = len(self._rates(held=False, only_long=only_long))
            rate = max(int(high * stride ** (2 ** (misses - 1))), self.lowest_ops_s)
            return rate if rate < high else None
        is_close = high <= max(low * PRECISION, low + 1)
        return None if is_close else min(max(round(math.sqrt(low * high)), low + 1), high - 1)

    @property
    def next_step(self) -> SearchStep | None:
        if not self.outcomes:
            return SearchStep(None, self.threads)
        if self.outcomes[-1].is_broken:
            return None
        threads = self.top.step.threads
        if len(self.unlimited) == len(self.outcomes):
            if self.lacks_threads and threads < MOST_THREADS:
                return SearchStep(None, min(threads * _MORE_THREADS, MOST_THREADS))
            if self.fewest_ops_s > self.top.achieved_ops_s:
                return None
        # A rate that held only briefly shows that short steps mislead here.
        only_long = bool(self._rates(held=False, only_long=True))
        if rate := self._next_rate(only_long):
            return SearchStep(rate, threads, is_long=only_long)
        unconfirmed = None if only_long or self.held_ops_s else self._highest_held(only_long=False)
        return SearchStep(unconfirmed, threads, is_long=True) if unconfirmed else None

    @property
    def ending(self) -> Ending:
        if self.next_step:
            return "unfinished"
        if self.outcomes[-1].is_broken or not self.top.achieved_ops_s:
            return "failed"
        if len(self.unlimited) == len(self.outcomes):
            return "too-short"
        return "found" if self.held_ops_s else "none-holds"
