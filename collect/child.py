"""A process that the agent starts: its output, its use of the machine, and its end."""

from __future__ import annotations

import contextlib
import os
import re
import signal
import subprocess
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO

from . import oomd, procfs
from .alarm import Alarm, now
from .errors import Cause, Problem
from .masking import mask_text
from .orphans import Orphans, signal_each, signal_group
from .process_tree import ProcessTree, Usage, total, usage_of
from .protocol import JobProcess, Process, Task

_PROGRESS = re.compile(r" \d+ sec: (\d+) operations;")
# As Ycsb.java and its parts print them.
_PREPARING = ("testbed: rehearsing", "testbed: warming up")
_READY, _BEGAN, _FINISHED = "testbed: ready", "testbed: began at ", "testbed: finished"
_DYING_S = 600
_OUT_OF_REACH = (
    "which this user can neither measure nor stop. End it by hand, and start the server as this "
    "user"
)


def _read(counters: list[int]) -> tuple[procfs.Stat | None, str]:
    """From the open `stat` and `io` files of a process."""
    line, io = (os.pread(descriptor, 1024, 0).decode(errors="replace") for descriptor in counters)
    return procfs.parse_stat(line), io


class Child(ProcessTree):
    """Given `orphans`, one that `may_detach` and exits with 0 lives on in the daemons it leaves."""

    def __init__(
        self,
        task: Task,
        folder: Path,
        secrets: list[str],
        alarm: Alarm,
        on_exit: Callable[[Child], None],
        orphans: Orphans | None = None,
        may_detach: bool = False,
    ) -> None:
        super().__init__()
        self.name, self._may_detach = task["name"], may_detach
        self.task, self.secrets, self.alarm = task, secrets, alarm
        self.stopping = self.detached = False
        self.cgroup = ""
        self.daemons: list[Process] = []
        self.is_waiting = False  # a YCSB, to be told to begin or to close its store
        self.last_line = ""
        self.operations = 0
        self.progressed_at = now()
        self.began_at: float | None = None  # by YCSB's own clock
        self._fatal = re.compile(task["fatal"]) if task.get("fatal") else None
        self._final: Usage | None = None
        self._reading = threading.Lock()
        self._orphans, self._of_launchers = orphans, Usage()
        with orphans.lock if orphans else contextlib.nullcontext():
            self._process = self._spawn(folder)
            self._follow(self._process.pid)
        self._born = (self.identity["start"] or 0, self.pid)
        self.logs = [folder / f"{self.name}.out", folder / f"{self.name}.err"]
        pipes = (self._process.stdout, self._process.stderr)
        copies = [partial(self._copy, pipe, log) for pipe, log in zip(pipes, self.logs) if pipe]
        self._copiers = list(map(alarm.thread, copies))
        self._waiter = alarm.thread(partial(self._wait, on_exit))
        if not task.get("waits"):
            self.end_input()

    def _spawn(self, folder: Path) -> subprocess.Popen[bytes]:
        task = self.task
        return subprocess.Popen(
            # A child dies with the agent. One that ran on would be unwatched, and would hold the
            # port.
            ["setpriv", "--pdeathsig", "KILL", *task["command"]],
            cwd=task.get("cwd", folder),
            env={**os.environ, **task.get("environment", {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            # A group, and not a session: Linux shares the CPU out by session first, which slowed a
            # server and YCSB on one machine against the same two started from a shell.
            preexec_fn=os.setpgrp,
        )

    def _follow(self, pid: int) -> None:
        # Opened now because only root may open these once the process has exited.
        self._counters = [os.open(f"/proc/{pid}/{name}", os.O_RDONLY) for name in ("stat", "io")]
        self.pid, self.identity, self._group = pid, procfs.identity(pid), os.getpgid(pid)
        if self._orphans:
            self._orphans.awaited.add(pid)

    def adopt(self, processes: dict[int, procfs.Stat]) -> None:
        """Takes the orphans that began after it did as its daemons."""
        if not self._orphans:
            return
        claimed = self._orphans.claim(processes, self, self._born)
        daemons = list(map(procfs.identity, claimed))
        if daemons != self.daemons:
            self.daemons = daemons
            self._orphans.on_adoption()

    def listing(self) -> list[JobProcess]:
        """Its processes, as `status` shows them."""

        def listed(process: Process, detached: bool) -> JobProcess:
            return {"kind": self.task["kind"], "name": self.name, **process, "detached": detached}

        daemons = [listed(daemon, detached=True) for daemon in self.daemons]
        return [*daemons, listed(self.identity, self.detached)]

    def begin(self) -> None:
        """Tells a YCSB that waits to start its clock."""
        assert self._process.stdin
        self.progressed_at, self.is_waiting = now(), False
        with contextlib.suppress(BrokenPipeError):
            os.write(self._process.stdin.fileno(), b"\n")

    def end_input(self) -> None:
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError), self._process.stdin as stdin:
            stdin.write(self.task.get("input", "").encode())

    def is_tied(self, pid: int, stat: procfs.Stat) -> bool:
        daemons = ((daemon["pid"], daemon["start"]) for daemon in self.daemons)
        return stat.group == self._group or (pid, stat.start) in daemons

    def usage(self) -> Usage:
        with self._reading:
            if self._final:
                return self._final
            stat, io = _read(self._counters)
            stat = stat and stat._replace(cpu_s=procfs.exact_cpu_s(self.pid) + stat.reaped_cpu_s)
            own = total([usage_of(stat, io), self._of_launchers])
        return total([own, *self.usage_of_workers()])

    def output(self) -> str:
        return "\n".join(map(procfs.text, self.logs))

    def ending(self) -> str:
        assert self.status is not None
        if self.status < 0:
            how = f"was killed by {signal.Signals(-self.status).name}"
        else:
            how = f"exited with status {self.status}"
        last_words = f'; its last line was "{self.last_line[:300]}"' if self.last_line else ""
        return f"{self.task['title']} {how}{last_words}"

    def stop(self, grace_s: float) -> bool:
        """Returns whether it went when asked."""
        self.stopping = True
        if self.status is None:
            self._signal(signal.SIGTERM)
            self._signal(signal.SIGCONT)
        self._waiter.join(grace_s)
        if self.status is not None:
            return True
        self._signal(signal.SIGKILL)
        self._waiter.join(60)
        return False

    def expect_death(self) -> None:
        """From now on neither its death nor what it logs is a fault."""
        self.stopping, self._fatal = True, None

    def kill(self) -> None:
        """With its workers, and without warning."""
        self.stopping = True
        if self.status is None:
            self._kill_what_it_left()

    def await_death(self) -> None:
        """Until then it may hold files and ports."""
        dying = [
            Process(pid=pid, start=start, boot_id=self.identity["boot_id"])
            for pid, start in self.workers.items()
        ]
        deadline = now() + _DYING_S
        while self.status is None or any(map(procfs.alive, dying)):
            if now() > deadline:
                raise Problem(f"{self.task['title']} outlived SIGKILL by {_DYING_S} s")
            self.alarm.sleep(0.01)

    def _signal(self, number: int) -> None:
        stats = ((daemon, procfs.stat(daemon["pid"])) for daemon in self.daemons)
        apart = [daemon for daemon, stat in stats if stat and stat.group != self._group]
        signal_group(self._group, number)
        signal_each(apart, number)

    def _copy(self, pipe: IO[bytes], log: Path) -> None:
        with pipe, log.open("ab", buffering=0) as file:
            for raw in pipe:
                line = raw.decode(errors="replace")
                if progress := _PROGRESS.search(line):
                    self._progress(int(progress[1]))
                else:
                    line = mask_text(line, self.secrets)
                    self.last_line = line.strip() or self.last_line
                file.write(line.encode())
                if not progress:
                    self._note_step(line)
                    if (fatal := self._fatal) and fatal.search(line):
                        logged = f'{self.task["title"]} logged "{line.strip()[:300]}"'
                        self.alarm.ring(Cause(logged, "system-failed"))
                    self.alarm.wake()

    def _note_step(self, line: str) -> None:
        if line.startswith(_PREPARING):
            self.progressed_at = now()
        elif line.startswith((_READY, _FINISHED)):
            self.is_waiting = bool(self.task.get("waits"))
        elif line.startswith(_BEGAN):
            self.began_at = int(line[len(_BEGAN) :]) / 1000

    def _progress(self, operations: int) -> None:
        if operations != self.operations:
            self.operations, self.progressed_at = operations, now()

    def _kill_what_it_left(self) -> None:
        self._signal(signal.SIGKILL)
        for pid, start in self.workers.items():
            if (stat := procfs.stat(pid)) and stat.start == start:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.kill(pid, signal.SIGKILL)

    def _successor(self, status: int) -> int | None:
        """The daemon in which it lives on.

        One that is being stopped has gone only when its daemons have.
        """
        if not self._may_detach or (status and not self.stopping):
            return None
        # The first look can fall between the two forks of a daemon, and see neither process alive.
        for _ in range(2):
            if not self.stopping:
                self.adopt(procfs.processes())
            if living := [daemon["pid"] for daemon in self.daemons if procfs.alive(daemon)]:
                return living[0]
        return None

    def _hand_over(self, pid: int) -> bool:
        """Returns False for a daemon that cannot be followed."""
        assert self._orphans
        launcher, counters = self.pid, self._counters
        with self._reading, self._orphans.lock:
            used = usage_of(*_read(counters))
            try:
                self._follow(pid)
            except OSError:
                if not procfs.alive(procfs.identity(pid)):  # it was but a step in a double fork
                    return True
                left = f"{self.task['title']} left process {pid}, {_OUT_OF_REACH}"
                self.alarm.ring(Cause(left, "system-failed"))
                return False
            self._of_launchers = total([self._of_launchers, used])
        self.daemons = [daemon for daemon in self.daemons if daemon["pid"] != pid]
        self._reap(launcher, counters)
        self.detached = True
        self._orphans.on_adoption()
        self.alarm.wake()
        return True

    def _reap(self, pid: int, counters: list[int]) -> None:
        for descriptor in counters:
            os.close(descriptor)
        if pid == self._process.pid:
            self._process.wait()
        else:
            os.waitpid(pid, 0)
        if self._orphans:
            self._orphans.awaited.discard(pid)

    def _await_end(self) -> int:
        """Notes each freeze meanwhile, which a sample every second could miss."""
        frozen_at, signalled = None, os.WSTOPPED | os.WCONTINUED
        while True:
            event = os.waitid(os.P_PID, self.pid, os.WEXITED | signalled | os.WNOWAIT)
            assert event
            if event.si_code not in (os.CLD_STOPPED, os.CLD_CONTINUED):
                return event.si_status if event.si_code == os.CLD_EXITED else -event.si_status
            with contextlib.suppress(ChildProcessError):  # it has exited since
                event = os.waitid(os.P_PID, self.pid, signalled | os.WNOHANG) or event
            if event.si_code == os.CLD_STOPPED:
                frozen_at = frozen_at or now()
            elif frozen_at:
                self.freezes.append((frozen_at, now()))
                frozen_at = None

    def _wait(self, on_exit: Callable[[Child], None]) -> None:
        while True:
            status = self._await_end()
            successor = self._successor(status)
            if not (successor and self._hand_over(successor)):
                break
        final, self.cgroup = self.usage(), oomd.cgroup_of(self.pid)
        with self._reading:
            self._final = final
        self._kill_what_it_left()
        self._reap(self.pid, self._counters)
        for copier in self._copiers:
            copier.join(5)
        self.status = status
        on_exit(self)
        self.alarm.wake()
