"""Study files. docs/studies.md explains each key."""

import functools
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PrivateAttr,
    ValidationInfo,
    field_validator,
    model_validator,
)

from ycsb_testbed import ASSETS
from ycsb_testbed.model import systems
from ycsb_testbed.model.capacity_and_crash import (
    DEFAULT_STEP_S,
    DEFAULT_WITHIN_S,
    LONGEST_WITHIN_S,
    Capacity,
    Crash,
    CrashKind,
)
from ycsb_testbed.model.errors import Refusal, unknown
from ycsb_testbed.model.limits import Limit
from ycsb_testbed.model.quantities import parse_count, parse_duration, parse_size
from ycsb_testbed.model.releases import split_version, with_version
from ycsb_testbed.model.settings import Settings, check_names
from ycsb_testbed.model.until import parse_precision
from ycsb_testbed.model.yamlfile import Mistake, Strict, places_in, read_model
from ycsb_testbed.planning.claim import Claim
from ycsb_testbed.planning.word_lists import Names, SystemNames, as_names
from ycsb_testbed.ycsb.workload_keys import KNOWN_KEYS, OPERATIONS

DEFAULT_WORKLOAD = ASSETS / "workloads" / "symas-80-20"


def parse_mix(text: str) -> dict[str, str]:
    """`read=95 update=5`, as YCSB's properties."""
    pairs = [word.partition("=") for word in re.sub(r"\s*=\s*", "=", text).lower().split()]
    shares = {name: share.removesuffix("%") for name, _, share in pairs}
    are_numbers = all(re.fullmatch(r"[0-9]*\.?[0-9]+", share) for share in shares.values())
    if not (are_numbers and shares.keys() <= set(OPERATIONS) and len(shares) == len(pairs)):
        example = f"`read=95 update=5`, with any of {', '.join(OPERATIONS)}"
        raise ValueError(f"'{text}' is not a mix. Write it as {example}.")
    total = sum(map(float, shares.values())) or 1
    return {f"{name}proportion": f"{float(shares.get(name, 0)) / total:.9g}" for name in OPERATIONS}


# What can be swept besides properties and settings, with what checks a value.
_SWEPT_AMOUNTS: dict[str, Callable[[str], object]] = {
    "recordcount": parse_count,
    "operationcount": parse_count,
    "memory": parse_size,
    "duration": parse_duration,
    "mix": parse_mix,
}


def workload_file(path: Path) -> Path:
    """A shipped workload may be named without its folder."""
    shipped = ASSETS / "workloads" / path
    return shipped if shipped.is_file() and not path.exists() else path


def workload_beside(folder: Path, name: str) -> Path:
    beside = folder / name
    if not (path := beside if beside.exists() else workload_file(Path(name))).is_file():
        raise ValueError(f"there is no file {name}")
    return path.absolute()


def _as_systems(value: object) -> object:
    if isinstance(value, dict):
        return [f"{label}={system}" for label, system in value.items()]
    return as_names(value)


Count = Annotated[int, BeforeValidator(lambda text: parse_count(text))]
Size = Annotated[int, BeforeValidator(parse_size)]
Duration = Annotated[int, BeforeValidator(parse_duration)]
LimitText = Annotated[str, AfterValidator(lambda text: str(Limit.parse(text)))]
Location = tuple[str | int, ...]


class Layer(Strict):
    """What a study, an experiment and a phase may each set. The innermost wins."""

    workload: str | None = None
    properties: dict[str, str] = {}
    settings: dict[str, str] = {}
    _place: Callable[..., str] = PrivateAttr()

    def locate(self, place: Callable[..., str], *location: str | int) -> None:
        self._place = functools.partial(place, *location)

    def places(self, section: Literal["properties", "settings", "sweep"]) -> dict[str, str]:
        """The file and line of each key."""
        return {key: self._place(section, key) for key in getattr(self, section)}

    @field_validator("workload")
    @classmethod
    def _beside_the_file(cls, name: str, info: ValidationInfo) -> str:
        return str(workload_beside((info.context or {}).get("folder", Path()), name))


class RoundsLayer(Layer):
    """One that may also ask for its runs to be measured in rounds."""

    until: Annotated[float, BeforeValidator(parse_precision)] | None = None
    budget: Duration | None = None
    baseline: str | None = None


class StudyPhase(RoundsLayer):
    load: Count | None = None
    run: Count | None = None
    duration: Duration | None = None
    repeats: Annotated[int, Field(ge=1, le=1000)] = 1  # on one load
    restore: bool | None = None  # by default only where a sweep or repeats share the load
    capacity: Annotated[list[LimitText], BeforeValidator(as_names)] = []
    step: Duration = DEFAULT_STEP_S
    crash: Annotated[CrashKind, BeforeValidator(lambda word: str(word).lower())] | None = None
    times: Annotated[int, Field(ge=1, le=1000)] = 1
    within: Annotated[Duration, Field(le=LONGEST_WITHIN_S)] = DEFAULT_WITHIN_S
    without: SystemNames = []

    @property
    def kind(self) -> str | None:
        """None if its keys make no one kind of phase."""
        given = self.model_fields_set - {*Layer.model_fields, "without"}
        of_a_run = {"run", "duration", "repeats", "restore", "until", "budget", "baseline"}
        kinds = {
            "load": (self.load, {"load"}),
            "run": (self.run or self.duration, of_a_run),
            "capacity": (self.capacity, {"capacity", "step", "repeats"}),
            "crash": (self.crash, {"crash", "times", "within"}),
        }
        return next(
            (kind for kind, (asked, keys) in kinds.items() if asked and given <= keys), None
        )

    @property
    def count(self) -> int:
        """How often it is done on one load."""
        return self.repeats * self.times

    @property
    def planned_capacity(self) -> Capacity | None:
        return Capacity(limits=tuple(self.capacity), step_s=self.step) if self.capacity else None

    @property
    def planned_crash(self) -> Crash | None:
        return Crash(kind=self.crash, within_s=self.within) if self.crash else None


class Miniature(Layer):
    """What `--miniature` makes of an experiment. It is the innermost layer."""

    scale: Annotated[int, Field(ge=1)]
    most_operations: Count | None = None  # of a run: a disk is no faster for less data
    least_write_buffer: Size = 0  # each flush costs a hard disk some seeks, however small it is


class Experiment(RoundsLayer):
    name: Annotated[str, Field(pattern=r"^[\w.-]+$")]
    phases: Annotated[list[StudyPhase], Field(min_length=1)]
    sweep: dict[str, Annotated[Names, Field(min_length=1)]] = {}
    disk: str = ""
    miniature: Miniature | None = None
    claims: dict[str, Claim] = {}

    @model_validator(mode="after")
    def _load_then_runs(self, info: ValidationInfo) -> Self:
        for index, step in enumerate(self.phases):
            if not step.kind or (step.kind == "load") != (index == 0):
                rule = "the first phase is `load: COUNT`, and each later one `run: COUNT`"
                others = "`capacity: LIMIT` with `step`, or `crash: KIND` with `times` and `within`"
                raise Mistake(f"{rule} or `duration: TIME`, or {others}", "phases", index)
        folder = (info.context or {}).get("folder", Path())
        checks = _SWEPT_AMOUNTS | {"workload": functools.partial(workload_beside, folder)}
        for key, values in self.sweep.items():
            if len(set(values)) < len(values):
                raise Mistake("a value is given twice", "sweep", key)
            try:
                for value in values if key in checks else []:
                    checks[key](value)
            except ValueError as error:
                raise Mistake(str(error), "sweep", key) from error
        return self

    @model_validator(mode="after")
    def _claims_have_their_phases(self) -> Self:
        runs = [turn for turn, step in enumerate(self.phases) if step.kind == "run"]
        for name, claim in self.claims.items():
            claim.check_points(self.sweep, "claims", name)
            if claim.turn > 1 and not (claim.phase == "run" and claim.turn in runs):
                rule = "this needs `phase: run`, and counts the phases after the load"
                raise Mistake(rule, "claims", name, "turn")
        return self

    def named_systems(self) -> Iterator[tuple[str, Location]]:
        for number, step in enumerate(self.phases):
            yield from ((name, ("phases", number, "without")) for name in step.without)
        for key, claim in self.claims.items():
            yield from ((name, ("claims", key, "against")) for name in claim.against)
            if claim.of:
                yield claim.of, ("claims", key, "of")


class Study(RoundsLayer):
    format_version: Literal["1"] = "1"
    title: str = ""
    credit: str = ""
    analogue: str = ""
    systems: Annotated[list[str], BeforeValidator(_as_systems)] = []
    prefixes: dict[str, str] = {}
    pairs: list[tuple[str, str]] = []
    repeats: Annotated[int, Field(ge=1, le=1000)] = 1
    memory: Size | None = None
    in_memory: bool = False  # the original's data fitted in it
    original: dict[str, str] = {}
    departures: list[str] = []
    experiments: Annotated[list[Experiment], Field(min_length=1)]
    _path: Path = PrivateAttr()

    @property
    def path(self) -> Path:
        return self._path

    def chosen(self, words: list[str]) -> list[str]:
        """For `--systems`, in which a label of the file's stands for its system."""
        own = {systems.labelled(word)[0]: word for word in self.systems}
        return [own.get(word.lower(), word) for word in words] or self.systems

    def prefixes_for(self, words: list[str]) -> dict[str, str]:
        """Less those of the file's systems that `--systems` leaves out."""
        kept = {
            name
            for label, path in map(systems.labelled, self.chosen(words))
            for name in (label, path.stem)
        }
        left_out = {systems.labelled(word)[0] for word in self.systems} - kept
        return {label: prefix for label, prefix in self.prefixes.items() if label not in left_out}

    @model_validator(mode="after")
    def _known_names(self, info: ValidationInfo) -> Self:
        names = [experiment.name for experiment in self.experiments]
        for index, name in enumerate(names):
            if name in names[:index]:
                raise Mistake(
                    f"there are two experiments named {name}", "experiments", index, "name"
                )
        folder = (info.context or {}).get("folder", Path())
        self.prefixes = {
            label: str(folder / Path(prefix).expanduser())
            for label, prefix in self.prefixes.items()
        }
        for index, word in enumerate(self.systems):
            try:
                system, version = split_version(word)
                label, is_labelled, source = system.rpartition("=")
                if source.endswith((".yml", ".yaml")):
                    beside = f"{label}{is_labelled}{folder / source.strip()}"
                    self.systems[index] = with_version(beside, version)
                systems.labelled(self.systems[index])
            except Refusal as refusal:
                raise Mistake(str(refusal), "systems") from refusal
        self._known_systems()
        self._known_settings()
        return self

    def _known_systems(self) -> None:
        known = {*systems.shipped_names(), *(systems.labelled(word)[0] for word in self.systems)}
        for index, experiment in enumerate(self.experiments):
            for name, location in experiment.named_systems():
                if name not in known:
                    raise Mistake(unknown("system", name, known), "experiments", index, *location)

    def layers(self) -> Iterator[tuple[Location, Layer]]:
        yield (), self
        for index, experiment in enumerate(self.experiments):
            yield ("experiments", index), experiment
            if experiment.miniature:
                yield ("experiments", index, "miniature"), experiment.miniature
            for number, step in enumerate(experiment.phases):
                yield ("experiments", index, "phases", number), step

    def _known_settings(self) -> None:
        declared = systems.all_settings(self.systems)
        for location, layer in self.layers():
            for key in layer.settings:
                try:
                    check_names({key: ""}, declared)
                except Refusal as refusal:
                    raise Mistake(str(refusal), *location, "settings", key) from refusal
        engine_keys = {key for keys in declared.values() for key in keys}
        sweepable = {*KNOWN_KEYS, *Settings.model_fields, *_SWEPT_AMOUNTS, *engine_keys}
        for index, experiment in enumerate(self.experiments):
            for key in experiment.sweep:
                if key not in sweepable and "." not in key:
                    message = unknown("setting", key, sweepable)
                    raise Mistake(message, "experiments", index, "sweep", key)


def read_study(name: str) -> Study:
    shipped = {path.stem: path for path in (ASSETS / "workloads").glob("*.yml")}
    if not Path(name).is_file() and name not in shipped:
        raise Refusal(f"{unknown('study', name, shipped)} Or give the path of a study file.")
    path = Path(name) if Path(name).is_file() else shipped[name]
    study, place = read_model(path, Study), places_in(path)
    study._path = path
    for location, layer in study.layers():
        layer.locate(place, *location)
    return study
