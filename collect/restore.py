"""Copies a settled load for a run to work on. The load itself is only read."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from . import storage
from .changes import run
from .errors import Problem
from .protocol import Task

if TYPE_CHECKING:
    from .phase import Phase

# A link is followed, or the run would write through it to the load.
_COPY = ["cp", "-RL", "--preserve=mode,timestamps", "--reflink=auto"]


def _copy(phase: Phase, sources: list[str]) -> None:
    command = [*_COPY, *sources, str(phase.home)]
    task = Task(name="restore", title="the copy", kind="helper", command=command, environment={})
    copying = phase.processes.launch(task)
    phase.processes.await_exit(copying)
    if copying.status:
        raise Problem(copying.ending())


def copy_data(phase: Phase, original: Path) -> None:
    _copy(phase, [str(original / "db")])


def copy_load(phase: Phase, original: Path, with_data: bool) -> None:
    copy = phase.home
    if problem := storage.unusable(storage.read_marker(original), phase.spec["load"]):
        raise Problem(f"{original} {problem}")
    storage.remove(copy)
    phase.job.changes.undo_later("rm", "-rf", "--one-file-system", copy, root=False)
    copy.mkdir(exist_ok=True)
    (copy / storage.MARKER).touch()  # first, so that a copy that was cut short can be removed
    (copy / "db").mkdir()
    _copy(phase, [str(each) for each in original.iterdir() if with_data or each.name != "db"])
    if (image := copy / storage.DISK_IMAGE).exists():  # cp leaves holes where the load had blocks
        run("fallocate", "--length", str(image.stat().st_size), image)
    storage.evict(copy)
