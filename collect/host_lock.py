"""The lock on a host: whoever works for an experiment holds an abstract socket named after it.

The kernel drops the name when its holder dies, so there is no stale lock, and every user and work
directory sees it.
"""

from __future__ import annotations

import os
import socket
from pathlib import Path

from . import procfs
from .errors import Problem

_PREFIX = "ycsb-testbed/"
_held: dict[str, socket.socket] = {}


def holders() -> list[tuple[str, int]]:
    """The experiment and process id of each holder."""
    names = (
        line.partition(f" @{_PREFIX}")[2] for line in procfs.text("/proc/net/unix").splitlines()
    )
    return [(name.rpartition("/")[0], int(name.rpartition("/")[2])) for name in names if name]


def experiment_of(lock: str) -> str:
    """Each copy of a results folder has a lock of its own."""
    return lock.partition("~")[0]


def job_folders() -> list[Path]:
    """The folders of the phases that are running on this host."""
    commands = (procfs.arguments(pid) for _, pid in holders())
    return [
        Path(word).parent
        for command in commands
        for word in command[1:3]
        if word.endswith("/testbed-agent.zip")
    ]


def claim(experiment: str) -> None:
    # Taking the name before looking for others means that two newcomers cannot both pass.
    if experiment not in _held:
        _held[experiment] = socket.socket(socket.AF_UNIX)
        _held[experiment].bind(f"\0{_PREFIX}{experiment}/{os.getpid()}")
    for other, _ in holders():
        if other != experiment:
            _held.pop(experiment).close()
            name = experiment_of(other)
            copy = ", from another copy of its results folder," * (
                name == experiment_of(experiment)
            )
            raise Problem(
                f"experiment {name}{copy} is using this host. Wait for it, or end it with "
                "`testbed stop`"
            )
