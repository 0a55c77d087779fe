"""Samples a server's stacks: perf for a native one, and async-profiler for a store in YCSB's JVM.

Both add their samples up in memory, so a long phase fills no disk and the disk's figures stand.
"""

from __future__ import annotations

import contextlib
import os
import re
import select
import signal
import subprocess
import threading
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Protocol

from . import procfs
from .errors import Problem
from .phase_view import PhaseView

ASYNC_PROFILER = "async-profiler"  # its Maven profile, and its key in a job's `programs`
_HERTZ = 99  # not 100, which would keep step with timers
_PATIENCE_S = 60
_FRAME = re.compile(r"\s+[0-9a-f]+ (.*) \((.*)\)$")


class Profiler(Protocol):
    def begin(self) -> None:
        """Returns once whatever the server does next will be sampled."""

    def end(self) -> None:
        """Does not wait, since the settling is already being timed."""

    def stacks(self) -> Counter[str]:
        """The samples of each stack: its frames from the root, with semicolons between."""

    def abandon(self) -> None:
        """Leaves nothing running."""


def _last_words(text: str) -> str:
    return " ".join(text.split())[-300:] or "it gave no reason"


def run_tool(phase: PhaseView, *command: str) -> bytes:
    with phase.processes.launch_tool(command, stdin=DEVNULL, stdout=PIPE, stderr=PIPE) as tool:
        try:
            output, errors = tool.communicate(timeout=_PATIENCE_S)
        finally:
            tool.kill()
    if tool.returncode:
        said = (errors or output).decode(errors="replace")
        raise Problem(f"{command[0]} failed: {_last_words(said)}")
    return output


def fold(lines: Iterable[str]) -> Iterator[str]:
    """Each sample of `perf script`: a thread's name, its frames from the leaf, a blank line."""
    thread = ""
    frames: list[str] = []
    for line in map(str.rstrip, lines):
        if not line:
            if thread:
                yield ";".join(name.replace(";", ":") for name in [thread, *reversed(frames)])
            thread, frames = "", []
        elif not thread:
            thread = line.strip()
        elif frame := _FRAME.match(line.replace(" (deleted)", "")):
            symbol, library = frame.groups()
            if symbol == "[unknown]":
                symbol = f"[{os.path.basename(library).strip('[]')}]"
            frames.append(symbol)


class Perf:
    def __init__(self, phase: PhaseView) -> None:
        self._phase, self._log = phase, phase.job.out / "perf.log"
        self._tools: list[subprocess.Popen[bytes]] = []
        self._files = contextlib.ExitStack()
        self._stacks: Counter[str] = Counter()
        self._folding = threading.Thread(target=self._fold, daemon=True)
        self._ended = False

    def _pids(self) -> str:
        self._phase.sampler.scan()
        servers = self._phase.sampler.servers
        pids = {pid for server in servers for pid in (server.pid, *server.workers)}
        if not pids:
            raise Problem("the test-bed started no server")
        return ",".join(map(str, sorted(pids)))

    def begin(self) -> None:
        launch_tool, pids = self._phase.processes.launch_tool, self._pids()
        log = self._files.enter_context(self._log.open("ab"))
        answers, perfs_end = os.pipe()
        self._files.callback(os.close, answers)
        # Distributions build without frame pointers, so stacks are unwound by their DWARF tables.
        record = ["perf", "record", "--event=cpu-clock", f"--freq={_HERTZ}", f"--pid={pids}"]
        record += ["--call-graph=dwarf,16384", "--no-buildid-cache", "--output=-"]
        record += ["--delay=-1", f"--control=fd:0,{perfs_end}"]
        try:
            recorder = launch_tool(
                record, stdin=PIPE, stdout=PIPE, stderr=log, pass_fds=[perfs_end]
            )
        finally:
            os.close(perfs_end)
        self._tools.append(recorder)
        assert recorder.stdin and recorder.stdout
        script = ["perf", "script", "--input=-", "--no-inline", "--fields=comm,ip,sym,dso"]
        with recorder.stdout as samples:
            self._tools.append(launch_tool(script, stdin=samples, stdout=PIPE, stderr=log))
        self._folding.start()
        with contextlib.suppress(BrokenPipeError):
            os.write(recorder.stdin.fileno(), b"enable\n")
        if not (select.select([answers], [], [], _PATIENCE_S)[0] and os.read(answers, 16)):
            raise self._failure("did not start")

    def end(self) -> None:
        self._ended = True
        if self._tools[0].poll() is not None:  # a graph of part of the phase would mislead
            raise self._failure("ended early")
        self._tools[0].send_signal(signal.SIGINT)

    def stacks(self) -> Counter[str]:
        if not self._ended:
            raise Problem("the phase was cut short")
        self._folding.join(_PATIENCE_S)
        recorded, unwound = (tool.wait(_PATIENCE_S) for tool in self._tools)
        if recorded not in (0, -signal.SIGINT) or unwound or self._folding.is_alive():
            raise self._failure("failed")
        self.abandon()
        if re.search(r"\blost\b", procfs.text(self._log), re.IGNORECASE):
            note = "perf lost samples, so the flame graph may be uneven. See perf.log"
            self._phase.record["notes"].append(note)
        return self._stacks

    def abandon(self) -> None:
        for tool in self._tools:
            tool.kill()
            tool.wait()
        self._files.close()

    def _fold(self) -> None:
        assert self._tools[1].stdout
        with self._tools[1].stdout as text:
            self._stacks.update(fold(line.decode(errors="replace") for line in text))

    def _failure(self, what: str) -> Problem:
        return Problem(f"perf {what}: {_last_words(procfs.text(self._log))}")


class AsyncProfiler:
    """It is loaded into a YCSB that is ready and waits."""

    # From the JVM's folder, because neither java nor jcmd takes every character of a path.
    _LIBRARY, _STACKS = "../libasyncProfiler.so", "../stacks.collapsed"
    _START = f"start,event=cpu-clock,interval={10**9 // _HERTZ},collapsed,file={_STACKS}"
    _STOP = f"stop,collapsed,file={_STACKS}"

    def __init__(self, phase: PhaseView) -> None:
        self._phase = phase
        self._stopping: subprocess.Popen[bytes] | None = None

    def _command(self, order: str) -> list[str]:
        ycsb = self._phase.sampler.client
        assert ycsb
        return ["jcmd", str(ycsb.pid), "JVMTI.agent_load", self._LIBRARY, f'"{order}"']

    def begin(self) -> None:
        self._unpack()
        answer = run_tool(self._phase, *self._command(self._START)).decode(errors="replace")
        if "return code: 0" not in answer:
            raise Problem(f"async-profiler did not start: {_last_words(answer)}")

    def _unpack(self) -> None:
        folder = Path(self._phase.spec["programs"][ASYNC_PROFILER])
        if not (jar := next(folder.glob("lib/async-profiler-*.jar"), None)):
            raise Problem("async-profiler is not installed. Run provision.yml with these settings")
        platform = "linux-arm64" if os.uname().machine == "aarch64" else "linux-x64"
        with zipfile.ZipFile(jar) as archive:
            library = archive.read(f"{platform}/libasyncProfiler.so")
        (self._phase.job.out / self._LIBRARY).write_bytes(library)

    def end(self) -> None:
        """Should the JVM exit first, it writes the stacks by itself."""
        stop = self._command(self._STOP)
        self._stopping = self._phase.processes.launch_tool(stop, stdout=DEVNULL, stderr=DEVNULL)

    def stacks(self) -> Counter[str]:
        self.abandon()
        if "end" not in self._phase.record["marks"]:
            raise Problem("the phase was cut short")
        if not (written := self._phase.job.out / self._STACKS).exists():
            raise Problem("async-profiler wrote nothing. See ycsb.out and ycsb.err")
        stacks: Counter[str] = Counter()
        for line in written.read_bytes().splitlines():
            stack, _, count = line.decode(errors="replace").rpartition(" ")
            stacks[stack] += int(count)
        return stacks

    def abandon(self) -> None:
        if self._stopping:
            self._stopping.kill()
            self._stopping.wait()
