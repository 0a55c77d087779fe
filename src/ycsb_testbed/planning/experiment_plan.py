"""The phases of one experiment of a study: its loads, and the runs that each load serves."""

import itertools
import math
import re
from pathlib import Path

from ycsb_testbed.model import systems
from ycsb_testbed.model.errors import Refusal, did_you_mean
from ycsb_testbed.model.manifest import SCALING, Manifest, Phase
from ycsb_testbed.model.quantities import parse_count, parse_duration, parse_size
from ycsb_testbed.model.settings import OPTION, Settings, check_names, layered, split_setting
from ycsb_testbed.model.until import DEFAULT_BUDGET_S, Until
from ycsb_testbed.planning import names, rounds
from ycsb_testbed.planning.plan import Planner, turns
from ycsb_testbed.planning.request import NO_GOAL, Goal
from ycsb_testbed.planning.study import (
    DEFAULT_WORKLOAD,
    Experiment,
    Layer,
    Miniature,
    Study,
    StudyPhase,
    parse_mix,
    workload_beside,
)

Point = dict[str, str]  # one combination of swept values

_OF_RUNS = re.compile(
    r"target|threadcount|workload|mix|duration|operationcount|maxexecutiontime|warmup|\w+proportion"
    r"|walk|durability|requestdistribution|(read|write)allfields|\w*scanlength\w*|hotspot\w+|exponential\..*"
    r"|seed|zipfian\w+|hotset\w+|keyranges"
)
_NO_PROPERTIES = {"recordcount", "operationcount", "memory", "workload", "mix", "duration"}


def _keys_of_runs(experiment: Experiment) -> list[str]:
    """The swept keys that leave the load alone."""
    has_runs = len(experiment.phases) > 1
    return [key for key in experiment.sweep if has_runs and _OF_RUNS.fullmatch(key)]


def _points(experiment: Experiment, keys: list[str]) -> list[Point]:
    combinations = itertools.product(*(experiment.sweep[key] for key in keys))
    return [dict(zip(keys, values, strict=True)) for values in combinations]


def _can_share_a_load(experiment: Experiment) -> bool:
    """A copy lasts for one run, so a run that builds on another needs a load of its own."""
    runs = experiment.phases[1:]
    runs = [step for step in runs if step.kind == "run"]  # the others always work on a copy
    return all(step.restore or (step.restore is None and len(runs) == 1) for step in runs)


def _takes_part(manifest: Manifest, system: str, step: StudyPhase) -> bool:
    return not set(step.without) & set(manifest.names_of(system))


def count_phases(manifest: Manifest, experiment: Experiment) -> int:
    """Of one repeat."""
    sizes = {key: len(values) for key, values in experiment.sweep.items()}
    shared = _keys_of_runs(experiment) if _can_share_a_load(experiment) else []
    loads = math.prod(size for key, size in sizes.items() if key not in shared)
    first, *steps = experiment.phases
    loaded = [system for system in manifest.systems if _takes_part(manifest, system, first)]
    runs = sum(step.count * _takes_part(manifest, each, step) for each in loaded for step in steps)
    return loads * len(loaded) + math.prod(sizes.values()) * runs


def _swept_settings(planner: Planner, experiment: Experiment) -> set[str]:
    """The sweep's other keys are properties. A misspelt setting would be swept without effect."""
    chosen = planner.manifest.systems
    words = (systems.word_for(label, system.source) for label, system in chosen.items())
    declared = systems.all_settings(words)
    engine_keys = {key for system in chosen.values() for key in system.description.declared}
    settings = set()
    for name, place in experiment.places("sweep").items():
        system, key = split_setting(name)
        if name in Settings.model_fields or key in engine_keys or key.startswith(OPTION):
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


class ExperimentPlan:
    def __init__(
        self,
        planner: Planner,
        study: Study,
        experiment: Experiment,
        size: Miniature,
        goal: Goal = NO_GOAL,
    ) -> None:
        self.goal = goal
        self.planner, self.study, self.experiment, self.size = planner, study, experiment, size
        self.swept_settings = _swept_settings(planner, experiment)
        planner.engine.least_write_buffer = size.least_write_buffer

    def _until(self, step: StudyPhase) -> Until | None:
        layers = (step, self.experiment, self.study)
        precision = self.goal.precision or next((each.until for each in layers if each.until), None)
        if step.kind != "run" or not precision:
            return None
        budgets_s = (self.goal.budget_s, *(each.budget for each in layers))
        return Until(precision=precision, budget_s=next(filter(None, budgets_s), DEFAULT_BUDGET_S))

    @property
    def has_rounds(self) -> bool:
        return any(map(self._until, self.experiment.phases))

    def plan_repeat(self, repeat: int) -> None:
        """`repeat` counts from 0."""
        experiment, manifest = self.experiment, self.planner.manifest
        run_keys = _keys_of_runs(experiment)
        run_points = _points(experiment, run_keys)
        can_copy = all(each.description.placement.is_managed for each in manifest.systems.values())
        shares = can_copy and _can_share_a_load(experiment)
        for_each_load = [run_points] if shares else [[point] for point in run_points]
        load_points = _points(experiment, [key for key in experiment.sweep if key not in run_keys])
        load = experiment.phases[0]
        loaded = [system for system in manifest.systems if _takes_part(manifest, system, load)]
        # Rounds need every database at once. Otherwise each is removed before the next is loaded.
        batches = [loaded] if self.has_rounds else [[system] for system in turns(loaded, repeat)]
        for load_point, served, batch in itertools.product(load_points, for_each_load, batches):
            self._plan_databases(batch, repeat, load_point, served)

    def _plan_databases(
        self, labels: list[str], repeat: int, point: Point, served: list[Point]
    ) -> None:
        """These systems' loads, and their runs at each of the points that a load serves."""
        manifest, (first, *steps) = self.planner.manifest, self.experiment.phases
        loads = [self.phase(first, system, point, None, restores=False) for system in labels]
        for run_point, (turn, step) in itertools.product(served, enumerate(steps, 1)):
            until, runs = self._until(step), []
            restores = len(served) > 1 or step.repeats > 1 if step.restore is None else step.restore
            for load in (each for each in loads if _takes_part(manifest, each.system, step)):
                if step.kind != "run":
                    restores = manifest.systems[load.system].description.placement.is_managed
                for again in range(1 if until else step.count):
                    run = self.phase(step, load.system, point | run_point, load, restores, until)
                    run.turn, run.repeat = turn, repeat * step.count + again + 1
                    if run.is_compared and not until:
                        names.tell_from_earlier(manifest, run)
                    runs.append(run)
            if until and runs:
                rounds.complete(self.planner, runs)
                if runs[0].restores and not restores and turn < len(steps):
                    raise Refusal(
                        f"{runs[0].title} works on copies, so later phases would not find what "
                        "it writes. If that is right, give it `restore: true`."
                    )
        for load in loads:
            phases = [load, *manifest.runs_on(load.id)]
            load.repeat = repeat + 1
            # A loop device keeps the size that it was made with.
            load.disk_bytes = max(phase.disk_bytes for phase in phases)
            phases[-1].discard = True

    def phase(
        self,
        step: StudyPhase,
        system: str,
        point: Point,
        load: Phase | None,
        restores: bool,
        until: Until | None = None,
    ) -> Phase:
        planner, scale = self.planner, self.size.scale
        layers = [self.study, self.experiment, step, self.size]
        records = parse_count(point.get("recordcount", self.experiment.phases[0].load or 0))
        count = point.get("operationcount", step.run) if step.kind == "run" else None
        unscaled = parse_count(count) if load and count else None
        memory = planner.options.memory_or(self.study.memory and self.study.memory // scale)
        phase = Phase(
            id="",
            kind="crash" if step.crash else "run" if load else "load",
            system=system,
            load=load.id if load else "",
            records=records // scale,
            operations=self._operations(unscaled) if load else records // scale,
            memory=parse_size(point["memory"]) // scale if "memory" in point else memory,
            experiment=self.experiment.name or None,
            scale=scale,
            scaling=SCALING,
            unscaled_operations=unscaled,
            sweep={key: point[key] for key in self.experiment.sweep if key in point},
            restores=restores,
            capacity=step.planned_capacity,
            crash=step.planned_crash,
            until=until,
        )
        if 0 in (phase.records, phase.operations):
            raise Refusal(
                f"At --scale {scale}, {self.experiment.name or 'the plan'} has nothing left to do. "
                "Choose a smaller scale."
            )
        planner.where, files = {}, self._workload_files(layers, point)
        workload = (planner.inherited(load) if load else {}) | planner.read_workload(files)
        properties = workload | self._properties(layers, step, point)
        planner.add(phase, properties, self._settings(layers, point))
        phase.called = [names.workload_name(files[-1].stem, workload, phase)]
        if load:
            changes = step.properties | step.settings
            own = {key: value for key, value in changes.items() if key not in point}
            names.name_run(planner.manifest, phase, phase.called[0], own)
        return phase

    def _operations(self, unscaled: int | None) -> int | None:
        if unscaled is None:
            return None
        scaled = unscaled // self.size.scale
        return min(scaled, self.size.most_operations or scaled)

    def _workload_files(self, layers: list[Layer], point: Point) -> list[Path]:
        if "workload" in point:
            return [workload_beside(self.study.path.parent, point["workload"])]
        named = [Path(layer.workload) for layer in layers if layer.workload]
        return self.planner.options.files or named[-1:] or [DEFAULT_WORKLOAD]

    def _properties(self, layers: list[Layer], step: StudyPhase, point: Point) -> dict[str, str]:
        """Those that go over the workload file's."""
        planner, typed = self.planner, self.planner.options.properties
        properties: dict[str, str] = {}
        for layer in layers:
            properties |= layer.properties
            planner.where |= layer.places("properties")
        planner.where |= {key: f"-p {key}" for key in typed} | self.experiment.places("sweep")
        if step.duration:
            properties["maxexecutiontime"] = str(step.duration)
        others = _NO_PROPERTIES | self.swept_settings
        properties |= typed | {key: value for key, value in point.items() if key not in others}
        if "duration" in point:
            properties["maxexecutiontime"] = str(parse_duration(point["duration"]))
        if step.load and "target" in _keys_of_runs(self.experiment):
            properties["target"] = step.properties.get("target", "0")
        return properties | (parse_mix(point["mix"]) if "mix" in point else {})

    def _settings(self, layers: list[Layer], point: Point) -> dict[str, str]:
        planner, typed = self.planner, self.planner.options.settings
        places = [place for layer in layers for place in layer.places("settings").items()]
        where = {key: place for key, place in places if key not in typed}
        planner.engine.where = where | self.experiment.places("sweep")
        standing = {"own_disk": str(self.size.scale > 1)} | planner.manifest.given_settings
        swept = {key: point[key] for key in sorted(self.swept_settings & point.keys())}
        return layered(standing, *(layer.settings for layer in layers), typed, swept)
