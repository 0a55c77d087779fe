"""`testbed summary` as terminal tables, Markdown and CSV."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from ycsb_testbed.analysis.explanations.cautions import group_cautions
from ycsb_testbed.analysis.results import Results
from ycsb_testbed.analysis.tables import Table, claims_table, group_table
from ycsb_testbed.cli import console
from ycsb_testbed.model.units import printable

_NESTED = ("latency", "intended_latency", "mdb_stat", "steadiness", "provenance")


def _sections(results: Results) -> Iterator[Table | str]:
    yield from results.departures[:1]
    for group in results.groups:
        yield group_table(group)
        yield from (f"Caution: {caution}" for caution in group_cautions(group))
    if results.claims:
        yield claims_table(results.claims)
    yield from results.departures[1:]
    for measured in results.measurements:
        yield from (
            f"{measured.phase.title}, {measured.summary['verdict']}: {why}" for why in measured.summary["reasons"]
        )
    builds = {phase["system"]: phase["provenance"]["message"] for phase in results.phases if phase["provenance"]}
    yield from (f"{system}: {message}" for system, message in builds.items())
    yield from results.notes


def for_terminal(sections: Iterable[Table | str]) -> Iterator[RenderableType]:
    for section in sections:
        if isinstance(section, Table):
            headings, *rows = (list(map(printable, row)) for row in [section.headings, *section.rows])
            yield Text(printable(section.title), "bold")
            yield console.table(headings, rows, section.figures)
        else:
            yield printable(section)


def summary_tables(results: Results) -> Iterator[RenderableType]:
    return for_terminal(_sections(results))


def _markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$]|^[#+-])", r"\\\1", printable(" ".join(text.split())))


def as_markdown(results: Results) -> str:
    blocks = []
    for section in _sections(results):
        if isinstance(section, Table):
            rule = ["---", *["---:" if section.figures else "---"] * (len(section.headings) - 1)]
            head, *rows = ([_markdown_text(cell) for cell in row] for row in [section.headings, *section.rows])
            blocks.append(f"### {_markdown_text(section.title)}")
            blocks.append("\n".join(f"| {' | '.join(row)} |" for row in [head, rule, *rows]))
        else:
            blocks.append(_markdown_text(section))
    return "\n\n".join(blocks) + "\n"


def flat(phase: dict[str, Any]) -> dict[str, Any]:
    """One row for a phase. A latency becomes a column such as `READ_p99_us`."""
    row = {key: value for key, value in phase.items() if key not in _NESTED}
    row |= {key: " ".join(phase[key] or []) for key in ("reasons", "warnings", "earlier_runs")}
    row["sweep"] = " ".join(f"{key}={value}" for key, value in phase["sweep"].items())
    row |= phase["steadiness"] or {}
    for key, prefix in (("latency", ""), ("intended_latency", "intended_")):
        for operation, figures in (phase[key] or {}).items():
            row |= {f"{prefix}{operation}_{field}": value for field, value in figures.items()}
    return row


def flat_claim(claim: dict[str, Any]) -> dict[str, Any]:
    low, high = claim["interval"] or (None, None)
    kept = {key: value for key, value in claim.items() if key != "interval"}
    return kept | {"system_pair": " and ".join(claim["system_pair"] or []), "interval_low": low, "interval_high": high}


def _inert(value: Any) -> Any:
    """A spreadsheet would run a cell that begins like a formula."""
    return f"'{value}" if isinstance(value, str) and re.match(r"\s*[=+\-@]|[\t\r]", value) else value


def as_csv(results: Results) -> str:
    rows, output = list(map(flat, results.phases)), io.StringIO()
    columns = list(dict.fromkeys(key for row in rows for key in row))
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(map(_inert, columns))
    writer.writerows([_inert(row.get(column)) for column in columns] for row in rows)
    return output.getvalue()
