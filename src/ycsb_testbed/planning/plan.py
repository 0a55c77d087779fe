"""Turns `load` and `run` into frozen phases. Nothing here changes a host or a file."""

import math
import os
import secrets
import shlex
import sys
from datetime import datetime
from pathlib import Path

from ycsb_testbed import ASSETS, __version__
from ycsb_testbed.collect.masking import is_secret, mask_properties, mask_text
from ycsb_testbed.hosts.remote import Node, on_each
from ycsb_testbed.model import systems
from ycsb_testbed.model.errors import Refusal, unknown
from ycsb_testbed.model.manifest import Manifest, Phase, PlannedHost, PlannedSystem
from ycsb_testbed.model.quantities import LARGEST_COUNT, parse_size
from ycsb_testbed.model.settings import Settings, check_names, explain, general_settings, layered, located
from ycsb_testbed.model.systems import render
from ycsb_testbed.model.units import format_bytes
from ycsb_testbed.planning import estimates
from ycsb_testbed.planning.build_file import read_build_file
from ycsb_testbed.planning.job_spec import MEASUREMENT, JobSpec, ycsb_hosts
from ycsb_testbed.planning.request import Options
from ycsb_testbed.planning.shape import KEY_SETTINGS, mix, template_values
from ycsb_testbed.planning.warmup import plan_warmup
from ycsb_testbed.running import controller_state as private
from ycsb_testbed.ycsb.workload import check_properties, read_properties
from ycsb_testbed.ycsb.workload_keys import CORE_WORKLOAD, LEAST_TARGET_PER_THREAD

DEFAULT_WORKLOAD = ASSETS / "workloads" / "symas-80-20"
_HEADROOM_BYTES = 256 << 20
_MOST_DRAWS_FOR_A_KEY = 10
_OVERRIDDEN = {*MEASUREMENT, "measurement.interval", "exportfile", "db", "dotransactions", "status", "label"}


def memory_limit(text: str | None) -> int | None:
    try:
        return None if text is None or text.lower() == "none" else parse_size(text)
    except ValueError as error:
        raise Refusal(f"--memory: {error}") from error


def workload_file(path: Path) -> Path:
    """A shipped workload may be named without its folder."""
    return path if path.exists() or not (ASSETS / "workloads" / path).is_file() else ASSETS / "workloads" / path


def choose_systems(words: list[str], prefixes: dict[str, str]) -> dict[str, PlannedSystem]:
    chosen = {}
    for word in words:
        path = systems.locate(word)
        source = path.stem if path.parent == systems.SHIPPED else str(path)
        prefix = os.path.abspath(os.path.expanduser(prefixes[path.stem])) if path.stem in prefixes else None
        chosen[path.stem] = PlannedSystem(source=source, description=systems.describe(path), prefix=prefix)
    for name in prefixes.keys() - {*chosen, *systems.shipped_names()}:
        raise Refusal(f"--prefix: {unknown('system', name, systems.shipped_names())}")
    return chosen


def _refuse_unused_installs(chosen: dict[str, PlannedSystem], build_file: Path | None) -> None:
    """The distribution's build must never be measured in the belief that it is the user's."""
    variants = read_build_file(build_file).variant_names if build_file else []
    for name, system in chosen.items():
        if not system.description.prefix_files and (system.prefix or name in variants):
            install = f"the prefix {system.prefix}" if system.prefix else f"its variant in {build_file}"
            raise Refusal(
                f"{name} takes no install of your own, so {install} would not be measured. Remove it, "
                "or use a system whose description has prefix_files, such as hyperleveldb or basho-leveldb."
            )


def _planned_host(node: Node) -> PlannedHost:
    return PlannedHost(
        name=node.host.name,
        holds_data=node.host.holds_data,
        is_client=node.host.is_client,
        address=node.call("address", name=node.host.address),
        cache=node.absolute(node.host.cache),
        workdir=node.absolute(node.host.workdir),
        labels=node.host.table("testbed_labels"),
    )


def new_manifest(options: Options, nodes: list[Node]) -> Manifest:
    first, created = nodes[0].host, datetime.now().astimezone()
    name = (
        "".join(c for c in options.results.name if c.isascii() and (c.isalnum() or c in "-_"))[:40]
        if options.results
        else ""
    )
    hosts = on_each(_planned_host, nodes)
    chosen = choose_systems(options.systems or first.systems, {**first.prefixes, **options.prefixes})
    standing = first.table("testbed_settings")
    if standing.keys() - Settings.model_fields.keys():
        check_names(standing, systems.all_settings(system.source for system in chosen.values()))
    build_file = first.text("testbed_build_file")
    build_path = Path(build_file).expanduser().absolute() if build_file else None
    _refuse_unused_installs(chosen, build_path)
    return Manifest(
        id=f"{name or created.strftime('%Y-%m-%d_%H%M%S')}-{secrets.token_hex(3)}",
        created=created.isoformat(timespec="seconds"),
        testbed_version=__version__,
        directory=str(Path.cwd()),
        inventory=str(options.inventory.absolute()) if options.inventory else "",
        build_file=str(build_path) if build_path else None,
        given_settings=layered(standing, options.settings),
        hosts=hosts,
        systems=chosen,
    )


class Planner:
    def __init__(self, manifest: Manifest, options: Options) -> None:
        self.manifest, self.options = manifest, options
        self.warnings: list[str] = []
        self.secrets: dict[str, dict[str, str]] = {}
        # For messages: the place at which each property, and each setting, was given.
        self.where: dict[str, str] = {}
        self.where_set: dict[str, str] = {}
        check_names(options.settings, {name: system.description.settings for name, system in manifest.systems.items()})

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def record_command(self) -> None:
        values = [value for kept in self.secrets.values() for value in kept.values()]
        words = [Path(sys.argv[0]).name.replace("__main__.py", "testbed"), *sys.argv[1:]]
        self.manifest.commands.append(shlex.join(mask_text(word, values) for word in words))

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
        properties = self.read_workload(self.options.files or [DEFAULT_WORKLOAD]) | self.options.properties
        self._refuse_other_count("recordcount", records)
        for system in self.manifest.systems:
            load = Phase(id="", kind="load", system=system, load="", records=records, operations=records)
            load.memory = memory_limit(self.options.memory)
            self.add(load, properties, self.manifest.given_settings)

    def runs(self, operations: int) -> None:
        loads = {phase.system: phase for phase in self.manifest.phases if phase.kind == "load"}
        self._refuse_other_count("operationcount", operations)
        for system in [
            systems.locate(word).stem if word not in loads else word for word in self.options.systems
        ] or loads:
            if system not in loads:
                raise Refusal(f"There is no load of {system} to run on. First: testbed load COUNT --systems {system}")
            load = loads[system]
            self._refuse_other_count("recordcount", load.records or 0)
            self.secrets[load.id] = private.secrets_of(self.manifest, load)
            inherited = self.inherited(load) if self.options.files else load.properties | self.secrets[load.id]
            properties = inherited | self.read_workload(self.options.files) | self.options.properties
            run = Phase(id="", kind="run", system=system, load=load.id, records=load.records, operations=operations)
            run.memory = memory_limit(self.options.memory) if self.options.memory else load.memory
            self.add(run, properties, layered(self.manifest.given_settings, self.options.settings))

    def inherited(self, load: Phase) -> dict[str, str]:
        """What a run with a workload file of its own takes from its load: the records, threads and binding."""
        kept = {*KEY_SETTINGS, "threadcount"}
        return {key: value for key, value in load.properties.items() if key in kept or "." in key} | self.secrets[
            load.id
        ]

    def _refuse_other_count(self, key: str, count: int) -> None:
        if self.options.properties.get(key, str(count)) != str(count):
            raise Refusal(f"-p {key}={self.options.properties[key]} contradicts the count of {count}. Leave it out.")

    def add(self, phase: Phase, properties: dict[str, str], given: dict[str, str]) -> None:
        """Completes a phase that has its kind, system, counts and memory, and appends it to the plan."""
        phase.id = f"{len(self.manifest.phases) + 1:03}-{phase.system}-{phase.kind}"
        phase.load = phase.load or phase.id
        phase.settings = general_settings(given, self.where_set)
        properties = self._workload(phase, properties)
        self.secrets[phase.id] = {key: value for key, value in properties.items() if is_secret(key, value)}
        phase.properties = mask_properties(properties)
        self.manifest.phases.append(phase)
        same_data = [other for other in self.manifest.phases if other.load == phase.load]
        phase.turn = max(len(same_data) - 1, 1)
        self._engine_settings(phase, given)  # the estimate needs these, and the size of a map needs the estimate
        phase.disk_bytes = self._disk_need(same_data)
        self._engine_settings(phase, given)
        self._refuse_what_cannot_run(phase)
        self._check_pace(phase)
        if phase.kind == "run":
            self._refuse_changes_since(same_data[0], phase)

    def fit_to_memory(self, phase: Phase, host_memory: int) -> None:
        """Settles what depends on the data node's memory: the limit, and the warm-up."""
        if phase.memory and phase.memory >= host_memory:
            self.warn(f"The data node has {format_bytes(host_memory)}, less than the memory limit, so none is set.")
            phase.memory = None
        if phase.kind == "run" and phase.settings.warmup != 0:
            payload = (phase.records or 0) * template_values(self.manifest, phase)["record_bytes"]
            plan_warmup(phase, payload, phase.memory or host_memory)

    def _workload(self, phase: Phase, given: dict[str, str]) -> dict[str, str]:
        for key in ("insertstart", "insertcount"):
            if given.get(key, "0") != "0":
                raise Refusal(f"{self.where.get(key, key)}: the test-bed splits the key range itself. Remove {key}.")
        system = self.manifest.systems[phase.system].description
        for key in sorted(given.keys() & {*_OVERRIDDEN, *system.properties}):
            self.warn(f"{key} is ignored: the test-bed sets how YCSB connects and measures.")
        properties = {
            key: value for key, value in given.items() if key not in {*_OVERRIDDEN, "insertstart", "insertcount"}
        }
        properties = {"workload": CORE_WORKLOAD, "threadcount": "4"} | properties
        properties |= {"recordcount": str(phase.records), "operationcount": str(phase.operations)}
        checked = check_properties(
            properties, known=system.properties, where=self.where, load_only=phase.kind == "load"
        )
        if checked.errors:
            raise Refusal("\n".join(checked.errors))
        if checked.properties["workload"] != CORE_WORKLOAD:
            raise Refusal(f"{self.where.get('workload', 'workload')}: only {CORE_WORKLOAD} can be measured.")
        for warning in checked.warnings:
            self.warn(warning)
        return KEY_SETTINGS | checked.properties

    def _engine_settings(self, phase: Phase, given: dict[str, str]) -> None:
        values, phase.engine = template_values(self.manifest, phase), {}
        for key, setting in self.manifest.systems[phase.system].description.settings.items():
            name = f"{phase.system}.{key}" if f"{phase.system}.{key}" in given else key
            text = given.get(name)
            default = render(setting.default, values)
            try:
                if text is not None or default:
                    phase.engine[key] = setting.parse(default if text is None else text)
            except ValueError as error:
                raise Refusal(f"{located(self.where_set, name)}Setting {name}={text}: {explain(error)}") from error
            # What the command line gives is meant as it stands.
            if setting.scales and self.options.settings.keys().isdisjoint({key, f"{phase.system}.{key}"}):
                phase.engine[key] = int(phase.engine[key]) // self.manifest.scale

    def _disk_need(self, same_data: list[Phase]) -> int:
        """On each data node, once the last of these phases is over."""
        system = self.manifest.systems[same_data[0].system].description
        values = template_values(self.manifest, same_data[-1])
        records, updates = float(same_data[0].records or 0), 0.0
        clients = len(ycsb_hosts(self.manifest, system))
        for run in same_data[1:]:
            shares = mix(run.properties)
            operations = estimates.most_operations(run, clients, in_process=system.via == "in-process")
            records += shares["insert"] * operations
            updates += (shares["update"] + shares["readmodifywrite"]) * operations
        if records > LARGEST_COUNT:
            raise Refusal(f"With its inserts, the run would take the keys past YCSB's limit of {LARGEST_COUNT:,}.")
        need = records * float(render(system.bytes_per_record, values))
        need += float(render(system.bytes_for_updates, {**values, "updates": updates}))
        need *= int(render(system.copies, values)) / values["data_nodes"]
        # A compaction holds its inputs and its output at once: all of a small database, a part of a large one.
        return int(need * 1.03 + min(need, 4 << 30)) + _HEADROOM_BYTES

    def _refuse_what_cannot_run(self, phase: Phase) -> None:
        system, values = self.manifest.systems[phase.system].description, template_values(self.manifest, phase)
        clients, shares = len(ycsb_hosts(self.manifest, system)), mix(phase.properties)
        floor = parse_size(render(system.memory_floor, values))
        shortfall = 0 if phase.memory is None else floor - phase.memory
        faults = {
            "it cannot scan. Choose a workload without scans": phase.kind == "run"
            and shares["scan"]
            and not system.scans,
            "it uses one data node, and the inventory has several": values["data_nodes"] > 1
            and not system.many_data_nodes,
            "several clients would insert the same keys. Use one client host": phase.kind == "run"
            and shares["insert"]
            and clients > 1,
            "there are more client hosts than operations": (phase.operations or 0) < clients,
            f"the memory limit is {format_bytes(shortfall)} under its floor of {format_bytes(floor)}. "
            "Give more --memory, or a smaller --scale": shortfall > 0,
            **{why: render("{{ " + rule + " }}", values) != "True" for rule, why in system.requires.items()},
        }
        for fault, found in faults.items():
            if found:
                raise Refusal(f"{phase.system}: {fault}.")
        for host in self.manifest.hosts:
            JobSpec(self.manifest, phase, host).arguments(Path(), {})  # finds a mistake in the description now

    def _check_pace(self, phase: Phase) -> None:
        """The target rate and the time limit."""
        clients = len(ycsb_hosts(self.manifest, self.manifest.systems[phase.system].description))
        target, threads = int(phase.properties.get("target", 0)), int(phase.properties["threadcount"])
        least = math.ceil(threads * LEAST_TARGET_PER_THREAD) * clients
        if 0 < target < least:
            raise Refusal(
                f"{located(self.where, 'target')}target={target} is too low for {threads * clients} threads "
                f"on {clients} client {'host' if clients == 1 else 'hosts'}. Each host needs a whole operation "
                f"a second, and YCSB's threads die under {LEAST_TARGET_PER_THREAD:.3f} each. "
                f"Give a target of at least {least}, or lower threadcount."
            )
        if phase.properties.get("requestdistribution") == "zipfian" and phase.time_limit_s:
            foreseen_keys = 2 * float(phase.properties["insertproportion"]) * (phase.operations or 0)
            if foreseen_keys > _MOST_DRAWS_FOR_A_KEY * (phase.records or 0):
                self.warn(
                    f"YCSB's zipfian keys span the inserts of all {phase.operations:,} operations, whatever the time "
                    "limit, and it draws again until it finds a key that exists. That slows the client and changes "
                    "which keys are popular. Give a count near what the time allows."
                )

    def _refuse_changes_since(self, load: Phase, run: Phase) -> None:
        declared = self.manifest.systems[run.system].description.settings
        pairs = {key: (load.properties[key], run.properties[key]) for key in KEY_SETTINGS}
        pairs |= {
            key: (str(load.engine.get(key)), str(run.engine.get(key)))
            for key in declared
            if declared[key].fixed_by_load
        }
        pairs["own_disk"] = (str(load.settings.own_disk), str(run.settings.own_disk))
        for key, (loaded, asked) in pairs.items():
            if loaded != asked:
                place = located(self.where_set, f"{run.system}.{key}") or located(self.where | self.where_set, key)
                raise Refusal(
                    f"{place}The run has {key}={asked}, but the load had {key}={loaded}. Leave it out, or load again."
                )
