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
    rule = ["---", *["---:" if table.figures else "---"] * (len(table.headings) - 1)]
    head, *rows = (list(map(escaped, row)) for row in [table.headings, *table.rows])
    lines = "\n".join(f"| {' | '.join(row)} |" for row in [head, rule, *rows])
    return f"### {escaped(table.title)}\n\n{lines}"


def markdown(sections: Iterable[Table | str]) -> str:
    blocks = (_table(each) if isinstance(each, Table) else escaped(each) for each in sections)
    return "\n\n".join(blocks) + "\n"
