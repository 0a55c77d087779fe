"""What processes other than the test-bed's take of the CPU and the disks."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from . import procfs
from .alarm import now
from .protocol import Neighbour

_PLAYBOOK = re.compile(r"\b(phase|load|run|settle|collect)\.yml$")
_NOTABLE_CORES, _HEAVY_CORES, _NOTABLE_BYTES_S = 0.02, 0.25, 100_000


class _Seen(NamedTuple):
    stat: procfs.Stat
    disk_bytes: int
    ours: bool


def _has_gone(before: _Seen, now_seen: _Seen | None) -> bool:
    return not now_seen or now_seen.stat.start != before.stat.start


def is_ours(command: list[str]) -> bool:
    """Whether a command line is the controller's, the agent's or that of one of our playbooks."""
    programs = {os.path.basename(word) for word in command[:2]}
    return bool(
        programs & {"testbed", "testbed-agent.zip"}
        or command[1:3] == ["-m", "ycsb_testbed"]
        or "testbed-agent" in command[:5]
        or ("ansible-playbook" in programs and any(map(_PLAYBOOK.search, command)))
    )


class Neighbours:
    def __init__(self, server_pid: int = 0) -> None:
        """`server_pid` is that of a server which the test-bed measures, and did not start."""
        self._server_pid = server_pid
        self._seen: dict[int, _Seen] = {}
        self._at = now()
        self.visible_cpu_s = 0.0  # of every process that can be listed, ours too
        self._found: dict[str, Neighbour] = {}

    def found(self) -> list[Neighbour]:
        return sorted(self._found.values(), key=lambda neighbour: -neighbour["cpu_s"])

    def scan(self, processes: dict[int, procfs.Stat]) -> None:
        seen = {pid: self._look(pid, stat) for pid, stat in processes.items()}
        since, self._at = self._at, now()
        if self._seen:
            for pid, (cpu_s, disk_bytes) in self._growth(seen).items():
                self.visible_cpu_s += max(cpu_s, 0)
                if not self._descends_from_ours(pid, seen):
                    self._note(pid, seen[pid].stat.name, cpu_s, disk_bytes, since)
        self._seen = seen

    def _look(self, pid: int, stat: procfs.Stat) -> _Seen:
        old = self._seen.get(pid)
        same = old and (old.stat.start, old.stat.name) == (stat.start, stat.name)
        if old and same and old.stat.cpu_s == stat.cpu_s:
            return old._replace(stat=stat)
        ours = old.ours if old and same else is_ours(procfs.arguments(pid))
        return _Seen(stat, sum(procfs.disk_bytes(procfs.text(f"/proc/{pid}/io"))), ours)

    def _growth(self, seen: dict[int, _Seen]) -> dict[int, list[float]]:
        growth = {pid: [new.stat.cpu_s, new.disk_bytes] for pid, new in seen.items()}
        for pid, old in self._seen.items():
            # A parent's counters take in the whole life of a child that it reaps, so the part
            # already seen comes off.
            heir = pid
            while heir in self._seen and _has_gone(self._seen[heir], seen.get(heir)):
                heir = self._seen[heir].stat.parent
            if heir in growth:
                growth[heir][0] -= old.stat.cpu_s
                growth[heir][1] -= old.disk_bytes
        # An orphan is reaped further up, so what could not come off its parent comes off an
        # ancestor.
        for pid in sorted(seen, key=lambda pid: (seen[pid].stat.start, pid), reverse=True):
            for counter, amount in enumerate(growth[pid]):
                if amount < 0 and seen[pid].stat.parent in growth:
                    growth[seen[pid].stat.parent][counter] += amount
        return growth

    def _descends_from_ours(self, pid: int, seen: dict[int, _Seen]) -> bool:
        while pid in seen:
            if seen[pid].ours or pid == self._server_pid:
                return True
            pid = seen[pid].stat.parent
        return False

    def _note(self, pid: int, name: str, cpu_s: float, disk_bytes: float, since: float) -> None:
        seconds = self._at - since
        if cpu_s <= _NOTABLE_CORES * seconds and disk_bytes <= _NOTABLE_BYTES_S * seconds:
            return
        blank: Neighbour = {
            "name": name,
            "pid": pid,
            "from": since,
            "to": since,
            "cpu_s": 0.0,
            "heavy_cpu_s": 0.0,
            "disk_bytes": 0,
        }
        neighbour = self._found.setdefault(name, blank)
        neighbour["to"] = self._at
        neighbour["cpu_s"] += max(cpu_s, 0)
        neighbour["heavy_cpu_s"] += cpu_s if cpu_s >= _HEAVY_CORES * seconds else 0
        neighbour["disk_bytes"] += max(int(disk_bytes), 0)
