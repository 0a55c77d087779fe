"""Puts a command under limits, in cgroup v1 or v2, with systemd or without."""

from __future__ import annotations

import os
import shlex
import tempfile
from pathlib import Path
from typing import NamedTuple

from . import procfs, systemd
from .changes import Changes, can_be_root, run, write_command
from .errors import Problem

# These count the times that a cgroup met its memory limit: two in v1, and one in v2.
LIMIT_HIT_FILES = ("memory.failcnt", "memory.memsw.failcnt", "memory.events")
_ROOT = Path("/sys/fs/cgroup")
_OWN_V2 = '"/sys/fs/cgroup$(sed -n "s/^0:://p" /proc/self/cgroup)"'
_REMEDY = (
    "Connect as root, or as a user with sudo without a password. With systemd and cgroup v2, "
    "`sudo loginctl enable-linger $USER` is enough for a memory limit"
)
_REMEDY_FOR_ROOT = (
    "It needs a host or virtual machine, not a container, with the memory and I/O cgroup "
    "controllers on"
)


class Limit(NamedTuple):
    """One limit, in each of the ways in which it may have to be said."""

    v1_controller: str
    v1_files: dict[str, object]
    v2_files: dict[str, object]
    systemd_properties: list[str]
    v2_proof: str  # a word that its v2 files show once it is in force


def _own_groups(pid: int | str = "self") -> dict[str, str]:
    """A process's cgroup by v1 controller. That of v2 is under the empty name."""
    rows = (line.split(":", 2) for line in procfs.text(f"/proc/{pid}/cgroup").splitlines())
    return {name: path.lstrip("/") for _, names, path in rows for name in names.split(",")}


def memory_group_apart(pid: int) -> Path | None:
    """The cgroup that accounts for a process's memory, unless that is ours too."""
    ours, its = _own_groups(), _own_groups(pid)
    controller = "memory" if "memory" in ours else ""
    path = its.get(controller)
    return _ROOT / controller / path if path and path != ours.get(controller) else None


def _join(group: Path, root: bool = False) -> list[str]:
    # Only the move is left to sudo. A command under sudo would get another pid, and outlive us.
    by_sudo = root and os.geteuid()
    move = 'echo $$ | sudo -n tee "$0" > /dev/null' if by_sudo else 'echo $$ > "$0"'
    return ["sh", "-c", f'{move} && exec "$@"', str(group / "cgroup.procs")]


def _child_group(parent: Path, files: dict[str, object], changes: Changes) -> Path:
    group = parent / f"ycsb-testbed-{os.getpid()}"
    root = not os.access(parent, os.W_OK)
    run("mkdir", group, root=root)
    changes.undo_later("rmdir", group, root=root)
    run("chown", "-R", str(os.getuid()), group, root=root)
    for name, value in files.items():
        # The swap files are absent where the kernel does not account for swap.
        if (group / name).exists() or not ("memsw" in name or ".swap." in name):
            run(*write_command(group / name, value))
    return group


def _v1(limits: list[Limit], changes: Changes) -> list[str]:
    own, wrapper = _own_groups(), []
    for limit in limits:
        parent = _ROOT / limit.v1_controller / own.get(limit.v1_controller, "")
        wrapper += _join(_child_group(parent, limit.v1_files, changes))
    return wrapper


def _system_unit(properties: list[str], changes: Changes) -> list[str]:
    """An idle service holds the cgroup.

    systemd may switch off the controllers of one that was made behind its back.
    """
    unit = f"ycsb-testbed-{os.getpid()}.service"
    options = ["--collect", "--unit", unit, "-p", "Delegate=yes", *properties]
    run("systemd-run", *options, "sleep", "infinity", root=True)
    changes.undo_later("systemctl", "stop", unit)
    return _join(_ROOT / "system.slice" / unit, root=True)


def _user_scope(properties: list[str]) -> list[str]:
    # A login keeps the user's systemd up for as long as the agent is in it, even without SSH.
    logged_in = f"/user-{os.getuid()}.slice/" in _own_groups()[""]
    if not (logged_in or systemd.user_lingers()):
        raise Problem("this is not a systemd login, and the user does not linger")
    return systemd.in_user_scope(*properties)


def _top_group(files: dict[str, object], changes: Changes) -> list[str]:
    """No other group may both hold a process, as ours does, and limit its children."""
    enabled = _ROOT / "cgroup.subtree_control"
    controllers = {name.partition(".")[0] for name in files}
    for controller in controllers - set(procfs.text(enabled).split()):
        run(*write_command(enabled, f"+{controller}"), root=True)
        changes.undo_later(*write_command(enabled, f"-{controller}"))
    return _join(_child_group(_ROOT, files, changes), root=True)


def _v2(limits: list[Limit], changes: Changes) -> list[str]:
    files = {name: value for limit in limits for name, value in limit.v2_files.items()}
    assignments = [each for limit in limits for each in limit.systemd_properties]
    properties = [word for assignment in assignments for word in ("-p", assignment)]
    if not systemd.is_running():
        wrapper = _top_group(files, changes)
    elif can_be_root():
        wrapper = _system_unit(properties, changes)
    else:
        wrapper = _user_scope(properties)
    # systemd accepts a limit whose controller was not delegated, and ignores it.
    shown = run(*wrapper, "sh", "-c", f"cd {_OWN_V2} && cat {shlex.join(files)} || true").split()
    if any(limit.v2_proof not in shown for limit in limits):
        raise Problem(
            "the cgroup was made, but its controller is off, or not delegated to this user"
        )
    return wrapper


def confine(limits: list[Limit], changes: Changes) -> list[str]:
    """The words to put before a command so that it runs under the limits, or does not run."""
    if not limits:
        return []
    try:
        wrapper = (_v1 if "memory" in _own_groups() else _v2)(limits, changes)
        run(*wrapper, "true")
    except Problem as problem:
        remedy = _REMEDY_FOR_ROOT if can_be_root() else _REMEDY
        raise Problem(f"the limit cannot be enforced here: {problem}. {remedy}") from problem
    return wrapper


def try_out(limit: Limit) -> None:
    with tempfile.TemporaryDirectory() as folder:
        changes = Changes(Path(folder, "undo"))
        try:
            confine([limit], changes)
        finally:
            changes.undo()
