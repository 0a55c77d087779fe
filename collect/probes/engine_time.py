"""engine-time.json: kvnode's statistics just before YCSB starts, and just after it ends."""

from __future__ import annotations

import contextlib
import json
import socket
from typing import TYPE_CHECKING

from .. import storage
from ..protocol import EngineTime, Mark
from .probe import Probe

if TYPE_CHECKING:
    from ..phase import Phase

FILE = "engine-time.json"
_TIMEOUT_S = 2


def _ask(address: str, port: int) -> EngineTime:
    with socket.create_connection((address, port), _TIMEOUT_S) as connection:
        connection.sendall(b"*1\r\n$5\r\nSTATS\r\n")
        with connection.makefile("rb") as reply:
            length = int(reply.readline().removeprefix(b"$"))
            statistics: EngineTime = json.loads(reply.read(length))
            return statistics


class EngineTimes(Probe):
    name = "engine_time"

    def __init__(self, phase: Phase) -> None:
        super().__init__(phase)
        self._answers: dict[Mark, EngineTime] = {}

    def at(self, mark: Mark) -> None:
        kvnode = self.phase.spec["kvnode"]
        if kvnode and mark != "settled":
            # A description that is `like` kvnode's may start another server. It loses only this.
            with contextlib.suppress(OSError, ValueError):
                self._answers[mark] = _ask(kvnode["address"], kvnode["port"])

    def stop(self) -> None:
        if "start" in self._answers and "end" in self._answers:
            storage.write_json(self.phase.job.out / FILE, self._answers)
