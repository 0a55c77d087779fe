"""Describes a phase's workload and set-up, for grouping and display."""

import re
from collections.abc import Iterator
from typing import Any

from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.read.imported import REPORTING_KEY
from ycsb_testbed.collect.conditions import CONDITIONS
from ycsb_testbed.collect.masking import mask_properties
from ycsb_testbed.model.manifest import Phase
from ycsb_testbed.model.units import format_bytes
from ycsb_testbed.planning.durability import promise_of
from ycsb_testbed.planning.shape import mix, mix_words
from ycsb_testbed.ycsb.workload_keys import CORE_KEYS, TRACE, YCSB_DEFAULTS

_SAID_ANOTHER_WAY = re.compile(
    r".*proportion|(record|operation|thread)count|workload|db|dotransactions|seed"
)
_OF_A_MIX = re.compile(
    r"walk|requestdistribution|(read|write)allfields|.*scanlength.*|hotspot.*|exponential\..*"
    r"|zipfian.*|hotset.*|keyranges"
)
_FIRST_CONDITIONS = ("read_ahead_kb", "read_iops", "own_disk")
# By setting: words for the title over a phase's figures, where they would mislead without them.
MARKS = {"disk_model": "on a modelled hard disk", "profile": "profiled"}
_FLEETING = ("boot_id", "free_bytes", "sees_all_io")


def _words(key: str, value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None or value == "":
        return "not set"
    return format_bytes(value) if key.endswith("_bytes") and isinstance(value, int) else str(value)


def _conditions(phase: Phase) -> dict[str, object]:
    """Every condition that the agent knows parts groups, by the setting that has its name."""
    names = [*_FIRST_CONDITIONS, *(each.name for each in CONDITIONS if each.name != "memory")]
    limit = phase.memory and f"{phase.memory / 2**20:,.10g} MiB"
    return {"memory limit": limit} | {name: getattr(phase.settings, name) for name in names}


def workload_of(measured: Measurement) -> dict[str, str]:
    """Phases are repeats or rivals only if this is equal. It omits what a log does not say."""
    phase, threads = measured.phase, measured.summary.threads
    counts = {"records": phase.records, "operations": phase.operations, "threads": threads}
    found = {name: f"{count:,}" for name, count in counts.items() if count}
    if phase.state == "imported":
        properties = {key: value for key, value in phase.properties.items() if key in CORE_KEYS}
        found |= phase.setup["workload"]
    else:
        properties = YCSB_DEFAULTS | phase.properties
        asked = _conditions(phase)
        asked |= {"warmup": phase.settings.warmup, "java_options": phase.settings.java_options}
        found |= {label: _words(label, value) for label, value in asked.items()}
        if phase.scale > 1:
            found["scaling"] = f"version {phase.scaling}"
        if measured.kind.follows_mix:
            found["mix"] = mix_words(mix(properties))
    for key, value in properties.items():
        unused = not measured.kind.follows_mix and _OF_A_MIX.fullmatch(key)
        if not (unused or REPORTING_KEY.fullmatch(key) or _SAID_ANOTHER_WAY.fullmatch(key)):
            found[key] = value
    if TRACE in found and "requestdistribution" in found:
        found["requestdistribution"] = "the trace's"
    return mask_properties(found)


def marks_of(measured: Measurement) -> list[str]:
    """What the title over its figures must say of the conditions."""
    if measured.phase.state == "imported":
        return []
    return [mark for name, mark in MARKS.items() if getattr(measured.phase.settings, name)]


def short_hash(text: str) -> str:
    """Any other text is left whole."""
    return text[:12] if re.fullmatch("[0-9a-f]{64}", text) else text


def _by_name(items: list[Any]) -> dict[Any, Any]:
    """Two builds may list their components in different orders, so a name is the better key."""
    names = [str(item["name"]) for item in items if isinstance(item, dict) and "name" in item]
    if len(set(names)) < len(items):
        return dict(enumerate(items, 1))
    rests = [{key: value for key, value in item.items() if key != "name"} for item in items]
    return {name: rest or True for name, rest in zip(names, rests, strict=True)}


def flattened(value: object, name: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for key, inner in (value if isinstance(value, dict) else _by_name(value)).items():
            if key not in _FLEETING:
                yield from flattened(inner, f"{name} {key}".strip())
    else:
        yield name, _words(name, value)


def treatment(measured: Measurement) -> str:
    """What had happened to the database before the phase."""
    if measured.phase.state == "imported":
        return "unknown"
    earlier = len(measured.summary.earlier_runs or [])
    used = f"used by {earlier} earlier run{'s' * (earlier > 1)}" if earlier else "freshly loaded"
    return "a copy, " * measured.phase.restores + (
        "empty" if measured.kind.fills_database else used
    )


def circumstances(measured: Measurement) -> dict[str, str]:
    """All but the workload that could explain a change. Hosts go by their part, not their name."""
    phase = measured.phase
    facts: dict[str, object] = {
        "database": treatment(measured),
        "version": measured.summary.version,
        "engine": phase.engine,
        "in force": measured.summary.engine_options or {},
    }
    if phase.state == "imported":
        facts["property"] = {key: value for key, value in phase.properties.items() if "." in key}
        facts["YCSB"] = phase.setup["log"]["ycsb_version"]
    else:
        facts["durability"] = promise_of(measured.manifest, phase)
        facts["warm client"] = bool(phase.settings.warm_client)
        facts["test-bed"] = measured.manifest.testbed_version
    clients = [files for files in measured.clients if not files.host.holds_data]
    for part, hosts in (("data node", measured.servers), ("client", clients)):
        for number, files in enumerate(hosts, 1):
            facts[part if number == 1 else f"{part} {number}"] = files.setup or {}
    return mask_properties(dict(flattened(facts)))
