"""Plan a load or a run of one system. See library/testbed_plan.py."""

import dataclasses
from pathlib import Path

from ansible.utils.display import Display

from ycsb_testbed.analysis.for_plans import state_of_load
from ycsb_testbed.ansible_step import Result, Step
from ycsb_testbed.model.manifest import Phase
from ycsb_testbed.model.quantities import parse_count, split_names
from ycsb_testbed.planning.request import LoadRequest, MemoryLimit, Options, Request, RunRequest
from ycsb_testbed.running import controller_state
from ycsb_testbed.running.admit import admit


class Playbook:
    """A `running.user.User` who reads Ansible's output, and cannot be asked anything."""

    def say(self, message: str, style: str = "") -> None:
        Display().display(message)

    def warn(self, message: str) -> None:
        Display().warning(message)

    def show(self, line: str) -> None:
        self.say(line)

    def show_plan(self, phases: list[Phase]) -> None:
        self.say(", ".join(phase.title for phase in phases))

    def confirm(self, question: str, default: bool, unattended: bool = True) -> bool:
        return unattended

    def password(self, prompt: str) -> str | None:
        return None

    def release(self, results: Path, news: str) -> None:
        pass


class ActionModule(Step):
    argument_spec = {
        "kind": {"type": "str", "required": True, "choices": ["load", "run"]},
        "count": {"type": "raw", "required": True},
    }

    def perform(self, kind: str, count: str | int) -> Result:
        request = self._request(kind, parse_count(count))
        with admit(request, Playbook(), state_of_load, self.hosts) as admitted:
            assert admitted
            admitted.phases[0].state = "started"
            admitted.manifest.save(admitted.results)
        controller_state.remember(admitted.results)
        return {"changed": True, "results_folder": str(admitted.results)}

    def _request(self, kind: str, count: int) -> Request:
        host = self.host
        results, memory = host.text("testbed_results"), host.text("testbed_memory")
        options = Options(
            inventory=Path(self.variables["ansible_inventory_sources"][0]),
            results=Path(results) if results else None,
            systems=[host.text("testbed_system", default=host.defaults.systems[0])],
            files=list(map(Path, split_names(host.text("testbed_workload")))),
            properties=host.table("testbed_properties"),
            memory=MemoryLimit.parse(memory) if memory else None,
        )
        if kind == "load":
            return LoadRequest(options, count)
        # A load finds these among the inventory's defaults, and a run would keep its load's.
        options = dataclasses.replace(options, settings=host.defaults.settings)
        return RunRequest(options, count, collects=True)
