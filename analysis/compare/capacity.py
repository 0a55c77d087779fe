"""Each capacity search's answer: as a record, in sentences and as a table of its steps."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ycsb_testbed.analysis.compare.descriptions import marks_of
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import Json
from ycsb_testbed.analysis.judge.capacity_steps import JudgedStep, judge_steps
from ycsb_testbed.analysis.wording.cautions import rivals_cautions
from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.model.limits import Limit
from ycsb_testbed.model.manifest import Phase
from ycsb_testbed.model.units import ABSENT, format_latency, format_number
from ycsb_testbed.model.wording import listed
from ycsb_testbed.planning import capacity, durability
from ycsb_testbed.planning.capacity_search import MOST_THREADS

# Shares of the top speed. On shared CPUs, the client adds to latency long before they are full.
_NEAR_THE_TOP, _NEAR_A_SHARED_TOP = 0.7, 0.25


class Answer:
    """Of one system."""

    def __init__(self, steps: list[JudgedStep]) -> None:
        self.steps, self.first = steps, steps[0].measured
        self.phase: Phase = self.first.phase
        assert self.phase.capacity
        self.limits: list[Limit] = self.phase.capacity.parsed
        trials = [step.trial for step in steps]
        self.search = capacity.search_of(self.first.manifest, self.phase, trials)
        self.ending = self.search.ending
        self.held_ops_s = self.search.held_ops_s if self.ending == "found" else None
        self._top = next(step for step in steps if step.trial is self.search.top)

    @property
    def name(self) -> str:
        is_repeated = self.phase.repeat > 1
        return self.first.system.title + f" #{self.phase.repeat}" * is_repeated

    def best_us(self, limit: Limit) -> tuple[int, int] | None:
        """The lowest latency that was seen, and at which rate."""
        seen = [step for step in self.steps if limit in step.latencies_us]
        pairs = [(each.latencies_us[limit], each.trial.step.target_ops_s or 0) for each in seen]
        return min(pairs, default=None)

    @property
    def _top_resource(self) -> str | None:
        """What limited its top speed, if the answer is near enough to that for it to matter."""
        bottleneck, top = self._top.measured.summary.bottleneck, self._top.trial
        named = bottleneck.resource if bottleneck else None
        resource = "threads" if self.search.lacks_threads else named
        near = _NEAR_A_SHARED_TOP if resource == "shared-cpu" else _NEAR_THE_TOP
        is_near = (self.search.missed_ops_s or 0) >= near * top.achieved_ops_s
        return resource if self.ending == "found" and is_near else None

    def _no_rate(self) -> str:
        bests = [
            f"{limit.figure} was {format_latency(best[0])}, at {best[1]:,} ops/s"
            for limit in self.limits
            if (best := self.best_us(limit))
        ]
        lowest = f"{self.name} holds no rate, down to {self.search.missed_ops_s:,} ops/s."
        last = f" There, {'; '.join(self.steps[-1].trial.misses)}."
        return lowest + (f" The best {listed(bests)}." if bests else last)

    @property
    def sentence(self) -> str:
        if self.ending == "found":
            rate = self.search.missed_ops_s
            missed = [each.trial for each in self.steps if each.trial.step.target_ops_s == rate]
            promise = durability.WORDS[durability.promise_of(self.first.manifest, self.phase)]
            return (
                f"{self.name} holds {self.held_ops_s:,} ops/s"
                + f" (durability: {promise})" * self.first.writes
                + f". At {rate:,}, {listed(missed[-1].misses)}."
            )
        if self.ending == "none-holds":
            return self._no_rate()
        if self.ending == "too-short":
            rate_ops_s = self.search.top.achieved_ops_s
            too_short = capacity.too_short(self.phase, rate_ops_s)
            return f"{self.name} does at most {format_number(rate_ops_s)} ops/s. {too_short}"
        if self.ending == "failed":
            last = self.steps[-1].measured
            return f"{self.name} has no answer. {last.phase.id}: {' '.join(last.summary.reasons)}"
        return f"The search of {self.name} is unfinished."

    def cautions(self) -> Iterator[str]:
        remedies = {
            "threads": f"it gained from threads up to the most, {MOST_THREADS} on each host",
            "client-cpu": "its CPUs were full",
        }
        if why := remedies.get(self._top_resource or ""):
            yield f"For {self.name} the client is the limit: {why}. Add a client host."
        elif self._top_resource == "shared-cpu":
            remedy = "" if self.first.placement.shares_ycsbs_jvm else " Give it a host of its own."
            yield f"For {self.name} the client is part of the limit: they share the CPUs.{remedy}"
        if suspect := [s.measured for s in self.steps if s.measured.summary.verdict == "suspect"]:
            count, reason = f"{len(suspect)} of {len(self.steps)}", suspect[0].summary.reasons[0]
            yield f"{self.name} is suspect in {count} steps, which may lower its answer. {reason}"
        if self.first.writes and not self.phase.restores:
            yield f"Each step of {self.name} met the updates of those before it."

    def table(self) -> Table:
        rows = []
        for number, judged in enumerate(self.steps, 1):
            trial, latencies = judged.trial, judged.latencies_us
            target = trial.step.target_ops_s
            result = "held" if trial.held else "missed" if target else ABSENT
            rows.append(
                [
                    f"{number}{', long' * trial.step.is_long}",
                    f"{target:,}" if target else "none",
                    str(judged.measured.summary.threads),
                    format_number(trial.achieved_ops_s),
                    *(format_latency(latencies.get(limit)) for limit in self.limits),
                    "invalid" if trial.is_broken else result,
                ]
            )
        figures = [limit.figure for limit in self.limits]
        headings = ["Step", "Target", "Threads", "Achieved (ops/s)", *figures, "Result"]
        return Table(f"The steps of {self.name}", headings, rows)

    def as_json(self) -> Json:
        bests = {str(limit): self.best_us(limit) for limit in self.limits}
        return {
            "system": self.phase.system,
            "limits": list(map(str, self.limits)),
            "held_ops_s": self.held_ops_s,
            "missed_ops_s": self.search.missed_ops_s,
            "steps": [step.measured.phase.id for step in self.steps],
            "outcome": self.ending,
            "message": self.sentence,
            "best_latency_us": {limit: best[0] if best else None for limit, best in bests.items()},
            "threads": self._top.measured.summary.threads,
            "client_limited": self._top_resource in ("threads", "client-cpu"),
            "experiment": self.phase.experiment,
            "sweep": self.phase.sweep,
            "repeat": self.phase.repeat,
        }


@dataclass(frozen=True)
class CapacityQuestion:
    """The searches that asked the same of each system."""

    title: str
    answers: list[Answer]  # the highest first

    @property
    def cautions(self) -> list[str]:
        own = [caution for answer in self.answers for caution in answer.cautions()]
        return [*rivals_cautions([answer.first for answer in self.answers]), *own]


def _title(answer: Answer) -> str:
    phase, limits = answer.phase, listed(map(str, answer.limits))
    workload = ", ".join(capacity.search_name(phase))
    return ", ".join([*phase.place, f"Capacity at {limits}: {workload}", *marks_of(answer.first)])


def capacity_questions(measurements: Iterable[Measurement]) -> list[CapacityQuestion]:
    searches: dict[str, list[Measurement]] = {}
    for measured in measurements:
        if search := measured.phase.search_id:
            searches.setdefault(search, []).append(measured)
    alike: dict[tuple[str, int], list[Answer]] = {}
    for answer in map(Answer, filter(None, map(judge_steps, searches.values()))):
        alike.setdefault((_title(answer), answer.phase.turn), []).append(answer)
    return [
        CapacityQuestion(title, sorted(answers, key=lambda answer: -(answer.held_ops_s or 0)))
        for (title, _), answers in alike.items()
    ]
