"""`own_disk`: keeps the data on a loop device.

Direct I/O keeps the host's page cache from serving its reads.
"""

from __future__ import annotations

import os
from pathlib import Path

from .. import procfs
from ..changes import UNMOUNT, run
from ..errors import Problem
from ..protocol import JobSpec
from .condition import Condition, Site, require_root

_SECTOR_BYTES = 4096
_DETACH = 'losetup -nO NAME -j "$0" | xargs -r losetup -d'


def allocate(image: Path, size: int) -> None:
    """In whole sectors. The kernel logs an I/O error for each look at part of one."""
    run("fallocate", "--length", str(size + -size % _SECTOR_BYTES), image)


def make_ext4(image: Path, size: int) -> None:
    allocate(image, size)
    # Lazy initialisation would write to the disk during the measurement.
    options = "nodiscard,lazy_itable_init=0,lazy_journal_init=0"
    run("mkfs.ext4", "-q", "-F", "-b", "4096", "-m", "0", "-i", "131072", "-E", options, image)


class OwnDisk(Condition[int]):
    name = "own_disk"
    of_the_disk = fixed_by_load = True
    needs = "root"

    def asked(self, spec: JobSpec) -> int | None:
        return spec["own_disk_bytes"]

    def check_host(self, workdir: Path) -> None:
        require_root()

    def apply(self, size: int, site: Site) -> None:
        image = site.image
        if not image.exists():
            make_ext4(image, size)
        site.changes.undo_later("sh", "-c", _DETACH, image)
        options = ["--find", "--show", "--direct-io=on", "--sector-size", str(_SECTOR_BYTES)]
        # An earlier release's image may end in part of a sector, which its file system never used.
        whole = image.stat().st_size // _SECTOR_BYTES * _SECTOR_BYTES
        device = run("losetup", *options, "--sizelimit", str(whole), image, root=True)
        if procfs.text(f"/sys/block/{Path(device).name}/loop/dio") != "1":
            raise Problem(
                f"the file system under {site.home} does not allow direct I/O. Choose another "
                "--workdir"
            )
        site.changes.undo_later("sh", "-c", UNMOUNT, site.data)
        run("mount", "-o", "noatime", device, site.data, root=True)
        run("chown", f"{os.getuid()}:{os.getgid()}", site.data, root=True)
        run("rm", "-rf", site.data / "lost+found", root=True)
