"""What a capacity search and a set of crashes have in common, once they are worded."""

from dataclasses import dataclass

from ycsb_testbed.analysis.facts import Fact
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.wording.layout import Table


@dataclass(frozen=True)
class Question:
    measurements: list[Measurement]
    board: Table  # a row for each system
    sentences: list[str]  # the first is about the winner
    cautions: list[Fact]
    evidence: list[Table]

    @property
    def title(self) -> str:
        return self.board.title
