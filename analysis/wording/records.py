"""A phase's summary with its sentences, and the forms of that and of a claim: JSON and rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import get_args

from ycsb_testbed.analysis.compare.claims import Claim
from ycsb_testbed.analysis.figures.accounts import Bottleneck, Episode, EpisodeKind, Provenance
from ycsb_testbed.analysis.figures.catalog import FIGURES
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import NESTED, Json, PhaseSummary, as_json
from ycsb_testbed.analysis.figures.target import kept_up, target_of
from ycsb_testbed.analysis.judge.verdict import Judgement
from ycsb_testbed.analysis.wording.say import say
from ycsb_testbed.collect.masking import mask_properties
from ycsb_testbed.planning.caveats import uses_read_ahead
from ycsb_testbed.planning.contents import why_unchecked
from ycsb_testbed.planning.durability import promise_of


def add_judgement(summary: PhaseSummary, judged: Judgement) -> None:
    summary.verdict = judged.verdict
    summary.findings = found = [replace(each, message=say(each)) for each in judged.findings]
    summary.reasons = [each.message for each in found if each.severity != "note"]
    summary.warnings = [each.message for each in found if each.severity == "note"]
    if limit := judged.bottleneck:
        summary.bottleneck = Bottleneck(limit.resource, say(limit.evidence))
    if judged.episodes is not None:
        summary.episodes = [
            Episode(
                one.kind, one.start_s, one.end_s, one.cause, say(one.evidence), one.interference
            )
            for one in judged.episodes
        ]
    if build := judged.provenance:
        summary.provenance = Provenance(build.status, say(build.message))


@dataclass(frozen=True)
class PhaseEntry:
    """A phase's summary, and what is known of it from the rest of the folder."""

    measured: Measurement
    group: str  # phases with the same one measured the same thing

    def as_json(self) -> Json:
        measured, phase = self.measured, self.measured.phase
        derived = [figure for figure in FIGURES if figure.formula and figure.in_json]
        return measured.summary_json() | {
            "group": self.group,
            "target_ops_s": target_of(phase),
            "kept_up": kept_up(measured),
            "uses_read_ahead": uses_read_ahead(measured.manifest, phase),
            "name": phase.name or phase.kind,
            "restored": phase.restores,
            **self._asked(),
            "durability": promise_of(measured.manifest, phase),
            "contents": "unchecked" if why_unchecked(phase) else "checked",
            **{figure.key: figure(measured.summary) for figure in derived},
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


def claim_json(claim: Claim) -> Json:
    return as_json(claim) | {"why": say(claim.why)}


def claim_row(claim: Claim) -> Json:
    row = claim_json(claim)
    del row["interval"]
    row["system_pair"] = " and ".join(claim.system_pair or [])
    row["interval_low"], row["interval_high"] = claim.interval or (None, None)
    return row
