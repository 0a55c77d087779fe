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
from typing import IO, Any, NamedTuple

from . import procfs
from .alarm import Alarm, now
from .masking import mask_text

_PROGRESS = re.compile(r" \d+ sec: (\d+) operations;")
_WARMING, _WARM = "testbed: warming up", "testbed: warmed up"  # as WarmUp.java prints them


class Usage(NamedTuple):
    cpu_s: float = 0.0
    read_bytes: int = 0
    write_bytes: int = 0
    rss: int = 0
    stopped: int = 0


def total(usages: list[Usage]) -> Usage:
    return Usage(*map(sum, zip(*usages)))


def _usage(stat: procfs.Stat | None, io: str) -> Usage:
    return Usage(stat.cpu_s, *procfs.disk_bytes(io), stat.rss, stat.state in "Tt") if stat else Usage()


def signal_group(pid: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, number)


class Child:
    def __init__(
        self,
        task: dict[str, Any],
        folder: Path,
        secrets: list[str],
        alarm: Alarm,
        on_exit: Callable[[Child], None],
    ) -> None:
        self.name: str = task["name"]
        self.task, self.secrets, self.alarm = task, secrets, alarm
        self.status: int | None = None
        self.stopping = False
        self.warm = False
        self.last_line = ""
        self.operations = 0
        self.progressed_at = now()
        self.first_status_at: float | None = None
        self.relatives: dict[int, int] = {}  # the start time of each, since a process id is reused
        self._fatal = re.compile(task["fatal"]) if task.get("fatal") else None
        self._final: Usage | None = None
        self._reading = threading.Lock()
        self._process = subprocess.Popen(
            # A child dies with the agent. One that ran on would be unwatched, and would hold the port.
            ["setpriv", "--pdeathsig", "KILL", *task["command"]],
            cwd=task.get("cwd", folder),
            env={**os.environ, **task.get("environment", {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            # A group, and not a session: Linux shares the CPU out by session first, which slowed a server and YCSB on
            # one machine against the same two started from a shell.
            preexec_fn=os.setpgrp,
        )
        self.pid = self._process.pid
        self.identity = procfs.identity(self.pid)
        # Opened now because only root may open these once the process has exited.
        self._counters = [os.open(f"/proc/{self.pid}/{name}", os.O_RDONLY) for name in ("stat", "io")]
        self.logs = [folder / f"{self.name}.out", folder / f"{self.name}.err"]
        pipes = (self._process.stdout, self._process.stderr)
        self._copiers = [alarm.thread(partial(self._copy, pipe, log)) for pipe, log in zip(pipes, self.logs) if pipe]
        self._waiter = alarm.thread(partial(self._wait, on_exit))
        if not task.get("warms_itself"):
            self.release()

    def release(self) -> None:
        """Gives it its input, and ends that. A YCSB that has warmed itself up waits for this to begin its run."""
        assert self._process.stdin
        self.progressed_at = now()
        with contextlib.suppress(BrokenPipeError), self._process.stdin as stdin:
            stdin.write(self.task.get("input", "").encode())

    def find_relatives(self, processes: dict[int, procfs.Stat]) -> None:
        """A worker may leave the group, as PostgreSQL's do, or outlive its parent, so both ties are followed."""
        found = {pid: stat.start for pid, stat in processes.items() if self.relatives.get(pid) == stat.start}
        for pid, stat in sorted(processes.items(), key=lambda entry: (entry[1].start, entry[0])):
            if pid != self.pid and (self.pid in (stat.group, stat.parent) or stat.parent in found):
                found[pid] = stat.start
        self.relatives = found

    def usage(self) -> Usage:
        with self._reading:
            if self._final:
                return self._final
            line, io = (os.pread(descriptor, 1024, 0).decode(errors="replace") for descriptor in self._counters)
            stat = procfs.parse_stat(line)
            stat = stat and stat._replace(cpu_s=procfs.exact_cpu_s(self.pid) + stat.reaped_cpu_s)
        others = [_usage(procfs.stat(pid), procfs.text(f"/proc/{pid}/io")) for pid in self.relatives]
        return total([_usage(stat, io), *others])

    def waits_for_disk(self) -> bool:
        threads = (stat for pid in [self.pid, *self.relatives] for stat in Path(f"/proc/{pid}/task").glob("*/stat"))
        with contextlib.suppress(OSError):  # it has just exited
            return any(procfs.text(stat).rpartition(") ")[2].startswith("D") for stat in threads)
        return False

    def output(self) -> str:
        return "\n".join(map(procfs.text, self.logs))

    def ending(self) -> str:
        assert self.status is not None
        how = (
            f"was killed by {signal.Signals(-self.status).name}"
            if self.status < 0
            else f"exited with status {self.status}"
        )
        return f"{self.task.get('title', self.name)} {how}" + (
            f'; its last line was "{self.last_line[:300]}"' if self.last_line else ""
        )

    def stop(self, grace_s: float) -> bool:
        """Returns whether it went when asked."""
        self.stopping = True
        if self.status is None:
            signal_group(self.pid, signal.SIGTERM)
            signal_group(self.pid, signal.SIGCONT)
        self._waiter.join(grace_s)
        if self.status is not None:
            return True
        signal_group(self.pid, signal.SIGKILL)
        self._waiter.join(60)
        return False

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
                if line.startswith((_WARMING, _WARM)):
                    self.progressed_at, self.warm = now(), line.startswith(_WARM)
                if not progress:
                    if self._fatal and self._fatal.search(line):
                        self.alarm.ring(f'{self.task.get("title", self.name)} logged "{line.strip()[:300]}"')
                    self.alarm.wake()

    def _progress(self, operations: int) -> None:
        self.first_status_at = self.first_status_at or now()
        if operations != self.operations:
            self.operations, self.progressed_at = operations, now()

    def _kill_what_it_left(self) -> None:
        signal_group(self.pid, signal.SIGKILL)
        for pid, start in self.relatives.items():
            if (stat := procfs.stat(pid)) and stat.start == start:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.kill(pid, signal.SIGKILL)

    def _wait(self, on_exit: Callable[[Child], None]) -> None:
        os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOWAIT)
        final = self.usage()
        with self._reading:
            self._final = final
            for descriptor in self._counters:
                os.close(descriptor)
        self._kill_what_it_left()
        status = self._process.wait()
        for copier in self._copiers:
            copier.join(5)
        self.status = status
        on_exit(self)
        self.alarm.wake()
