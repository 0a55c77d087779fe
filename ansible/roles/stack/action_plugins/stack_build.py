"""Reads a build file, sends local repositories to the node, and calls the module of this name.

The file's text goes straight to the module, so Ansible never templates it and never prints it.
"""

import json
import tempfile
from pathlib import Path

from ansible.utils.display import Display

from ycsb_testbed.ansible_step import Result, Step
from ycsb_testbed.hosts.build_progress import relaying
from ycsb_testbed.hosts.run_playbook import PROGRESS
from ycsb_testbed.model.errors import Failure
from ycsb_testbed.model.units import printable
from ycsb_testbed.planning.build import Plan, mask_log, node_plan, pack_commit, steps_of

_LONGEST_LINE = 160


class ActionModule(Step):
    TRANSFERS_FILES = works_in_check_mode = True
    argument_spec = {
        "file": {"type": "str", "required": True},
        "cache": {"type": "str", "required": True},
        "survey": {"type": "bool", "default": False},
    }

    def perform(self, file: str, cache: str, survey: bool) -> Result:
        self.cache = cache
        plan = node_plan(Path(file).expanduser())
        found = self._call_module(plan, survey=True)
        if survey or self._task.check_mode:
            return {**found, "missing_packages": self._missing_packages(plan)}
        return self._build(plan, self._send(plan, found["missing_commits"]))

    def _missing_packages(self, plan: Plan) -> list[str]:
        wanted = [name for step in steps_of(plan) for name in step["inputs"]["packages"]]
        packages = {"git": "git", **dict.fromkeys(wanted)}
        return sorted(self.agent.missing_packages(packages=packages))

    def _scratch_file(self, name: str) -> str:
        return str(self._connection._shell.join_path(self._connection._shell.tmpdir, name))

    def _build(self, plan: Plan, packs: dict[str, str]) -> Result:
        host, progress = self.host, self._scratch_file("progress")

        def show(line: str) -> None:
            safe = printable(mask_log(line, plan))[:_LONGEST_LINE]
            Display().display(f"{PROGRESS}{host.name}: {safe}")

        with relaying(host, progress, show):
            return self._call_module(plan, packs=packs, progress=progress)

    def _call_module(self, plan: Plan, **options: object) -> Result:
        arguments = {"plan": json.dumps(plan), "cache": self.cache, **options}
        result: Result = self._execute_module(module_args=arguments, task_vars=self.variables)
        if result.get("failed"):
            message = f"{result['msg']}\n{result.get('module_stderr', '')}"
            raise Failure(mask_log(message.strip(), plan))
        return result

    def _send(self, plan: Plan, commits: list[str]) -> dict[str, str]:
        repositories = {}
        for step in steps_of(plan):
            if step["repository"]:
                repositories[step["inputs"]["commit"]] = step["repository"]
        packs = {}
        for commit in commits:
            with tempfile.NamedTemporaryFile() as pack:
                pack_commit(repositories[commit], commit, Path(pack.name))
                packs[commit] = self._scratch_file(commit)
                self._transfer_file(pack.name, packs[commit])
        if packs:
            self._fixup_perms2([self._connection._shell.tmpdir, *packs.values()], execute=False)
        return packs
