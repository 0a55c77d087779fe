"""Puts together the answer of a group or a sweep, with its latencies in words."""

import statistics
from collections.abc import Iterator

from ycsb_testbed.analysis.compare.answers import one_run, ratios, sweep_facts
from ycsb_testbed.analysis.compare.cautions import answer_cautions, missed, sweep_cautions
from ycsb_testbed.analysis.compare.groups import (
    Group,
    Repeats,
    mean,
    name_of,
    ranked,
    values,
)
from ycsb_testbed.analysis.compare.sweeps import Sweep
from ycsb_testbed.analysis.facts import Fact, fact
from ycsb_testbed.analysis.figures.catalog import CPU_PER_OP, THROUGHPUT
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.unknowns import all_known
from ycsb_testbed.analysis.wording.layout import Answer
from ycsb_testbed.analysis.wording.why import why
from ycsb_testbed.model.units import ABSENT, format_latency, format_whole_ms
from ycsb_testbed.ycsb.records import LatencyName

_TOLD: tuple[LatencyName, ...] = ("avg_us", "p99_us")


def latency_cell(
    repeats: list[PhaseSummary], operation: str, name: LatencyName, intended: bool
) -> str:
    """The median of the repeats, claiming no more resolution than their logs had."""
    entries = all_known(summary.latencies(intended).get(operation) for summary in repeats)
    if not (values := all_known(entry.figure(name) for entry in entries)):
        return ABSENT
    if step_us := max(entry.resolution_us(name) for entry in entries):
        low_us, high_us = statistics.median_low(values), statistics.median_high(values) + step_us
        return format_whole_ms(low_us, high_us)
    rounded_up = name.startswith("p") and any(entry.percentiles_rounded_up for entry in entries)
    return "up to " * rounded_up + format_latency(statistics.median(values))


def _waiting(repeats: Repeats) -> Iterator[Fact]:
    summaries, who = [measured.summary for measured in repeats], {"system": name_of(repeats)}
    for name in summaries[0].latencies(intended=True):
        sent, due = (latency_cell(summaries, name, "p99_us", each) for each in (False, True))
        yield fact("waits", **who, operation=name, sent=sent, due=due, late=bool(missed(repeats)))


def _alone(repeats: Repeats) -> Iterator[Fact]:
    summaries, rates = [each.summary for each in repeats], values(repeats, THROUGHPUT)
    rate, ends = mean(repeats, THROUGHPUT), (min(rates), max(rates)) if rates[1:] else ()
    has_rivals = len(repeats[0].manifest.systems) > 1
    yield fact("alone", system=name_of(repeats), rate=rate, ends=ends, has_rivals=has_rivals)
    for operation in summaries[0].latency:
        average, p99 = (latency_cell(summaries, operation, name, False) for name in _TOLD)
        yield fact("latencies", operation=operation, mean=average, p99=p99 * (p99 != ABSENT))
    if cpu_us := mean(repeats, CPU_PER_OP):
        yield fact("own-cpu", us=cpu_us, with_client=summaries[0].cpu_includes_client)


def group_answer(group: Group) -> Answer:
    if not (sides := ranked(group)):
        return Answer(group.title, [fact("no-result")], answer_cautions(group))
    said: list[Fact | str] = [*(ratios(group) if sides[1:] else _alone(sides[0]))]
    said += [*(each for side in sides for each in _waiting(side)), *why(group)]
    fewest, most = min(map(len, sides)), max(map(len, sides))
    repeats = f"{fewest} to {most}" if fewest < most else most
    said.append(one_run(sides) if fewest == 1 else fact("means", repeats=repeats))
    return Answer(group.title, said, answer_cautions(group))


def answer_of(sweep: Sweep) -> Answer:
    return Answer(sweep.title, list(sweep_facts(sweep)), sweep_cautions(sweep))
