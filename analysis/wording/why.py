"""Puts the bottlenecks and episodes of a group's systems in sentences and cells."""

from collections import Counter
from collections.abc import Iterator

from ycsb_testbed.analysis.compare.difference import where_it_lies
from ycsb_testbed.analysis.compare.groups import Group, Repeats, ranked, typical
from ycsb_testbed.analysis.figures.accounts import Cause, EpisodeKind, Resource
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.judge.bottleneck import SHORTEST_S
from ycsb_testbed.analysis.wording.say import say
from ycsb_testbed.model.quantities import format_duration
from ycsb_testbed.model.units import ABSENT
from ycsb_testbed.model.wording import listed

_LIMITS: dict[Resource, str] = {
    "target-rate": "was limited by its target rate",
    "client-cpu": "was limited by the client's CPU",
    "server-cpu": "was limited by the server's CPU",
    "shared-cpu": "was limited by the CPUs that it shared",
    "disk-read": "was limited by disk reads",
    "disk-write": "was limited by disk writes",
    "network": "was limited by the network",
    "waiting": "was limited by locks, sleeps or round trips",
    "unknown": "had no clear bottleneck",
}
_CAUSES: dict[Cause, str] = {
    "write-stall": "from the engine holding writers back",
    "compaction": "from background work",
    "disk-wait": "from waiting for the disk",
    "memory": "from a lack of memory",
    "cpu-taken": "from losing the CPU",
    "server-paused": "from a pause of the server",
    "client-paused": "from a pause of the client",
    "unknown": "of unknown cause",
}
_TOLD: tuple[EpisodeKind, ...] = ("fall", "stall")


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _resources(repeats: list[PhaseSummary]) -> Counter[Resource]:
    return Counter(summary.bottleneck.resource for summary in repeats if summary.bottleneck)


def bottleneck_cell(repeats: list[PhaseSummary]) -> str:
    counts = _resources(repeats).most_common()
    if len(counts) == 1:
        return counts[0][0]
    return ", ".join(f"{count} {resource}" for resource, count in counts) or ABSENT


def episodes_cell(repeats: list[PhaseSummary]) -> str:
    """Of all the repeats together."""
    kinds = Counter(each.kind for summary in repeats for each in summary.episodes or [])
    return ", ".join(_counted(count, kind) for kind, count in kinds.most_common()) or ABSENT


def limit_of(repeats: Repeats, name: str) -> Iterator[str]:
    """With the evidence of the repeat that the charts show."""
    shown = typical(repeats)
    if (found := shown.summary.bottleneck) and shown.length_s >= SHORTEST_S:
        alike = _resources([measured.summary for measured in repeats])[found.resource]
        share = f" in {alike} of {len(repeats)} repeats" * (alike < len(repeats))
        yield f"{name} {_LIMITS[found.resource]}{share}. {say(found.evidence)}"


def _episodes(repeats: Repeats, name: str) -> Iterator[str]:
    shown = typical(repeats)
    which = f" in repeat {shown.phase.repeat}" * (len(repeats) > 1)
    for kind in _TOLD:
        if not (alike := [each for each in shown.summary.episodes or [] if each.kind == kind]):
            continue
        longest = max(alike, key=lambda each: each.length_s)
        when = f"began at {longest.start_s:,.0f} s and lasted {longest.length_s:,.0f} s"
        if len(alike) == 1:
            story = f"a {kind} {_CAUSES[longest.cause]}{which}. It {when}"
        else:
            by_cause = Counter(each.cause for each in alike).most_common()
            causes = listed(f"{count:,} {_CAUSES[cause]}" for cause, count in by_cause)
            in_all_s = sum(each.length_s for each in alike)
            in_all = f", {format_duration(in_all_s)} in all" * (kind == "stall")
            story = f"{_counted(len(alike), kind)}{which}{in_all}: {causes}. The longest {when}"
        yield f"{name} had {story}. {say(longest.evidence)}"


def why(group: Group) -> Iterator[str]:
    """The slowest system comes first, since it has the most to explain."""
    sides = ranked(group)
    for side in reversed(sides):
        name = side[0].system.title
        if lies := where_it_lies(sides[0], side, name, group.comparisons):
            yield " ".join(map(say, lies))
        yield from limit_of(side, name)
        yield from _episodes(side, name)
