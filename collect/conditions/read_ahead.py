"""`read_ahead_kb`: sets the read-ahead of the data's disk."""

from __future__ import annotations

from pathlib import Path

from .. import disks, procfs
from ..changes import run, write_command
from ..errors import Problem
from ..protocol import JobSpec
from .condition import Condition, Site, require_root, workdir_of


def _setting(folder: Path) -> Path:
    setting = disks.read_ahead_setting(folder)
    if not setting:
        raise Problem(
            f"{folder} has no block device whose read-ahead could be set. Add --set own_disk=true"
        )
    return setting


class ReadAhead(Condition[int]):
    name = "read_ahead_kb"
    of_the_disk = True

    def check(self, kilobytes: int, spec: JobSpec) -> None:
        if spec["own_disk_bytes"] or procfs.text(_setting(workdir_of(spec))) != str(kilobytes):
            require_root()

    def apply(self, kilobytes: int, site: Site) -> None:
        setting = _setting(site.data)
        before = procfs.text(setting)
        if before != str(kilobytes):
            site.changes.undo_later(*write_command(setting, before))
            run(*write_command(setting, kilobytes), root=True)
