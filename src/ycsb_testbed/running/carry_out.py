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
from typing import TYPE_CHECKING, Any

from ycsb_testbed.cli import console, detach
from ycsb_testbed.hosts import provisioning
from ycsb_testbed.hosts.inventory import DEFAULT
from ycsb_testbed.hosts.remote import Node, Unreachable, silent_hosts
from ycsb_testbed.hosts.run_playbook import Ansible, Cancelled
from ycsb_testbed.model.errors import Failure, Refusal
from ycsb_testbed.model.manifest import Manifest, Phase, read_manifest
from ycsb_testbed.model.quantities import format_duration
from ycsb_testbed.running import controller_state as private
from ycsb_testbed.running.progress import Watch

if TYPE_CHECKING:
    from ycsb_testbed.analysis.verdicts.history import LoadState

_RETRY_S = 3
_STOP_PATIENCE_S = 8
_GOES_ON = "A phase that has begun goes on there. End it with `testbed stop`, or rejoin it with `testbed resume`."


def controller_of(results: Path) -> int | None:
    """The process that is driving this experiment, if one is. Its lock tells, on a controller without /proc too."""
    with contextlib.suppress(FileNotFoundError), (results / ".controller").open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            holder = json.loads(lock.read() or "null")
            return int(holder["pid"]) if holder else None
    return None


@contextlib.contextmanager
def driving(results: Path, queue: bool = False) -> Iterator[None]:
    """Only one process at a time drives an experiment."""
    if not os.access(results, os.W_OK):
        raise Refusal(f"{results} is read-only, and this adds to it. Make it writable, or work on a copy of it.")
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
        print(json.dumps({"pid": os.getpid()}), file=lock, flush=True)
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


def state_of_load(results: Path, manifest: Manifest, run: Phase) -> "LoadState":
    from ycsb_testbed.analysis.results import Results
    from ycsb_testbed.analysis.verdicts.history import load_state

    return load_state(Results(results, manifest).measure(run))


def phase_variables(results: Path, **more: Any) -> dict[str, Any]:
    """What an inventory sets for the plain playbooks must not plan or remove anything here."""
    for_plain_playbooks = {"testbed_count": None, "testbed_remove": None, "testbed_judge": False}
    return {"testbed_results": str(results), **for_plain_playbooks, **more}


class Execution:
    def __init__(self, results: Path, nodes: list[Node], become_password: str | None) -> None:
        self.results, self.nodes = results, nodes
        self.manifest = read_manifest(results)
        self.ansible = ansible_for(results, self.manifest, become_password)
        self.stop_asked, self.leave_asked = threading.Event(), threading.Event()

    def run(self) -> bool:
        """Returns whether it reached the end of the plan."""
        private.remember(self.results)
        signal.signal(signal.SIGINT, self._interrupted)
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
            self._stop()
            return False
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        return True

    def _interrupted(self, *_: object) -> None:
        if not self.stop_asked.is_set():
            # Not through the console, whose lock the interrupted code may hold.
            with contextlib.suppress(OSError):
                os.write(2, b"\nStopping, and collecting what was measured. Press Ctrl-C again not to wait for it.\n")
        (self.leave_asked if self.stop_asked.is_set() else self.stop_asked).set()

    def _stop(self) -> None:
        hosts = [node.host for node in self.nodes]
        if silent := silent_hosts(hosts, _STOP_PATIENCE_S, self.leave_asked):
            raise Failure(f"No answer from {', '.join(silent)}, so nothing was stopped. {_GOES_ON}")
        try:
            self.ansible.play("stop", phase_variables(self.results), self.leave_asked)
        except (Cancelled, Unreachable) as error:
            raise Failure(f"The hosts did not confirm that they have stopped. {_GOES_ON}") from error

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
        doomed = False
        if phase.state == "planned" and phase.kind == "run":
            load = state_of_load(self.results, self.manifest, phase)
            phase.checks_load = bool(load.faults) and load.may_be_whole
            doomed = bool(load.faults) and not load.may_be_whole
        phase.state = "skipped" if doomed else "started"
        self.manifest.save(self.results)
        number = f"[{self.manifest.phases.index(phase) + 1}/{len(self.manifest.phases)}]"
        work = f"{phase.operations:,} operations"
        if phase.time_limit_s:
            work = f"{format_duration(phase.time_limit_s)}, or {work} if they end sooner"
        console.say(f"{number} {phase.title}: {'skipped, as its load is invalid' if doomed else work}")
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
