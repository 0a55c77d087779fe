"""What a probe or a condition may add to a phase's summary and verdict."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement


class Reader:
    """Every part is optional. A host's files are in its `folder`: see `measured.servers`.

    A reader is asked about every phase that was not imported. That includes phases that were
    skipped, cut short or stored by an earlier release, so its files may be missing or damaged.
    """

    # The files that its figures rest on. A phase is invalid if one was lost or altered.
    files: tuple[str, ...] = ()

    def add_figures(self, measured: "Measurement", summary: PhaseSummary) -> None:
        """Sets fields of the summary, which already holds YCSB's figures and the totals."""

    def faults(self, measured: "Measurement", summary: PhaseSummary) -> Iterable[str]:
        """Sentences that make the phase invalid. Asked only if it ran to its end."""
        return ()

    def doubts(self, measured: "Measurement", summary: PhaseSummary) -> Iterable[str]:
        """Sentences that make the phase suspect. Asked only if it has no fault."""
        return ()

    def warnings(self, measured: "Measurement", summary: PhaseSummary) -> Iterable[str]:
        """Sentences that leave the verdict as it is."""
        return ()
