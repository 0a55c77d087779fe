"""What one system was asked in one results folder, its figures, and its match in another."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar, Protocol

from ycsb_testbed.analysis.compare.descriptions import workload_of
from ycsb_testbed.analysis.compare.groups import Group, Repeats, grouped, values
from ycsb_testbed.analysis.facts import Fact, fact
from ycsb_testbed.analysis.figures.catalog import CPU_PER_OP, THROUGHPUT, Figure, FigureOf
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import Verdict
from ycsb_testbed.analysis.unknowns import all_known
from ycsb_testbed.model.manifest import Phase
from ycsb_testbed.ycsb.records import LatencyName


@dataclass(frozen=True)
class Readings:
    values: Sequence[float] = ()  # one for each repeat, or none if any lacks the figure
    suspect: Sequence[bool] = ()  # for each repeat
    step: float = 0  # how far above a value the true one may lie

    @property
    def valid(self) -> list[float]:
        return [value for value, odd in zip(self.values, self.suspect, strict=True) if not odd]


def _suspect(repeats: Repeats) -> list[bool]:
    return [measured.summary.verdict == "suspect" for measured in repeats]


def phase_readings(repeats: Repeats, figure: FigureOf) -> Readings:
    return Readings(values(repeats, figure), _suspect(repeats))


def latency_readings(
    repeats: Repeats, intended: bool, operation: str, name: LatencyName
) -> Readings:
    entries = all_known(each.summary.latencies(intended).get(operation) for each in repeats)
    in_ms = any(each.percentile_resolution_us or each.percentiles_rounded_up for each in entries)
    # A ratio of percentiles that were rounded to whole milliseconds would be invented.
    if not entries or (in_ms and name != "avg_us"):
        return Readings()
    step_us = max(entry.step_us(name) for entry in entries)
    return Readings(all_known(each.figure(name) for each in entries), _suspect(repeats), step_us)


class Folder(Protocol):
    """What a comparison needs of a results folder."""

    folder: Path
    unfinished: list[Phase]

    @property
    def sides(self) -> list["Side"]: ...


@dataclass(eq=False)
class Side:
    """Of loads or runs. Capacity searches and crashes have subclasses."""

    group: Group
    system: str
    # A gate's limits on these figures apply to it.
    gated: ClassVar[tuple[Figure, ...]] = (THROUGHPUT, CPU_PER_OP)
    # Any gate judges its `own_readings`, by the limit that has this name or else by the widest.
    own_limit: ClassVar[str | None] = None
    measures_harm: ClassVar[bool] = False  # then its figures are 0 if all is well

    @property
    def kind(self) -> str:
        return self.group.phase.kind

    @property
    def repeats(self) -> Repeats:
        return self.group.systems[self.system]

    @property
    def usable(self) -> Repeats:
        return self.group.usable.get(self.system, [])

    @property
    def operations(self) -> set[str]:
        """Those on whose latencies a limit can be set."""
        return {name for each in self.repeats for name in each.summary.latency}

    @property
    def title(self) -> str:
        return f"{self.group.title}, {self.repeats[0].system.title}"

    def own_readings(self) -> dict[Figure, Readings]:
        """They are compared in place of its phases' figures."""
        return {}

    def failures(self) -> Iterable[Fact]:
        """What fails a gate, whatever the baseline did."""
        return ()

    def phases_that_can_be(self, verdict: Verdict) -> Repeats:
        return self.repeats

    def doubted(self, verdict: Verdict, name: str) -> Iterator[Fact]:
        for each in self.phases_that_can_be(verdict):
            # A round that the user interrupted says nothing of the system.
            is_excused = each.phase.round is not None and each.was_stopped
            if (one := each.summary).verdict == verdict and not is_excused:
                yield fact(
                    "doubted-phase", side=name, id=one.id, verdict=verdict, reasons=one.reasons
                )


def matches(before: list[Side], after: list[Side]) -> dict[Side, Side]:
    """Closest matches first. A system meets another only if each folder holds just one."""
    by_name = len({side.system for side in before}) > 1 or len({side.system for side in after}) > 1
    pairs: dict[Side, Side] = {}

    def likeness(same_workload: bool, same_turn: bool, side: Side) -> object:
        phase = side.group.phase
        place = side.kind, phase.experiment, frozenset(phase.sweep.items())
        workload = frozenset(side.group.workload.items())
        return by_name and side.system, place, same_workload and workload, same_turn and phase.turn

    for closeness in ((True, True), (True, False), (False, True), (False, False)):
        taken, key = set(pairs.values()), partial(likeness, *closeness)
        free = grouped((side for side in after if side not in taken), key)
        for side in before:
            if side not in pairs and (alike := free.get(key(side))):
                pairs[side] = alike.pop(0)
    return {side: pairs[side] for side in before if side in pairs}


def question_groups(phases: Iterable[tuple[str, Measurement, dict[str, str]]]) -> Iterable[Group]:
    """Each phase comes with its title, and with what it asked besides its workload."""
    groups: dict[object, Group] = {}
    for title, measured, besides in phases:
        phase, asked = measured.phase, workload_of(measured) | besides
        key = title, phase.turn, frozenset(asked.items())
        group = groups.setdefault(key, Group(title, phase, asked))
        group.systems.setdefault(phase.system, []).append(measured)
    return groups.values()
