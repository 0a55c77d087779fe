"""A system's directory on a node: its marker, its page cache, and the disk under it."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import procfs
from .changes import Changes, run, write_command
from .errors import Problem

MARKER = ".ycsb-testbed"


def write_json(path: Path, value: object, durable: bool = True) -> None:
    """Readers see the old file or the whole new one."""
    temporary = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with temporary.open("w") as file:
            json.dump(value, file, indent=1)
            file.flush()
            if durable:
                os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def read_json(path: Path) -> Any:
    return json.loads(procfs.text(path) or "null")


def is_foreign(home: Path) -> bool:
    return home.exists() and not (home / MARKER).exists() and (not home.is_dir() or any(home.iterdir()))


def remove(home: Path) -> None:
    if is_foreign(home):
        raise Problem(f"{home} holds files but no {MARKER} marker, so it is not the test-bed's to delete")
    if not home.exists():
        return
    if os.path.ismount(home / "db"):
        raise Problem(f"{home / 'db'} is a mount point. Unmount it first")
    # The marker goes last, so that a removal cut short can be finished.
    for entry in sorted(home.iterdir(), key=lambda entry: entry.name == MARKER):
        shutil.rmtree(entry) if entry.is_dir() and not entry.is_symlink() else entry.unlink()
    with contextlib.suppress(OSError):  # the user may have made it a link or a mount point
        home.rmdir()


def holds_data(home: Path) -> bool:
    """Whether a load would remove a database from here."""
    return (home / MARKER).exists() and ((home / "disk.img").exists() or any(home.glob("db/*")))


def begin_load(home: Path, load: str, results: str, records: int) -> None:
    remove(home)
    home.mkdir(parents=True, exist_ok=True)
    (home / MARKER).touch()
    (home / "db").mkdir()
    marker = {"load": load, "records": records, "results": results, "phases": [load]}
    write_json(home / MARKER, {**marker, "unflushed_in": procfs.boot_id()})


def begin_run(home: Path, load: str, run: str, results: str) -> dict[str, list[str]]:
    """Checks that the database is the load's. Returns what has run on it since, for the exit record."""
    marker = read_json(home / MARKER)
    if problem := unusable(marker, load):
        raise Problem(f"{home} {problem}")
    now_running = {"results": results, "phases": [*marker["phases"], run]}
    write_json(home / MARKER, {**marker, **now_running, "unflushed_in": procfs.boot_id()})
    return {"earlier_runs": marker["phases"][1:], "harmless_runs": marker.get("harmless", [])}


def end_phase(home: Path, took_s: float, wrote: bool) -> None:
    flush(home / "db")
    marker = read_json(home / MARKER)
    runs = marker["phases"][1:]
    if not runs:
        marker["load_s"] = took_s
    elif not wrote:
        marker["harmless"] = [*marker.get("harmless", []), runs[-1]]
    write_json(home / MARKER, {**marker, "unflushed_in": None})


def unusable(marker: dict[str, Any] | None, load: str) -> str | None:
    if not marker:
        return "holds no load"
    if marker["load"] != load:
        return f"now holds another load, that of {marker['results']}"
    if marker["unflushed_in"] not in (None, procfs.boot_id()):
        return "may be damaged: the node restarted before its writes were flushed"
    return None


def _open_files(folder: Path) -> Iterator[int]:
    for parent, _, names in os.walk(folder):
        for name in [*names, "."]:
            try:
                descriptor = os.open(os.path.join(parent, name), os.O_RDONLY | os.O_NONBLOCK)
            except FileNotFoundError:  # compacted away meanwhile
                continue
            try:
                yield descriptor
            finally:
                os.close(descriptor)


def flush(folder: Path) -> None:
    for descriptor in _open_files(folder):
        os.fsync(descriptor)


def evict(folder: Path) -> None:
    for descriptor in _open_files(folder):
        os.fsync(descriptor)
        os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)


def allocated(folder: Path) -> int:
    blocks = 0
    for parent, _, names in os.walk(folder):
        for name in [*names, "."]:
            with contextlib.suppress(FileNotFoundError):  # compacted away meanwhile
                blocks += os.stat(os.path.join(parent, name)).st_blocks
    return blocks * 512


def free_bytes(path: Path) -> int:
    return shutil.disk_usage(procfs.nearest_existing(path)).free


def mount_own_disk(home: Path, size: int, changes: Changes) -> None:
    """Puts `db` on a loop device. Direct I/O keeps the host's page cache from serving its reads."""
    image = home / "disk.img"
    if not image.exists():
        run("fallocate", "--length", str(size), image)
        # Lazy initialisation would write to the disk during the measurement.
        options = f"nodiscard,lazy_itable_init=0,lazy_journal_init=0,root_owner={os.getuid()}:{os.getgid()}"
        run("mkfs.ext4", "-q", "-F", "-b", "4096", "-m", "0", "-i", "131072", "-E", options, image)
    changes.undo_later("sh", "-c", 'losetup -nO NAME -j "$0" | xargs -r losetup -d', image)
    device = run("losetup", "--find", "--show", "--direct-io=on", "--sector-size", "4096", image, root=True)
    if procfs.text(f"/sys/block/{Path(device).name}/loop/dio") != "1":
        raise Problem(f"the file system under {home} does not allow direct I/O. Choose another --workdir")
    changes.undo_later("sh", "-c", '! mountpoint -q "$0" || umount "$0"', home / "db")
    run("mount", "-o", "noatime", device, home / "db", root=True)
    run("rm", "-rf", home / "db" / "lost+found", root=True)


def set_read_ahead(folder: Path, kilobytes: int, changes: Changes) -> None:
    device = procfs.block_device(folder)
    if not device:
        raise Problem(f"{folder} is not on a block device, so its read-ahead cannot be set. Add --set own_disk=true")
    setting = device / "queue/read_ahead_kb"
    if procfs.text(setting) != str(kilobytes):
        changes.undo_later(*write_command(setting, procfs.text(setting)))
        run(*write_command(setting, kilobytes), root=True)
