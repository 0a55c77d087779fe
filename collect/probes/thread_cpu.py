"""thread-cpu.json: what an embedded engine's own threads, and the JVM's, took while YCSB ran.

YCSB's threads have ended by then, so they are in neither.
"""

from __future__ import annotations

import re
import signal
from pathlib import Path

from .. import procfs, storage
from ..phase_view import PhaseView
from ..protocol import Mark, ThreadCpu
from .probe import Probe

FILE = "thread-cpu.json"
_BLOCKED = re.compile(r"^SigBlk:\s*(\w+)", re.MULTILINE)


def _cpu_s(pid: int) -> dict[Path, float]:
    stats = {
        thread: procfs.parse_stat(procfs.text(thread / "stat"))
        for thread in Path(f"/proc/{pid}/task").glob("*")
    }
    return {thread: stat.cpu_s - stat.reaped_cpu_s for thread, stat in stats.items() if stat}


def _is_the_engines(thread: Path) -> bool:
    """kvnode/embedded.cc marks those by a signal that they block."""
    blocked = _BLOCKED.search(procfs.text(thread / "status"))
    return bool(blocked and int(blocked[1], 16) >> (signal.SIGWINCH - 1) & 1)


class ThreadCpus(Probe):
    def __init__(self, phase: PhaseView) -> None:
        super().__init__(phase)
        self._at_start: dict[Path, float] = {}
        self._taken: ThreadCpu | None = None

    def at(self, mark: Mark) -> None:
        if not (self.phase.spec["is_embedded"] and self.phase.sampler.servers):
            return
        jvm = self.phase.sampler.servers[0].pid
        if mark == "start":
            self._at_start = _cpu_s(jvm)
        elif mark == "end":
            self._taken = taken = ThreadCpu(engine_s=0, jvm_s=0)
            for thread, cpu_s in _cpu_s(jvm).items():
                growth_s = cpu_s - self._at_start.get(thread, 0)
                if _is_the_engines(thread):
                    taken["engine_s"] += growth_s
                else:
                    taken["jvm_s"] += growth_s

    def stop(self) -> None:
        if self._taken:
            storage.write_json(self.phase.job.out / FILE, self._taken)
