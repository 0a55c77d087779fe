"""The verdicts that decide how a plan goes on.

pandas is imported only when one is asked for, since it is slow and refusals should be quick.
"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ycsb_testbed.model.manifest import LoadState, Manifest, Phase
from ycsb_testbed.planning.capacity import steps_of
from ycsb_testbed.planning.capacity_search import StepOutcome
from ycsb_testbed.planning.rounds import RoundsSoFar, Series

if TYPE_CHECKING:
    from ycsb_testbed.analysis.results import Results


def faults_of(results: Path, manifest: Manifest, phase: Phase) -> str:
    """Why a collected phase is invalid, or nothing."""
    from ycsb_testbed.analysis.results import Results

    summary = Results(results, manifest).measure(phase).summary
    return " ".join(summary.reasons) if summary.verdict == "invalid" else ""


def state_of_load(results: Path, manifest: Manifest, run: Phase) -> LoadState:
    from ycsb_testbed.analysis.judge import history
    from ycsb_testbed.analysis.results import Results

    measured = Results(results, manifest).measure(run)
    if not history.is_unreliable(measured):
        return LoadState("", may_be_whole=True)
    load = history.load_of(measured)
    return LoadState(" ".join(load.summary.reasons), history.may_be_whole(load))


def step_outcomes(results: Path, manifest: Manifest, search: Phase) -> list[StepOutcome]:
    from ycsb_testbed.analysis.judge.capacity_steps import judge_steps
    from ycsb_testbed.analysis.results import Results
    from ycsb_testbed.analysis.wording.say import say

    steps = judge_steps(
        list(map(Results(results, manifest).measure, steps_of(manifest, search.id)))
    )
    return [replace(step.outcome, misses=list(map(say, step.misses))) for step in steps]


class RoundsReader:
    """Called after each round, it analyses only the phases that are new to it."""

    _results: "Results | None" = None

    def __call__(self, folder: Path, series: Series) -> RoundsSoFar:
        from ycsb_testbed.analysis.compare import rounds
        from ycsb_testbed.analysis.compare.groups import Group, grouped
        from ycsb_testbed.analysis.compare.ratios import precision_of, rounds_needed
        from ycsb_testbed.analysis.results import Results
        from ycsb_testbed.analysis.wording.rounds import ratios_in_a_line

        # Each measurement holds on to its manifest, so there is one, which grows.
        self._results = self._results or Results(folder, series.manifest.model_copy())
        manifest = self._results.manifest
        known = {phase.id: phase for phase in manifest.in_state("collected", "skipped")}
        over = series.manifest.in_state("collected", "skipped")
        known |= {phase.id: phase for phase in over if phase.id not in known}
        manifest.phases = [known[phase.id] for phase in over]

        runs = [self._results.measure(known[run.id]) for run in series.runs]
        by_system = grouped(runs, lambda run: run.phase.system)
        sides = {each.system: by_system.get(each.system, []) for each in series.stand_ins}
        if not all(sides.values()):  # the first round was interrupted
            return RoundsSoFar("incomplete")
        group = Group("", runs[0].phase, {}, sides)
        return RoundsSoFar(
            in_words=ratios_in_a_line(group),
            precision=precision_of(group),
            precision_if_doubled=precision_of(group, series.rounds),
            rounds_needed=rounds_needed(group, series.until.precision),
            failing=rounds.failing(group),
            pause_s=rounds.longest_pause_s(group),
        )
