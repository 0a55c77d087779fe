"""Shows what LMDB's pages predict of its reads."""

from collections.abc import Iterator

from ycsb_testbed.analysis.compare.groups import Group, Repeats, mean
from ycsb_testbed.analysis.figures import catalog
from ycsb_testbed.analysis.figures.page_model import Level, PageModel, explain_pages
from ycsb_testbed.analysis.render.document import Block, Section
from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.analysis.wording.say import say
from ycsb_testbed.model.units import format_bytes, format_number
from ycsb_testbed.planning.caveats import read_ahead_users


def _against_prediction(group: Group, repeats: Repeats, model: PageModel) -> Iterator[Block]:
    first, measured = repeats[0], mean(repeats, catalog.DISK_READS_PER_OP)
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
