"""Workload properties that YCSB lacks: short keys, batches and walks. See docs/commands.md."""

import re
from collections.abc import Iterator, Mapping

from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.model.settings import located
from ycsb_testbed.model.systems import System
from ycsb_testbed.model.units import format_bytes
from ycsb_testbed.planning import estimates
from ycsb_testbed.planning.shape import mix, template_values
from ycsb_testbed.ycsb.workload_keys import ACCESS_KEYS

KEY_BYTES, BATCH, WALK = KEYS = ACCESS_KEYS
_MOST = {KEY_BYTES: 64, BATCH: 1_000_000}
_KEY_BASE, _MOST_DIGITS = 64, 10  # as in KeyedWorkload.java
_MOST_BATCH_BYTES = 60 << 20  # kvnode takes a request of 64 MB
_FRAMING_BYTES = 16  # of a field or a key, at most, with YCSB's field names
_WITH_BATCHES = {"LmdbJava", "LmdbJni", "LwjglLmdb", "LevelDbJni", "RocksDbJni", "Xodus"}
_STORES_THAT_CAN = {BATCH: _WITH_BATCHES, WALK: {*_WITH_BATCHES, "MvStore", "MapDb"}}


def checked(
    properties: Mapping[str, str], load: Phase | None, where: Mapping[str, str]
) -> dict[str, str]:
    """Less what is not for this kind of phase. `load` is the phase's own, or None for a load."""
    found = {key: value.strip().lower() for key, value in properties.items() if key in KEYS}
    for key, most in _MOST.items():
        if key in found:
            if not re.fullmatch("[0-9]{1,7}", found[key]) or not 1 <= int(found[key]) <= most:
                wrong = f"{located(where, key)}{key}={properties[key]}"
                raise Refusal(f"{wrong} must be a whole number from 1 to {most:,}.")
            found[key] = str(int(found[key]))
    if found.get(WALK, "forward") not in ("forward", "backward"):
        raise Refusal(f"{located(where, WALK)}walk={properties[WALK]} must be forward or backward.")
    if load and found.pop(BATCH, "1") not in ("1", load.properties.get(BATCH)):
        why = "a run's reads and other writers could pass a write that is held back"
        raise Refusal(f"{located(where, BATCH)}{BATCH} is for loads only: {why}.")
    if load and WALK in found and not mix(properties)["scan"]:
        remedy = f"Use -P walk-{found[WALK]}."
        raise Refusal(f"{located(where, WALK)}A walk is made of scans, and this has none. {remedy}")
    return {key: value for key, value in properties.items() if key not in KEYS} | found


def _can(system: System, key: str) -> bool:
    """It is the binding that does these. Any other would pass over the property without a word."""
    if system.placement.has_kvnode:
        return system.binding == "testbed.RespClient"
    return system.binding in {f"testbed.{name}Client" for name in _STORES_THAT_CAN[key]}


def _batch_bytes(manifest: Manifest, phase: Phase) -> int:
    values = template_values(manifest, phase)
    key_bytes = int(phase.properties.get(KEY_BYTES, max(int(phase.properties["zeropadding"]), 20)))
    framing = (len(values["fields"]) + 1) * _FRAMING_BYTES
    longest = len(values["fields"]) * int(phase.properties["fieldlength"])
    return int(phase.properties[BATCH]) * (longest + key_bytes + framing)


def most_keys(properties: Mapping[str, str]) -> int:
    return int(_KEY_BASE ** min(int(properties.get(KEY_BYTES, _MOST_DIGITS)), _MOST_DIGITS))


def faults(manifest: Manifest, phase: Phase) -> Iterator[str]:
    system, properties = manifest.description_of(phase), phase.properties
    if int(properties.get(BATCH, 1)) > 1:
        if not _can(system, BATCH):
            yield f"it cannot write in batches. Leave {BATCH} out, or this system"
        if (size := _batch_bytes(manifest, phase)) > _MOST_BATCH_BYTES:
            sizes = f"{format_bytes(size)}, and the most is {format_bytes(_MOST_BATCH_BYTES)}"
            yield f"a batch would have {sizes}. Lower {BATCH}"
    if WALK in properties and not phase.creates_database and not _can(system, WALK):
        yield "it cannot walk its keys in order. Choose another workload, or leave this system out"
    if KEY_BYTES in properties:
        runs = [] if phase.creates_database else [*estimates.runs_before(manifest, phase), phase]
        needed = (phase.records or 0) + sum(estimates.most_inserts(manifest, run) for run in runs)
        if needed > (most := most_keys(properties)):
            yield f"{KEY_BYTES}={properties[KEY_BYTES]} has room for {most:,} keys, not {needed:,}"


def warnings(phase: Phase) -> Iterator[str]:
    properties = phase.properties
    if WALK in properties and not (phase.creates_database or phase.time_limit_s):
        steps = (phase.operations or 0) * mix(properties)["scan"] / int(properties["threadcount"])
        covered = int(steps * int(properties.get("maxscanlength", 1000)))
        if covered < (phase.records or 0):
            yield (
                f"Each thread's walk covers at most {covered:,} of the {phase.records:,} records. "
                "Give a higher count to walk them all."
            )
