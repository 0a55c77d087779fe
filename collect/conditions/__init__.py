"""The conditions that a phase can set on a data node."""

from __future__ import annotations

from typing import Any

from .condition import Condition
from .disk_model import DiskModel
from .memory import Memory
from .own_disk import OwnDisk
from .profile import Profile
from .read_ahead import ReadAhead
from .read_iops import ReadIops

# In the order in which they are applied: a disk comes before what is set on it.
CONDITIONS: tuple[Condition[Any], ...] = (
    DiskModel(),
    OwnDisk(),
    ReadAhead(),
    Memory(),
    ReadIops(),
    Profile(),
)
