"""Keeps a host from suspending for as long as this process lives, as far as logind permits."""

from __future__ import annotations

import functools
import glob
import os
import subprocess
from typing import NamedTuple

from . import systemd
from .changes import as_root, can_be_root

# A closed lid overrides a lock on sleep. By default, SSH without sudo gets only the last of these.
_LOCKS = ("handle-lid-switch:sleep:idle", "sleep:idle", "idle")


class Inhibitor(NamedTuple):
    locks: str
    process: subprocess.Popen[bytes]


def _inhibit(locks: str, root: bool) -> Inhibitor | None:
    """Its input ends when this process does, however that dies, and that frees the locks."""
    command = ["systemd-inhibit", f"--what={locks}", "--who=ycsb-testbed", "--why=A measurement"]
    command += ["sh", "-c", "echo; read -r _"]
    process = subprocess.Popen(
        as_root(*command) if root else command,
        cwd="/",
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    assert process.stdout
    if process.stdout.readline():
        return Inhibitor(locks, process)
    process.communicate()
    return None


@functools.cache
def hold() -> Inhibitor | None:
    """As root if it can, since logind may ignore the lock of the user who asks for sleep."""
    if not systemd.is_running():
        return None
    root = can_be_root()
    return next(filter(None, (_inhibit(locks, root) for locks in _LOCKS)), None)


def may_suspend() -> bool:
    """Whether this is a laptop whose lid or desktop could put it to sleep during an experiment."""
    is_masked = os.path.realpath("/etc/systemd/system/sleep.target") == os.devnull
    if is_masked or not glob.glob("/sys/class/power_supply/BAT*"):
        return False
    inhibitor = hold()
    return not inhibitor or inhibitor.locks != _LOCKS[0]
