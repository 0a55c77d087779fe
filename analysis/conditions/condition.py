"""What the analysis must be told of a condition, and what it may be told."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ycsb_testbed.analysis.figures.reader import Reader
from ycsb_testbed.model.stored_study import StoredStudy

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement

LIMIT_WITHOUT_SERVER = (
    "The limit on memory or reads held for nothing, since the test-bed started no server."
)


class Condition(Reader):
    """It needs `label` and `value`. Every method is also called for phases that went without it."""

    label: str  # what it is called where groups or folders differ in it
    rank: float = math.inf  # its place among the others; by default, after them

    def value(self, measured: "Measurement") -> object:
        """What the phase asked for, or None. Phases are grouped only if this reads the same."""
        raise NotImplementedError

    def mark(self, measured: "Measurement") -> str | None:
        """Words for the title over the phase's figures, where they would mislead without them."""
        return None

    def note(self, measured: "Measurement") -> str | None:
        """A sentence that is said once for the whole experiment."""
        return None

    def device(self, measured: "Measurement") -> str | None:
        """What to call the data's disk in a study's departures. The last condition's name wins."""
        return None

    def disk_detail(self, measured: "Measurement") -> str | None:
        """A clause to follow that name."""
        return None

    def departures(self, measured: "Measurement", study: StoredStudy) -> Iterable[str]:
        """Sentences on how it otherwise differs from what the study had."""
        return ()
