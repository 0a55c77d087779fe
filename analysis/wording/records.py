"""The records of the analysis with their sentences, as JSON and as rows."""

from collections.abc import Mapping
from dataclasses import asdict, fields, is_dataclass, replace
from typing import Any, get_args

from ycsb_testbed.analysis.compare.claims import Claim
from ycsb_testbed.analysis.facts import Fact, Finding
from ycsb_testbed.analysis.figures.accounts import EpisodeKind
from ycsb_testbed.analysis.figures.catalog import FIGURES
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import NESTED, Json, PhaseSummary
from ycsb_testbed.analysis.figures.target import kept_up, target_of
from ycsb_testbed.analysis.wording.say import say
from ycsb_testbed.collect.masking import mask_properties
from ycsb_testbed.model.manifest import Phase
from ycsb_testbed.planning.caveats import uses_read_ahead
from ycsb_testbed.planning.contents import why_unchecked
from ycsb_testbed.planning.durability import promise_of

_ONLY_IF_SET = ("percentile_resolution_us", "latency_resolution_us", "percentiles_rounded_up")


def _plain(value: object) -> object:
    if isinstance(value, Fact):
        return say(value)
    if isinstance(value, Finding):  # it has its sentence, and the facts within it stay data
        return asdict(value)
    if isinstance(value, dict):
        return {key: _plain(part) for key, part in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    return as_json(value) if is_dataclass(value) else value


def as_json(record: Any) -> Json:
    """Any dataclass of the analysis, with its parts. A fact becomes its sentence."""
    parts = {each.name: getattr(record, each.name) for each in fields(record)}
    return {name: _plain(part) for name, part in parts.items() if part or name not in _ONLY_IF_SET}


def word_findings(summary: PhaseSummary) -> None:
    summary.findings = found = [replace(each, message=say(each)) for each in summary.findings]
    summary.reasons = [each.message for each in found if each.severity != "note"]
    summary.warnings = [each.message for each in found if each.severity == "note"]


def _asked(phase: Phase) -> dict[str, Mapping[str, object]]:
    general = {} if phase.state == "imported" else phase.settings.model_dump()
    settings = general | phase.engine
    texts = {key: value for key, value in settings.items() if isinstance(value, str)}
    return {
        "properties": mask_properties(phase.properties),
        "settings": settings | mask_properties(texts),
    }


def phase_json(measured: Measurement, group: str) -> Json:
    """Phases with the same `group` measured the same thing."""
    phase = measured.phase
    derived = [figure for figure in FIGURES if figure.formula and figure.in_json]
    return as_json(measured.summary) | {
        "group": group,
        "target_ops_s": target_of(phase),
        "kept_up": kept_up(measured),
        "uses_read_ahead": uses_read_ahead(measured.manifest, phase),
        "name": phase.name or phase.kind,
        "restored": phase.restores,
        **_asked(phase),
        "durability": promise_of(measured.manifest, phase),
        "contents": "unchecked" if why_unchecked(phase) else "checked",
        **{figure.key: figure(measured.summary) for figure in derived},
    }


def phase_row(measured: Measurement, group: str) -> Json:
    """A latency becomes a column such as `READ_p99_us`."""
    summary = measured.summary
    row = {name: value for name, value in phase_json(measured, group).items() if name not in NESTED}
    row["reasons"] = " ".join(summary.reasons)
    row["warnings"] = " ".join(summary.warnings)
    row["earlier_runs"] = " ".join(summary.earlier_runs or [])
    row["sweep"] = " ".join(f"{key}={value}" for key, value in summary.sweep.items())
    for name, asked in _asked(measured.phase).items():
        row[name] = " ".join(f"{k}={v}" for k, v in asked.items() if v not in (None, ""))
    row |= _columns("", summary.steadiness)
    for intended, prefix in ((False, ""), (True, "intended_")):
        for operation, latency in summary.latencies(intended).items():
            row |= _columns(f"{prefix}{operation}_", latency)
    if summary.bottleneck:
        row["bottleneck"] = summary.bottleneck.resource
        row["bottleneck_evidence"] = say(summary.bottleneck.evidence)
    if summary.episodes is not None:
        kinds = [episode.kind for episode in summary.episodes]
        row |= {f"{kind}s": kinds.count(kind) for kind in get_args(EpisodeKind)}
    for operation, latency in (summary.engine_latency or {}).items():
        row |= _columns(f"engine_{operation}_", latency)
    for account in ("engine", "machine", "cpu"):
        row |= _columns(f"{account}_", getattr(summary, account))
    return row


def _columns(prefix: str, record: object) -> Json:
    return {
        prefix + name: " ".join(map(str, value)) if isinstance(value, list) else value
        for name, value in (as_json(record) if record else {}).items()
    }


def claim_row(claim: Claim) -> Json:
    row = as_json(claim)
    del row["interval"]
    row["system_pair"] = " and ".join(claim.system_pair or [])
    row["interval_low"], row["interval_high"] = claim.interval or (None, None)
    return row
