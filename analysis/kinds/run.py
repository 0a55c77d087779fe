"""A run does the workload's mix of operations on a database that a load made."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.judge.contents import written_faults
from ycsb_testbed.analysis.judge.history import load_faults
from ycsb_testbed.analysis.read.kinds import Kind

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement


class Run(Kind):
    fills_database = False
    follows_mix = True

    def title(self, turn: str, records: str) -> str:
        return f"Run{turn} on {records}"

    def database_before(self, summary: PhaseSummary) -> str:
        earlier = len(summary.earlier_runs or [])
        return (
            f"used by {earlier} earlier run{'s' * (earlier > 1)}" if earlier else "freshly loaded"
        )

    def records_after(self, measured: "Measurement") -> int:
        return (measured.phase.records or 0) + max(measured.inserts, measured.earlier_inserts)

    def faults(self, measured: "Measurement", found: list[str]) -> list[str]:
        return (found or list(written_faults(measured))) + load_faults(measured)

    def doubts(self, measured: "Measurement") -> Iterator[str]:
        if any(files.record.get("restless") for files in measured.servers):
            yield "The server did not settle before the run began."
