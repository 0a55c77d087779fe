"""samples.csv: the server's, the client's and the host's counters, once a second."""

from __future__ import annotations

import itertools
import threading

from ..alarm import now
from .probe import Probe

_SCAN_EVERY = 10  # samples; a look at every process costs as much as all of those together


class Samples(Probe):
    name = "samples"
    _thread: threading.Thread | None = None

    def start(self) -> None:
        self._stopped = threading.Event()
        self._thread = self.phase.alarm.thread(self._loop)

    def stop(self) -> None:
        if self._thread:
            self._stopped.set()
            self._thread.join(10)

    def _loop(self) -> None:
        sampler = self.phase.sampler
        with (self.phase.job.out / "samples.csv").open("w", buffering=1) as file:
            file.write(",".join(sampler.read()) + "\n")
            for taken in itertools.count():
                if taken % _SCAN_EVERY == 0:
                    sampler.scan()
                file.write(",".join(map(str, sampler.read().values())) + "\n")
                sampler.watch()
                if self._stopped.wait(1 - now() % 1):
                    return
