"""Tells whether the data outgrew memory, what that did to reads, and what LMDB's pages predict."""

from collections.abc import Iterator

from ycsb_testbed.analysis.compare.groups import Group, Repeats, mean
from ycsb_testbed.analysis.figures.page_model import Level, PageModel, explain_pages
from ycsb_testbed.analysis.figures.phase_summary import FigureName
from ycsb_testbed.analysis.render.document import Block, Section, label_of
from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.model.units import ABSENT, format_bytes, format_number
from ycsb_testbed.planning.caveats import read_ahead_users, uses_read_ahead

_LEAST_READS_PER_OP, _PAGE = 0.05, 4096


def _memory(repeats: Repeats) -> int:
    return (repeats[0].memory_bytes or 0) * len(repeats[0].servers)


def _memory_words(repeats: Repeats) -> str:
    return format_bytes(_memory(repeats)) + (" limit" if repeats[0].phase.memory else " in all")


def _data_over_memory(repeats: Repeats) -> float:
    return (mean(repeats, "disk_bytes") or 0) / _memory(repeats)


def _sized(group: Group) -> list[Repeats]:
    return [side for side in group.usable.values() if mean(side, "disk_bytes") and _memory(side)]


def _regime(repeats: Repeats) -> str:
    times = _data_over_memory(repeats)
    reads, read_bytes = mean(repeats, "disk_reads_per_op"), mean(repeats, "read_bytes_per_op")
    name = repeats[0].system.title
    fit = f"was {format_number(times)} times its memory" if times > 1 else "fitted in memory"
    size = f"The data of {name} {fit}"
    if read_bytes is None:
        return f"{size}, and its disk reads are unknown."
    cost = f"{format_bytes(read_bytes)}" if reads is None else f"{format_number(reads)} disk reads"
    # The device counts everyone's reads, so the server's own bytes must bear them out.
    if min(1 if reads is None else reads, read_bytes / _PAGE) >= _LEAST_READS_PER_OP:
        conjunction = "and" if times > 1 else "yet"
        return f"{size}, {conjunction} reads went to the disk: {cost} per operation."
    if times > 1:
        little = f"{format_bytes(read_bytes)} per operation"
        lesson = "this run does not show that regime"
        return f"{size}, yet it hardly read the disk ({little}): {lesson}."
    return f"{size}, and it hardly read the disk."


def regime_sentences(group: Group) -> list[str]:
    sides = _sized(group) if group.kind.follows_mix else []
    sentences = list(map(_regime, sides))
    all_cached = "fitted in memory, and it hardly read the disk."
    if sentences and all(sentence.endswith(all_cached) for sentence in sentences):
        lesson = "this says nothing of larger data"
        return [f"The data fitted in memory and the disk was hardly read, so {lesson}."]
    return sentences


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
    sides = _sized(group)

    def means(figure: FigureName) -> list[float | None]:
        return [mean(side, figure) for side in sides]

    rows = [
        ["Memory", *map(_memory_words, sides)],
        ["Data on disk", *map(format_bytes, means("disk_bytes"))],
        ["Data over memory", *(format_number(_data_over_memory(side)) for side in sides)],
        ["Disk reads per operation", *map(format_number, means("disk_reads_per_op"))],
        ["Bytes read per operation", *map(format_bytes, means("read_bytes_per_op"))],
        ["Read-ahead", *map(_read_ahead, sides)],
    ]
    table = Table("", ["", *map(label_of, sides)], rows)
    yield Section("Data against memory", [" ".join(sentences), table])


def _against_prediction(group: Group, repeats: Repeats, model: PageModel) -> Iterator[Block]:
    first, measured = repeats[0], mean(repeats, "disk_reads_per_op")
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
        blocks: list[Block] = ["On the first data node: " * (nodes > 1) + model.sentence]
        blocks.append(Table("", ["Pages", "Count", "Size", "Fit, with those above"], rows))
        blocks += _against_prediction(group, repeats, model)
        yield Section(f"mdb_stat of {first.system.title}, explained", blocks)
