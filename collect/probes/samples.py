"""samples.csv: the server's, the client's and the host's counters, once a second."""

from __future__ import annotations

from collections.abc import Iterator

from .periodic import Periodic

_SCAN_EVERY = 10  # samples; a look at every process costs as much as all of those together


class Samples(Periodic):
    name = "samples"

    def record(self, seconds: Iterator[int]) -> None:
        sampler = self.phase.sampler
        with (self.phase.job.out / "samples.csv").open("w", buffering=1) as file:
            file.write(",".join(sampler.read()) + "\n")
            for taken in seconds:
                if taken % _SCAN_EVERY == 0:
                    sampler.scan()
                file.write(",".join(map(str, sampler.read().values())) + "\n")
                sampler.watch()
