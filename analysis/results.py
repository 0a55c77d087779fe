"""A results folder, opened."""

import functools
from pathlib import Path
from typing import Any

from ycsb_testbed.analysis.comparisons.claims import judge_claims
from ycsb_testbed.analysis.comparisons.groups import Group, group_phases
from ycsb_testbed.analysis.explanations.cautions import group_cautions
from ycsb_testbed.analysis.explanations.departures import departures
from ycsb_testbed.analysis.explanations.pacing import kept_up, target_ops_s
from ycsb_testbed.analysis.figures.imported import Imported
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.model.manifest import FORMAT_VERSION, Manifest, Phase, read_manifest
from ycsb_testbed.planning.caveats import uses_read_ahead

KVNODE_NOTE = "kvnode is this project's thin server. Its figures are not HyperDex's."
IMPORTED_NOTE = (
    "These figures are imported from YCSB logs, and judged by the logs alone. "
    "Hardware, server costs and whatever a workload file set are unknown, and may differ between them."
)


class Results:
    def __init__(self, folder: Path, manifest: Manifest | None = None) -> None:
        self.folder, self.manifest = folder, manifest or read_manifest(folder)
        self._measured: dict[str, Measurement] = {}

    def measure(self, phase: Phase) -> Measurement:
        if phase.id not in self._measured:
            kind = Imported if phase.state == "imported" else Measurement
            self._measured[phase.id] = kind(self.folder, self.manifest, phase, self.measure)
        return self._measured[phase.id]

    @functools.cached_property
    def measurements(self) -> list[Measurement]:
        """The phases that are over, in the order of the plan."""
        return list(map(self.measure, self.manifest.in_state("collected", "skipped", "imported")))

    @functools.cached_property
    def groups(self) -> list[Group]:
        return group_phases(self.measurements)

    @property
    def unfinished(self) -> list[Phase]:
        return self.manifest.in_state("planned", "started")

    @property
    def phases(self) -> list[dict[str, Any]]:
        """Those with the same `group` measured the same thing."""
        titles = {measured.phase.id: group.title for group in self.groups for measured in group.measurements}
        return [
            {
                **measured.summary,
                "group": titles[measured.phase.id],
                "target_ops_s": target_ops_s(measured),
                "kept_up": kept_up(measured),
                "uses_read_ahead": uses_read_ahead(self.manifest, measured.phase),
            }
            for measured in self.measurements
        ]

    @functools.cached_property
    def claims(self) -> list[dict[str, Any]]:
        return judge_claims(self.manifest, self.measurements)

    @functools.cached_property
    def departures(self) -> list[str]:
        return departures(self.manifest, self.measurements)

    @property
    def notes(self) -> list[str]:
        """What holds for the whole experiment, and so is said once."""
        notes = {}
        for measured in self.measurements:
            sides = measured.servers, measured.clients
            kernels = [{files.setup.get("boot_id") for files in side} for side in sides]
            if measured.system.via == "in-process":
                notes["cpu"] = "In-process systems run inside YCSB: their CPU time includes the client's."
            elif (kernels[0] & kernels[1]) - {None}:
                notes["shared"] = "Client and server shared one machine, and competed for its CPU."
            if measured.system.via == "kvnode":
                notes["kvnode"] = KVNODE_NOTE
            if measured.phase.state == "imported":
                notes["imported"] = IMPORTED_NOTE
            elif not measured.summary["latency_corrected"]:
                notes["latency"] = (
                    "Without a target rate, latency is uncorrected: a stall delays only the requests in flight."
                )
            if measured.phase.settings.read_iops:
                notes["iops"] = (
                    "The read-IOPS limit imitates a hard disk's rate only: not its seek time on every read, "
                    "its latency distribution, its cheap sequential reads, or its writes."
                )
        if left := self.unfinished:
            notes["unfinished"] = f"The plan is unfinished: {len(left)} of its phases have not been collected."
        return list(notes.values())

    def summary(self) -> dict[str, Any]:
        cautions = []
        for group in self.groups:
            cautions += [{"group": group.title, "text": text} for text in group_cautions(group)]
        return {
            "format_version": FORMAT_VERSION,
            "phases": self.phases,
            "claims": self.claims,
            "departures": self.departures,
            "notes": [*self.notes, *dict.fromkeys(caution["text"] for caution in cautions)],
            "cautions": cautions,
        }


def open_results(folder: Path | str) -> Results:
    return Results(Path(folder))
