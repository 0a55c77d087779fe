"""`load`, `run`, `study` and `resume`: plan, check, carry out, and tell the outcome."""

import contextlib
import getpass
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from ycsb_testbed.cli import console
from ycsb_testbed.collect.procfs import nearest_existing
from ycsb_testbed.hosts.inventory import DEFAULT, Host, read_inventory
from ycsb_testbed.hosts.preflight import HostCheck, check_hosts, refuse_problems, refusing
from ycsb_testbed.hosts.remote import Node, nodes_of
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import AGAIN, Manifest, Phase, read_manifest
from ycsb_testbed.model.quantities import format_duration
from ycsb_testbed.model.units import format_bytes
from ycsb_testbed.planning import sources
from ycsb_testbed.planning.estimates import rough_duration_s
from ycsb_testbed.planning.plan import Planner, new_manifest
from ycsb_testbed.planning.request import LATEST, Options
from ycsb_testbed.planning.uneven_settings import uneven_settings
from ycsb_testbed.running import controller_state as private
from ycsb_testbed.running.carry_out import Execution, driving, state_of_load
from ycsb_testbed.running.databases import announce, replaced_by


def hosts_of(manifest: Manifest, inventory: Path | None = None) -> list[Host]:
    """The experiment's hosts, in its order, with today's way of reaching them."""
    found = {host.name: host for host in read_inventory(inventory or Path(manifest.inventory or DEFAULT))}
    planned = [host.name for host in manifest.hosts]
    if sorted(found) != sorted(planned):
        raise Refusal(f"The experiment is on {', '.join(planned)}, but the inventory names {', '.join(found)}.")
    return [found[name] for name in planned]


def _claim(manifest: Manifest, nodes: list[Node]) -> None:
    for node in nodes:
        node.call("claim", experiment=manifest.lock)


def _show_plan(phases: list[Phase], checks: list[HostCheck]) -> None:
    rows = [
        (phase.id, phase.title, f"{phase.operations:,}", format_bytes(phase.memory), format_bytes(phase.disk_bytes))
        for phase in phases
    ]
    console.show(console.table(["Step", "Phase", "Operations", "Memory limit", "Disk"], rows))
    for check in checks:
        if check.host.holds_data:
            console.show(check.disk_outlook())
    duration = format_duration(rough_duration_s(phases, checks[0].survey))
    console.show(f"Rough duration: {duration}, give or take a factor of three. Nothing was changed.")


def check(planner: Planner, nodes: list[Node]) -> list[Phase]:
    """Returns the planned phases, or refuses them."""
    manifest, options = planner.manifest, planner.options
    phases = manifest.in_state("planned")
    checks = check_hosts(manifest, phases, nodes)
    memory = max(check.survey["memory_bytes"] for check in checks if check.host.holds_data)
    for phase in phases:
        planner.fit_to_memory(phase, memory)
    for sentence in uneven_settings(manifest, phases, options.settings):
        planner.warn(sentence)
    for warning in [*planner.warnings, *(warning for check in checks for warning in check.warnings())]:
        console.warn(warning)
    if options.dry_run:
        _show_plan(phases, checks)
    else:
        _claim(manifest, nodes)
    refuse_problems(checks)
    announce("replace", replaced_by(manifest, nodes), options.dry_run, options.yes)
    for lacking in [check for check in checks if check.lacks_root()]:
        need = f"{lacking.host.name} lacks {' '.join(lacking.missing_packages)}"
        if options.become_password or options.dry_run:
            break
        if not sys.stdin.isatty():
            raise Refusal(
                f"{need}, and installing needs root. Add -K, or install them there with `sudo apt-get install`."
            )
        options.become_password = getpass.getpass(f"{need}. Password for sudo: ")
    return phases


def commit(planner: Planner, results: Path) -> None:
    planner.record_command()
    private.keep_secrets(planner.manifest, planner.secrets)
    planner.manifest.save(results)


def _refuse_overwriting(results: Path) -> None:
    if results.exists() and (not results.is_dir() or any(results.iterdir())):
        raise Refusal(
            f"{results} already holds something, and results are never overwritten. Name a new --results folder."
        )
    if not (nearest_existing(results).is_dir() and os.access(nearest_existing(results), os.W_OK)):
        raise Refusal(f"Cannot make {results}. Name another --results folder.")


def new_folder(manifest: Manifest, given: Path | None) -> Path:
    results = (given or LATEST.with_name(manifest.id)).absolute()
    _refuse_overwriting(results)
    results.mkdir(parents=True, exist_ok=True)
    if not given and (LATEST.is_symlink() or not LATEST.exists()):
        LATEST.unlink(missing_ok=True)
        LATEST.symlink_to(results.name)
    return results


def _carry_out(results: Path, nodes: list[Node], options: Options, phases: list[Phase]) -> int:
    finished = Execution(results, nodes, options.become_password).run()
    for node in nodes:
        node.close()  # frees the hosts before a queued run takes over
    from ycsb_testbed.cli.outcome import tell  # pandas is slow to import, and refusals should be quick

    return tell(results, [phase.id for phase in phases]) or int(not finished)


def begin(options: Options, plan: Callable[[Planner], None]) -> int:
    """A new experiment in a new folder. Returns the exit status."""
    if options.results:
        _refuse_overwriting(options.results.absolute())
    with nodes_of(options.hosts()) as nodes:
        with refusing():
            planner = Planner(new_manifest(options, nodes), options)
            plan(planner)
            phases = check(planner, nodes)
        if options.dry_run:
            return 0
        results = new_folder(planner.manifest, options.results)
        with driving(results):
            commit(planner, results)
            return _carry_out(results, nodes, options, phases)


def refuse_other_workdir(manifest: Manifest, options: Options, nodes: list[Node]) -> None:
    if not (workdir := options.workdir):
        return
    for host, node in zip(manifest.hosts, nodes, strict=True):
        asked = node.absolute(os.path.abspath(os.path.expanduser(workdir)) if node.host.is_local else workdir)
        if asked != host.workdir:
            raise Refusal(f"There is no load in {asked}: that of {options.results or LATEST} is in {host.workdir}.")


def _accept_load(results: Path, manifest: Manifest, run: Phase, options: Options) -> None:
    load = state_of_load(results, manifest, run)
    if not load.faults:
        return
    invalid = f"The load of {run.system} is invalid: {load.faults}"
    if not load.may_be_whole:
        raise Refusal(f"{invalid} Load again, or leave it out of --systems.")
    run.checks_load = True
    console.warn(f"{invalid} Its database may be whole, so the run will first settle it and read it back.")
    if not (options.dry_run or options.yes or console.confirm("Go on?", default=True)):
        raise Refusal("Nothing was changed.")


def plan_runs(results: Path, manifest: Manifest, options: Options, nodes: list[Node], operations: int) -> Planner:
    if manifest.study or not manifest.hosts:
        raise Refusal(f"{results} holds no load to run on. First: testbed load COUNT")
    for unfinished in manifest.in_state("started"):
        raise Refusal(f"{unfinished.title} is unfinished. First `testbed resume`, or `testbed stop`.")
    refuse_other_workdir(manifest, options, nodes)
    for name, prefix in options.prefixes.items():
        if name in manifest.systems and manifest.systems[name].prefix != os.path.abspath(os.path.expanduser(prefix)):
            raise Refusal(f"{name} was loaded with another prefix. Leave --prefix out, or load again.")
    planner = Planner(manifest, options)
    for phase in manifest.in_state("planned"):
        planner.warn(f"{phase.title}, left over from a stopped command, is dropped from the plan.")
        manifest.phases.remove(phase)
    planner.runs(operations)
    for run in manifest.in_state("planned"):
        run.branch = f"~{sources.digest(str(results))[:6]}"
        _accept_load(results, manifest, run, options)
    return planner


@contextlib.contextmanager
def _reopened(results: Path, options: Options, queue: bool = False) -> Iterator[tuple[Manifest, list[Node]]]:
    read_manifest(results)
    with contextlib.nullcontext() if options.dry_run else driving(results, queue):
        manifest = read_manifest(results)
        with nodes_of(hosts_of(manifest, options.inventory)) as nodes:
            if options.inventory:
                manifest.inventory = str(options.inventory.absolute())
            yield manifest, nodes


def add_runs(options: Options, operations: int, queue: bool) -> int:
    results = (options.results or LATEST).resolve()
    if not (results / "manifest.json").exists():
        raise Refusal(f"There is no load to run on in {options.results or LATEST}. First: testbed load COUNT")
    with _reopened(results, options, queue) as (manifest, nodes):
        with refusing():
            planner = plan_runs(results, manifest, options, nodes, operations)
            phases = check(planner, nodes)
        if options.dry_run:
            return 0
        commit(planner, results)
        return _carry_out(results, nodes, options, phases)


def resume(results: Path, options: Options) -> int:
    with _reopened(results, options) as (manifest, nodes):
        if options.settings or options.properties or options.files or options.memory:
            console.warn("The plan is frozen, so the workload, settings and memory given here are ignored.")
        if options.dry_run:
            console.show(*(f"{phase.id}: {phase.state}" for phase in manifest.phases))
        with refusing():
            if not options.dry_run:
                _claim(manifest, nodes)
            announce("replace", replaced_by(manifest, nodes), options.dry_run, options.yes)
        if options.dry_run:
            return 0
        manifest.save(results)
        if not manifest.in_state("planned", "started"):
            console.say("The plan is already finished.")
        ids = {phase.id for phase in manifest.phases}
        return _carry_out(results, nodes, options, [phase for phase in manifest.phases if phase.id + AGAIN not in ids])
