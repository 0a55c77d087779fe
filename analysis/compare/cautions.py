"""What must be said beside a comparison, in whichever form it is shown."""

from collections.abc import Iterable, Iterator, Sized
from statistics import fmean

from ycsb_testbed.analysis.compare.groups import Group, Repeats, ended_early, grouped, name_of
from ycsb_testbed.analysis.compare.sweeps import Sweep
from ycsb_testbed.analysis.facts import Fact, fact, in_turn
from ycsb_testbed.analysis.figures.catalog import READ_BYTES_PER_OP, Figure
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.target import kept_up, target_of
from ycsb_testbed.planning import compression, options_file
from ycsb_testbed.planning.caveats import caveats, read_ahead_users, uses_read_ahead
from ycsb_testbed.planning.uneven_settings import uneven_settings

_NOTABLE_READ_BYTES_PER_OP = 200  # a page in twenty operations
_SHORT_S, _MOST_DOUBTS = 3, 4


def _read_ahead_differs(compared: list[Measurement]) -> bool:
    """Where nobody set it, read-ahead still matters if the disk is read and only some use it."""
    uses = {uses_read_ahead(measured.manifest, measured.phase) for measured in compared}
    is_left_alone = all(measured.phase.settings.read_ahead_kb is None for measured in compared)
    summaries = [measured.summary for measured in compared]
    reads = [READ_BYTES_PER_OP(summary) or 0 for summary in summaries if summary.read_ahead_kb]
    matters = max(reads, default=0) >= _NOTABLE_READ_BYTES_PER_OP
    return is_left_alone and matters and False in uses and len(uses) > 1


def rivals_cautions(rivals: list[Measurement]) -> Iterator[Fact]:
    """Given a phase of each system. Planning words most of these, as it warns of them too."""
    manifest, phases = rivals[0].manifest, [measured.phase for measured in rivals]
    yield from (fact("uneven-setting", text=text) for text in uneven_settings(manifest, phases))
    if _read_ahead_differs(rivals):
        yield fact("read-ahead-differs", users=read_ahead_users(manifest, phases))
    for warnings in (options_file.warnings, compression.warnings):
        yield from (fact("caveat", text=text) for one in phases for text in warnings(manifest, one))


def set_up_cautions(groups: Iterable[Group]) -> list[Fact]:
    """Uneven settings and read-ahead, and the caveats of the systems. Each is said once."""
    found: list[Fact] = []
    for sides in (group.usable.values() for group in groups if group.usable):
        compared = [side[0] for side in sides]
        found += rivals_cautions(compared)
        if any(len({each.phase.load for each in side}) < len(side) for side in sides):
            found.append(fact("one-load"))
        phases = [measured.phase for measured in compared]
        texts = caveats(compared[0].manifest, phases, lambda caveat: not caveat.setting)
        found += [fact("caveat", text=text) for text in texts]
    return list({repr(each): each for each in found}.values())


def _share(chosen: Sized, repeats: Repeats) -> dict[str, int]:
    return {"count": len(chosen), "of": len(repeats), "repeated": len(repeats) > 1}


def missed(repeats: Repeats) -> Repeats:
    return [measured for measured in repeats if kept_up(measured) is False]


def _miss(repeats: Repeats) -> Fact:
    late = missed(repeats)
    rate = fmean(measured.summary.throughput_ops_s or 0 for measured in late)
    return fact("miss", rate=rate, target=target_of(late[0].phase), **_share(late, repeats))


def _paced(sides: Iterable[Repeats]) -> list[Repeats]:
    return [side for side in sides if kept_up(side[0]) is not None]


def pacing(sides: Iterable[Repeats]) -> Iterator[Fact]:
    """Which of a group's systems kept up with a target rate."""
    paced = _paced(sides)
    if late := [fact("missed", system=name_of(s), miss=_miss(s)) for s in paced if missed(s)]:
        yield fact("missed-target", misses=late)
    if held := [side for side in paced if not missed(side)]:
        systems, target = list(map(name_of, held)), target_of(held[0][0].phase)
        yield fact("kept-target", systems=systems, target=target, all_did=not late)


def _sweep_pacing(points: dict[str, Group]) -> Iterator[Fact]:
    """One caution for each system."""
    paced = [(at, side) for at, group in points.items() for side in _paced(group.usable.values())]
    for system, own in grouped(paced, lambda point: name_of(point[1])).items():
        said = []
        if held := [at for at, side in own if not missed(side)]:
            said.append(fact("kept-target-at", system=system, points=held))
        if late := [fact("miss-at", at=at, miss=_miss(side)) for at, side in own if missed(side)]:
            said.append(fact("missed-target-at", system=system, points=late))
        yield in_turn(*said)


def _doubts(group: Group) -> Iterator[Fact]:
    for side in group.systems.values():
        for verdict in ("invalid", "suspect"):
            if found := [each.summary for each in side if each.summary.verdict == verdict]:
                why = {"verdict": verdict, "reason": found[0].reasons[0], **_share(found, side)}
                yield fact("doubted", system=name_of(side), included=verdict == "suspect", **why)
    for side in group.usable.values():
        judged = [measured.summary.steadiness for measured in side]
        if fell := [steady for steady in judged if steady and steady.fell_at_s is not None]:
            rates = {"from_ops_s": fell[0].peak_ops_s, "to_ops_s": fell[0].final_ops_s}
            yield fact("rate-not-held", system=name_of(side), **rates, **_share(fell, side))


def _warnings(sides: Iterable[Repeats]) -> Iterator[Fact]:
    """Each once, with the systems that it concerns. Of a very short phase, only that is said."""
    phases = [measured for side in sides for measured in side]
    concerned: dict[str, dict[str, None]] = {}
    for measured in phases:
        if (measured.summary.runtime_s or 0) >= _SHORT_S:
            for warning in measured.summary.warnings:
                concerned.setdefault(warning, {})[measured.system.title] = None
    yield from (fact("warned", systems=list(own), text=text) for text, own in concerned.items())
    shortest_s = min((measured.summary.runtime_s or 0 for measured in phases), default=_SHORT_S)
    if shortest_s < _SHORT_S:
        is_warm = all(measured.phase.settings.warm_client for measured in phases)
        yield fact("short-phase", length_s=shortest_s, is_warm=is_warm)


def group_cautions(group: Group) -> list[Fact]:
    return [*set_up_cautions([group]), *pacing(group.usable.values())]


def answer_cautions(group: Group) -> list[Fact]:
    """For an answer that stands apart from its phases' verdicts and warnings."""
    sides = group.usable.values()
    unequal = [fact("unequal-work")] * ended_early(*sides)
    return [*group_cautions(group), *_doubts(group), *unequal, *_warnings(sides)]


def sweep_cautions(sweep: Sweep) -> list[Fact]:
    points = {sweep.at(value): group for value, group in sweep.points.items()}
    doubts = [fact("doubt-at", at=at, doubt=each) for at in points for each in _doubts(points[at])]
    if (more := len(doubts) - _MOST_DOUBTS) > 1:
        doubts[_MOST_DOUBTS:] = [fact("more-doubts", count=more)]
    of_set_up = set_up_cautions(points.values())
    return [*of_set_up, *doubts, *_sweep_pacing(points), *_warnings(sweep.systems.values())]


def figure_note(sides: Iterable[list[Measurement]], figure: Figure) -> str:
    """The caveats of one figure, to go under its chart: a chart can be passed on alone."""
    compared = [measured for side in sides for measured in side]
    if not compared:
        return ""
    phases = [measured.phase for measured in compared]
    return " ".join(
        caveats(compared[0].manifest, phases, lambda caveat: caveat.figure == figure.key)
    )
