"""What processes other than a phase's own take of the CPU and the disks.

Its own are known by descent, never by name. The controller competes with them like any other.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import NamedTuple

from . import procfs, systemd
from .alarm import now
from .protocol import Neighbour, Process

_NOTABLE_CORES, _HEAVY_CORES, _NOTABLE_BYTES_S = 0.02, 0.25, 100_000


class _Seen(NamedTuple):
    stat: procfs.Stat
    disk_bytes: int


def _has_gone(before: _Seen, now_seen: _Seen | None) -> bool:
    return not now_seen or now_seen.stat.start != before.stat.start


def _unit_to_stop(pid: int) -> systemd.Unit | None:
    """Not one that would take a whole login, systemd or the agent with it."""
    unit = systemd.unit_of(pid)
    if not unit or unit.is_login or unit.name == "init.scope" or unit == systemd.unit_of("self"):
        return None
    return unit


class Neighbours:
    def __init__(self, ours: Iterable[Process] = ()) -> None:
        """This process is no neighbour, nor are `ours`, nor what descends from any of them."""
        roots = filter(procfs.alive, [procfs.identity(os.getpid()), *ours])
        self._ours = {(root["pid"], root["start"]) for root in roots}
        self._seen: dict[int, _Seen] = {}
        self._at = now()
        self.visible_cpu_s = 0.0  # of every process that can be listed, ours too
        self._found: dict[str, Neighbour] = {}
        self._most: dict[str, tuple[float, float]] = {}  # that one process of a name took at a time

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
        if old and (old.stat.start, old.stat.cpu_s) == (stat.start, stat.cpu_s):
            return old._replace(stat=stat)
        return _Seen(stat, sum(procfs.disk_bytes(procfs.text(f"/proc/{pid}/io"))))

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
            if (pid, seen[pid].stat.start) in self._ours:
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
            "unit": None,
            "is_user_unit": False,
            "from": since,
            "to": since,
            "cpu_s": 0.0,
            "heavy_cpu_s": 0.0,
            "disk_bytes": 0,
        }
        neighbour = self._found.setdefault(name, blank)
        if (cpu_s, disk_bytes) > self._most.get(name, (0, 0)):  # namesakes go by the heaviest
            self._most[name], neighbour["pid"] = (cpu_s, disk_bytes), pid
            neighbour["unit"], neighbour["is_user_unit"] = _unit_to_stop(pid) or (None, False)
        neighbour["to"] = self._at
        neighbour["cpu_s"] += max(cpu_s, 0)
        neighbour["heavy_cpu_s"] += cpu_s if cpu_s >= _HEAVY_CORES * seconds else 0
        neighbour["disk_bytes"] += max(int(disk_bytes), 0)
