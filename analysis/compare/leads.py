"""Who won a group or a sweep, and what held the others back, as the clauses of two sentences."""

import itertools
from collections import Counter
from collections.abc import Iterator

from ycsb_testbed.analysis.compare.difference import higher_costs
from ycsb_testbed.analysis.compare.groups import (
    Group,
    Repeats,
    grouped,
    name_of,
    ranked,
    ratio,
    typical,
)
from ycsb_testbed.analysis.compare.ratios import is_faster, ranking
from ycsb_testbed.analysis.compare.sweeps import Sweep
from ycsb_testbed.analysis.facts import Fact, fact
from ycsb_testbed.analysis.figures.accounts import Resource
from ycsb_testbed.analysis.figures.target import kept_up, target_of

_IN_PERCENT_UNDER = 1.5  # a larger lead is told as a factor
_NOTABLY_HELD, _FEWEST_SPIKES = 0.25, 3


def first_of_each_kind(groups: list[Group]) -> list[Group]:
    return [alike[0] for alike in grouped(groups, lambda group: group.kind).values()]


def _winner(group: Group, comparisons: int) -> str | None:
    first, *others = ranked(group)
    is_ahead = all(is_faster(first, other, comparisons) for other in others)
    return name_of(first) if is_ahead else None


def _lead(group: Group) -> Fact:
    standings = ranking(group)
    first, second = standings[0].repeats, standings[1].repeats
    leaders = [each.repeats for each in standings if each.rank == 1]
    who = {"systems": list(map(name_of, leaders)), "is_load": group.kind.fills_database}
    if all(kept_up(measured) for side in leaders for measured in side):
        return fact("paced-lead", **who, target=target_of(group.phase), several=len(leaders) > 1)
    speed = ratio(first, second, comparisons=group.comparisons)
    if not speed or len(leaders) > 2:
        return fact("tie", **who, gains=None)
    gains = speed.interval and [end - 1 for end in speed.interval]
    if len(leaders) == 2:
        return fact("tie", **who, gains=gains, first=name_of(first))
    by = fact("times-as-fast", ratio=speed.value, second=name_of(second), interval=speed.interval)
    if speed.value < _IN_PERCENT_UNDER:
        by = fact("faster-by", gain=speed.value - 1, second=name_of(second), gains=gains)
    return fact("won", **who, by=by, of_many=len(standings) > 2)


def who_won(groups: list[Group]) -> list[Fact]:
    """Runs come first among the groups."""
    contests = [group for group in groups if len(group.usable) > 1]
    if len({group.kind for group in contests}) < len(contests):
        wins = Counter(_winner(group, group.comparisons) for group in contests)
        each = [fact("wins", system=name, count=n) for name, n in wins.most_common() if name]
        each += [fact("draws", count=wins[None])] * (None in wins)
        return [fact("tally", count=len(contests), each=each)]
    said = list(map(_lead, contests[:1]))
    if contests[1:]:
        of_run, winner = (_winner(group, group.comparisons) for group in contests)
        won = fact("won-the-load", system=winner, too=winner == of_run)
        said.append(won if winner else fact("load-undecided"))
    return said


def who_won_where(sweep: Sweep) -> list[Fact]:
    points = {at: group for at, group in sweep.points.items() if len(group.usable) > 1}
    comparisons = sum(group.comparisons for group in points.values())
    winners = {at: _winner(group, comparisons) for at, group in points.items()}
    each = [
        fact("fastest-at", system=winner, at=sweep.at(*stretch))
        for winner, stretch in itertools.groupby(winners, winners.get)
    ]
    return [fact("listed", parts=each)] if each else []


def _bottleneck(side: Repeats) -> Resource | None:
    """That of most of its repeats."""
    found = Counter(limit.resource for each in side if (limit := each.summary.bottleneck))
    del found["unknown"]
    return next((resource for resource in found if 2 * found[resource] > len(side)), None)


def _held_back(group: Group) -> dict[str, object]:
    """Of the fastest system that lost, or else of the first. Nothing if no cause shows."""
    standings = ranking(group)
    side = next((each for each in standings if each.rank > 1), standings[0]).repeats
    resource, summary = _bottleneck(side), typical(side).summary
    costs = higher_costs(standings[0].repeats, side)
    costs = [each for each in costs if not resource or resource in each.numbers["resources"]]
    held_s = summary.engine.write_stall_s if summary.engine else None
    held = (held_s or 0) / (summary.runtime_s or 1)
    is_news = resource not in (None, "target-rate", "write-stall")
    parts = [fact(f"limited-by-{resource}")] * is_news
    if held >= _NOTABLY_HELD:
        parts.append(fact("was-held-back", share=min(held, 1), limited=resource == "write-stall"))
    elif costs:
        parts.append(fact("cost-more", **costs[0].numbers))
    return {"system": name_of(side), "parts": parts} if parts else {}


def _worst_episodes(groups: list[Group]) -> Iterator[Fact]:
    """Stalls and falls before spikes, and of those the ones that lasted longest in all."""
    found = []
    for group in groups:
        for shown in map(typical, group.usable.values()):
            limit = _bottleneck([shown])  # the episodes that it caused are no news
            episodes = [each for each in shown.summary.episodes or [] if each.cause != str(limit)]
            for kind, alike in grouped(episodes, lambda episode: episode.kind).items():
                causes = Counter(each.cause for each in alike)
                del causes["unknown"]
                if kind != "spike" or causes.total() >= _FEWEST_SPIKES:
                    cause, explained = (causes.most_common(1) or [("unknown", len(alike))])[0]
                    said = fact(
                        "had-episodes",
                        system=shown.system.title,
                        phase=shown.phase.kind,
                        count=len(alike),
                        what="latency " * (kind == "spike") + kind + "s" * (len(alike) > 1),
                        some=explained * (explained < len(alike)),
                        cause=fact(f"from-{cause}"),
                    )
                    found.append((kind != "spike", sum(each.length_s for each in alike), said))
    if found:
        yield max(found, key=lambda each: each[:2])[2]


def why_they_lost(groups: list[Group]) -> list[Fact]:
    """Of the first run and the first load."""
    groups = [group for group in groups if group.usable]
    firsts = first_of_each_kind(groups)
    said: list[Fact] = []
    for group in firsts:
        if found := _held_back(group):
            is_one_of_many = len(groups) > len(firsts)
            place = f"\u201c{group.title}\u201d" if is_one_of_many else f"the {group.phase.kind}"
            again = any(each.numbers["system"] == found["system"] for each in said)
            said.append(fact("held-back", **found, again=again, place=place * (len(groups) > 1)))
    return [*said, *_worst_episodes(firsts)]
