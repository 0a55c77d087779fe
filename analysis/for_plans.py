"""The verdicts that decide how a plan goes on.

pandas is imported only when one is asked for, since it is slow and refusals should be quick.
"""

from dataclasses import replace
from pathlib import Path

from ycsb_testbed.model.manifest import LoadState, Manifest, Phase
from ycsb_testbed.planning.capacity import steps_of
from ycsb_testbed.planning.capacity_search import StepOutcome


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
