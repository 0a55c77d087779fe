"""Reads a build file on the controller, sends local repositories to the node, and calls the module of this name.

The file's text goes straight to the module, so Ansible never templates it and never prints it.
"""

import json
import tempfile
from pathlib import Path
from typing import Any

from ansible.plugins.action import ActionBase

from ycsb_testbed.build import Plan, mask_log, node_plan, pack_commit, steps_of
from ycsb_testbed.errors import Failure


class ActionModule(ActionBase):  # type: ignore[misc]
    TRANSFERS_FILES = True
    _VALID_ARGS = frozenset({"file", "cache", "survey"})

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        try:
            plan = node_plan(Path(self._task.args["file"]).expanduser())
            survey = self._call(plan, task_vars, survey=True)
            if self._task.args.get("survey") or self._task.check_mode:
                return survey
            return self._call(plan, task_vars, packs=self._send(plan, survey["missing_commits"]))
        except Failure as error:
            return {"failed": True, "msg": str(error)}
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)

    def _call(self, plan: Plan, task_vars: dict[str, Any] | None, **options: Any) -> dict[str, Any]:
        arguments = {"plan": json.dumps(plan), "cache": self._task.args["cache"], **options}
        result: dict[str, Any] = self._execute_module(module_args=arguments, task_vars=task_vars)
        if result.get("failed"):
            raise Failure(mask_log(f"{result['msg']}\n{result.get('module_stderr', '')}".strip(), plan))
        return result

    def _send(self, plan: Plan, commits: list[str]) -> dict[str, str]:
        repositories = {step["inputs"]["commit"]: step["repository"] for step in steps_of(plan) if step["repository"]}
        packs = {}
        for commit in commits:
            with tempfile.NamedTemporaryFile() as pack:
                pack_commit(repositories[commit], commit, Path(pack.name))
                packs[commit] = self._connection._shell.join_path(self._connection._shell.tmpdir, commit)
                self._transfer_file(pack.name, packs[commit])
        if packs:
            self._fixup_perms2([self._connection._shell.tmpdir, *packs.values()], execute=False)
        return packs
