"""Fills in the templates of a system's description, for one phase on one host."""

from collections.abc import Mapping

from ycsb_testbed.collect.protocol import Task, TaskKind
from ycsb_testbed.model.manifest import Manifest, Phase, PlannedHost
from ycsb_testbed.model.systems import render
from ycsb_testbed.planning import sources
from ycsb_testbed.planning.shape import template_values


class Templates:
    def __init__(self, manifest: Manifest, phase: Phase, host: PlannedHost, home: str) -> None:
        self.host = host
        self._values = {
            **template_values(manifest, phase),
            "home": home,
            "dir": f"{home}/db",
            "address": host.address if host.holds_data else manifest.hosts[0].address,
            "coordinator": manifest.coordinator.address,
            "port": phase.settings.port,
            "prefix": sources.prefix_link(host.cache, phase.system),
            "kvnode": sources.kvnode_build(host.cache, phase.system),
            "tools": sources.tools(host.cache, phase.system),
        }
        self._environment = self.mapping(manifest.systems[phase.system].description.environment)

    def text(self, template: str, **more: object) -> str:
        return render(template, self._values | more)

    def mapping(self, templates: Mapping[str, str]) -> dict[str, str]:
        return {name: self.text(template) for name, template in templates.items()}

    def words(self, templates: list[str], **more: object) -> list[str]:
        """A word that comes out empty is dropped. `""` stands for one that is meant to be empty."""
        words = ((template, self.text(template, **more)) for template in templates)
        return ["" if template == '""' else word for template, word in words if word]

    def task(self, name: str, title: str, kind: TaskKind, command: list[str]) -> Task:
        """With the system's environment."""
        return Task(
            name=name, title=title, kind=kind, command=command, environment=self._environment
        )
