"""How much work a phase will do, and how much disk a plan needs."""

import itertools
import math
from collections.abc import Mapping

from ycsb_testbed.collect.protocol import HostFacts
from ycsb_testbed.model import layout
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.model.quantities import LARGEST_COUNT
from ycsb_testbed.model.systems import render
from ycsb_testbed.planning.shape import (
    has_ycsbs_zipfian,
    mean_record_bytes,
    mix,
    template_values,
    trace_of,
)

# Operations a second. The typical rates give durations; a disk must be enough for the highest.
_FROM_MEMORY, _FROM_SSD, _FROM_HARD_DISK = 20_000, 4000, 80
_HIGHEST_FOR_A_THREAD, _HIGHEST_FOR_A_THREAD_IN_PROCESS = 100_000, 500_000
_KEY_BYTES = 40  # with the field's name and the engine's own header
_HEADROOM_BYTES = 256 << 20


def _paced(phase: Phase, rate: float) -> float:
    return min(rate, int(phase.properties.get("target", 0)) or rate)


def operations_at(phase: Phase, rate: float) -> int:
    """What the phase gets done on a system that is capable of this rate."""
    in_the_time = _paced(phase, rate) * (phase.time_limit_s or math.inf)
    return int(min(phase.operations or 0, in_the_time))


def _most_operations(manifest: Manifest, phase: Phase) -> int:
    threads = int(phase.properties["threadcount"]) * len(manifest.ycsb_hosts(phase))
    is_direct = manifest.description_of(phase).placement.shares_ycsbs_jvm
    highest = _HIGHEST_FOR_A_THREAD_IN_PROCESS if is_direct else _HIGHEST_FOR_A_THREAD
    return operations_at(phase, threads * highest)


def most_inserts(manifest: Manifest, run: Phase) -> int:
    return math.ceil(mix(run.properties)["insert"] * _most_operations(manifest, run))


def runs_before(manifest: Manifest, phase: Phase) -> list[Phase]:
    """Those that leave their changes in its load's database."""
    earlier = itertools.takewhile(lambda each: each.id != phase.id, manifest.phases)
    runs = (each for each in earlier if each.load == phase.load and each.kind == "run")
    return [run for run in runs if not run.restores]


def count_for_a_timed_run(properties: Mapping[str, str]) -> int:
    """More than the time allows. YCSB's zipfian keys span the count's inserts, so there no more."""
    if not mix(properties)["insert"]:
        return LARGEST_COUNT
    rate = 2 * int(properties.get("target", 0))
    if has_ycsbs_zipfian(properties):
        rate = rate or int(properties["threadcount"]) * _HIGHEST_FOR_A_THREAD
    most = LARGEST_COUNT - int(properties["recordcount"])  # the keys must not wrap round
    return min(rate * int(properties["maxexecutiontime"]) or most, most)


def is_hard_disk(survey: HostFacts) -> bool:
    """In earlier results, a virtio disk called itself rotational whatever was under it."""
    return bool(survey["rotational"]) and not survey["device"].startswith("/dev/vd")


def typical_rate(phase: Phase, fits_in_memory: bool, hard_disk: bool = False) -> int:
    if fits_in_memory:
        return _FROM_MEMORY
    limit = phase.settings.read_iops
    if hard_disk or phase.settings.disk_model:
        return min(limit or _FROM_HARD_DISK, _FROM_HARD_DISK)
    return limit or _FROM_SSD


def payload_bytes(manifest: Manifest, phase: Phase) -> int:
    return (phase.records or 0) * (mean_record_bytes(manifest, phase) + _KEY_BYTES)


def disk_need(manifest: Manifest, load: Phase, *runs: Phase) -> int:
    """On each data node, once the last of these phases is over."""
    system = manifest.systems[load.system].description
    values = template_values(manifest, runs[-1] if runs else load)
    records = keys = float(load.records or 0)
    updates = 0.0
    for run in runs:
        shares = mix(run.properties)
        operations = _most_operations(manifest, run)
        keys += shares["insert"] * operations
        # A record that takes a deleted one's place costs what an update does.
        added = max(shares["insert"] - shares["delete"], 0) * operations
        if trace := trace_of(manifest, run):  # whose deletes may be of keys that are gone
            added = min(operations, trace.operations.get("insert", 0))
        records += added
        updates += (shares["update"] + shares["readmodifywrite"] + shares["delete"]) * operations
    if keys > LARGEST_COUNT:
        limit = f"YCSB's limit of {LARGEST_COUNT:,}"
        raise Refusal(f"With its inserts, the run would take the keys past {limit}.")
    need = records * float(render(system.bytes_per_record, values))
    need += float(render(system.bytes_for_updates, {**values, "updates": updates}))
    need += layout.extra_disk_bytes(load.engine, records, updates)
    need *= int(render(system.copies, values)) / values["data_nodes"]
    # A compaction holds its inputs and its output at once: all of a small database.
    compaction = min(need, 4 << 30)
    return int(need * 1.03 + compaction) + _HEADROOM_BYTES


def peak_disk(phases: list[Phase], held: Mapping[str, int]) -> int:
    """The most that the phases add to what each system's directory already holds."""
    sizes, peak = dict(held), 0
    for phase in phases:
        if phase.displaces:
            sizes[phase.displaces] = 0
        # A run does not enlarge a loop device.
        is_enlarged = phase.creates_database or not phase.settings.own_disk
        loaded = sizes.get(phase.system, 0)
        size, copy = phase.disk_bytes if is_enlarged or not loaded else loaded, 0
        if phase.restores:
            copy = max(size, loaded)
        else:
            sizes[phase.system] = size
        peak = max(peak, sum(sizes.values()) + copy - sum(held.values()))
        if phase.discard:
            sizes[phase.system] = 0
    return peak
