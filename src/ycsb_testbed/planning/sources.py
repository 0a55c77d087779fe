"""The sources that nodes build. Each goes into a folder named after its content."""

import functools
import hashlib
import json
import os
from pathlib import Path

from ycsb_testbed import ASSETS

_NOT_SOURCE = {"build", "target", "__pycache__"}


@functools.cache
def files_of(name: str) -> dict[str, str]:
    folder = ASSETS / name
    files = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file()]
    wanted = [path for path in files if _NOT_SOURCE.isdisjoint(path.parts)]
    return {str(path): (folder / path).read_text("utf-8") for path in wanted}


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]


@functools.cache
def folder_of(cache: str, name: str) -> str:
    return f"{cache}/{name}-{digest(files_of(name))}"


def controllers_cache() -> str:
    """A controller that is also a node has one folder for both, by default."""
    return str(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "ycsb-testbed"))


def kvnode_build(cache: str, install: str) -> str:
    return f"{folder_of(cache, 'kvnode')}/build/{install}"


def ycsb_build(cache: str, maven_profile: str) -> str:
    return f"{folder_of(cache, 'bindings')}/build/{maven_profile or 'core'}"


def program(cache: str, name: str) -> str:
    """One that a condition runs."""
    return f"{folder_of(cache, name)}/build/{name}"


def prefix_link(cache: str, install: str) -> str:
    return f"{cache}/prefixes/{install}"


def release(cache: str, name: str) -> str:
    return f"{cache}/releases/{name}"


def tools(cache: str, install: str) -> str:
    """Where a system's own role may install things."""
    return f"{cache}/tools/{install}"
