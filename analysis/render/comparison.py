"""Lays out the result of `testbed compare` as tables and sentences."""

import functools
from collections.abc import Iterator

from ycsb_testbed.analysis.compare.changes import in_words
from ycsb_testbed.analysis.compare.comparison import Change, Comparison, Difference
from ycsb_testbed.analysis.compare.descriptions import short_hash
from ycsb_testbed.analysis.render.predictions import error_table
from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.analysis.wording.say import cautioned
from ycsb_testbed.model.units import ABSENT

_MOST_BUILD_FILES = 4


def _span(ratios: list[float]) -> str:
    return " to ".join(f"{ratio - 1:+z.1%}" for ratio in ratios)


def _amount(change: Change) -> str:
    if change.is_coarse:
        return _span(change.rounding or [])
    return ABSENT if change.ratio is None else _span([change.ratio])


def _row(change: Change) -> list[str]:
    interval = _span(change.interval or []) or ABSENT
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


def comparison_sections(comparison: Comparison) -> Iterator[Table | str]:
    yield f"A: {comparison.a}"
    yield f"B: {comparison.b}"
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
        if pair.changes:
            headings = ["", "A", "B", "Change", "95% interval"]
            yield Table(pair.title, headings, list(map(_row, pair.changes)))
            if min(pair.repeats) < 2:
                yield "With one run on a side there is no interval: a small change may be noise."
        else:
            yield f"{pair.title}: not compared."
        yield from pair.why
        yield from pair.flags
        yield from cautioned(pair.cautions)
        yield from table("Not like for like: the workloads differ", pair.workload_differences)
        only_here = [d for d in pair.setup_differences if d not in everywhere]
        yield from table("Its set-up differs", only_here)
    yield from table("The set-up differs in every phase", everywhere)
    yield from cautioned(comparison.notes)
    yield from (f"Only in A: {title}" for title in comparison.only_in_a)
    yield from (f"Only in B: {title}" for title in comparison.only_in_b)
    if comparison.passed:
        if comparison.fail_if_slower is not None:
            yield f"Passed: no phase is more than {comparison.fail_if_slower:g}% slower."
        for name, percent in comparison.fail_if_worse.items():
            yield f"Passed: in no phase is {name} more than {percent:g}% worse."
