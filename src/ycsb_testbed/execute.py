"""Carries out what is left of a plan. Starting and resuming are the same: finished phases are skipped."""

import contextlib
import fcntl
import json
import os
import signal
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ycsb_testbed import console, detach, private, provisioning
from ycsb_testbed.collect import procfs
from ycsb_testbed.errors import Failure, Refusal
from ycsb_testbed.inventory import DEFAULT
from ycsb_testbed.manifest import Manifest, Phase, read_manifest
from ycsb_testbed.playbook import Ansible, Cancelled
from ycsb_testbed.remote import Node, Unreachable
from ycsb_testbed.watch import Watch

_RETRY_S = 3


def controller_of(results: Path) -> int | None:
    """The process that is driving this experiment, if one is."""
    process = json.loads(procfs.text(results / ".controller") or "null")
    return int(process["pid"]) if process and procfs.alive(process) else None


@contextlib.contextmanager
def driving(results: Path, queue: bool = False) -> Iterator[None]:
    """Only one process at a time drives an experiment."""
    with (results / ".controller").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if not queue:
                raise Refusal(
                    f"Process {controller_of(results)} is still driving the experiment in {results}. "
                    "See `testbed status`, or end it with `testbed stop`."
                ) from None
            detach.release(results, "Queued behind the running command.")
            fcntl.flock(lock, fcntl.LOCK_EX)
        lock.truncate(0)
        print(json.dumps(procfs.identity(os.getpid())), file=lock, flush=True)
        try:
            yield
        finally:
            lock.truncate(0)


def ansible_for(results: Path, manifest: Manifest, become_password: str | None = None) -> Ansible:
    directory = Path(manifest.directory)
    inventory = Path(manifest.inventory) if manifest.inventory else DEFAULT
    return Ansible(inventory, directory if directory.is_dir() else Path.cwd(), results / "ansible.log", become_password)


def faults_of(results: Path, manifest: Manifest, phase: Phase) -> str:
    """Why a collected phase is invalid, or nothing."""
    from ycsb_testbed.analysis.results import Results  # pandas is slow to import, and refusals should be quick

    summary = Results(results, manifest).measure(phase).summary
    return " ".join(summary["reasons"]) if summary["verdict"] == "invalid" else ""


def phase_variables(results: Path, **more: Any) -> dict[str, Any]:
    return {"testbed_results": str(results), "testbed_judge": False, **more}


class Execution:
    def __init__(self, results: Path, nodes: list[Node], become_password: str | None) -> None:
        self.results, self.nodes = results, nodes
        self.manifest = read_manifest(results)
        self.ansible = ansible_for(results, self.manifest, become_password)
        self.stop_asked = threading.Event()

    def run(self) -> bool:
        """Returns whether it reached the end of the plan."""
        private.remember(self.results)
        signal.signal(signal.SIGINT, lambda *_: self.stop_asked.set())
        steps = self._preparation()
        try:
            with Watch(self.manifest, self.nodes) as watch:
                for name, variables in steps:
                    console.say(f"Running {name}.yml", "dim")
                    self.ansible.play(name, variables, self.stop_asked)
                detach.release_when(watch.under_way, self.results)
                while left := self.manifest.in_state("started", "planned"):
                    if self.stop_asked.is_set():
                        raise Cancelled("Stopped.")
                    watch.phase = left[0]
                    self._phase(left[0])
        except Cancelled:
            console.say("Stopping, and collecting what was measured.")
            self.ansible.play("stop", phase_variables(self.results))
            return False
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        return True

    def _preparation(self) -> list[tuple[str, dict[str, Any]]]:
        """The playbooks that must come before the phases. A provisioned host needs none."""
        manifest = self.manifest
        if manifest.in_state("started"):
            return []  # it was done before that phase began, and a build now would disturb it
        systems = {phase.system: manifest.systems[phase.system] for phase in manifest.in_state("planned")}
        ready = True
        for host, node in zip(manifest.hosts, self.nodes, strict=True):
            needed = provisioning.needs(node.host, host.cache, systems, manifest.build_file)
            ready &= not provisioning.always_provision(node.host, needed) and node.call(
                "provisioned", **needed["stamp"]
            )
        if ready or not systems:
            return []
        variables = {
            "testbed_systems": [system.source for system in systems.values()],
            "testbed_prefixes": {name: system.prefix for name, system in systems.items() if system.prefix},
            "testbed_build_file": manifest.build_file,
        }
        builds = any(system.description.prefix_files and not system.prefix for system in systems.values())
        return [(name, variables) for name in (["build", "provision"] if builds else ["provision"])]

    def _phase(self, phase: Phase) -> None:
        load = self.manifest.phase(phase.load)
        doomed = phase.state == "planned" and phase is not load and bool(faults_of(self.results, self.manifest, load))
        phase.state = "skipped" if doomed else "started"
        self.manifest.save(self.results)
        number = f"[{self.manifest.phases.index(phase) + 1}/{len(self.manifest.phases)}]"
        work = "skipped, as its load is invalid" if doomed else f"{phase.operations:,} operations"
        console.say(f"{number} {phase.title}: {work}")
        self._persist("teardown" if doomed else "phase", phase)
        self.manifest = read_manifest(self.results)

    def _persist(self, playbook: str, phase: Phase) -> None:
        """Every step of a phase can be repeated, so a lost connection only means trying again."""
        lost_at = None
        while True:
            began = time.monotonic()
            try:
                return self.ansible.play(
                    playbook, phase_variables(self.results, testbed_kind=phase.kind), self.stop_asked
                )
            except Unreachable as error:
                if lost_at is None or time.monotonic() - began > 120:  # it had been reached in between
                    lost_at = time.monotonic()
                    console.warn(f"{error}\nThe phase goes on. Trying to reconnect.")
                if time.monotonic() - lost_at > phase.settings.reconnect_timeout_s:
                    raise Failure(
                        f"{error}\nThe phase may still be running. Rejoin it with `testbed resume`."
                    ) from error
            if self.stop_asked.wait(_RETRY_S):
                raise Cancelled("Stopped.")
