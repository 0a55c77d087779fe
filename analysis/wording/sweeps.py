"""A sweep's answer in sentences: the range of its figures, and where the lead changes hands."""

import dataclasses
import itertools
import re
from collections.abc import Iterator

from ycsb_testbed.analysis.compare.groups import mean, ratio
from ycsb_testbed.analysis.compare.sweeps import Sweep, intended_p99
from ycsb_testbed.analysis.figures.catalog import RATE_KEPT, SPACE_OVERHEAD, THROUGHPUT
from ycsb_testbed.analysis.wording.cautions import set_up_cautions
from ycsb_testbed.analysis.wording.group import doubts, is_level, one_run, unlike_settings, warnings
from ycsb_testbed.analysis.wording.layout import Answer
from ycsb_testbed.analysis.wording.pacing import missed, sweep_pacing
from ycsb_testbed.model.units import format_latency, format_number
from ycsb_testbed.model.wording import listed

_FAMILIES = {"B-tree": re.compile("lmdb|mvstore|xodus"), "LSM": re.compile("leveldb|rocksdb")}
_MOST_CAUTIONS = 4


def _family(sweep: Sweep, label: str) -> str:
    name = sweep.systems[label][0].manifest.systems[label].name
    return next((family for family, pattern in _FAMILIES.items() if pattern.search(name)), "")


def _crossovers(sweep: Sweep, leaders: dict[str, str | None]) -> str:
    led = [value for value, leader in leaders.items() if leader]
    crossings = [
        f"between {sweep.at(before)} and {sweep.at(after)}"
        for before, after in itertools.pairwise(led)
        if leaders[before] != leaders[after]
    ]
    what = "Writes" if sweep.fills_database else "Their rates"
    if crossings:
        return f"{what} cross over {', and again '.join(crossings)}."
    return f"{what} show no crossover in this range."


def _lead(sweep: Sweep, first: str, second: str) -> Iterator[str]:
    names = {system: sweep.systems[system][0].system.title for system in (first, second)}
    one_of_each_family = {_family(sweep, first), _family(sweep, second)} == set(_FAMILIES)
    ratios: dict[str, float] = {}
    leaders: dict[str, str | None] = {}
    for value, group in sweep.points.items():
        if speed := ratio(group.usable.get(first, []), group.usable.get(second, [])):
            faster = first if speed.value > 1 else second
            ratios[value] = speed.value
            leaders[value] = None if speed.clear is False or is_level(speed) else faster
    clauses = []
    for leader, stretch in itertools.groupby(leaders, leaders.get):
        points = list(stretch)
        where = sweep.at(*points)
        if leader:
            factors = [ratios[value] if leader == first else 1 / ratios[value] for value in points]
            by = " to ".join(dict.fromkeys(map(format_number, (min(factors), max(factors)))))
            family = f", the {_family(sweep, leader)}," if one_of_each_family else ""
            other = names[second if leader == first else first]
            lead = f"was {by} times as fast as {other}"
            clauses.append(f"At {where}, {names[leader]}{family} {lead}.")
        else:
            pair = " and ".join(names.values())
            clauses.append(f"At {where} there is no clear difference between {pair}.")
    if len(ratios) > 1 and sweep.numbers:
        clauses.append(_crossovers(sweep, leaders))
    if clauses:
        yield " ".join(clauses) + unlike_settings(sweep.points.values(), first, second)


def _thread_trend(sweep: Sweep, system: str, name: str) -> Iterator[str]:
    counts = list(sweep.means(system, THROUGHPUT))
    if len(counts) < 2:
        return
    few, many = (sweep.points[value].usable[system] for value in (counts[0], counts[-1]))
    most = sweep.at(counts[-1])
    if gain := ratio(many, few):
        bounds = " to ".join(map(format_number, gain.interval or ()))
        interval = f" (95% interval {bounds})" if bounds else ""
        unclear = ", which is no clear difference" if gain.clear is False else ""
        times = f"{format_number(gain.value)} times its rate with {counts[0]}"
        yield f"With {most}, {name} did {times}{interval}{unclear}."
    if sweep.fills_database and (kept := mean(many, RATE_KEPT)) is not None:
        yield f"As the database grew with {most}, {name} kept {kept:.0%} of its peak rate."


def _trend(sweep: Sweep, system: str) -> Iterator[str]:
    name = sweep.systems[system][0].system.title
    if sweep.key == "threadcount":
        yield from _thread_trend(sweep, system, name)
    elif sweep.key == "fieldlength" and sweep.fills_database:
        overheads = sweep.means(system, SPACE_OVERHEAD)
        rising = sorted(overheads, key=overheads.__getitem__)
        ends = [
            f"{SPACE_OVERHEAD.words(overheads[value])} at {sweep.at(value)}" for value in rising
        ]
        if len(ends) > 1:
            yield f"The space overhead of {name} ran from {ends[0]} to {ends[-1]}."


def _rivals(sweep: Sweep) -> list[tuple[str, str]]:
    """Each B-tree against each LSM, and the first system against any that is left."""
    systems = list(sweep.systems)
    trees, lsms = ([name for name in systems if _family(sweep, name) == kind] for kind in _FAMILIES)
    across = list(itertools.product(trees, lsms))
    paired = {system for pair in across for system in pair}
    others = [(systems[0], other) for other in systems[1:]]
    return across + [pair for pair in others if not paired.issuperset(pair)]


def _cautions(sweep: Sweep) -> Iterator[str]:
    points = {sweep.at(value): group for value, group in sweep.points.items()}
    yield from set_up_cautions(points.values())
    found = [f"At {where}: {doubt}" for where, group in points.items() for doubt in doubts(group)]
    if (more := len(found) - _MOST_CAUTIONS) > 1:
        rest = f"{more} more cautions are in the sections of the sweep's points."
        found[_MOST_CAUTIONS:] = [rest]
    yield from found
    yield from sweep_pacing(points)
    yield from warnings(sweep.systems.values())


def _leads(sweep: Sweep) -> Answer:
    systems, groups = list(sweep.systems), sweep.points.values()
    rivals = _rivals(sweep) if sweep.key != "target" else []
    sentences = [sentence for pair in rivals for sentence in _lead(sweep, *pair)]
    sentences += [sentence for system in systems for sentence in _trend(sweep, system)]
    sides = [side for group in groups for side in group.usable.values()]
    if not sides:
        sentences.append("No phase is valid, so there is no result.")
    elif min(map(len, sides)) == 1:
        sentences.append(one_run(sides))
    elif rivals:
        sentences.append("A lead counts only where its 95% interval excludes 1.")
    else:
        sentences.append("Figures are means of the repeats.")
    for pair in [] if rivals else _rivals(sweep):  # no sentence names a pair
        if unlike_settings(groups, *pair):
            names = listed(sweep.systems[system][0].system.title for system in pair)
            sentences.append(f"The settings of {names} were not alike: see the cautions.")
    return Answer(sweep.title, sentences, list(_cautions(sweep)))


def _latency_range(sweep: Sweep, system: str, operations: list[str]) -> Iterator[str]:
    name = sweep.systems[system][0].system.title
    latencies = sweep.means(system, intended_p99(operations[0]))
    held = [value for value in latencies if not missed(sweep.points[value].usable[system])]
    ends = [
        f"{format_latency(latencies[value])} at {int(value):,}/s"
        for value in held[:1] + held[1:][-1:]
    ]
    if held:
        yield f"{name} held {int(held[-1]):,} ops/s."
        yield f"Its {operations[0]} p99 was {' and '.join(ends)}."
    elif latencies:
        yield f"{name} held none of the target rates."


def _rate_range(sweep: Sweep, system: str) -> Iterator[str]:
    rates, name = sweep.means(system, THROUGHPUT), sweep.systems[system][0].system.title
    rising = sorted(rates, key=rates.__getitem__)
    ends = [f"{format_number(rates[value])} ops/s at {sweep.at(value)}" for value in rising]
    if len(ends) > 1:
        yield f"{name} did from {ends[0]} to {ends[-1]}."


def answer_of(sweep: Sweep) -> Answer:
    """A lead in speed says nothing of one system, or of systems that are held to one rate."""
    found, opening = _leads(sweep), list[str]()
    operations = sweep.paced_operations
    for system in sweep.systems:
        if operations:
            opening += _latency_range(sweep, system, operations)
        elif len(sweep.systems) == 1:
            opening += _rate_range(sweep, system)
    return dataclasses.replace(found, sentences=[*opening, *found.sentences])
