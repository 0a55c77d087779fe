"""A results folder's manifest: the frozen plan, how far it has got, and each phase's set-up."""

import hashlib
import json
from collections.abc import Collection
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ValidationError, model_validator

from ycsb_testbed.collect.protocol import Kind
from ycsb_testbed.collect.storage import write_json
from ycsb_testbed.model import layout
from ycsb_testbed.model.capacity_and_crash import CRASH_WORDS, Capacity, Crash
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.releases import Release
from ycsb_testbed.model.settings import EMBEDDED, OPTION, EngineSetting, Settings
from ycsb_testbed.model.stored_study import KeptAsWritten
from ycsb_testbed.model.systems import EngineReader, System, describe, locate, shipped_names
from ycsb_testbed.model.until import Until
from ycsb_testbed.model.ycsb_bindings import FoundBinding

FORMAT_VERSION = 1
SCALING = 2  # 1 left the popularity of keys and the warm-up unscaled, and halved LevelDB's tables
AGAIN = "-again"
_WITH_ASSERTIONS = " with assertions"
_IN_A_RUNS_NAME = ("workload", "mix", "target")


def names_of(label: str, name: str, labels: Collection[str]) -> list[str]:
    """What reaches a system, the most specific last: its name, unless that is another's label."""
    return [label] if name in labels else [name, label]


class PlannedHost(BaseModel):
    name: str
    holds_data: bool
    is_client: bool
    address: str
    cache: str
    workdir: str
    labels: dict[str, str] = {}

    def home_of(self, system: str) -> str:
        """The system's folder on this host."""
        return f"{self.workdir}/{system}{'' if self.holds_data else '.coordinator'}"


class PlannedSystem(BaseModel):
    source: str  # its name, or the path of its description
    description: System
    prefix: str | None = None
    variant: str | None = None  # of the build file
    version: str = ""  # as it was typed after @
    release: Release | None = None  # what that, or the default version, was pinned to
    is_embedded: bool = False  # in some phase

    @property
    def name(self) -> str:
        """Whatever its label."""
        return Path(self.source).stem

    @property
    def install(self) -> str:
        """Names its folders in a node's cache. Variants of one build share them."""
        if not self.description.prefix_files:
            return self.name
        origin = self.release.folder if self.release else self.prefix or self.variant or self.name
        return f"{self.name}-{hashlib.sha256(origin.encode()).hexdigest()[:6]}"

    @property
    def engine_readers(self) -> list[EngineReader]:
        """An earlier release stored none, so a shipped system's are then taken from today's."""
        readers = self.description.engine_readers
        if readers is None and self.source in shipped_names():
            readers = describe(locate(self.source)).engine_readers
        return readers or []

    def adopt_the_secret(self) -> None:
        """A shipped server that an earlier release loaded is started as today's is."""
        if self.source in shipped_names() and not self.description.secret_property:
            today = describe(locate(self.source))
            keys = ("start", "settle", "secret_property") if today.secret_property else ()
            update = {key: getattr(today, key) for key in keys}
            self.description = self.description.model_copy(update=update)


class Expected(BaseModel):
    """How long a phase is estimated to take."""

    preparing_s: float = 0  # starting, copying, rehearsing and warming up
    measuring_s: float = 0
    settling_s: float = 0

    @property
    def total_s(self) -> float:
        return self.preparing_s + self.measuring_s + self.settling_s


class Phase(BaseModel):
    id: str
    kind: Kind
    system: str
    load: str  # the id of the load whose database it uses
    records: int | None
    operations: int | None
    repeat: int = 1
    round: int | None = None  # phases of one group with the same were measured back to back
    experiment: str | None = None
    scale: int = 1  # what its experiment's records, operations and memory were divided by
    scaling: int = 1  # the version of the rules by which that was done: see SCALING
    unscaled_operations: int | None = None  # of a study's run
    sweep: dict[str, str] = {}
    turn: int = 1  # the first, second... run on its load. Its repeats have the same
    called: list[str] = []  # its workload's name, then what else sets a run apart
    restores: bool = False  # it works on a copy of its load's database
    capacity: Capacity | None = None
    crash: Crash | None = None
    until: Until | None = None
    took_s: float | None = None  # in a round: its share of the budget, by the controller's clock
    properties: dict[str, str] = {}  # secrets are masked
    settings: Settings = Settings()
    engine: dict[str, int | bool | str] = {}
    binding: FoundBinding | None = None  # if it is from the user's YCSB release
    memory: int | None = None
    on_hard_disk: bool = False  # a real one, which a loop device on it would hide
    warmup_reads: int = 0
    warmup_keys: str | None = None  # a request distribution
    disk_bytes: int = 0  # the estimate, headroom included
    discard: bool = False  # the database is removed afterwards
    displaces: str = ""  # the system whose database, of this plan, must go before this load
    expected: Expected | None = None
    checks_load: bool = (
        False  # its load is invalid, so it first settles the database and reads it back
    )
    salt: int = 0  # of a load into a running server: it tells its values from another load's
    branch: str = ""  # tells a run from its namesake in a copy of the results folder
    state: Literal["planned", "started", "collected", "skipped", "imported"] = "planned"
    setup: dict[str, dict[str, Any]] = {}  # by host
    checksums: dict[str, dict[str, str]] = {}  # by host and raw file

    @property
    def creates_database(self) -> bool:
        """Otherwise it works on that of its load."""
        return self.kind == "load"

    @property
    def is_true_to_scale(self) -> bool:
        """A miniature whose keys are as popular, and whose cache as warm, as at full size."""
        return self.scale > 1 and self.scaling == SCALING

    @property
    def overpays_for_flushes(self) -> bool:
        """An LSM's load in miniature on a hard disk: its flushes shrink, and their seeks do not."""
        seeks = self.on_hard_disk or bool(self.settings.disk_model)
        return self.scale > 1 and seeks and self.creates_database and "write_buffer" in self.engine

    @property
    def full_operations(self) -> int:
        return self.unscaled_operations or (self.operations or 0) * self.scale

    @property
    def is_search(self) -> bool:
        """It stands for the steps of a capacity search that are still to come."""
        return bool(self.capacity and not self.capacity.search)

    @property
    def search_id(self) -> str | None:
        return (self.capacity.search or self.id) if self.capacity else None

    @property
    def stands_for_rounds(self) -> bool:
        """For its system's runs in those that are still to come."""
        return bool(self.until and not self.round)

    @property
    def planned_as(self) -> str:
        """The id that it had, or that stood for it, when the plan was made."""
        return (
            self.id.rpartition("-")[0] if self.until and self.round else self.search_id or self.id
        )

    @property
    def needs_the_load(self) -> bool:
        """It is to start from the load itself, and not from what later runs have made of that."""
        return self.restores and self.is_compared and not (self.until and self.until.needs_copies)

    @property
    def is_compared(self) -> bool:
        """Otherwise it serves a capacity search or a crash, which have answers of their own."""
        return not (self.capacity or self.crash)

    @property
    def has_assertions(self) -> bool | None:
        """Whether the engine's library had them, as its server loaded it. None if unknown."""
        found = [has for host in self.setup.values() for has in host.get("assertions", {}).values()]
        return any(found) if found else None

    @property
    def started_as(self) -> Literal["load", "run"]:
        """To a playbook, and to a system's description."""
        return "load" if self.creates_database else "run"

    @property
    def time_limit_s(self) -> int:
        """0 for none. A load always goes on to its count."""
        return 0 if self.creates_database else int(self.properties.get("maxexecutiontime", 0))

    @property
    def options(self) -> dict[str, str]:
        """The engine's own, by its names for them."""
        own = {key: value for key, value in self.engine.items() if key.startswith(OPTION)}
        return {key.removeprefix(OPTION): str(value) for key, value in own.items()}

    @property
    def name(self) -> str:
        """What a run did. Empty for a load, and for a run of an earlier release."""
        return "" if self.creates_database else ", ".join(self.called)

    @property
    def place(self) -> list[str]:
        """In its study, less what its name says."""
        said = _IN_A_RUNS_NAME if self.name else ()
        swept = [f"{key}={value}" for key, value in self.sweep.items() if key not in said]
        return [self.experiment, *swept] if self.experiment else swept

    @property
    def title(self) -> str:
        what = f"{self.kind} of {self.name}" if self.name else self.kind
        if self.crash:
            what = f"{CRASH_WORDS[self.crash.kind]} during {self.name}"
        elif self.is_search:
            what = f"capacity for {self.name}"
        repeat = f"#{self.repeat}" if self.experiment or self.repeat > 1 else ""
        if self.until:
            repeat = f"in round {self.round}" if self.round else "in rounds"
        return " ".join(filter(None, [*self.place, self.system, what, repeat]))


class LoadState(NamedTuple):
    """What a run may expect of its load's database."""

    faults: str  # why it cannot rely on it, or nothing
    may_be_whole: bool


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    id: str
    created: str
    testbed_version: str
    commands: list[str] = []
    directory: str = ""  # where the commands were typed
    inventory: str = ""
    build_file: str | None = None
    given_settings: dict[str, str] = {}  # as typed for the load; a run starts from them
    hosts: list[PlannedHost] = []
    systems: dict[str, PlannedSystem] = {}
    phases: list[Phase] = []
    study: KeptAsWritten | None = None
    scale: int = 1
    files: dict[str, str] = {}  # the content of each that a setting or a workload names
    rerun_of: str | None = None  # the id of the experiment that it repeats
    then_run: bool = False  # `load --then-run` planned it, so it may have a study and be run on
    baseline: str | None = None  # the label that ratios are to. Default: the first system
    precision: float | None = None  # asked of those ratios: 0.02 for `--until 2%`

    @model_validator(mode="after")
    def _scale_of_older_phases(self) -> Self:
        """`scale` is as given with --scale. In a miniature each phase has its own."""
        for phase in self.phases:
            if "scale" not in phase.model_fields_set:
                phase.scale = self.scale
        return self

    @model_validator(mode="after")
    def _checksums_of_older_leveldbs(self) -> Self:
        """kvnode always verified them then, so later runs and reruns of those results do too."""
        for label, planned in self.systems.items():
            system = planned.description
            is_leveldb = system.role_variables.get("engine") == "leveldb"
            if (
                is_leveldb
                and system.placement.has_kvnode
                and "version" not in planned.model_fields_set
            ):
                system.settings["verify_checksums"] = EngineSetting(kind="flag", default="true")
                for phase in (phase for phase in self.phases if phase.system == label):
                    phase.engine["verify_checksums"] = True
        return self

    @property
    def is_a_study(self) -> bool:
        """Then the plan knows every run on each of its loads, and removes them all."""
        return bool(self.study) and not self.then_run

    @property
    def lock(self) -> str:
        """The name under which it holds the hosts."""
        return self.id + self.phases[-1].branch

    @property
    def coordinator(self) -> PlannedHost:
        return next(host for host in self.hosts if host.is_client)

    def description_of(self, phase: Phase) -> System:
        """Its system, as it runs in this phase."""
        planned = self.systems[phase.system]
        system = planned.description
        if system.placement.can_embed and phase.engine.get(EMBEDDED):
            system = system.embedded()
        if system.placement.has_kvnode and layout.is_hyperdex(phase.engine):
            system = system.in_hyperdex_layout()
        title = system.title
        if planned.version and planned.release:
            name, bracket, how = title.partition(" (")
            title = f"{name} {planned.release.version}{bracket}{how}"
        title += _WITH_ASSERTIONS if phase.has_assertions else ""
        return system if title == system.title else system.model_copy(update={"title": title})

    def title_of(self, label: str) -> str:
        """Over all of a system's phases."""
        titles = [self.description_of(each).title for each in self.phases if each.system == label]
        # A phase that has not been measured cannot know of them.
        titles = [each for each in dict.fromkeys(titles) if each + _WITH_ASSERTIONS not in titles]
        return " and ".join(titles) or self.systems[label].description.title

    def ycsb_hosts(self, phase: Phase) -> list[PlannedHost]:
        with_data = self.description_of(phase).placement.shares_ycsbs_jvm
        return [host for host in self.hosts if (host.holds_data if with_data else host.is_client)]

    def job_id(self, phase_id: str) -> str:
        """The name by which the nodes know a phase."""
        return f"{self.id}{self.phase(phase_id).branch}/{phase_id}"

    def phase(self, phase_id: str) -> Phase:
        return next(phase for phase in self.phases if phase.id == phase_id)

    def names_of(self, label: str) -> list[str]:
        return names_of(label, self.systems[label].name, self.systems)

    def runs_on(self, load: str) -> list[Phase]:
        return [phase for phase in self.phases if phase.load == load and phase.id != load]

    def in_state(self, *states: str) -> list[Phase]:
        return [phase for phase in self.phases if phase.state in states]

    def last_attempt(self, phase_id: str) -> str:
        """The id of the phase, or of the last that has been measured in its place."""
        again = phase_id + AGAIN
        is_redone = any(phase.id == again and phase.state == "collected" for phase in self.phases)
        return self.last_attempt(again) if is_redone else phase_id

    def plan_again(self, stopped: Phase) -> None:
        """A fresh phase takes a stopped one's place in the plan. The stopped one keeps its logs."""
        fresh = {"id": stopped.id + AGAIN, "state": "planned", "setup": {}, "checksums": {}}
        again = stopped.model_copy(update=fresh, deep=True)
        self.phases.insert(self.phases.index(stopped) + 1, again)
        stopped.discard = False
        for phase in self.in_state("planned"):
            if phase.load == stopped.id:
                phase.load = again.id

    def save(self, results: Path) -> None:
        write_json(results / "manifest.json", self.model_dump(mode="json"))


def read_manifest(results: Path) -> Manifest:
    path = results / "manifest.json"
    try:
        data = json.loads(path.read_bytes())
        if data["format_version"] > FORMAT_VERSION:
            newer = f"{results} has format version {data['format_version']}."
            raise Refusal(f"{newer} Upgrade ycsb-testbed to read it.")
        return Manifest.model_validate(data)
    except (FileNotFoundError, NotADirectoryError) as error:
        raise Refusal(f"{results} is not a results folder: it has no manifest.json.") from error
    except (ValueError, ValidationError, KeyError, TypeError) as error:
        raise Refusal(f"{path} is damaged: {error}") from error


def phase_folder(results: Path, phase: Phase) -> Path:
    """Holds one folder of raw files for each host."""
    return results / "phases" / phase.id
