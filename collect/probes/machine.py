"""machine.csv: once a second, what the host was short of. docs/results.md lists the columns."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Optional, get_args

from .. import cgroups, disks
from ..alarm import now
from ..protocol import MachineCounter
from ..threads import Threads
from .periodic import Periodic

FILE = "machine.csv"
_Row = dict[MachineCounter, Optional[float]]
_PRESSURES: dict[MachineCounter, str] = {
    "cpu_pressure_s": "cpu",
    "io_pressure_s": "io",
    "memory_pressure_s": "memory",
}
_GROUP_PRESSURES: dict[MachineCounter, str] = {
    "group_cpu_pressure_s": "cpu",
    "group_io_pressure_s": "io",
    "group_memory_pressure_s": "memory",
}
# Places in a block device's `stat`, which counts milliseconds.
_DISK_TIMES: dict[MachineCounter, int] = {"disk_read_s": 3, "disk_write_s": 7, "disk_busy_s": 9}
_THROTTLING = "cpu0/thermal_throttle/*_throttle_total_time_ms"  # the core's and the package's
_TOTAL_US, _NUMBER = re.compile(r"total=(\d+)"), re.compile(r"(\d+)")
_DIRTY_KB, _LIMIT_HITS = re.compile(r"Dirty: +(\d+)"), re.compile(r"^(?:max )?(\d+)$", re.MULTILINE)


class _Counters:
    """Files of the kernel's, kept open, since opening one costs more than reading it."""

    def __init__(self) -> None:
        self._open: dict[str, int | None] = {}

    def text(self, path: str) -> str:
        """Nothing where the kernel lacks or hides the file."""
        with contextlib.suppress(OSError):
            if path not in self._open:
                self._open[path] = None
                self._open[path] = os.open(path, os.O_RDONLY)
            if (descriptor := self._open[path]) is not None:
                return os.pread(descriptor, 2048, 0).decode(errors="replace")
        return ""

    def number(self, path: str, pattern: re.Pattern[str], unit: float = 1) -> float | None:
        found = pattern.search(self.text(path))
        return int(found[1]) * unit if found else None

    def close(self) -> None:
        for descriptor in filter(None, self._open.values()):
            os.close(descriptor)


def _known(values: list[float | None]) -> list[float]:
    return [value for value in values if value is not None]


class Machine(Periodic):
    def record(self, seconds: Iterator[int]) -> None:
        phase, columns = self.phase, get_args(MachineCounter)
        self._counters, self._threads = _Counters(), Threads()
        self._disk = disks.disk_under(phase.data) if phase.measured_data else None
        self._throttling = list(map(str, Path("/sys/devices/system/cpu").glob(_THROTTLING)))
        self._group: Path | None = None
        with contextlib.closing(self._counters), (phase.job.out / FILE).open("w", 1) as file:
            file.write(",".join(columns) + "\n")
            for _ in seconds:
                values = map((self._of_host() | self._of_servers()).get, columns)
                cells = ("" if value is None else str(round(value, 3)) for value in values)
                file.write(",".join(cells) + "\n")

    def _of_host(self) -> _Row:
        number = self._counters.number
        row: _Row = {"time": now(), "dirty_bytes": number("/proc/meminfo", _DIRTY_KB, 1024)}
        for column, resource in _PRESSURES.items():
            row[column] = number(f"/proc/pressure/{resource}", _TOTAL_US, 1e-6)
        throttled = [number(path, _NUMBER, 1e-3) for path in self._throttling]
        row["throttled_s"] = max(_known(throttled), default=None)
        if self._disk and (disk := self._counters.text(f"{self._disk}/stat").split()):
            row.update({column: int(disk[place]) / 1000 for column, place in _DISK_TIMES.items()})
        return row

    def _of_servers(self) -> _Row:
        sampler, row = self.phase.sampler, _Row()
        servers = [server for server in sampler.servers if server.status is None]
        pids = [pid for server in servers for pid in (server.pid, *server.workers)]
        if pids:
            look = self._threads.look(pids)
            row["threads_running"] = look.running
            row["threads_waiting_for_disk"] = look.waiting_for_disk
            row["busiest_thread_cores"] = look.busiest_cores
            row.update(self._of_group(pids[0]))
        return row

    def _of_group(self, pid: int) -> _Row:
        """Under a limit, the server has a cgroup of its own."""
        if self.phase.processes.confinement and not self._group:
            self._group = cgroups.memory_group_apart(pid)
        if not (group := self._group):
            return {}
        number = self._counters.number
        hits = [number(f"{group}/{name}", _LIMIT_HITS) for name in cgroups.LIMIT_HIT_FILES]
        row: _Row = {"memory_limit_hits": sum(_known(hits))}
        for column, resource in _GROUP_PRESSURES.items():
            row[column] = number(f"{group}/{resource}.pressure", _TOTAL_US, 1e-6)
        return row
