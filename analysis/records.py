"""The record of a whole results folder, and its forms: nested for JSON, and flat for rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import get_args

from ycsb_testbed.analysis.compare.capacity import Answer
from ycsb_testbed.analysis.compare.claims import Claim
from ycsb_testbed.analysis.compare.crashes import Crashed
from ycsb_testbed.analysis.compare.published import PublishedFigure
from ycsb_testbed.analysis.figures.accounts import EpisodeKind
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import NESTED, Json, PhaseSummary, as_json
from ycsb_testbed.collect.masking import mask_properties
from ycsb_testbed.model.manifest import FORMAT_VERSION
from ycsb_testbed.planning.contents import why_unchecked
from ycsb_testbed.planning.durability import promise_of


@dataclass(frozen=True, kw_only=True)
class PhaseEntry:
    """A phase's summary, and what is known of it from the rest of the folder."""

    measured: Measurement
    group: str  # phases with the same one measured the same thing
    target_ops_s: int | None
    kept_up: bool | None
    uses_read_ahead: bool | None

    def as_json(self) -> Json:
        return self.measured.summary_json() | {
            "group": self.group,
            "target_ops_s": self.target_ops_s,
            "kept_up": self.kept_up,
            "uses_read_ahead": self.uses_read_ahead,
            "name": self.measured.phase.name or self.measured.phase.kind,
            "restored": self.measured.phase.restores,
            **self._asked(),
            "durability": promise_of(self.measured.manifest, self.measured.phase),
            "contents": "unchecked" if why_unchecked(self.measured.phase) else "checked",
        }

    def _asked(self) -> dict[str, Mapping[str, object]]:
        phase = self.measured.phase
        general = {} if phase.state == "imported" else phase.settings.model_dump()
        settings = general | phase.engine
        texts = {key: value for key, value in settings.items() if isinstance(value, str)}
        return {
            "properties": mask_properties(phase.properties),
            "settings": settings | mask_properties(texts),
        }

    def as_row(self) -> Json:
        """A latency becomes a column such as `READ_p99_us`."""
        summary = self.measured.summary
        row = {name: value for name, value in self.as_json().items() if name not in NESTED}
        row["reasons"] = " ".join(summary.reasons)
        row["warnings"] = " ".join(summary.warnings)
        row["earlier_runs"] = " ".join(summary.earlier_runs or [])
        row["sweep"] = " ".join(f"{key}={value}" for key, value in summary.sweep.items())
        for name, asked in self._asked().items():
            row[name] = " ".join(f"{k}={v}" for k, v in asked.items() if v not in (None, ""))
        if summary.steadiness:
            row |= as_json(summary.steadiness)
        for intended, prefix in ((False, ""), (True, "intended_")):
            for operation, latency in summary.latencies(intended).items():
                figures = as_json(latency).items()
                row |= {f"{prefix}{operation}_{name}": value for name, value in figures}
        return row | _why(summary)


def _why(summary: PhaseSummary) -> Json:
    row: Json = {}
    if summary.bottleneck:
        row["bottleneck"] = summary.bottleneck.resource
        row["bottleneck_evidence"] = summary.bottleneck.evidence
    if summary.episodes is not None:
        kinds = [episode.kind for episode in summary.episodes]
        row |= {f"{kind}s": kinds.count(kind) for kind in get_args(EpisodeKind)}
    parts = {f"engine_{name}": each for name, each in (summary.engine_latency or {}).items()}
    accounts = {"engine": summary.engine, "machine": summary.machine, "cpu": summary.cpu}
    for prefix, part in {**parts, **accounts}.items():
        for name, value in as_json(part).items() if part else ():
            cell = " ".join(map(str, value)) if isinstance(value, list) else value
            row[f"{prefix}_{name}"] = cell
    return row


def claim_row(claim: Claim) -> Json:
    row = as_json(claim)
    del row["interval"]
    row["system_pair"] = " and ".join(claim.system_pair or [])
    row["interval_low"], row["interval_high"] = claim.interval or (None, None)
    return row


@dataclass(frozen=True)
class Caution:
    group: str
    text: str


@dataclass(frozen=True, kw_only=True)
class FolderSummary:
    phases: list[PhaseEntry]
    claims: list[Claim]
    published: list[PublishedFigure]
    departures: list[str]
    notes: list[str]
    cautions: list[Caution]
    capacity: list[Answer]
    crashes: list[Crashed]

    def as_json(self) -> Json:
        return {
            "format_version": FORMAT_VERSION,
            "phases": [entry.as_json() for entry in self.phases],
            "claims": list(map(as_json, self.claims)),
            "departures": self.departures,
            "notes": self.notes,
            "cautions": list(map(as_json, self.cautions)),
            "published": list(map(as_json, self.published)),
            "capacity": [answer.as_json() for answer in self.capacity],
            "crashes": list(map(as_json, self.crashes)),
        }
