"""Finds or makes an experiment's folder, and lets one process at a time drive it."""

import contextlib
import fcntl
import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from ycsb_testbed.collect.procfs import nearest_existing
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest
from ycsb_testbed.planning.request import LATEST
from ycsb_testbed.running import controller_state

_LOCK = ".controller"


def current_results(given: Path | None) -> Path | None:
    """The named folder, or that of the experiment that this user drove last, from anywhere."""
    found = given or controller_state.last_results() or (LATEST if LATEST.exists() else None)
    return found.resolve() if found else None


def refuse_overwriting(results: Path) -> None:
    if results.exists() and (not results.is_dir() or any(results.iterdir())):
        raise Refusal(
            f"{results} already holds something, and results are never overwritten. "
            "Name a new --results folder."
        )
    parent = nearest_existing(results)
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise Refusal(f"Cannot make {results}. Name another --results folder.")


def new_folder(manifest: Manifest, given: Path | None) -> Path:
    results = (given or LATEST.with_name(manifest.id)).absolute()
    refuse_overwriting(results)
    results.mkdir(parents=True, exist_ok=True)
    if not given and (LATEST.is_symlink() or not LATEST.exists()):
        LATEST.unlink(missing_ok=True)
        LATEST.symlink_to(results.name)
    return results


def controller_of(results: Path) -> int | None:
    """The process that is driving this experiment. Its lock tells, without /proc too."""
    with contextlib.suppress(FileNotFoundError), (results / _LOCK).open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            holder = json.loads(lock.read() or "null")
            return int(holder["pid"]) if holder else None
    return None


@contextlib.contextmanager
def driving(results: Path, on_queueing: Callable[[], None] | None = None) -> Iterator[None]:
    """Refuses if another process is driving it, or, given `on_queueing`, waits for that."""
    if not os.access(results, os.W_OK):
        remedy = "Make it writable, or work on a copy of it."
        raise Refusal(f"{results} is read-only, and this adds to it. {remedy}")
    with (results / _LOCK).open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if not on_queueing:
                raise Refusal(
                    f"Process {controller_of(results)} is still driving the experiment "
                    f"in {results}. See `testbed status`, or end it with `testbed stop`."
                ) from None
            on_queueing()
            fcntl.flock(lock, fcntl.LOCK_EX)
        lock.truncate(0)
        print(json.dumps({"pid": os.getpid()}), file=lock, flush=True)
        try:
            yield
        finally:
            lock.truncate(0)
