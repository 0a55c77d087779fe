"""What cannot be asked of a server that somebody else runs."""

from collections.abc import Iterator

from ycsb_testbed.collect.conditions import CONDITIONS
from ycsb_testbed.model.manifest import Manifest, Phase

# These name a server, its process or its client's files, or allow a deletion. They tune nothing.
SETTINGS = {"server", "url", "jars", "pid", "replace"}


def faults(manifest: Manifest, phase: Phase) -> Iterator[str]:
    if manifest.systems[phase.system].description.via != "external":
        return
    asked = phase.settings.model_dump(exclude_defaults=True) | {"memory": phase.memory}
    for condition in CONDITIONS:
        if asked.get(condition.name) is not None:
            yield f"the test-bed does not run this server, so it cannot apply {condition.name}"
    if phase.crash:
        yield "the test-bed does not run this server, so it cannot crash it"
    if phase.restores:
        yield "the test-bed does not hold this server's data, so it cannot restore it"
    loads = [each for each in manifest.phases if each.creates_database]
    is_reloaded = any(load.system == phase.system and load.id != phase.load for load in loads)
    if phase.creates_database and is_reloaded and not phase.engine.get("replace"):
        yield "it is loaded more than once. Add --set replace=true to let each load delete the last"
