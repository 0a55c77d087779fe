"""Each capacity search's answer: in sentences, as a table of its steps and as JSON."""

from collections.abc import Iterator

from ycsb_testbed.analysis.compare.capacity import SearchResult
from ycsb_testbed.analysis.compare.cautions import rivals_cautions
from ycsb_testbed.analysis.facts import Fact
from ycsb_testbed.analysis.figures.phase_summary import Json
from ycsb_testbed.analysis.wording.layout import Answer, Table
from ycsb_testbed.analysis.wording.question import Question
from ycsb_testbed.analysis.wording.say import say
from ycsb_testbed.model.units import ABSENT, format_latency, format_number
from ycsb_testbed.model.wording import listed
from ycsb_testbed.planning import capacity, durability
from ycsb_testbed.planning.capacity_search import MOST_THREADS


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


def _cautions(result: SearchResult) -> Iterator[str]:
    remedies = {
        "threads": f"it gained from threads up to the most, {MOST_THREADS} on each host",
        "client-cpu": "its CPUs were full",
    }
    if why := remedies.get(result.top_resource or ""):
        yield f"For {result.name} the client is the limit: {why}. Add a client host."
    elif result.top_resource == "shared-cpu":
        remedy = "" if result.first.placement.shares_ycsbs_jvm else " Give it a host of its own."
        yield f"For {result.name} the client is part of the limit: they share the CPUs.{remedy}"
    if suspect := [s.measured for s in result.steps if s.measured.summary.verdict == "suspect"]:
        count, reason = f"{len(suspect)} of {len(result.steps)}", suspect[0].summary.reasons[0]
        yield f"{result.name} is suspect in {count} steps, which may lower its answer. {reason}"
    if result.first.writes and not result.phase.restores:
        yield f"Each step of {result.name} met the updates of those before it."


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
    cautions: list[Fact | str] = [*rivals_cautions([result.first for result in results])]
    cautions += [caution for result in results for caution in _cautions(result)]
    answer = Answer(results[0].title, list(map(search_sentence, results)), cautions)
    steps = [step.measured for result in results for step in result.steps]
    return Question(answer, steps, list(map(steps_table, results)), opening=[f"{answer.topic}."])
