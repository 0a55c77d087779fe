"""Starts a system by the steps of its description, and stops it again."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

from .alarm import now
from .child import Child
from .errors import Problem
from .processes import Processes
from .protocol import Ready, Task

_IN_THE_BACKGROUND = (
    ". It went into the background: keep it in the foreground, or give `ready` a `command`"
)


class Services:
    def __init__(self, processes: Processes, on_server: Callable[[Child], None]) -> None:
        """`on_server` is told of each process that the figures are to cover."""
        self.running: dict[str, Child] = {}
        self._processes, self._on_server = processes, on_server
        self._spec, self._alarm = processes.spec, processes.alarm
        self._timeout_s = self._spec["settings"]["ready_timeout_s"]

    def start(self, step: Task) -> None:
        Path(step["cwd"]).mkdir(parents=True, exist_ok=True)
        if step["serves"]:
            self._add(self._processes.launch(step, may_detach=True), step["measured"])
        elif step["command"]:
            self._run(step)
        if step["ready"]:
            self._await_ready(step, step["ready"])

    def stop(self, step: Task) -> bool:
        """Returns False if it had to be killed."""
        service = self.running.get(step["name"])
        return not service or service.stop(self._timeout_s)

    def _add(self, child: Child, measured: bool) -> None:
        self.running[child.name] = child
        if measured:
            self._on_server(child)

    def _run(self, step: Task) -> None:
        """What it leaves running is a server.

        Limits cannot be added later, so it gets them if no step serves.
        """
        title, on_data = step["title"], step["cwd"] == self._spec["home"]
        confined = on_data and not any(other and other["measured"] for other in self._spec["start"])
        child = self._processes.launch(step, may_detach=True, confined=confined)
        ended = self._alarm.wait(
            lambda: child.status is not None or child.detached, self._timeout_s
        )
        if not ended:
            raise Problem(f"{title} did not finish within {self._timeout_s:g} s", "system-failed")
        if child.detached:
            if on_data and self._processes.confinement and not confined:
                raise Problem(
                    f"{title} left a process running outside the limits. Start it with `serve`",
                    "system-failed",
                )
            child.task["kind"] = "server" if on_data else "coordinator"
            self._add(child, measured=on_data)
            self._processes.publish()
        elif child.status:
            raise Problem(child.ending(), "system-failed")

    def _await_ready(self, step: Task, ready: Ready) -> None:
        deadline = now() + self._timeout_s
        while True:
            seen = self._readiness(step, ready).strip()
            if len(re.findall(ready["shows"], seen, re.MULTILINE)) >= ready["times"]:
                return
            if now() > deadline:
                raise Problem(self._not_ready(step, seen), "system-failed")
            self._alarm.sleep(0.25 if ready["command"] else 0.02)

    def _readiness(self, step: Task, ready: Ready) -> str:
        if not ready["command"]:
            return self.running[ready["log"] or step["name"]].output()
        name = f"{step['name']}-ready"
        for earlier in self._processes.job.out.glob(f"{name}.*"):
            earlier.unlink()
        task = Task(
            name=name,
            title=name,
            kind="helper",
            command=ready["command"],
            environment=step["environment"],
        )
        asking = self._processes.launch(task)
        self._alarm.wait(lambda: asking.status is not None, 5)
        asking.stop(0)
        return asking.output()

    def _not_ready(self, step: Task, seen: str) -> str:
        cause = f"{step['title']} was not ready within {self._timeout_s:g} s (ready_timeout_s)"
        if seen:
            cause += f'; the last line was "{seen.splitlines()[-1][:300]}"'
        service = self.running.get(step["name"])
        return cause + _IN_THE_BACKGROUND if service and service.detached else cause
