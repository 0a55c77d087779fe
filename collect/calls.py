"""What the controller and the playbooks can ask of a node. Requests and replies are lines of JSON."""

from __future__ import annotations

import errno
import json
import os
import select
import shutil
import socket
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import facts, installs, limits, presence, procfs, storage
from .errors import Problem
from .jobs import Job, all_jobs

# A controller that vanished without closing its connection must not hold the host's lock for ever.
_SILENT_CALLER_S = 90


def _port_problem(address: str, port: int) -> str | None:
    try:
        socket.create_server((address, port), family=socket.getaddrinfo(address, port)[0][0]).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            return f"port {port} on {address} is busy"
        return f"cannot listen on {address} port {port}: {error.strerror}"
    return None


def _address(name: str) -> str:
    """As a number, which is all that HyperDex takes. With no name, the one at which SSH reached this host."""
    return str(socket.getaddrinfo(name or os.environ["SSH_CONNECTION"].split()[2], None)[0][4][0])


def _absolute(path: str) -> str:
    return os.path.abspath(Path.home() / os.path.expanduser(path))


def _survey(workdir: str, systems: list[str], volume: dict[str, str] | None = None) -> dict[str, Any]:
    homes = {}
    for system in systems:
        home = Path(workdir, system)
        marker = storage.read_json(home / storage.MARKER)
        size = storage.allocated(home) if marker else 0
        homes[system] = {"foreign": storage.is_foreign(home), "marker": marker, "bytes": size}
    writable = os.access(procfs.nearest_existing(Path(workdir)), os.W_OK)
    survey = {**facts.host_facts(Path(workdir)), "homes": homes, "writable": writable}
    if volume and not os.path.ismount(volume["mount"]):  # provisioning will mount it there
        sectors = procfs.text(f"/sys/class/block/{Path(volume['device']).resolve().name}/size")
        survey.update(free_bytes=int(sectors or 0) * 512, writable=True, file_system=None)
    return survey


def _status(cache: str, host: str) -> dict[str, Any]:
    jobs = [job.status() for job in all_jobs(cache)]
    experiments = sorted({presence.experiment_of(lock) for lock, _ in presence.holders()})
    # Two names of an inventory may stand for one machine.
    return {"experiments": experiments, "jobs": [job for job in jobs if job["host"] == host] or jobs}


def _start(cache: str, folder: str, spec: dict[str, Any], files: dict[str, str]) -> bool:
    for job in all_jobs(cache):
        job.bury_if_dead()  # which restores what a crashed one had changed
    return Job(folder).start(spec, files, Path(sys.path[0]).read_bytes())


def _stop(cache: str, experiment: str | None) -> bool:
    jobs = [job for job in all_jobs(cache) if experiment in (None, job.spec()["experiment"]) and not job.record()]
    for job in jobs:
        job.stop()
    return bool(jobs)


def _homes(workdir: str) -> list[dict[str, Any]]:
    """The directories that carry the test-bed's marker."""
    homes = []
    for path in sorted(Path(workdir).glob(f"*/{storage.MARKER}")):
        marker = storage.read_json(path) or {}
        known = {key: marker.get(key) for key in ("load", "results", "records", "load_s")}
        homes.append({"path": str(path.parent), "bytes": storage.allocated(path.parent), **known})
    return homes


def _teardown(cache: str, workdir: str, experiment: str | None, collected: list[str], discarded: list[str]) -> bool:
    """Ends jobs, forgets the collected ones, and removes the databases of the discarded loads."""
    changed = _stop(_absolute(cache), experiment)
    for job in all_jobs(_absolute(cache)):
        if job.spec()["id"] in collected and job.record():
            shutil.rmtree(job.folder, ignore_errors=True)
            changed = True
    for path in Path(_absolute(workdir)).glob(f"*/{storage.MARKER}"):
        if (storage.read_json(path) or {}).get("load") in discarded:
            storage.remove(path.parent)
            changed = True
    return changed


def _provisioned(cache: str, key: str, folders: list[str], record: bool = False) -> bool:
    stamp, state = Path(cache, "provisioned", key), installs.fingerprint(folders)
    current = bool(storage.read_json(stamp) == state)
    if record and not current:
        stamp.parent.mkdir(parents=True, exist_ok=True)
        storage.write_json(stamp, state)
    return current


CALLS: dict[str, Callable[..., Any]] = {
    "absolute": lambda paths: list(map(_absolute, paths)),
    "address": _address,
    "can_be_root": facts.can_be_root,
    "claim": presence.claim,
    "clock": time.time,
    "exists": lambda path: os.path.exists(path),
    "files": lambda folder: Job(folder).files(),
    "homes": lambda workdir: _homes(_absolute(workdir)),
    "kills_at_logout": facts.kills_at_logout,
    "link_prefix": installs.link_prefix,
    "make_folder": lambda path: os.makedirs(path, exist_ok=True),
    "may_suspend": facts.may_suspend,
    "missing_packages": installs.missing_packages,
    "neighbours": facts.busy_neighbours,
    "port_problem": _port_problem,
    "prefix_problems": installs.prefix_problems,
    "provisioned": _provisioned,
    "remove": lambda home: storage.remove(Path(home)),
    "start": _start,
    "status": _status,
    "survey": _survey,
    "teardown": _teardown,
    "try_limits": limits.try_out,
    "unpack": installs.unpack,
    "unusable": storage.unusable,
    "wait": lambda folder, past: Job(folder).wait(past),
}


def serve() -> None:
    """Answers one request at a time. A caller sends the next only after the reply, so nothing waits in the buffer."""
    print("testbed-agent ready", flush=True)
    while line := sys.stdin.buffer.readline():
        request = json.loads(line)
        try:
            reply = {"value": CALLS[request["call"]](**request["arguments"])}
        except (Problem, OSError) as problem:
            reply = {"problem": str(problem)}
        print(json.dumps(reply), flush=True)
        if not select.select([sys.stdin], [], [], _SILENT_CALLER_S)[0]:
            return
