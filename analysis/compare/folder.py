"""A results folder's phases, in their groups. Each thing is worked out when first asked for."""

import functools
from abc import ABC, abstractmethod
from pathlib import Path

from ycsb_testbed.analysis.compare.capacity import SearchResult, alike_searches, search_sides
from ycsb_testbed.analysis.compare.claims import Claim, judge_claims
from ycsb_testbed.analysis.compare.crashes import crash_sides
from ycsb_testbed.analysis.compare.groups import Group, group_phases
from ycsb_testbed.analysis.compare.published import PublishedFigure, published_figures
from ycsb_testbed.analysis.compare.sides import Side
from ycsb_testbed.analysis.figures.imported import Imported
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.model.manifest import Manifest, Phase, read_manifest


class Folder(ABC):
    def __init__(self, folder: Path, manifest: Manifest | None = None) -> None:
        self.folder, self.manifest = folder, manifest or read_manifest(folder)
        self._measured: dict[str, Measurement] = {}

    @abstractmethod
    def summarize(self, measured: Measurement) -> PhaseSummary:
        """A summary holds sentences, so only a layer above the wording can finish one."""

    def measure(self, phase: Phase) -> Measurement:
        if phase.id not in self._measured:
            source = Imported if phase.state == "imported" else Measurement
            self._measured[phase.id] = source(
                self.folder, self.manifest, phase, self.measure, self.summarize
            )
        return self._measured[phase.id]

    @functools.cached_property
    def measurements(self) -> list[Measurement]:
        """The phases that are over, in the order of the plan."""
        return list(map(self.measure, self.manifest.in_state("collected", "skipped", "imported")))

    @property
    def compared(self) -> list[Measurement]:
        """Without crashes, and the steps of capacity searches."""
        return [measured for measured in self.measurements if measured.phase.is_compared]

    @functools.cached_property
    def groups(self) -> list[Group]:
        return group_phases(self.compared)

    @property
    def unfinished(self) -> list[Phase]:
        return self.manifest.in_state("planned", "started")

    @functools.cached_property
    def capacity(self) -> list[list[SearchResult]]:
        return alike_searches(self.measurements)

    @functools.cached_property
    def claims(self) -> list[Claim]:
        return judge_claims(self.manifest, self.compared)

    @functools.cached_property
    def published(self) -> list[PublishedFigure]:
        return published_figures(self.manifest, self.compared)

    @property
    def sides(self) -> list[Side]:
        found = [Side(group, name) for group in self.groups for name in group.systems]
        return [*found, *search_sides(self.capacity), *crash_sides(self.measurements)]
