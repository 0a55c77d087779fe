"""The processes of a phase: starts them under its limits, lists them, and says why one ended."""

from __future__ import annotations

import shlex
import signal
import subprocess
import threading
from collections.abc import Sequence
from typing import Any

from . import awake, oomd, procfs
from .alarm import Alarm, now
from .child import Child
from .condition_processes import ConditionProcesses
from .errors import Cause, Problem
from .jobs import Job
from .masking import mask_text
from .orphans import Orphans
from .protocol import JobSpec, Stage, Task

_GRACE_AFTER_FAULT_S = 5.0


class Processes:
    def __init__(self, job: Job, spec: JobSpec, alarm: Alarm) -> None:
        self.job, self.spec, self.alarm = job, spec, alarm
        self.stage: Stage = "starting"
        self.confinement: list[str] = []  # goes before a command that is to run under the limits
        self._children: list[Child] = []
        self._orphans = Orphans(self.publish)
        self.of_conditions = ConditionProcesses(job.out, alarm, self._orphans)
        self._publishing = threading.Lock()
        self._began, self._memory_kills = now(), procfs.memory_kills()

    def publish(self) -> None:
        """For `status`, and for whoever cleans up if the agent is killed."""
        with self._publishing:
            listed = [process for child in self._children for process in child.listing()]
            self.job.set_state(self.stage, listed)

    def keep_awake(self) -> None:
        if inhibitor := awake.hold():
            self._orphans.awaited.add(inhibitor.process.pid)

    def launch(self, task: Task, may_detach: bool = False, confined: bool = False) -> Child:
        variables = [f"{name}={value}" for name, value in task["environment"].items()]
        line = mask_text(shlex.join([*variables, *task["command"]]), self.spec["secrets"])
        (self.job.out / f"{task['name']}.command").write_text(line + "\n")
        task = task.copy()
        if confined or task.get("measured"):
            task["command"] = [*self.confinement, *task["command"]]
        out, secrets = self.job.out, self.spec["secrets"]
        child = Child(task, out, secrets, self.alarm, self._exited, self._orphans, may_detach)
        self._children = [*(other for other in self._children if other.status is None), child]
        self.publish()
        return child

    def launch_tool(self, command: Sequence[str], **streams: Any) -> subprocess.Popen[bytes]:
        """A probe's own tool, which the probe waits for. It is no part of the server."""
        dies_with_agent = ["setpriv", "--pdeathsig", "KILL", *command]
        with self._orphans.lock:
            process = subprocess.Popen(dies_with_agent, cwd=self.job.out, **streams)
            self._orphans.awaited.add(process.pid)
        return process

    def await_exit(self, child: Child, timeout_s: float | None = None) -> None:
        if not self.alarm.wait(lambda: child.status is not None, timeout_s):
            raise Problem(f"{child.task['title']} did not finish within {timeout_s:g} s")
        if child.task["kind"] == "client" and child.status:
            raise Problem(self._why_it_ended(child), "client-failed")

    def end_all(self) -> None:
        for child in reversed(self._children):
            child.stop(_GRACE_AFTER_FAULT_S)
        self._orphans.end_all(_GRACE_AFTER_FAULT_S)
        self.alarm = Alarm()  # what is started from now on runs after a fault too

    def _exited(self, child: Child) -> None:
        is_client = child.task["kind"] == "client"
        failed = child.status and (is_client or child.detached)
        if not child.stopping and (child.task.get("serves") or failed):
            why = self._why_it_ended(child)
            self.alarm.ring(Cause(why, "client-failed" if is_client else "system-failed"))

    def _why_it_ended(self, child: Child) -> str:
        title, memory = child.task["title"], self.spec["memory"]
        if child.status == -signal.SIGKILL:
            if procfs.memory_kills() > self._memory_kills:
                limit = f" under the limit of {memory >> 20} MiB" if memory else ""
                return f"{title} was killed for want of memory{limit}"
            if why := oomd.explanation(child.cgroup, self._began):
                return f"{title} was killed by SIGKILL{why}"
        return child.ending()
