"""A group's ratios to its baseline, its ranking, and how precise further rounds would make them."""

import bisect
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ycsb_testbed.analysis.compare.groups import Group, Repeats, in_rounds, ranked, ratio, values
from ycsb_testbed.analysis.figures.catalog import CPU_PER_OP, THROUGHPUT, Figure
from ycsb_testbed.analysis.figures.sequential import width_after
from ycsb_testbed.analysis.figures.statistics import ERROR, Ratio, interval_of_mean
from ycsb_testbed.analysis.figures.target import target_of

_LEVEL, _AHEAD_IN_ONE_RUN = 1.02, 1.1
_MOST_ROUNDS = 1_000_000


@dataclass(frozen=True, kw_only=True)
class BaselineRatio:
    """An entry of the JSON summary's `ratios`."""

    group: str  # its title
    phase: str  # load or run
    figure: str
    system: str
    baseline: str
    ratio: float  # the system's over the baseline's
    interval: list[float] | None  # None after one run, or too few rounds
    rounds: int | None  # the valid pairs. None for plain repeats


@dataclass(frozen=True, kw_only=True)
class Standing:
    system: str
    repeats: Repeats  # its usable phases
    rank: int  # as in 1, 1, 3. Each system is clearly faster than all of a later rank
    is_tied: bool  # another has its rank
    behind: list[str]  # the systems that are clearly faster. Even one of its own rank may be
    rate_interval: tuple[float, float] | None  # of its mean throughput, the machine's drift and all


def baseline_of(group: Group) -> str:
    """The experiment's, or else the first of its systems that the group has."""
    manifest = group.measurements[0].manifest
    labels = [manifest.baseline, *manifest.systems, *group.systems]
    return next(label for label in labels if label and label in group.systems)


def _to_baseline(group: Group, figure: Figure) -> Iterator[tuple[str, Ratio | None]]:
    usable, baseline = group.usable, baseline_of(group)
    for system in (label for label in group.systems if label != baseline):
        sides = usable.get(system, []), usable.get(baseline, [])
        with_client = {each.summary.cpu_includes_client for side in sides for each in side}
        if figure.source != "cpu" or len(with_client) == 1:
            yield system, ratio(*sides, figure, comparisons=group.comparisons)


def ratios_to_baseline(
    group: Group, figures: Sequence[Figure] = (THROUGHPUT, CPU_PER_OP)
) -> list[BaselineRatio]:
    return [
        BaselineRatio(
            group=group.title,
            phase=group.phase.kind,
            figure=figure.key,
            system=system,
            baseline=baseline_of(group),
            ratio=found.value,
            interval=list(found.interval) if found.interval else None,
            rounds=found.rounds,
        )
        for figure in figures
        for system, found in _to_baseline(group, figure)
        if found
    ]


def is_level(speed: Ratio, side: Repeats) -> bool:
    """Too small a lead to name, whatever its interval: paced repeats, for one, hardly vary.

    Rounds at top speed are there to find small differences, so any that is clear counts.
    """
    is_small = max(speed.value, 1 / speed.value) < _LEVEL
    return is_small and not (speed.rounds and target_of(side[0].phase) is None)


def is_faster(first: Repeats, second: Repeats, comparisons: int) -> bool:
    if not (speed := ratio(first, second, comparisons=comparisons)):
        return False
    if speed.clear is None:
        return speed.value >= _AHEAD_IN_ONE_RUN
    return speed.clear and speed.value > 1 and not is_level(speed, first)


def ranking(group: Group) -> list[Standing]:
    """The systems that have a usable phase, the fastest first."""
    sides, comparisons = {side[0].phase.system: side for side in ranked(group)}, group.comparisons
    behind = {
        label: [rival for rival in sides if is_faster(sides[rival], side, comparisons)]
        for label, side in sides.items()
    }
    order, ranks = list(sides), [1]
    for place in range(1, len(order)):
        is_a_gap = all(set(order[:place]) <= set(behind[label]) for label in order[place:])
        ranks.append(place + 1 if is_a_gap else ranks[-1])
    return [
        Standing(
            system=label,
            repeats=side,
            rank=rank,
            is_tied=ranks.count(rank) > 1,
            behind=behind[label],
            rate_interval=interval_of_mean(values(side, THROUGHPUT), in_rounds(side)),
        )
        for (label, side), rank in zip(sides.items(), ranks, strict=False)
    ]


def _forecast(group: Group) -> Callable[[int], float] | None:
    """The precision after so many more rounds, if they vary as those so far did."""
    found = [speed for _, speed in _to_baseline(group, THROUGHPUT)]
    known = [(each.precision, each.rounds) for each in found if each and each.precision is not None]
    if not found or len(known) < len(found):
        return None
    error = ERROR / group.comparisons

    def left(rounds: int | None, more: int) -> float:
        return width_after(rounds + more, error) / width_after(rounds, error) if rounds else 1

    return lambda more: max(math.expm1(math.log1p(now) * left(done, more)) for now, done in known)


def precision_of(group: Group, more_rounds: int = 0) -> float | None:
    """Of the least precise ratio of throughputs: 0.02 if all are known to within 2%.

    With `more_rounds` it is a forecast. None while any system lacks an interval.
    """
    return after(more_rounds) if (after := _forecast(group)) else None


def rounds_needed(group: Group, precision: float) -> int | None:
    """About how many more that precision takes. 0 once it is reached, and None if unknown."""
    if not (after := _forecast(group)):
        return None
    if after(0) <= precision:
        return 0
    needed = bisect.bisect_left(range(_MOST_ROUNDS), True, key=lambda n: after(n) <= precision)
    return needed if needed < _MOST_ROUNDS else None
