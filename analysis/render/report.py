"""Writes report.html, report.xlsx and figures into a results folder."""

import contextlib
import errno
import os
from collections.abc import Iterator
from pathlib import Path

from ycsb_testbed.analysis.render.outline import outline
from ycsb_testbed.analysis.render.page import render_page
from ycsb_testbed.analysis.render.spreadsheet import render_spreadsheet
from ycsb_testbed.analysis.results import Results
from ycsb_testbed.model.errors import Failure, Refusal


def _replace(path: Path, content: bytes) -> None:
    """A full disk leaves the old file, and never half of a new one."""
    temporary = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        temporary.write_bytes(content)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@contextlib.contextmanager
def _writing_into(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        cannot = f"Cannot write into {folder}"
        elsewhere = "write the report elsewhere with `testbed report FOLDER --output DIR`."
        if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
            cause = f"it is read-only for you ({error.strerror})"
            raise Refusal(f"{cannot}: {cause}. Make it writable, or {elsewhere}") from error
        raise Failure(f"{cannot}: {error.strerror}. Put that right, or {elsewhere}") from error


def write_report(results: Results, *, spreadsheet: bool = True, folder: Path | None = None) -> Path:
    """Returns the path of the page. The workbook is beside it, by default with the results."""
    report, path = outline(results), (folder or results.folder) / "report.html"
    with _writing_into(path.parent):
        _replace(path, render_page(report, results.manifest).encode())
        if spreadsheet:
            _replace(path.with_suffix(".xlsx"), render_spreadsheet(report, results))
    return path


def export_figures(results: Results, extension: str, folder: Path | None = None) -> list[Path]:
    # matplotlib takes longer to import than all the rest.
    from ycsb_testbed.analysis.render.chart_files import write_figures

    report, figures = outline(results), (folder or results.folder) / "figures"
    with _writing_into(figures):
        return write_figures(report, figures, extension)
