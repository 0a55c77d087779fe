"""Opens a results folder. Its phases, groups and claims are worked out when first asked for."""

import functools
from pathlib import Path

from ycsb_testbed.analysis.compare.capacity import CapacityQuestion, capacity_questions
from ycsb_testbed.analysis.compare.claims import Claim, judge_claims
from ycsb_testbed.analysis.compare.crashes import (
    CrashQuestion,
    crash_questions,
    crashed,
    usable_crashes,
)
from ycsb_testbed.analysis.compare.groups import Group, group_phases
from ycsb_testbed.analysis.compare.published import PublishedFigure, published_figures
from ycsb_testbed.analysis.figures.imported import Imported
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import Json
from ycsb_testbed.analysis.records import Caution, FolderSummary, PhaseEntry
from ycsb_testbed.analysis.wording.cautions import group_cautions
from ycsb_testbed.analysis.wording.departures import departures
from ycsb_testbed.analysis.wording.notes import notes_on
from ycsb_testbed.analysis.wording.pacing import kept_up, target_ops_s
from ycsb_testbed.analysis.wording.trade_off import Setting, trade_offs
from ycsb_testbed.model.manifest import Manifest, Phase, read_manifest
from ycsb_testbed.planning.caveats import uses_read_ahead


class Results:
    def __init__(self, folder: Path, manifest: Manifest | None = None) -> None:
        self.folder, self.manifest = folder, manifest or read_manifest(folder)
        self._measured: dict[str, Measurement] = {}

    def measure(self, phase: Phase) -> Measurement:
        if phase.id not in self._measured:
            source = Imported if phase.state == "imported" else Measurement
            self._measured[phase.id] = source(self.folder, self.manifest, phase, self.measure)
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

    @functools.cached_property
    def capacity(self) -> list[CapacityQuestion]:
        return capacity_questions(self.measurements)

    @functools.cached_property
    def crashes(self) -> list[CrashQuestion]:
        return crash_questions(self.measurements)

    @functools.cached_property
    def trade_offs(self) -> list[Setting]:
        return trade_offs(self.measurements)

    @property
    def unfinished(self) -> list[Phase]:
        return self.manifest.in_state("planned", "started")

    @property
    def entries(self) -> list[PhaseEntry]:
        titles = {
            each.phase.id: group.title for group in self.groups for each in group.measurements
        }
        titles |= {each.phase.id: one.title for one in self.crashes for each in one.measurements}
        for question in self.capacity:
            steps = [step for answer in question.answers for step in answer.steps]
            titles |= {step.measured.phase.id: question.title for step in steps}
        return [
            PhaseEntry(
                measured=measured,
                group=titles.get(measured.phase.id, measured.phase.title),
                target_ops_s=target_ops_s(measured),
                kept_up=kept_up(measured),
                uses_read_ahead=uses_read_ahead(self.manifest, measured.phase),
            )
            for measured in self.measurements
        ]

    @property
    def phases(self) -> list[Json]:
        """As in the JSON summary."""
        return [entry.as_json() for entry in self.entries]

    @functools.cached_property
    def claims(self) -> list[Claim]:
        return judge_claims(self.manifest, self.compared)

    @functools.cached_property
    def published(self) -> list[PublishedFigure]:
        return published_figures(self.manifest, self.compared)

    @functools.cached_property
    def departures(self) -> list[str]:
        return departures(self.manifest, self.compared)

    @property
    def notes(self) -> list[str]:
        """What holds for the whole experiment, and so is said once."""
        notes = [note for measured in self.measurements for note in notes_on(measured)]
        if left := len(self.unfinished):
            notes.append(f"The plan is unfinished: {left} of its phases have not been collected.")
        return list(dict.fromkeys(notes))

    def summary(self) -> Json:
        """What `summary --format json` prints."""
        cautions = [
            Caution(group.title, text) for group in self.groups for text in group_cautions(group)
        ]
        cautions += [Caution(each.title, text) for each in self.capacity for text in each.cautions]
        cautions += [Caution(each.title, text) for each in self.crashes for text in each.cautions()]
        record = FolderSummary(
            phases=self.entries,
            claims=self.claims,
            published=self.published,
            departures=self.departures,
            notes=[*self.notes, *dict.fromkeys(caution.text for caution in cautions)],
            cautions=cautions,
            capacity=[answer for question in self.capacity for answer in question.answers],
            crashes=list(map(crashed, usable_crashes(self.measurements))),
        )
        return record.as_json()


def open_results(folder: Path | str) -> Results:
    return Results(Path(folder))
