"""`--memory`: a bound on the server and its page cache."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ycsb_testbed.analysis.conditions.condition import LIMIT_WITHOUT_SERVER, Condition
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.model.stored_study import StoredStudy
from ycsb_testbed.model.units import format_bytes

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement

_NOTABLE_DIFFERENCE = 0.1


class Memory(Condition):
    label = "memory limit"
    rank = 1

    def value(self, measured: "Measurement") -> object:
        limit = measured.phase.memory
        return limit and f"{limit / 2**20:,.10g} MiB"

    def add_figures(self, measured: "Measurement", summary: PhaseSummary) -> None:
        summary.memory_limit_bytes = measured.phase.memory

    def doubts(self, measured: "Measurement", summary: PhaseSummary) -> Iterator[str]:
        if measured.phase.memory and not measured.has_server:
            yield LIMIT_WITHOUT_SERVER

    def departures(self, measured: "Measurement", study: StoredStudy) -> Iterator[str]:
        had = measured.memory_bytes
        meant = (study["memory"] or 0) // measured.phase.scale
        if meant and abs((had or 0) / meant - 1) > _NOTABLE_DIFFERENCE:
            yield f"Memory: {format_bytes(had)}, where this scale calls for {format_bytes(meant)}."


CONDITION = Memory()
