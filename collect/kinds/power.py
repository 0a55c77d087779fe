"""Cuts the power of a file system that the test-bed made: all that was not flushed is gone."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

from .. import procfs, storage
from ..changes import as_root, run
from ..errors import Problem
from ..processes import Processes

# FS_IOC_SHUTDOWN with NOLOGFLUSH, the same on ext4 and XFS. It goes through the very descriptor
# whose device was checked, so a change of mounts in between cannot turn it on another.
_SHUT_DOWN = """
import contextlib, fcntl, os, struct, sys
with contextlib.suppress(OSError):
    os.nice(-20)  # so as not to queue for a CPU when the moment comes
print(flush=True)
if not os.read(0, 1):
    sys.exit()
descriptor = os.open(sys.argv[1], os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
if os.fstat(descriptor).st_dev != int(sys.argv[2]):
    sys.exit("another file system is mounted there now")
fcntl.ioctl(descriptor, 0x8004587D, struct.pack("I", 2))
print(flush=True)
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

    def arm(self, processes: Processes) -> None:
        """Starting a program as root can take a second, so it is started ahead, and waits."""
        command = as_root(sys.executable, "-I", "-c", _SHUT_DOWN, self._data, str(self._number))
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self._switch = processes.launch_tool(list(map(str, command)), bufsize=0, **pipes)
        self._await_answer()

    def cut(self) -> None:
        assert self._switch.stdin
        self._switch.stdin.write(b"\n")
        self._await_answer()

    def _await_answer(self) -> None:
        assert self._switch.stdout
        if not self._switch.stdout.readline():
            said = self._switch.communicate()[1].decode(errors="replace").strip()
            raise Problem(f"cannot cut the power of {self._data}: {said[-300:]}")

    def restore(self) -> None:
        """Unmounting drops the page cache, and mounting replays the file system's journal."""
        self._switch.communicate()  # it holds the file system open
        run("umount", self._data, root=True)
        run("mount", "-o", "noatime", self._device, self._data, root=True)
