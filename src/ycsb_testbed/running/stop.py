"""`testbed stop`: ends the running experiment, and keeps what it measured."""

import os
import signal
import time
from pathlib import Path

from ycsb_testbed.hosts.inventory import inventory_of
from ycsb_testbed.hosts.run_playbook import Ansible
from ycsb_testbed.model.errors import Failure
from ycsb_testbed.model.manifest import read_manifest
from ycsb_testbed.planning.request import Options
from ycsb_testbed.running.carry_out import ansible_for, phase_variables
from ycsb_testbed.running.results_folder import controller_of, current_results, driving
from ycsb_testbed.running.status import inventory_in_use, status


def _interrupt_controllers(folder: Path) -> bool:
    """Returns whether there was one. A queued command takes over, and is stopped in its turn."""
    first = controller = controller_of(folder)
    while controller:
        os.kill(controller, signal.SIGINT)
        os.kill(controller, signal.SIGCONT)
        while controller_of(folder) == controller:
            time.sleep(0.2)
        time.sleep(0.2)
        controller = controller_of(folder)
    return bool(first)


def _stop_experiment(folder: Path) -> bool:
    """Returns whether anything of it was running."""
    interrupted = _interrupt_controllers(folder)
    with driving(folder):
        manifest = read_manifest(folder)
        if not manifest.in_state("started"):
            return interrupted
        ansible_for(folder, manifest).play("stop", phase_variables(folder))
    return True


def stop(options: Options) -> str:
    """Returns the news."""
    inventory, named = inventory_in_use(options).absolute(), options.results
    found = status(inventory)
    running = [Path(phase["results"]) for phase in found["phases"] if phase["running"]]
    folder = running[0] if running and not named else current_results(named)
    if folder and (named or (folder / "manifest.json").exists()):
        # With -i alone, the experiment that was driven last may be on other hosts.
        on_other_hosts = options.inventory and inventory_of(read_manifest(folder)) != inventory
        if (named or running or not on_other_hosts) and _stop_experiment(folder):
            return f"Stopped. What was measured is in {folder}."
    if found["unreachable"]:
        raise Failure("\n".join(found["unreachable"]))
    if running and not named:
        Ansible(inventory, Path.cwd()).play("teardown", {"testbed_remove": None})
        where = f"on the machine that has {folder}"
        return f"Stopped. The logs stay on the nodes for `testbed resume` {where}."
    if found["experiments"]:
        holders = ", ".join(found["experiments"])
        raise Failure(f"Nothing was stopped: the hosts are held by {holders}.")
    return "Nothing is running."
