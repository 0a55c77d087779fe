"""Puts the steps of a capacity search into a plan, one at a time."""

import math
from collections.abc import Sequence

from ycsb_testbed.model.capacity_and_crash import Capacity
from ycsb_testbed.model.limits import OPERATIONS, Limit
from ycsb_testbed.model.manifest import Expected, Manifest, Phase
from ycsb_testbed.model.quantities import format_duration
from ycsb_testbed.planning import shape
from ycsb_testbed.planning.capacity_search import Search, SearchStep, StepOutcome
from ycsb_testbed.ycsb.workload_keys import LEAST_TARGET_PER_THREAD

LONG_STEPS = 3  # a long step lasts this many short ones
TYPICAL_SHORT_STEPS = 8
_SPARE_SAMPLES = 1.25  # the mix is random


def length_s(capacity: Capacity, is_long: bool) -> int:
    return capacity.lead_in_s + capacity.step_s * (LONG_STEPS if is_long else 1)


def properties(capacity: Capacity) -> dict[str, str]:
    """Those of the search's own phase, which is planned as its longest step."""
    return {"target": "0", "maxexecutiontime": str(length_s(capacity, is_long=True))}


def share(phase: Phase, limit: Limit) -> float:
    return sum(shape.mix(phase.properties)[part] for part in OPERATIONS[limit.operation])


def fewest_operations(phase: Phase) -> tuple[float, Limit]:
    """That a step must do, and the limit that asks for so many."""
    assert phase.capacity
    limits = phase.capacity.parsed
    return max((_SPARE_SAMPLES * each.fewest_samples / share(phase, each), each) for each in limits)


def too_short(phase: Phase, rate_ops_s: float) -> str:
    """Leaves room for the search to go down to a quarter of the rate."""
    assert phase.capacity
    operations, limit = fewest_operations(phase)
    enough_s = math.ceil(4 * operations / rate_ops_s)
    return (
        f"A step of {format_duration(phase.capacity.step_s)} is too short for {limit.figure}, "
        f"which needs {operations:,.0f} operations. "
        f"Give --step {enough_s}s or more, or a lower percentile."
    )


def steps_of(manifest: Manifest, search_id: str) -> list[Phase]:
    return [each for each in manifest.phases if each.search_id == search_id and not each.is_search]


def step_of(phase: Phase) -> SearchStep:
    assert phase.capacity
    is_long = phase.time_limit_s > length_s(phase.capacity, is_long=False)
    target = int(phase.properties["target"]) or None
    return SearchStep(target, int(phase.properties["threadcount"]), is_long)


def search_of(manifest: Manifest, first: Phase, outcomes: Sequence[StepOutcome]) -> Search:
    """`first` is the search's own phase, or its first step."""
    assert first.capacity
    clients = len(manifest.ycsb_hosts(first))
    threads = int(first.properties["threadcount"])
    fewest_ops_s = fewest_operations(first)[0] / first.capacity.step_s
    # Rounded up on each host.
    return Search(threads, fewest_ops_s, math.ceil(LEAST_TARGET_PER_THREAD) * clients, outcomes)


def advance(manifest: Manifest, search: Phase, outcomes: Sequence[StepOutcome]) -> Phase:
    """Returns the next step, which it has put into the plan, or else the search's last."""
    assert search.capacity
    earlier = steps_of(manifest, search.id)
    if not (step := search_of(manifest, search, outcomes).next_step):
        manifest.phases.remove(search)
        earlier[-1].discard = search.discard
        return earlier[-1]
    phase = search.model_copy(deep=True)
    phase.id, phase.discard = f"{search.id}-{len(earlier) + 1}", False
    phase.expected = Expected()  # it is part of what is expected of the search
    phase.capacity = search.capacity.model_copy(update={"search": search.id})
    phase.properties |= {
        "target": str(step.target_ops_s or 0),
        "threadcount": str(step.threads),
        "maxexecutiontime": str(length_s(search.capacity, step.is_long)),
    }
    pace = f"target {step.target_ops_s:,}/s" if step.target_ops_s else "unlimited"
    phase.called = [*search.called, pace, f"{step.threads} thread{'s' * (step.threads > 1)}"]
    manifest.phases.insert(manifest.phases.index(search), phase)
    return phase


def search_name(step: Phase) -> list[str]:
    """What `advance` found in `called`."""
    return step.called[:-2]


def with_whole_searches(phases: list[Phase]) -> list[Phase]:
    """A capacity search is made again from its first step, since other steps may follow now."""
    found: dict[str, Phase] = {}
    for phase in phases:
        key = phase.search_id or phase.id
        if key not in found:
            found[key] = first = phase.model_copy(deep=True)
            if first.capacity and not first.is_search:
                first.capacity = first.capacity.model_copy(update={"search": None})
                first.called = search_name(first)
        found[key].discard = phase.discard
    return list(found.values())


def typical_steps(phase: Phase) -> list[Phase]:
    """For estimates. Any phase but a search stands for itself."""
    if not (phase.capacity and phase.is_search):
        return [phase]
    short = phase.model_copy(deep=True)
    short.properties["maxexecutiontime"] = str(length_s(phase.capacity, is_long=False))
    return [*[short] * TYPICAL_SHORT_STEPS, phase]
