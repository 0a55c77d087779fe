"""Writes report.html, report.xlsx and figures into a results folder."""

import os
from pathlib import Path

from ycsb_testbed.analysis.report.outline import outline
from ycsb_testbed.analysis.report.page import render_page
from ycsb_testbed.analysis.report.spreadsheet import render_spreadsheet
from ycsb_testbed.analysis.results import Results


def _replace(path: Path, content: bytes) -> None:
    """A full disk leaves the old file, and never half of a new one."""
    temporary = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        temporary.write_bytes(content)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_report(results: Results, *, spreadsheet: bool = True) -> Path:
    """Returns the path of the page. The workbook is beside it."""
    report, path = outline(results), results.folder / "report.html"
    _replace(path, render_page(report, results.manifest).encode())
    if spreadsheet:
        _replace(path.with_suffix(".xlsx"), render_spreadsheet(report, results))
    return path


def export_figures(results: Results, extension: str) -> list[Path]:
    from ycsb_testbed.analysis.report.figures import (
        write_figures,
    )  # matplotlib takes longer to import than all the rest

    return write_figures(outline(results), results.folder / "figures", extension)
