"""`read_iops`: a limit on the server's reads a second."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ycsb_testbed.analysis.conditions.condition import LIMIT_WITHOUT_SERVER, Condition
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement

_NOT_A_HARD_DISK = (
    "The read-IOPS limit imitates a hard disk's rate only: not its seek time on every read, "
    "its latency distribution, its cheap sequential reads, or its writes."
)


class ReadIops(Condition):
    label = "read_iops"
    rank = 3

    def value(self, measured: "Measurement") -> int | None:
        return measured.phase.settings.read_iops

    def note(self, measured: "Measurement") -> str | None:
        return _NOT_A_HARD_DISK if self.value(measured) else None

    def doubts(self, measured: "Measurement", summary: PhaseSummary) -> Iterator[str]:
        if self.value(measured) and not measured.has_server:
            yield LIMIT_WITHOUT_SERVER

    def disk_detail(self, measured: "Measurement") -> str | None:
        limit = self.value(measured)
        return f"limited to {limit} reads a second" if limit else None


CONDITION = ReadIops()
