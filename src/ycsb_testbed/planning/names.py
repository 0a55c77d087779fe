"""Names a phase for what it does, as in "workloadc, target 4,000/s"."""

from collections.abc import Mapping

from ycsb_testbed.collect.masking import mask_properties
from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.planning.shape import mix, mix_words
from ycsb_testbed.ycsb.workload_keys import SEED, TRACE, YCSB_DEFAULTS

_SAID_ANOTHER_WAY = ("proportion", "target", "threadcount", "maxexecutiontime", "operationcount")
_LONGEST_CHANGE = 40


def workload_name(file_name: str, in_the_file: Mapping[str, str], phase: Phase) -> str:
    """The file's name would mislead once its mix has been changed."""
    if TRACE in phase.properties:
        return f"trace {phase.properties[TRACE].rpartition('-')[0]}"
    shares = mix(phase.properties)
    defaults = {key: value for key, value in YCSB_DEFAULTS.items() if key.endswith("proportion")}
    try:
        is_unchanged = mix(defaults | dict(in_the_file)) == shares
    except ValueError:  # the file has a value that only the checks could read
        is_unchanged = False
    return file_name if is_unchanged else mix_words(shares)


def name_run(manifest: Manifest, run: Phase, workload: str, changes: Mapping[str, str]) -> None:
    """`changes` are the properties and settings that were given for this run alone."""
    load, parts = manifest.phase(run.load), [workload]
    if target := int(run.properties.get("target", 0)):
        parts.append(f"target {target:,}/s")
    threads = run.properties["threadcount"]
    is_chosen = "threadcount" in run.sweep or run.capacity
    if threads != load.properties["threadcount"] and not is_chosen:
        parts.append(f"{threads} thread{'s' * (threads != '1')}")
    is_swept = not run.sweep.keys().isdisjoint({"duration", "maxexecutiontime"})
    if run.time_limit_s and run.is_compared and not is_swept:
        parts.append(f"{run.time_limit_s:,} s")
    for key, value in mask_properties(dict(changes)).items():
        if not key.endswith(_SAID_ANOTHER_WAY) and key not in ("profile", SEED, TRACE):
            parts.append(f"{key}={value}"[:_LONGEST_CHANGE])
    if run.needs_the_load and not run.experiment:
        parts.append("restored")
    run.called = parts


def tell_from_earlier(manifest: Manifest, run: Phase) -> None:
    """Adds "2nd time" and so on, if it is like an earlier run on its load but no repeat of it."""
    turns = {
        other.turn
        for other in manifest.runs_on(run.load)
        if other.is_compared
        and (other.sweep, run.called) == (run.sweep, _without_ordinal(other.called))
    }
    if (number := len(turns | {run.turn})) > 1:
        ending = {1: "st", 2: "nd", 3: "rd"}.get(number % 10 * (number % 100 // 10 != 1), "th")
        run.called = [*run.called, f"{number}{ending} time"]


def _without_ordinal(called: list[str]) -> list[str]:
    return called[:-1] if called and called[-1].endswith(" time") else called
