"""What a condition must provide, and what it may."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar, cast

from ..cgroups import Limit
from ..changes import Changes, can_be_root
from ..condition_processes import ConditionProcesses
from ..errors import Problem
from ..protocol import JobSpec
from ..storage import DISK_IMAGE

Value = TypeVar("Value")


@dataclass
class Site:
    """Where a condition is applied."""

    home: Path
    changes: Changes  # takes the undoing of each change, before that is made
    processes: ConditionProcesses
    limits: list[Limit] = field(default_factory=list)  # the server is started under them
    image: Path = field(init=False)  # the file that a loop device is to be made of

    def __post_init__(self) -> None:
        self.image = self.home / DISK_IMAGE

    @property
    def data(self) -> Path:
        return self.home / "db"


class Condition(Generic[Value]):
    name: str  # that of its setting
    of_the_disk = False  # then the trial of a load goes without it
    fixed_by_load = False  # then a run cannot change it
    needs = ""  # what `check_host` looks for, in the words that `doctor` shows
    # Provided on the data nodes, and only where it is asked for:
    packages: dict[str, str | None] = {}  # each with the command that makes it needless
    program = ""  # a shipped folder, whose Makefile builds build/PROGRAM

    def asked(self, spec: JobSpec) -> Value | None:
        """None if the phase goes without it."""
        return cast("Value | None", spec["settings"].get(self.name))

    def check_host(self, workdir: Path) -> None:
        """Raises a Problem with the remedy if no phase could have it here."""

    def check(self, value: Value, spec: JobSpec) -> None:
        """Raises a Problem with the remedy if it could not be applied. Leaves nothing changed."""

    def apply(self, value: Value, site: Site) -> None:
        raise NotImplementedError


def workdir_of(spec: JobSpec) -> Path:
    return Path(spec["home"]).parent


def require_root() -> None:
    if not can_be_root():
        raise Problem(
            "a loop device, or another read-ahead, needs root or sudo without a password on "
            "the data node"
        )
