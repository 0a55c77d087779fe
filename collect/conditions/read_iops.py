"""`read_iops`: limits the server's reads a second."""

from __future__ import annotations

from pathlib import Path

from .. import cgroups, disks, procfs
from ..errors import Problem
from ..protocol import JobSpec
from .condition import Condition, Site, workdir_of


def _limit(iops: int, folder: Path) -> cgroups.Limit:
    disk = disks.disk_under(folder)
    if not disk:
        raise Problem(
            f"the limit cannot be enforced here: {folder} is not on one block device. Add --set "
            "own_disk=true"
        )
    device = procfs.text(disk / "dev")
    return cgroups.Limit(
        v1_controller="blkio",
        v1_files={"blkio.throttle.read_iops_device": f"{device} {iops}"},
        v2_files={"io.max": f"{device} riops={iops}"},
        systemd_properties=[f"IOReadIOPSMax=/dev/block/{device} {iops}"],
        v2_proof=f"riops={iops}",
    )


class ReadIops(Condition[int]):
    name = "read_iops"
    of_the_disk = True

    def check(self, iops: int, spec: JobSpec) -> None:
        if not spec["own_disk_bytes"]:  # a loop device does not exist until the phase starts
            cgroups.try_out(_limit(iops, workdir_of(spec)))

    def apply(self, iops: int, site: Site) -> None:
        site.limits.append(_limit(iops, site.data))
