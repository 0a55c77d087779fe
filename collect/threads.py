"""What a server's threads are doing."""

from __future__ import annotations

import contextlib
import os
from typing import NamedTuple

from . import procfs
from .alarm import now

# A look at a thread costs as much as one at a process, so the threads of a large server take turns.
_MOST_IN_A_LOOK = 12


class ThreadActivity(NamedTuple):
    """The counts are scaled up from the threads whose turn it was."""

    running: float  # or ready to run
    waiting_for_disk: float
    busiest_cores: float  # of one thread, since it was last seen


class Threads:
    def __init__(self) -> None:
        self._last_seen: dict[str, tuple[float, float]] = {}  # when, and its CPU time then

    def look(self, pids: list[int]) -> ThreadActivity:
        paths = []
        for pid in pids:
            with contextlib.suppress(OSError):  # it has just exited
                folder = f"/proc/{pid}/task"
                paths += [f"{folder}/{thread}/stat" for thread in os.listdir(folder)]
        self._last_seen = {path: self._last_seen.get(path, (0, 0)) for path in paths}
        due = sorted(paths, key=self._last_seen.__getitem__)[:_MOST_IN_A_LOOK]
        states, busiest = [], 0.0
        for path in due:
            if stat := procfs.parse_stat(procfs.text(path)):
                then, cpu_then_s = self._last_seen[path]
                at, cpu_s = self._last_seen[path] = now(), stat.cpu_s - stat.reaped_cpu_s
                if then and at - then > 0.5:  # CPU time comes in ticks of 10 ms
                    busiest = max(busiest, (cpu_s - cpu_then_s) / (at - then))
                states.append(stat.state)
        weight = len(paths) / max(len(due), 1)
        return ThreadActivity(states.count("R") * weight, states.count("D") * weight, busiest)
