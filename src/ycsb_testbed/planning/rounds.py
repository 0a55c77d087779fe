"""Puts rounds into a plan, one at a time: each system runs once, in a random order.

What comes next depends only on the earlier rounds, so they resume like a capacity search.
"""

import random
from dataclasses import dataclass
from typing import Literal

from ycsb_testbed.model.errors import Refusal, unknown
from ycsb_testbed.model.manifest import Expected, Manifest, Phase
from ycsb_testbed.model.quantities import format_duration
from ycsb_testbed.model.settings import Settings
from ycsb_testbed.model.until import Until, percent
from ycsb_testbed.model.wording import listed
from ycsb_testbed.planning import names, shape
from ycsb_testbed.planning.plan import MOST_PHASES, Planner
from ycsb_testbed.planning.request import Goal

Ending = Literal["precise", "failing", "out-of-time", "out-of-phases"]

_FEWEST_USEFUL_ROUNDS = 8
_SHORTEST_WINDOW_S = 0.5


@dataclass(frozen=True)
class RoundsSoFar:
    """What the analysis makes of them."""

    in_words: str = ""  # each ratio to the baseline
    precision: float | None = None  # None while a ratio has no interval
    precision_if_doubled: float | None = None
    rounds_needed: int | None = None
    failing: tuple[str, ...] = ()  # the systems of which further rounds will tell nothing
    pause_s: float | None = None  # the longest within settling. None until all have settled once


def choose_baseline(manifest: Manifest, word: str | None, labels: list[str]) -> None:
    if word is not None:
        if word.lower() not in labels:
            raise Refusal(f"The baseline must be one that runs. {unknown('system', word, labels)}")
        manifest.baseline = word.lower()


def _writers(phases: list[Phase], load: str) -> list[Phase]:
    in_place = (each for each in phases if each.load == load != each.id and not each.restores)
    return [each for each in in_place if shape.writes(each.properties)]


def complete(planner: Planner, stand_ins: list[Phase]) -> None:
    """Of the phases, just added, that stand for each system's rounds."""
    # A turn or a name that differed would part them in the results.
    turn = max(each.turn for each in stand_ins)
    for each in stand_ins:
        each.turn = turn
        names.tell_from_earlier(planner.manifest, each)
    called = max((each.called for each in stand_ins), key=len)
    for each in stand_ins:
        each.called = called
    check(planner, stand_ins)


def check(planner: Planner, stand_ins: list[Phase]) -> None:
    manifest, first = planner.manifest, stand_ins[0]
    assert first.until
    labels = [each.system for each in stand_ins]
    if len(labels) < 2:
        raise Refusal(
            f"Rounds compare systems, and there is only {first.system}. Load two, as in "
            "--systems old=rocksdb@9.9,new=rocksdb@11, or use --repeats."
        )
    before = manifest.phases[: manifest.phases.index(first)]
    written = [_writers(before, each.load) for each in stand_ins]
    if len({repr([(run.called, run.operations) for run in runs]) for runs in written}) > 1:
        raise Refusal(
            f"Rounds need equal data, and the databases of {listed(labels)} have not had the same "
            "runs that write. Load again."
        )
    manifest.precision = first.until.precision
    budget = format_duration(first.until.budget_s)
    if first.time_limit_s * len(labels) * _FEWEST_USEFUL_ROUNDS > first.until.budget_s:
        planner.warn(
            f"A budget of {budget} allows few rounds. Give a larger one, or shorten the run."
        )
    if int(first.properties.get("target", 0)):
        planner.warn("Rounds go by throughput, which a target rate makes equal. They may end soon.")
    baseline = next(each for each in (manifest.baseline, *manifest.systems) if each in labels)
    news = (
        f"Rounds go on until every ratio to {baseline} is known to within "
        f"{percent(first.until.precision)}, for at most {budget}{' each' * bool(first.experiment)}."
    )
    planner.news += [news] * (news not in planner.news)


class Series:
    """The rounds of one comparison."""

    def __init__(self, manifest: Manifest, member: Phase) -> None:
        assert member.until
        self.manifest, self.until = manifest, member.until
        own = [
            each for each in manifest.phases if each.until and each.until.seed == self.until.seed
        ]
        self.stand_ins = [each for each in own if each.stands_for_rounds]
        self.runs = [each for each in own if each.round]
        self.rounds = max((each.round or 0 for each in self.runs), default=0)
        self.spent_s = sum(each.took_s or 0 for each in self.runs)
        self.round_s = sum({each.system: each.took_s for each in self.runs if each.took_s}.values())

    def ending(self, so_far: RoundsSoFar) -> Ending | None:
        if so_far.precision is not None and so_far.precision <= self.until.precision:
            return "precise"
        if so_far.failing:
            return "failing"
        if self.spent_s + self.round_s > self.until.budget_s:
            return "out-of-time"
        is_full = len(self.manifest.phases) > MOST_PHASES
        return "out-of-phases" if self.runs and is_full else None

    def _quiet_window_s(self, pause_s: float | None) -> float | None:
        """Once the first round has shown how long the engines pause, the wait can be shorter."""
        asked_s = max(each.settings.quiet_window_s for each in self.stand_ins)
        if pause_s is None or asked_s > Settings().quiet_window_s:  # then the user knows better
            return None
        return min(max(2 * pause_s, _SHORTEST_WINDOW_S), asked_s)

    def add_round(self, so_far: RoundsSoFar) -> None:
        number, phases = self.rounds + 1, self.manifest.phases
        left_s = self.until.budget_s - self.spent_s
        if so_far.rounds_needed:
            left_s = min(left_s, so_far.rounds_needed * self.round_s)
        order = sorted(self.stand_ins, key=lambda each: each.system)
        random.Random(f"{self.until.seed} {number}").shuffle(order)
        for stand_in in order:
            assert stand_in.until
            stand_in.until = stand_in.until.model_copy(update={"reached": so_far.precision})
            stand_in.expected = Expected(measuring_s=left_s / len(order))
            window = {"quiet_window_s": self._quiet_window_s(so_far.pause_s)}
            run = stand_in.model_copy(deep=True)
            run.id, run.until = f"{stand_in.id}-{number}", stand_in.until.model_copy(update=window)
            run.round = run.repeat = number
            run.discard, run.expected = False, Expected()  # it is part of the stand-in's
            phases.insert(phases.index(self.stand_ins[0]), run)

    def end(self) -> list[Phase]:
        """Returns the phases whose databases are now to be removed."""
        phases, last_ones = self.manifest.phases, []
        for stand_in in self.stand_ins:
            phases.remove(stand_in)
            if stand_in.discard:
                last_ones.append([each for each in phases if each.load == stand_in.load][-1])
                last_ones[-1].discard = True
        return last_ones


def all_series(manifest: Manifest) -> list[Series]:
    """Those that are unfinished."""
    found = {each.until.seed: each for each in manifest.phases if each.until and not each.round}
    return [Series(manifest, each) for each in found.values()]


def _stand_in_for(run: Phase) -> Phase:
    assert run.until
    fresh: dict[str, object] = {"state": "planned", "setup": {}, "checksums": {}, "took_s": None}
    until = run.until.model_copy(update={"reached": None, "quiet_window_s": None})
    own = {"id": run.planned_as, "round": None, "repeat": 1, "until": until}
    return run.model_copy(update=fresh | own, deep=True)


def without_rounds(phases: list[Phase]) -> list[Phase]:
    """With their stand-ins in their place, since it may take another number of them now."""
    found = {
        each.planned_as if each.until else each.id: _stand_in_for(each) if each.until else each
        for each in phases
    }
    return list(found.values())


def drop_interrupted_round(manifest: Manifest) -> None:
    """The rest of it would not follow straight after its start."""
    manifest.phases = [
        each for each in manifest.phases if not (each.round and each.state == "planned")
    ]


def _reopen_the_last(manifest: Manifest) -> list[Phase]:
    last = next((each for each in reversed(manifest.phases) if each.round), None)
    if not last:
        raise Refusal("This experiment has no rounds. Begin some with `testbed run --until 2%`.")
    if manifest.is_a_study:
        remedy = "Carry it out again with a larger --budget."
        raise Refusal(f"A study removes its databases, so finished rounds cannot go on. {remedy}")
    stand_ins = without_rounds(Series(manifest, last).runs)
    since = manifest.phases[manifest.phases.index(last) :]
    for writer in (run for each in stand_ins for run in _writers(since, each.load)):
        remedy = "Begin new rounds with `testbed run --until`."
        raise Refusal(f"{writer.title} has changed the data since those rounds. {remedy}")
    manifest.phases += stand_ins
    return stand_ins


def change_goal(manifest: Manifest, goal: Goal) -> list[Phase]:
    """Of the unfinished rounds, or else of the last. Returns the phases that this has added."""
    unfinished = [each for each in manifest.phases if each.stands_for_rounds]
    added = [] if unfinished else _reopen_the_last(manifest)
    for stand_in in unfinished or added:
        assert stand_in.until
        stand_in.until = until = Until.model_validate(
            stand_in.until.model_dump()
            | ({"precision": goal.precision} if goal.precision else {})
            | ({"budget_s": goal.budget_s} if goal.budget_s else {})
        )
        series, manifest.precision = Series(manifest, stand_in), until.precision
        left_s = max(until.budget_s - series.spent_s, 0)
        stand_in.expected = Expected(measuring_s=left_s / len(series.stand_ins))
    return added
