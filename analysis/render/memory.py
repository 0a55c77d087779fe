"""Tells whether the data outgrew memory, what that did to reads, and what LMDB's pages predict."""

from collections.abc import Iterator

from ycsb_testbed.analysis.compare.groups import Group, Repeats, mean
from ycsb_testbed.analysis.figures.page_model import Level, PageModel, explain_pages
from ycsb_testbed.analysis.figures.table import (
    DISK_BYTES,
    DISK_READS_PER_OP,
    READ_BYTES_PER_OP,
    Figure,
)
from ycsb_testbed.analysis.render.document import Block, Section, label_of
from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.analysis.wording.memory import (
    data_over_memory,
    memory_of,
    regime_sentences,
    sized_sides,
)
from ycsb_testbed.analysis.wording.say import say
from ycsb_testbed.model.units import ABSENT, format_bytes, format_number
from ycsb_testbed.planning.caveats import read_ahead_users, uses_read_ahead


def _memory_words(repeats: Repeats) -> str:
    return format_bytes(memory_of(repeats)) + (" limit" if repeats[0].phase.memory else " in all")


def _read_ahead(repeats: Repeats) -> str:
    first = repeats[0]
    size, is_used = first.summary.read_ahead_kb, uses_read_ahead(first.manifest, first.phase)
    if is_used is False:
        return "off in the engine"
    if size is None:
        return ABSENT
    return f"{size} KiB" if is_used else f"{size} KiB, if it uses it"


def regime(group: Group) -> Iterator[Block]:
    if not (sentences := regime_sentences(group)):
        return
    sides = sized_sides(group)

    def row(figure: Figure) -> list[str]:
        means = [mean(side, figure) for side in sides]
        return [figure.label, *(ABSENT if each is None else figure.words(each) for each in means)]

    rows = [
        ["Memory", *map(_memory_words, sides)],
        row(DISK_BYTES),
        ["Data over memory", *(format_number(data_over_memory(side)) for side in sides)],
        row(DISK_READS_PER_OP),
        row(READ_BYTES_PER_OP),
        ["Read-ahead", *map(_read_ahead, sides)],
    ]
    table = Table("", ["", *map(label_of, sides)], rows)
    yield Section("Data against memory", [" ".join(sentences), table])


def _against_prediction(group: Group, repeats: Repeats, model: PageModel) -> Iterator[Block]:
    first, measured = repeats[0], mean(repeats, DISK_READS_PER_OP)
    if not group.kind.follows_mix or measured is None:
        return
    headings = ["Disk reads", "Predicted, at most", "Predicted, uniform keys", "Measured"]
    reads = [str(model.max_reads), format_number(model.expected_reads), format_number(measured)]
    yield Table("", headings, [["Per operation", *reads]])
    keys = group.workload.get("requestdistribution")
    read_ahead = read_ahead_users(first.manifest, [first.phase])
    yield (
        f"This run chose keys by the {keys} distribution. Skewed keys read less than predicted. "
        "Scans, updates, a cache that is still cold, and read-ahead that evicts useful pages "
        f"all read more. {read_ahead}"
    )


def _level_row(level: Level) -> list[str]:
    fits = "yes" if level.fits else "no"
    return [level.name.capitalize(), f"{level.pages:,}", format_bytes(level.bytes), fits]


def pages(group: Group) -> Iterator[Block]:
    for repeats in group.usable.values():
        first, nodes = repeats[0], len(repeats[0].servers)
        stat, memory = first.summary.mdb_stat, first.memory_bytes
        # How records are spread over several nodes is unknown, so the tree's own count is used.
        records = first.phase.records if nodes == 1 else None
        if not (stat and memory and (model := explain_pages(stat, memory, records))):
            continue
        rows = [_level_row(level) for level in model.levels if level.pages]
        blocks: list[Block] = ["On the first data node: " * (nodes > 1) + say(model.as_fact)]
        blocks.append(Table("", ["Pages", "Count", "Size", "Fit, with those above"], rows))
        blocks += _against_prediction(group, repeats, model)
        yield Section(f"mdb_stat of {first.system.title}, explained", blocks)
