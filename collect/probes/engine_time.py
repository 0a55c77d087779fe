"""engine-time.json: kvnode's statistics just before YCSB starts, and just after it ends."""

from __future__ import annotations

import contextlib
import json
import socket

from .. import storage
from ..phase_view import PhaseView
from ..protocol import EngineTime, Mark
from .probe import Probe

FILE = "engine-time.json"
_TIMEOUT_S = 2


def _ask(address: str, port: int, secret: str) -> EngineTime:
    with socket.create_connection((address, port), _TIMEOUT_S) as connection:
        auth = f"*2\r\n$4\r\nAUTH\r\n${len(secret)}\r\n{secret}\r\n"
        connection.sendall(auth.encode() + b"*1\r\n$5\r\nSTATS\r\n")
        with connection.makefile("rb") as reply:
            reply.readline()
            length = int(reply.readline().removeprefix(b"$"))
            statistics: EngineTime = json.loads(reply.read(length))
            return statistics


class EngineTimes(Probe):
    def __init__(self, phase: PhaseView) -> None:
        super().__init__(phase)
        self._answers: dict[Mark, EngineTime] = {}

    def at(self, mark: Mark) -> None:
        kvnode, secret = self.phase.spec["kvnode"], self.phase.spec["secret"]
        if kvnode and mark != "settled":
            # A description that is `like` kvnode's may start another server. It loses only this.
            with contextlib.suppress(OSError, ValueError):
                self._answers[mark] = _ask(kvnode["address"], kvnode["port"], secret)

    def stop(self) -> None:
        if "start" in self._answers and "end" in self._answers:
            storage.write_json(self.phase.job.out / FILE, self._answers)
