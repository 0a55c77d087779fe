"""Data goes to stdout; progress and warnings go to stderr. Neither reads users' text as markup."""

import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text


def errors() -> Console:
    return Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(message: str, style: str = "") -> None:
    errors().print(message, style=style)


def warn(message: str) -> None:
    say(f"Warning: {message}", "yellow")


def width() -> int:
    """A table that goes to a file or a pipe is not squeezed."""
    return Console().width if sys.stdout.isatty() else 200


def show(*renderables: RenderableType) -> None:
    console = Console(markup=False, highlight=False, emoji=False, width=width())
    for renderable in renderables:
        console.print(renderable, soft_wrap=isinstance(renderable, str))


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], figures: bool = False) -> Table:
    result = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for index, heading in enumerate(headings):
        is_figure = figures and index > 0
        result.add_column(Text(heading), justify="right" if is_figure else "left", overflow="fold")
    for row in rows:
        result.add_row(*map(Text, row))
    return result
