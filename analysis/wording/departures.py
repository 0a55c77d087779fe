"""How a study's set-up differs from the published one."""

from collections.abc import Iterator

from ycsb_testbed.analysis.compare.claims import system_pair
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.wording.say import say
from ycsb_testbed.analysis.wording.scaling import of_a_scaled_phase, scales_in_words
from ycsb_testbed.model.manifest import Manifest
from ycsb_testbed.model.stored_study import StoredStudy
from ycsb_testbed.model.units import format_bytes
from ycsb_testbed.planning.caveats import read_ahead_users


def _stand_ins(manifest: Manifest, study: StoredStudy) -> list[str]:
    pair = system_pair(manifest)
    return pair if pair and pair != study["pairs"][0] else []


def _of_the_plan(manifest: Manifest, study: StoredStudy) -> Iterator[str]:
    if study["analogue"]:
        yield f"An analogue under YCSB, not a reproduction: {study['analogue']}"
    if pair := _stand_ins(manifest, study):
        titles = " and ".join(map(manifest.title_of, pair))
        originals = " and ".join(study["pairs"][0])
        yield f"System: {titles} stand in for {originals}, which the study measured."
    if scales := scales_in_words(manifest):
        scaled = "records, operations, memory, write buffers and caches"
        yield f"Scale: {scaled} are {scales}."
        for name, system in manifest.systems.items():
            if system.description.unscaled:
                yield f"Not scaled in {name}: {system.description.unscaled}."


_NOTABLE_MEMORY_DIFFERENCE = 0.1


def _disk(measured: Measurement) -> str:
    setup, settings = measured.servers[0].setup, measured.phase.settings
    device = "a loop device" if settings.own_disk else setup["device"]
    device = "a modelled hard disk" if settings.disk_model else device
    limit = f", limited to {settings.read_iops} reads a second" * bool(settings.read_iops)
    read_ahead = f"with {setup.get('read_ahead_kb')} KB of read-ahead"
    return f"{setup['file_system']} on {device}{limit}, {read_ahead}"


def _of_a_phase(measured: Measurement, study: StoredStudy, who_reads_ahead: str) -> Iterator[str]:
    phase, server, original = measured.phase, measured.servers[0], study["original"]
    if not (server.setup and phase.experiment):  # a later `testbed run` is no part of the study
        return
    experiment = next(one for one in study["experiments"] if one["name"] == phase.experiment)
    if experiment["disk"]:
        yield f"Disk: {_disk(measured)}. {phase.experiment} had {experiment['disk']}."
        yield who_reads_ahead
    if (had := original.get("cores")) and (cores := str(server.setup["cores"])) != had:
        yield f"Cores: {cores} on the data node, where the study had {had}."
    shares_kernel = server.boot_id in {files.boot_id for files in measured.clients}
    if (network := original.get("network")) and shares_kernel:
        yield f"Hosts: client and server on one machine, where the study had {network}."
    if phase.scale > 1:
        yield from of_a_scaled_phase(measured)
    memory, meant = measured.memory_bytes, (study["memory"] or 0) // phase.scale
    if meant and abs((memory or 0) / meant - 1) > _NOTABLE_MEMORY_DIFFERENCE:
        yield f"Memory: {format_bytes(memory)}, where this scale calls for {format_bytes(meant)}."
    if (build := measured.summary.provenance) and build.status != "matches":
        yield f"Build of {phase.system}: {say(build.message)}"


def departures(manifest: Manifest, measurements: list[Measurement]) -> list[str]:
    """The one that matters most comes first."""
    if not (study := manifest.study):
        return []
    found = list(_of_the_plan(manifest, study))
    who_reads_ahead = read_ahead_users(manifest, [measured.phase for measured in measurements])
    for measured in measurements:
        found += _of_a_phase(measured, study, who_reads_ahead)
    if study["changed"]:
        found.append(f"Changed on the command line: {', '.join(study['changed'])}.")
    if standing := study.get("set_by_inventory"):
        found.append(f"Set by the inventory: {', '.join(standing)}.")
    return list(dict.fromkeys([*found, *study["departures"]]))


def what_it_is_not(manifest: Manifest) -> Iterator[str]:
    """The departures that must be known before any figure is read."""
    if (study := manifest.study) and study["analogue"]:
        yield "An analogue under YCSB, not a reproduction."
    if study and (pair := _stand_ins(manifest, study)):
        titles = " and ".join(map(manifest.title_of, pair))
        yield f"{titles} stand in for {' and '.join(study['pairs'][0])}."
    if scales := scales_in_words(manifest):
        yield f"This is a miniature, at {scales}."
    if any(phase.settings.disk_model for phase in manifest.phases):
        yield "The hard disk is a model."
    if any(phase.settings.read_iops for phase in manifest.phases):
        yield "The disk's reads are limited by read_iops."
