"""A binding that is not the test-bed's: one from a YCSB release, or the user's own."""

from collections.abc import Iterator

from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.model.systems import render
from ycsb_testbed.model.ycsb_bindings import HOME, NAMES, REPLACE_THE_RECORD
from ycsb_testbed.planning.shape import mix, template_values
from ycsb_testbed.ycsb.workload_keys import KNOWN_KEYS


def binding_name(manifest: Manifest, phase: Phase) -> str:
    """Its name in the release if the phase has `ycsb_home`, and otherwise its class."""
    return render(manifest.description_of(phase).binding, template_values(manifest, phase))


def faults(manifest: Manifest, phase: Phase) -> Iterator[str]:
    name, properties = binding_name(manifest, phase), phase.properties
    if name in NAMES and HOME not in phase.engine:
        yield f"say which YCSB release has the binding {name}, with --set {HOME}=FOLDER"
    shares = mix(properties)
    updates = not phase.creates_database and (shares["update"] or shares["readmodifywrite"])
    is_partial = int(properties["fieldcount"]) > 1 and properties.get("writeallfields") != "true"
    if name in REPLACE_THE_RECORD and updates and is_partial:
        yield (
            f"YCSB's {name} binding replaces a record with the one field that is updated, so the "
            "records would shrink during the run. Add -p writeallfields=true"
        )


def property_keys(manifest: Manifest, load: Phase) -> set[str]:
    """Those of the load that may be a foreign binding's, such as Cassandra's `hosts`."""
    bindings = (system.description.binding for system in manifest.systems.values())
    if all(binding.startswith("testbed.") for binding in bindings):
        return set()
    return load.properties.keys() - KNOWN_KEYS
