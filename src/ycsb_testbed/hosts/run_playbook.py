"""Runs one of the playbooks through ansible-runner."""

import contextlib
import json
import os
import re
import shlex
import signal
import sysconfig
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ansible_runner

from ycsb_testbed import ASSETS
from ycsb_testbed.hosts.inventory import ANSIBLE_CONFIG
from ycsb_testbed.hosts.remote import Unreachable
from ycsb_testbed.model.errors import Failure

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_PATIENCE_S = 5
_FAILURES = ("runner_on_failed", "runner_item_on_failed", "runner_on_unreachable")
_STREAMS = ("stdout", "stderr", "module_stderr")
_SLOW_TASKS = ("Build", "Install")
# Starts a line that a task prints for the user while it works.
PROGRESS = "  | "


class Cancelled(Failure):
    pass


def _as_text(value: Any) -> Any:
    """Marks every string so that Ansible never reads it as a template."""
    if isinstance(value, dict):
        return {key: _as_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_as_text, value))
    return {"__ansible_unsafe": value} if isinstance(value, str) else value


@dataclass
class _Outcome:
    log: Path | None
    announce: bool
    show: Callable[[str], None]
    on_step: Callable[[str], None] = lambda action: None
    pid: int | None = None
    unreachable: bool = False
    problems: list[str] = field(default_factory=list)
    other_output: list[str] = field(default_factory=list)
    messages: dict[str, list[Any]] = field(default_factory=dict)

    def on_event(self, event: dict[str, Any]) -> bool:
        self.pid = self.pid or event.get("pid")
        kind, data = event["event"], event.get("event_data", {})
        text = _COLOUR.sub("", event.get("stdout", ""))
        if self.log and text:
            # A full disk is reported by the collection.
            with contextlib.suppress(OSError), self.log.open("a") as log:
                print(text, file=log)
        result = data.get("res", {})
        if kind in _FAILURES and "results" not in result:
            self.unreachable |= kind == "runner_on_unreachable"
            streams = "\n".join(result.get(name) or "" for name in _STREAMS)
            output = "\n".join(streams.strip().splitlines()[-20:])
            heading = f"{data['host']}: {data['task']}: {result.get('msg', '')}"
            self.problems.append(f"{heading}\n{output}".strip())
        elif kind == "runner_on_ok" and data["task_action"] == "ansible.builtin.debug":
            self.messages.setdefault(data["host"], []).append(result.get("msg"))
        elif kind == "verbose" and text.startswith(PROGRESS):
            self.show(text.rstrip())
        elif kind in ("verbose", "error"):
            self.other_output.append(text)
        elif kind == "playbook_on_task_start" and not self.problems:
            self.on_step(data["task_action"])
            if self.announce and data["task"].startswith(_SLOW_TASKS):
                self.show(f"  {data['task']}")
        return False  # the runner need not store it


@dataclass
class Ansible:
    inventory: Path
    directory: Path
    log: Path | None = None
    become_password: str | None = None
    show_progress: Callable[[str], None] = lambda line: None

    def play(
        self,
        name: str,
        variables: Mapping[str, object],
        cancel: threading.Event | None = None,
        on_step: Callable[[str], None] = lambda action: None,
    ) -> None:
        outcome = _Outcome(self.log, name in ("build", "provision"), self.show_progress, on_step)
        self._run(name, variables, [], outcome, cancel)

    def preview(self, name: str, variables: Mapping[str, object]) -> dict[str, list[Any]]:
        """Runs it in check mode, and returns the messages of its `debug` tasks for each host."""
        outcome = _Outcome(self.log, announce=False, show=self.show_progress)
        self._run(name, variables, ["--check"], outcome, None)
        return outcome.messages

    def _run(
        self,
        name: str,
        variables: Mapping[str, object],
        flags: list[str],
        outcome: _Outcome,
        cancel: threading.Event | None,
    ) -> None:
        asked_at: float | None = None

        def must_kill() -> bool:
            # Asked first, Ansible ends its workers and their modules. Killed, it would leave them.
            nonlocal asked_at
            if cancel and cancel.is_set() and asked_at is None:
                asked_at = time.monotonic() if outcome.pid else 0
                if outcome.pid:
                    os.kill(outcome.pid, signal.SIGTERM)
            return asked_at is not None and time.monotonic() - asked_at > _PATIENCE_S

        with tempfile.TemporaryDirectory(prefix="testbed-") as folder:
            Path(folder, "variables.json").write_text(json.dumps(_as_text(dict(variables))))
            arguments = ["-i", str(self.inventory), "-e", f"@{folder}/variables.json", *flags]
            answers = None
            if self.become_password:
                arguments.append("--ask-become-pass")
                answers = {r"BECOME password.*:\s*$": self.become_password}
            runner = ansible_runner.run(
                private_data_dir=folder,
                project_dir=str(self.directory),
                playbook=str(ASSETS / "playbooks" / f"{name}.yml"),
                cmdline=shlex.join(arguments),
                passwords=answers,
                envvars={
                    "ANSIBLE_CONFIG": str(ANSIBLE_CONFIG),
                    "PATH": f"{sysconfig.get_path('scripts')}:{os.environ.get('PATH', os.defpath)}",
                    "LC_ALL": "C.UTF-8",
                    "TESTBED_CONTROLLER_PID": str(os.getpid()),  # for end_with_controller.py
                },
                settings={"pexpect_timeout": 0.1, "suppress_output_file": True},
                suppress_env_files=True,
                quiet=True,
                event_handler=outcome.on_event,
                cancel_callback=must_kill,
            )
        if runner.rc == 0:
            return
        if asked_at is not None:
            raise Cancelled("Stopped.")
        lines = outcome.problems or outcome.other_output[-20:]
        message = "\n".join(lines) or f"ansible-playbook {name}.yml was killed."
        raise Unreachable(message) if outcome.unreachable else Failure(message)
