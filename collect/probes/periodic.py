"""A probe that does something once a second, in a thread of its own."""

from __future__ import annotations

import threading
from collections.abc import Iterator

from ..alarm import now
from .probe import Probe


class Periodic(Probe):
    _thread: threading.Thread | None = None

    def record(self, seconds: Iterator[int]) -> None:
        """`seconds` counts up from 0 at each whole second, and ends when the probe is stopped."""
        raise NotImplementedError

    def start(self) -> None:
        self._stopped = threading.Event()
        self._thread = self.phase.alarm.thread(lambda: self.record(self._seconds()))

    def stop(self) -> None:
        if self._thread:
            self._stopped.set()
            self._thread.join(10)

    def _seconds(self) -> Iterator[int]:
        count = 0
        yield count
        while not self._stopped.wait(1 - now() % 1):
            count += 1
            yield count
