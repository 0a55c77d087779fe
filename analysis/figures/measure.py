"""One phase: its files, the series that are made of them, and its summary."""

import functools
from collections import Counter
from pathlib import Path
from typing import Protocol

import pandas as pd

from ycsb_testbed.analysis.figures import interruptions
from ycsb_testbed.analysis.figures.phase_summary import Json, PhaseSummary, as_json
from ycsb_testbed.analysis.figures.resources import server_resources
from ycsb_testbed.analysis.figures.signals import Signals, signals_of
from ycsb_testbed.analysis.read.phase_files import PhaseFiles
from ycsb_testbed.model.manifest import Manifest, Phase


class Summarizer(Protocol):
    """The results that a phase is part of. A summary takes the layers above this one too."""

    folder: Path
    manifest: Manifest

    def measure(self, phase: Phase) -> "Measurement": ...

    def summarize(self, measured: "Measurement") -> PhaseSummary: ...


class Measurement(PhaseFiles):
    def __init__(self, results: Summarizer, phase: Phase) -> None:
        super().__init__(results.folder, results.manifest, phase)
        self.sibling, self._summarize = results.measure, results.summarize

    @functools.cached_property
    def summary(self) -> PhaseSummary:
        return self._summarize(self)

    def summary_json(self) -> Json:
        return as_json(self.summary)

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
    def earlier_inserts(self) -> int:
        """The records that earlier runs added. Each starts at the load's last key: they overlap."""
        return max((run.inserts for run in self.earlier_runs), default=0)

    @property
    def records_after(self) -> int:
        """How many the database holds when the phase is over."""
        if self.kind.fills_database:
            return self.inserts
        return (self.phase.records or 0) + max(self.inserts, self.earlier_inserts)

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
        """For each second of `throughput`."""
        return interruptions.touched(self.throughput.index, self.interruptions)

    @functools.cached_property
    def resources(self) -> pd.DataFrame:
        return server_resources(self)

    @functools.cached_property
    def signals(self) -> Signals:
        return signals_of(self)
