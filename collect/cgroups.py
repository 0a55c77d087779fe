"""Memory and read-IOPS limits on the server, through cgroups."""

from __future__ import annotations

import os
import pwd
import tempfile
from pathlib import Path

from . import facts, procfs
from .changes import Changes, run, write_command
from .errors import Problem

_ROOT = Path("/sys/fs/cgroup")
_OWN_V2 = '"/sys/fs/cgroup$(sed -n "s/^0:://p" /proc/self/cgroup)"'
_REMEDY = (
    "Connect as root, or as a user with sudo without a password. With systemd and cgroup v2, "
    "`sudo loginctl enable-linger $USER` is enough for a memory limit"
)
_REMEDY_FOR_ROOT = "It needs a host or virtual machine, not a container, with the memory and I/O cgroup controllers on"


def _own_groups() -> dict[str, str]:
    """Our cgroup by v1 controller. That of v2 is under the empty name."""
    rows = (line.split(":", 2) for line in procfs.text("/proc/self/cgroup").splitlines())
    return {name: path.lstrip("/") for _, names, path in rows for name in names.split(",")}


def _join(group: Path, root: bool = False) -> list[str]:
    # Only the move is left to sudo. A command under sudo would get another pid, and outlive the agent.
    move = 'echo $$ | sudo -n tee "$0" > /dev/null' if root and os.geteuid() else 'echo $$ > "$0"'
    return ["sh", "-c", f'{move} && exec "$@"', str(group / "cgroup.procs")]


def _child_group(parent: Path, values: dict[str, object], changes: Changes) -> Path:
    group = parent / f"ycsb-testbed-{os.getpid()}"
    root = not os.access(parent, os.W_OK)
    run("mkdir", group, root=root)
    changes.undo_later("rmdir", group, root=root)
    run("chown", "-R", str(os.getuid()), group, root=root)
    for name, value in values.items():
        # The swap files are absent where the kernel does not account for swap.
        if (group / name).exists() or not ("memsw" in name or ".swap." in name):
            run(*write_command(group / name, value))
    return group


def _v1(memory: int | None, iops: int | None, device: str, changes: Changes) -> list[str]:
    own, wrapper = _own_groups(), list[str]()
    if memory:
        values = {"memory.limit_in_bytes": memory, "memory.memsw.limit_in_bytes": memory, "memory.swappiness": 0}
        wrapper += _join(_child_group(_ROOT / "memory" / own["memory"], {**values}, changes))
    if iops:
        throttle = {"blkio.throttle.read_iops_device": f"{device} {iops}"}
        wrapper += _join(_child_group(_ROOT / "blkio" / own.get("blkio", ""), {**throttle}, changes))
    return wrapper


def _system_unit(properties: list[str], changes: Changes) -> list[str]:
    """An idle service holds the cgroup. systemd may switch off the controllers of one made behind its back."""
    unit = f"ycsb-testbed-{os.getpid()}.service"
    run("systemd-run", "--collect", "--unit", unit, "-p", "Delegate=yes", *properties, "sleep", "infinity", root=True)
    changes.undo_later("systemctl", "stop", unit)
    return _join(_ROOT / "system.slice" / unit, root=True)


def _user_scope(properties: list[str]) -> list[str]:
    uid = os.getuid()
    # A login keeps the user's systemd up for as long as the agent is in it, even after SSH has gone.
    logged_in = f"/user-{uid}.slice/" in _own_groups()[""]
    if not (logged_in or Path("/var/lib/systemd/linger", pwd.getpwuid(uid).pw_name).exists()):
        raise Problem("this is not a systemd login, and the user does not linger")
    wrapper = ["env", f"XDG_RUNTIME_DIR=/run/user/{uid}", "systemd-run", "--user", "--scope", "--quiet", "--collect"]
    # Newer versions may replace variables in the server's arguments, and older ones lack the option.
    literal = ["--expand-environment=no"] if "--expand-environment" in run("systemd-run", "--help") else []
    return [*wrapper, *literal, *properties]


def _v2(memory: int | None, iops: int | None, device: str, changes: Changes) -> list[str]:
    if Path("/run/systemd/system").exists():
        properties = ["-p", f"MemoryMax={memory}", "-p", "MemorySwapMax=0"] if memory else []
        properties += ["-p", f"IOReadIOPSMax=/dev/block/{device} {iops}"] if iops else []
        wrapper = _system_unit(properties, changes) if facts.can_be_root() else _user_scope(properties)
    else:
        values: dict[str, object] = {"memory.max": memory, "memory.swap.max": 0} if memory else {}
        values.update({"io.max": f"{device} riops={iops}"} if iops else {})
        # At the top, because no other group may both hold a process, as ours does, and limit its children.
        enabled = _ROOT / "cgroup.subtree_control"
        for controller in {name.partition(".")[0] for name in values} - set(procfs.text(enabled).split()):
            run(*write_command(enabled, f"+{controller}"), root=True)
            changes.undo_later(*write_command(enabled, f"-{controller}"))
        wrapper = _join(_child_group(_ROOT, values, changes), root=True)
    # systemd accepts a limit whose controller was not delegated, and ignores it. So look from the inside.
    inside = run(*wrapper, "sh", "-c", f"cd {_OWN_V2} && cat memory.max io.max || true").split()
    if (memory and str(memory - memory % procfs.PAGE) not in inside) or (iops and f"riops={iops}" not in inside):
        raise Problem("the cgroup was made, but its controller is off, or not delegated to this user")
    return wrapper


def confine(memory: int | None, iops: int | None, data: Path, changes: Changes) -> list[str]:
    """The words to put before a command so that it runs under the limits, or does not run."""
    if not (memory or iops):
        return []
    disk = procfs.block_device(data)
    if iops and not disk:
        raise Problem(f"the limit cannot be enforced here: {data} is not on a block device. Add --set own_disk=true")
    try:
        device = procfs.text(disk / "dev") if disk else ""
        wrapper = (_v1 if facts.cgroup_version() == 1 else _v2)(memory, iops, device, changes)
        run(*wrapper, "true")
    except Problem as problem:
        remedy = _REMEDY_FOR_ROOT if facts.can_be_root() else _REMEDY
        raise Problem(f"the limit cannot be enforced here: {problem}. {remedy}") from problem
    return wrapper


def try_out(memory: int | None, iops: int | None, data: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        changes = Changes(Path(folder, "undo"))
        try:
            confine(memory, iops, Path(data), changes)
        finally:
            changes.undo()
