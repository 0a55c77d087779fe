"""A system's directory on a node: its marker, and its files in the page cache."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import procfs
from .errors import Problem
from .protocol import Marker

MARKER = ".ycsb-testbed"
DISK_IMAGE = "disk.img"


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
    unmarked = home.exists() and not (home / MARKER).exists()
    return unmarked and (not home.is_dir() or any(home.iterdir()))


def remove(home: Path) -> None:
    if is_foreign(home):
        raise Problem(
            f"{home} holds files but no {MARKER} marker, so it is not the test-bed's to delete"
        )
    if not home.exists():
        return
    if os.path.ismount(home / "db"):
        raise Problem(f"{home / 'db'} is a mount point. Unmount it first")
    # The marker goes last, so that a removal cut short can be finished.
    for entry in sorted(home.iterdir(), key=lambda entry: entry.name == MARKER):
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        else:
            entry.unlink()
    with contextlib.suppress(OSError):  # the user may have made it a link or a mount point
        home.rmdir()


def read_marker(home: Path) -> Marker | None:
    marker: Marker | None = read_json(home / MARKER)
    return marker


def holds_data(home: Path) -> bool:
    """Whether a load would remove a database from here."""
    return (home / MARKER).exists() and ((home / DISK_IMAGE).exists() or any(home.glob("db/*")))


def begin_load(home: Path, load: str, results: str, records: int) -> None:
    remove(home)
    home.mkdir(parents=True, exist_ok=True)
    (home / MARKER).touch()
    (home / "db").mkdir()
    boot = procfs.boot_id()
    marker = Marker(load=load, records=records, results=results, phases=[load], unflushed_in=boot)
    write_json(home / MARKER, marker)


def begin_run(home: Path, load: str, run: str, results: str) -> Marker:
    """Checks that the database is the load's. Returns its marker as it was."""
    marker = read_marker(home)
    if problem := unusable(marker, load):
        raise Problem(f"{home} {problem}")
    assert marker
    now_running = {"results": results, "phases": [*marker["phases"], run]}
    write_json(home / MARKER, {**marker, **now_running, "unflushed_in": procfs.boot_id()})
    return marker


def end_phase(home: Path, took_s: float, wrote: bool, cut_short: bool) -> None:
    flush(home / "db")
    marker = read_marker(home)
    assert marker
    runs = marker["phases"][1:]
    if not runs:
        marker["load_s"], marker["cut_short"] = took_s, cut_short
    elif not wrote:
        marker["harmless"] = [*marker.get("harmless", []), runs[-1]]
    write_json(home / MARKER, {**marker, "unflushed_in": None})


def unusable(marker: Marker | None, load: str) -> str | None:
    if not marker:
        return "holds no load"
    if marker["load"] != load:
        return f"now holds another load, that of {marker['results']}"
    if marker["unflushed_in"] not in (None, procfs.boot_id()):
        return "may be damaged: the node restarted before its writes were flushed"
    return None


def _open_files(folder: Path) -> Iterator[int]:
    for parent, _, names in os.walk(folder):
        # A server may keep its socket or a pipe here, and those cannot be flushed.
        for path in [*filter(Path.is_file, map(Path(parent).joinpath, names)), Path(parent)]:
            try:
                descriptor = os.open(path, os.O_RDONLY)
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
