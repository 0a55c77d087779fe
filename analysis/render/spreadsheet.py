"""Draws a report as a workbook: its words, its figures as numbers, and native charts."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

import xlsxwriter

from ycsb_testbed.analysis.figures.phase_summary import Json
from ycsb_testbed.analysis.render.charts import Axis, Bars, Plot
from ycsb_testbed.analysis.render.document import Block, Commands, Items, Notice, Picture, Section
from ycsb_testbed.analysis.results import Results
from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.analysis.wording.records import claim_row
from ycsb_testbed.model.units import printable

_DASHES = ("solid", "dash", "round_dot", "dash_dot")
_CHART_ROWS, _CHART_COLUMNS, _ACROSS = 17, 9, 2
_COLUMNS, _COLUMN_CHARACTERS, _LINE_HEIGHT = 7, 24, 15
_THINNED = (
    "Long series keep only the lowest and highest point of each stretch, so do not average them."
)


class _Sheet:
    def __init__(self, book: Any, name: str) -> None:
        self.cells, self.name, self.row = book.add_worksheet(name), name, 0
        self.cells.set_landscape()
        self.cells.fit_to_pages(1, 0)

    def add(self, values: Iterable[object], style: Any = None) -> int:
        """Returns the row's number. Text is never read as a formula, a link or markup."""
        for column, value in enumerate(values):
            if isinstance(value, str):
                # XlsxWriter passes on as raw XML any string that is wrapped in <r>.
                text = printable(value) + " " * value.endswith("</r>")
                self.cells.write_string(self.row, column, text, style)
            elif value is not None:
                self.cells.write(self.row, column, value, style)
        self.row += 1
        return self.row - 1


def _paragraphs(block: Block) -> Iterator[str]:
    if isinstance(block, str):
        yield block
    elif isinstance(block, Notice):
        yield block.text
    elif isinstance(block, Items | Commands):
        yield from block.lines
    elif isinstance(block, Table) and block.note:
        yield block.note


def _without_charts(section: Section) -> Section:
    """A section of charts and their captions has nothing to say on a sheet of words."""
    kept: list[Block] = []
    for block in section.blocks:
        if isinstance(block, Section):
            if (inner := _without_charts(block)).blocks:
                kept.append(inner)
        elif not isinstance(block, Plot | Bars | Picture):
            kept.append(block)
    lost_some = len(kept) < len(section.blocks)
    only_captions = lost_some and all(isinstance(block, str) for block in kept)
    return Section(section.title, [] if only_captions else kept)


def _height(texts: list[str], characters: int) -> int:
    """Spreadsheets do not reliably fit a row to its wrapped text."""
    lines = [sum(len(line) // characters + 1 for line in text.split("\n")) for text in texts]
    return _LINE_HEIGHT * max(lines)


def _words(book: Any, name: str, report: Section) -> None:
    sheet, heading = _Sheet(book, name), book.add_format({"bold": True, "font_size": 13})
    wrapped = {"text_wrap": True, "valign": "top"}
    left, right, left_head, right_head = (
        book.add_format({**wrapped, "align": side, "bold": head, "bottom": int(head)})
        for head in (False, True)
        for side in ("left", "right")
    )
    sheet.cells.set_column(0, _COLUMNS - 1, _COLUMN_CHARACTERS + 4)
    sheet.add([report.title], heading)
    for _, block in _without_charts(report).walk():
        if isinstance(block, Section):
            sheet.row += 1
            sheet.add([block.title], heading)
        elif isinstance(block, Table):
            sheet.add([block.title])
            styles = (right_head, right) if block.figures else (left_head, left)
            for row in [block.headings] * any(block.headings) + block.rows:
                number = sheet.add(row, styles[row is not block.headings])
                sheet.cells.set_row(number, _height(row, _COLUMN_CHARACTERS))
        for text in _paragraphs(block):
            sheet.cells.merge_range(sheet.row, 0, sheet.row, _COLUMNS - 1, "", left)
            number = sheet.add([text], left)
            sheet.cells.set_row(number, _height([text], _COLUMNS * _COLUMN_CHARACTERS))


def _records(book: Any, name: str, records: list[Json]) -> None:
    if records:
        sheet = _Sheet(book, name)
        columns = list(dict.fromkeys(key for record in records for key in record))
        sheet.add(columns, book.add_format({"bold": True}))
        for record in records:
            sheet.add(record.get(column) for column in columns)
        sheet.cells.set_column(0, len(columns), 21)
        sheet.cells.freeze_panes(1, 1)
        sheet.cells.autofilter(0, 0, len(records), len(columns) - 1)


def _label(axis: Axis) -> str:
    return f"{axis.label} ({axis.unit})" if axis.unit else axis.label


def _axis(axis: Axis, name: list[object]) -> dict[str, object]:
    return {
        "name": name,
        "log_base": 10 if axis.log else None,
        "name_font": {"bold": False},
        "major_gridlines": {"visible": True, "line": {"color": "#DDE1E6"}},
        "label_position": "low",
        "num_format": "General",
    }


def _ranges(data: _Sheet, first: int, x_column: int) -> dict[str, object]:
    """A series' cells, from this row to the last one written."""
    last = data.row - 1
    return {
        "categories": [data.name, first, x_column, last, x_column],
        "values": [data.name, first, 2, last, 2],
    }


def _line_chart(book: Any, data: _Sheet, top: int, plot: Plot) -> Any:
    chart = book.add_chart({"type": "scatter", "subtype": "straight"})
    for line in plot.lines:
        first, colour = data.row, line.style.colour
        for point in zip(line.x.tolist(), line.y.tolist(), strict=True):
            data.add([line.name if data.row == first else None, *point])
        dashes = _DASHES[line.style.pattern]
        dot = {"type": "circle", "fill": {"color": colour}, "border": {"color": colour}}
        look = {
            "line": {"color": colour, "width": 1.25, "dash_type": dashes},
            "marker": dot if line.has_dots else {"type": "none"},
        }
        chart.add_series({"name": [data.name, first, 0], **_ranges(data, first, 1), **look})
    ends = {"min": 0, "max": plot.x.end} if plot.x.end else {}
    chart.set_x_axis(_axis(plot.x, [data.name, top, 1]) | ends)
    chart.set_y_axis(_axis(plot.y, [data.name, top, 2]))
    chart.set_legend({"position": "bottom"})
    return chart


def _bar_chart(book: Any, data: _Sheet, top: int, bars: Bars) -> Any:
    chart = book.add_chart({"type": "column"})
    for bar in bars.bars:
        data.add([bar.name, None, bar.value])
    fills = [{"fill": {"color": bar.style.colour}} for bar in bars.bars]
    chart.add_series({**_ranges(data, top + 1, 0), "points": fills})
    chart.set_y_axis(_axis(bars.axis, [data.name, top, 2]) | {"min": 0})
    chart.set_legend({"none": True})
    return chart


def _chart(book: Any, data: _Sheet, topic: str, described: Plot | Bars, bold: Any) -> Any:
    """Names come from cells: XlsxWriter would read a name that looks like a reference as one."""
    axes = [described.x, described.y] if isinstance(described, Plot) else [Axis(""), described.axis]
    top = data.add([f"{described.title}: {topic}", *map(_label, axes), described.note], bold)
    if isinstance(described, Plot):
        chart = _line_chart(book, data, top, described)
    else:
        chart = _bar_chart(book, data, top, described)
    chart.set_title({"name": [data.name, top, 0], "name_font": {"size": 11}})
    chart.set_size({"width": 64 * _CHART_COLUMNS - 10, "height": 20 * _CHART_ROWS - 10})
    data.row += 1
    return chart


def _charts(book: Any, report: Section) -> None:
    found = [(topic, block) for topic, block in report.walk() if isinstance(block, Plot | Bars)]
    if not found:
        return
    sheet, data = _Sheet(book, "Charts"), _Sheet(book, "Series")
    bold = book.add_format({"bold": True})
    data.cells.set_column(0, 0, 60)
    data.cells.set_column(1, 2, 34)
    data.add([_THINNED])
    for number, (topic, described) in enumerate(found):
        down, across = divmod(number, _ACROSS)
        chart = _chart(book, data, topic, described, bold)
        sheet.cells.insert_chart(down * _CHART_ROWS, across * _CHART_COLUMNS, chart)
    page_rows = 2 * _CHART_ROWS
    sheet.cells.set_h_pagebreaks(list(range(page_rows, (down + 1) * _CHART_ROWS, page_rows)))


def render_spreadsheet(report: Section, results: Results) -> bytes:
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True}) as book:
        _words(book, "Report", report)
        _records(book, "Phases", results.rows)
        _records(book, "Claims", list(map(claim_row, results.claims)))
        _charts(book, report)
    return output.getvalue()
