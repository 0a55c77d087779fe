"""One host's part in a phase, from an empty or loaded directory to the exit record.

Every host walks the same stages and meets the others at each barrier. Its spec says which of the
work is its own.
"""

from __future__ import annotations

import contextlib
import resource
import signal
import traceback
from pathlib import Path

from . import assertions, cgroups, facts, host_lock, procfs, progress, storage, systemd
from .alarm import Alarm, now
from .child import Child
from .conditions import CONDITIONS
from .conditions.condition import Site
from .errors import STOPPED, Cause, Problem, cause_of
from .external import ExternalServer
from .free_space import FreeSpace
from .jobs import Job
from .kinds import KINDS
from .link import Link
from .neighbours import Neighbours
from .probes import PROBES
from .process_tree import ProcessTree
from .processes import Processes
from .protocol import ExitRecord, Mark, Settling, Setup, Stage, Task
from .sampler import Sampler
from .services import Services
from .settle import settle


def _shutdown() -> Cause | None:
    """systemd then signals every process, and any of them may be the first to go."""
    return Cause("the node was shut down", "agent-died") if systemd.is_shutting_down() else None


class Phase:
    sampler: Sampler  # once the conditions have settled which disk to watch

    def __init__(self, job: Job) -> None:
        self.job, self.spec = job, job.spec()
        self.settings = self.spec["settings"]
        self.home = Path(self.spec["home"])
        self.data = self.home / "db"
        self.free_space = FreeSpace(self.data)
        is_ours = self.spec["holds_data"] and not self.spec["is_external"]
        self.measured_data = self.data if is_ours else None
        self.engine_log = self.data / self.spec["engine_log"] if self.spec["engine_log"] else None
        self.record = ExitRecord(
            cause=None, cause_code=None, cause_host=None, began=now(), marks={}, notes=[]
        )
        self.alarm = Alarm()
        self.link = Link(self.spec, self.alarm)
        self.processes = Processes(job, self.spec, self.alarm)
        self.services = Services(self.processes, self._follow_server)
        self._kind = KINDS[self.spec["kind"]](self)
        self._probes = [probe(self) for probe in PROBES]
        self._opened = False

    @property
    def has_database(self) -> bool:
        """Whether the data directory on this host is this phase's."""
        return self._opened and self.spec["holds_data"]

    def run(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self.alarm.thread(self._stop))
        most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        try:
            self._stages()
        except Exception as error:
            self.alarm.ring(cause_of(error))
            if not isinstance(error, Problem):
                with contextlib.suppress(OSError):
                    traceback.print_exc()
        self._finish()

    def _stop(self) -> None:
        self.alarm.ring(_shutdown() or Cause(STOPPED, "stopped"))

    def enter(self, stage: Stage) -> None:
        self.processes.stage = stage
        self.processes.publish()

    def launch_ycsb(self, task: Task) -> Child:
        self.sampler.client = child = self.processes.launch(task)
        return child

    def prepare_ycsb(self) -> None:
        """Its start, its warm-up and the opening of a store all come before the start mark."""
        if task := self.spec["ycsb"]:
            ycsb = self.launch_ycsb(task)
            if task["measured"]:
                self.sampler.servers.append(ycsb)
            self._await_ycsb(ycsb)
        self.link.barrier()

    def _await_ycsb(self, ycsb: Child) -> None:
        self.alarm.wait(lambda: ycsb.is_waiting or ycsb.status is not None)
        if not ycsb.is_waiting:
            ycsb.end_input()
            self.processes.await_exit(ycsb)

    def settle(self, window_s: float, at_least_s: float = 0) -> Settling:
        if not (self.services.running or any(each.status is None for each in self.sampler.servers)):
            window_s = 0
        timeout_s = self.settings["settle_timeout_s"]
        log = self.engine_log
        with progress.settling(self.job.out, max(timeout_s, at_least_s)):
            return settle(self.sampler, self.alarm, self.data, log, window_s, at_least_s, timeout_s)

    def catch_up(self) -> None:
        """Has the server do the checkpoint or the vacuum that it would otherwise put off."""
        if task := self.spec["settle"]:
            asking = self.processes.launch(task)
            self.processes.await_exit(asking, self.settings["settle_timeout_s"])
            if asking.status:
                raise Problem(asking.ending())

    def _stages(self) -> None:
        host_lock.claim(self.spec["lock"])
        self.processes.keep_awake()
        self.enter("starting")
        self.link.join()
        self._kind.open_home()
        self._opened = self.spec["has_home"]
        if self.spec["holds_data"]:
            self._apply_conditions()
        self._record_setup()
        self._start_probes()
        self.link.barrier()
        self.start_system(self.spec["start"])
        assertions.record(self.job.out / "setup.json", self.sampler.servers)
        self._kind.before_measuring()
        self._kind.measure()
        self._kind.after_settling()
        self._stop_system()
        self._kind.after_stopping()
        self.link.leave()

    def _apply_conditions(self) -> None:
        site = Site(self.home, self.job.changes, self.processes.of_conditions)
        for condition in CONDITIONS:
            if (value := condition.asked(self.spec)) is not None:
                condition.apply(value, site)
        self.processes.confinement = cgroups.confine(site.limits, site.changes)
        self._kind.before_starting()
        storage.evict(self.data)  # pages cached outside the cgroup would escape its limit

    def _record_setup(self) -> None:
        setup: Setup = {
            **facts.host_facts(self.data),
            "binaries": facts.binary_hashes(self.spec["binaries"]),
            "build": storage.read_json(Path(self.spec["prefix"], "testbed-build.json")),
            "labels": self.spec["labels"],
        }
        storage.write_json(self.job.out / "setup.json", setup)

    def _start_probes(self) -> None:
        self.sampler = Sampler(self.measured_data, self.settings["stall_limit_s"], self.alarm)
        for probe in self._probes:
            probe.start()

    def _tell_probes(self, mark: Mark) -> None:
        for probe in self._probes:
            probe.at(mark)

    def start_system(self, steps: list[Task | None]) -> None:
        for step in steps:
            if step:
                self.services.start(step)
            self.link.barrier()
        if pid := self.spec["external_pid"]:
            self._follow_server(ExternalServer(pid, self.alarm))
        self.sampler.scan()  # for daemons that a server has forked off

    def _follow_server(self, server: ProcessTree) -> None:
        self.sampler.servers.append(server)
        self.record["served_from"] = now()

    def run_and_settle(self) -> None:
        record, marks = self.record, self.record["marks"]
        self.enter("measuring")
        self._tell_probes("start")
        ours = [*self.link.agents, procfs.identity(self.spec["external_pid"])]
        self.sampler.neighbours = neighbours = Neighbours(ours)
        marks["start"] = self.sampler.mark()
        self.link.barrier()
        if ycsb := self.sampler.client:
            self._run_ycsb(ycsb)
        self.link.barrier()
        marks["end"] = self.sampler.mark()
        record["neighbours"] = [neighbour.copy() for neighbour in neighbours.found()]
        record["freezes"] = [each for server in self.sampler.servers for each in server.freezes]
        record["visible_cpu_s"] = neighbours.visible_cpu_s
        self._tell_probes("end")

        self.enter("settling")
        if self.spec["holds_data"]:
            if self.spec["writes"]:
                self.catch_up()
            window_s = self.settings["quiet_window_s"]
            record["settle"] = self.settle(window_s, self.spec["settle_at_least_s"])
            if ycsb and ycsb.is_waiting:
                self._close_store(ycsb, record["settle"])
        marks["settled"] = self.sampler.mark()
        self.sampler.neighbours = None
        record["neighbours_until_settled"] = neighbours.found()
        self._tell_probes("settled")
        # Now, because a read-back can start a compaction that the stop then cuts short.
        if self.measured_data:
            record["disk_bytes"] = storage.allocated(self.data)
        self.link.barrier()

    def _run_ycsb(self, ycsb: Child) -> None:
        try:
            if ycsb.status is None:
                ycsb.begin()
                self._await_ycsb(ycsb)
        finally:
            self.record["ycsb_began"] = ycsb.began_at

    def _close_store(self, ycsb: Child, settling: Settling) -> None:
        """A store inside YCSB may write only now what a server would have while it settled."""
        before = self.sampler.read()
        ycsb.end_input()
        self.processes.await_exit(ycsb, self.settings["settle_timeout_s"])
        storage.flush(self.data)
        after = self.sampler.read()
        settling["closing_s"] = after["time"] - before["time"]
        settling["closing_cpu_s"] = after["server_cpu_s"] - before["server_cpu_s"]

    def _stop_system(self) -> None:
        self.enter("stopping")
        for step in reversed(self.spec["start"]):
            if step and not self.services.stop(step):
                self.record["notes"].append(f"{step['title']} ignored SIGTERM and was killed")
            self.link.barrier()

    def _finish(self) -> None:
        record = self.record
        cause, record["stage"] = self.alarm.cause, self.processes.stage
        self.job.release_reserve()
        self.processes.end_all()
        if cause := (cause and _shutdown()) or self.processes.of_conditions.fault() or cause:
            cause.write_into(record, self.spec["host"])
        stops = [probe.stop for probe in self._probes]
        for last_step in (self._blame_a_full_disk, *stops, self._close_home):
            try:
                last_step()
            except (Problem, OSError) as error:  # the measurement itself is over, and stands
                record["notes"].append(cause_of(error).sentence)
        record["clock_offset_s"] = self.link.offset_s
        record["round_trip_s"] = self.link.round_trip_s
        record["silences"] = self.link.silences
        self.job.finish(record)

    def _blame_a_full_disk(self) -> None:
        cause = self.record["cause"]
        may_be_it = cause and self.record["cause_code"] != "disk-full" and self.has_database
        if may_be_it and self.free_space.is_used_up(self.job.RESERVE_BYTES):
            full = Cause(f"the disk under {self.data} is full ({cause})", "disk-full")
            full.write_into(self.record, self.spec["host"])

    def _close_home(self) -> None:
        if self._opened:
            marks = self.record["marks"]
            is_forgotten = self.spec["refills"] and not self.spec["is_external"]
            wrote = self.spec["writes"] and "start" in marks and not is_forgotten
            took_s = now() - self.record["began"]
            cut_short = not self._kind.loaded
            storage.end_phase(self.home, took_s, wrote, cut_short, self.spec["is_shipped"])
