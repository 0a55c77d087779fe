"""Fills in the templates of a system's description, for one phase on one host."""

from collections.abc import Mapping

from ycsb_testbed.collect.protocol import Task, TaskKind
from ycsb_testbed.model.manifest import Manifest, Phase, PlannedHost
from ycsb_testbed.model.settings import EMBEDDED
from ycsb_testbed.model.systems import StartStep, render
from ycsb_testbed.planning import sources
from ycsb_testbed.planning.shape import template_values


class Templates:
    def __init__(
        self,
        manifest: Manifest,
        phase: Phase,
        host: PlannedHost,
        home: str,
        folder_of_files: str,
        secret: str = "",
    ) -> None:
        self.host, self._phase = host, phase
        planned = manifest.systems[phase.system]
        secret = secret if planned.description.secret_property else ""
        declared = planned.description.declared
        self._settings = [key for key in declared if key in phase.engine and key != EMBEDDED]
        # By setting, the content of the file that it names.
        self.files = {
            key: manifest.files[str(phase.engine[key])]
            for key in self._settings
            if declared[key].kind == "file"
        }
        self._values = {
            **template_values(manifest, phase),
            **{key: f"{folder_of_files}/{key}" for key in self.files},
            "is_load": phase.creates_database,
            "secret": secret,
            "home": home,
            "dir": f"{home}/db",
            "address": host.address if host.holds_data else manifest.hosts[0].address,
            "coordinator": manifest.coordinator.address,
            "port": phase.settings.port,
            "prefix": sources.prefix_link(host.cache, planned.install),
            "kvnode": sources.kvnode_build(host.cache, planned.install),
            "tools": sources.tools(host.cache, planned.install),
        }
        self._environment = self.mapping(planned.description.environment)
        self._environment |= {"TESTBED_SECRET": secret} if secret else {}

    def text(self, template: str, **more: object) -> str:
        return render(template, self._values | more)

    def mapping(self, templates: Mapping[str, str]) -> dict[str, str]:
        return {name: self.text(template) for name, template in templates.items()}

    def words(self, templates: list[str], **more: object) -> list[str]:
        """A word that comes out empty is dropped. `""` stands for one that is meant to be empty."""
        words = ((template, self.text(template, **more)) for template in templates)
        return ["" if template == '""' else word for template, word in words if word]

    def command(self, step: StartStep) -> list[str]:
        command = self.words(step.serve or step.run)
        for name in self._settings:
            value = self._values[name]
            text = str(value).lower() if isinstance(value, bool) else value
            command += self.words(step.per_setting, name=name, value=text)
        for name, value in self._phase.options.items():
            command += self.words(step.per_option, name=name, value=value)
        return command

    def task(self, name: str, title: str, kind: TaskKind, command: list[str]) -> Task:
        """With the system's environment."""
        return Task(
            name=name, title=title, kind=kind, command=command, environment=self._environment
        )
