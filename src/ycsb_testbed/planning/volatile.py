"""A server that keeps nothing across a restart. Each run on it begins with an untimed refill."""

import math
from collections.abc import Iterator

from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.planning import contents


def is_volatile(manifest: Manifest, phase: Phase) -> bool:
    """As its setting says, if it has one of that name, or else its description."""
    return bool(phase.engine.get("volatile", manifest.systems[phase.system].description.volatile))


def starts_empty(manifest: Manifest, phase: Phase) -> bool:
    """So that nothing of an earlier run reaches this one."""
    is_restarted = manifest.systems[phase.system].description.placement.is_managed
    return is_restarted and is_volatile(manifest, phase)


def faults(manifest: Manifest, phase: Phase) -> Iterator[str]:
    if not is_volatile(manifest, phase):
        return
    if manifest.description_of(phase).placement.shares_ycsbs_jvm:
        yield "it is volatile and runs inside YCSB, so nothing could refill it before a run"
    if phase.crash:
        yield "it keeps nothing across a restart, so a crash would only lose every write"


def refill_properties(manifest: Manifest, run: Phase) -> dict[str, str]:
    """For Refill.java. The values are signed as the load's were."""
    load = manifest.phase(run.load)
    return contents.properties(manifest, load, client=0, keeps_journal=False) | {
        "operationcount": str(run.records),
        "refill.only_missing": str(not starts_empty(manifest, run)),
        "refill.stall_s": str(math.ceil(run.settings.stall_limit_s)),
    }
