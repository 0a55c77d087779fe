"""Puts the bottlenecks and episodes of a group's systems in sentences and cells."""

from collections import Counter
from collections.abc import Iterator

from ycsb_testbed.analysis.compare.difference import where_it_lies
from ycsb_testbed.analysis.compare.groups import Group, Repeats, grouped, ranked, typical
from ycsb_testbed.analysis.facts import fact
from ycsb_testbed.analysis.figures.accounts import Resource
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.judge.bottleneck import SHORTEST_S
from ycsb_testbed.analysis.wording.say import say
from ycsb_testbed.model.units import ABSENT


def _resources(repeats: list[PhaseSummary]) -> Counter[Resource]:
    return Counter(summary.bottleneck.resource for summary in repeats if summary.bottleneck)


def bottleneck_cell(repeats: list[PhaseSummary]) -> str:
    counts = _resources(repeats).most_common()
    if len(counts) == 1:
        return counts[0][0]
    return ", ".join(f"{count} {resource}" for resource, count in counts) or ABSENT


def episodes_cell(repeats: list[PhaseSummary]) -> str:
    """Of all the repeats together, with the commonest cause of each kind."""
    episodes = [each for summary in repeats for each in summary.episodes or []]
    said = []
    for kind, alike in grouped(episodes, lambda episode: episode.kind).items():
        ((cause, count),) = Counter(each.cause for each in alike).most_common(1)
        some = f"{count:,} " * (count < len(alike))
        said.append(f"{len(alike):,} {kind}{'s' * (len(alike) > 1)} ({some}{cause})")
    return ", ".join(said) or ABSENT


def limit_of(repeats: Repeats, name: str) -> Iterator[str]:
    """With the evidence of the repeat that the charts show."""
    shown = typical(repeats)
    if (found := shown.summary.bottleneck) and shown.length_s >= SHORTEST_S:
        alike = _resources([measured.summary for measured in repeats])[found.resource]
        share = f" in {alike} of {len(repeats)} repeats" * (alike < len(repeats))
        limit = say(fact(f"limited-by-{found.resource}"))
        yield f"{name} {limit}{share}. {say(found.evidence)}"


def why(group: Group) -> Iterator[str]:
    """The slowest system comes first, since it has the most to explain."""
    sides = ranked(group)
    for side in reversed(sides):
        name = side[0].system.title
        if lies := where_it_lies(sides[0], side, name, group.comparisons):
            yield " ".join(map(say, lies))
        yield from limit_of(side, name)
