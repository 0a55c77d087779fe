"""Looks on the client nodes for the bindings that a plan takes from a YCSB release."""

import functools

from ycsb_testbed.hosts.remote import Node
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.model.ycsb_bindings import HOME, FoundBinding
from ycsb_testbed.planning.foreign_binding import binding_name


def find_bindings(manifest: Manifest, phases: list[Phase], nodes: list[Node]) -> None:
    """Sets each phase's `binding`, whatever the folder that a rerun repeats had there."""
    agents = {host.name: node.agent for host, node in zip(manifest.hosts, nodes, strict=True)}

    @functools.cache
    def on_host(host: str, home: str, name: str) -> FoundBinding:
        return FoundBinding(**agents[host].find_binding(ycsb_home=home, name=name))

    for phase in phases:
        phase.binding = None
        if home := phase.engine.get(HOME):
            name, hosts = binding_name(manifest, phase), manifest.ycsb_hosts(phase)
            phase.binding = on_host(hosts[0].name, home, name)
            for host in hosts[1:]:
                if on_host(host.name, home, name) != phase.binding:
                    raise Refusal(
                        f"{home} has other files for {name} on {host.name} than on "
                        f"{hosts[0].name}. Unpack the same release on every client node."
                    )
