"""Claims about how an engine behaves: its stalls, its compaction, and its pages."""

from collections.abc import Callable

from ycsb_testbed.analysis.compare.claim_rules import CLOSE, ClaimVerdict, Ruling
from ycsb_testbed.analysis.compare.groups import Repeats, values
from ycsb_testbed.analysis.facts import fact, in_turn
from ycsb_testbed.analysis.figures.catalog import RUNTIME, SERVER_CPU, SETTLE_CPU, SETTLE_TIME
from ycsb_testbed.analysis.figures.page_model import explain_pages
from ycsb_testbed.analysis.unknowns import all_known, over
from ycsb_testbed.model.stored_study import Measure, StoredClaim

_LONG_STALLS, _NO_STALLS, _LONG_LOAD_S = 0.1, 0.02, 600
_COMPACTING_SHARE = 0.01


def _stalled_shares(side: Repeats) -> list[float]:
    return [each.own_stalled_share for each in all_known(m.summary.steadiness for m in side)]


def _steadiness(claim: StoredClaim, first: Repeats, second: Repeats) -> Ruling:
    steady, stalling = _stalled_shares(first), _stalled_shares(second)
    if not (steady and stalling):
        return Ruling("inconclusive", fact("too-short-for-stalls"))
    share = sum(stalling) / len(stalling)
    why = fact("stalled-shares", first=sum(steady) / len(steady), second=share)
    if min(len(first), len(second)) < 2:
        return Ruling("inconclusive", in_turn(why, fact("one-run")), share)
    if min(stalling) >= _LONG_STALLS and max(steady) <= _NO_STALLS:
        return Ruling("agrees", why, share)
    if min(stalling) > max(*steady, _NO_STALLS):
        return Ruling("same-direction", why, share)
    brief = first[0].phase.scale > 1 or min(values(second, RUNTIME)) < _LONG_LOAD_S
    if brief and max(*steady, *stalling) <= _NO_STALLS:
        return Ruling("inconclusive", in_turn(why, fact("stalls-too-brief")), share)
    stalls_no_more = max(stalling) <= max(min(steady), _NO_STALLS)
    return Ruling("contradicted" if stalls_no_more else "inconclusive", why, share)


def _settle(claim: StoredClaim, first: Repeats, second: Repeats) -> Ruling:
    """Compaction is told from a slow flush by its CPU. The time is scaled up to be compared."""
    if not all(load.summary.settled for load in second):
        return Ruling("inconclusive", fact("load-unsettled"))
    if not (loading_cpus_s := values(second, SERVER_CPU)):
        return Ruling("inconclusive", fact("cpu-unknown"))
    total_s, settling_cpus_s = sum(values(second, SETTLE_TIME)), values(second, SETTLE_CPU)
    seconds, cores = total_s / len(second), sum(settling_cpus_s) / total_s
    scale = second[0].phase.scale
    scaled_s = seconds * scale
    why = fact("settled-in", seconds=seconds, cores=cores, scale=scale, scaled=scale > 1)
    compacted = {
        settling_s > _COMPACTING_SHARE * loading_s
        for settling_s, loading_s in zip(settling_cpus_s, loading_cpus_s, strict=True)
    }
    if len(second) < 2:
        return Ruling("inconclusive", in_turn(why, fact("one-run")), scaled_s)
    if len(compacted) > 1:
        return Ruling("inconclusive", in_turn(why, fact("repeats-differ")), scaled_s)
    if False in compacted:
        return Ruling("contradicted", why, scaled_s)
    times_published = over(scaled_s, claim["published"]) or 0
    alike = 1 / CLOSE <= times_published <= CLOSE and cores * CLOSE >= claim["cores"]
    return Ruling("agrees" if alike else "same-direction", why, scaled_s)


def _page_model(claim: StoredClaim, first: Repeats, second: Repeats) -> Ruling:
    """Page counts do not vary between repeats, so one load is enough."""
    load = first[0]
    stat = load.summary.mdb_stat if len(load.servers) == 1 else None
    records = load.phase.records or 1
    if not (stat and (model := explain_pages(stat, load.memory_bytes or 0, records))):
        return Ruling("inconclusive", fact("no-mdb-stat"))
    one_page_each = abs(model.overflow.pages / records - 1) < 0.01
    verdict: ClaimVerdict
    if not model.max_reads:
        verdict = "inconclusive"
    elif not (one_page_each and model.branch.fits):
        verdict = "contradicted"
    else:
        verdict = "agrees" if model.max_reads == claim["published"] else "same-direction"
    return Ruling(verdict, model.as_fact, model.max_reads)


BEHAVIOURS: dict[Measure, Callable[[StoredClaim, Repeats, Repeats], Ruling]] = {
    "steadiness": _steadiness,
    "settle": _settle,
    "page-model": _page_model,
}
