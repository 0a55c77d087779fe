"""Puts stalls, a collapse or a lasting fall of throughput in words. None lowers the verdict."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ycsb_testbed.analysis.figures.interruptions import Interruption
from ycsb_testbed.analysis.figures.phase_summary import Steadiness
from ycsb_testbed.analysis.figures.steadiness import (
    SHORTEST_COLLAPSE_S,
    STALLED_UNDER,
    longest_run,
    stalled_seconds,
)

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement

_NOTABLE_STALL_S = 2


def _hint(measured: "Measurement") -> str:
    """Nothing, if the phase already had the settings that it suggests."""
    hint = measured.system.slowdown_hint
    suggested = set(re.findall(r"--set (\w+=\w+)", hint))
    in_force = {f"{key}={value}".lower() for key, value in measured.phase.engine.items()}
    return "" if suggested and suggested <= in_force else hint


def _overlapping_most(found: list[Interruption], start_s: float, end_s: float) -> Interruption:
    return max(found, key=lambda each: min(each.end_s, end_s) - max(each.start_s, start_s))


def _stalls(measured: "Measurement", steady: Steadiness, hint: str) -> Iterator[str]:
    stalled, interrupted = stalled_seconds(measured.throughput), measured.interrupted.iloc[1:]
    length_s, start_s = longest_run(stalled & ~interrupted)
    if start_s is not None and length_s >= _NOTABLE_STALL_S:
        # A collapse in the last seconds is too short to count as a fall.
        to_the_end = start_s + length_s >= measured.throughput.index[-1]
        lasting = length_s >= SHORTEST_COLLAPSE_S or to_the_end
        hint = hint if lasting and steady.fell_at_s is None else ""
        yield (
            f"Stalled for {length_s} s from {start_s:.0f} s on, "
            f"and for {steady.own_stalled_share:.1%} of the time in all. {hint}"
        ).strip()
    length_s, start_s = longest_run(stalled & interrupted)
    if start_s is not None and length_s >= _NOTABLE_STALL_S:
        cause = _overlapping_most(measured.interruptions, start_s, start_s + length_s)
        yield (
            f"Stalled for {length_s} s from {start_s:.0f} s on, when {cause.what.rstrip(',')}: "
            "that stall is not the system's."
        )


def _collapse(steady: Steadiness, hint: str) -> Iterator[str]:
    """Unless it is told as the fall or as a stall."""
    start_s, length_s, fell_at_s = steady.collapse_at_s, steady.collapse_s, steady.fell_at_s
    before, during = steady.collapse_from_ops_s, steady.collapse_to_ops_s
    if start_s is None or before is None or during is None:
        return
    is_the_fall = fell_at_s is not None and start_s + length_s > fell_at_s
    is_the_stall = during < STALLED_UNDER * before and steady.longest_stall_s >= SHORTEST_COLLAPSE_S
    if not (is_the_fall or is_the_stall):
        yield (
            f"Collapse in throughput: from {before:,.0f} to {during:,.0f} ops/s, "
            f"for {length_s} s from {start_s:.0f} s on. {hint if fell_at_s is None else ''}"
        ).strip()


def in_words(measured: "Measurement", steady: Steadiness | None) -> Iterator[str]:
    if not steady:
        return
    hint = _hint(measured)
    yield from _stalls(measured, steady, hint)
    yield from _collapse(steady, hint)
    if steady.fell_at_s is not None:
        yield (
            f"Sustained fall in throughput: from a peak of {steady.peak_ops_s:,.0f} "
            f"to {steady.final_ops_s:,.0f} ops/s, after {steady.fell_at_s:.0f} s. {hint}"
        ).strip()
