"""A system's directory on a node: its marker, and its files in the page cache."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import ownership, procfs
from .errors import Problem
from .ownership import DISK_IMAGE as DISK_IMAGE
from .ownership import MARKER as MARKER
from .protocol import Marker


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
        if durable:  # or a reset could bring the old file back
            folder = os.open(path.parent, os.O_RDONLY)
            os.fsync(folder)
            os.close(folder)
    finally:
        temporary.unlink(missing_ok=True)


def read_json(path: Path) -> Any:
    return json.loads(procfs.text(path) or "null")


def read_unflushed(path: Path) -> Any:
    """What was not written durably. A reset can leave any part of it, or zeros."""
    try:
        return read_json(path)
    except json.JSONDecodeError:
        return None


def remove(home: Path) -> None:
    """Removes what the test-bed made there, and leaves the rest."""
    marker = read_marker(home)
    if not (home / MARKER).exists() or ownership.is_set_aside(home, marker):
        return
    data, others = home / "db", ownership.others(home, marker)
    if os.path.ismount(data):
        raise Problem(f"{data} is a mount point. Unmount it first")
    if data.is_symlink():
        data.unlink()
    for entry in (home / name for name in ownership.entries(home) if name not in others):
        if entry.is_dir() and not entry.is_symlink():
            if entry != data:
                shutil.rmtree(entry)
        elif entry != home / MARKER:
            entry.unlink()
    if data.exists() and not any(data.iterdir()):
        data.rmdir()
    # The marker goes last, so that a removal cut short can be finished.
    if data.exists() or ownership.entries(home) == [MARKER]:
        (home / MARKER).unlink()
    else:  # the next load can use the folder, beside what is left
        (home / MARKER).write_text("")
    with contextlib.suppress(OSError):  # the user may have made it a link or a mount point
        home.rmdir()


def make_home(home: Path) -> None:
    """With an empty data folder, in place of the test-bed's earlier database."""
    if problem := ownership.obstacle(home, read_marker(home)):
        raise Problem(problem)
    remove(home)
    home.mkdir(parents=True, exist_ok=True)
    (home / MARKER).touch()
    (home / "db").mkdir()


def read_marker(home: Path) -> Marker | None:
    marker: Marker | None = read_json(home / MARKER)
    return marker


def holds_data(home: Path) -> bool:
    """Whether a load would remove a database from here."""
    return (home / MARKER).exists() and ownership.has_data(home)


def begin_load(home: Path, load: str, results: str, records: int) -> None:
    make_home(home)
    marker = Marker(
        load=load,
        records=records,
        results=results,
        phases=[load],
        unflushed_in=procfs.boot_id(),
        folder=home.name,
        others=ownership.others(home, None),
    )
    write_json(home / MARKER, marker)


def begin_run(home: Path, load: str, run: str, results: str) -> Marker:
    """Checks that the database is the load's. Returns its marker as it was."""
    marker = read_marker(home)
    if problem := unusable(marker, load):
        raise Problem(f"{home} {problem}")
    assert marker
    others = ownership.others(home, marker)
    now_running = {"results": results, "phases": [*marker["phases"], run], "others": others}
    write_json(home / MARKER, {**marker, **now_running, "unflushed_in": procfs.boot_id()})
    return marker


def end_phase(home: Path, took_s: float, wrote: bool, cut_short: bool, is_shipped: bool) -> None:
    flush(home / "db")
    marker = read_marker(home)
    assert marker
    # No shipped system writes beside its data. A user's own may, since it is started there.
    others = marker["others"] + (ownership.others(home, marker) if is_shipped else [])
    marker["made"] = [name for name in ownership.entries(home) if name not in others]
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
    blocks = folder.lstat().st_blocks if folder.is_file() else 0
    for parent, _, names in os.walk(folder):
        for name in [*names, "."]:
            with contextlib.suppress(FileNotFoundError):  # compacted away meanwhile
                blocks += os.stat(os.path.join(parent, name)).st_blocks
    return blocks * 512


def free_bytes(path: Path) -> int:
    return shutil.disk_usage(procfs.nearest_existing(path)).free
