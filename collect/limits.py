"""Memory and read-IOPS limits on the server, through cgroups."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

from . import procfs
from .changes import Changes, run, write_command
from .errors import Problem

_ROOT = Path("/sys/fs/cgroup")
_OWN_V2 = '"/sys/fs/cgroup$(sed -n "s/^0:://p" /proc/self/cgroup)"'
_REMEDY = (
    "Connect as root (ansible_user=root, or sudo on this machine), or on a systemd host with cgroup v2 run "
    "`sudo loginctl enable-linger $USER`, which is enough for a memory limit"
)


def _own_groups() -> dict[str, str]:
    """Our cgroup by v1 controller. That of v2 is under the empty name."""
    rows = (line.split(":", 2) for line in procfs.text("/proc/self/cgroup").splitlines())
    return {name: path.lstrip("/") for _, names, path in rows for name in names.split(",")}


def _child_group(parent: Path, values: dict[str, object], changes: Changes) -> list[str]:
    group = parent / f"ycsb-testbed-{os.getpid()}"
    root = not os.access(parent, os.W_OK)
    run("mkdir", group, root=root)
    changes.undo_later("rmdir", group, root=root)
    run("chown", "-R", str(os.getuid()), group, root=root)
    for name, value in values.items():
        # The swap files are absent where the kernel does not account for swap.
        if (group / name).exists() or not ("memsw" in name or ".swap." in name):
            run(*write_command(group / name, value))
    return ["sh", "-c", 'echo $$ > "$0" && exec "$@"', str(group / "cgroup.procs")]


def _v1(memory: int | None, iops: int | None, device: str, changes: Changes) -> list[str]:
    own, wrapper = _own_groups(), list[str]()
    if memory:
        values = {"memory.limit_in_bytes": memory, "memory.memsw.limit_in_bytes": memory, "memory.swappiness": 0}
        wrapper += _child_group(_ROOT / "memory" / own["memory"], {**values}, changes)
    if iops:
        throttle = {"blkio.throttle.read_iops_device": f"{device} {iops}"}
        wrapper += _child_group(_ROOT / "blkio" / own.get("blkio", ""), {**throttle}, changes)
    return wrapper


def _v2(memory: int | None, iops: int | None, device: str, changes: Changes) -> list[str]:
    if Path("/run/systemd/system").exists():
        wrapper = ["systemd-run", "--scope", "--quiet", "--collect", *(["--user"] if os.geteuid() else [])]
        wrapper += ["-p", f"MemoryMax={memory}", "-p", "MemorySwapMax=0"] if memory else []
        wrapper += ["-p", f"IOReadIOPSMax=/dev/block/{device} {iops}"] if iops else []
    else:
        parent = _ROOT / _own_groups()[""]
        values: dict[str, object] = {"memory.max": memory, "memory.swap.max": 0} if memory else {}
        values.update({"io.max": f"{device} riops={iops}"} if iops else {})
        for controller in {name.partition(".")[0] for name in values}:
            if controller not in procfs.text(parent / "cgroup.subtree_control").split():
                run(*write_command(parent / "cgroup.subtree_control", f"+{controller}"))
                changes.undo_later(*write_command(parent / "cgroup.subtree_control", f"-{controller}"), root=False)
        wrapper = _child_group(parent, values, changes)
    # systemd accepts a limit whose controller was not delegated, and ignores it. So look from the inside.
    inside = run(*wrapper, "sh", "-c", f"cd {_OWN_V2} && cat memory.max io.max || true").split()
    if (memory and str(memory - memory % procfs.PAGE) not in inside) or (iops and f"riops={iops}" not in inside):
        raise Problem("the cgroup was made, but its controller is not delegated to this user")
    return wrapper


def confine(memory: int | None, iops: int | None, data: Path, changes: Changes) -> list[str]:
    """The words to put before a command so that it runs under the limits, or does not run."""
    if not (memory or iops):
        return []
    disk = procfs.block_device(data)
    try:
        if iops and not disk:
            raise Problem(f"{data} is not on a block device")
        device = procfs.text(disk / "dev") if disk else ""
        wrapper = (_v1 if "memory" in _own_groups() else _v2)(memory, iops, device, changes)
        run(*wrapper, "true")
    except Problem as problem:
        raise Problem(f"the limit cannot be enforced here: {problem}. {_REMEDY}") from problem
    return wrapper


def try_out(memory: int | None, iops: int | None, data: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        changes = Changes(Path(folder, "undo"))
        try:
            confine(memory, iops, Path(data), changes)
        finally:
            changes.undo()
