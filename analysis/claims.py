"""Puts each published claim beside what was measured. docs/studies.md gives the rule."""

from collections.abc import Callable
from typing import Any

from ycsb_testbed.analysis.measure import Measurement
from ycsb_testbed.analysis.page_model import explain_pages
from ycsb_testbed.analysis.statistics import Ratio, ratio_of
from ycsb_testbed.manifest import Manifest
from ycsb_testbed.shape import template_values

Claim = dict[str, Any]
Side = list[Measurement]
# The measured figure, its interval, the verdict, and why.
Judgement = tuple[float | None, tuple[float, float] | None, str, str]

CLOSE = 1.25
_LEAST_READS_PER_OP = 0.05
_LONG_STALLS, _NO_STALLS = 0.1, 0.02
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
    if at_least and ratio.value >= published:
        return "agrees", "The same system is ahead, by at least the published factor."
    if 1 / CLOSE <= ratio.value / published <= CLOSE:
        return "agrees", "The same system is ahead, by a like factor."
    return "same-direction", "The same system is ahead, by another factor."


def _regime_fault(measured: Measurement) -> str | None:
    """Why a run says nothing of data that is larger than memory."""
    summary, settings = measured.summary, measured.phase.settings
    read_bytes = summary["read_bytes_per_op"] or 0
    if summary["payload_stored_bytes"] and summary["disk_bytes"] < (measured.memory_bytes or 0):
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
    steady, stalling = ([m.summary["steadiness"]["stalled_share"] for m in side] for side in (first, second))
    share = sum(stalling) / len(stalling)
    why = f"Share of time stalled: {sum(steady) / len(steady):.0%} against {share:.0%}."
    if min(len(first), len(second)) < 2:
        return share, None, "inconclusive", f"{why} {_ONE_RUN}"
    if min(stalling) >= _LONG_STALLS and max(steady) <= _NO_STALLS:
        return share, None, "agrees", why
    if min(stalling) > max(*steady, _NO_STALLS):
        return share, None, "same-direction", why
    return share, None, "contradicted" if max(stalling) <= max(min(steady), _NO_STALLS) else "inconclusive", why


def _settle(claim: Claim, first: Side, second: Side) -> Judgement:
    """The published time is divided by the scale before it is compared."""
    if not all(measured.summary["settled"] for measured in [*first, *second]):
        return None, None, "inconclusive", "A load did not settle."
    quick, slow = ([measured.summary["settle_s"] for measured in side] for side in (first, second))
    seconds, cores = sum(slow) / len(slow), sum(m.summary["settle_cpu_s"] for m in second) / sum(slow)
    scale, ratio = second[0].manifest.scale, ratio_of(slow, quick)
    why = f"Settled in {seconds:.1f} s at {cores:.0%} CPU, against {sum(quick) / len(quick):.1f} s."
    why += f" The measured figure is that time multiplied by {scale}." if scale > 1 else ""
    if not ratio.clear:
        return (
            seconds * scale,
            None,
            "inconclusive",
            f"{why} {_ONE_RUN if ratio.clear is None else 'No clear difference.'}",
        )
    alike = 1 / CLOSE <= seconds * scale / claim["published"] <= CLOSE and cores * CLOSE >= claim["cores"]
    return seconds * scale, None, "contradicted" if ratio.value < 1 else "agrees" if alike else "same-direction", why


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


def judge_claims(manifest: Manifest, measurements: list[Measurement]) -> list[Claim]:
    pair, claims = system_pair(manifest), []
    for experiment in (manifest.study or {}).get("experiments", []):
        for name, claim in experiment["claims"].items():
            usable = [
                m
                for m in measurements
                if (m.phase.experiment, m.phase.kind, m.phase.turn) == (experiment["name"], claim["phase"], 1)
                and m.summary["verdict"] != "invalid"
            ]
            first, second = ([m for m in usable if pair and m.phase.system == pair[side]] for side in (0, 1))
            judgement: Judgement = (None, None, "not-tested", "It takes a valid phase of both systems of a pair.")
            if first and second:
                judgement = _RULES[claim["measure"]](claim, first, second)
            measured, interval, verdict, why = judgement
            if suspect := sum(m.summary["verdict"] == "suspect" for m in [*first, *second]):
                why += f" {suspect} of its phases are suspect."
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
