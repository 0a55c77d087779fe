"""Lays out the result of `testbed compare` as tables and sentences, and as a comment."""

import functools
from collections.abc import Iterator

from ycsb_testbed.analysis.compare.changes import in_words
from ycsb_testbed.analysis.compare.comparison import Change, Comparison, Difference, Pair
from ycsb_testbed.analysis.compare.descriptions import short_hash
from ycsb_testbed.analysis.render.markdown import escaped, markdown
from ycsb_testbed.analysis.render.predictions import error_table
from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.analysis.wording.say import cautioned
from ycsb_testbed.model.units import ABSENT

_MOST_BUILD_FILES, _MOST_FLAGS = 4, 4


def _span(ratios: list[float]) -> str:
    return " to ".join(f"{ratio - 1:+z.1%}" for ratio in ratios)


def _amount(change: Change) -> str:
    if change.is_coarse:
        return _span(change.rounding or [])
    return ABSENT if change.ratio is None else _span([change.ratio])


def _row(change: Change) -> list[str]:
    interval = _span(change.interval or []) or ("unbounded" if change.clear is False else ABSENT)
    interval += ", no clear difference" * (change.clear is False)
    return [change.label, *in_words(change), _amount(change), interval]


def _difference_table(
    title: str, differences: list[Difference], with_import: bool
) -> Iterator[Table]:
    if with_import:  # against a log, all of a host's facts would be listed as unknown
        of_hosts = [d for d in differences if d.what.startswith(("data node", "client"))]
        differences = [d for d in differences if (d.a and d.b) or d not in of_hosts]
    rows = [[d.what, short_hash(d.a or ABSENT), short_hash(d.b or ABSENT)] for d in differences]
    files = [row for row in rows if " build files " in row[0]]
    if len(files) > _MOST_BUILD_FILES:
        rows = [row for row in rows if row not in files]
        counts = [f"{sum(row[side] != ABSENT for row in files)} files" for side in (1, 2)]
        rows.append(["build files that differ (--format json lists them)", *counts])
    if rows:
        yield Table(title, ["", "A", "B"], rows, figures=False)


def _of_a_miniature(comparison: Comparison) -> Iterator[Table | str]:
    for check in comparison.predictions:
        yield error_table(check)
        if rows := [[d.what, d.a or ABSENT, d.b or ABSENT] for d in check.workload_differences]:
            yield Table("Not like for like", ["", "Miniature", "Full size"], rows, figures=False)
    pairs = (pair.flags for pair in comparison.pairs)
    yield from dict.fromkeys(flag for flags in pairs for flag in flags)


def _of_a_pair(pair: Pair, names: list[str]) -> Iterator[Table | str]:
    if not pair.changes:
        yield f"{pair.title}: not compared."
    else:
        headings = ["", *names, "Change", "95% interval"]
        yield Table(pair.title, headings, list(map(_row, pair.changes)))
        if pair.exempt:
            yield "This load was measured once, so it is not held to the limits."
        elif pair.rounds:
            yield f"Changes are paired by round. Valid rounds: {pair.rounds}."
        elif min(pair.repeats) < 2:
            yield "With one run on a side there is no interval: a small change may be noise."
    yield from pair.why
    yield from pair.flags[:_MOST_FLAGS]
    if more := pair.flags[_MOST_FLAGS:]:
        yield f"More phases that are flagged: {len(more)} (--format json lists them)."
    yield from cautioned(pair.cautions)


def _evidence(comparison: Comparison) -> Iterator[Table | str]:
    if comparison.predictions:
        yield from _of_a_miniature(comparison)
        return
    pairs = comparison.pairs
    setups = [pair.setup_differences for pair in pairs]
    everywhere = [d for first in setups[:1] for d in first if all(d in setup for setup in setups)]
    # Only an imported log has no version of the test-bed.
    versions = [d for setup in setups for d in setup if d.what == "test-bed"]
    with_import = any(None in (d.a, d.b) for d in versions)
    table = functools.partial(_difference_table, with_import=with_import)
    for pair in pairs:
        yield from _of_a_pair(pair, pair.systems if comparison.baseline else ["A", "B"])
        yield from table("Not like for like: the workloads differ", pair.workload_differences)
        only_here = [d for d in pair.setup_differences if d not in everywhere]
        yield from table("Its set-up differs", only_here)
    yield from table("The set-up differs in every phase", everywhere)
    if comparison.comparisons > 1:
        yield (
            f"The intervals are widened to allow for {comparison.comparisons} comparisons."
            + " To pass, each need only be within its limit before that." * _is_gated(comparison)
        )
    yield from cautioned(comparison.notes)
    yield from (f"Only in A: {title}" for title in comparison.only_in_a)
    yield from (f"Only in B: {title}" for title in comparison.only_in_b)


def _is_gated(comparison: Comparison) -> bool:
    return comparison.fail_if_slower is not None or bool(comparison.fail_if_worse)


def _sides(comparison: Comparison) -> tuple[str, str]:
    if not comparison.baseline:
        return comparison.a, comparison.b
    others = dict.fromkeys(pair.systems[1] for pair in comparison.pairs)
    return comparison.baseline, ", ".join(others) or "the other systems"


def _passes(comparison: Comparison) -> Iterator[str]:
    phase = "run" if any(pair.exempt for pair in comparison.pairs) else "phase"
    if comparison.passed and not comparison.predictions:
        if comparison.fail_if_slower is not None:
            yield f"Passed: no {phase} is more than {comparison.fail_if_slower:g}% slower."
        for name, percent in comparison.fail_if_worse.items():
            yield f"Passed: in no {phase} is {name} more than {percent:g}% worse."


def comparison_sections(comparison: Comparison) -> Iterator[Table | str]:
    yield from (f"{side}: {name}" for side, name in zip("AB", _sides(comparison), strict=True))
    yield from _evidence(comparison)
    yield from _passes(comparison)


def as_comment(comparison: Comparison) -> str:
    """Markdown for a pull request, with the outcome first."""
    a, b = map(escaped, _sides(comparison))
    is_judged = _is_gated(comparison) or not comparison.passed
    heading = f"{comparison.outcome.capitalize()}: " * is_judged + f"{b} (B) against {a} (A)"
    failures = [f"Failed: {each}" for each in comparison.failures]
    doubts = [f"Inconclusive: {each}" for each in comparison.inconclusive]
    sections = [*failures, *doubts, *_passes(comparison), *_evidence(comparison)]
    return f"## {heading}\n\n{markdown(sections)}"
