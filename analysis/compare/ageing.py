"""Whether a database's figures level off while run after run replaces its data."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from ycsb_testbed.analysis.compare.descriptions import workload_of
from ycsb_testbed.analysis.compare.groups import Repeats, grouped, values
from ycsb_testbed.analysis.figures import catalog
from ycsb_testbed.analysis.figures.catalog import Figure
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.figures.statistics import ERROR
from ycsb_testbed.analysis.unknowns import all_known, over
from ycsb_testbed.model.units import format_latency
from ycsb_testbed.planning.shape import mix

_FEWEST_RUNS, _LEAST_TURNOVER = 8, 2
_NOTABLE_DRIFT = 0.03  # a clear change that is smaller still counts as level
_WIDEST_LEVEL = 0.2  # a wider interval could hide a drift


def _slowest_p99(summary: PhaseSummary) -> float | None:
    return max(all_known(each.p99_us for each in summary.latency.values()), default=None)


FIGURES = (
    catalog.DISK_BYTES,
    catalog.THROUGHPUT,
    Figure("p99_us", "p99 of the slowest operation", format_latency, formula=_slowest_p99),
    catalog.WRITE_AMPLIFICATION,
)


class Trend(NamedTuple):
    """Over the second half of the runs."""

    verdict: Literal["level", "rising", "falling", "unclear"]
    mean: float
    change: float  # as a share, along the line that fits best
    interval: tuple[float, float]  # 95%


def trend_of(turnovers: Sequence[float], figures: Sequence[float], trends: int) -> Trend | None:
    """The line is fitted to the logarithm, so that a rise and a fall count alike.

    Any of the `trends` that are read together could drift by chance, and a verdict allows for that.
    """
    from scipy.special import stdtrit  # slow to import

    x, late = (np.array(each[len(each) // 2 :]) for each in (turnovers, figures))
    if len(figures) < _FEWEST_RUNS or late.min() <= 0:
        return None
    x, y = x - x.mean(), np.log(late) - np.log(late).mean()
    slope, freedom = x @ y / (x @ x), len(x) - 2
    spread = math.sqrt(((y - slope * x) ** 2).sum() / freedom / (x @ x))
    doubt, doubt_of_all = (stdtrit(freedom, 1 - ERROR / 2 / n) * spread for n in (1, trends))
    low, change, high = (math.expm1((slope + each) * np.ptp(x)) for each in (-doubt, 0, doubt))
    found = float(late.mean()), change, (low, high)
    if not low <= 0 <= high and abs(change) > _NOTABLE_DRIFT:
        if abs(slope) <= doubt_of_all:
            return Trend("unclear", *found)
        return Trend("rising" if change > 0 else "falling", *found)
    return Trend("level" if max(-low, high) <= _WIDEST_LEVEL else "unclear", *found)


@dataclass(frozen=True)
class Life:
    """One system's runs. Each step has a run for each time that the system was loaded."""

    steps: list[Repeats]
    turnovers: list[float]  # the bytes written by the end of each step, over those that are held
    systems: int  # that were aged alike

    def curve(self, figure: Figure) -> dict[float, list[float]]:
        """By turnover, where it is known."""
        found = zip(self.turnovers, (values(step, figure) for step in self.steps), strict=True)
        return {turnover: repeats for turnover, repeats in found if repeats}

    def trend(self, figure: Figure) -> Trend | None:
        curve = self.curve(figure)
        means = [float(np.mean(repeats)) for repeats in curve.values()]
        return trend_of(list(curve), means, self.systems * len(FIGURES))

    @property
    def measurements(self) -> Repeats:
        return [measured for step in self.steps for measured in step]


def _turnover(summary: PhaseSummary) -> float | None:
    return over(summary.payload_written_bytes, summary.payload_stored_bytes)


def _alike_from_the_start(runs: Repeats) -> Repeats:
    """Up to the first that is invalid, or of another workload."""
    asked = workload_of(runs[0])

    def goes_on(run: Measurement) -> bool:
        is_usable = run.summary.verdict != "invalid" and _turnover(run.summary)
        return bool(is_usable) and workload_of(run) == asked

    return list(itertools.takewhile(goes_on, runs))


def _keeps_its_size(run: Measurement) -> bool:
    shares = mix(run.phase.properties)
    return math.isclose(shares["insert"], shares["delete"])


def _lives(databases: list[Repeats]) -> Iterator[Life]:
    by_system = grouped(databases, lambda runs: runs[0].phase.system)
    for loads in by_system.values():
        steps = list(map(list, zip(*loads, strict=False)))
        shares = (float(np.mean(values(step, _turnover))) for step in steps)
        life = Life(steps, list(itertools.accumulate(shares)), len(by_system))
        if life.turnovers[-1] >= _LEAST_TURNOVER:
            yield life


def find_ageing(measurements: Iterable[Measurement]) -> list[list[Life]]:
    """Each list has the systems that were aged alike."""
    runs = [
        each
        for each in measurements
        if each.phase.kind == "run" and each.phase.state == "collected" and not each.phase.restores
        if each.manifest.last_attempt(each.phase.id) == each.phase.id
    ]
    long = [
        each
        for each in grouped(runs, lambda run: run.phase.load).values()
        if len(each) >= _FEWEST_RUNS and _keeps_its_size(each[0])
    ]
    databases = [each for each in map(_alike_from_the_start, long) if len(each) >= _FEWEST_RUNS]
    alike = grouped(
        databases, lambda runs: (*runs[0].phase.place, frozenset(workload_of(runs[0]).items()))
    )
    return [lives for each in alike.values() if (lives := list(_lives(each)))]
