"""Turns a load, or a run, into frozen phases."""

from collections.abc import Callable
from pathlib import Path

from ycsb_testbed.collect.masking import is_secret, mask_properties
from ycsb_testbed.model import systems
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.model.settings import check_names, explain, general_settings, layered, located
from ycsb_testbed.model.units import format_bytes
from ycsb_testbed.planning import estimates, feasibility
from ycsb_testbed.planning.java_programs import MEASUREMENT
from ycsb_testbed.planning.kinds import KINDS
from ycsb_testbed.planning.request import Options
from ycsb_testbed.planning.shape import KEY_SETTINGS, template_values
from ycsb_testbed.planning.study import DEFAULT_WORKLOAD, workload_file
from ycsb_testbed.ycsb.workload import check_properties, read_properties
from ycsb_testbed.ycsb.workload_keys import CORE_WORKLOAD

_KEY_RANGE = ("insertstart", "insertcount")
_REPORTING = ("measurement.interval", "exportfile", "status", "label")
_OVERRIDDEN = {*MEASUREMENT, *_REPORTING, "db", "dotransactions"}


class Planner:
    def __init__(self, manifest: Manifest, options: Options) -> None:
        self.manifest, self.options = manifest, options
        self.warnings: list[str] = []
        self.secrets: dict[str, dict[str, str]] = {}  # by phase
        # For messages: the place at which each property, and each setting, was given.
        self.where: dict[str, str] = {}
        self.where_set: dict[str, str] = {}
        self.least_write_buffer = 0  # after scaling
        declared = {name: system.description.settings for name, system in manifest.systems.items()}
        check_names(options.settings, declared)

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def read_workload(self, files: list[Path]) -> dict[str, str]:
        properties: dict[str, str] = {}
        for path in files:
            read = read_properties(workload_file(path))
            properties |= read.properties
            self.where |= {key: f"{path}, line {line}" for key, line in read.lines.items()}
            for warning in read.warnings:
                self.warn(warning)
        self.where |= {key: f"-p {key}" for key in self.options.properties}
        return properties

    def loads(self, records: int) -> None:
        options = self.options
        properties = self.read_workload(options.files or [DEFAULT_WORKLOAD]) | options.properties
        self._refuse_other_count("recordcount", records)
        for system in self.manifest.systems:
            load = Phase(
                id="",
                kind="load",
                system=system,
                load="",
                records=records,
                operations=records,
                memory=options.memory_or(None),
            )
            self.add(load, properties, self.manifest.given_settings)

    def runs(self, operations: int, secrets_of: Callable[[Phase], dict[str, str]]) -> None:
        options = self.options
        self._refuse_other_count("operationcount", operations)
        for load in self._loads_to_run_on():
            self._refuse_other_count("recordcount", load.records or 0)
            self.secrets[load.id] = secrets_of(load)
            whole_workload = load.properties | self.secrets[load.id]
            inherited = self.inherited(load) if options.files else whole_workload
            properties = inherited | self.read_workload(options.files) | options.properties
            run = Phase(
                id="",
                kind="run",
                system=load.system,
                load=load.id,
                records=load.records,
                operations=operations,
                memory=options.memory_or(load.memory),
                scale=load.scale,
            )
            # A run that is profiled unasked would be slowed unawares.
            of_the_load = self.manifest.given_settings | {"profile": "false"}
            self.add(run, properties, layered(of_the_load, options.settings))

    def inherited(self, load: Phase) -> dict[str, str]:
        """What a run with its own workload file takes from its load: records, threads, binding."""
        keys = {*KEY_SETTINGS, "threadcount"}
        kept = {key: value for key, value in load.properties.items() if key in keys or "." in key}
        return kept | self.secrets[load.id]

    def add(self, phase: Phase, properties: dict[str, str], given: dict[str, str]) -> None:
        """Completes a phase that has its kind, system, counts and memory, and appends it."""
        phase.id = f"{len(self.manifest.phases) + 1:03}-{phase.system}-{phase.kind}"
        phase.load = phase.load or phase.id
        phase.settings = general_settings(given, self.where_set)
        properties = self._workload(phase, properties)
        self.secrets[phase.id] = dict(item for item in properties.items() if is_secret(*item))
        phase.properties = mask_properties(properties)
        self.manifest.phases.append(phase)
        same_data = [other for other in self.manifest.phases if other.load == phase.load]
        phase.turn = max(len(same_data) - 1, 1)
        # The estimate needs the engine's settings, and the size of a map needs the estimate.
        self._engine_settings(phase, given)
        phase.disk_bytes = estimates.disk_need(self.manifest, *same_data)
        self._engine_settings(phase, given)
        feasibility.refuse_what_cannot_run(self.manifest, phase, self.where | self.where_set)
        for warning in feasibility.warnings(phase):
            self.warn(warning)

    def fit_to_memory(self, phase: Phase, host_memory: int, hard_disk: bool = False) -> None:
        """Settles what depends on the data node: the memory limit, and the warm-up."""
        if phase.memory and phase.memory >= host_memory:
            has = f"The data node has {format_bytes(host_memory)}"
            self.warn(f"{has}, less than the memory limit, so none is set.")
            phase.memory = None
        KINDS[phase.kind](self.manifest, phase).fit_to_memory(
            phase.memory or host_memory, hard_disk
        )

    def _loads_to_run_on(self) -> list[Phase]:
        loads = {phase.system: phase for phase in self.manifest.phases if phase.creates_database}
        words = self.options.systems or loads
        names = [word if word in loads else systems.locate(word).stem for word in words]
        for name in names:
            if name not in loads:
                remedy = f"First: testbed load COUNT --systems {name}"
                raise Refusal(f"There is no load of {name} to run on. {remedy}")
        return [loads[name] for name in names]

    def _refuse_other_count(self, key: str, count: int) -> None:
        given = self.options.properties.get(key, str(count))
        if given != str(count):
            raise Refusal(f"-p {key}={given} contradicts the count of {count}. Leave it out.")

    def _workload(self, phase: Phase, given: dict[str, str]) -> dict[str, str]:
        for key in _KEY_RANGE:
            if given.get(key, "0") != "0":
                place = self.where.get(key, key)
                raise Refusal(f"{place}: the test-bed splits the key range itself. Remove {key}.")
        binding = self.manifest.systems[phase.system].description.properties
        for key in sorted(given.keys() & {*_OVERRIDDEN, *binding}):
            self.warn(f"{key} is ignored: the test-bed sets how YCSB connects and measures.")
        dropped = {*_OVERRIDDEN, *_KEY_RANGE}
        properties = {"workload": CORE_WORKLOAD, "threadcount": "4"}
        properties |= {key: value for key, value in given.items() if key not in dropped}
        properties |= {"recordcount": str(phase.records), "operationcount": str(phase.operations)}
        checked = check_properties(
            properties, known=binding, where=self.where, load_only=phase.creates_database
        )
        if checked.errors:
            raise Refusal("\n".join(checked.errors))
        if checked.properties["workload"] != CORE_WORKLOAD:
            place = self.where.get("workload", "workload")
            raise Refusal(f"{place}: only {CORE_WORKLOAD} can be measured.")
        for warning in checked.warnings:
            self.warn(warning)
        return KEY_SETTINGS | checked.properties

    def _engine_settings(self, phase: Phase, given: dict[str, str]) -> None:
        values, phase.engine = template_values(self.manifest, phase), {}
        for key, setting in self.manifest.systems[phase.system].description.settings.items():
            own_key = f"{phase.system}.{key}"
            name = own_key if own_key in given else key
            # A default may follow from the settings above it.
            text, default = given.get(name), systems.render(setting.default, values | phase.engine)
            try:
                if text is not None or default:
                    phase.engine[key] = setting.parse(default if text is None else text)
            except ValueError as error:
                place = located(self.where_set, name)
                raise Refusal(f"{place}Setting {name}={text}: {explain(error)}") from error
            # What the command line gives is meant as it stands.
            if setting.scales and self.options.settings.keys().isdisjoint({key, own_key}):
                whole = int(phase.engine[key])
                least = min(self.least_write_buffer, whole) if key == "write_buffer" else 0
                phase.engine[key] = max(whole // phase.scale, least)
