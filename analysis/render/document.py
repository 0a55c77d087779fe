"""What a report is made of, apart from how it is drawn."""

from collections.abc import Iterator
from dataclasses import dataclass

from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.render.charts import Bars, Plot, Style
from ycsb_testbed.analysis.wording.layout import Table


@dataclass(frozen=True)
class Notice:
    """What a reader must know before quoting a figure."""

    text: str


@dataclass(frozen=True)
class Items:
    lines: list[str]


@dataclass(frozen=True)
class Commands:
    lines: list[str]


@dataclass(frozen=True)
class Picture:
    """Another program's drawing. As an image it can run no script, whatever it holds."""

    title: str
    source: str  # a data URL
    path: str  # of the original, within the results folder


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list["Block"]
    folded: bool = False

    def walk(self, topic: str = "") -> Iterator[tuple[str, "Block"]]:
        """Every block at any depth, with the title of its outermost section."""
        for block in self.blocks:
            if isinstance(block, Section):
                yield topic or block.title, block
                yield from block.walk(topic or block.title)
            else:
                yield topic, block


Block = str | Notice | Items | Commands | Table | Plot | Bars | Picture | Section


def style_of(measured: Measurement) -> Style:
    return Style(list(measured.manifest.systems).index(measured.phase.system))
