"""Installs what the planned phases need on the hosts, unless they have it."""

import threading

from ycsb_testbed.hosts import provisioning
from ycsb_testbed.hosts.remote import Node
from ycsb_testbed.hosts.run_playbook import Ansible
from ycsb_testbed.model.manifest import Manifest, PlannedSystem


def to_provide(manifest: Manifest, nodes: list[Node]) -> dict[str, PlannedSystem]:
    """The systems of the planned phases, unless every host is ready for them."""
    if manifest.in_state("started"):
        return {}  # it was done before that phase began, and a build now would disturb it
    planned = manifest.in_state("planned")
    systems = {phase.system: manifest.systems[phase.system] for phase in planned}
    settings = [phase.settings for phase in planned]
    for host, node in zip(manifest.hosts, nodes, strict=True):
        needed = provisioning.needs(node.host, host.cache, systems, manifest.build_file, settings)
        if provisioning.always_provision(node.host, needed):
            return systems
        if not node.agent.provisioned(stamp=needed["stamp"], record=False):
            return systems
    return {}


def provide(
    manifest: Manifest,
    systems: dict[str, PlannedSystem],
    ansible: Ansible,
    cancel: threading.Event | None = None,
) -> None:
    if not systems:
        return
    settings = [phase.settings for phase in manifest.in_state("planned")]
    variables = {
        "testbed_systems": [system.source for system in systems.values()],  # for users' roles
        "testbed_planned_systems": {
            label: each.model_dump_json() for label, each in systems.items()
        },
        "testbed_build_file": manifest.build_file,
        "testbed_settings": provisioning.conditions_in(settings),
    }
    builds = any(
        each.description.prefix_files and not (each.prefix or each.release)
        for each in systems.values()
    )
    for playbook in ["build", "provision"] if builds else ["provision"]:
        ansible.show_progress(f"Running {playbook}.yml")
        ansible.play(playbook, variables, cancel)
