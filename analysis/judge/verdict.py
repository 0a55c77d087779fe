"""Decides whether to believe a phase: from counts and records, never from YCSB's exit status."""

from collections.abc import Iterator

from ycsb_testbed.analysis.facts import Finding, caution, invalid, note, suspect
from ycsb_testbed.analysis.figures.imported import Imported
from ycsb_testbed.analysis.figures.interruptions import Interruption
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.judge import completion, conditions, crash, history, integrity, notes
from ycsb_testbed.analysis.judge.bottleneck import bottleneck
from ycsb_testbed.analysis.judge.completion import read_back_faults, written_faults
from ycsb_testbed.analysis.judge.contamination import interference
from ycsb_testbed.analysis.judge.episodes import episodes
from ycsb_testbed.analysis.judge.plausibility import withhold_impossible
from ycsb_testbed.analysis.judge.provenance import provenance
from ycsb_testbed.analysis.judge.rehearsal import rehearsal_doubts
from ycsb_testbed.analysis.judge.slowdowns import slowdowns
from ycsb_testbed.analysis.read.imported import share_of_a_load

_LONGEST_LATENCY_S = 2**31 // 10**6


def _faults(measured: Measurement, summary: PhaseSummary) -> list[Finding]:
    if measured.phase.state == "skipped":
        return [invalid("skipped")]
    cut_short = completion.why_cut_short(measured)
    if not measured.kind.is_timed:
        return crash.faults(measured, cut_short)
    if cut_short:
        return cut_short
    found = [*completion.miscounts(measured, summary), *integrity.sample_faults(measured)]
    found += integrity.faults(measured)
    # A read-back adds nothing to a phase that is already known to have failed.
    if measured.kind.fills_database:
        return found or read_back_faults(measured)
    return (found or list(written_faults(measured))) + history.load_faults(measured)


def _interruptions(found: list[Interruption]) -> Iterator[Finding]:
    for source in dict.fromkeys(each.source for each in found):
        alike = [each for each in found if each.source == source]
        longest = max(alike, key=lambda each: each.length_s)
        when = {"length_s": longest.length_s, "start_s": longest.start_s, "again": len(alike) > 1}
        in_all = {"times": len(alike), "in_all_s": sum(each.length_s for each in alike)}
        yield suspect(longest.what, what=longest.as_fact, **when, **in_all)


def _doubts(measured: Measurement, summary: PhaseSummary) -> Iterator[Finding]:
    phase = measured.phase
    if summary.settled is False:
        yield suspect("not-settled", timeout_s=phase.settings.settle_timeout_s)
    if measured.kind.follows_mix and any(each.record.get("restless") for each in measured.servers):
        yield suspect("not-settled-before")
    if phase.warmup_reads and (done := measured.clients[0].warmup_reads()) < phase.warmup_reads:
        yield suspect("warm-up-short", done=done, planned=phase.warmup_reads)
    if summary.steadiness and summary.steadiness.longest_stall_s >= _LONGEST_LATENCY_S:
        yield suspect("latency-overflow", longest_s=_LONGEST_LATENCY_S)
    yield from rehearsal_doubts(measured)
    yield from history.doubts(measured)
    yield from conditions.doubts(measured)


def _of_a_log(imported: Imported) -> Iterator[Finding]:
    if imported.run["outcome"] != "ok":
        yield suspect("log-doubtful", problem=imported.run["message"])
    elif imported.run["message"]:
        yield caution("log-remark", remark=imported.run["message"])
    if imported.kind.fills_database and share_of_a_load(imported.phase.properties):
        yield note("share-of-a-load")


def _of_a_timed_phase(measured: Measurement, summary: PhaseSummary) -> Iterator[Finding]:
    summary.bottleneck = bottleneck(measured, summary)
    summary.episodes = episodes(measured, summary)
    impossible = withhold_impossible(measured, summary)
    yield from _faults(measured, summary) or [
        *_doubts(measured, summary),
        *impossible,
        *_interruptions(measured.interruptions),
        *interference(measured, summary.episodes or []),
    ]
    yield from slowdowns(measured, summary.steadiness)
    yield from notes.of_a_timed_phase(measured, summary)


def judge(measured: Measurement, summary: PhaseSummary) -> None:
    """Adds the findings and the verdict, and withholds the figures that cannot be true."""
    if isinstance(measured, Imported):
        summary.findings = list(_of_a_log(measured))
    else:
        name = measured.manifest.systems[measured.phase.system].name
        summary.provenance = provenance(name, measured.servers[0].setup.get("build"))
        if measured.kind.is_timed:
            summary.findings = list(_of_a_timed_phase(measured, summary))
        else:
            summary.findings = [*_faults(measured, summary), *notes.of_the_files(measured)]
    if "invalid" not in (found := {finding.severity for finding in summary.findings}):
        summary.verdict = "suspect" if "suspect" in found else "valid"
