"""What a capacity search and a set of crashes have in common, once they are worded."""

from dataclasses import dataclass

from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.wording.layout import Answer, Table


@dataclass(frozen=True)
class Question:
    answer: Answer
    measurements: list[Measurement]
    tables: list[Table]
    opening: list[str]  # says what was asked, where the tables' titles do not
