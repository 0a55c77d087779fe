"""What in a system's folder the test-bed made, and so may remove."""

from __future__ import annotations

import os
from pathlib import Path

from .protocol import Marker

MARKER = ".ycsb-testbed"
LEDGER = f"{MARKER}.keys"
DISK_IMAGE, SERVED_IMAGE = "disk.img", "disk.model"
_LAYOUT = (MARKER, LEDGER, DISK_IMAGE, SERVED_IMAGE, "db", "coordinator")


def entries(home: Path) -> list[str]:
    """Those of the folder and of its data folder, as paths from the first."""
    return sorted(str(path.relative_to(home)) for glob in ("*", "db/*") for path in home.glob(glob))


def has_data(home: Path) -> bool:
    return (home / DISK_IMAGE).exists() or any(home.glob("db/*"))


def is_set_aside(home: Path, marker: Marker | None) -> bool:
    """Whether somebody moved or copied it here."""
    if not marker:
        return False
    if "folder" in marker:
        return marker["folder"] != home.name
    # An earlier release did not note the name. It kept a load under a label, which has no dot.
    return "." in home.name and (has_data(home) or not home.name.endswith(".coordinator"))


def _holds_a_database_or_a_mount(path: Path) -> bool:
    if path.is_symlink():
        return False
    return any(MARKER in files or os.path.ismount(folder) for folder, _, files in os.walk(path))


def others(home: Path, marker: Marker | None) -> list[str]:
    """The entries that the test-bed did not make."""
    made = set(marker.get("made", [])) if marker else set()
    known_others = marker.get("others", []) if marker else []
    # Until a phase has closed the database, the engine's files are not all listed.
    is_listed = marker and "made" in marker and not marker["unflushed_in"]

    def is_ours(name: str) -> bool:
        if name.startswith("db/") and not is_listed:
            return name not in known_others
        return name in made or name in _LAYOUT or name.startswith(f".{MARKER}.")

    return [
        name
        for name in entries(home)
        if name != "db" and (not is_ours(name) or _holds_a_database_or_a_mount(home / name))
    ]


def obstacle(home: Path, marker: Marker | None) -> str | None:
    """Why no new database can be made here."""
    if home.exists() and not (home / MARKER).exists():
        is_empty = home.is_dir() and not any(home.iterdir())
        return None if is_empty else _not_ours(home, "files (it has no marker)")
    if is_set_aside(home, marker):
        return _not_ours(home, "a database that was moved or copied there")
    # A copy goes as a whole. Elsewhere only the engine would meet them, and count them as its own.
    is_copy = home.name.endswith(".copy")
    if found := [name for name in others(home, marker) if is_copy or name.startswith("db/")]:
        return _not_ours(home, ", ".join(found[:5]))
    return None


def _not_ours(home: Path, what: str) -> str:
    return (
        f"{home} holds {what}, which the test-bed did not put there and will not delete. "
        "Move that away, or choose another --workdir"
    )
