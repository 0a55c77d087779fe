"""What a sweep shows: which system leads, by how much, and where that changes."""

import itertools
import re
from collections.abc import Iterable, Iterator

from ycsb_testbed.analysis.compare.cautions import missed
from ycsb_testbed.analysis.compare.groups import (
    Group,
    mean,
    name_of,
    ratio,
)
from ycsb_testbed.analysis.compare.ratios import is_level
from ycsb_testbed.analysis.compare.sweeps import Sweep, intended_p99
from ycsb_testbed.analysis.facts import Fact, fact, in_turn
from ycsb_testbed.analysis.figures.catalog import (
    RATE_KEPT,
    THROUGHPUT,
)
from ycsb_testbed.planning.uneven_settings import uneven_keys

_FAMILIES = {"B-tree": re.compile("lmdb|mvstore|xodus"), "LSM": re.compile("leveldb|rocksdb")}


def _unlike(groups: Iterable[Group], one: str, other: str) -> list[Fact]:
    """For the end of a sentence about two systems, which may be quoted alone."""
    both = [(g.usable[one][0], g.usable[other][0]) for g in groups if {one, other} <= set(g.usable)]
    return [fact("not-alike")] * any(uneven_keys(a.manifest, [a.phase, b.phase]) for a, b in both)


def _family(sweep: Sweep, label: str) -> str:
    name = sweep.systems[label][0].manifest.systems[label].name
    return next((family for family, pattern in _FAMILIES.items() if pattern.search(name)), "")


def _crossovers(sweep: Sweep, leaders: dict[str, str | None]) -> Fact:
    led = [value for value, leader in leaders.items() if leader]
    found = [
        fact("between", before=sweep.at(before), after=sweep.at(after))
        for before, after in itertools.pairwise(led)
        if leaders[before] != leaders[after]
    ]
    return fact("crossovers", found=found, are_writes=sweep.fills_database)


def _lead(sweep: Sweep, first: str, second: str) -> Iterator[Fact]:
    one_of_each_family = {_family(sweep, first), _family(sweep, second)} == set(_FAMILIES)
    factors: dict[str, float] = {}
    leaders: dict[str, str | None] = {}
    # A false lead at any one point would also make a false crossover.
    comparisons = len(sweep.points) * len(_rivals(sweep))
    for value in sweep.points:
        sides = sweep.side(value, first), sweep.side(value, second)
        if speed := ratio(*sides, comparisons=comparisons):
            faster = first if speed.value > 1 else second
            factors[value] = max(speed.value, 1 / speed.value)
            leaders[value] = None if speed.clear is False or is_level(speed, sides[0]) else faster
    said = []
    for leader, stretch in itertools.groupby(leaders, leaders.get):
        own = {value: factors[value] for value in stretch}
        names = list(map(sweep.title_of, (second, first) if leader == second else (first, second)))
        who = {"at": sweep.at(*own), "first": names[0], "second": names[1]}
        if leader:
            family = _family(sweep, leader) * one_of_each_family
            by = min(own.values()), max(own.values())
            said.append(fact("lead", **who, family=family, factors=by))
        else:
            said.append(fact("no-lead", **who))
    if len(leaders) > 1 and sweep.numbers:
        said.append(_crossovers(sweep, leaders))
    if said:
        yield in_turn(*said, *_unlike(sweep.points.values(), first, second))


def _thread_trend(sweep: Sweep, system: str) -> Iterator[Fact]:
    counts = list(sweep.means(system, THROUGHPUT))
    if len(counts) < 2:
        return
    few, many = sweep.side(counts[0], system), sweep.side(counts[-1], system)
    most = sweep.at(counts[-1])
    if gain := ratio(many, few, comparisons=len(sweep.systems)):
        by = {"ratio": gain.value, "interval": gain.interval, "unclear": gain.clear is False}
        yield fact("thread-gain", at=most, fewest=counts[0], first=name_of(many), **by)
    if sweep.fills_database and (kept := mean(many, RATE_KEPT)) is not None:
        yield fact("rate-kept", at=most, system=name_of(many), share=kept)


def _rivals(sweep: Sweep) -> list[tuple[str, str]]:
    """Each B-tree against each LSM, and the first system against any that is left."""
    systems = list(sweep.systems)
    trees, lsms = ([name for name in systems if _family(sweep, name) == kind] for kind in _FAMILIES)
    across = list(itertools.product(trees, lsms))
    paired = {system for pair in across for system in pair}
    others = [(systems[0], other) for other in systems[1:]]
    return across + [pair for pair in others if not paired.issuperset(pair)]


def _latency_range(sweep: Sweep, system: str, operation: str) -> Iterator[Fact]:
    name, latencies = sweep.title_of(system), sweep.means(system, intended_p99(operation))
    if held := [value for value in latencies if not missed(sweep.side(value, system))]:
        ends = dict.fromkeys([held[0], held[-1]])
        at_ends = [fact("latency-at", us=latencies[value], target=int(value)) for value in ends]
        yield fact("held", system=name, target=int(held[-1]))
        yield fact("held-latencies", operation=operation, ends=at_ends)
    elif latencies:
        yield fact("held-none", system=name)


def sweep_facts(sweep: Sweep) -> Iterator[Fact]:
    # A lead in speed says nothing of one system, or of systems that are held to one rate.
    for system in sweep.systems:
        if operations := sweep.paced_operations:
            yield from _latency_range(sweep, system, operations[0])
    rivals = _rivals(sweep) if sweep.key != "target" else []
    for pair in rivals:
        yield from _lead(sweep, *pair)
    for system in sweep.systems:
        if sweep.key == "threadcount":
            yield from _thread_trend(sweep, system)
    for pair in [] if rivals else _rivals(sweep):  # no sentence names a pair
        if _unlike(sweep.points.values(), *pair):
            yield fact("pair-not-alike", systems=list(map(sweep.title_of, pair)))
