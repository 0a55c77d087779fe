"""Finds the stalls, a collapse or a lasting fall to tell of. None lowers the verdict."""

from collections.abc import Iterator

from ycsb_testbed.analysis.facts import Finding, caution
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import Steadiness
from ycsb_testbed.analysis.figures.stalls import is_stalled, longest_run, stalled_seconds
from ycsb_testbed.analysis.figures.steadiness import SHORTEST_COLLAPSE_S
from ycsb_testbed.analysis.read.old_formats import hint_of

_NOTABLE_STALL_S = 2


def _hint(measured: Measurement) -> str:
    """Nothing, if the phase already had the settings that it suggests."""
    hint = hint_of(measured.system)
    in_force = {key: str(value).lower() for key, value in measured.phase.engine.items()}
    return "" if hint.unless and hint.unless.items() <= in_force.items() else hint.says.strip()


def _stalls(measured: Measurement, steady: Steadiness, hint: str) -> Iterator[Finding]:
    stalled, interrupted = stalled_seconds(measured.throughput), measured.interrupted.iloc[1:]
    length_s, start_s = longest_run(stalled & ~interrupted)
    if start_s is not None and length_s >= _NOTABLE_STALL_S:
        # A collapse in the last seconds is too short to count as a fall.
        to_the_end = start_s + length_s >= measured.throughput.index[-1]
        lasting = length_s >= SHORTEST_COLLAPSE_S or to_the_end
        hint, share = hint * bool(lasting), steady.own_stalled_share
        yield caution("stall", length_s=length_s, start_s=start_s, share=share, hint=hint)
    length_s, start_s = longest_run(stalled & interrupted)
    if start_s is not None and length_s >= _NOTABLE_STALL_S:
        found, end_s = measured.interruptions, start_s + length_s
        cause = max(found, key=lambda each: min(each.end_s, end_s) - max(each.start_s, start_s))
        yield caution("outside-stall", length_s=length_s, start_s=start_s, cause=cause.as_fact)


def _collapse(steady: Steadiness, hint: str) -> Iterator[Finding]:
    """Unless it is told as the fall or as a stall."""
    start_s, length_s, fell_at_s = steady.collapse_at_s, steady.collapse_s, steady.fell_at_s
    before, during = steady.collapse_from_ops_s, steady.collapse_to_ops_s
    if start_s is None or before is None or during is None:
        return
    is_the_fall = fell_at_s is not None and start_s + length_s > fell_at_s
    is_the_stall = is_stalled(during, before) and steady.longest_stall_s >= SHORTEST_COLLAPSE_S
    if not (is_the_fall or is_the_stall):
        rates = {"from_ops_s": before, "to_ops_s": during}
        yield caution("collapse", **rates, length_s=length_s, start_s=start_s, hint=hint)


def slowdowns(measured: Measurement, steady: Steadiness | None) -> Iterator[Finding]:
    """Where there is a lasting fall, only that gets the system's hint."""
    if not steady:
        return
    hint, fell = _hint(measured), steady.fell_at_s is not None
    yield from _stalls(measured, steady, "" if fell else hint)
    yield from _collapse(steady, "" if fell else hint)
    if fell:
        rates = {"from_ops_s": steady.peak_ops_s, "to_ops_s": steady.final_ops_s}
        yield caution("sustained-fall", **rates, start_s=steady.fell_at_s, hint=hint)
