"""A process and its workers, as the sampler sees them."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import NamedTuple

from . import procfs


class Usage(NamedTuple):
    cpu_s: float = 0.0
    read_bytes: int = 0
    write_bytes: int = 0
    rss: int = 0
    stopped: int = 0
    minor_faults: int = 0
    major_faults: int = 0


def total(usages: list[Usage]) -> Usage:
    return Usage(*map(sum, zip(*usages)))


def usage_of(stat: procfs.Stat | None, io: str) -> Usage:
    if not stat:
        return Usage()
    faults = stat.minor_faults, stat.major_faults
    return Usage(stat.cpu_s, *procfs.disk_bytes(io), stat.rss, stat.state in "Tt", *faults)


class ProcessTree:
    pid: int

    def __init__(self) -> None:
        self.status: int | None = None
        self.workers: dict[int, int] = {}  # the start time of each, since a process id is reused
        self.freezes: list[tuple[float, float]] = []  # by a signal, where we are its parent

    def usage(self) -> Usage:
        raise NotImplementedError

    def adopt(self, processes: dict[int, procfs.Stat]) -> None:
        """Takes the orphans that are its own."""

    def is_tied(self, pid: int, stat: procfs.Stat) -> bool:
        """Whether a process belongs to it by something else than descent."""
        return False

    def find_workers(self, processes: dict[int, procfs.Stat]) -> None:
        """A worker may leave the group, as PostgreSQL's do, or outlive its parent."""
        found = {
            pid: stat.start
            for pid, stat in processes.items()
            if self.workers.get(pid) == stat.start
        }
        for pid, stat in sorted(processes.items(), key=lambda entry: (entry[1].start, entry[0])):
            if stat.parent == self.pid or stat.parent in found or self.is_tied(pid, stat):
                found[pid] = stat.start
        found.pop(self.pid, None)
        self.workers = found

    def usage_of_workers(self) -> list[Usage]:
        pids = self.workers.keys() - {self.pid}
        return [usage_of(procfs.stat(pid), procfs.text(f"/proc/{pid}/io")) for pid in pids]

    def waits_for_disk(self) -> bool:
        tasks = [Path(f"/proc/{pid}/task") for pid in [self.pid, *self.workers]]
        threads = (stat for folder in tasks for stat in folder.glob("*/stat"))
        with contextlib.suppress(OSError):  # it has just exited
            return any(procfs.text(stat).rpartition(") ")[2].startswith("D") for stat in threads)
        return False
