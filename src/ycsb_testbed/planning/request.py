"""What a user asked for, parsed: from the command line, or from a playbook's variables."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Self

from ycsb_testbed import ASSETS
from ycsb_testbed.model.capacity_and_crash import Capacity, Crash
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.quantities import parse_size
from ycsb_testbed.model.until import Until

if TYPE_CHECKING:
    from ycsb_testbed.model.manifest import Manifest
    from ycsb_testbed.planning.study import Study

LATEST = Path("results", "latest")
DEFAULT_INVENTORY = ASSETS / "inventory" / "local"


@dataclass(frozen=True)
class MemoryLimit:
    typed: str
    bytes: int | None  # None lifts the limit of a load or a study

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            return cls(text, None if text.lower() == "none" else parse_size(text))
        except ValueError as error:
            raise Refusal(f"--memory: {error}") from error


@dataclass(frozen=True)
class Options:
    """What all the commands that reach hosts share."""

    inventory: Path | None = None
    results: Path | None = None
    workdir: str | None = None
    systems: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    properties: dict[str, str] = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)
    prefixes: dict[str, str] = field(default_factory=dict)
    memory: MemoryLimit | None = None
    become_password: str | None = None
    dry_run: bool = False
    yes: bool = False
    needs_a_trace: bool = False  # a count was given as "all"
    blank: list[str] = field(default_factory=list)  # flags given empty, as by an unset variable

    @property
    def inventory_path(self) -> Path:
        return (self.inventory or DEFAULT_INVENTORY).absolute()

    def overrides(self) -> dict[str, str]:
        """Inventory variables that the command line replaces."""
        return {"testbed_workdir": self.workdir} if self.workdir else {}

    def memory_or(self, otherwise: int | None) -> int | None:
        return self.memory.bytes if self.memory else otherwise


@dataclass(frozen=True)
class Goal:
    """`--until`, `--budget` and `--baseline`, as far as they were given."""

    precision: float | None = None
    budget_s: int | None = None
    baseline: str | None = None


NO_GOAL = Goal()


@dataclass(frozen=True)
class LoadRequest:
    options: Options
    records: int
    then: "RunRequest | None" = None  # in the same plan
    scale: int = 1  # of that plan


@dataclass(frozen=True)
class RunRequest:
    options: Options
    operations: int | None  # None to go by the duration alone
    duration_s: int | None = None
    repeats: int = 1
    restore: bool = False
    queues: bool = False  # it waits for a command that is driving the experiment
    collects: bool = False  # it first collects a phase that has ended
    capacity: Capacity | None = None  # then each run is a search
    crash: Crash | None = None
    until: Until | None = None  # then it is measured in rounds
    baseline: str | None = None


@dataclass(frozen=True)
class StudyRequest:
    options: Options
    study: "Study"
    only: list[str]
    scale: int | None
    repeats: int | None
    miniature: bool = False
    goal: Goal = NO_GOAL


@dataclass(frozen=True)
class RerunRequest:
    options: Options
    folder: Path
    original: "Manifest"


Request = LoadRequest | RunRequest | StudyRequest | RerunRequest
