"""The phases that a study comes to at a given scale."""

import itertools
import math
from pathlib import Path
from typing import Any, cast

from ycsb_testbed.collect.masking import mask_properties
from ycsb_testbed.model import systems
from ycsb_testbed.model.errors import Refusal, did_you_mean, unknown
from ycsb_testbed.model.manifest import Phase
from ycsb_testbed.model.quantities import parse_count, parse_size
from ycsb_testbed.model.settings import Settings, check_names, layered
from ycsb_testbed.model.stored_study import StoredStudy
from ycsb_testbed.planning.miniature import largest_scale, sizes_of
from ycsb_testbed.planning.plan import Planner
from ycsb_testbed.planning.study import DEFAULT_WORKLOAD, Experiment, Layer, Miniature, Study

MOST_PHASES = 2000
# Properties may be secret, and each phase has its own masked copy.
_NOT_KEPT: Any = {
    "properties": True,
    "experiments": {"__all__": {"properties": True, "phases": True, "miniature": {"properties"}}},
}


def turns(names: list[str], repeat: int) -> list[str]:
    """Over as many repeats as there are systems, each has each place once. Then it reverses."""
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
            planner.warn(
                f"{place}: {name} is no setting of {system}, "
                f"so it is swept as a YCSB property.{hint}"
            )
    return settings


class _Point:
    """One combination of an experiment's swept values, sorted by what each changes."""

    def __init__(
        self,
        planner: Planner,
        study: Study,
        experiment: Experiment,
        size: Miniature,
        values: tuple[str, ...],
    ) -> None:
        self.planner, self.study, self.experiment = planner, study, experiment
        self.size = size
        self.sweep = dict(zip(experiment.sweep, values, strict=True))
        scale, swept = size.scale, dict(self.sweep)
        self.records = (
            parse_count(swept.pop("recordcount", experiment.phases[0].load or 0)) // scale
        )
        self.operations = swept.pop("operationcount", None)
        self.memory = planner.options.memory_or(study.memory and study.memory // scale)
        if "memory" in swept:
            self.memory = parse_size(swept.pop("memory")) // scale
        self.settings = {
            key: swept.pop(key) for key in sorted(_swept_settings(planner, experiment))
        }
        self.properties = swept

    def plan_database(self, system: str, repeat: int) -> None:
        """One system's load, and its runs."""
        scale = self.size.scale
        self.planner.least_write_buffer = self.size.least_write_buffer
        phases: list[Phase] = []
        for step in self.experiment.phases:
            load = phases[0] if phases else None
            layers = [self.study, self.experiment, step, self.size]
            properties = self._properties(layers, load)
            unscaled = parse_count(self.operations or step.run or 0) if load else None
            count = self._operations(unscaled) if unscaled else self.records
            if not (count and self.records):
                raise Refusal(
                    f"At --scale {scale}, {self.experiment.name} has nothing left to do. "
                    "Choose a smaller scale."
                )
            phase = Phase(
                id="",
                kind="run" if load else "load",
                system=system,
                load=load.id if load else "",
                records=self.records,
                operations=count,
                memory=self.memory,
                repeat=repeat,
                experiment=self.experiment.name,
                scale=scale,
                unscaled_operations=unscaled,
                sweep=self.sweep,
            )
            self.planner.add(phase, properties, self._settings(layers))
            phases.append(phase)
        # A loop device keeps the size that it was made with.
        phases[0].disk_bytes = max(phase.disk_bytes for phase in phases)
        phases[-1].discard = True

    def _operations(self, unscaled: int) -> int:
        scaled = unscaled // self.size.scale
        return min(scaled, self.size.most_operations or scaled)

    def _properties(self, layers: list[Layer], load: Phase | None) -> dict[str, str]:
        planner, options = self.planner, self.planner.options
        named = [Path(layer.workload) for layer in layers if layer.workload]
        planner.where = {}
        properties = planner.inherited(load) if load else {}
        properties |= planner.read_workload(options.files or named[-1:] or [DEFAULT_WORKLOAD])
        for layer in layers:
            properties |= layer.properties
            planner.where |= layer.places("properties")
        planner.where |= {key: f"-p {key}" for key in options.properties}
        planner.where |= self.experiment.places("sweep")
        return properties | options.properties | self.properties

    def _settings(self, layers: list[Layer]) -> dict[str, str]:
        planner, typed = self.planner, self.planner.options.settings
        places = [place for layer in layers for place in layer.places("settings").items()]
        planner.where_set = {key: place for key, place in places if key not in typed}
        planner.where_set |= self.experiment.places("sweep")
        standing = {"own_disk": str(self.size.scale > 1)} | planner.manifest.given_settings
        return layered(standing, *(layer.settings for layer in layers), typed, self.settings)


def _changes(planner: Planner, experiments: list[Experiment]) -> list[str]:
    """What the command line changes. The report lists these, so none may be without effect."""
    options, changes = planner.options, []
    given = mask_properties(options.properties | options.settings)
    if options.memory:
        given["memory"] = options.memory.typed
    for key, value in given.items():
        if key in ("recordcount", "operationcount"):
            raise Refusal(
                f"-p {key}: a study has counts of its own. Use --scale, or change the study file."
            )
        names = {key, key.rpartition(".")[2]} if key in options.settings else {key}
        sweeping = [each.name for each in experiments if names & each.sweep.keys()]
        if sweeping:
            planner.warn(f"{key}={value} is not used in {', '.join(sweeping)}, where it is swept.")
        if len(sweeping) < len(experiments):
            changes.append(f"{key}={value}")
    return changes + list(map(str, options.files))


def _chosen(study: Study, only: list[str]) -> list[Experiment]:
    known = [experiment.name for experiment in study.experiments]
    for name in set(only) - set(known):
        raise Refusal(unknown("experiment", name, known))
    return [experiment for experiment in study.experiments if experiment.name in (only or known)]


def _phases_of_one_system(experiment: Experiment) -> int:
    points = math.prod(map(len, experiment.sweep.values()))
    return points * len(experiment.phases)


def _plan_phases(planner: Planner, study: Study, sizes: dict[str, Miniature], repeats: int) -> None:
    for experiment, repeat in itertools.product(_chosen(study, list(sizes)), range(repeats)):
        for values in itertools.product(*experiment.sweep.values()):
            point = _Point(planner, study, experiment, sizes[experiment.name], values)
            for system in turns(list(planner.manifest.systems), repeat):
                point.plan_database(system, repeat + 1)


def plan_study(
    planner: Planner,
    study: Study,
    only: list[str],
    scale: int | None,
    repeats: int | None,
    miniature: bool = False,
) -> None:
    manifest, repeats = planner.manifest, repeats or study.repeats
    experiments = _chosen(study, only)
    total = sum(map(_phases_of_one_system, experiments)) * len(manifest.systems) * repeats
    if total > MOST_PHASES:
        limit = f"the limit is {MOST_PHASES:,}"
        raise Refusal(f"This study has {total:,} phases, and {limit}. Split it with --only.")
    sizes = sizes_of(experiments, scale, miniature)
    scales = {size.scale for size in sizes.values()}
    manifest.scale = max(scales) if len(scales) == 1 else 1
    stored = study.model_dump(mode="json", exclude=_NOT_KEPT)
    manifest.study = cast(StoredStudy, stored | {"changed": _changes(planner, experiments)})

    def rehearse(other_scale: int) -> None:
        scratch = Planner(manifest.model_copy(update={"phases": []}), planner.options)
        _plan_phases(scratch, study, sizes_of(experiments, other_scale, miniature), repeats=1)

    try:
        _plan_phases(planner, study, sizes, repeats)
    except Refusal as refusal:
        if workable := largest_scale(rehearse, below=max(scales)):
            flags = f"{'--miniature ' * miniature}--scale {workable}"
            raise Refusal(f"{refusal} The most that would do is {flags}.") from None
        raise
