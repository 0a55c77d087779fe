"""Opens a results folder: its phases, groups and claims, worded, and its JSON summary."""

import functools
from pathlib import Path

from ycsb_testbed.analysis.compare.capacity import SearchResult, alike_searches, search_sides
from ycsb_testbed.analysis.compare.cautions import group_cautions
from ycsb_testbed.analysis.compare.claims import Claim, judge_claims
from ycsb_testbed.analysis.compare.crashes import crash_sides, crashed, usable_crashes
from ycsb_testbed.analysis.compare.groups import Group, group_phases
from ycsb_testbed.analysis.compare.predictions import predictions_of
from ycsb_testbed.analysis.compare.published import PublishedFigure, published_figures
from ycsb_testbed.analysis.compare.ratios import ratios_to_baseline
from ycsb_testbed.analysis.compare.sides import Side
from ycsb_testbed.analysis.figures.calculate import figures_of
from ycsb_testbed.analysis.figures.imported import Imported
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import Json, PhaseSummary
from ycsb_testbed.analysis.judge.verdict import judge
from ycsb_testbed.analysis.wording.capacity import capacity_question, search_json
from ycsb_testbed.analysis.wording.crashes import crash_questions
from ycsb_testbed.analysis.wording.departures import departures
from ycsb_testbed.analysis.wording.notes import notes_on
from ycsb_testbed.analysis.wording.question import Question
from ycsb_testbed.analysis.wording.records import as_json, phase_json, phase_row, word_findings
from ycsb_testbed.analysis.wording.say import say
from ycsb_testbed.model.manifest import FORMAT_VERSION, Manifest, Phase, read_manifest


def _summarize(measured: Measurement) -> PhaseSummary:
    summary = figures_of(measured)
    judge(measured, summary)
    word_findings(summary)
    return summary


class Results:
    """Each thing is worked out when it is first asked for."""

    def __init__(self, folder: Path, manifest: Manifest | None = None) -> None:
        self.folder, self.manifest = folder, manifest or read_manifest(folder)
        self.unfinished = self.manifest.in_state("planned", "started")
        self._measured: dict[str, Measurement] = {}

    def measure(self, phase: Phase) -> Measurement:
        if phase.id not in self._measured:
            source = Imported if phase.state == "imported" else Measurement
            made = source(self.folder, self.manifest, phase, self.measure, _summarize)
            self._measured[phase.id] = made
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
    def capacity(self) -> list[list[SearchResult]]:
        return alike_searches(self.measurements)

    @functools.cached_property
    def claims(self) -> list[Claim]:
        return judge_claims(self.manifest, self.compared)

    @property
    def planned_claims(self) -> list[Claim]:
        """Without those of the experiments that were left out."""
        planned = tuple({f"{phase.experiment}/" for phase in self.manifest.phases})
        return [claim for claim in self.claims if claim.id.startswith(planned)]

    @functools.cached_property
    def published(self) -> list[PublishedFigure]:
        return published_figures(self.manifest, self.compared)

    @functools.cached_property
    def sides(self) -> list[Side]:
        found = [Side(group, name) for group in self.groups for name in group.systems]
        return [*found, *search_sides(self.capacity), *crash_sides(self.measurements)]

    @functools.cached_property
    def questions(self) -> list[Question]:
        return [*map(capacity_question, self.capacity), *crash_questions(self.measurements)]

    @property
    def group_titles(self) -> dict[Measurement, str]:
        """Of every phase that is over, in the order of the plan."""
        titles = {measured: measured.phase.title for measured in self.measurements}
        for group in self.groups:
            titles |= dict.fromkeys(group.measurements, group.title)
        for question in self.questions:
            titles |= dict.fromkeys(question.measurements, question.title)
        return titles

    @property
    def phases(self) -> list[Json]:
        """As in the JSON summary."""
        return [phase_json(*each) for each in self.group_titles.items()]

    @property
    def rows(self) -> list[Json]:
        """As in the CSV summary."""
        return [phase_row(*each) for each in self.group_titles.items()]

    @functools.cached_property
    def departures(self) -> list[str]:
        return departures(self.manifest, self.compared)

    @property
    def notes(self) -> list[str]:
        """What holds for the whole experiment, and so is said once."""
        notes = [each for measured in self.measurements for each in notes_on(measured)]
        if left := len(self.unfinished):
            notes.append(f"The plan is unfinished: {left} of its phases have not been collected.")
        return list(dict.fromkeys(notes))

    def summary(self) -> Json:
        """What `summary --format json` prints."""
        cautions = [(one.title, say(each)) for one in self.groups for each in group_cautions(one)]
        cautions += [(one.title, say(each)) for one in self.questions for each in one.cautions]
        return {
            "format_version": FORMAT_VERSION,
            "phases": self.phases,
            "ratios": [as_json(each) for one in self.groups for each in ratios_to_baseline(one)],
            "claims": list(map(as_json, self.claims)),
            "departures": self.departures,
            "notes": [*self.notes, *dict.fromkeys(text for _, text in cautions)],
            "cautions": [{"group": group, "text": text} for group, text in cautions],
            "published": list(map(as_json, self.published)),
            "predictions": [as_json(each) for side in self.sides for each in predictions_of(side)],
            "capacity": [search_json(one) for alike in self.capacity for one in alike],
            "crashes": [as_json(crashed(each)) for each in usable_crashes(self.measurements)],
        }


def open_results(folder: Path | str) -> Results:
    return Results(Path(folder))
