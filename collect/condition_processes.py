"""Processes that a condition needs, such as the one that serves a device.

One runs as root, outside the limits, and is no part of the server. It outlives even a killed agent,
since what depends on it must be taken down first. Undoing its condition is what ends it.
"""

from __future__ import annotations

import contextlib
import signal
import subprocess
from pathlib import Path
from typing import NamedTuple

from . import procfs
from .alarm import Alarm, now
from .changes import as_root, run
from .errors import Cause, Problem
from .orphans import Orphans

_READY_WITHIN_S = 30


class _Started(NamedTuple):
    title: str
    process: subprocess.Popen[bytes]
    errors: Path

    def fault(self) -> Cause | None:
        status = self.process.returncode
        if not status:
            return None
        if status < 0:
            return Cause(f"{self.title} was killed by {signal.Signals(-status).name}", "other")
        said = procfs.text(self.errors)[-300:] or f"status {status}"
        return Cause(f"{self.title} failed: {said}", "other")


class ConditionProcesses:
    def __init__(self, folder: Path, alarm: Alarm, orphans: Orphans) -> None:
        self._folder, self._alarm, self._orphans = folder, alarm, orphans
        self._started: list[_Started] = []

    def start(self, name: str, title: str, command: list[str]) -> None:
        """Returns once it has printed something. If it ever fails, so does the phase."""
        output, errors = self._folder / f"{name}.out", self._folder / f"{name}.err"
        with output.open("w") as stdout, errors.open("w") as stderr, self._orphans.lock:
            process = subprocess.Popen(
                as_root(*command),
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
            self._orphans.awaited.add(process.pid)
        started = _Started(title, process, errors)
        self._started.append(started)
        self._alarm.thread(lambda: self._watch(started))
        self._alarm.listeners.append(lambda _: self._thaw(started))
        deadline = now() + _READY_WITHIN_S
        while not output.stat().st_size:
            if now() > deadline:
                raise Problem(f"{title} was not ready within {_READY_WITHIN_S} s")
            self._alarm.sleep(0.02)

    def fault(self) -> Cause | None:
        """The true cause of a failure, although the server may have felt it first."""
        return next(filter(None, map(_Started.fault, self._started)), None)

    def _watch(self, started: _Started) -> None:
        started.process.wait()
        self._orphans.awaited.discard(started.process.pid)
        if fault := started.fault():
            self._alarm.ring(fault)

    @staticmethod
    def _thaw(started: _Started) -> None:
        """One that a signal has frozen would hang the clean-up."""
        if started.process.returncode is None:
            with contextlib.suppress(Problem):  # it has just ended
                run("sh", "-c", 'kill -CONT "-$0"', str(started.process.pid), root=True)
