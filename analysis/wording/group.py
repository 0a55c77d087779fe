"""A group's result in plain sentences, and its latencies in words."""

import statistics
from collections.abc import Iterable, Iterator

from ycsb_testbed.analysis.compare.groups import Group, Repeats, ended_early, mean, ranked, ratio
from ycsb_testbed.analysis.figures.catalog import CPU_PER_OP, THROUGHPUT, UNTIL_SETTLED
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.figures.statistics import Ratio
from ycsb_testbed.analysis.unknowns import all_known
from ycsb_testbed.analysis.wording.cautions import group_cautions
from ycsb_testbed.analysis.wording.layout import Answer
from ycsb_testbed.analysis.wording.pacing import in_repeats, missed
from ycsb_testbed.analysis.wording.why import why
from ycsb_testbed.model.quantities import format_duration
from ycsb_testbed.model.units import ABSENT, format_latency, format_number, format_whole_ms
from ycsb_testbed.model.wording import listed
from ycsb_testbed.planning.uneven_settings import settings_differ
from ycsb_testbed.ycsb.records import LatencyName

_SHORT_S = 3
_TOLD: tuple[LatencyName, ...] = ("avg_us", "p99_us")
_NOTABLE_SETTLING, _LEVEL = 1.1, 1.02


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


def _name(repeats: Repeats) -> str:
    return repeats[0].system.title


def _interval(found: Ratio) -> str:
    return "95% interval " + " to ".join(map(format_number, found.interval or ()))


def times(found: Ratio, what: str) -> str:
    interval = f" ({_interval(found)})" if found.interval else ""
    return f"{format_number(found.value)} times {what}{interval}"


def is_level(speed: Ratio) -> bool:
    """Paced repeats hardly vary, so an interval alone would make a lead of a thousandth."""
    return max(speed.value, 1 / speed.value) < _LEVEL


def _speed(first: Repeats, second: Repeats) -> Iterator[str]:
    if not (found := ratio(first, second)):
        return
    each = [format_number(mean(side, THROUGHPUT)) for side in (first, second)]
    rates, pair = f"{each[0]} against {each[1]} ops/s", f"{_name(first)} and {_name(second)}"
    if found.clear is False:
        yield (
            f"There is no clear difference in speed between {pair}: {rates}, "
            f"a ratio of {format_number(found.value)} ({_interval(found)})."
        )
    elif is_level(found):
        yield f"{pair} were about as fast as each other: {rates}."
    else:
        yield f"{_name(first)} was {times(found, f'as fast as {_name(second)}')}: {rates}."
    yield from _settling(first, second, found)


def _settling(first: Repeats, second: Repeats, speed: Ratio) -> Iterator[str]:
    """Said only where it changes the picture that the speeds give."""
    settled = None if ended_early(first, second) else ratio(second, first, UNTIL_SETTLED)
    if not settled:
        return
    if max(settled.value / speed.value, speed.value / settled.value) > _NOTABLE_SETTLING:
        each = [format_duration(mean(side, UNTIL_SETTLED) or 0) for side in (first, second)]
        took = f"{_name(first)} took {each[0]} and {_name(second)} {each[1]}"
        if settled.clear is False:
            took += f", which is no clear difference ({_interval(settled)})"
        yield f"Counted until the servers had settled, {took}."


def _cpu(first: Repeats, second: Repeats) -> Iterator[str]:
    with_client = {side[0].summary.cpu_includes_client for side in (first, second)}
    if len(with_client) > 1:
        why = "only the in-process figure includes the client"
        yield f"CPU time is not compared with {_name(second)}: {why}."
        return
    thrifty, costly = sorted((first, second), key=lambda side: mean(side, CPU_PER_OP) or 0)
    if found := ratio(costly, thrifty, CPU_PER_OP):
        what = "CPU per operation" + (" (the client's included)" if True in with_client else "")
        more, less = (format_latency(mean(side, CPU_PER_OP)) for side in (costly, thrifty))
        costs = f"{more} against {less} with settling"
        if found.clear is False:
            pair = f"{_name(costly)} and {_name(thrifty)}"
            evidence = f"{costs} ({_interval(found)})"
            yield f"There is no clear difference in {what} between {pair}: {evidence}."
        else:
            yield f"{_name(costly)} took {times(found, f'the {what} of {_name(thrifty)}')}: {costs}."


def _waiting(repeats: Repeats) -> Iterator[str]:
    summaries = [measured.summary for measured in repeats]
    for operation in summaries[0].latencies(intended=True):
        service = latency_cell(summaries, operation, "p99_us", intended=False)
        intended = latency_cell(summaries, operation, "p99_us", intended=True)
        backlog = " (a backlog: it missed the target)" if missed(repeats) else ""
        waits = f"{intended} from when due{backlog}, and {service} from when sent"
        yield f"{operation} p99 on {_name(repeats)} was {waits}."


def doubts(group: Group) -> Iterator[str]:
    for repeats in group.systems.values():
        for verdict, fate in (("invalid", "left out"), ("suspect", "included")):
            if found := [m for m in repeats if m.summary.verdict == verdict]:
                reason, share = found[0].summary.reasons[0], in_repeats(found, repeats)
                yield f"{_name(repeats)} is {verdict}{share}, and {fate}. {reason}"
    for repeats in group.usable.values():
        judged = [measured.summary.steadiness for measured in repeats]
        if fell := [steady for steady in judged if steady and steady.fell_at_s is not None]:
            steady = fell[0]
            yield (
                f"{_name(repeats)} did not hold its rate{in_repeats(fell, repeats)}: it fell from "
                f"{steady.peak_ops_s:,.0f} to {steady.final_ops_s:,.0f} ops/s, "
                "so its mean depends on how long the phase lasts."
            )


def _cautions(group: Group) -> Iterator[str]:
    yield from group_cautions(group)
    yield from doubts(group)
    sides = list(group.usable.values())
    if ended_early(*sides):
        yield (
            "A phase ended before its count, so totals are of unequal work. "
            "Compare rates and costs per operation."
        )
    yield from warnings(sides)


def warnings(sides: Iterable[Repeats]) -> Iterator[str]:
    """Each once, with the systems that it concerns. Of a very short phase, only that is said."""
    phases = [measured for side in sides for measured in side]
    concerned: dict[str, list[str]] = {}
    for measured in phases:
        if (measured.summary.runtime_s or 0) >= _SHORT_S:
            for warning in measured.summary.warnings:
                concerned.setdefault(warning, []).append(measured.system.title)
    for warning, titles in concerned.items():
        yield f"{' and '.join(dict.fromkeys(titles))}: {warning}"
    shortest = min((measured.summary.runtime_s or 0 for measured in phases), default=_SHORT_S)
    if shortest < _SHORT_S:
        length = format_duration(shortest)
        is_warm = all(measured.phase.settings.warm_client for measured in phases)
        why = "so its rate is rough" if is_warm else "much of which is the client warming up"
        yield f"A phase lasted only {length}, {why}."


def unlike_settings(groups: Iterable[Group], one: str, other: str) -> str:
    """Words for the end of a sentence about two systems, which may be quoted alone."""
    for group in groups:
        if {one, other} <= (usable := group.usable).keys():
            first, second = usable[one][0], usable[other][0]
            if settings_differ(first.manifest, first.phase, second.phase):
                return " Their settings were not alike: see the cautions."
    return ""


def one_run(sides: Iterable[Repeats]) -> str:
    """Names the systems that lack repeats, unless all do."""
    counts = [(_name(side), len(side)) for side in sides]
    single = dict.fromkeys(name for name, count in counts if count == 1)
    whose = f" of {listed(single)}" * any(name not in single for name, _ in counts)
    return f"With one run{whose} there is no interval, so a small difference may be noise."


def _alone(repeats: Repeats) -> Iterator[str]:
    summaries, rate = [each.summary for each in repeats], mean(repeats, THROUGHPUT)
    rates = all_known(map(THROUGHPUT, summaries))
    ends = " to ".join(format_number(end(rates)) for end in (min, max)) if rates[1:] else ""
    spread = f" (its repeats did {ends})" if ends else ""
    has_rivals = len(repeats[0].manifest.systems) > 1
    yield (
        f"{_name(repeats)} did {format_number(rate)} ops/s{spread}."
        + " No other system has a valid phase like it." * has_rivals
    )
    for operation in summaries[0].latency:
        average, p99 = (latency_cell(summaries, operation, name, False) for name in _TOLD)
        yield f"{operation} took {average} on average{f', and {p99} at p99' * (p99 != ABSENT)}."
    if cpu_us := mean(repeats, CPU_PER_OP):
        whose = "JVM" if summaries[0].cpu_includes_client else "server"
        yield f"The {whose} took {format_latency(cpu_us)} of CPU per operation, with settling."


def ratios(group: Group) -> list[str]:
    """The fastest system against each of the others."""
    sides, said = ranked(group), []
    for other in sides[1:]:
        if own := [*_speed(sides[0], other), *_cpu(sides[0], other)]:
            own[0] += unlike_settings([group], sides[0][0].phase.system, other[0].phase.system)
            said += own
    return said


def group_answer(group: Group) -> Answer:
    sides, sentences = ranked(group), ratios(group)
    if not sides:
        sentences.append("No phase is valid, so there is no result.")
    elif len(sides) == 1:
        sentences += _alone(sides[0])
    sentences += [sentence for side in sides for sentence in _waiting(side)]
    sentences += why(group)
    if counts := sorted({len(side) for side in sides}):
        repeats = " to ".join(map(str, dict.fromkeys([counts[0], counts[-1]])))
        sentences.append(
            one_run(sides) if counts[0] == 1 else f"Figures are means of {repeats} repeats."
        )
    return Answer(group.title, sentences, list(_cautions(group)))
