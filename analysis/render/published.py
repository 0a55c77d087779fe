"""A study's claims and published figures, beside what was measured."""

from collections.abc import Iterator

from ycsb_testbed.analysis.compare.claims import Claim, system_pair
from ycsb_testbed.analysis.compare.groups import grouped
from ycsb_testbed.analysis.compare.published import latencies_in, rows_of
from ycsb_testbed.analysis.figures.catalog import RUNTIME, SERVER_CPU, THROUGHPUT
from ycsb_testbed.analysis.render.claimed_loads import claimed_loads
from ycsb_testbed.analysis.render.document import Block, Items, Section
from ycsb_testbed.analysis.render.lmdb_pages import against_published
from ycsb_testbed.analysis.render.tables import claims_table
from ycsb_testbed.analysis.results import Results
from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.analysis.wording.published import beside_published, label_for, published_words
from ycsb_testbed.model.quantities import format_duration
from ycsb_testbed.model.units import ABSENT, format_bytes

_ENGINES = {"lmdb": "HyperDex on LMDB", "hyperleveldb": "HyperDex on HyperLevelDB"}
_NOT_MEASURED_HERE = (
    "These are the original's figures, at full size and on its hardware. None was measured here."
)


def _column(rows: list[dict[str, str]]) -> dict[str, str]:
    cells = {
        label_for(f"{operation}_{name}"): published_words(value_us, resolution_us)
        for operation, name, value_us, resolution_us in latencies_in(rows)
    }
    cpu_s = rows[0]["cpu_s"]
    return cells | {
        RUNTIME.label: format_duration(float(rows[0]["runtime_s"])),
        THROUGHPUT.label: f"{float(rows[0]['throughput_ops_s']):,g}",
        SERVER_CPU.label: format_duration(float(cpu_s)) if cpu_s else ABSENT,
    }


def _phase_table(experiment: str, kind: str, rows: list[dict[str, str]]) -> Table:
    columns = [_column([row for row in rows if row["engine"] == engine]) for engine in _ENGINES]
    first = rows[0]
    size = f"{int(first['operations']):,} operations, {int(first['records']):,} records"
    return Table(
        f"Published by Symas: {experiment}, {kind} of {size}, {first['disk'].upper()}",
        ["", *_ENGINES.values()],
        [[name, *(column[name] for column in columns)] for name in columns[0]],
    )


def _pages_table(experiment: str, row: dict[str, str]) -> Table:
    cells = []
    for level in ("branch", "leaf", "overflow"):
        count = int(row[f"{level}_pages"])
        size = format_bytes(count * int(row["page_size"]))
        cells.append([level.capitalize(), f"{count:,}", size])
    return Table(f"Published by Symas: {experiment}, mdb_stat", ["Pages", "Count", "Size"], cells)


def _published_tables(experiment: str) -> Iterator[Table]:
    rows = rows_of("published.csv", experiment)
    for kind, own in grouped(rows, lambda row: row["phase"]).items():
        yield _phase_table(experiment, kind, own)
    for row in rows_of("published-mdb-stat.csv", experiment):
        yield _pages_table(experiment, row)


def _with_statements(claims: list[Claim]) -> Table:
    table = claims_table(claims)
    pairs = zip(claims, table.rows, strict=True)
    rows = [[row[0], claim.statement, *row[1:]] for claim, row in pairs]
    return Table("", [table.headings[0], "Statement", *table.headings[1:]], rows, figures=False)


def _claims(results: Results) -> Iterator[Block]:
    pair, claims = system_pair(results.manifest), results.planned_claims
    if pair and claims and all(claim.system_pair == pair for claim in claims):
        first, second = map(results.manifest.title_of, pair)
        yield (
            f"Speed is the throughput of {first} over that of {second}. "
            f"CPU is the time of {second} over that of {first} while YCSB ran, "
            "without the settling that the costs elsewhere in this report include."
        )
    if tested := [claim for claim in claims if claim.verdict != "not-tested"]:
        yield _with_statements(tested)
    if rest := [claim for claim in claims if claim.verdict == "not-tested"]:
        yield Section(f"Claims not tested: {len(rest)}", [_with_statements(rest)], folded=True)


def study_section(results: Results, buckets: int) -> Iterator[Section]:
    if not (study := results.manifest.study):
        return
    blocks: list[Block] = [study["credit"]] if study["credit"] else []
    blocks += _claims(results)
    blocks += claimed_loads(results, buckets)
    if beside := list(beside_published(results.manifest, results.published)):
        blocks.append(Section("Published and measured figures", [*beside]))
    blocks += against_published(results)
    if departures := results.departures:
        blocks.append(Section("How this set-up departs from the original", [Items(departures)]))
    planned = dict.fromkeys(phase.experiment for phase in results.manifest.phases)
    if tables := [table for name in planned if name for table in _published_tables(name)]:
        blocks.append(Section("The published figures", [_NOT_MEASURED_HERE, *tables], folded=True))
    if blocks:
        yield Section("Against the published study", blocks)
