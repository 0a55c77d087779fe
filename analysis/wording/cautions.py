"""What must be said beside a comparison, in whichever form it is shown."""

from collections.abc import Iterable

from ycsb_testbed.analysis.compare.groups import Group
from ycsb_testbed.analysis.figures.catalog import READ_BYTES_PER_OP, Figure
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.wording.pacing import pacing
from ycsb_testbed.planning import compression, options_file
from ycsb_testbed.planning.caveats import caveats, read_ahead_users, uses_read_ahead
from ycsb_testbed.planning.uneven_settings import uneven_settings

_NOTABLE_READ_BYTES_PER_OP = 200  # a page in twenty operations
_ONE_LOAD = (
    "Repeats here share one load, so their spread and intervals leave out how much loads differ."
)


def _read_ahead(compared: list[Measurement]) -> list[str]:
    """Where nobody set it, read-ahead still matters if the disk is read and only some use it."""
    manifest, phases = compared[0].manifest, [measured.phase for measured in compared]
    uses = {uses_read_ahead(manifest, phase) for phase in phases}
    is_left_alone = all(phase.settings.read_ahead_kb is None for phase in phases)
    summaries = [measured.summary for measured in compared]
    reads = [READ_BYTES_PER_OP(summary) or 0 for summary in summaries if summary.read_ahead_kb]
    matters = max(reads, default=0) >= _NOTABLE_READ_BYTES_PER_OP
    if is_left_alone and matters and False in uses and len(uses) > 1:
        return [f"The disk was read, and read-ahead differs. {read_ahead_users(manifest, phases)}"]
    return []


def rivals_cautions(rivals: list[Measurement]) -> list[str]:
    """Uneven settings, read-ahead and compression, given a phase of each system."""
    manifest, phases = rivals[0].manifest, [measured.phase for measured in rivals]
    found = [*uneven_settings(manifest, phases), *_read_ahead(rivals)]
    found += [one for phase in phases for one in options_file.warnings(manifest, phase)]
    return found + [one for phase in phases for one in compression.warnings(manifest, phase)]


def set_up_cautions(groups: Iterable[Group]) -> list[str]:
    """Uneven settings and read-ahead, and the caveats of the systems. Each is said once."""
    found: list[str] = []
    for group in groups:
        sides = group.usable.values()
        if compared := [side[0] for side in sides]:
            manifest, phases = compared[0].manifest, [measured.phase for measured in compared]
            found += rivals_cautions(compared)
            if any(len({each.phase.load for each in side}) < len(side) for side in sides):
                found.append(_ONE_LOAD)
            found += caveats(manifest, phases, lambda caveat: not caveat.setting)
    return list(dict.fromkeys(found))


def group_cautions(group: Group) -> list[str]:
    return [*set_up_cautions([group]), *pacing(group.usable.values())]


def figure_note(sides: Iterable[list[Measurement]], figure: Figure) -> str:
    """The caveats of one figure, to go under its chart: a chart can be passed on alone."""
    compared = [measured for side in sides for measured in side]
    if not compared:
        return ""
    phases = [measured.phase for measured in compared]
    return " ".join(
        caveats(compared[0].manifest, phases, lambda caveat: caveat.figure == figure.key)
    )
