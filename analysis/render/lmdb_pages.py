"""Shows what LMDB's pages predict of its reads, and holds them against the published ones."""

from collections.abc import Iterator
from itertools import product
from typing import Literal

from ycsb_testbed.analysis.compare.groups import Group, Repeats, mean
from ycsb_testbed.analysis.compare.published import Row, originals, rows_of, usable
from ycsb_testbed.analysis.figures import catalog
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.page_model import Level, PageModel, explain_pages
from ycsb_testbed.analysis.render.document import Block, Section
from ycsb_testbed.analysis.results import Results
from ycsb_testbed.analysis.unknowns import over
from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.analysis.wording.say import say
from ycsb_testbed.model.layout import is_hyperdex
from ycsb_testbed.model.units import format_bytes, format_number
from ycsb_testbed.planning.caveats import read_ahead_users
from ycsb_testbed.ycsb.workload_keys import TRACE

_COUNTS: dict[Literal["entries", "branch_pages", "leaf_pages", "overflow_pages"], str] = {
    "entries": "Entries",
    "branch_pages": "Branch pages",
    "leaf_pages": "Leaf pages",
    "overflow_pages": "Overflow pages",
}
_ENTRIES = (
    "The published counts were taken after the run. HyperDex's entries are its records, and an ack "
    "for nearly every write. A miniature's keys have fewer digits, so it needs a few pages less."
)
_PLAIN = "Without layout=hyperdex there are no acks, and keys and values are shorter."
_SPLITS = (
    "The study's LMDB split a full page in the middle. Since October 2013 (ITS#7589) LMDB chooses "
    "the place by the entries' sizes and by where the new one goes. That matters most for large "
    "records in the leaves: it holds about 2 of 1 KB in each, where the study's held 1.2."
)


def _against_prediction(group: Group, repeats: Repeats, model: PageModel) -> Iterator[Block]:
    first, measured = repeats[0], mean(repeats, catalog.DISK_READS_PER_OP)
    if not group.kind.follows_mix or measured is None:
        return
    headings = ["Disk reads", "Predicted, at most", "Predicted, uniform keys", "Measured"]
    reads = [str(model.max_reads), format_number(model.expected_reads), format_number(measured)]
    yield Table("", headings, [["Per operation", *reads]])
    keys = "trace's" if TRACE in group.workload else group.workload.get("requestdistribution")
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
        has_acks = is_hyperdex(first.phase.engine) or "hyperdex" in first.engine_readers
        if not (stat and memory and (model := explain_pages(stat, memory, records, has_acks))):
            continue
        rows = [_level_row(level) for level in model.levels if level.pages]
        blocks: list[Block] = ["On the first data node: " * (nodes > 1) + say(model.as_fact)]
        blocks.append(Table("", ["Pages", "Count", "Size", "Fit, with those above"], rows))
        blocks += _against_prediction(group, repeats, model)
        yield Section(f"mdb_stat of {first.system.title}, explained", blocks)


def _scaled_up(measured: Measurement, published: Row) -> Iterator[Table]:
    phase, stat = measured.phase, measured.summary.mdb_stat
    if not (stat and (tree := stat["databases"].get("Main DB"))):
        return
    rows = []
    for key, label in _COUNTS.items():
        count, theirs = tree[key] * phase.scale, int(published[key])
        counts = [f"{each:,}" for each in (tree[key], count, theirs)]
        rows.append([label, *counts, format_number(over(count, theirs))])
    title = f"{phase.experiment}: {measured.system.title}, after its {phase.kind}"
    if stat["page_size"] != int(published["page_size"]):
        title += f", with pages of {format_bytes(stat['page_size'])}, unlike the study's"
    yield Table(title, ["", "Measured", f"Times {phase.scale}", "Published", "Ratio"], rows)


def against_published(results: Results) -> Iterator[Section]:
    """Page counts hardly vary between repeats, so one is enough."""
    manifest, said = results.manifest, [_ENTRIES]
    tables: list[Table] = []
    whole = [each for each in results.measurements if len(each.servers) == 1]
    systems = [name for name, of in originals(manifest).items() if of == "hyperdex-lmdb"]
    experiments = dict.fromkeys(phase.experiment or "" for phase in manifest.phases)
    for experiment, system in product(experiments, systems):
        repeats = usable(whole, experiment, "run", system) or usable(
            whole, experiment, "load", system
        )
        for measured, row in zip(
            repeats, rows_of("published-mdb-stat.csv", experiment), strict=False
        ):
            tables += _scaled_up(measured, row)
            if measured.placement.has_kvnode:
                said += [_SPLITS] if is_hyperdex(measured.phase.engine) else [_PLAIN, _SPLITS]
    if tables:
        yield Section("mdb_stat, scaled up, against the published", [*tables, *dict.fromkeys(said)])
