"""Keeps phases.yml running between phases, since Ansible takes over a second to start."""

import contextlib
import os
import tempfile
import threading
from collections.abc import Mapping
from concurrent.futures import Future, wait

from ycsb_testbed.hosts.remote import in_background
from ycsb_testbed.hosts.run_playbook import Ansible

_MOST_PHASES = 16  # each is included by the last, and Ansible slows down with the depth
_LOOK_EVERY_S = 0.25  # for a request to stop


class _Process:
    def __init__(self, ansible: Ansible, variables: Mapping[str, object]) -> None:
        self.phases = 0
        self._held = contextlib.ExitStack()
        pipe = f"{self._held.enter_context(tempfile.TemporaryDirectory(prefix='testbed-'))}/next"
        os.mkfifo(pipe)
        self._pipe = self._held.enter_context(open(pipe, "r+b", buffering=0))  # noqa: SIM115
        self._pauses, self._end = threading.Semaphore(0), threading.Event()
        own = {**variables, "phase_pipe": pipe}
        self.playing: Future[None] = in_background(
            ansible.play, "phases", own, self._end, self._note_step
        )
        self.playing.add_done_callback(lambda _: self._pauses.release(2))

    def _note_step(self, action: str) -> None:
        if action == "testbed_next":
            self._pauses.release()

    def carry_out(self, cancel: threading.Event) -> None:
        self._pipe.write(b"\n")
        for _ in range(1 if self.phases else 2):  # it pauses before its first phase too
            while not self._pauses.acquire(timeout=_LOOK_EVERY_S):
                if cancel.is_set():
                    self._end.set()
        self.phases += 1
        if self.playing.done():
            self.playing.result()

    def close(self) -> None:
        self._end.set()
        wait([self.playing])
        self._held.close()


class PhasesPlaybook:
    def __init__(self, ansible: Ansible, variables: Mapping[str, object]) -> None:
        self._ansible, self._variables = ansible, variables
        self._process: _Process | None = None

    def start(self) -> _Process:
        """It gets ready in the background, and then waits."""
        if self._process and (self._process.phases == _MOST_PHASES or self._process.playing.done()):
            self.close()
        self._process = self._process or _Process(self._ansible, self._variables)
        return self._process

    def carry_out(self, cancel: threading.Event) -> None:
        """The started phase, if there is one. Then it removes what is no longer needed."""
        self.start().carry_out(cancel)

    def close(self) -> None:
        if self._process:
            self._process.close()
            self._process = None
