"""What the analysis must be told of a kind of phase."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement


class Kind(ABC):
    # It starts from nothing and writes all that the database then holds. Reports show how long
    # that took, and how the rate and the space went as the database grew.
    fills_database: bool
    # It does the workload's mix of operations on existing keys, perhaps to a time limit.
    # Reports show what came before it, and whether its reads reached the disk.
    follows_mix: bool
    # Otherwise it has no figures, and `faults` is given only what cut it short.
    is_timed = True

    @abstractmethod
    def title(self, turn: str, records: str) -> str:
        """Of a group. `turn` is empty or a number after a space, and `records` is in words."""

    @abstractmethod
    def database_before(self, summary: PhaseSummary) -> str:
        """What had happened to the database, in a few words."""

    @abstractmethod
    def records_after(self, measured: "Measurement") -> int:
        """How many records the database holds when the phase is over."""

    def shortfall(self, measured: "Measurement", summary: PhaseSummary) -> str | None:
        """A sentence, if YCSB did not do the planned work."""
        planned = measured.phase.operations
        if summary.operations == planned or measured.reached_time_limit(summary):
            return None
        return f"The run is short: it did {summary.operations:,} of {planned:,} operations."

    @abstractmethod
    def faults(self, measured: "Measurement", found: list[str]) -> list[str]:
        """All that makes it invalid, given what was `found` by the checks of every phase."""

    def doubts(self, measured: "Measurement") -> Iterable[str]:
        """What makes it suspect, besides the checks of every phase."""
        return ()
