"""Detached jobs under stable ids.

Starting one twice joins it, and one that died gets its exit record all the same.
"""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import os
import select
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TypedDict, cast, get_args

from . import facts, host_lock, logout, oomd, orphans, procfs, progress
from .changes import Changes
from .errors import Cause, Problem
from .protocol import (
    ExitRecord,
    JobLabel,
    JobProcess,
    JobSpec,
    JobStatus,
    OutputFile,
    Process,
    Stage,
)
from .storage import read_json, read_unflushed, write_json

_STAGES = get_args(Stage)
_DAEMONS_GRACE_S = 30
_SYS_PIDFD_OPEN = 434  # on x86 and Arm alike


class State(TypedDict):
    stage: Stage
    processes: list[JobProcess]


class Job:
    # Given up when the phase ends, so that a full disk still has room for the record.
    RESERVE_BYTES = 1 << 20

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self.out = self.folder / "out"
        self.changes = Changes(self.folder / "undo.jsonl")
        self._lingering = Changes(self.folder / "undo-last.jsonl")

    def spec(self) -> JobSpec:
        """Once the job has ended, only its label is left."""
        spec: JobSpec = read_json(self.folder / "spec.json")
        return spec

    def label(self) -> JobLabel:
        spec = self.spec()
        return cast(JobLabel, {key: spec.get(key) for key in JobLabel.__annotations__})

    def record(self) -> ExitRecord | None:
        record: ExitRecord | None = read_json(self.out / "record.json")
        return record

    def state(self) -> State:
        return read_unflushed(self.folder / "state.json") or State(stage="starting", processes=[])

    def set_state(self, stage: Stage, processes: list[JobProcess]) -> None:
        state = State(stage=stage, processes=processes)
        write_json(self.folder / "state.json", state, durable=False)

    def agent(self) -> Process | None:
        identity: Process | None = read_json(self.folder / "agent.json")
        return identity

    def running(self) -> bool:
        agent = self.agent()
        return bool(agent and procfs.alive(agent))

    def trial_load(self) -> Job:
        return Job(self.folder / "trial")

    def release_reserve(self) -> None:
        (self.folder / "reserve").unlink(missing_ok=True)

    def finish(self, record: ExitRecord) -> None:
        self.trial_load().stop()
        for private in ("private", "trial"):
            shutil.rmtree(self.folder / private, ignore_errors=True)
        write_json(self.folder / "spec.json", self.label())
        notes = [*record.get("notes", []), *self.changes.undo()]
        write_json(self.out / "record.json", {**record, "notes": notes, "ended": time.time()})
        self._lingering.undo()  # after the record, since systemd may then end this process

    @contextlib.contextmanager
    def _exclusive(self) -> Iterator[None]:
        descriptor = os.open(self.folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)

    def start(self, spec: JobSpec, files: dict[str, str], agent: bytes) -> bool:
        """Returns whether it started now."""
        self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with self._exclusive():
            if self.agent():
                return False
            host_lock.claim(spec["lock"])
            outliving = logout.outlive(self._lingering)
            (self.folder / "private").mkdir(exist_ok=True)
            self.out.mkdir(exist_ok=True)
            (self.folder / "reserve").write_bytes(os.urandom(self.RESERVE_BYTES))
            (self.folder / "testbed-agent.zip").write_bytes(agent)
            for name, text in files.items():
                (self.folder / name).write_text(text)
            write_json(self.folder / "spec.json", spec)
            with (self.out / "agent.log").open("w") as log:
                process = subprocess.Popen(
                    [*outliving, sys.executable, str(self.folder / "testbed-agent.zip")],
                    cwd=self.folder,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
            origin = {"began": time.time(), "kills": procfs.memory_kills()}
            write_json(self.folder / "agent.json", procfs.identity(process.pid))
        while self.running() and not (self.folder / "state.json").exists():
            time.sleep(0.01)  # until it holds the host's lock itself, and is in its own cgroup
        cgroup = oomd.cgroup_of(process.pid)
        write_json(self.folder / "origin.json", {**origin, "cgroup": cgroup}, durable=False)
        return True

    def finish_if_dead(self) -> None:
        with self._exclusive():
            agent = self.agent()
            if not agent or self.running() or self.record():
                return
            same_boot = agent["boot_id"] == procfs.boot_id()
            processes = self.state()["processes"]
            orphans.end([each for each in processes if each.get("detached")], _DAEMONS_GRACE_S)
            for process in processes:
                # Its group outlives a dead leader, and no new process gets the number while it
                # does.
                if same_boot and (procfs.alive(process) or not procfs.stat(process["pid"])):
                    orphans.signal_group(process["pid"], signal.SIGKILL)
            procfs.await_end(processes, 10)
            self.release_reserve()
            how = self._how_it_died() if same_boot else "the node restarted"
            record = ExitRecord(cause=None, stage=self.state()["stage"], marks={})
            Cause(how, "agent-died").write_into(record, self.label()["host"])
            self.finish(record)

    def _how_it_died(self) -> str:
        origin = read_json(self.folder / "origin.json")
        if not origin:
            return "the agent was killed"
        if procfs.memory_kills() > origin["kills"]:
            return (
                "the agent was killed, perhaps for want of memory: the kernel has killed a "
                "process for that"
            )
        return "the agent was killed" + oomd.explanation(origin["cgroup"], origin["began"])

    def wait(self, past: Stage) -> None:
        """Returns once the job is past a stage, or nobody is listening any more."""
        agent = self.agent()
        if not agent:
            raise Problem(f"there is no job in {self.folder}")
        caller = select.poll()
        caller.register(sys.stdout, 0)
        # Python has os.pidfd_open only if it was built with recent headers, and conda's is not.
        watched = ctypes.CDLL(None).syscall(_SYS_PIDFD_OPEN, agent["pid"], 0)
        if watched >= 0:
            caller.register(watched, select.POLLIN)
        while self.running() and _STAGES.index(self.state()["stage"]) <= _STAGES.index(past):
            if any(descriptor != watched for descriptor, _ in caller.poll(1000)):
                sys.exit()
        self.finish_if_dead()

    def stop(self) -> None:
        agent = self.agent()
        if not agent:
            return
        for number, patience_s in ((signal.SIGTERM, 120), (signal.SIGKILL, 10)):
            if self.running():
                os.kill(agent["pid"], number)
                os.kill(agent["pid"], signal.SIGCONT)
            procfs.await_end([agent], patience_s)
        self.finish_if_dead()

    def files(self) -> list[OutputFile] | None:
        """None for a job that was never started."""
        if not self.agent():
            return None
        self.finish_if_dead()
        if not self.record():
            raise Problem("the phase is still running. Wait for it with settle.yml, then collect")
        paths = sorted(path for path in self.out.iterdir() if not path.name.startswith("."))
        return [
            OutputFile(name=path.name, size=path.stat().st_size, sha256=facts.sha256(path))
            for path in paths
        ]

    def status(self) -> JobStatus:
        state, running, agent = self.state(), self.running(), self.agent()
        processes = state["processes"]
        if agent:
            processes.insert(0, {"kind": "agent", "name": "agent", **agent, "detached": False})
        done, rate = progress.count_and_rate(self.out)
        return {
            **self.label(),
            "running": running,
            "stage": state["stage"] if running else "finished" if self.record() else "died",
            "processes": list(filter(procfs.alive, processes)),
            "done": done,
            "rate": rate,
            "mean_rate": progress.mean_rate(self.out),
            "time_left_s": progress.time_left_s(self.out, self.spec().get("time_limit_s")),
            "warmup": progress.of_warm_up(self.out) if state["stage"] == "warming up" else None,
            "settling": progress.of_settling(self.out),
        }


def all_jobs(cache: str) -> list[Job]:
    folders = {*Path(cache, "jobs").glob("*"), *host_lock.job_folders()}
    return [Job(folder) for folder in sorted(folders) if os.access(folder / "agent.json", os.R_OK)]
