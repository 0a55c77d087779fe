"""What the rules for claims share."""

from dataclasses import dataclass
from typing import Literal

from ycsb_testbed.analysis.facts import Fact

ClaimVerdict = Literal["agrees", "same-direction", "contradicted", "inconclusive", "not-tested"]

CLOSE = 1.25


@dataclass(frozen=True)
class Ruling:
    verdict: ClaimVerdict
    why: Fact
    measured: float | None = None
    interval: tuple[float, float] | None = None
