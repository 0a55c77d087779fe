"""Checks and completes phases, and adds them to a plan."""

from pathlib import Path

from ycsb_testbed.collect.masking import is_secret, mask_properties
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.model.settings import check_names, general_settings
from ycsb_testbed.model.units import format_bytes
from ycsb_testbed.planning import (
    access,
    compression,
    durability,
    estimates,
    external,
    feasibility,
    foreign_binding,
    names,
    options_file,
    skew,
    traces,
)
from ycsb_testbed.planning.engine_settings import EngineSettings
from ycsb_testbed.planning.histogram_file import keep_histogram
from ycsb_testbed.planning.java_programs import MEASUREMENT
from ycsb_testbed.planning.kinds import kind_of
from ycsb_testbed.planning.request import Options
from ycsb_testbed.planning.shape import KEY_SETTINGS, PARETO_KEYS
from ycsb_testbed.planning.study import DEFAULT_WORKLOAD, workload_file
from ycsb_testbed.ycsb.field_lengths import HISTOGRAM
from ycsb_testbed.ycsb.workload import check_properties, read_properties
from ycsb_testbed.ycsb.workload_keys import CORE_WORKLOAD, TRACE

MOST_PHASES = 2000
_KEY_RANGE = ("insertstart", "insertcount")
_REPORTING = ("measurement.interval", "exportfile", "status", "label")
_OVERRIDDEN = {*MEASUREMENT, *_REPORTING, "db", "dotransactions"}


def turns(labels: list[str], repeat: int) -> list[str]:
    """Over as many repeats as there are systems, each has each place once. Then it reverses."""
    rounds, shift = divmod(repeat, len(labels))
    order = labels[::-1] if rounds % 2 else labels
    return order[shift:] + order[:shift]


def phase_id(number: int, phase: Phase) -> str:
    return f"{number:03}-{phase.system}-{phase.kind}"


class Planner:
    def __init__(self, manifest: Manifest, options: Options) -> None:
        self.manifest, self.options = manifest, options
        self.warnings: list[str] = []
        self.news: list[str] = []  # what the user should know of the plan before it begins
        self.secrets: dict[str, dict[str, str]] = {}  # by phase
        self.where: dict[str, str] = {}  # for messages: the place at which each property was given
        self.files: list[Path] = []  # that the plan was made from
        # What the command line gives is meant as it stands.
        self.engine = EngineSettings(manifest, as_given=set(options.settings))
        declared = {
            name: system.description.settable
            for label, system in manifest.systems.items()
            for name in manifest.names_of(label)
        }
        check_names(options.settings, declared)

    def warn(self, *warnings: str) -> None:
        self.warnings += [each for each in dict.fromkeys(warnings) if each not in self.warnings]

    def read_workload(self, files: list[Path]) -> dict[str, str]:
        properties: dict[str, str] = {}
        for path in files:
            read = read_properties(workload_file(path))
            self.files.append(workload_file(path))
            properties |= read.properties
            self.where |= {key: f"{path}, line {line}" for key, line in read.lines.items()}
            self.warn(*read.warnings)
        self.where |= {key: f"-p {key}" for key in self.options.properties}
        return properties

    def loads(self, records: int) -> None:
        options = self.options
        files = options.files or [DEFAULT_WORKLOAD]
        workload = self.read_workload(files)
        self.refuse_other_count("recordcount", records)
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
            self.add(load, workload | options.properties, self.manifest.given_settings)
            load.called = [names.workload_name(files[-1].stem, workload, load)]

    def inherited(self, load: Phase) -> dict[str, str]:
        """What a run with its own workload file takes from its load: records, threads, binding."""
        keys = {*KEY_SETTINGS, HISTOGRAM, "threadcount", compression.KEY, access.KEY_BYTES}
        keys |= set(PARETO_KEYS)
        keys |= foreign_binding.property_keys(self.manifest, load)
        kept = {key: value for key, value in load.properties.items() if key in keys or "." in key}
        return kept | self.secrets[load.id]

    def add(self, phase: Phase, properties: dict[str, str], given: dict[str, str]) -> None:
        """Completes a phase that has its kind, system, counts and memory, and appends it.

        A run with a time limit may have no count.
        """
        manifest = self.manifest
        # Phases that were dropped leave gaps, and rounds bear the number of one that has gone.
        numbers = [int(each.id.partition("-")[0]) for each in manifest.phases]
        phase.id = phase_id(max([len(numbers), *numbers]) + 1, phase)
        phase.load = phase.load or phase.id
        phase.salt = external.salt(manifest, phase)
        phase.settings = general_settings(given, self.engine.where)
        if phase.settings.check_contents is None:
            is_load = phase.creates_database
            of_the_load = is_load or manifest.phase(phase.load).settings.check_contents
            phase.settings.check_contents = of_the_load
        if phase.settings.warm_client is None:
            phase.settings.warm_client = True
        given = durability.with_the_level(manifest, phase, given, self.engine.where)
        properties = properties | kind_of(manifest, phase).set_timing()
        properties, ignored = traces.keep_trace(manifest, phase, properties, self.where)
        self.warn(*ignored)
        if self.options.needs_a_trace and TRACE not in properties:
            raise Refusal("'all' is a count only for a trace. Write it as 250000, 100k, 10m or 1b.")
        if phase.operations is None:
            phase.operations = 1 << 20  # any count will do to check the rest
            phase.operations = estimates.count_for_a_timed_run(self._workload(phase, properties))
        properties = self._workload(phase, properties)
        if histogram := keep_histogram(manifest, phase, properties, self.where):
            self.files.append(histogram)
        self.secrets[phase.id] = dict(item for item in properties.items() if is_secret(*item))
        phase.properties = mask_properties(properties)
        earlier = manifest.runs_on(phase.load)
        phase.turn = max((run.turn for run in earlier), default=0) + 1
        manifest.phases.append(phase)
        runs = [run for run in manifest.runs_on(phase.load) if run is phase or not run.restores]
        # The estimate needs the engine's settings, and the size of a map needs the estimate.
        self.engine.fill_in(phase, given)
        phase.disk_bytes = estimates.disk_need(manifest, manifest.phase(phase.load), *runs)
        self.engine.fill_in(phase, given)
        kind = kind_of(manifest, phase)
        manifest.systems[phase.system].is_embedded |= kind.placement.server_runs_ycsb
        durability.refuse_a_broken_promise(manifest, phase)
        self.warn(*kind.fit_to_workload())
        feasibility.refuse_what_cannot_run(manifest, phase, {**self.where, **self.engine.where})
        self.warn(*feasibility.warnings(phase), *compression.warnings(manifest, phase))
        self.warn(*options_file.warnings(manifest, phase))

    def fit_to_memory(self, phase: Phase, host_memory: int, hard_disk: bool = False) -> None:
        """Settles what depends on the data node: the memory limit, and the warm-up."""
        if phase.memory and phase.memory >= host_memory:
            has = f"The data node has {format_bytes(host_memory)}"
            self.warn(f"{has}, less than the memory limit, so none is set.")
            phase.memory = None
        phase.on_hard_disk = hard_disk
        kind_of(self.manifest, phase).fit_to_memory(phase.memory or host_memory, hard_disk)

    def refuse_other_count(self, key: str, count: int) -> None:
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
            properties,
            known=binding,
            where=self.where,
            load_only=phase.creates_database,
        )
        if checked.errors:
            raise Refusal("\n".join(checked.errors))
        if checked.properties["workload"] != CORE_WORKLOAD:
            place = self.where.get("workload", "workload")
            raise Refusal(f"{place}: only {CORE_WORKLOAD} can be measured.")
        self.warn(*checked.warnings)
        compression.refuse_a_bad_ratio(checked.properties, self.where)
        load = None if phase.creates_database else self.manifest.phase(phase.load)
        properties, unused = skew.checked(KEY_SETTINGS | checked.properties, self.where)
        self.warn(*unused)
        return access.checked(properties, load, self.where)
