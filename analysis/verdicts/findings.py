"""What a phase's throughput shows, in words: stalls, a collapse, a lasting fall. None of them lowers the verdict."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ycsb_testbed.analysis.figures.steadiness import SHORTEST_COLLAPSE_S, STALLED_UNDER, longest_run, stalled_seconds

if TYPE_CHECKING:
    from ycsb_testbed.analysis.figures.measure import Measurement

_NOTABLE_STALL_S = 2


def _stalls(measured: "Measurement", steady: dict[str, Any]) -> Iterator[str]:
    stalled, interrupted = stalled_seconds(measured.throughput), measured.interrupted.iloc[1:]
    length_s, start_s = longest_run(stalled & ~interrupted)
    if start_s is not None and length_s >= _NOTABLE_STALL_S:
        # A collapse in the last seconds is too short to count as a fall.
        lasting = length_s >= SHORTEST_COLLAPSE_S or start_s + length_s >= measured.throughput.index[-1]
        hint = measured.system.slowdown_hint if lasting and steady["fell_at_s"] is None else ""
        yield (
            f"Stalled for {length_s} s from {start_s:.0f} s on, "
            f"and for {steady['own_stalled_share']:.1%} of the time in all. {hint}"
        ).strip()
    length_s, start_s = longest_run(stalled & interrupted)
    if start_s is not None and length_s >= _NOTABLE_STALL_S:
        end_s = start_s + length_s
        cause = max(measured.interruptions, key=lambda each: min(each.end_s, end_s) - max(each.start_s, start_s))
        yield (
            f"Stalled for {length_s} s from {start_s:.0f} s on, when {cause.what.rstrip(',')}: "
            "that stall is not the system's."
        )


def in_words(measured: "Measurement", steady: dict[str, Any] | None) -> Iterator[str]:
    if not steady:
        return
    hint, fell_at_s = measured.system.slowdown_hint, steady["fell_at_s"]
    yield from _stalls(measured, steady)
    if steady["collapse_s"]:
        start_s, before, during = (steady[f"collapse_{key}"] for key in ("at_s", "from_ops_s", "to_ops_s"))
        is_the_fall = fell_at_s is not None and start_s + steady["collapse_s"] > fell_at_s
        is_the_stall = during < STALLED_UNDER * before and steady["longest_stall_s"] >= SHORTEST_COLLAPSE_S
        if not (is_the_fall or is_the_stall):
            yield (
                f"Collapse in throughput: from {before:,.0f} to {during:,.0f} ops/s, "
                f"for {steady['collapse_s']} s from {start_s:.0f} s on. {hint if fell_at_s is None else ''}"
            ).strip()
    if fell_at_s is not None:
        yield (
            f"Sustained fall in throughput: from a peak of {steady['peak_ops_s']:,.0f} to {steady['final_ops_s']:,.0f} "
            f"ops/s, after {fell_at_s:.0f} s. {hint}"
        ).strip()
