"""A server that somebody else runs. It is watched through /proc, and never sent a signal."""

from __future__ import annotations

import contextlib

from . import procfs
from .alarm import Alarm
from .errors import Cause, Problem
from .process_tree import ProcessTree, Usage, total, usage_of


def why_unmeasurable(pid: int) -> str | None:
    if not (stat := procfs.stat(pid)):
        return f"there is no process {pid}"
    if not procfs.text(f"/proc/{pid}/io"):
        return f"only root and its own user may see the I/O of process {pid} ({stat.name})"
    return None


class ExternalServer(ProcessTree):
    def __init__(self, pid: int, alarm: Alarm) -> None:
        if problem := why_unmeasurable(pid):
            raise Problem(problem)
        super().__init__()
        self.pid, self._identity, self._alarm = pid, procfs.identity(pid), alarm
        self._last = Usage()

    def usage(self) -> Usage:
        stat, io = procfs.stat(self.pid), procfs.text(f"/proc/{self.pid}/io")
        with contextlib.suppress(OSError):  # it has just exited
            if stat and procfs.alive(self._identity):
                stat = stat._replace(cpu_s=procfs.exact_cpu_s(self.pid) + stat.reaped_cpu_s)
                self._last = total([usage_of(stat, io), *self.usage_of_workers()])
                return self._last
        self._alarm.ring(Cause(f"the server, process {self.pid}, has ended", "system-failed"))
        return self._last
