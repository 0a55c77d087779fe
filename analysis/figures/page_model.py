"""Explains mdb_stat: which levels of LMDB's B-tree fit in memory, and what a lookup reads."""

import math
from dataclasses import dataclass
from itertools import accumulate

from ycsb_testbed.analysis.facts import Fact, fact
from ycsb_testbed.analysis.read.mdb_stat import MdbStat, Tree, tree_pages
from ycsb_testbed.model.layout import ACK_KEY_BYTES

# With LMDB's header, padding and pointer. Acks descend, so each split leaves a page half full.
_LEAF_BYTES_PER_ACK = 2 * (ACK_KEY_BYTES + 11)


@dataclass(frozen=True)
class Level:
    name: str
    """branch, leaf or overflow."""
    pages: int
    bytes: int
    fits: bool
    """Whether it fits in memory together with the levels above it."""


@dataclass(frozen=True)
class PageModel:
    database: str
    memory_bytes: int
    page_size: int
    branch: Level
    leaf: Level
    overflow: Level
    max_reads: int
    """Pages read from disk by a lookup, once the levels that fit are cached."""
    expected_reads: float
    """The mean when keys are chosen uniformly. Skewed access reads less."""

    @property
    def levels(self) -> tuple[Level, Level, Level]:
        return self.branch, self.leaf, self.overflow

    @property
    def as_fact(self) -> Fact:
        memory, reads = self.memory_bytes, self.max_reads
        if not reads:
            return fact("tree-fits", size=sum(level.bytes for level in self.levels), memory=memory)
        inside, outside = (
            [
                fact("pages", level=each.name, size=each.bytes)
                for each in self.levels
                if each.pages and each.fits == fits
            ]
            for fits in (True, False)
        )
        lookup = fact("lookup", several=reads > 1, reads=reads, mean=self.expected_reads)
        return fact("tree-exceeds", inside=inside, outside=outside, memory=memory, lookup=lookup)


def explain_pages(
    mdb_stat: MdbStat, memory_bytes: int, records: int | None, has_acks: bool = False
) -> PageModel | None:
    """Models the largest tree. `records` matters, since a store may keep more entries than that."""
    page_size, databases = mdb_stat.get("page_size"), mdb_stat.get("databases")
    if not page_size or not databases:
        return None
    name = max(databases, key=lambda name: tree_pages(databases[name]))
    tree, room = databases[name], memory_bytes / page_size
    pages = {
        "branch": tree["branch_pages"],
        "leaf": tree["leaf_pages"],
        "overflow": tree["overflow_pages"],
    }
    branch, leaf, overflow = (
        Level(kind, count, count * page_size, total <= room)
        for (kind, count), total in zip(pages.items(), accumulate(pages.values()), strict=True)
    )
    # Each tier is a number of pages, and how many of them one lookup touches.
    tiers = [(size, 1.0) for size in _branch_tiers(tree)]
    if leaf.pages:
        tiers.append((leaf.pages, 1.0))
    if overflow.pages:
        large_values = records or min(tree["entries"], overflow.pages) or 1
        tiers.append((overflow.pages, overflow.pages / large_values))
    while tiers and tiers[0][0] <= room:
        room -= tiers.pop(0)[0]
    # A few overflow pages that belong to no record must not round a one-page value up to two.
    max_reads = sum(max(math.ceil(touched - 0.05), 1) for _, touched in tiers)
    if has_acks and records and leaf.pages:  # no lookup touches the leaves that hold those
        of_acks = max(tree["entries"] - records, 0) * _LEAF_BYTES_PER_ACK // page_size
        if leaf.fits:
            room += of_acks
        else:
            tiers[-1 - bool(overflow.pages)] = (max(leaf.pages - of_acks, 1), 1.0)
    mean_reads = _misses(tiers, room)
    return PageModel(name, memory_bytes, page_size, branch, leaf, overflow, max_reads, mean_reads)


def _branch_tiers(tree: Tree) -> list[int]:
    """Branch pages at each depth, root first. Only their sum is known: fan-out is taken as even."""
    total, leaves = tree["branch_pages"], tree["leaf_pages"]
    if not total:
        return []
    fan_out = max((total + leaves - 1) / total, 2)
    heights = range(min(tree["depth"] - 1, 32), 1, -1)
    upper = [math.ceil(leaves / fan_out**height) for height in heights]
    return [size for size in (*upper, total - sum(upper)) if size > 0]


def _misses(tiers: list[tuple[int, float]], room: float) -> float:
    """The tiers that do not fit share the room that is left, as an LRU cache.

    Che's approximation: a page is cached if one of the last `age` lookups touched it.
    """
    low, high = 1e-9, 1e18
    for _ in range(60):
        age = math.sqrt(low * high)
        cached = sum(size * -math.expm1(-age * touched / size) for size, touched in tiers)
        low, high = (age, high) if cached < room else (low, age)
    return math.fsum(touched * math.exp(-low * touched / size) for size, touched in tiers)
