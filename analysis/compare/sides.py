"""What one system was asked in one results folder, and its match in another folder."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from ycsb_testbed.analysis.compare.capacity import Answer
from ycsb_testbed.analysis.compare.crashes import crash_title
from ycsb_testbed.analysis.compare.descriptions import workload_of
from ycsb_testbed.analysis.compare.groups import Group, Repeats
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import Verdict
from ycsb_testbed.analysis.results import Results
from ycsb_testbed.collect.protocol import Kind


@dataclass(eq=False)
class Side:
    group: Group
    system: str
    answers: Sequence[Answer] = ()  # of capacity searches, whose first steps stand for them

    @property
    def kind(self) -> Kind | Literal["capacity"]:
        return "capacity" if self.answers else self.group.phase.kind

    @property
    def repeats(self) -> Repeats:
        return self.group.systems[self.system]

    @property
    def usable(self) -> Repeats:
        return self.group.usable.get(self.system, [])

    @property
    def operations(self) -> set[str]:
        return {name for each in self.repeats for name in each.summary.latency}

    @property
    def title(self) -> str:
        return f"{self.group.title}, {self.repeats[0].system.title}"

    def reasons(self, verdict: Verdict) -> list[str]:
        steps = [step.measured for answer in self.answers for step in answer.steps]
        # An invalid step is a miss, or else leaves its search without an answer.
        phases = steps if steps and verdict == "suspect" else self.repeats
        found = [each.summary for each in phases if each.summary.verdict == verdict]
        return [f"{one.id} is {verdict}: {' '.join(one.reasons)}" for one in found]


def _asked(measured: Measurement) -> dict[str, str]:
    asked, phase = workload_of(measured), measured.phase
    if phase.crash:
        asked |= {"crash": phase.crash.kind, "within": f"{phase.crash.within_s} s"}
    if phase.capacity:
        asked["limits"] = ", ".join(sorted(phase.capacity.limits))
    return asked


def _questions(titled: Iterable[tuple[str, Measurement]]) -> Iterable[Group]:
    groups: dict[object, Group] = {}
    for title, measured in titled:
        phase, asked = measured.phase, _asked(measured)
        key = title, phase.turn, frozenset(asked.items())
        group = groups.setdefault(key, Group(title, phase, asked))
        group.systems.setdefault(phase.system, []).append(measured)
    return groups.values()


def sides_of(results: Results) -> list[Side]:
    answers = {each.first: each for question in results.capacity for each in question.answers}
    titled = [(one.title, each.first) for one in results.capacity for each in one.answers]
    titled += [(crash_title(each), each) for each in results.measurements if each.phase.crash]
    return [
        Side(group, name, [answers[each] for each in repeats if each in answers])
        for group in (*results.groups, *_questions(titled))
        for name, repeats in group.systems.items()
    ]


def matches(before: list[Side], after: list[Side]) -> dict[Side, Side]:
    """Closest matches first. A system meets another only if each folder holds just one."""
    by_name = len({side.system for side in before}) > 1 or len({side.system for side in after}) > 1
    pairs: dict[Side, Side] = {}

    def key(side: Side, same_workload: bool, same_turn: bool) -> object:
        phase = side.group.phase
        place = side.kind, phase.experiment, frozenset(phase.sweep.items())
        workload = frozenset(side.group.workload.items())
        return by_name and side.system, place, same_workload and workload, same_turn and phase.turn

    for closeness in ((True, True), (True, False), (False, True), (False, False)):
        taken, free = set(pairs.values()), dict[object, list[Side]]()
        for side in after:
            if side not in taken:
                free.setdefault(key(side, *closeness), []).append(side)
        for side in before:
            if side not in pairs and (alike := free.get(key(side, *closeness))):
                pairs[side] = alike.pop(0)
    return {side: pairs[side] for side in before if side in pairs}
