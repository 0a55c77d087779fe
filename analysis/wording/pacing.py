"""Whether systems kept up with a target rate, and what follows for their figures."""

import statistics
from collections.abc import Iterable, Iterator, Mapping, Sized

from ycsb_testbed.analysis.compare.groups import Group, Repeats
from ycsb_testbed.analysis.figures.target import kept_up, target_of
from ycsb_testbed.model.units import ABSENT, format_number
from ycsb_testbed.model.wording import listed

_BACKLOG = (
    "After a miss, intended latency measures a backlog, which grows for as long as the system "
    "is behind. To compare latencies, lower the target."
)
_NO_TOP_SPEED = "so that throughput is the target's and not a top speed."


def missed(repeats: Repeats) -> Repeats:
    return [measured for measured in repeats if kept_up(measured) is False]


def kept_up_cell(repeats: Repeats) -> str:
    answers = [kept_up(measured) for measured in repeats]
    if not answers or None in answers:
        return ABSENT
    if len(set(answers)) > 1:
        return f"in {answers.count(True)} of {len(answers)}"
    return "yes" if answers[0] else "no"


def in_repeats(chosen: Sized, repeats: Repeats) -> str:
    return f" in {len(chosen)} of {len(repeats)} repeats" if len(repeats) > 1 else ""


def _miss(repeats: Repeats) -> str:
    late = missed(repeats)
    rate = statistics.fmean(measured.summary.throughput_ops_s or 0 for measured in late)
    return f"{format_number(rate)} of {target_of(late[0].phase):,} ops/s{in_repeats(late, repeats)}"


def _is_paced(repeats: Repeats) -> bool:
    return kept_up(repeats[0]) is not None


def pacing(sides: Iterable[Repeats]) -> Iterator[str]:
    """For the systems of one group."""
    paced = list(filter(_is_paced, sides))
    late = [side for side in paced if missed(side)]
    held = [side[0] for side in paced if not missed(side)]
    if late:
        misses = [f"{s[0].system.title} missed the target rate: it did {_miss(s)}." for s in late]
        yield " ".join([*misses, _BACKLOG])
    if held:
        titles = listed(measured.system.title for measured in held)
        target = f"the target of {target_of(held[0].phase):,} ops/s in all"
        advice = "" if late else " Compare the latencies."
        yield f"{titles} kept up with {target}, {_NO_TOP_SPEED}{advice}"


def sweep_pacing(points: Mapping[str, Group]) -> Iterator[str]:
    """One caution for each system. The points go by words that can follow "at"."""
    by_system: dict[str, dict[str, Repeats]] = {}
    for where, group in points.items():
        for side in filter(_is_paced, group.usable.values()):
            by_system.setdefault(side[0].system.title, {})[where] = side
    for title, sides in by_system.items():
        sentences = []
        if held := [where for where, side in sides.items() if not missed(side)]:
            kept = f"{title} kept up with the target rate at {listed(held)}"
            sentences.append(f"{kept}, {_NO_TOP_SPEED}")
        if late := [f"{where} ({_miss(side)})" for where, side in sides.items() if missed(side)]:
            sentences.append(f"{title} missed the target rate at {listed(late)}. {_BACKLOG}")
        yield " ".join(sentences)
