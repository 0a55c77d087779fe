"""One phase: its files, the series that are made of them, and its summary."""

import functools
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from ycsb_testbed.analysis.figures import interruptions
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.figures.signals import Signals, server_resources, signals_of
from ycsb_testbed.analysis.read.phase_files import PhaseFiles
from ycsb_testbed.model.manifest import Manifest, Phase


class Measurement(PhaseFiles):
    def __init__(
        self,
        results: Path,
        manifest: Manifest,
        phase: Phase,
        sibling: Callable[[Phase], "Measurement"],
        summarize: Callable[["Measurement"], PhaseSummary],  # which takes the layers above too
    ) -> None:
        super().__init__(results, manifest, phase)
        self.sibling, self._summarize = sibling, summarize

    @functools.cached_property
    def summary(self) -> PhaseSummary:
        return self._summarize(self)

    @property
    def ended_early(self) -> bool:
        """Short of its count: at a time limit, or in an imported log, or else it is invalid."""
        return (self.summary.operations or 0) < (self.phase.operations or 0)

    def reached_time_limit(self, summary: PhaseSummary) -> bool:
        return 0 < self.phase.time_limit_s <= (summary.runtime_s or 0) and bool(summary.succeeded)

    @property
    def earlier_runs(self) -> list["Measurement"]:
        earlier = self.on_its_database_before
        return [self.sibling(phase) for phase in earlier if not phase.creates_database]

    @property
    def records_before(self) -> int | None:
        """None where no ledger was kept. Each run's inserts then began at the load's last key."""
        return self.servers[0].record.get("records_before")

    @property
    def overwritten(self) -> int:
        """The inserts that added no record."""
        if self.records_before is not None:
            return 0
        return min(self.inserts, self._most_earlier_inserts)

    @property
    def _most_earlier_inserts(self) -> int:
        return max((run.inserts for run in self.earlier_runs), default=0)

    @property
    def records_after(self) -> int:
        """How many the database holds when the phase is over."""
        if self.kind.fills_database:
            return self.inserts
        if self.records_before is not None:
            return self.records_before + self.inserts - self.deletes
        return (self.phase.records or 0) + max(self.inserts, self._most_earlier_inserts)

    @property
    def runs_from_elsewhere(self) -> list[str]:
        """Those that the data node saw write to the database, and this folder does not hold."""
        record = self.servers[0].record
        writers = Counter(record.get("earlier_runs", [])) - Counter(record.get("harmless_runs", []))
        own = Counter(self.manifest.job_id(earlier.phase.id) for earlier in self.earlier_runs)
        return [job.rpartition("/")[2] for job in (writers - own).elements()]

    @functools.cached_property
    def interruptions(self) -> list[interruptions.Interruption]:
        return interruptions.find(self)

    @property
    def interrupted(self) -> "pd.Series[bool]":
        """Which seconds of `throughput` were within a second of an interruption."""
        ends_s = self.throughput.index
        reached = pd.Series(False, index=ends_s)
        for each in self.interruptions:
            reached |= (ends_s > each.start_s - 1) & (ends_s - 1 < each.end_s + 1)
        return reached

    @functools.cached_property
    def resources(self) -> pd.DataFrame:
        return server_resources(self)

    @functools.cached_property
    def signals(self) -> Signals:
        return signals_of(self)
