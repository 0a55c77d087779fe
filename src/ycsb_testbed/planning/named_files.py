"""Finds the files that a workload names."""

import os
import re
from pathlib import Path


def candidates(name: str, place: str) -> tuple[list[str], list[Path]]:
    """Where it may be, and where it is: beside the file that names it, or in the current folder."""
    folders = (Path(place.rpartition(", line ")[0]).parent, Path())
    tried = dict.fromkeys(os.path.abspath(folder / os.path.expanduser(name)) for folder in folders)
    return list(tried), [Path(path) for path in tried if os.path.isfile(path)]


def kept_name(path: Path, digest: str) -> str:
    """It changes with the content, and serves as a file's name in any locale."""
    return re.sub(r"[^\w.-]+", "-", f"{path.stem[:80]}-{digest}", flags=re.ASCII)
