"""A sweep's answer in sentences: the range of its figures, and where the lead changes hands."""

import itertools
import re
from collections.abc import Iterator

from ycsb_testbed.analysis.compare.groups import mean, ratio
from ycsb_testbed.analysis.compare.sweeps import Sweep, intended_p99
from ycsb_testbed.analysis.figures.catalog import RATE_KEPT, SPACE_OVERHEAD, THROUGHPUT, Figure
from ycsb_testbed.analysis.wording.cautions import set_up_cautions
from ycsb_testbed.analysis.wording.group import (
    doubts,
    is_level,
    one_run,
    times,
    unlike_settings,
    warnings,
)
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
    names = {system: sweep.title_of(system) for system in (first, second)}
    one_of_each_family = {_family(sweep, first), _family(sweep, second)} == set(_FAMILIES)
    ratios: dict[str, float] = {}
    leaders: dict[str, str | None] = {}
    for value in sweep.points:
        if speed := ratio(sweep.side(value, first), sweep.side(value, second)):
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


def _thread_trend(sweep: Sweep, system: str) -> Iterator[str]:
    counts = list(sweep.means(system, THROUGHPUT))
    if len(counts) < 2:
        return
    few, many = sweep.side(counts[0], system), sweep.side(counts[-1], system)
    most, name = sweep.at(counts[-1]), sweep.title_of(system)
    if gain := ratio(many, few):
        unclear = ", which is no clear difference" if gain.clear is False else ""
        yield f"With {most}, {name} did {times(gain, f'its rate with {counts[0]}')}{unclear}."
    if sweep.fills_database and (kept := mean(many, RATE_KEPT)) is not None:
        yield f"As the database grew with {most}, {name} kept {kept:.0%} of its peak rate."


def _range(sweep: Sweep, system: str, figure: Figure, unit: str = "") -> str:
    """Its lowest and its highest mean. Nothing if it has fewer than two."""
    rising = sorted(sweep.means(system, figure).items(), key=lambda point: point[1])
    ends = [f"{figure.words(found)}{unit} at {sweep.at(value)}" for value, found in rising]
    return f"from {ends[0]} to {ends[-1]}" if len(ends) > 1 else ""


def _trend(sweep: Sweep, system: str) -> Iterator[str]:
    is_by_size = sweep.key == "fieldlength" and sweep.fills_database
    if sweep.key == "threadcount":
        yield from _thread_trend(sweep, system)
    elif is_by_size and (overheads := _range(sweep, system, SPACE_OVERHEAD)):
        yield f"The space overhead of {sweep.title_of(system)} ran {overheads}."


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


def _latency_range(sweep: Sweep, system: str, operation: str) -> Iterator[str]:
    name, latencies = sweep.title_of(system), sweep.means(system, intended_p99(operation))
    held = [value for value in latencies if not missed(sweep.side(value, system))]
    ends = [
        f"{format_latency(latencies[value])} at {int(value):,}/s"
        for value in held[:1] + held[1:][-1:]
    ]
    if held:
        yield f"{name} held {int(held[-1]):,} ops/s."
        yield f"Its {operation} p99 was {' and '.join(ends)}."
    elif latencies:
        yield f"{name} held none of the target rates."


def _sentences(sweep: Sweep) -> Iterator[str]:
    # A lead in speed says nothing of one system, or of systems that are held to one rate.
    for system in sweep.systems:
        if operations := sweep.paced_operations:
            yield from _latency_range(sweep, system, operations[0])
        elif len(sweep.systems) == 1 and (rates := _range(sweep, system, THROUGHPUT, " ops/s")):
            yield f"{sweep.title_of(system)} did {rates}."
    rivals = _rivals(sweep) if sweep.key != "target" else []
    for pair in rivals:
        yield from _lead(sweep, *pair)
    for system in sweep.systems:
        yield from _trend(sweep, system)
    sides = [side for group in sweep.points.values() for side in group.usable.values()]
    if not sides:
        yield "No phase is valid, so there is no result."
    elif min(map(len, sides)) == 1:
        yield one_run(sides)
    elif rivals:
        yield "A lead counts only where its 95% interval excludes 1."
    else:
        yield "Figures are means of the repeats."
    for pair in [] if rivals else _rivals(sweep):  # no sentence names a pair
        if unlike_settings(sweep.points.values(), *pair):
            names = listed(map(sweep.title_of, pair))
            yield f"The settings of {names} were not alike: see the cautions."


def answer_of(sweep: Sweep) -> Answer:
    return Answer(sweep.title, list(_sentences(sweep)), list(_cautions(sweep)))
