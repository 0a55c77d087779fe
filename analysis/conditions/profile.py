"""`--profile`: a profiler sampled the server, and slowed it."""

from typing import TYPE_CHECKING

from ycsb_testbed.analysis.conditions.condition import Condition
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement

_SLOWED = (
    "The profiler slows a profiled phase. Such phases are not pooled with others, and are not held "
    "against a study's claims or published figures. Measure without --profile for figures to quote."
)


class Profile(Condition):
    label = "profile"

    def value(self, measured: "Measurement") -> bool:
        return measured.phase.settings.profile

    def add_figures(self, measured: "Measurement", summary: PhaseSummary) -> None:
        summary.profiled = self.value(measured)

    def mark(self, measured: "Measurement") -> str | None:
        return "profiled" if self.value(measured) else None

    def note(self, measured: "Measurement") -> str | None:
        return _SLOWED if self.value(measured) else None


CONDITION = Profile()
