"""`disk_model`: puts a modelled hard disk between `own_disk`'s loop device and its image."""

from __future__ import annotations

import fcntl
import os
from pathlib import Path
from typing import NamedTuple

from .. import procfs, storage
from ..changes import UNMOUNT, is_installed, run
from ..errors import Problem
from ..ownership import SERVED_IMAGE
from ..protocol import JobSpec
from .condition import Condition, Site, require_root
from .own_disk import allocate, make_ext4

TIMEKEEPING = "disk-model.out"  # CSV, as diskmodel/main.cc prints it
_XFS_LOG_BYTES, _SMALLEST_XFS_BYTES = 64 << 20, 320 << 20


class Model(NamedTuple):
    program: str
    size: int
    spread: int


def _make_xfs(image: Path, size: int) -> None:
    allocate(image, max(size + _XFS_LOG_BYTES, _SMALLEST_XFS_BYTES))
    run("mkfs.xfs", "-q", "-K", "-s", "size=4096", image)


def _was_killed(home: Path) -> bool:
    """A model holds a lock on its image, and removes the served one if it ends in good order."""
    if not os.path.lexists(home / SERVED_IMAGE):
        return False
    with (home / storage.DISK_IMAGE).open() as image:
        try:
            fcntl.flock(image, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return os.path.lexists(home / SERVED_IMAGE)  # unless it has just ended


def _refuse_lost_writes(home: Path) -> None:
    if _was_killed(home):
        raise Problem(
            f"{home} may be damaged: its disk model was killed, which loses writes as a power cut "
            "does. Run `testbed load` again"
        )


class DiskModel(Condition[Model]):
    name = "disk_model"
    of_the_disk = fixed_by_load = True
    needs = "root, FUSE, loop devices and a --workdir on a disk"
    program = "diskmodel"
    packages = {
        "g++": "g++",
        "make": "make",
        "pkg-config": "pkg-config",
        "libfuse3-dev": None,
        "xfsprogs": None,
    }

    def asked(self, spec: JobSpec) -> Model | None:
        if not spec["settings"].get(self.name):
            return None
        return Model(spec["programs"][self.program], spec["own_disk_bytes"] or 0, spec["scale"])

    def check_host(self, workdir: Path) -> None:
        require_root()
        for device, module in (("/dev/fuse", "fuse"), ("/dev/loop-control", "loop")):
            if not os.path.exists(device):
                raise Problem(
                    f"the disk model needs {device}. Run `sudo modprobe {module}`, on a host or "
                    "virtual machine and not in a container"
                )
        if procfs.mount_of(workdir)["file_system"] in procfs.IN_MEMORY:
            raise Problem(
                f"the disk model's image would fill the memory that holds {workdir}. Choose a "
                "--workdir on an SSD"
            )

    def check(self, model: Model, spec: JobSpec) -> None:
        home = Path(spec["home"])
        marker = storage.read_marker(home)
        if spec["kind"] != "load" and marker and marker["load"] == spec["load"]:
            _refuse_lost_writes(home)

    def apply(self, model: Model, site: Site) -> None:
        _refuse_lost_writes(site.home)
        if not os.path.exists(model.program):
            raise Problem("the disk model is not built. Run provision.yml with these settings")
        image, served = site.image, site.home / SERVED_IMAGE
        if not image.exists() and is_installed("mkfs.xfs"):
            _make_xfs(image, model.size)
        elif not image.exists():
            make_ext4(image, model.size)
        # Waits until the model has ended, which it does once it is unmounted.
        site.changes.undo_later("flock", "--wait", "60", image, "true")
        site.changes.undo_later("sh", "-c", UNMOUNT, served, "--lazy")
        command = [model.program, str(image), str(served), str(model.spread)]
        site.processes.start("disk-model", "the disk model", command)
        site.image = served
