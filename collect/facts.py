"""The hardware and software of a host, as the manifest and `doctor` give them."""

from __future__ import annotations

import glob
import hashlib
import os
import platform
import re
import resource
import shutil
import time
from pathlib import Path

from . import disks, procfs, storage
from .neighbours import Neighbours
from .protocol import HostFacts, Neighbour


def sha256(path: str | Path) -> str:
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def _find(pattern: str, path: str | Path) -> str | None:
    found = re.search(pattern, procfs.text(path), re.MULTILINE)
    return found[1] if found else None


def _each(pattern: str) -> list[str]:
    return sorted({procfs.text(path) for path in glob.glob(pattern)})


def _java() -> str | None:
    java = shutil.which("java")
    return java and _find(r'^JAVA_VERSION="(.*)"', Path(java).resolve().parents[1] / "release")


def cgroup_version() -> int | None:
    """That of the memory controller, since the two count and reclaim the page cache differently."""
    if _find(r"^\d+:([^:]*\bmemory\b)", "/proc/self/cgroup"):
        return 1
    return 2 if os.path.exists("/sys/fs/cgroup/cgroup.controllers") else None


def host_facts(data: Path) -> HostFacts:
    memory = procfs.numbers(procfs.text("/proc/meminfo"))
    disk, read_ahead = disks.disk_under(data), disks.read_ahead_setting(data)
    governors = _each("/sys/devices/system/cpu/cpu*/cpufreq/scaling_governor")
    return {
        "hostname": platform.node(),
        "boot_id": procfs.boot_id(),
        "os": _find(r'^PRETTY_NAME="(.*)"', "/etc/os-release"),
        "kernel": platform.release(),
        "cpu": _find(r"^model name\s*: (.*)", "/proc/cpuinfo") or platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "host_cores": os.cpu_count() or 1,
        "memory_bytes": memory["MemTotal"] * 1024,
        "swap_bytes": memory["SwapTotal"] * 1024,
        "governor": ",".join(governors) or None,
        "on_battery": "Discharging" in _each("/sys/class/power_supply/BAT*/status"),
        "open_files": resource.getrlimit(resource.RLIMIT_NOFILE)[1],
        "cgroup_version": cgroup_version(),
        "java": _java(),
        "sees_all_io": os.geteuid() == 0,
        **procfs.mount_of(data),
        "rotational": disks.is_rotational(disk) if disk else None,
        "read_ahead_kb": int(procfs.text(read_ahead)) if read_ahead else None,
        "free_bytes": storage.free_bytes(data),
    }


def binary_hashes(patterns: list[list[str]]) -> dict[str, str]:
    """Each pattern is a folder and a glob within it."""
    found = (path for folder, pattern in patterns for path in sorted(Path(folder).glob(pattern)))
    return {path.name: sha256(path) for path in found if path.is_file()}


def busy_neighbours(seconds: float) -> list[Neighbour]:
    neighbours = Neighbours()
    neighbours.scan(procfs.processes())
    time.sleep(seconds)
    neighbours.scan(procfs.processes())
    return neighbours.found()
