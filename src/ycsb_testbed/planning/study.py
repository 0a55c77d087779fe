"""Study files, and the phases that one comes to at a given scale. docs/studies.md explains each key."""

import functools
import itertools
import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr, ValidationInfo, field_validator, model_validator

from ycsb_testbed import ASSETS
from ycsb_testbed.collect.masking import mask_properties
from ycsb_testbed.hosts.inventory import split_names
from ycsb_testbed.model import systems
from ycsb_testbed.model.errors import Refusal, did_you_mean, unknown
from ycsb_testbed.model.manifest import Phase
from ycsb_testbed.model.quantities import parse_count, parse_size
from ycsb_testbed.model.settings import Settings, check_names, layered
from ycsb_testbed.model.yamlfile import Mistake, Strict, places_in, read_model
from ycsb_testbed.planning.plan import DEFAULT_WORKLOAD, Planner, memory_limit, workload_file
from ycsb_testbed.ycsb.workload_keys import CORE_KEYS

MOST_PHASES = 2000
# Properties may be secret, and each phase has its own masked copy.
_NOT_KEPT: Any = {"properties": True, "experiments": {"__all__": {"properties", "phases"}}}
_SWEPT_AMOUNTS: dict[str, Callable[[str], int]] = {
    "recordcount": parse_count,
    "operationcount": parse_count,
    "memory": parse_size,
}

Count = Annotated[int, BeforeValidator(lambda text: parse_count(text))]
Size = Annotated[int, BeforeValidator(parse_size)]
Names = Annotated[list[str], BeforeValidator(lambda value: split_names(value) if isinstance(value, str) else value)]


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


class Experiment(Layer):
    name: Annotated[str, Field(pattern=r"^[\w.-]+$")]
    phases: Annotated[list[Step], Field(min_length=1)]
    sweep: dict[str, Annotated[Names, Field(min_length=1)]] = {}
    disk: str = ""
    claims: dict[str, Claim] = {}

    @model_validator(mode="after")
    def _load_then_runs(self) -> Self:
        for index, step in enumerate(self.phases):
            if (step.load is None, step.run is None) != (index > 0, index == 0):
                raise Mistake("the first phase is `load: COUNT`, and each later one `run: COUNT`", "phases", index)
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
                raise Mistake(f"there are two experiments named {name}", "experiments", index, "name")
        folder = (info.context or {}).get("folder", Path())
        self.systems = [str(folder / word) if word.endswith((".yml", ".yaml")) else word for word in self.systems]
        for word in self.systems:
            try:
                systems.locate(word)
            except Refusal as refusal:
                raise Mistake(str(refusal), "systems") from refusal
        self._known_settings()
        return self

    def _known_settings(self) -> None:
        declared = systems.all_settings(self.systems)
        places: dict[tuple[str | int, ...], Any] = {("settings",): self.settings}
        for index, experiment in enumerate(self.experiments):
            places["experiments", index, "settings"] = experiment.settings
            places |= {
                ("experiments", index, "phases", n, "settings"): s.settings for n, s in enumerate(experiment.phases)
            }
        for place, given in places.items():
            for key in given:
                try:
                    check_names({key: ""}, declared)
                except Refusal as refusal:
                    raise Mistake(str(refusal), *place, key) from refusal
        sweepable = {*CORE_KEYS, *Settings.model_fields, "memory", *(key for keys in declared.values() for key in keys)}
        for index, experiment in enumerate(self.experiments):
            for key in experiment.sweep:
                if key not in sweepable and "." not in key:
                    raise Mistake(unknown("setting", key, sweepable), "experiments", index, "sweep", key)


def read_study(name: str) -> Study:
    shipped = {path.stem: path for path in (ASSETS / "workloads").glob("*.yml")}
    if not Path(name).is_file() and name not in shipped:
        raise Refusal(f"{unknown('study', name, shipped)} Or give the path of a study file.")
    path = Path(name) if Path(name).is_file() else shipped[name]
    study, place = read_model(path, Study), places_in(path)
    study.locate(place)
    for index, experiment in enumerate(study.experiments):
        experiment.locate(place, "experiments", index)
        for number, step in enumerate(experiment.phases):
            step.locate(place, "experiments", index, "phases", number)
    return study


def turns(names: list[str], repeat: int) -> list[str]:
    """Over as many repeats as there are systems, each has each place once. The next round goes backwards."""
    rounds, shift = divmod(repeat, len(names))
    order = names[::-1] if rounds % 2 else names
    return order[shift:] + order[:shift]


def _swept_settings(planner: Planner, experiment: Experiment) -> set[str]:
    """The sweep's other keys are properties. A misspelt setting would be swept without effect."""
    chosen = planner.manifest.systems
    declared = systems.all_settings(system.source for system in chosen.values())
    engine_keys = {key for system in chosen.values() for key in system.description.settings}
    settings = set()
    for name, place in experiment.places("sweep").items():
        system, _, key = name.rpartition(".")
        if name in Settings.model_fields or key in engine_keys:
            settings.add(name)
            try:
                check_names({name: ""}, declared)
            except Refusal as refusal:
                raise Refusal(f"{place}: {refusal}") from refusal
        elif system in chosen and (hint := did_you_mean(key, declared[system])):
            planner.warn(f"{place}: {name} is no setting of {system}, so it is swept as a YCSB property.{hint}")
    return settings


def _plan_database(planner: Planner, study: Study, experiment: Experiment, template: Phase) -> None:
    """One system's load, and its runs."""
    manifest, options, scale = planner.manifest, planner.options, planner.manifest.scale
    point = dict(template.sweep)
    records = parse_count(point.pop("recordcount", experiment.phases[0].load or 0)) // scale
    operations = point.pop("operationcount", None)
    memory = memory_limit(options.memory) if options.memory else study.memory and study.memory // scale
    if "memory" in point:
        memory = parse_size(point.pop("memory")) // scale
    swept = {key: point.pop(key) for key in sorted(_swept_settings(planner, experiment))}
    swept_at = experiment.places("sweep")
    phases: list[Phase] = []
    for step in experiment.phases:
        layers = [study, experiment, step]
        named = next((Path(layer.workload) for layer in reversed(layers) if layer.workload), DEFAULT_WORKLOAD)
        planner.where, set_at = {}, dict[str, str]()
        properties = planner.inherited(phases[0]) if phases else {}
        properties |= planner.read_workload(options.files or [named])
        given = {"own_disk": str(scale > 1)} | manifest.given_settings
        for layer in layers:
            properties |= layer.properties
            given = layered(given, layer.settings)
            planner.where |= layer.places("properties")
            set_at |= layer.places("settings")
        properties |= options.properties | point
        planner.where |= {key: f"-p {key}" for key in options.properties} | swept_at
        planner.where_set = {key: place for key, place in set_at.items() if key not in options.settings} | swept_at
        count = records if step.load else parse_count(operations or step.run or 0) // scale
        if not (count and records):
            raise Refusal(f"At --scale {scale}, {experiment.name} has nothing left to do. Choose a smaller scale.")
        kind, load = ("run", phases[0].id) if phases else ("load", "")
        counts = {"kind": kind, "load": load, "records": records, "operations": count, "memory": memory}
        phases.append(template.model_copy(update=counts, deep=True))
        planner.add(phases[-1], properties, layered(given, options.settings, swept))
    phases[0].disk_bytes = max(phase.disk_bytes for phase in phases)  # a loop device keeps the size it was made with
    phases[-1].discard = True


def _changes(planner: Planner, experiments: list[Experiment]) -> list[str]:
    """What the command line changes. The report lists these, so none may be without effect."""
    options, changes = planner.options, []
    given = mask_properties(options.properties | options.settings)
    for key, value in (given | {"memory": options.memory} if options.memory else given).items():
        if key in ("recordcount", "operationcount"):
            raise Refusal(f"-p {key}: a study has counts of its own. Use --scale, or change the study file.")
        names = {key, key.rpartition(".")[2]} if key in options.settings else {key}
        sweeping = [experiment.name for experiment in experiments if names & experiment.sweep.keys()]
        if sweeping:
            planner.warn(f"{key}={value} is not used in {', '.join(sweeping)}, where it is swept.")
        if len(sweeping) < len(experiments):
            changes.append(f"{key}={value}")
    return changes + list(map(str, options.files))


def plan_study(planner: Planner, study: Study, only: list[str], scale: int, repeats: int | None) -> None:
    manifest, repeats = planner.manifest, repeats or study.repeats
    known = [experiment.name for experiment in study.experiments]
    for name in set(only) - set(known):
        raise Refusal(unknown("experiment", name, known))
    experiments = [experiment for experiment in study.experiments if experiment.name in (only or known)]
    per_system = sum(len(e.phases) * math.prod(map(len, e.sweep.values())) for e in experiments)
    if (total := per_system * len(manifest.systems) * repeats) > MOST_PHASES:
        raise Refusal(f"This study has {total:,} phases, and the limit is {MOST_PHASES:,}. Split it with --only.")
    manifest.scale = scale
    manifest.study = study.model_dump(mode="json", exclude=_NOT_KEPT) | {"changed": _changes(planner, experiments)}
    for experiment in experiments:
        for repeat, values in itertools.product(range(repeats), itertools.product(*experiment.sweep.values())):
            for system in turns(list(manifest.systems), repeat):
                template = Phase(
                    id="", kind="load", system=system, load="", records=None, operations=None, repeat=repeat + 1
                )
                template.experiment, template.sweep = experiment.name, dict(zip(experiment.sweep, values, strict=True))
                _plan_database(planner, study, experiment, template)
