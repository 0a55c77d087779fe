"""Answers the calls of `protocol.Calls`. Requests and replies are lines of JSON."""

from __future__ import annotations

import errno
import itertools
import json
import os
import select
import shutil
import socket
import sys
import time
from pathlib import Path
from typing import Any

from . import (
    awake,
    changes,
    external,
    facts,
    host_lock,
    installs,
    logout,
    ownership,
    procfs,
    storage,
)
from .conditions import CONDITIONS
from .conditions.condition import workdir_of
from .errors import Problem
from .jobs import Job, all_jobs
from .protocol import (
    Calls,
    Database,
    Home,
    HostStatus,
    JobOrder,
    JobSpec,
    OutputFile,
    PortProblem,
    Stage,
    Stamp,
    Survey,
    Volume,
)
from .ycsb_release import find_binding

# A controller that vanished without closing its connection must not hold the host's lock for ever.
_SILENT_CALLER_S = 90


class Agent:
    """Paths that a user may have typed are taken from the home folder."""

    def absolute(self, *, path: str) -> str:
        return os.path.abspath(Path.home() / os.path.expanduser(path))

    def address(self, *, name: str) -> str:
        """As a number, which is all that HyperDex takes. With no name, the one that SSH reached."""
        name = name or os.environ["SSH_CONNECTION"].split()[2]
        return str(socket.getaddrinfo(name, None)[0][4][0])

    def condition_problems(self, *, specs: list[JobSpec]) -> list[str]:
        problems = []
        for spec, condition in itertools.product(specs, CONDITIONS):
            try:
                if (value := condition.asked(spec)) is not None:
                    condition.check_host(workdir_of(spec))
                    condition.check(value, spec)
            except Problem as problem:
                problems.append(str(problem))
        return list(dict.fromkeys(problems))

    def host_problem(self, *, condition: str, workdir: str) -> str | None:
        try:
            next(each for each in CONDITIONS if each.name == condition).check_host(Path(workdir))
        except Problem as problem:
            return str(problem)
        return None

    def port_problem(self, *, address: str, port: int) -> PortProblem | None:
        try:
            family = socket.getaddrinfo(address, port)[0][0]
            socket.create_server((address, port), family=family).close()
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                return PortProblem(sentence=f"port {port} on {address} is busy", is_busy=True)
            sentence = f"cannot listen on {address} port {port}: {error.strerror}"
            return PortProblem(sentence=sentence, is_busy=False)
        return None

    def survey(self, *, workdir: str, systems: list[str], volume: Volume | None) -> Survey:
        survey: Survey = {
            **facts.host_facts(Path(workdir)),
            "homes": {system: _home(Path(workdir, system)) for system in systems},
            "writable": os.access(procfs.nearest_existing(Path(workdir)), os.W_OK),
        }
        if volume and not os.path.ismount(volume["mount"]):  # provisioning will mount it there
            device = Path(volume["device"]).resolve().name
            sectors = int(procfs.text(f"/sys/class/block/{device}/size") or 0)
            survey.update({"free_bytes": sectors * 512, "writable": True, "file_system": None})
        return survey

    def provisioned(self, *, stamp: Stamp, record: bool) -> bool:
        path = Path(stamp["cache"], "provisioned", stamp["key"])
        state = installs.fingerprint(stamp["folders"])
        current = bool(storage.read_json(path) == state)
        if record and not current:
            path.parent.mkdir(parents=True, exist_ok=True)
            storage.write_json(path, state)
        return current

    def claim(self, *, experiment: str) -> None:
        """The controller's connection holds the host between phases, as a job does during one."""
        host_lock.claim(experiment)
        awake.hold()

    def start(self, *, order: JobOrder) -> bool:
        for job in all_jobs(order["cache"]):
            job.finish_if_dead()  # which restores what a crashed one had changed
        own_code = Path(sys.path[0]).read_bytes()
        return Job(order["folder"]).start(order["spec"], order["files"], own_code)

    def status(self, *, cache: str, host: str) -> HostStatus:
        jobs = [job.status() for job in all_jobs(self.absolute(path=cache))]
        experiments = sorted({host_lock.experiment_of(lock) for lock, _ in host_lock.holders()})
        # Two names of an inventory may stand for one machine.
        own_jobs = [job for job in jobs if job["host"] == host]
        return {"experiments": experiments, "jobs": own_jobs or jobs}

    def end_jobs(self, *, cache: str, experiment: str | None, collected: list[str]) -> bool:
        """Stops the experiment's jobs, or all, and forgets the collected ones."""
        changed = False
        for job in all_jobs(self.absolute(path=cache)):
            if not job.folder.exists():
                continue  # a trial, which has gone with its load's job
            label = job.label()
            if experiment in (None, label["experiment"]) and not job.record():
                job.stop()
                changed = True
            if label["id"] in collected and job.record():
                shutil.rmtree(job.folder, ignore_errors=True)
                changed = True
        return changed

    def databases(self, *, workdir: str) -> list[Database]:
        markers = Path(self.absolute(path=workdir)).glob(f"*/{storage.MARKER}")
        return [_database(path.parent) for path in sorted(markers) if not _is_vacated(path.parent)]

    def clock(self) -> float:
        return time.time()

    def machine(self) -> str:
        return os.uname().machine

    def exists(self, *, path: str) -> bool:
        return os.path.exists(path)

    def make_folder(self, *, path: str) -> None:
        os.makedirs(path, exist_ok=True)

    def wait(self, *, folder: str, past: Stage) -> None:
        Job(folder).wait(past)

    def files(self, *, folder: str) -> list[OutputFile] | None:
        return Job(folder).files()

    def remove(self, *, home: str) -> None:
        storage.remove(Path(home))

    can_be_root = staticmethod(changes.can_be_root)
    extract = staticmethod(installs.extract)
    find_binding = staticmethod(find_binding)
    kills_at_logout = staticmethod(logout.kills_jobs)
    link_prefix = staticmethod(installs.link_prefix)
    may_suspend = staticmethod(awake.may_suspend)
    missing_packages = staticmethod(installs.missing_packages)
    neighbours = staticmethod(facts.busy_neighbours)
    objection = staticmethod(installs.objection)
    prefix_problems = staticmethod(installs.prefix_problems)
    unpack = staticmethod(installs.unpack)
    unusable = staticmethod(storage.unusable)
    why_unmeasurable = staticmethod(external.why_unmeasurable)


def _own_bytes(home: Path, others: list[str]) -> int:
    paths = (home / name for name in others)
    return storage.allocated(home) - sum(storage.allocated(p) for p in paths if not p.is_symlink())


def _home(home: Path) -> Home:
    marker = storage.read_marker(home)
    return Home(
        obstacle=ownership.obstacle(home, marker),
        holds_data=storage.holds_data(home),
        marker=marker,
        bytes=_own_bytes(home, ownership.others(home, marker)) if marker else 0,
    )


def _is_vacated(home: Path) -> bool:
    """Its database was removed, and somebody's files keep the folder."""
    others = ownership.others(home, None)
    return bool(others) and {*ownership.entries(home)} == {storage.MARKER, *others}


def _database(home: Path) -> Database:
    marker: Any = storage.read_marker(home) or {}
    others = ownership.others(home, marker)
    return Database(
        path=str(home),
        bytes=_own_bytes(home, others),
        set_aside=ownership.is_set_aside(home, marker),
        others=others,
        load=marker.get("load"),
        results=marker.get("results"),
        records=marker.get("records"),
        load_s=marker.get("load_s"),
        cut_short=marker.get("cut_short", False),
    )


def serve() -> None:
    """A caller sends each request only after the last reply, so nothing waits in the buffer."""
    agent: Calls = Agent()
    print("testbed-agent ready", flush=True)
    while line := sys.stdin.buffer.readline():
        request = json.loads(line)
        try:
            reply = {"value": getattr(agent, request["call"])(**request["arguments"])}
        except (Problem, OSError) as problem:
            reply = {"problem": str(problem)}
        print(json.dumps(reply), flush=True)
        if not select.select([sys.stdin], [], [], _SILENT_CALLER_S)[0]:
            return
