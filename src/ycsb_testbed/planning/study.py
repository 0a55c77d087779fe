"""Study files. docs/studies.md explains each key."""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    PrivateAttr,
    ValidationInfo,
    field_validator,
    model_validator,
)

from ycsb_testbed import ASSETS
from ycsb_testbed.model import systems
from ycsb_testbed.model.errors import Refusal, unknown
from ycsb_testbed.model.quantities import parse_count, parse_size, split_names
from ycsb_testbed.model.settings import Settings, check_names
from ycsb_testbed.model.yamlfile import Mistake, Strict, places_in, read_model
from ycsb_testbed.ycsb.workload_keys import CORE_KEYS

DEFAULT_WORKLOAD = ASSETS / "workloads" / "symas-80-20"
_SWEPT_AMOUNTS: dict[str, Callable[[str], int]] = {
    "recordcount": parse_count,
    "operationcount": parse_count,
    "memory": parse_size,
}


def workload_file(path: Path) -> Path:
    """A shipped workload may be named without its folder."""
    shipped = ASSETS / "workloads" / path
    return shipped if shipped.is_file() and not path.exists() else path


def _as_names(value: object) -> object:
    return split_names(value) if isinstance(value, str) else value


Count = Annotated[int, BeforeValidator(lambda text: parse_count(text))]
Size = Annotated[int, BeforeValidator(parse_size)]
Names = Annotated[list[str], BeforeValidator(_as_names)]
Location = tuple[str | int, ...]


class Claim(Strict):
    statement: str
    measure: Literal["speed", "cpu", "steadiness", "settle", "page-model"]
    phase: Literal["load", "run"] = "load"
    published: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    at_least: bool = False
    cores: float = 0

    @model_validator(mode="after")
    def _has_figure(self) -> Self:
        if self.measure in ("settle", "page-model") and self.published is None:
            raise ValueError(f"a {self.measure} claim needs `published`")
        return self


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
        beside = (info.context or {}).get("folder", Path()) / name
        if not (path := beside if beside.exists() else workload_file(Path(name))).is_file():
            raise ValueError(f"there is no file {name}")
        return str(path.absolute())


class Step(Layer):
    load: Count | None = None
    run: Count | None = None


class Miniature(Layer):
    """What `--miniature` makes of an experiment. It is the innermost layer."""

    scale: Annotated[int, Field(ge=1)]
    most_operations: Count | None = None  # of a run: a disk is no faster for less data
    least_write_buffer: Size = 0  # each flush costs a hard disk some seeks, however small it is


class Experiment(Layer):
    name: Annotated[str, Field(pattern=r"^[\w.-]+$")]
    phases: Annotated[list[Step], Field(min_length=1)]
    sweep: dict[str, Annotated[Names, Field(min_length=1)]] = {}
    disk: str = ""
    miniature: Miniature | None = None
    claims: dict[str, Claim] = {}

    @model_validator(mode="after")
    def _load_then_runs(self) -> Self:
        for index, step in enumerate(self.phases):
            count, other = (step.run, step.load) if index else (step.load, step.run)
            if count is None or other is not None:
                rule = "the first phase is `load: COUNT`, and each later one `run: COUNT`"
                raise Mistake(rule, "phases", index)
        if self.sweep and self.claims:
            raise Mistake("claims need an experiment without a sweep", "claims")
        for key, values in self.sweep.items():
            if len(set(values)) < len(values):
                raise Mistake("a value is given twice", "sweep", key)
            try:
                for value in values if key in _SWEPT_AMOUNTS else []:
                    _SWEPT_AMOUNTS[key](value)
            except ValueError as error:
                raise Mistake(str(error), "sweep", key) from error
        return self


class Study(Layer):
    format_version: Literal["1"] = "1"
    title: str = ""
    credit: str = ""
    analogue: str = ""
    systems: Names = []
    pairs: list[tuple[str, str]] = []
    repeats: Annotated[int, Field(ge=1, le=1000)] = 1
    memory: Size | None = None
    original: dict[str, str] = {}
    departures: list[str] = []
    experiments: Annotated[list[Experiment], Field(min_length=1)]

    @model_validator(mode="after")
    def _known_names(self, info: ValidationInfo) -> Self:
        names = [experiment.name for experiment in self.experiments]
        for index, name in enumerate(names):
            if name in names[:index]:
                raise Mistake(
                    f"there are two experiments named {name}", "experiments", index, "name"
                )
        folder = (info.context or {}).get("folder", Path())
        paths = [word for word in self.systems if word.endswith((".yml", ".yaml"))]
        self.systems = [str(folder / word) if word in paths else word for word in self.systems]
        for word in self.systems:
            try:
                systems.locate(word)
            except Refusal as refusal:
                raise Mistake(str(refusal), "systems") from refusal
        self._known_settings()
        return self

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
        sweepable = {*CORE_KEYS, *Settings.model_fields, "memory", *engine_keys}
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
    for location, layer in study.layers():
        layer.locate(place, *location)
    return study
