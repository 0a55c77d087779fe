"""A phase's target rate, and whether it kept up with that."""

from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.unknowns import all_known
from ycsb_testbed.model.manifest import Phase


def target_of(phase: Phase) -> int | None:
    """Operations a second, of all the clients together."""
    text = phase.properties.get("target", "").removeprefix("+")
    return (int(text) or None) if text.isdecimal() else None


def kept_up_with(target: int | None, summary: PhaseSummary) -> bool | None:
    """Whether the phase ended about when its last request was due. None without a target."""
    if not (target and summary.operations and summary.runtime_s):
        return None
    due_s = summary.operations / target
    late_s = summary.runtime_s - due_s
    # The runtime also counts opening and closing the store, which makes no request late.
    if waits_us := all_known(entry.max_us for entry in summary.latencies(intended=True).values()):
        late_s = min(late_s, max(waits_us) / 1e6)
    allowed_s = min(0.05 * due_s, max(1, 0.01 * due_s))
    return bool(late_s <= allowed_s)


def kept_up(measured: Measurement) -> bool | None:
    return kept_up_with(target_of(measured.phase), measured.summary)
