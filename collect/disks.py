"""Finds the disk under a path, through partitions, LVM, LUKS and btrfs."""

from __future__ import annotations

import os
from pathlib import Path

from . import procfs

_SYS = Path("/sys")


def _btrfs(path: Path) -> Path | None:
    """The /sys folder of its file system, whose files have a device number of no device's."""
    mount = procfs.mount_of(path)
    if mount["file_system"] != "btrfs":
        return None
    member = Path(mount["device"]).resolve().name
    return next((each.parents[1] for each in _SYS.glob(f"fs/btrfs/*/devices/{member}")), None)


def _whole(device: Path) -> Path:
    device = device.resolve()
    return device.parent if (device / "partition").exists() else device


def _mounted(path: Path) -> Path | None:
    if btrfs := _btrfs(path):
        members = set(map(_whole, btrfs.glob("devices/*")))
        return members.pop() if len(members) == 1 else None
    number = procfs.nearest_existing(path).stat().st_dev
    device = _SYS / f"dev/block/{os.major(number)}:{os.minor(number)}"
    return _whole(device) if device.exists() else None


def _lowest(device: Path) -> set[Path]:
    below = map(_whole, device.glob("slaves/*"))
    return {disk for each in below for disk in _lowest(each)} or {device}


def disk_under(path: Path) -> Path | None:
    """The /sys folder of the whole disk, or of the volume if that spans several.

    A volume counts requests before they are merged, and not those of its neighbours on the disk.
    """
    if not (device := _mounted(path)):
        return None
    disks = _lowest(device)
    return disks.pop() if len(disks) == 1 else device


def is_rotational(disk: Path) -> bool | None:
    """A virtio disk says that it is, whatever is under it."""
    return None if disk.name.startswith("vd") else procfs.text(disk / "queue/rotational") == "1"


def read_ahead_setting(path: Path) -> Path | None:
    """The file that decides it, which is btrfs's own or a volume's, whatever the disk's says."""
    if btrfs := _btrfs(path):
        setting = btrfs / "bdi/read_ahead_kb"
        return setting if setting.exists() else None  # before Linux 5.9
    device = _mounted(path)
    return device / "queue/read_ahead_kb" if device else None
