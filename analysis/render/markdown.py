"""Tables and sentences as Markdown, in which users' text stays text."""

import re
from collections.abc import Iterable

from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.model.units import printable


def escaped(text: str) -> str:
    text = re.sub(r"([\\`*_\[\]<>|&~$]|^[#+-])", r"\\\1", printable(" ".join(text.split())))
    # A forge ignores backslashes when it finds people, issues and links. A hidden space stops it.
    return re.sub(r"(\B@(?=\w)|#(?=\d)|:(?=//)|\bwww(?=\.))", r"\1&#8203;", text)


def _table(table: Table) -> str:
    width = len(table.headings)
    rule = ["---:" if table.figures and n >= table.labels else "---" for n in range(width)]
    lines = [list(map(escaped, table.headings)), rule]
    for row in table.rows:
        band = [f"**{escaped(row[0])}**" * (n == table.labels - 1) for n in range(width)]
        lines.append(band if len(row) < width else list(map(escaped, row)))
    cells = "\n".join(f"| {' | '.join(line)} |" for line in lines) * bool(table.rows)
    title = f"### {escaped(table.title)}" * bool(table.title)
    return "\n\n".join(filter(None, [title, cells, escaped(table.note)]))


def markdown(sections: Iterable[Table | str]) -> str:
    blocks = (_table(each) if isinstance(each, Table) else escaped(each) for each in sections)
    return "\n\n".join(blocks) + "\n"
