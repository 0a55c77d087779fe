"""`read_ahead_kb`: the read-ahead of the data's disk."""

from typing import TYPE_CHECKING

from ycsb_testbed.analysis.conditions.condition import Condition
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement


class ReadAhead(Condition):
    label = "read_ahead_kb"
    rank = 2

    def value(self, measured: "Measurement") -> int | None:
        return measured.phase.settings.read_ahead_kb

    def add_figures(self, measured: "Measurement", summary: PhaseSummary) -> None:
        """What the disk had, whether or not the phase set it."""
        summary.read_ahead_kb = measured.servers[0].read_ahead_kb

    def disk_detail(self, measured: "Measurement") -> str:
        return f"with {measured.servers[0].read_ahead_kb} KB of read-ahead"


CONDITION = ReadAhead()
