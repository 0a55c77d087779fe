"""The commands that read files and touch no host."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from ycsb_testbed import console

app = typer.Typer()

Folder = Annotated[Path, typer.Argument(help="A results folder.")]
Format = Annotated[Literal["table", "json"], typer.Option("--format")]
LATEST = Path("results", "latest")


def _print_json(value: Any) -> None:
    print(json.dumps(value, indent=1, allow_nan=False))


@app.command()
def summary(
    folder: Folder = LATEST,
    output: Annotated[Literal["table", "json", "csv", "md"], typer.Option("--format")] = "table",
) -> None:
    """Print the figures and verdicts of a results folder."""
    from ycsb_testbed.analysis import summary
    from ycsb_testbed.analysis.results import open_results

    results = open_results(folder)
    if output == "table":
        console.show(*summary.summary_tables(results))
    elif output == "json":
        _print_json(results.summary())
    else:
        print(summary.as_csv(results) if output == "csv" else summary.as_markdown(results), end="")


@app.command()
def parse(file: Path, output: Format = "table") -> None:
    """Read a YCSB log or the output of mdb_stat."""
    from ycsb_testbed.analysis.parse import parse_file, parse_table

    result = parse_file(file)
    _print_json(result) if output == "json" else console.show(parse_table(result))
    raise typer.Exit(result["outcome"] == "reject")


@app.command()
def check_workload(file: Path, output: Format = "table") -> None:
    """Show what YCSB would make of a workload file."""
    from ycsb_testbed.analysis import workload
    from ycsb_testbed.analysis.parse import workload_table

    result = workload.check_workload(file)
    _print_json(result) if output == "json" else console.show(workload_table(result))
    raise typer.Exit(result["outcome"] == "reject")
