"""What must be said beside a comparison, in whichever form it is shown."""

from collections.abc import Iterable, Iterator
from statistics import fmean

from ycsb_testbed.analysis.compare.groups import Group, Repeats, ended_early, mean, name_of, ranked
from ycsb_testbed.analysis.compare.memory import regime_cautions
from ycsb_testbed.analysis.compare.sweeps import Sweep
from ycsb_testbed.analysis.facts import Fact, fact
from ycsb_testbed.analysis.figures.catalog import READ_BYTES_PER_OP, UNTIL_SETTLED, Figure
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.target import kept_up, target_of
from ycsb_testbed.analysis.unknowns import all_known
from ycsb_testbed.planning import compression, options_file
from ycsb_testbed.planning.caveats import caveats, read_ahead_users, uses_read_ahead
from ycsb_testbed.planning.uneven_settings import uneven_keys, uneven_settings

_NOTABLE_READ_BYTES_PER_OP = 200  # a page in twenty operations
_SHORT_S, _NOTABLY_SOONER = 3, 1.1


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


def missed(repeats: Repeats) -> Repeats:
    return [measured for measured in repeats if kept_up(measured) is False]


def _miss(repeats: Repeats) -> Fact:
    late = missed(repeats)
    rate = fmean(measured.summary.throughput_ops_s or 0 for measured in late)
    share = {"count": len(late), "of": len(repeats), "repeated": len(repeats) > 1}
    return fact("miss", rate=rate, target=target_of(late[0].phase), **share)


def _paced(sides: Iterable[Repeats]) -> list[Repeats]:
    return [side for side in sides if kept_up(side[0]) is not None]


def pacing(sides: Iterable[Repeats]) -> Iterator[Fact]:
    """Which of a group's systems kept up with a target rate."""
    paced = _paced(sides)
    if late := [fact("missed", system=name_of(s), miss=_miss(s)) for s in paced if missed(s)]:
        yield fact("missed-target", misses=late, systems=[each.numbers["system"] for each in late])
    if held := [side for side in paced if not missed(side)]:
        systems, target = list(map(name_of, held)), target_of(held[0][0].phase)
        yield fact("kept-target", systems=systems, target=target, all_did=not late)


def _sweep_pacing(groups: Iterable[Group]) -> Iterator[Fact]:
    paced = _paced(side for group in groups for side in group.usable.values())
    if late := dict.fromkeys(name_of(side) for side in paced if missed(side)):
        yield fact("missed-a-target", systems=list(late))
    if not all(map(missed, paced)):
        yield fact("kept-a-target")


def unlike_settings(rivals: list[Measurement]) -> list[Fact]:
    """Sums up the cautions on uneven settings, given a phase of each system."""
    keys = uneven_keys(rivals[0].manifest, [measured.phase for measured in rivals])
    return [fact("settings-differ", keys=keys)] if keys else []


def _settled_sooner(group: Group) -> Iterator[Fact]:
    """Whether the work that was left when YCSB ended changes who loaded fastest."""
    sides = ranked(group)
    times_s = all_known(mean(side, UNTIL_SETTLED) for side in sides)
    if times_s and times_s[0] > _NOTABLY_SOONER * min(times_s) and not ended_early(*sides):
        names = {"system": name_of(sides[times_s.index(min(times_s))]), "first": name_of(sides[0])}
        yield fact("settled-sooner", **names, its_s=min(times_s), of_first=times_s[0])


def _of_the_measuring(groups: list[Group]) -> Iterator[Fact]:
    for group in groups:
        rivals = [side[0] for side in group.usable.values()]
        yield from unlike_settings(rivals) if rivals[1:] else ()
        if rivals[1:] and min(map(len, group.usable.values())) == 1:
            yield fact("no-interval")
    phases = [each for group in groups for side in group.usable.values() for each in side]
    shortest_s = min((measured.summary.runtime_s or 0 for measured in phases), default=_SHORT_S)
    if shortest_s < _SHORT_S:
        is_warm = all(measured.phase.settings.warm_client for measured in phases)
        yield fact("short-phase", length_s=shortest_s, is_warm=is_warm)


def group_cautions(group: Group) -> list[Fact]:
    return [*set_up_cautions([group]), *pacing(group.usable.values())]


def answer_cautions(group: Group) -> list[Fact]:
    """With those that the JSON summary leaves to its readers, who have the figures."""
    unequal = [fact("unequal-work")] * ended_early(*group.usable.values())
    of_kind = _settled_sooner(group) if group.kind.fills_database else regime_cautions(group)
    return [*group_cautions(group), *unequal, *of_kind, *_of_the_measuring([group])]


def sweep_cautions(sweep: Sweep) -> list[Fact]:
    points = list(sweep.points.values())
    return [*set_up_cautions(points), *_sweep_pacing(points), *_of_the_measuring(points)]


def figure_note(sides: Iterable[list[Measurement]], figure: Figure) -> str:
    """The caveats of one figure, to go under its chart: a chart can be passed on alone."""
    compared = [measured for side in sides for measured in side]
    if not compared:
        return ""
    phases = [measured.phase for measured in compared]
    return " ".join(
        caveats(compared[0].manifest, phases, lambda caveat: caveat.figure == figure.key)
    )
