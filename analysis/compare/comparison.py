"""The record of what changed from A to B. `compare --format json` is made of it."""

from dataclasses import dataclass
from typing import Literal

from ycsb_testbed.analysis.figures.statistics import NOTABLE_ROUNDING

Outcome = Literal["passed", "failed", "inconclusive"]


@dataclass(frozen=True, kw_only=True)
class Change:
    """Of one figure. `a` and `b` are means over the repeats."""

    figure: str
    label: str
    a: float
    b: float
    ratio: float | None
    interval: list[float] | None
    clear: bool | None
    rounding: list[float] | None  # what the ratio can be, given the measurement's resolution alone

    @property
    def is_coarse(self) -> bool:
        """Then the ratio, as one number, would claim too much."""
        return bool(self.rounding and self.rounding[1] > NOTABLE_ROUNDING * self.rounding[0])


@dataclass(frozen=True)
class Difference:
    """In the workload or the set-up. A side that does not state it has None."""

    what: str
    a: str | None
    b: str | None


@dataclass(frozen=True, kw_only=True)
class Pair:
    """One system's phases in A, and their match in B."""

    title: str
    phase: str
    systems: list[str]
    repeats: list[int]
    changes: list[Change]
    workload_differences: list[Difference]
    setup_differences: list[Difference]
    cautions: list[str]
    flags: list[str]
    why: list[str]  # where the difference lies, if one side is clearly slower
    rounds: int | None  # the valid pairs, if they were measured in rounds
    exempt: bool  # from the gate's limits


@dataclass(frozen=True, kw_only=True)
class PredictionError:
    figure: str
    label: str
    predicted: float
    range: list[float]
    measured: float
    ratio: float  # predicted over measured
    within_range: bool


@dataclass(frozen=True, kw_only=True)
class PredictionCheck:
    """One system's phases in a miniature, against those of its full size."""

    title: str
    phase: str
    system: str
    scale: int
    errors: list[PredictionError]
    workload_differences: list[Difference]  # `a` is the miniature's


@dataclass(frozen=True, kw_only=True)
class Comparison:
    format_version: int
    a: str
    b: str
    pairs: list[Pair]
    notes: list[str]
    only_in_a: list[str]
    only_in_b: list[str]
    fail_if_slower: float | None
    passed: bool
    failures: list[str]
    fail_if_worse: dict[str, float]  # the percentage, by figure
    only_if_clear: bool
    outcome: Outcome
    inconclusive: list[str]
    predictions: list[PredictionCheck]
    baseline: str | None  # its label, within one folder
    comparisons: int  # those that each figure's intervals allow for
