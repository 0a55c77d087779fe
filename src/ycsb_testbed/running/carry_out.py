"""Carries out what is left of a plan. Starting and resuming are the same."""

import contextlib
import dataclasses
import os
import shlex
import signal
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ycsb_testbed.hosts.inventory import inventory_of
from ycsb_testbed.hosts.phases_playbook import PhasesPlaybook
from ycsb_testbed.hosts.remote import Unreachable, silent_hosts
from ycsb_testbed.hosts.run_playbook import Ansible, Cancelled
from ycsb_testbed.model.errors import Failure
from ycsb_testbed.model.manifest import LoadState, Manifest, Phase, read_manifest
from ycsb_testbed.model.quantities import LARGEST_COUNT, format_duration
from ycsb_testbed.planning import capacity
from ycsb_testbed.planning.rounds import RoundsSoFar, Series
from ycsb_testbed.running import controller_state, room, round_news
from ycsb_testbed.running.admit import Admitted
from ycsb_testbed.running.earlier_results import learn_from
from ycsb_testbed.running.provide import provide, to_provide
from ycsb_testbed.running.user import Faults, Judge, LookAtRounds, StepOutcomes, User
from ycsb_testbed.running.watch import Display, Watch

_Answer = TypeVar("_Answer")

_RETRY_S = 3
_STOP_PATIENCE_S = 8
_REACHED_IF_IT_LASTED_S = 120
_STOPPING = (
    b"\nStopping, and collecting what was measured. Press Ctrl-C again not to wait for it.\n"
)
_GOES_ON = (
    "A phase that has begun goes on there. "
    "End it with `testbed stop`, or rejoin it with `testbed resume`."
)


def ansible_for(results: Path, manifest: Manifest) -> Ansible:
    typed_in = Path(manifest.directory)
    directory = typed_in if typed_in.is_dir() else Path.cwd()
    return Ansible(inventory_of(manifest), directory, results / "ansible.log")


def phase_variables(results: Path) -> dict[str, object]:
    """What an inventory sets for the plain playbooks must not plan or remove anything here."""
    for_plain_playbooks = {"testbed_count": None, "testbed_remove": None, "testbed_judge": False}
    return {"testbed_results": str(results), **for_plain_playbooks}


class Execution:
    def __init__(
        self,
        admitted: Admitted,
        user: User,
        judge: Judge,
        outcomes: StepOutcomes,
        faults: Faults,
        look: LookAtRounds,
    ) -> None:
        self.results, self.nodes = admitted.results, admitted.nodes
        self.user, self.judge, self.outcomes, self.faults = user, judge, outcomes, faults
        self.look = look
        self.carried_out: set[str] = set()
        self.sound_loads: dict[str, LoadState] = {}
        self.last_phase_ended = time.monotonic()
        self.manifest = read_manifest(self.results)
        self.ansible = ansible_for(self.results, self.manifest)
        self.ansible.become_password = admitted.become_password
        self.announce: Callable[[str], None] = user.say
        self.playbook = PhasesPlaybook(self.ansible, phase_variables(self.results))
        self.stop_asked, self.leave_asked = threading.Event(), threading.Event()

    def run(self, display: Display, meanwhile: Callable[[], object] = lambda: None) -> bool:
        """Returns whether it reached the end of the plan. `meanwhile` fills Ansible's start."""
        controller_state.remember(self.results)
        signal.signal(signal.SIGINT, self._interrupted)
        self.announce = self.ansible.show_progress = display.announce
        systems = to_provide(self.manifest, self.nodes)
        try:
            watch = Watch(self.manifest, self.nodes, display, self._under_way)
            with watch, contextlib.closing(self.playbook):
                provide(self.manifest, systems, self.ansible, self.stop_asked)
                if not self.manifest.in_state("started"):  # which it could disturb
                    self.playbook.start()
                    meanwhile()
                self.last_phase_ended = time.monotonic()
                while left := self.manifest.in_state("started", "planned"):
                    if self.stop_asked.is_set():
                        raise Cancelled("Stopped.")
                    if left[0].is_search:
                        self._advance(left[0])
                        continue
                    if left[0].stands_for_rounds:
                        self._next_round(Series(self.manifest, left[0]))
                        continue
                    # A phase that is planned again has an id that only the newest manifest knows.
                    watch.manifest, watch.phase = self.manifest, left[0]
                    if left[0].displaces and left[0].state == "planned":
                        if obstacle := self._make_room(left[0]):
                            self.user.say(obstacle, "red")
                            return False
                        if self.stop_asked.is_set() or self.manifest.in_state("planned") != left:
                            continue
                    self._phase(left[0])
        except Cancelled:
            self._stop()
            return False
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        return True

    def _under_way(self) -> None:
        self.user.release(self.results, "Running unattended.")

    def _interrupted(self, *_: object) -> None:
        if self.stop_asked.is_set():
            self.leave_asked.set()
            return
        # Not through `user`, whose console's lock the interrupted code may hold.
        with contextlib.suppress(OSError):
            os.write(2, _STOPPING)
        self.stop_asked.set()

    def _stop(self) -> None:
        hosts = [node.host for node in self.nodes]
        if silent := silent_hosts(hosts, _STOP_PATIENCE_S, self.leave_asked):
            raise Failure(f"No answer from {', '.join(silent)}, so nothing was stopped. {_GOES_ON}")
        try:
            self.ansible.play("stop", phase_variables(self.results), self.leave_asked)
        except (Cancelled, Unreachable) as error:
            unsure = "The hosts did not confirm that they have stopped."
            raise Failure(f"{unsure} {_GOES_ON}") from error

    def _advance(self, search: Phase) -> None:
        outcomes = self.outcomes(self.results, self.manifest, search)
        for last in outcomes[-1:]:
            self.announce(f"  {last.in_words}")
        step = capacity.advance(self.manifest, search, outcomes)
        self.manifest.save(self.results)
        if step.discard:
            self._persist(step)

    def _next_round(self, series: Series) -> None:
        so_far = self.look(self.results, series) if series.runs else RoundsSoFar()
        if series.runs:
            self.user.say(round_news.after_a_round(series, so_far))
        else:
            self.announce(round_news.at_the_start(series))
        if self.carried_out.isdisjoint(run.id for run in series.runs):  # it may have been mended
            so_far = dataclasses.replace(so_far, failing=())
        discarded = []
        if ending := series.ending(so_far):
            news = round_news.at_the_end(series, so_far, ending, self.results)
            self.user.say(news, "" if ending == "precise" else "yellow")
            discarded = series.end()
        else:
            series.add_round(so_far)
        self.manifest.save(self.results)
        if discarded:
            self._persist(discarded[-1])

    def _make_room(self, load: Phase) -> str | None:
        """Removes the database that the load displaces, or returns why the plan cannot go on."""
        hosts = [node.host for node in self.nodes]
        displaced = self._patiently(load, lambda: room.displaced_by(self.manifest, load, hosts))
        if not displaced.databases:
            return displaced.shortage
        failed = displaced.failed_run(lambda run: self.faults(self.results, self.manifest, run))
        if failed and failed.id in self.carried_out:
            clean = ["testbed", "clean", "--results", str(self.results), "--systems", failed.system]
            return (
                f"{failed.title} is invalid, so its database is kept, and {load.system} has no "
                "room. `testbed resume` tries that run again. To go on without it, first: "
                f"{shlex.join(clean)}"
            )
        if failed:
            self.manifest.plan_again(failed)
            self.manifest.save(self.results)
            return None
        for database in displaced.databases:
            self.user.say(f"Removing {database}, to make room for {load.system}.", "yellow")
        displaced.phases[-1].discard = True
        self.manifest.save(self.results)
        self._persist(displaced.phases[-1])
        return None

    def _phase(self, phase: Phase) -> None:
        doomed = False
        if phase.state == "planned" and not phase.creates_database:
            known = self.sound_loads.get(phase.load)
            load = known or self.judge(self.results, self.manifest, phase)
            if not load.faults:
                self.sound_loads[phase.load] = load
            phase.checks_load = bool(load.faults) and load.may_be_whole
            doomed = bool(load.faults) and not load.may_be_whole
        phase.state = "skipped" if doomed else "started"
        self.manifest.save(self.results)
        number = f"[{self.manifest.phases.index(phase) + 1}/{len(self.manifest.phases)}]"
        work = "skipped, as its load is invalid" if doomed else _work_of(phase)
        if not phase.round:  # a whole round gets one line
            self.announce(f"{number} {phase.title}: {work}")
        self._persist(phase)
        self.carried_out.add(phase.id)
        self.manifest = read_manifest(self.results)
        began, self.last_phase_ended = self.last_phase_ended, time.monotonic()
        if phase.round:
            self.manifest.phase(phase.id).took_s = self.last_phase_ended - began
        learn_from(self.results, self.manifest, self.manifest.phase(phase.id))

    def _persist(self, phase: Phase) -> None:
        self._patiently(phase, lambda: self.playbook.carry_out(self.stop_asked))

    def _patiently(self, phase: Phase, work: Callable[[], _Answer]) -> _Answer:
        """Every step of a phase can be repeated, so a lost connection only means trying again."""
        lost_at = None
        while True:
            began = time.monotonic()
            try:
                return work()
            except Unreachable as error:
                if lost_at is None or time.monotonic() - began > _REACHED_IF_IT_LASTED_S:
                    lost_at = time.monotonic()
                    self.user.warn(f"{error}\nThe phase goes on. Trying to reconnect.")
                if time.monotonic() - lost_at > phase.settings.reconnect_timeout_s:
                    remedy = "The phase may still be running. Rejoin it with `testbed resume`."
                    raise Failure(f"{error}\n{remedy}") from error
            if self.stop_asked.wait(_RETRY_S):
                raise Cancelled("Stopped.")


def _work_of(phase: Phase) -> str:
    operations = f"{phase.operations:,} operations"
    if phase.crash:
        return f"within {format_duration(phase.crash.within_s)}"
    if not phase.time_limit_s:
        return operations
    if phase.operations == LARGEST_COUNT:
        return format_duration(phase.time_limit_s)
    return f"{format_duration(phase.time_limit_s)}, or {operations} if they end sooner"
