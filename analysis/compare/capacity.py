"""What each capacity search found, and how two folders' searches are compared."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import fmean

from ycsb_testbed.analysis.compare.descriptions import marks_of
from ycsb_testbed.analysis.compare.groups import Repeats, grouped
from ycsb_testbed.analysis.compare.sides import Readings, Side, question_groups
from ycsb_testbed.analysis.figures.catalog import CAPACITY, THROUGHPUT, Figure
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import Verdict
from ycsb_testbed.analysis.judge.capacity_steps import JudgedStep, judge_steps
from ycsb_testbed.model.limits import Limit
from ycsb_testbed.model.manifest import Phase
from ycsb_testbed.model.wording import listed
from ycsb_testbed.planning import capacity

# Shares of the top speed. On shared CPUs, the client adds to latency long before they are full.
_NEAR_THE_TOP, _NEAR_A_SHARED_TOP = 0.7, 0.25


class SearchResult:
    """Of one system."""

    def __init__(self, steps: list[JudgedStep]) -> None:
        self.steps, self.first = steps, steps[0].measured
        self.phase: Phase = self.first.phase
        assert self.phase.capacity
        self.asked = self.phase.capacity
        self.limits: list[Limit] = self.asked.parsed
        outcomes = [step.outcome for step in steps]
        self.search = capacity.search_of(self.first.manifest, self.phase, outcomes)
        self.ending = self.search.ending
        self.held_ops_s = self.search.held_ops_s if self.ending == "found" else None
        self.top = next(step for step in steps if step.outcome is self.search.top)
        workload = ", ".join(capacity.search_name(self.phase))
        what = f"Capacity at {listed(map(str, self.limits))}: {workload}"
        self.title = ", ".join([*self.phase.place, what, *marks_of(self.first)])

    @property
    def name(self) -> str:
        is_repeated = self.phase.repeat > 1
        return self.first.system.title + f" #{self.phase.repeat}" * is_repeated

    def best_us(self, limit: Limit) -> tuple[int, int] | None:
        """The lowest latency that was seen, and at which rate."""
        seen = [step for step in self.steps if limit in step.latencies_us]
        pairs = [(each.latencies_us[limit], each.outcome.step.target_ops_s or 0) for each in seen]
        return min(pairs, default=None)

    @property
    def top_resource(self) -> str | None:
        """What limited its top speed, if the answer is near enough to that for it to matter."""
        bottleneck, top = self.top.measured.summary.bottleneck, self.top.outcome
        named = bottleneck.resource if bottleneck else None
        resource = "threads" if self.search.lacks_threads else named
        near = _NEAR_A_SHARED_TOP if resource == "shared-cpu" else _NEAR_THE_TOP
        is_near = (self.search.missed_ops_s or 0) >= near * top.achieved_ops_s
        return resource if self.ending == "found" and is_near else None


def alike_searches(measurements: Iterable[Measurement]) -> list[list[SearchResult]]:
    """Each list has the searches that asked the same of each system, the highest answer first."""
    steps = (measured for measured in measurements if measured.phase.capacity)
    searches = grouped(steps, lambda measured: measured.phase.search_id).values()
    answers = map(SearchResult, filter(None, map(judge_steps, searches)))
    alike = grouped(answers, lambda answer: (answer.title, answer.phase.turn)).values()
    return [sorted(each, key=lambda answer: -(answer.held_ops_s or 0)) for each in alike]


@dataclass(eq=False)
class _SearchSide(Side):
    """The first step of each search stands for it."""

    answers: list[SearchResult]
    gated, own_limit = (THROUGHPUT, CAPACITY), "capacity"

    @property
    def kind(self) -> str:
        return "capacity"

    @property
    def operations(self) -> set[str]:
        return set()

    def own_readings(self) -> dict[Figure, Readings]:
        """It lies between the highest rate that held, or else 0, and the lowest that did not."""
        if any(answer.ending not in ("found", "none-holds") for answer in self.answers):
            return {CAPACITY: Readings()}
        held = [answer.held_ops_s or 0 for answer in self.answers]
        missed = [answer.search.missed_ops_s or 0 for answer in self.answers]
        # A disturbance cannot have lowered the answer through a step that held.
        doubted = [
            any(
                s.measured.summary.verdict == "suspect" and not s.outcome.held for s in answer.steps
            )
            for answer in self.answers
        ]
        return {CAPACITY: Readings(held, doubted, fmean(missed) - fmean(held))}

    def phases_that_can_be(self, verdict: Verdict) -> Repeats:
        """An invalid step is a miss, or else leaves its search without an answer."""
        steps = [step.measured for answer in self.answers for step in answer.steps]
        return steps if verdict == "suspect" else self.repeats


def search_sides(searches: list[list[SearchResult]]) -> Iterator[Side]:
    answers = {answer.first: answer for alike in searches for answer in alike}
    asked = [
        (each.title, first, {"limits": ", ".join(sorted(each.asked.limits))})
        for first, each in answers.items()
    ]
    for group in question_groups(asked):
        for name, repeats in group.systems.items():
            yield _SearchSide(group, name, [answers[first] for first in repeats])
