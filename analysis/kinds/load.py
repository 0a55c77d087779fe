"""A load inserts every record into an empty database, and then reads a sample back."""

from typing import TYPE_CHECKING

from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.judge.contents import read_back_faults
from ycsb_testbed.analysis.read.kinds import Kind

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement


class Load(Kind):
    fills_database = True
    follows_mix = False

    def title(self, turn: str, records: str) -> str:
        return f"Load{turn} of {records}"

    def database_before(self, summary: PhaseSummary) -> str:
        return "empty"

    def records_after(self, measured: "Measurement") -> int:
        return measured.inserts

    def shortfall(self, measured: "Measurement", summary: PhaseSummary) -> str | None:
        planned = measured.phase.operations
        if summary.succeeded != planned:
            return f"The load is short: it inserted {summary.succeeded:,} of {planned:,} records."
        return super().shortfall(measured, summary)

    def faults(self, measured: "Measurement", found: list[str]) -> list[str]:
        """The read-back adds nothing to a load that is already known to have failed."""
        return found or read_back_faults(measured)
