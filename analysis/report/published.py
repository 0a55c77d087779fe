"""A study's claims and published figures, beside what was measured."""

import csv
from collections import Counter
from collections.abc import Iterator

from ycsb_testbed import ASSETS
from ycsb_testbed.analysis.explanations.cautions import set_up_cautions
from ycsb_testbed.analysis.report.document import Block, Finding, Items, Section
from ycsb_testbed.analysis.results import Results
from ycsb_testbed.analysis.tables import Table, claims_table
from ycsb_testbed.model.quantities import format_duration
from ycsb_testbed.model.units import ABSENT, format_bytes, format_latency

_ENGINES = {"lmdb": "HyperDex on LMDB", "hyperleveldb": "HyperDex on HyperLevelDB"}
_VERDICTS = ("agrees", "same-direction", "contradicted", "inconclusive", "not-tested")


def _rows_of(file: str, experiment: str) -> list[dict[str, str]]:
    with (ASSETS / "workloads" / file).open(newline="") as lines:
        return [row for row in csv.DictReader(lines) if row["experiment"] == experiment]


def _column(rows: list[dict[str, str]]) -> dict[str, str]:
    cells = {}
    for row in rows:
        name = row["operation"].upper()
        cells[f"{name} min"], cells[f"{name} mean"] = (format_latency(float(row[key])) for key in ("min_us", "avg_us"))
        for rank in ("p95", "p99"):
            whole = int(row[f"{rank}_ms"])  # YCSB rounded these down
            cells[f"{name} {rank}"] = f"{whole} to {whole + 1} ms" if whole else "under 1 ms"
        cells[f"{name} max"] = format_latency(1000 * float(row["max_ms"]))
    return cells | {
        "Runtime": format_duration(float(rows[0]["runtime_s"])),
        "Throughput (ops/s)": f"{float(rows[0]['throughput_ops_s']):,g}",
        "Server CPU time": format_duration(float(rows[0]["cpu_s"])) if rows[0]["cpu_s"] else ABSENT,
    }


def _published_tables(experiment: str) -> Iterator[Table]:
    rows = _rows_of("published.csv", experiment)
    for kind in dict.fromkeys(row["phase"] for row in rows):
        own = sorted((row for row in rows if row["phase"] == kind), key=lambda row: row["operation"])
        columns = [_column([row for row in own if row["engine"] == engine]) for engine in _ENGINES]
        yield Table(
            f"Published by Symas: {experiment}, {kind} of {int(own[0]['operations']):,} operations, "
            f"{int(own[0]['records']):,} records, {own[0]['disk'].upper()}",
            ["", *_ENGINES.values()],
            [[name, *(column[name] for column in columns)] for name in columns[0]],
        )
    for row in _rows_of("published-mdb-stat.csv", experiment):
        counts = {level.capitalize(): int(row[f"{level}_pages"]) for level in ("branch", "leaf", "overflow")}
        cells = [[level, f"{count:,}", format_bytes(count * int(row["page_size"]))] for level, count in counts.items()]
        yield Table(f"Published by Symas: {experiment}, mdb_stat", ["Pages", "Count", "Size"], cells)


def claims_finding(results: Results) -> Iterator[Finding]:
    if counts := Counter(claim["verdict"] for claim in results.claims):
        tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in _VERDICTS if counts[verdict])
        against = [
            f"Contradicted on this set-up: {c['id']}, \u201c{c['statement']}\u201d"
            for c in results.claims
            if c["verdict"] == "contradicted"
        ]
        yield Finding("The published claims", [f"Verdicts on the {counts.total()} claims: {tally}.", *against])


def study_section(results: Results) -> Iterator[Section]:
    if not (study := results.manifest.study):
        return
    blocks: list[Block] = [study["credit"]] if study["credit"] else []
    if results.claims:
        table = claims_table(results.claims)
        if pair := results.claims[0]["system_pair"]:
            first, second = (results.manifest.systems[name].description.title for name in pair)
            blocks.append(
                f"Speed is the throughput of {first} over that of {second}. CPU is the time of {second} over that of "
                f"{first} while YCSB ran, without the settling that the costs elsewhere in this report include."
            )
        rows = [[row[0], claim["statement"], *row[1:]] for claim, row in zip(results.claims, table.rows, strict=True)]
        headings, at = [table.headings[0], "Statement", *table.headings[1:]], table.headings.index("Verdict") + 1
        if tested := [row for row in rows if row[at] != "not-tested"]:
            blocks.append(Table("", headings, tested, figures=False))
            blocks += [f"Caution: {caution}" for caution in set_up_cautions(results.groups)]
        if rest := [row for row in rows if row not in tested]:
            blocks.append(Section(f"Claims not tested: {len(rest)}", [Table("", headings, rest, False)], folded=True))
    if results.departures:
        blocks.append(Section("How this set-up departs from the original", [Items(results.departures)]))
    measured = dict.fromkeys(phase.experiment for phase in results.manifest.phases if phase.experiment)
    if tables := [table for experiment in measured for table in _published_tables(experiment)]:
        caution = "These are the original's figures, at full size and on its hardware. None was measured here."
        blocks.append(Section("The published figures", [caution, *tables], folded=True))
    if blocks:
        yield Section("Against the published study", blocks)
