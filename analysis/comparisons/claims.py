"""Puts each published claim beside what was measured. docs/studies.md gives the rule."""

import dataclasses
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from ycsb_testbed.analysis.comparisons.descriptions import marks_of
from ycsb_testbed.analysis.explanations.page_model import explain_pages
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import FigureName, Verdict
from ycsb_testbed.analysis.figures.statistics import Ratio, ratio_of
from ycsb_testbed.analysis.figures.unknowns import all_known, over
from ycsb_testbed.analysis.kinds import KINDS
from ycsb_testbed.model.manifest import Manifest
from ycsb_testbed.model.stored_study import Measure, StoredClaim
from ycsb_testbed.model.wording import listed
from ycsb_testbed.planning.shape import template_values

Side = list[Measurement]
ClaimVerdict = Literal["agrees", "same-direction", "contradicted", "inconclusive", "not-tested"]

CLOSE = 1.25
_LEAST_READS_PER_OP = 0.05
_LONG_STALLS, _NO_STALLS, _LONG_LOAD_S = 0.1, 0.02, 600
_COMPACTING_SHARE = 0.01
_ONE_RUN = "One run gives no interval. Use --repeats 3 or more."


@dataclass(frozen=True, kw_only=True)
class Claim:
    """A published claim, and what came of it here."""

    id: str
    statement: str
    measure: Measure
    system_pair: list[str] | None
    published: float | None
    at_least: bool
    measured: float | None
    interval: list[float] | None
    verdict: ClaimVerdict
    why: str


@dataclass(frozen=True)
class _Judgement:
    verdict: ClaimVerdict
    why: str
    measured: float | None = None
    interval: tuple[float, float] | None = None


_CPU_UNKNOWN = _Judgement("inconclusive", "A server's CPU time is unknown.")


def system_pair(manifest: Manifest) -> list[str] | None:
    """The first of the study's pairs that was measured."""
    pairs = manifest.study["pairs"] if manifest.study else []
    return next((pair for pair in pairs if set(pair) <= manifest.systems.keys()), None)


def ratio_verdict(ratio: Ratio, published: float, at_least: bool) -> tuple[ClaimVerdict, str]:
    if ratio.interval is None:
        return "inconclusive", _ONE_RUN
    if not ratio.clear:
        return "inconclusive", "No clear difference: the interval includes 1."
    if (ratio.value > 1) != (published > 1):
        return "contradicted", "The other system is ahead."
    if at_least and ratio.interval[0] >= published:
        return "agrees", "The same system is ahead, by at least the published factor."
    if at_least and ratio.interval[1] < published:
        return "same-direction", "The same system is ahead, by less than the published factor."
    if 1 / CLOSE <= ratio.value / published <= CLOSE:
        return "agrees", "The same system is ahead, by a like factor."
    return "same-direction", "The same system is ahead, by another factor."


def _regime_fault(measured: Measurement) -> str | None:
    """Why a run says nothing of data that is larger than memory."""
    summary, read_bytes = measured.summary, measured.summary.read_bytes_per_op or 0
    if summary.space_amplification and (summary.disk_bytes or 0) < (measured.memory_bytes or 0):
        return f"The data of {summary.system} fitted in memory."
    if min(summary.disk_reads_per_op or 1, read_bytes / 4096) < _LEAST_READS_PER_OP:
        return f"The reads of {summary.system} did not go to the disk."
    # A lookup needs at most a record and two pages of index. Beyond twice that is read-ahead.
    record_bytes = max(template_values(measured.manifest, measured.phase)["record_bytes"], 4096)
    uncontrolled = measured.phase.settings.read_ahead_kb is None and summary.read_ahead_kb != 0
    if uncontrolled and read_bytes > 2 * (record_bytes + 8192):
        return (
            "Read-ahead was not controlled, and makes up most of the bytes read. "
            "Use --set read_ahead_kb=N."
        )
    return None


def _of_ratio(claim: StoredClaim, ratio: Ratio, phases: Side) -> _Judgement:
    faults = map(_regime_fault, phases) if KINDS[claim["phase"]].follows_mix else ()
    verdict: ClaimVerdict = "inconclusive"
    if claim["published"] is None:
        why = "The published figure is doubtful, so there is nothing to hold this against."
    elif fault := next(filter(None, faults), None):
        why = fault
    else:
        verdict, why = ratio_verdict(ratio, claim["published"], claim["at_least"])
    return _Judgement(verdict, why, ratio.value, ratio.interval)


def _figures(side: Side, name: FigureName) -> list[float]:
    return all_known(measured.summary.figure(name) for measured in side)


def _speed(claim: StoredClaim, first: Side, second: Side) -> _Judgement:
    ratio = ratio_of(_figures(first, "goodput_ops_s"), _figures(second, "goodput_ops_s"))
    return _of_ratio(claim, ratio, [*first, *second])


def _cpu_per_operation(side: Side) -> list[float]:
    """While YCSB ran, and so without settling."""
    return all_known(over(each.summary.server_cpu_s, each.summary.operations) for each in side)


def _cpu(claim: StoredClaim, first: Side, second: Side) -> _Judgement:
    of_first, of_second = _cpu_per_operation(first), _cpu_per_operation(second)
    if not (of_first and of_second):
        return _CPU_UNKNOWN
    if not max(of_first):
        return _Judgement("inconclusive", "Too little CPU time to measure.")
    return _of_ratio(claim, ratio_of(of_second, of_first), [*first, *second])


def _stalled_shares(side: Side) -> list[float]:
    return [each.own_stalled_share for each in all_known(m.summary.steadiness for m in side)]


def _steadiness(claim: StoredClaim, first: Side, second: Side) -> _Judgement:
    steady, stalling = _stalled_shares(first), _stalled_shares(second)
    if not (steady and stalling):
        return _Judgement("inconclusive", "The load was too short to show stalls.")
    share = sum(stalling) / len(stalling)
    why = f"Share of time stalled: {sum(steady) / len(steady):.0%} against {share:.0%}."
    if min(len(first), len(second)) < 2:
        return _Judgement("inconclusive", f"{why} {_ONE_RUN}", share)
    if min(stalling) >= _LONG_STALLS and max(steady) <= _NO_STALLS:
        return _Judgement("agrees", why, share)
    if min(stalling) > max(*steady, _NO_STALLS):
        return _Judgement("same-direction", why, share)
    brief = first[0].phase.scale > 1 or min(_figures(second, "runtime_s")) < _LONG_LOAD_S
    if brief and max(*steady, *stalling) <= _NO_STALLS:
        why += " At this size a stall may be too brief to show in whole seconds."
        return _Judgement("inconclusive", why, share)
    stalls_no_more = max(stalling) <= max(min(steady), _NO_STALLS)
    return _Judgement("contradicted" if stalls_no_more else "inconclusive", why, share)


def _settle(claim: StoredClaim, first: Side, second: Side) -> _Judgement:
    """Compaction is told from a slow flush by its CPU. The time is scaled up to be compared."""
    if not all(load.summary.settled for load in second):
        return _Judgement("inconclusive", "A load did not settle.")
    if not (loading_cpus_s := _figures(second, "server_cpu_s")):
        return _CPU_UNKNOWN
    total_s, settling_cpus_s = sum(_figures(second, "settle_s")), _figures(second, "settle_cpu_s")
    seconds, cores = total_s / len(second), sum(settling_cpus_s) / total_s
    scale = second[0].phase.scale
    scaled_s = seconds * scale
    why = f"Settled in {seconds:.1f} s at {cores:.0%} CPU."
    if scale > 1:
        why += f" That times {scale} is compared."
    compacted = {
        settling_s > _COMPACTING_SHARE * loading_s
        for settling_s, loading_s in zip(settling_cpus_s, loading_cpus_s, strict=True)
    }
    if len(second) < 2:
        return _Judgement("inconclusive", f"{why} {_ONE_RUN}", scaled_s)
    if len(compacted) > 1:
        return _Judgement("inconclusive", f"{why} The repeats differ.", scaled_s)
    if False in compacted:
        return _Judgement("contradicted", why, scaled_s)
    times_published = over(scaled_s, claim["published"]) or 0
    alike = 1 / CLOSE <= times_published <= CLOSE and cores * CLOSE >= claim["cores"]
    return _Judgement("agrees" if alike else "same-direction", why, scaled_s)


def _page_model(claim: StoredClaim, first: Side, second: Side) -> _Judgement:
    """Page counts do not vary between repeats, so one load is enough."""
    load = first[0]
    stat = load.summary.mdb_stat if len(load.servers) == 1 else None
    records = load.phase.records or 1
    if not (stat and (model := explain_pages(stat, load.memory_bytes or 0, records))):
        return _Judgement("inconclusive", "There is no mdb_stat of the whole database.")
    one_page_each = abs(model.overflow.pages / records - 1) < 0.01
    verdict: ClaimVerdict
    if not model.max_reads:
        verdict = "inconclusive"
    elif not (one_page_each and model.branch.fits):
        verdict = "contradicted"
    else:
        verdict = "agrees" if model.max_reads == claim["published"] else "same-direction"
    return _Judgement(verdict, model.sentence, model.max_reads)


_RULES: dict[Measure, Callable[[StoredClaim, Side, Side], _Judgement]] = {
    "speed": _speed,
    "cpu": _cpu,
    "steadiness": _steadiness,
    "settle": _settle,
    "page-model": _page_model,
}


def _judge(claim: StoredClaim, pair: list[str], phases: Side, *verdicts: Verdict) -> _Judgement:
    """On the phases that have one of these verdicts."""
    usable = [measured for measured in phases if measured.summary.verdict in verdicts]
    sides = [[measured for measured in usable if measured.phase.system == name] for name in pair]
    if not (sides and all(sides)):
        return _Judgement("not-tested", "It takes a valid phase of both systems of a pair.")
    first, second = sides
    judgement = _RULES[claim["measure"]](claim, first, second)
    rests_on_rate = claim["measure"] in ("speed", "steadiness")
    if rests_on_rate and int(first[0].phase.properties.get("target", 0)):
        why = "A target rate held the systems back."
        return dataclasses.replace(judgement, verdict="inconclusive", why=why)
    return judgement


def _judge_with_doubts(claim: StoredClaim, pair: list[str], phases: Side) -> _Judgement:
    """Suspect phases count, but only if the valid ones alone give the same verdict."""
    profiled = sum(each.summary.profiled for each in phases if each.phase.system in pair)
    phases = [each for each in phases if not each.summary.profiled]
    judgement = _judge(claim, pair, phases, "valid", "suspect")
    verdict, why = judgement.verdict, judgement.why
    counts = Counter(each.summary.verdict for each in phases if each.phase.system in pair)
    if counts["suspect"]:
        why += f" Suspect phases included: {counts['suspect']}."
        decided = verdict not in ("inconclusive", "not-tested")
        if verdict != _judge(claim, pair, phases, "valid").verdict and decided:
            verdict, why = "inconclusive", f"{why} The valid ones alone do not bear it out."
    if counts["invalid"]:
        why += f" Invalid phases left out: {counts['invalid']}."
    if marks := dict.fromkeys(mark for each in phases for mark in marks_of(each)):
        why += f" Measured {listed(marks)}."
    if profiled:
        why += f" Profiled phases left out: {profiled}."
    return dataclasses.replace(judgement, verdict=verdict, why=why)


def judge_claims(manifest: Manifest, measurements: list[Measurement]) -> list[Claim]:
    pair, claims = system_pair(manifest), []
    first_turns = [measured for measured in measurements if measured.phase.turn == 1]
    for experiment in manifest.study["experiments"] if manifest.study else []:
        own = [each for each in first_turns if each.phase.experiment == experiment["name"]]
        for name, claim in experiment["claims"].items():
            phases = [measured for measured in own if measured.phase.kind == claim["phase"]]
            judgement = _judge_with_doubts(claim, pair or [], phases)
            claims.append(
                Claim(
                    id=f"{experiment['name']}/{name}",
                    statement=claim["statement"],
                    measure=claim["measure"],
                    system_pair=pair,
                    published=claim["published"],
                    at_least=claim["at_least"],
                    measured=judgement.measured,
                    interval=list(judgement.interval) if judgement.interval else None,
                    verdict=judgement.verdict,
                    why=judgement.why,
                )
            )
    return claims
