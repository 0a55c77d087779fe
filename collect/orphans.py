"""Keeps hold of processes whose parent has gone, as a daemon's does.

The kernel makes them the agent's children.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import threading
from collections.abc import Callable, Sequence

from . import procfs
from .protocol import Process

_PR_SET_CHILD_SUBREAPER = 36


def signal_group(pid: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, number)


def signal_each(processes: Sequence[Process], number: int) -> None:
    """Signals the groups of those that still live.

    A daemon that forked twice does not lead its group.
    """
    stats = (procfs.stat(process["pid"]) for process in processes if procfs.alive(process))
    for group in {stat.group for stat in stats if stat} - {os.getpgrp()}:
        signal_group(group, number)


def end(processes: Sequence[Process], grace_s: float) -> None:
    """Asks them to go, and kills those that do not."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        signal_each(processes, number)
        signal_each(processes, signal.SIGCONT)
        procfs.await_end(processes, grace_s)


class Orphans:
    def __init__(self, on_adoption: Callable[[], None]) -> None:
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
        self.on_adoption = on_adoption
        # Held from a fork until the child is in `awaited`, so that it cannot pass for an orphan.
        self.lock = threading.Lock()
        self.awaited: set[int] = set()
        self._owners: dict[int, object] = {}

    def living(self, processes: dict[int, procfs.Stat]) -> dict[int, procfs.Stat]:
        """Those that nobody waits for, eldest first. The dead among them are reaped."""
        found, agent = {}, os.getpid()
        with self.lock:
            ours = [
                (pid, stat)
                for pid, stat in processes.items()
                if stat.parent == agent and pid not in self.awaited
            ]
            for pid, stat in sorted(ours, key=lambda entry: (entry[1].start, entry[0])):
                with contextlib.suppress(ChildProcessError):  # reaped since it was listed
                    if not os.waitpid(pid, os.WNOHANG)[0]:
                        found[pid] = stat
        return found

    def claim(
        self, processes: dict[int, procfs.Stat], owner: object, born: tuple[int, int]
    ) -> list[int]:
        """An orphan does not say whose it was.

        It goes to the first elder that asks, so that it is counted once.
        """
        living = self.living(processes)
        with self.lock:
            self._owners = {pid: known for pid, known in self._owners.items() if procfs.stat(pid)}
            younger = (pid for pid, stat in living.items() if (stat.start, pid) > born)
            return [pid for pid in younger if self._owners.setdefault(pid, owner) is owner]

    def end_all(self, grace_s: float) -> None:
        """Each one that ends may leave orphans of its own."""
        ended: set[int] = set()
        while left := self.living(procfs.processes()).keys() - ended:
            end(list(map(procfs.identity, left)), grace_s)
            ended |= left
