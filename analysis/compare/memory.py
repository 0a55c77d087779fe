"""Finds whether the data outgrew memory, and what that did to reads."""

from ycsb_testbed.analysis.compare.groups import Group, Repeats, mean, name_of
from ycsb_testbed.analysis.facts import Fact, fact
from ycsb_testbed.analysis.figures.catalog import (
    DISK_BYTES,
    DISK_READS_PER_OP,
    READ_BYTES_PER_OP,
)

_LEAST_READS_PER_OP, _PAGE = 0.05, 4096


def memory_of(repeats: Repeats) -> int:
    return (repeats[0].memory_bytes or 0) * len(repeats[0].servers)


def data_over_memory(repeats: Repeats) -> float:
    return (mean(repeats, DISK_BYTES) or 0) / memory_of(repeats)


def sized_sides(group: Group) -> list[Repeats]:
    return [side for side in group.usable.values() if mean(side, DISK_BYTES) and memory_of(side)]


def _hardly_read(repeats: Repeats) -> bool:
    reads, read_bytes = mean(repeats, DISK_READS_PER_OP), mean(repeats, READ_BYTES_PER_OP)
    if read_bytes is None:
        return False
    # The device counts everyone's reads, so the server's own bytes must bear them out.
    return min(1 if reads is None else reads, read_bytes / _PAGE) < _LEAST_READS_PER_OP


def regime_cautions(group: Group) -> list[Fact]:
    sides = sized_sides(group) if group.kind.follows_mix else []
    cached = list(filter(_hardly_read, sides))
    if larger := [name_of(side) for side in cached if data_over_memory(side) > 1]:
        return [fact("hardly-read", systems=larger)]
    return [fact("all-in-memory")] if sides and cached == sides else []
