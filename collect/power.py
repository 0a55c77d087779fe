"""Cuts the power of a file system that the test-bed made: all that was not flushed is gone."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from . import procfs, storage
from .changes import run
from .errors import Problem

# FS_IOC_SHUTDOWN with NOLOGFLUSH, the same on ext4 and XFS. It goes through the very descriptor
# whose device was checked, so a change of mounts in between cannot turn it on another.
_SHUT_DOWN = """
import fcntl, os, struct, sys
descriptor = os.open(sys.argv[1], os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
if os.fstat(descriptor).st_dev != int(sys.argv[2]):
    sys.exit("another file system is mounted there now")
fcntl.ioctl(descriptor, 0x8004587D, struct.pack("I", 2))
"""


class Power:
    """It can be made only for a copy's own loop device."""

    def __init__(self, home: Path) -> None:
        self._data = home / "db"
        self._number = self._data.lstat().st_dev
        block = Path(f"/sys/dev/block/{os.major(self._number)}:{os.minor(self._number)}")
        image = Path(procfs.text(block / "loop/backing_file"))
        is_own = image.parent == home.resolve() and (home / storage.MARKER).exists()
        if not (is_own and home.name.endswith(".copy") and os.path.ismount(self._data)):
            raise Problem(
                f"{self._data} is not a file system that the test-bed made for this crash, so its "
                "power is not cut"
            )
        self._device = f"/dev/{block.resolve().name}"

    def cut(self) -> None:
        program = [sys.executable, "-I", "-c", _SHUT_DOWN]
        run(*program, self._data, str(self._number), root=True)

    def restore(self) -> None:
        """Unmounting drops the page cache, and mounting replays the file system's journal."""
        run("umount", self._data, root=True)
        run("mount", "-o", "noatime", self._device, self._data, root=True)
