"""Seeds, skews and moving hot sets: which of them apply, and what each client is told."""

from collections.abc import Iterator, Mapping

from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.model.settings import located
from ycsb_testbed.planning.shape import has_ycsbs_zipfian, writes
from ycsb_testbed.ycsb.workload_keys import SEED, YCSB_DEFAULTS

_PERIOD = "hotsetperiod"
_DISTRIBUTIONS_WITH = {
    "zipfianconstant": ("zipfian", "latest"),
    "zipfianitems": ("zipfian",),
    _PERIOD: ("zipfian", "hotspot"),
    "hotsetkeys": ("zipfian", "hotspot"),
    "keyranges": ("uniform", "zipfian", "hotspot"),
}
_LENGTHS = ("fieldlength", "scanlength")


def _unused(given: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each key that has no effect, and what it needs."""
    for key, distributions in _DISTRIBUTIONS_WITH.items():
        if key in given and given["requestdistribution"] not in distributions:
            yield key, f"requestdistribution={' or '.join(distributions)}"
    for name in _LENGTHS:
        for key in (f"{name}shape", f"{name}scale"):
            if key in given and given[f"{name}distribution"] != "pareto":
                yield key, f"{name}distribution=pareto"


def _faults(given: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    for name in _LENGTHS:
        has_both = f"{name}shape" in given and float(given.get(f"{name}scale", 0))
        if given[f"{name}distribution"] == "pareto" and not has_both:
            yield f"{name}distribution", f"needs {name}shape, and a {name}scale above 0"
    for key in ("zipfianitems", "hotsetkeys", "keyranges"):
        if key in given and has_ycsbs_zipfian(given):
            yield key, "needs a zipfianconstant, since YCSB's own zipfian hashes its ranks"
    is_padded = "keybytes" in given or int(given["zeropadding"]) >= len(given["recordcount"])
    for key in ("hotsetkeys", "keyranges"):
        is_local = given.get(key, "scattered") != "scattered"
        if is_local and not (is_padded and given["insertorder"] == "ordered"):
            remedy = "Load with insertorder=ordered, and keybytes or zeropadding=10"
            yield key, f"needs keys that are in the order of their numbers. {remedy}"


def checked(
    properties: Mapping[str, str], where: Mapping[str, str]
) -> tuple[dict[str, str], list[str]]:
    """Less what has no effect, and the warnings of that."""
    unused = dict(_unused(YCSB_DEFAULTS | dict(properties)))
    kept = {key: value for key, value in properties.items() if key not in unused}
    for key, fault in _faults(YCSB_DEFAULTS | kept):
        raise Refusal(f"{located(where, key)}{key}={kept[key][:60]} {fault}.")
    return kept, [f"{key} has no effect without {needed}." for key, needed in unused.items()]


def client_properties(manifest: Manifest, phase: Phase, client: int) -> dict[str, str]:
    """For Seed.java and MovingHotSet.java."""
    found = {}
    if _PERIOD in phase.properties:
        parts = len(manifest.ycsb_hosts(phase)) * phase.scale
        found[_PERIOD] = str(max(round(int(phase.properties[_PERIOD]) / parts), 1))
    if phase.until and phase.round and SEED not in phase.properties:
        found[SEED] = str(phase.until.seed + phase.round)
    if SEED in phase.properties | found:
        ids = [each.id for each in manifest.phases]
        before = [
            each for each in manifest.phases[: ids.index(phase.id)] if each.load == phase.load
        ]
        # Or a run would write just the keys that the last one wrote, and a server that stays up
        # would have a step's keys cached from the step before.
        runs = (each for each in before if not (each.creates_database or each.restores))
        writers = {run.turn for run in runs if writes(run.properties)} - {phase.turn}
        steps = sum(bool(each.capacity) and each.search_id == phase.search_id for each in before)
        found["seed.stream"] = f"{client},{len(writers)},{steps}"
    return found
