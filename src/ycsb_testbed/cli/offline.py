"""The commands that read files and touch no host."""

import json
import math
from pathlib import Path
from typing import Annotated, Literal

import typer

from ycsb_testbed.cli import console
from ycsb_testbed.cli.options import argument
from ycsb_testbed.cli.tables import file_reading, for_details, for_terminal
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.planning.request import LATEST

app = typer.Typer()

Folder = Annotated[Path, argument("DIR")]
File = Annotated[Path, argument("FILE")]
Format = Annotated[Literal["table", "json"], typer.Option("--format")]


def _print_json(value: object) -> None:
    print(json.dumps(value, indent=1, allow_nan=False))


@app.command(epilog="Example: testbed summary results/latest --format csv")
def summary(
    folder: Folder = LATEST,
    output: Annotated[Literal["table", "json", "csv", "md"], typer.Option("--format")] = "table",
    everything: Annotated[
        bool, typer.Option("--all", help="Add every figure, caution and finding to a table or md.")
    ] = False,
) -> None:
    """Print a results folder's scoreboard. The default is results/latest."""
    from ycsb_testbed.analysis.render import summary
    from ycsb_testbed.analysis.results import open_results

    results = open_results(folder)
    if output == "table":
        console.show(*for_terminal(summary.summary_sections(results, everything), not everything))
        console.show(*[for_details(folder)] * (not everything))
    elif output == "json":
        _print_json(results.summary())
    elif output == "csv":
        print(summary.as_csv(results), end="")
    else:
        print(summary.as_markdown(results, everything), end="")


@app.command(epilog="Example: testbed report results/latest --figures svg")
def report(
    folder: Folder = LATEST,
    figures: Annotated[
        Literal["svg", "png"] | None, typer.Option(help="Also write each chart to FOLDER/figures.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write into this folder in place of the results folder."),
    ] = None,
) -> None:
    """Write report.html and report.xlsx. The default results folder is results/latest."""
    from ycsb_testbed.analysis.render.report import export_figures, write_report
    from ycsb_testbed.analysis.results import open_results

    results = open_results(folder)
    page = write_report(results, folder=output)
    charts = export_figures(results, figures, output) if figures else []
    print(page, page.with_suffix(".xlsx"), *charts, sep="\n")


@app.command(epilog="Example: testbed compare before after --fail-if-worse READ.p99=10")
def compare(
    a: Annotated[Path, argument("A")],
    b: Annotated[Path | None, argument("[B]")] = None,
    baseline: Annotated[
        str | None,
        typer.Option(
            metavar="LABEL", help="Within one folder, hold the other systems to this one."
        ),
    ] = None,
    fail_if_slower: Annotated[
        float | None,
        typer.Option(
            min=0,
            metavar="PERCENT",
            help="Fail unless B did all of A's work, at most this much slower.",
        ),
    ] = None,
    fail_if_worse: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FIGURE=PERCENT",
            help="The same for another figure, such as READ.p99=10, cpu=5 or capacity=10.",
        ),
    ] = None,
    only_if_clear: Annotated[
        bool,
        typer.Option("--only-if-clear", help="Call a breach inconclusive if it may be noise."),
    ] = False,
    output: Annotated[
        Literal["table", "json", "md"],
        typer.Option("--format", help="md is a comment for a pull request."),
    ] = "table",
) -> None:
    """Show what changed from the results folder A to B, or within A from its --baseline.

    With a limit, the exit status is 0 for passed, 1 for failed and 3 for inconclusive.
    """
    from ycsb_testbed.analysis.compare.gate import parse_limit
    from ycsb_testbed.analysis.render.comparison import as_comment, comparison_sections
    from ycsb_testbed.analysis.results import open_results
    from ycsb_testbed.analysis.wording.comparison import compare
    from ycsb_testbed.analysis.wording.records import as_json

    if fail_if_slower is not None and not math.isfinite(fail_if_slower):
        raise Refusal("--fail-if-slower takes a percentage, such as 5.")
    limits = list(map(parse_limit, fail_if_worse or []))
    if only_if_clear and fail_if_slower is None and not limits:
        raise Refusal("--only-if-clear needs --fail-if-slower or --fail-if-worse.")
    if (b is None) == (baseline is None):
        raise Refusal("Give either two results folders, or one and --baseline LABEL.")
    before = open_results(a)
    after = open_results(b) if b else before
    comparison = compare(before, after, fail_if_slower, limits, only_if_clear, baseline)
    if output == "json":
        _print_json(as_json(comparison))
    elif output == "md":
        print(as_comment(comparison), end="")
    else:
        console.show(*for_terminal(comparison_sections(comparison)))
    for failure in comparison.failures:
        console.say(f"Failed: {failure}", "red")
    for doubt in comparison.inconclusive:
        console.say(f"Inconclusive: {doubt}", "yellow")
    raise typer.Exit({"passed": 0, "failed": 1, "inconclusive": 3}[comparison.outcome])


@app.command("import", epilog="Example: testbed import load.log run.log")
def import_(
    files: Annotated[list[Path], argument("FILE...")],
    results: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The new folder. Default: a dated one under results/."),
    ] = None,
    system: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="What was measured: once for all files, or once for each."
        ),
    ] = None,
) -> None:
    """Make a results folder of logs from elsewhere.

    They are logs of YCSB, go-ycsb or YCSB-cpp, each followed by any mdb_stat of it.
    """
    from ycsb_testbed.analysis.read.importing import import_logs
    from ycsb_testbed.cli.outcome import tell

    tell(import_logs(files, results, system or []), [])


@app.command(epilog="Example: testbed parse run.log")
def parse(file: File, output: Format = "table") -> None:
    """Read a YCSB log or the output of mdb_stat or mdbx_stat."""
    from ycsb_testbed.analysis.read.logs import parse_file
    from ycsb_testbed.analysis.render.parse import parse_sections

    result = parse_file(file)
    if output == "json":
        _print_json(result)
    else:
        console.show(file_reading(parse_sections(result), result))
    raise typer.Exit(result["outcome"] == "reject")


@app.command(epilog="Example: testbed check-workload workloads/workloada")
def check_workload(file: File, output: Format = "table") -> None:
    """Show what a load and a run would make of a workload file."""
    from ycsb_testbed.analysis.render.parse import workload_sections
    from ycsb_testbed.planning.workload_check import check_workload

    result = check_workload(file)
    if output == "json":
        _print_json(result)
    else:
        console.show(file_reading(workload_sections(result), result))
    raise typer.Exit(result["outcome"] == "reject")
