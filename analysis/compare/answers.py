"""What a group or a sweep shows: which system leads, by how much, and where that changes."""

import itertools
import re
from collections.abc import Iterable, Iterator

from ycsb_testbed.analysis.compare.cautions import missed
from ycsb_testbed.analysis.compare.groups import (
    Group,
    Repeats,
    ended_early,
    mean,
    name_of,
    ranked,
    ratio,
)
from ycsb_testbed.analysis.compare.ratios import is_level
from ycsb_testbed.analysis.compare.sweeps import Sweep, intended_p99
from ycsb_testbed.analysis.facts import Fact, fact, in_turn
from ycsb_testbed.analysis.figures.catalog import (
    CPU_PER_OP,
    RATE_KEPT,
    SPACE_OVERHEAD,
    THROUGHPUT,
    UNTIL_SETTLED,
    Figure,
)
from ycsb_testbed.analysis.figures.statistics import Ratio
from ycsb_testbed.planning.uneven_settings import settings_differ

_FAMILIES = {"B-tree": re.compile("lmdb|mvstore|xodus"), "LSM": re.compile("leveldb|rocksdb")}
_NOTABLE_SETTLING = 1.1


def _pair(first: Repeats, second: Repeats, figure: Figure, found: Ratio) -> dict[str, object]:
    names = {"first": name_of(first), "second": name_of(second)}
    means = {"of_first": mean(first, figure), "of_second": mean(second, figure)}
    sureness = {"interval": found.interval, "unclear": found.clear is False}
    return {**names, **means, "ratio": found.value, **sureness}


def _speed(first: Repeats, second: Repeats, comparisons: int) -> Iterator[Fact]:
    if not (speed := ratio(first, second, comparisons=comparisons)):
        return
    pair = _pair(first, second, THROUGHPUT, speed)
    if speed.clear is False:
        yield fact("speed-unclear", **pair)
    else:
        yield fact("speed-level", **pair) if is_level(speed, first) else fact("faster", **pair)
    if ended_early(first, second):
        return
    # Settling is told only where it changes the picture that the speeds give.
    until = ratio(second, first, UNTIL_SETTLED, comparisons=comparisons)
    if until and max(until.value / speed.value, speed.value / until.value) > _NOTABLE_SETTLING:
        yield fact("until-settled", **_pair(first, second, UNTIL_SETTLED, until))


def _cpu(first: Repeats, second: Repeats, comparisons: int) -> Iterator[Fact]:
    with_client = {side[0].summary.cpu_includes_client for side in (first, second)}
    thrifty, costly = sorted((first, second), key=lambda side: mean(side, CPU_PER_OP) or 0)
    if len(with_client) > 1:
        yield fact("cpu-not-compared", system=name_of(second))
    elif found := ratio(costly, thrifty, CPU_PER_OP, comparisons=comparisons):
        pair = _pair(costly, thrifty, CPU_PER_OP, found) | {"with_client": True in with_client}
        yield fact("cpu-unclear", **pair) if found.clear is False else fact("more-cpu", **pair)


def _unlike(groups: Iterable[Group], one: str, other: str) -> list[Fact]:
    """For the end of a sentence about two systems, which may be quoted alone."""
    both = [(g.usable[one][0], g.usable[other][0]) for g in groups if {one, other} <= set(g.usable)]
    return [fact("not-alike")] * any(settings_differ(a.manifest, a.phase, b.phase) for a, b in both)


def ratios(group: Group) -> Iterator[Fact]:
    """The fastest system against each of the others."""
    sides, count = ranked(group), group.comparisons
    for other in sides[1:]:
        if own := [*_speed(sides[0], other, count), *_cpu(sides[0], other, count)]:
            unlike = _unlike([group], sides[0][0].phase.system, other[0].phase.system)
            yield in_turn(own[0], *unlike)
            yield from own[1:]


def one_run(sides: Iterable[Repeats]) -> Fact:
    """Names the systems that lack repeats, unless all do."""
    counts = [(name_of(side), len(side)) for side in sides]
    single = list(dict.fromkeys(name for name, count in counts if count == 1))
    return fact("no-interval", systems=single * any(name not in single for name, _ in counts))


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
        yield fact("thread-gain", at=most, fewest=counts[0], **_pair(many, few, THROUGHPUT, gain))
    if sweep.fills_database and (kept := mean(many, RATE_KEPT)) is not None:
        yield fact("rate-kept", at=most, system=name_of(many), share=kept)


def _ends(sweep: Sweep, system: str, figure: Figure) -> dict[str, object]:
    """Its lowest and its highest mean. Nothing if it has fewer than two."""
    means = sweep.means(system, figure)
    if len(rising := sorted(means, key=means.__getitem__)) < 2:
        return {}
    low, high = (figure.words(means[value]) for value in (rising[0], rising[-1]))
    where = {"low_at": sweep.at(rising[0]), "high_at": sweep.at(rising[-1])}
    return {"system": sweep.title_of(system), "low": low, "high": high, **where}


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
        elif len(sweep.systems) == 1 and (ends := _ends(sweep, system, THROUGHPUT)):
            yield fact("rate-range", **ends)
    rivals = _rivals(sweep) if sweep.key != "target" else []
    for pair in rivals:
        yield from _lead(sweep, *pair)
    is_by_size = sweep.key == "fieldlength" and sweep.fills_database
    for system in sweep.systems:
        if sweep.key == "threadcount":
            yield from _thread_trend(sweep, system)
        elif is_by_size and (ends := _ends(sweep, system, SPACE_OVERHEAD)):
            yield fact("overhead-range", **ends)
    sides = [side for group in sweep.points.values() for side in group.usable.values()]
    if not sides:
        yield fact("no-result")
    elif min(map(len, sides)) == 1:
        yield one_run(sides)
    else:
        yield fact("leads-are-clear") if rivals else fact("means", repeats="the")
    for pair in [] if rivals else _rivals(sweep):  # no sentence names a pair
        if _unlike(sweep.points.values(), *pair):
            yield fact("pair-not-alike", systems=list(map(sweep.title_of, pair)))
