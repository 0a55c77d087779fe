"""Keeps users' roles working that name a step as `testbed: {do: prefix, ...}`."""

from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase

from ycsb_testbed.ansible_step import Result


class ActionModule(ActionBase):  # type: ignore[misc]
    def run(self, tmp: None = None, task_vars: Mapping[str, Any] | None = None) -> Result:
        task = self._task.copy()
        word = task.args.pop("do", None)
        renamed = {"survey": "needs", "job": "wait" if task.args.get("past") else "start"}
        step = self._shared_loader_obj.action_loader.get(
            f"testbed_{renamed.get(word, word)}",
            task=task,
            connection=self._connection,
            play_context=self._play_context,
            loader=self._loader,
            templar=self._templar,
            shared_loader_obj=self._shared_loader_obj,
        )
        if not step:
            raise AnsibleActionFail(
                f"There is no step '{word}'. See `ansible-doc -l ansible.legacy`."
            )
        return dict(step.run(task_vars=task_vars))
