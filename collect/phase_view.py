"""What a probe may see of the phase that it records."""

from __future__ import annotations

from pathlib import Path
from typing import Protocol

from .alarm import Alarm
from .free_space import FreeSpace
from .jobs import Job
from .processes import Processes
from .protocol import ExitRecord, JobSpec
from .sampler import Sampler


class PhaseView(Protocol):
    job: Job
    spec: JobSpec
    record: ExitRecord
    alarm: Alarm
    processes: Processes
    sampler: Sampler
    data: Path
    free_space: FreeSpace
    engine_log: Path | None
    measured_data: Path | None  # where the server keeps its data, if that is known and on this host

    @property
    def has_database(self) -> bool: ...
