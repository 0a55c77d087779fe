"""Puts each published claim beside what was measured. See docs/studies.md."""

import dataclasses
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from ycsb_testbed.analysis.compare.claim_rules import (
    ClaimVerdict,
    Ruling,
    rule_on,
)
from ycsb_testbed.analysis.compare.descriptions import marks_of
from ycsb_testbed.analysis.compare.groups import Repeats
from ycsb_testbed.analysis.facts import Fact, fact, in_turn
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import Verdict
from ycsb_testbed.analysis.figures.target import target_of
from ycsb_testbed.model.manifest import Manifest
from ycsb_testbed.model.stored_study import Measure, StoredClaim

_OF_RATES: tuple[Measure, ...] = ("speed", "steadiness", "rate-kept")
_WEAKEST_FIRST: list[ClaimVerdict] = ["contradicted", "inconclusive", "same-direction", "agrees"]


@dataclass(frozen=True, kw_only=True)
class Claim:
    """A published claim, and what came of it here."""

    id: str
    statement: str
    measure: Measure
    system_pair: list[str] | None  # a single system, if the figure is no ratio
    published: float | None
    at_least: bool
    measured: float | None
    interval: list[float] | None
    verdict: ClaimVerdict
    why: Fact
    at_most: bool = False


def system_pair(manifest: Manifest) -> list[str] | None:
    """The first of the study's pairs that was measured."""
    pairs = manifest.study["pairs"] if manifest.study else []
    return next((pair for pair in pairs if set(pair) <= manifest.systems.keys()), None)


def _hindrances(claim: StoredClaim, phases: Repeats) -> Iterator[Fact]:
    if claim["measure"] in _OF_RATES and any(target_of(each.phase) for each in phases):
        yield fact("paced")
    if needed := claim.get("least_cores"):
        cores = min(files.setup["cores"] for each in phases for files in each.servers)
        if cores < needed:
            yield fact("too-few-cores", needed=needed, cores=cores)


def _judge(claim: StoredClaim, sides: list[Repeats], *verdicts: Verdict) -> Ruling:
    """On the phases that have one of these verdicts."""
    sides = [[each for each in side if each.summary.verdict in verdicts] for side in sides]
    if not (sides and all(sides)):
        return Ruling("not-tested", fact("no-valid-phase"))
    ruling = rule_on(claim, sides)
    if why := next(_hindrances(claim, [each for side in sides for each in side]), None):
        return dataclasses.replace(ruling, verdict="inconclusive", why=why)
    return ruling


def _judge_with_doubts(claim: StoredClaim, sides: list[Repeats]) -> Ruling:
    """Suspect phases count, but only if the valid ones alone give the same verdict."""
    profiled = sum(each.summary.profiled for side in sides for each in side)
    sides = [[each for each in side if not each.summary.profiled] for side in sides]
    phases = [each for side in sides for each in side]
    ruling = _judge(claim, sides, "valid", "suspect")
    verdict, why = ruling.verdict, [ruling.why]
    counts = Counter(each.summary.verdict for each in phases)
    if counts["suspect"]:
        why.append(fact("suspect-included", count=counts["suspect"]))
        decided = verdict not in ("inconclusive", "not-tested")
        if verdict != _judge(claim, sides, "valid").verdict and decided:
            verdict, why = "inconclusive", [*why, fact("valid-ones-disagree")]
    if counts["invalid"]:
        why.append(fact("invalid-left-out", count=counts["invalid"]))
    if marks := dict.fromkeys(mark for each in phases for mark in marks_of(each)):
        why.append(fact("measured-under", marks=list(marks)))
    if profiled:
        why.append(fact("profiled-left-out", count=profiled))
    return dataclasses.replace(ruling, verdict=verdict, why=in_turn(*why))


def _judge_systems(claim: StoredClaim, systems: list[str], phases: Repeats) -> Ruling:
    first_point = claim.get("at", {})
    points = [first_point, first_point | claim.get("against_at", {})]
    # A load is not swept over what only its runs use.
    sides = [
        [m for m in phases if m.phase.system == system and m.phase.sweep.items() <= point.items()]
        for system, point in zip(systems, points, strict=False)
    ]
    return _judge_with_doubts(claim, sides)


def _against_each(claim: StoredClaim, system: str, phases: Repeats) -> tuple[list[str], Ruling]:
    """A lead over several rivals is as good as the weakest of the leads."""
    rivals = claim["against"] or [system]
    judged = {rival: _judge_systems(claim, [system, rival], phases) for rival in rivals}
    tested = {rival: each for rival, each in judged.items() if each.verdict != "not-tested"}
    rival = min(
        tested,
        key=lambda name: (_WEAKEST_FIRST.index(tested[name].verdict), tested[name].measured or 0),
        default=rivals[0],
    )
    verdict, why = judged[rival].verdict, [judged[rival].why]
    if len(tested) > 1:
        why.append(fact("hardest-rival", rivals=len(tested), rival=rival))
    if tested and (untested := [name for name in judged if name not in tested]):
        why.append(fact("untested-rivals", rivals=untested))
        verdict = "contradicted" if verdict == "contradicted" else "inconclusive"
    return [system, rival], dataclasses.replace(judged[rival], verdict=verdict, why=in_turn(*why))


def _claim(manifest: Manifest, name: str, claim: StoredClaim, phases: Repeats) -> Claim:
    if not (system := claim.get("of")):
        systems = system_pair(manifest) or []
        ruling = _judge_systems(claim, systems, phases)
    elif claim["against"] or claim["against_at"]:
        systems, ruling = _against_each(claim, system, phases)
    else:
        systems, ruling = [system], _judge_systems(claim, [system], phases)
    return Claim(
        id=name,
        statement=claim["statement"],
        measure=claim["measure"],
        system_pair=systems or None,
        published=claim["published"],
        at_least=claim["at_least"],
        at_most=claim.get("at_most", False),
        measured=ruling.measured,
        interval=list(ruling.interval) if ruling.interval else None,
        verdict=ruling.verdict,
        why=ruling.why,
    )


def judge_claims(manifest: Manifest, measurements: list[Measurement]) -> list[Claim]:
    claims = []
    for experiment in manifest.study["experiments"] if manifest.study else []:
        own = [each for each in measurements if each.phase.experiment == experiment["name"]]
        for name, claim in experiment["claims"].items():
            which = claim["phase"], claim.get("turn", 1)
            phases = [each for each in own if (each.phase.kind, each.phase.turn) == which]
            claims.append(_claim(manifest, f"{experiment['name']}/{name}", claim, phases))
    return claims
