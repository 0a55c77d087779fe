"""Puts each published claim beside what was measured. docs/studies.md gives the rule."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from ycsb_testbed.analysis.explanations.page_model import explain_pages
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.statistics import Ratio, ratio_of
from ycsb_testbed.model.manifest import Manifest
from ycsb_testbed.planning.shape import template_values

Claim = dict[str, Any]
Side = list[Measurement]
# The measured figure, its interval, the verdict, and why.
Judgement = tuple[float | None, tuple[float, float] | None, str, str]

CLOSE = 1.25
_LEAST_READS_PER_OP = 0.05
_LONG_STALLS, _NO_STALLS, _LONG_LOAD_S = 0.1, 0.02, 600
_COMPACTING_SHARE = 0.01
_ONE_RUN = "One run gives no interval. Use --repeats 3 or more."


def system_pair(manifest: Manifest) -> list[str] | None:
    """The first of the study's pairs that was measured."""
    pairs = (manifest.study or {}).get("pairs", [])
    return next((pair for pair in pairs if set(pair) <= manifest.systems.keys()), None)


def ratio_verdict(ratio: Ratio, published: float, at_least: bool) -> tuple[str, str]:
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
    summary, settings = measured.summary, measured.phase.settings
    read_bytes = summary["read_bytes_per_op"] or 0
    if summary["space_amplification"] and summary["disk_bytes"] < (measured.memory_bytes or 0):
        return f"The data of {summary['system']} fitted in memory."
    needed = max(template_values(measured.manifest, measured.phase)["record_bytes"], 4096)
    if min(summary["disk_reads_per_op"] or 1, read_bytes / 4096) < _LEAST_READS_PER_OP:
        return f"The reads of {summary['system']} did not go to the disk."
    # A lookup needs at most a record and two pages of index. What comes beyond twice that is read-ahead.
    if settings.read_ahead_kb is None and summary["read_ahead_kb"] != 0 and read_bytes > 2 * (needed + 8192):
        return "Read-ahead was not controlled, and makes up most of the bytes read. Use --set read_ahead_kb=N."
    return None


def _ratio(claim: Claim, first: Side, second: Side) -> Judgement:
    if claim["measure"] == "speed":
        sides = [[measured.summary["goodput_ops_s"] for measured in side] for side in (first, second)]
    elif any(measured.summary["server_cpu_s"] is None for measured in [*first, *second]):
        return None, None, "inconclusive", "A server's CPU time is unknown."
    else:
        sides = [[m.summary["server_cpu_s"] / m.summary["operations"] for m in side] for side in (second, first)]
    if not max(sides[1]):
        return None, None, "inconclusive", "Too little CPU time to measure."
    ratio = ratio_of(*sides)
    fault = next(filter(None, map(_regime_fault, [*first, *second])), None) if claim["phase"] == "run" else None
    if claim["published"] is None:
        fault = "The published figure is doubtful, so there is nothing to hold this against."
    return (
        ratio.value,
        ratio.interval,
        *(("inconclusive", fault) if fault else ratio_verdict(ratio, claim["published"], claim["at_least"])),
    )


def _steadiness(claim: Claim, first: Side, second: Side) -> Judgement:
    if not all(measured.summary["steadiness"] for measured in [*first, *second]):
        return None, None, "inconclusive", "The load was too short to show stalls."
    steady, stalling = ([m.summary["steadiness"]["own_stalled_share"] for m in side] for side in (first, second))
    share = sum(stalling) / len(stalling)
    why = f"Share of time stalled: {sum(steady) / len(steady):.0%} against {share:.0%}."
    if min(len(first), len(second)) < 2:
        return share, None, "inconclusive", f"{why} {_ONE_RUN}"
    if min(stalling) >= _LONG_STALLS and max(steady) <= _NO_STALLS:
        return share, None, "agrees", why
    if min(stalling) > max(*steady, _NO_STALLS):
        return share, None, "same-direction", why
    brief = first[0].manifest.scale > 1 or min(m.summary["runtime_s"] for m in second) < _LONG_LOAD_S
    if brief and max(*steady, *stalling) <= _NO_STALLS:
        return share, None, "inconclusive", f"{why} At this size a stall may be too brief to show in whole seconds."
    return share, None, "contradicted" if max(stalling) <= max(min(steady), _NO_STALLS) else "inconclusive", why


def _settle(claim: Claim, first: Side, second: Side) -> Judgement:
    """Compaction is told from a slow flush by its CPU. The time is multiplied by the scale before it is compared."""
    loads, scale = [measured.summary for measured in second], second[0].manifest.scale
    if not all(load["settled"] for load in loads):
        return None, None, "inconclusive", "A load did not settle."
    if any(load["server_cpu_s"] is None for load in loads):
        return None, None, "inconclusive", "A server's CPU time is unknown."
    total_s, cpu_s = (sum(load[key] for load in loads) for key in ("settle_s", "settle_cpu_s"))
    seconds, cores = total_s / len(loads), cpu_s / total_s
    why = f"Settled in {seconds:.1f} s at {cores:.0%} CPU." + (f" That times {scale} is compared." if scale > 1 else "")
    compacted = {load["settle_cpu_s"] > _COMPACTING_SHARE * load["server_cpu_s"] for load in loads}
    if len(loads) < 2 or len(compacted) > 1:
        return seconds * scale, None, "inconclusive", f"{why} {_ONE_RUN if len(loads) < 2 else 'The repeats differ.'}"
    alike = 1 / CLOSE <= seconds * scale / claim["published"] <= CLOSE and cores * CLOSE >= claim["cores"]
    return seconds * scale, None, "contradicted" if False in compacted else "agrees" if alike else "same-direction", why


def _page_model(claim: Claim, first: Side, second: Side) -> Judgement:
    """Page counts do not vary between repeats, so one load is enough."""
    stat, records = first[0].summary["mdb_stat"], first[0].phase.records or 1
    model = explain_pages(stat, first[0].memory_bytes or 0, records) if stat and len(first[0].servers) == 1 else None
    if not model:
        return None, None, "inconclusive", "There is no mdb_stat of the whole database."
    holds = abs(model.overflow.pages / records - 1) < 0.01 and model.branch.fits
    verdict = "contradicted" if not holds else "agrees" if model.max_reads == claim["published"] else "same-direction"
    return model.max_reads, None, verdict if model.max_reads else "inconclusive", model.sentence


_RULES: dict[str, Callable[[Claim, Side, Side], Judgement]] = {
    "speed": _ratio,
    "cpu": _ratio,
    "steadiness": _steadiness,
    "settle": _settle,
    "page-model": _page_model,
}


def _judge(claim: Claim, pair: list[str] | None, measurements: Side, *verdicts: str) -> Judgement:
    """On the phases that have one of these verdicts."""
    usable = [measured for measured in measurements if measured.summary["verdict"] in verdicts]
    first, second = ([m for m in usable if pair and m.phase.system == pair[side]] for side in (0, 1))
    if not (first and second):
        return None, None, "not-tested", "It takes a valid phase of both systems of a pair."
    judgement = _RULES[claim["measure"]](claim, first, second)
    if claim["measure"] in ("speed", "steadiness") and int(first[0].phase.properties.get("target", 0)):
        return *judgement[:2], "inconclusive", "A target rate held the systems back."
    return judgement


def judge_claims(manifest: Manifest, measurements: list[Measurement]) -> list[Claim]:
    pair, claims = system_pair(manifest), []
    for experiment in (manifest.study or {}).get("experiments", []):
        for name, claim in experiment["claims"].items():
            wanted = (experiment["name"], claim["phase"], 1)
            own = [m for m in measurements if (m.phase.experiment, m.phase.kind, m.phase.turn) == wanted]
            measured, interval, verdict, why = _judge(claim, pair, own, "valid", "suspect")
            counts = Counter(m.summary["verdict"] for m in own if m.phase.system in (pair or []))
            if counts["suspect"]:
                why += f" Suspect phases included: {counts['suspect']}."
                if verdict not in ("inconclusive", "not-tested", _judge(claim, pair, own, "valid")[2]):
                    verdict, why = "inconclusive", f"{why} The valid ones alone do not bear it out."
            if counts["invalid"]:
                why += f" Invalid phases left out: {counts['invalid']}."
            claims.append(
                {
                    "id": f"{experiment['name']}/{name}",
                    "statement": claim["statement"],
                    "measure": claim["measure"],
                    "system_pair": pair,
                    "published": claim["published"],
                    "at_least": claim["at_least"],
                    "measured": measured,
                    "interval": interval and list(interval),
                    "verdict": verdict,
                    "why": why,
                }
            )
    return claims
