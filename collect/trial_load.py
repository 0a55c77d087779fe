"""A load of a few records in a spare folder, which must work before a database is replaced."""

from __future__ import annotations

import re
import shutil
from pathlib import Path

from . import procfs, storage
from .alarm import Alarm
from .condition_processes import ConditionProcesses
from .conditions import CONDITIONS
from .conditions.condition import Site
from .errors import Problem, was_stopped
from .jobs import Job
from .protocol import JobSpec

_SMALLEST_DISK_BYTES = 32 << 20
_LOGS = ("*.out", "*.err", "*.command", "agent.log")


def try_load(job: Job, spec: JobSpec, alarm: Alarm, processes: ConditionProcesses) -> None:
    """The trial is a job within the load's, so that it takes the very steps that the load will."""
    assert spec["trial"]
    trial, trial_spec, files = job.trial_load(), spec["trial"]["spec"], spec["trial"]["files"]
    home = Path(trial_spec["home"])
    try:
        if spec["holds_data"] and spec["own_disk_bytes"]:
            _try_own_disk(Site(home, job.changes, processes), spec)
        trial.start(trial_spec, files, (job.folder / "testbed-agent.zip").read_bytes())
        while trial.running():
            alarm.sleep(0.05)
        trial.finish_if_dead()
        record = trial.record()
        assert record
        if fault := record["cause"] or _missing_inserts(trial, trial_spec["operations"]):
            said = f"a trial of the load failed: {fault}"
            raise Problem(said, "stopped" if was_stopped(record) else "other")
    except Problem:
        trial.stop()
        for log in (log for pattern in _LOGS for log in trial.out.glob(pattern)):
            shutil.copyfile(log, job.out / f"trial-{log.name}")
        raise
    finally:
        storage.remove(home)


def _try_own_disk(site: Site, spec: JobSpec) -> None:
    """On a small image, since the one to be replaced may fill the disk."""
    storage.begin_load(site.home, spec["load"], spec["results"], records=0)
    small: JobSpec = {**spec, "own_disk_bytes": _SMALLEST_DISK_BYTES}
    try:
        for condition in CONDITIONS:
            if condition.fixed_by_load and (value := condition.asked(small)) is not None:
                condition.apply(value, site)
    finally:
        site.changes.undo()


def inserted(job: Job) -> int:
    """By this host's YCSB, which exits with 0 however few they were."""
    counted = re.search(r"(?m)^\[INSERT\], Return=OK, (\d+)$", procfs.text(job.out / "ycsb.out"))
    return int(counted[1]) if counted else 0


def _missing_inserts(trial: Job, inserts: int) -> str | None:
    done = inserted(trial)
    if done == inserts:
        return None
    output = "\n".join(procfs.text(trial.out / f"ycsb.{stream}") for stream in ("out", "err"))
    complaint = re.search(r"^.*(Exception|Unknown DB|failed).*$", output, re.MULTILINE)
    said = f', and said "{complaint[0][:200]}"' if complaint else ""
    return f"YCSB made {done} of its {inserts} inserts{said}"
