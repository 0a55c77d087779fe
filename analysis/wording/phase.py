"""Completes a phase's summary with its judgement, in words."""

from dataclasses import replace

from ycsb_testbed.analysis.figures.accounts import Bottleneck, Episode
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary, Provenance
from ycsb_testbed.analysis.judge.verdict import Judgement
from ycsb_testbed.analysis.wording.say import say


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
