"""samples.csv: the server's, the client's and the host's counters, once a second."""

from __future__ import annotations

from collections.abc import Iterator

from ..alarm import now
from ..errors import Cause
from .periodic import Periodic

SCAN_EVERY = 10  # samples; a look at every process costs as much as all of those together
_CONNECTING_S = 2


class Samples(Periodic):
    def record(self, seconds: Iterator[int]) -> None:
        sampler = self.phase.sampler
        with (self.phase.job.out / "samples.csv").open("w", buffering=1) as file:
            file.write(",".join(sampler.read()) + "\n")
            for taken in seconds:
                # A server may have forked a worker for each of YCSB's connections.
                began = sampler.client and sampler.client.began_at
                if taken % SCAN_EVERY == 0 or (began and now() - began < _CONNECTING_S):
                    sampler.scan()
                file.write(",".join(map(str, sampler.read().values())) + "\n")
                self._watch_the_disk()
                sampler.watch()

    def _watch_the_disk(self) -> None:
        phase = self.phase
        if phase.measured_data and phase.free_space.is_used_up():
            phase.alarm.ring(Cause(f"the disk under {phase.data} is full", "disk-full"))
