"""Reads a build file, sends local repositories to the node, and calls the module of this name.

The file's text goes straight to the module, so Ansible never templates it and never prints it.
"""

import json
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ycsb_testbed.ansible_steps.step import Testbed
from ycsb_testbed.hosts.build_progress import relaying
from ycsb_testbed.hosts.inventory import Host, own_variables
from ycsb_testbed.hosts.run_playbook import PROGRESS
from ycsb_testbed.model.errors import Failure
from ycsb_testbed.model.units import printable
from ycsb_testbed.planning.build import Plan, mask_log, node_plan, pack_commit, steps_of

Result = dict[str, Any]  # Ansible's
_LONGEST_LINE = 160


class ActionModule(Testbed):
    """Takes only `call`, the way to the node agent, from its base."""

    _supports_check_mode = True
    TRANSFERS_FILES = True
    _VALID_ARGS = frozenset({"file", "cache", "survey"})

    def run(self, tmp: None = None, task_vars: Mapping[str, Any] | None = None) -> Result:
        ActionBase.run(self, tmp, task_vars)
        self.variables = task_vars or {}
        try:
            plan = node_plan(Path(self._task.args["file"]).expanduser())
            survey = self._call(plan, survey=True)
            if self._task.args.get("survey") or self._task.check_mode:
                return {**survey, "missing_packages": self._missing_packages(plan)}
            return self._build(plan, self._send(plan, survey["missing_commits"]))
        except Failure as error:
            return {"failed": True, "msg": str(error)}
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)

    @property
    def host(self) -> Host:
        name, groups = self.variables["inventory_hostname"], self.variables["group_names"]
        variables = own_variables(self.variables["hostvars"][name])
        return Host(name, "data" in groups, "client" in groups, variables)

    def _missing_packages(self, plan: Plan) -> list[str]:
        wanted = [name for step in steps_of(plan) for name in step["inputs"]["packages"]]
        packages = {"git": "git", **dict.fromkeys(wanted)}
        return sorted(self.call("missing_packages", packages=packages))

    def _scratch_file(self, name: str) -> str:
        return str(self._connection._shell.join_path(self._connection._shell.tmpdir, name))

    def _build(self, plan: Plan, packs: dict[str, str]) -> Result:
        host, progress = self.host, self._scratch_file("progress")

        def show(line: str) -> None:
            safe = printable(mask_log(line, plan))[:_LONGEST_LINE]
            Display().display(f"{PROGRESS}{host.name}: {safe}")

        with relaying(host, progress, show):
            return self._call(plan, packs=packs, progress=progress)

    def _call(self, plan: Plan, **options: object) -> Result:
        arguments = {"plan": json.dumps(plan), "cache": self._task.args["cache"], **options}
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
