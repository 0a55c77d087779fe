"""Which phases measured the same thing, and so may be pooled as repeats or compared."""

import math
import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from ycsb_testbed.analysis.compare.descriptions import marks_of, workload_of
from ycsb_testbed.analysis.figures.catalog import THROUGHPUT, FigureOf
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.statistics import Ratio, Samples
from ycsb_testbed.analysis.read.imported import share_of_a_load
from ycsb_testbed.analysis.read.kinds import Kind
from ycsb_testbed.analysis.unknowns import all_known
from ycsb_testbed.model.manifest import Phase
from ycsb_testbed.planning.shape import writes

Repeats = list[Measurement]
_Item = TypeVar("_Item")
_Key = TypeVar("_Key")


def grouped(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    """In the order of their first items."""
    found: dict[_Key, list[_Item]] = {}
    for item in items:
        found.setdefault(key(item), []).append(item)
    return found


@dataclass(eq=False)
class Group:
    title: str
    phase: Phase
    """The first of its phases. The others have its kind, experiment, sweep and turn."""
    workload: dict[str, str]
    """What was asked of the systems, the conditions included."""
    systems: dict[str, Repeats] = field(default_factory=dict)

    @property
    def measurements(self) -> Repeats:
        return [measured for repeats in self.systems.values() for measured in repeats]

    @property
    def kind(self) -> Kind:
        return self.measurements[0].kind

    @property
    def is_repeated(self) -> bool:
        return any(len(side) > 1 for side in self.usable.values())

    @property
    def comparisons(self) -> int:
        """Any two of its systems may be set against each other, so intervals allow for them all."""
        return max(math.comb(len(self.usable), 2), 1)

    @property
    def usable(self) -> dict[str, Repeats]:
        """Without the invalid phases, and the systems that have no other."""
        kept = {
            name: [measured for measured in repeats if measured.summary.verdict != "invalid"]
            for name, repeats in self.systems.items()
        }
        return {name: repeats for name, repeats in kept.items() if repeats}


def _title(measured: Measurement) -> str:
    phase = measured.phase
    records = f"{phase.records:,} records" if phase.records else "an unknown number of records"
    if phase.creates_database and (share := share_of_a_load(phase.properties)):
        records = f"{len(share):,} of {records} (numbers {share[0]:,} to {share[-1]:,})"
    link = "of" if measured.kind.fills_database else "on"
    turn = f" {phase.turn}" if phase.turn > 1 and not phase.name else ""
    what = ": ".join(
        filter(None, [f"{phase.kind.capitalize()}{turn} {link} {records}", phase.name])
    )
    return ", ".join([*phase.place, what, *marks_of(measured)])


def _shapes(earlier: Phase, phase: Phase) -> bool:
    """Whether an earlier phase on its load counts in what a phase finds there."""
    is_earlier_repeat = earlier.turn == phase.turn and earlier.repeat < phase.repeat
    only_reads = not (earlier.creates_database or writes(earlier.properties))
    # An interrupted round leaves the systems with unequal numbers of runs.
    is_beside_rounds = bool(earlier.round or phase.round)
    return not (earlier.restores or (only_reads and (is_earlier_repeat or is_beside_rounds)))


def differing(facts: list[dict[str, str]]) -> list[str]:
    keys = dict.fromkeys(key for one in facts for key in one)
    return [key for key in keys if len({one.get(key) for one in facts}) > 1]


def _tell_apart(namesakes: list[Group]) -> None:
    keys = differing([group.workload for group in namesakes])
    peculiarities = [
        "; ".join(f"{key} {group.workload.get(key, 'not stated')}" for key in keys)
        for group in namesakes
    ]
    for group, own in zip(namesakes, peculiarities, strict=True):
        is_shared = peculiarities.count(own) > 1
        history = f"after the earlier phases of {group.phase.system}" * is_shared
        group.title += f" ({'; '.join(filter(None, [own, history]))})"


def group_phases(measurements: Iterable[Measurement]) -> list[Group]:
    groups: dict[object, Group] = {}
    histories: dict[str, list[tuple[Phase, object]]] = {}
    for measured in measurements:
        phase, title, asked = measured.phase, _title(measured), workload_of(measured)
        # A database is shaped by all that ran on it, so the earlier phases must be alike too.
        history = histories.setdefault(phase.load, [])
        before = [its for earlier, its in history if _shapes(earlier, phase)]
        # What an invalid attempt wrote makes the next suspect, and does not set it apart.
        if measured.manifest.last_attempt(phase.id) == phase.id:
            history.append((phase, frozenset(asked.items())))
        key = (title, phase.turn, phase.restores, *before, frozenset(asked.items()))
        group = groups.setdefault(key, Group(title, phase, asked))
        group.systems.setdefault(phase.system, []).append(measured)
    for namesakes in grouped(groups.values(), lambda group: group.title).values():
        if len(namesakes) > 1:
            _tell_apart(namesakes)
    return list(groups.values())


def values(repeats: Repeats, figure: FigureOf) -> list[float]:
    """Empty unless every repeat has the figure: those that lack it are seldom a fair sample."""
    return all_known(figure(measured.summary) for measured in repeats)


def mean(repeats: Repeats, figure: FigureOf) -> float | None:
    return statistics.fmean(found) if (found := values(repeats, figure)) else None


def in_rounds(repeats: Repeats) -> bool:
    return any(measured.phase.round is not None for measured in repeats)


def _by_round(repeats: Repeats) -> dict[int, Measurement]:
    return {each.phase.round: each for each in repeats if each.phase.round is not None}


def _place(measured: Measurement) -> object:
    """Each numbers its rounds from the start."""
    phase, folder = measured.phase, id(measured.manifest)
    return folder, phase.kind, phase.experiment, phase.turn, frozenset(phase.sweep.items())


def side_by_side(first: Repeats, second: Repeats) -> tuple[Repeats, Repeats, bool]:
    """The phases to compare, and whether they are pairs: those of the rounds that both have."""
    one, other = _by_round(first), _by_round(second)
    places = {_place(each) for each in (*one.values(), *other.values())}
    if not (one and other and len(places) == 1):
        return first, second, False
    shared = [number for number in one if number in other]
    return [one[number] for number in shared], [other[number] for number in shared], True


def ratio(
    first: Repeats, second: Repeats, figure: FigureOf = THROUGHPUT, *, comparisons: int
) -> Ratio | None:
    """`comparisons` is the number of ratios that are read together with this one."""
    first, second, is_paired = side_by_side(first, second)
    top, bottom = values(first, figure), values(second, figure)
    return Samples(top, bottom, is_paired=is_paired).ratio(comparisons) if any(top) else None


def ranked(group: Group) -> list[Repeats]:
    return sorted(group.usable.values(), key=lambda repeats: -(mean(repeats, THROUGHPUT) or 0))


def typical(repeats: Repeats) -> Measurement:
    """Averaging the repeats' timelines would smear their stalls, so one stands for all."""
    by_speed = sorted(repeats, key=lambda measured: measured.summary.goodput_ops_s or 0)
    return by_speed[(len(repeats) - 1) // 2]


def ended_early(*sides: Repeats) -> bool:
    """Then totals, such as the time until settled, are of unequal work."""
    return any(measured.ended_early for side in sides for measured in side)


def name_of(repeats: Repeats) -> str:
    return repeats[0].system.title


def label_of(repeats: list[Measurement]) -> str:
    """A chart can be passed on alone, so its legend carries the doubt and the conditions."""
    suspect = any(measured.summary.verdict == "suspect" for measured in repeats)
    return ", ".join([name_of(repeats), *marks_of(repeats[0]), *["suspect"] * suspect])
