"""What the rules for claims share."""

from dataclasses import dataclass
from typing import Literal

from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import FigureName
from ycsb_testbed.analysis.figures.unknowns import all_known

Side = list[Measurement]  # the repeats of one system, at one point of a sweep
ClaimVerdict = Literal["agrees", "same-direction", "contradicted", "inconclusive", "not-tested"]

CLOSE = 1.25
ONE_RUN = "One run gives no interval. Use --repeats 3 or more."
CPU_UNKNOWN = "A server's CPU time is unknown."


@dataclass(frozen=True)
class Judgement:
    verdict: ClaimVerdict
    why: str
    measured: float | None = None
    interval: tuple[float, float] | None = None


def figures(side: Side, name: FigureName) -> list[float]:
    return all_known(measured.summary.figure(name) for measured in side)
