"""Whether the data was larger than memory, what that did to reads, and what LMDB's pages predict."""

from collections.abc import Iterator

from ycsb_testbed.analysis.groups import Group, Repeats, mean
from ycsb_testbed.analysis.page_model import explain_pages
from ycsb_testbed.analysis.report.document import Block, Section, label_of
from ycsb_testbed.analysis.tables import Table
from ycsb_testbed.analysis.units import ABSENT, format_bytes, format_number
from ycsb_testbed.caveats import read_ahead_users, uses_read_ahead

_LEAST_READS_PER_OP, _PAGE = 0.05, 4096


def _memory(repeats: Repeats) -> int:
    return (repeats[0].memory_bytes or 0) * len(repeats[0].servers)


def _sized(group: Group) -> list[Repeats]:
    return [side for side in group.usable.values() if mean(side, "disk_bytes") and _memory(side)]


def _regime(repeats: Repeats) -> str:
    times = (mean(repeats, "disk_bytes") or 0) / _memory(repeats)
    reads, read_bytes = mean(repeats, "disk_reads_per_op"), mean(repeats, "read_bytes_per_op")
    name = repeats[0].system.title
    size = f"The data of {name} " + (
        f"was {format_number(times)} times its memory" if times > 1 else "fitted in memory"
    )
    if read_bytes is None:
        return f"{size}, and its disk reads are unknown."
    cost = f"{format_bytes(read_bytes)}" if reads is None else f"{format_number(reads)} disk reads"
    # The device counts everyone's reads, so the server's own bytes must bear them out.
    if min(1 if reads is None else reads, read_bytes / _PAGE) >= _LEAST_READS_PER_OP:
        return f"{size}, {'and' if times > 1 else 'yet'} reads went to the disk: {cost} per operation."
    if times > 1:
        little = f"{format_bytes(read_bytes)} per operation"
        return f"{size}, yet it hardly read the disk ({little}): this run does not show that regime."
    return f"{size}, and it hardly read the disk."


def regime_sentences(group: Group) -> list[str]:
    sides = _sized(group) if group.phase.kind == "run" else []
    sentences = list(map(_regime, sides))
    if sentences and all(sentence.endswith("fitted in memory, and it hardly read the disk.") for sentence in sentences):
        return ["The data fitted in memory and the disk was hardly read, so this says nothing of larger data."]
    return sentences


def _read_ahead(repeats: Repeats) -> str:
    first = repeats[0]
    size, is_used = first.summary["read_ahead_kb"], uses_read_ahead(first.manifest, first.phase)
    if is_used is False:
        return "off in the engine"
    if size is None:
        return ABSENT
    return f"{size} KiB" if is_used else f"{size} KiB, if it uses it"


def regime(group: Group) -> Iterator[Block]:
    if not (sentences := regime_sentences(group)):
        return
    sides = _sized(group)
    rows = [
        ["Memory", *(format_bytes(_memory(s)) + (" limit" if s[0].phase.memory else " in all") for s in sides)],
        ["Data on disk", *(format_bytes(mean(side, "disk_bytes")) for side in sides)],
        ["Data over memory", *(format_number((mean(side, "disk_bytes") or 0) / _memory(side)) for side in sides)],
        ["Disk reads per operation", *(format_number(mean(side, "disk_reads_per_op")) for side in sides)],
        ["Bytes read per operation", *(format_bytes(mean(side, "read_bytes_per_op")) for side in sides)],
        ["Read-ahead", *map(_read_ahead, sides)],
    ]
    yield Section("Data against memory", [" ".join(sentences), Table("", ["", *map(label_of, sides)], rows)])


def pages(group: Group) -> Iterator[Block]:
    for repeats in group.usable.values():
        first, nodes = repeats[0], len(repeats[0].servers)
        stat = first.summary["mdb_stat"]
        # How records are spread over several nodes is unknown, so there the tree's own count is used.
        model = (
            stat
            and first.memory_bytes
            and explain_pages(stat, first.memory_bytes, first.phase.records if nodes == 1 else None)
        )
        if not model:
            continue
        rows = [
            [level.name.capitalize(), f"{level.pages:,}", format_bytes(level.bytes), "yes" if level.fits else "no"]
            for level in model.levels
            if level.pages
        ]
        blocks: list[Block] = ["On the first data node: " * (nodes > 1) + model.sentence]
        blocks.append(Table("", ["Pages", "Count", "Size", "Fit, with those above"], rows))
        if group.phase.kind == "run" and (measured := mean(repeats, "disk_reads_per_op")) is not None:
            reads = [str(model.max_reads), format_number(model.expected_reads), format_number(measured)]
            keys = group.conditions.get("requestdistribution")
            blocks += [
                Table(
                    "",
                    ["Disk reads", "Predicted, at most", "Predicted, uniform keys", "Measured"],
                    [["Per operation", *reads]],
                ),
                f"This run chose keys by the {keys} distribution. Skewed keys read less than predicted. "
                "Scans, updates, a cache that is still cold, and read-ahead that evicts useful pages all read more. "
                + read_ahead_users(first.manifest, [first.phase]),
            ]
        yield Section(f"mdb_stat of {first.system.title}, explained", blocks)
