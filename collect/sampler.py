"""Reads the counters of the server, the client and the host."""

from __future__ import annotations

import os
import threading
import time
from pathlib import Path

from . import disks, procfs
from .alarm import Alarm, now
from .child import Child
from .errors import Cause
from .neighbours import Neighbours
from .process_tree import ProcessTree, total
from .protocol import Sample


def _disk_counters(device: Path | None) -> list[str]:
    return procfs.text(f"{device}/stat").split() if device else ["0"] * 7


class Sampler:
    def __init__(self, data: Path | None, stall_limit_s: float, alarm: Alarm) -> None:
        self.servers: list[ProcessTree] = []
        self.client: Child | None = None
        self.neighbours: Neighbours | None = None
        self._stall_limit_s, self._alarm = stall_limit_s, alarm
        self._disk = disks.disk_under(data) if data else None
        # A loop device carries the server's requests alone. Other processes compete for the disk
        # under it.
        self._shared_disk = (disks.disk_under(data.parent) if data else None) or self._disk
        self._scanning = threading.Lock()
        self._swapped = 0

    def read(self) -> Sample:
        """Counters are cumulative, so that any two samples can be compared."""
        at = now()
        server = total([child.usage() for child in self.servers])
        client = self.client
        with open("/proc/stat", "rb", buffering=0) as file:
            ticks = map(int, file.read(256).split()[1:9])
        user, nice, system, _, iowait, irq, softirq, steal = ticks
        disk = _disk_counters(self._disk)
        shared = disk if self._shared_disk == self._disk else _disk_counters(self._shared_disk)
        return {
            "time": round(at, 3),
            "server_cpu_s": round(server.cpu_s, 4),
            "server_rss": server.rss,
            "server_read_bytes": server.read_bytes,
            "server_write_bytes": server.write_bytes,
            "server_stopped": server.stopped,
            "client_cpu_s": round(client.usage().cpu_s, 2) if client else 0,
            "operations": client.operations if client else 0,
            "host_busy_s": (user + nice + system + irq + softirq) / procfs.TICK,
            "host_user_s": (user + nice) / procfs.TICK,
            "host_iowait_s": iowait / procfs.TICK,
            "host_steal_s": steal / procfs.TICK,
            "host_load": round(os.getloadavg()[0], 2),
            "swapped_bytes": self._swapped,
            "disk_reads": int(disk[0]),
            "disk_read_bytes": int(shared[2]) * 512,
            "disk_write_bytes": int(shared[6]) * 512,
            # Moves when the clock is set, or when the host sleeps.
            "clock_step_s": round(time.time() - now(), 2),
            "minor_faults": server.minor_faults,
            "major_faults": server.major_faults,
        }

    def mark(self) -> Sample:
        self.scan()
        return self.read()

    def scan(self) -> None:
        with self._scanning:
            processes = procfs.processes()
            for server in reversed(self.servers):
                server.adopt(processes)
                server.find_workers(processes)
            if self.neighbours:
                self.neighbours.scan(processes)
            paging = procfs.numbers(procfs.text("/proc/vmstat"))
            self._swapped = (paging.get("pswpin", 0) + paging.get("pswpout", 0)) * procfs.PAGE

    def watch(self) -> None:
        """Raises the alarm on a stall."""
        client = self.client
        if not client or client.status is not None or client.is_waiting:
            return
        if now() - client.progressed_at > self._stall_limit_s:
            cause = f"stalled: no operation finished for {self._stall_limit_s:g} s (stall_limit_s)"
            if any(server.usage().stopped for server in self.servers):
                cause += "; the server is frozen by a signal"
            self._alarm.ring(Cause(cause, "stalled"))
