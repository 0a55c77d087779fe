"""`status`, `stop` and `clean`: looking at the hosts, and putting them in order."""

import os
import signal
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from ycsb_testbed.cli import console
from ycsb_testbed.hosts.inventory import DEFAULT, Host, read_inventory
from ycsb_testbed.hosts.remote import Unreachable, holding, nodes_of
from ycsb_testbed.model.errors import Failure, Refusal
from ycsb_testbed.model.manifest import read_manifest
from ycsb_testbed.model.systems import locate
from ycsb_testbed.planning.request import LATEST, Options
from ycsb_testbed.running import controller_state as private
from ycsb_testbed.running.databases import announce, databases_on
from ycsb_testbed.running.progress import in_words, progress_of


def current_results(given: Path | None) -> Path | None:
    """The named folder, or that of the experiment that this user drove last, from whichever directory."""
    found = given or private.last_results() or (LATEST if LATEST.exists() else None)
    return found.resolve() if found else None


def _ask(hosts: list[Host]) -> dict[str, Any]:
    jobs: dict[tuple[str, str], Any] = {}
    experiments, unreachable = set(), []
    with nodes_of(hosts) as nodes:
        for node in nodes:
            try:
                answer = node.call("status", cache=node.absolute(node.host.cache), host=node.host.name)
            except Unreachable as error:
                unreachable.append(str(error))
                continue
            experiments |= set(answer["experiments"])
            jobs |= {(job["id"], job["host"]): job for job in answer["jobs"]}
    by_phase = defaultdict(list)
    for job in jobs.values():
        by_phase[job["id"]].append(job)
    about = ("experiment", "results", "phase", "system")
    return {
        "jobs": [
            {"kind": process["kind"], "name": process["name"], "host": job["host"], "pid": process["pid"]}
            | {key: job[key] for key in about}
            for job in jobs.values()
            for process in job["processes"]
        ],
        "phases": [
            {key: parts[0][key] for key in about}
            | progress_of(parts)
            | {"running": any(job["running"] for job in parts)}
            for parts in by_phase.values()
        ],
        "experiments": sorted(experiments),
        "unreachable": unreachable,
    }


def _inventory(inventory: Path | None, results: Path | None) -> Path:
    if not inventory and (folder := current_results(results)):
        planned = Path(read_manifest(folder).inventory or DEFAULT)
        return planned if results or planned.exists() else DEFAULT
    return inventory or DEFAULT


def status(inventory: Path | None, results: Path | None) -> dict[str, Any]:
    return _ask(read_inventory(_inventory(inventory, results)))


def status_lines(found: dict[str, Any]) -> list[Any]:
    lines: list[Any] = []
    for phase in found["phases"]:
        waiting = (
            "" if phase["running"] else f", not collected. Collect it with: testbed resume --results {phase['results']}"
        )
        lines.append(f"{phase['experiment']}, {phase['phase']}: {in_words(phase)}{waiting}")
    if found["jobs"]:
        rows = [(job["host"], job["kind"], job["name"], str(job["pid"])) for job in found["jobs"]]
        lines.append(console.table(["Host", "Kind", "Name", "PID"], rows))
    between = [f"{name} holds the hosts, and is provisioning or between phases." for name in found["experiments"]]
    return lines or between or ([] if found["unreachable"] else ["Nothing is running."])


def uncollected(inventory: Path) -> list[str]:
    found = _ask(read_inventory(inventory))
    if found["unreachable"]:
        raise Failure("\n".join(found["unreachable"]))
    phases = [
        f"{phase['phase']} of {phase['results']} is {'still running' if phase['running'] else 'not collected'}."
        for phase in found["phases"]
    ]
    return phases or [f"Experiment {name} is between phases." for name in found["experiments"]]


def _interrupt_controllers(folder: Path) -> bool:
    """Returns whether there was one. A queued command takes over, and is stopped in its turn."""
    from ycsb_testbed.running.carry_out import controller_of

    first = controller = controller_of(folder)
    while controller:
        os.kill(controller, signal.SIGINT)
        os.kill(controller, signal.SIGCONT)
        while controller_of(folder) == controller:
            time.sleep(0.2)
        time.sleep(0.2)
        controller = controller_of(folder)
    return bool(first)


def stop(inventory: Path | None, results: Path | None) -> None:
    from ycsb_testbed.hosts.run_playbook import Ansible
    from ycsb_testbed.running.carry_out import ansible_for, driving, phase_variables

    inventory_path = _inventory(inventory, results).absolute()
    found = _ask(read_inventory(inventory_path))
    running = [Path(phase["results"]) for phase in found["phases"] if phase["running"]]
    folder = running[0] if running and not results else current_results(results)
    manifest = read_manifest(folder) if folder and (results or (folder / "manifest.json").exists()) else None
    # With -i alone, the experiment that was driven last may be on other hosts.
    if manifest and not (results or running) and inventory and Path(manifest.inventory or DEFAULT) != inventory_path:
        manifest = None
    stopped = False
    if folder and manifest:
        stopped = _interrupt_controllers(folder)
        with driving(folder):
            if (manifest := read_manifest(folder)).in_state("started"):
                ansible_for(folder, manifest).play("stop", phase_variables(folder))
                stopped = True
    if stopped:
        console.say(f"Stopped. What was measured is in {folder}.")
    elif found["unreachable"]:
        raise Failure("\n".join(found["unreachable"]))
    elif running and not results:
        Ansible(inventory_path, Path.cwd()).play("teardown", {"testbed_remove": None})
        console.say(f"Stopped. The logs stay on the nodes for `testbed resume` on the machine that has {folder}.")
    elif found["experiments"]:
        raise Failure(f"Nothing was stopped: the hosts are held by {', '.join(found['experiments'])}.")
    else:
        console.say("Nothing is running.")


def clean(options: Options) -> None:
    from ycsb_testbed.hosts.run_playbook import Ansible
    from ycsb_testbed.running.admit import hosts_of, refuse_other_workdir

    systems = [locate(word).stem for word in options.systems] or None
    manifest = read_manifest(options.results) if options.results else None
    if manifest and not manifest.hosts:
        raise Refusal(f"{options.results} was imported from logs, so it has no databases.")
    if manifest and not options.inventory:
        options.inventory = Path(manifest.inventory or DEFAULT)
    hosts = hosts_of(manifest, options.inventory) if manifest else options.hosts()
    with nodes_of(hosts) as nodes, holding(nodes, "clean"):
        if manifest:
            refuse_other_workdir(manifest, options, nodes)
        workdirs = [host.workdir for host in manifest.hosts] if manifest else [host.workdir for host in hosts]
        found = [db for node, workdir in zip(nodes, workdirs, strict=True) for db in databases_on(node, workdir)]
        doomed = [db for db in found if db.belongs_to(systems, manifest.id if manifest else None)]
        announce("remove", doomed, options.dry_run, options.yes)
        results = str(options.results.resolve()) if options.results else None
        variables = {"testbed_remove": systems or "all", "testbed_results": results, **options.overrides()}
        if not options.dry_run:
            Ansible(options.inventory_path, Path.cwd()).play("teardown", variables)
    for database in [] if options.dry_run else doomed:
        console.say(f"Removed {database.path} on {database.host}.")
        if not systems:
            private.drop_secrets(database.experiment)
    if not doomed:
        whose = options.results or "the test-bed's"
        console.say(f"There is no database of {whose} to remove.")
