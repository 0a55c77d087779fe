"""A server that somebody else runs: what cannot be asked of it, and what must be checked first."""

import zlib
from collections.abc import Iterator

from ycsb_testbed.collect.conditions import CONDITIONS
from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.planning import contents, key_changes, shape, volatile

# These name a server, its process or its client's files, or allow a deletion. They tune nothing.
SETTINGS = {"server", "url", "jars", "pid", "replace"}


def faults(manifest: Manifest, phase: Phase) -> Iterator[str]:
    if manifest.systems[phase.system].description.placement.is_managed:
        return
    asked = phase.settings.model_dump(exclude_defaults=True) | {"memory": phase.memory}
    for condition in CONDITIONS:
        if asked.get(condition.name) is not None:
            yield f"the test-bed does not run this server, so it cannot apply {condition.name}"
    loads = [each for each in manifest.phases if each.creates_database]
    is_reloaded = any(load.system == phase.system and load.id != phase.load for load in loads)
    if phase.creates_database and is_reloaded and not phase.engine.get("replace"):
        yield "it is loaded more than once. Add --set replace=true to let each load delete the last"


def salt(manifest: Manifest, phase: Phase) -> int:
    """Elsewhere the marker beside the data says whose it is."""
    if manifest.description_of(phase).placement.is_managed or not phase.creates_database:
        return 0
    return zlib.crc32(f"{manifest.id}/{phase.id}".encode()) >> 1 | 1


def room_properties(manifest: Manifest, phase: Phase) -> dict[str, str]:
    """For MakeRoom.java."""
    room: dict[str, object] = {
        "room.replace": phase.engine.get("replace", False),
        "room.connections": shape.template_values(manifest, phase)["threads"],
    }
    if not phase.creates_database:
        before = manifest.phases[: [each.id for each in manifest.phases].index(phase.id)]
        earlier = [run for run in before if run.load == phase.load and not run.creates_database]
        room |= {
            "room.inserts": key_changes.most_new_numbers(manifest, phase),
            "room.inserted": any(shape.mix(run.properties)["insert"] for run in earlier),
            "room.refills": volatile.is_volatile(manifest, phase),
            "room.updates": shape.writes(phase.properties),
            "verify.count": phase.settings.verify_count,
        }
    sealed = contents.properties(manifest, phase, client=0, keeps_journal=False)
    room |= key_changes.of_the_database(phase)
    return sealed | {key: str(value) for key, value in room.items()}
