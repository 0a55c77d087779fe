"""What /proc and /sys say of processes and of the host."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .protocol import Mount, Process

TICK = os.sysconf("SC_CLK_TCK")
PAGE = os.sysconf("SC_PAGE_SIZE")
IN_MEMORY = ("tmpfs", "ramfs")
_KERNEL_THREAD = 0x00200000


def text(path: str | Path) -> str:
    """The file's text, or nothing where the kernel lacks or hides it."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read().decode(errors="replace").strip()
    except OSError:
        return ""


def numbers(table: str) -> dict[str, int]:
    """Reads `name value` lines, as in /proc/meminfo, /proc/vmstat and /proc/PID/io."""
    return {row[0].rstrip(":"): int(row[1]) for row in map(str.split, table.splitlines())}


class Stat(NamedTuple):
    name: str
    state: str
    parent: int
    group: int
    in_kernel: bool
    cpu_s: float  # with the children that it has reaped
    reaped_cpu_s: float
    start: int
    rss: int
    minor_faults: int = 0
    major_faults: int = 0  # those that read from a disk


def parse_stat(line: str) -> Stat | None:
    if not line:
        return None
    head, _, tail = line.rpartition(")")
    fields = tail.split()
    return Stat(
        name=head.partition("(")[2],
        state=fields[0],
        parent=int(fields[1]),
        group=int(fields[2]),
        in_kernel=bool(int(fields[6]) & _KERNEL_THREAD),
        cpu_s=sum(map(int, fields[11:15])) / TICK,
        reaped_cpu_s=sum(map(int, fields[13:15])) / TICK,
        start=int(fields[19]),
        rss=int(fields[21]) * PAGE,
        minor_faults=int(fields[7]),
        major_faults=int(fields[9]),
    )


def stat(pid: int) -> Stat | None:
    return parse_stat(text(f"/proc/{pid}/stat"))


def exact_cpu_s(pid: int) -> float:
    """Ticks come in lumps of 10 ms, which in a short look make an idle process seem busy."""
    return time.clock_gettime(~pid << 3 | 2)  # the number that clock_getcpuclockid(3) gives


def processes() -> dict[int, Stat]:
    found = ((int(name), stat(int(name))) for name in os.listdir("/proc") if name.isdigit())
    return {pid: seen for pid, seen in found if seen and not seen.in_kernel}


def disk_bytes(io: str) -> tuple[int, int]:
    """Bytes read and written. What was deleted before it reached the disk does not count."""
    counters = numbers(io)
    written = counters.get("write_bytes", 0) - counters.get("cancelled_write_bytes", 0)
    return counters.get("read_bytes", 0), written


def arguments(pid: int) -> list[str]:
    return text(f"/proc/{pid}/cmdline").split("\0")


def memory_kills() -> int:
    """How many processes the kernel has killed for want of memory."""
    return numbers(text("/proc/vmstat")).get("oom_kill", 0)


def boot_id() -> str:
    return text("/proc/sys/kernel/random/boot_id")


def identity(pid: int) -> Process:
    seen = stat(pid)
    return {"pid": pid, "start": seen.start if seen else None, "boot_id": boot_id()}


def alive(process: Process) -> bool:
    seen = stat(process["pid"])
    if not seen or seen.state == "Z":
        return False
    return seen.start == process["start"] and process["boot_id"] == boot_id()


def await_end(processes: Sequence[Process], at_most_s: float) -> None:
    deadline = time.monotonic() + at_most_s
    while any(map(alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.05)


def nearest_existing(path: Path) -> Path:
    return next(candidate for candidate in (path, *path.parents) if candidate.exists())


def mount_of(path: Path) -> Mount:
    real = nearest_existing(path).resolve()
    best = Mount(mount="", device="", file_system=None, mount_options="")
    for source, point, kind, options, *_ in map(str.split, text("/proc/self/mounts").splitlines()):
        point = point.replace("\\040", " ")
        if real.is_relative_to(point) and len(point) >= len(best["mount"]):
            best = {"mount": point, "device": source, "file_system": kind, "mount_options": options}
    return best
