"""Whether an engine's library, as its server has loaded it, was built with assertions."""

from __future__ import annotations

import contextlib
import mmap
import os
import re
from collections.abc import Iterable
from pathlib import Path

from . import procfs, storage
from .process_tree import ProcessTree

# Not LMDB, whose own default build keeps its assertions.
_ENGINE = re.compile(
    r" (/(?:.*/)?lib(?:(?:hyper)?leveldb|rocksdb|sqlite3|wiredtiger)(?:-[\d.]+)?\.so[\d.]*)$",
    re.MULTILINE,
)
# What assert() calls, and a function that only WiredTiger's diagnostic builds have.
_SYMBOLS = (b"\0__assert_fail\0", b"\0__wt_debug_page\0")


def _has_assertions(library: str) -> bool:
    with open(library, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
        return any(content.find(symbol) >= 0 for symbol in _SYMBOLS)


def assertions_in(pids: Iterable[int]) -> dict[str, bool]:
    """By the file name of each engine's library that these processes have loaded."""
    found = {}
    for pid in pids:
        for path in set(_ENGINE.findall(procfs.text(f"/proc/{pid}/maps"))):
            with contextlib.suppress(OSError):  # it has just exited
                found[os.path.basename(path)] = _has_assertions(f"/proc/{pid}/root{path}")
    return found


def record(setup: Path, servers: list[ProcessTree]) -> None:
    """Adds to setup.json, once the servers are ready."""
    if found := assertions_in(pid for each in servers for pid in (each.pid, *each.workers)):
        storage.write_json(setup, {**storage.read_json(setup), "assertions": found})
