"""Claims about how an engine behaves: its stalls, its compaction, and its pages."""

from collections.abc import Callable

from ycsb_testbed.analysis.compare.judgement import (
    CLOSE,
    CPU_UNKNOWN,
    ONE_RUN,
    ClaimVerdict,
    Judgement,
    Side,
    figures,
)
from ycsb_testbed.analysis.figures.page_model import explain_pages
from ycsb_testbed.analysis.figures.unknowns import all_known, over
from ycsb_testbed.model.stored_study import Measure, StoredClaim

_LONG_STALLS, _NO_STALLS, _LONG_LOAD_S = 0.1, 0.02, 600
_COMPACTING_SHARE = 0.01


def _stalled_shares(side: Side) -> list[float]:
    return [each.own_stalled_share for each in all_known(m.summary.steadiness for m in side)]


def _steadiness(claim: StoredClaim, first: Side, second: Side) -> Judgement:
    steady, stalling = _stalled_shares(first), _stalled_shares(second)
    if not (steady and stalling):
        return Judgement("inconclusive", "The load was too short to show stalls.")
    share = sum(stalling) / len(stalling)
    why = f"Share of time stalled: {sum(steady) / len(steady):.0%} against {share:.0%}."
    if min(len(first), len(second)) < 2:
        return Judgement("inconclusive", f"{why} {ONE_RUN}", share)
    if min(stalling) >= _LONG_STALLS and max(steady) <= _NO_STALLS:
        return Judgement("agrees", why, share)
    if min(stalling) > max(*steady, _NO_STALLS):
        return Judgement("same-direction", why, share)
    brief = first[0].phase.scale > 1 or min(figures(second, "runtime_s")) < _LONG_LOAD_S
    if brief and max(*steady, *stalling) <= _NO_STALLS:
        why += " At this size a stall may be too brief to show in whole seconds."
        return Judgement("inconclusive", why, share)
    stalls_no_more = max(stalling) <= max(min(steady), _NO_STALLS)
    return Judgement("contradicted" if stalls_no_more else "inconclusive", why, share)


def _settle(claim: StoredClaim, first: Side, second: Side) -> Judgement:
    """Compaction is told from a slow flush by its CPU. The time is scaled up to be compared."""
    if not all(load.summary.settled for load in second):
        return Judgement("inconclusive", "A load did not settle.")
    if not (loading_cpus_s := figures(second, "server_cpu_s")):
        return Judgement("inconclusive", CPU_UNKNOWN)
    total_s, settling_cpus_s = sum(figures(second, "settle_s")), figures(second, "settle_cpu_s")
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
        return Judgement("inconclusive", f"{why} {ONE_RUN}", scaled_s)
    if len(compacted) > 1:
        return Judgement("inconclusive", f"{why} The repeats differ.", scaled_s)
    if False in compacted:
        return Judgement("contradicted", why, scaled_s)
    times_published = over(scaled_s, claim["published"]) or 0
    alike = 1 / CLOSE <= times_published <= CLOSE and cores * CLOSE >= claim["cores"]
    return Judgement("agrees" if alike else "same-direction", why, scaled_s)


def _page_model(claim: StoredClaim, first: Side, second: Side) -> Judgement:
    """Page counts do not vary between repeats, so one load is enough."""
    load = first[0]
    stat = load.summary.mdb_stat if len(load.servers) == 1 else None
    records = load.phase.records or 1
    if not (stat and (model := explain_pages(stat, load.memory_bytes or 0, records))):
        return Judgement("inconclusive", "There is no mdb_stat of the whole database.")
    one_page_each = abs(model.overflow.pages / records - 1) < 0.01
    verdict: ClaimVerdict
    if not model.max_reads:
        verdict = "inconclusive"
    elif not (one_page_each and model.branch.fits):
        verdict = "contradicted"
    else:
        verdict = "agrees" if model.max_reads == claim["published"] else "same-direction"
    return Judgement(verdict, model.sentence, model.max_reads)


BEHAVIOURS: dict[Measure, Callable[[StoredClaim, Side, Side], Judgement]] = {
    "steadiness": _steadiness,
    "settle": _settle,
    "page-model": _page_model,
}
