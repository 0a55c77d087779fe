"""Each capacity search's answer: in sentences, as a table of its steps and as JSON."""

from collections.abc import Iterator

from ycsb_testbed.analysis.compare.capacity import SearchResult
from ycsb_testbed.analysis.compare.cautions import rivals_cautions
from ycsb_testbed.analysis.facts import Fact, fact
from ycsb_testbed.analysis.figures.phase_summary import Json
from ycsb_testbed.analysis.wording.layout import Table, rank_cell, verdict_cell
from ycsb_testbed.analysis.wording.question import Question
from ycsb_testbed.analysis.wording.say import say
from ycsb_testbed.model.units import ABSENT, format_latency, format_number
from ycsb_testbed.model.wording import listed
from ycsb_testbed.planning import capacity, durability
from ycsb_testbed.planning.capacity_search import MOST_THREADS

_ENDINGS: dict[str | None, str] = {
    "none-holds": "no rate",
    "too-short": "steps too short",
    "failed": "no answer",
}


def _no_rate(result: SearchResult) -> str:
    bests = [
        f"{limit.figure} was {format_latency(best[0])}, at {best[1]:,} ops/s"
        for limit in result.limits
        if (best := result.best_us(limit))
    ]
    lowest = f"{result.name} holds no rate, down to {result.search.missed_ops_s:,} ops/s."
    last = f" There, {'; '.join(map(say, result.steps[-1].misses))}."
    return lowest + (f" The best {listed(bests)}." if bests else last)


def search_sentence(result: SearchResult) -> str:
    if result.ending == "found":
        rate = result.search.missed_ops_s
        missed = [each for each in result.steps if each.outcome.step.target_ops_s == rate]
        promise = durability.WORDS[durability.promise_of(result.first.manifest, result.phase)]
        return (
            f"{result.name} holds {result.held_ops_s:,} ops/s"
            + f" (durability: {promise})" * result.first.writes
            + f". At {rate:,}, {listed(map(say, missed[-1].misses))}."
        )
    if result.ending == "none-holds":
        return _no_rate(result)
    if result.ending == "too-short":
        rate_ops_s = result.search.top.achieved_ops_s
        too_short = capacity.too_short(result.phase, rate_ops_s)
        return f"{result.name} does at most {format_number(rate_ops_s)} ops/s. {too_short}"
    if result.ending == "failed":
        last = result.steps[-1].measured
        return f"{result.name} has no answer. {last.phase.id}: {' '.join(last.summary.reasons)}"
    return f"The search of {result.name} is unfinished."


def _cautions(result: SearchResult) -> Iterator[Fact]:
    system, resource = result.name, result.top_resource
    if resource in ("threads", "client-cpu"):
        yield fact("client-limits", system=system, threads=MOST_THREADS * (resource == "threads"))
    elif resource == "shared-cpu":
        can_part = not result.first.placement.shares_ycsbs_jvm
        yield fact("client-shares", system=system, can_part=can_part)
    if suspect := [s.measured for s in result.steps if s.measured.summary.verdict == "suspect"]:
        share = {"count": len(suspect), "of": len(result.steps)}
        yield fact("steps-suspect", system=system, **share, reason=suspect[0].summary.reasons[0])
    if result.first.writes and not result.phase.restores:
        yield fact("steps-unrestored", system=system)


def _board(results: list[SearchResult]) -> Table:
    """A system ranks behind those that hold a rate which it missed."""
    held = [result.held_ops_s or 0 for result in results]
    ranks = [1 + sum(rate >= (one.search.missed_ops_s or 0) for rate in held) for one in results]
    ranks = [rank * bool(rate) for rank, rate in zip(ranks, held, strict=True)]
    rows = []
    for rank, result in zip(ranks, results, strict=True):
        missed = result.search.missed_ops_s
        promise = durability.promise_of(result.first.manifest, result.phase)
        # An invalid step is a miss, and no fault of the search.
        steps = [s.measured for s in result.steps if s.measured.summary.verdict != "invalid"]
        rows.append(
            [
                rank_cell(rank, ranks.count(rank) > 1) if rank else ABSENT,
                result.name,
                f"{result.held_ops_s:,}" if rank else _ENDINGS.get(result.ending, "unfinished"),
                f"{missed:,}" if missed else ABSENT,
                durability.BRIEF_WORDS[promise],
                "invalid" if result.ending == "failed" else verdict_cell(steps) or ABSENT,
            ]
        )
    headings = ["#", "System", "Holds (ops/s)", "Misses", "Survives", "Verdict"]
    return Table(results[0].title, headings, rows, labels=2)


def steps_table(result: SearchResult) -> Table:
    rows = []
    for number, judged in enumerate(result.steps, 1):
        outcome, latencies = judged.outcome, judged.latencies_us
        target = outcome.step.target_ops_s
        verdict = "held" if outcome.held else "missed" if target else ABSENT
        rows.append(
            [
                f"{number}{', long' * outcome.step.is_long}",
                f"{target:,}" if target else "none",
                str(judged.measured.summary.threads),
                format_number(outcome.achieved_ops_s),
                *(format_latency(latencies.get(limit)) for limit in result.limits),
                "invalid" if outcome.is_broken else verdict,
            ]
        )
    figures = [limit.figure for limit in result.limits]
    headings = ["Step", "Target", "Threads", "Achieved (ops/s)", *figures, "Result"]
    return Table(f"The steps of {result.name}", headings, rows)


def search_json(result: SearchResult) -> Json:
    bests = {str(limit): result.best_us(limit) for limit in result.limits}
    return {
        "system": result.phase.system,
        "limits": list(map(str, result.limits)),
        "held_ops_s": result.held_ops_s,
        "missed_ops_s": result.search.missed_ops_s,
        "steps": [step.measured.phase.id for step in result.steps],
        "outcome": result.ending,
        "message": search_sentence(result),
        "best_latency_us": {limit: best[0] if best else None for limit, best in bests.items()},
        "threads": result.top.measured.summary.threads,
        "client_limited": result.top_resource in ("threads", "client-cpu"),
        "experiment": result.phase.experiment,
        "sweep": result.phase.sweep,
        "repeat": result.phase.repeat,
    }


def capacity_question(results: list[SearchResult]) -> Question:
    rivals = [result.first for result in results]
    cautions = [*rivals_cautions(rivals), *(each for one in results for each in _cautions(one))]
    steps = [step.measured for result in results for step in result.steps]
    sentences, evidence = list(map(search_sentence, results)), list(map(steps_table, results))
    return Question(steps, _board(results), sentences, cautions, evidence)
