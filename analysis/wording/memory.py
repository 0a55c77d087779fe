"""Says whether the data outgrew memory, and what that did to reads."""

from ycsb_testbed.analysis.compare.groups import Group, Repeats, label_of, mean
from ycsb_testbed.analysis.figures.catalog import (
    DISK_BYTES,
    DISK_READS_PER_OP,
    READ_BYTES_PER_OP,
    Figure,
)
from ycsb_testbed.analysis.wording.layout import Table, row_of
from ycsb_testbed.model.units import ABSENT, format_bytes, format_number
from ycsb_testbed.planning.caveats import uses_read_ahead

_LEAST_READS_PER_OP, _PAGE = 0.05, 4096


def _memory_of(repeats: Repeats) -> int:
    return (repeats[0].memory_bytes or 0) * len(repeats[0].servers)


def _data_over_memory(repeats: Repeats) -> float:
    return (mean(repeats, DISK_BYTES) or 0) / _memory_of(repeats)


def _sized_sides(group: Group) -> list[Repeats]:
    return [side for side in group.usable.values() if mean(side, DISK_BYTES) and _memory_of(side)]


def _read_the_disk(repeats: Repeats) -> bool | None:
    """The device counts everyone's reads, so the server's own bytes must bear them out."""
    reads, read_bytes = mean(repeats, DISK_READS_PER_OP), mean(repeats, READ_BYTES_PER_OP)
    if read_bytes is None:
        return None
    return min(1 if reads is None else reads, read_bytes / _PAGE) >= _LEAST_READS_PER_OP


def _regime(repeats: Repeats) -> str:
    times = _data_over_memory(repeats)
    reads, read_bytes = mean(repeats, DISK_READS_PER_OP), mean(repeats, READ_BYTES_PER_OP)
    name = repeats[0].system.title
    fit = f"was {format_number(times)} times its memory" if times > 1 else "fitted in memory"
    size = f"The data of {name} {fit}"
    if read_bytes is None:
        return f"{size}, and its disk reads are unknown."
    cost = f"{format_bytes(read_bytes)}" if reads is None else f"{format_number(reads)} disk reads"
    if _read_the_disk(repeats):
        conjunction = "and" if times > 1 else "yet"
        return f"{size}, {conjunction} reads went to the disk: {cost} per operation."
    if times > 1:
        little = f"{format_bytes(read_bytes)} per operation"
        lesson = "this run does not show that regime"
        return f"{size}, yet it hardly read the disk ({little}): {lesson}."
    return f"{size}, and it hardly read the disk."


def regime_sentences(group: Group) -> list[str]:
    sides = _sized_sides(group) if group.kind.follows_mix else []
    if sides and all(_data_over_memory(s) <= 1 and _read_the_disk(s) is False for s in sides):
        lesson = "this says nothing of larger data"
        return [f"The data fitted in memory and the disk was hardly read, so {lesson}."]
    return list(map(_regime, sides))


def _memory_words(repeats: Repeats) -> str:
    return format_bytes(_memory_of(repeats)) + (" limit" if repeats[0].phase.memory else " in all")


def _read_ahead(repeats: Repeats) -> str:
    first = repeats[0]
    size, is_used = first.summary.read_ahead_kb, uses_read_ahead(first.manifest, first.phase)
    if is_used is False:
        return "off in the engine"
    if size is None:
        return ABSENT
    return f"{size} KiB" if is_used else f"{size} KiB, if it uses it"


def regime_table(group: Group) -> Table:
    sides = _sized_sides(group)

    def row(figure: Figure) -> list[str]:
        return row_of(figure.label, [mean(side, figure) for side in sides], figure.words)

    rows = [
        ["Memory", *map(_memory_words, sides)],
        row(DISK_BYTES),
        ["Data over memory", *(format_number(_data_over_memory(side)) for side in sides)],
        row(DISK_READS_PER_OP),
        row(READ_BYTES_PER_OP),
        ["Read-ahead", *map(_read_ahead, sides)],
    ]
    return Table("", ["", *map(label_of, sides)], rows)
