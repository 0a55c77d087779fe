"""`testbed compare`: what changed between two results folders, and whether CI should fail."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from ycsb_testbed.analysis.comparisons.descriptions import circumstances, short_hash
from ycsb_testbed.analysis.comparisons.groups import (
    Figure,
    Group,
    Repeats,
    differing,
    ended_early,
    mean,
    ratio,
    until_settled_s,
)
from ycsb_testbed.analysis.explanations.cautions import set_up_cautions
from ycsb_testbed.analysis.explanations.pacing import pacing
from ycsb_testbed.analysis.results import Results
from ycsb_testbed.analysis.tables import Table
from ycsb_testbed.model.manifest import FORMAT_VERSION
from ycsb_testbed.model.quantities import format_duration
from ycsb_testbed.model.units import ABSENT, format_bytes, format_latency, format_number
from ycsb_testbed.planning.caveats import read_ahead_users

Json = dict[str, Any]
_MOST_BUILD_FILES = 4
_FIGURES: dict[str, tuple[str, Figure, Callable[[float], str]]] = {
    "goodput_ops_s": ("Throughput (ops/s)", "goodput_ops_s", format_number),
    "until_settled_s": ("Time until settled", until_settled_s, format_duration),
    "cpu_us_per_op": ("CPU per operation", "cpu_us_per_op", format_latency),
    "write_amplification": ("Write amplification", "write_amplification", format_number),
    "space_amplification": ("Space amplification", "space_amplification", format_number),
    "read_bytes_per_op": ("Bytes read per operation", "read_bytes_per_op", format_bytes),
}


@dataclass(eq=False)
class _Side:
    group: Group
    system: str

    @property
    def usable(self) -> Repeats:
        return self.group.usable.get(self.system, [])

    @property
    def title(self) -> str:
        return f"{self.group.title}, {self.group.systems[self.system][0].system.title}"

    def reasons(self, verdict: str) -> list[str]:
        summaries = [measured.summary for measured in self.group.systems[self.system]]
        found = [summary for summary in summaries if summary["verdict"] == verdict]
        return [f"{one['id']} is {verdict}: {' '.join(one['reasons'])}" for one in found]


def _sides(results: Results) -> list[_Side]:
    return [_Side(group, name) for group in results.groups for name in group.systems]


def _pairs(before: list[_Side], after: list[_Side]) -> dict[_Side, _Side]:
    """Closest matches first. A system meets another only if each folder holds just one."""
    by_name = len({side.system for side in before}) > 1 or len({side.system for side in after}) > 1
    pairs: dict[_Side, _Side] = {}

    def key(side: _Side, same_workload: bool, same_turn: bool) -> object:
        phase = side.group.phase
        place = phase.kind, phase.experiment, frozenset(phase.sweep.items())
        workload = frozenset(side.group.conditions.items())
        return by_name and side.system, place, same_workload and workload, same_turn and phase.turn

    for closeness in ((True, True), (True, False), (False, True), (False, False)):
        taken, free = set(pairs.values()), dict[object, list[_Side]]()
        for side in after:
            if side not in taken:
                free.setdefault(key(side, *closeness), []).append(side)
        for side in before:
            if side not in pairs and (matches := free.get(key(side, *closeness))):
                pairs[side] = matches.pop(0)
    return {side: pairs[side] for side in before if side in pairs}


def _exact_latency(kind: str, operation: str, field: str) -> Figure:
    def figure(summary: Json) -> float | None:
        entry = (summary[kind] or {}).get(operation, {})
        # A ratio of percentiles that were rounded to whole milliseconds would be invented.
        rounded = entry.get("percentile_resolution_us") or entry.get("percentiles_rounded_up")
        return None if rounded and field != "avg_us" else entry.get(field)

    return figure


def _changes(before: Repeats, after: Repeats) -> Iterator[Json]:
    figures = {key: (label, figure) for key, (label, figure, _) in _FIGURES.items()}
    if ended_early(before, after):
        del figures["until_settled_s"]
    if before[0].summary["cpu_includes_client"] != after[0].summary["cpu_includes_client"]:
        del figures["cpu_us_per_op"]
    elif before[0].summary["cpu_includes_client"]:
        figures["cpu_us_per_op"] = ("CPU per operation, with client", "cpu_us_per_op")
    for kind, prefix in (("latency", ""), ("intended_latency", "intended_")):
        for operation in before[0].summary[kind] or {}:
            for name, field in (("mean", "avg_us"), ("p99", "p99_us")):
                label = f"{operation} {prefix.replace('_', ' ')}{name}"
                latency = _exact_latency(kind, operation, field)
                figures[f"{prefix}{operation}_{field}"] = (label, latency)
    for key, (label, figure) in figures.items():
        old, new, change = mean(before, figure), mean(after, figure), ratio(after, before, figure)
        if old is not None and new is not None:
            yield {
                "figure": key,
                "label": label,
                "a": old,
                "b": new,
                "ratio": change and change.value,
                "interval": list(change.interval) if change and change.interval else None,
                "clear": change and change.clear,
            }


def _differences(old: dict[str, str], new: dict[str, str]) -> list[Json]:
    return [{"what": key, "a": old.get(key), "b": new.get(key)} for key in differing([old, new])]


def _on_either_side(in_a: list[str], in_b: list[str]) -> list[str]:
    """A sentence names its side unless it holds for both."""
    return [
        *(sentence if sentence in in_b else f"In A: {sentence}" for sentence in in_a),
        *(f"In B: {sentence}" for sentence in in_b if sentence not in in_a),
    ]


def _pair_cautions(before: _Side, after: _Side, differences: list[Json]) -> list[str]:
    concerns_read_ahead = any("read_ahead" in difference["what"] for difference in differences)

    def of(side: _Side) -> list[str]:
        if not side.usable:
            return []
        first = side.usable[0]
        found = list(pacing([side.usable]))
        if concerns_read_ahead:
            found.append(read_ahead_users(first.manifest, [first.phase]))
        return found

    return _on_either_side(of(before), of(after))


def _pair(before: _Side, after: _Side) -> Json:
    sides = {"A": before, "B": after}
    old, new = ((side.usable or side.group.systems[side.system])[0] for side in (before, after))
    asked = [side.group.conditions for side in (before, after)]
    if old.phase.state != new.phase.state and "imported" in (old.phase.state, new.phase.state):
        # A log states few of its properties, and its silence on the others is no difference.
        shared = asked[0].keys() & asked[1].keys()
        asked = [{key: one[key] for key in one if key in shared} for one in asked]
    in_workload = _differences(*asked)
    in_setup = _differences(circumstances(old), circumstances(new))
    both_titles = f"{before.title} (A) against {after.title} (B)"
    is_comparable = before.usable and after.usable
    flags = [
        f"In {name}, {reason}"
        for name, side in sides.items()
        for reason in side.reasons("invalid") + side.reasons("suspect")
    ]
    return {
        "title": before.title if before.title == after.title else both_titles,
        "phase": before.group.phase.kind,
        "systems": [before.system, after.system],
        "repeats": [len(before.usable), len(after.usable)],
        "changes": list(_changes(before.usable, after.usable)) if is_comparable else [],
        "workload_differences": in_workload,
        "setup_differences": in_setup,
        "cautions": _pair_cautions(before, after, in_workload + in_setup),
        "flags": flags,
    }


def _objections(pair: Json, percent: float) -> Iterator[str]:
    ratios = {change["figure"]: change["ratio"] for change in pair["changes"]}
    speed = ratios.get("goodput_ops_s")
    if speed is None:
        yield f"{pair['title']}: one side has no valid throughput."
    elif not round(100 * (1 - speed), 9) <= percent:
        yield f"{pair['title']}: B is {1 - speed:.1%} slower."
    if changed := [d["what"] for d in pair["workload_differences"]]:
        yield f"{pair['title']}: the workloads differ in {', '.join(changed)}."


def compare(a: Results, b: Results, fail_if_slower: float | None = None) -> Json:
    """A is the baseline. A gate passes only if B did all of A's work, validly and fast enough."""
    before, after = _sides(a), _sides(b)
    matched = _pairs(before, after)
    pairs = [_pair(*sides) for sides in matched.items()]
    only_a = [side.title for side in before if side not in matched]
    failures = []
    if not any(pair["changes"] for pair in pairs):
        failures.append("The folders have no valid phases in common, so nothing was compared.")
    if fail_if_slower is not None:
        failures += [objection for pair in pairs for objection in _objections(pair, fail_if_slower)]
        failures += [f"{title}: missing from B." for title in only_a]
        failures += [f"In B, {reason}" for side in after for reason in side.reasons("invalid")]
        unfinished = [name for name, results in (("A", a), ("B", b)) if results.unfinished]
        failures += [f"The plan of {name} is unfinished." for name in unfinished]
    return {
        "format_version": FORMAT_VERSION,
        "a": str(a.folder),
        "b": str(b.folder),
        "pairs": pairs,
        "notes": _on_either_side(
            set_up_cautions(dict.fromkeys(side.group for side in matched)),
            set_up_cautions(dict.fromkeys(side.group for side in matched.values())),
        ),
        "only_in_a": only_a,
        "only_in_b": [side.title for side in after if side not in matched.values()],
        "fail_if_slower": fail_if_slower,
        "passed": not failures,
        "failures": failures,
    }


def _row(change: Json) -> list[str]:
    words = _FIGURES[change["figure"]][2] if change["figure"] in _FIGURES else format_latency
    interval = " to ".join(f"{bound - 1:+z.1%}" for bound in change["interval"] or []) or ABSENT
    return [
        change["label"],
        words(change["a"]),
        words(change["b"]),
        ABSENT if change["ratio"] is None else f"{change['ratio'] - 1:+z.1%}",
        interval + ", no clear difference" * (change["clear"] is False),
    ]


def _difference_table(title: str, differences: list[Json], with_import: bool) -> Iterator[Table]:
    if with_import:  # against a log, all of a host's facts would be listed as unknown
        of_hosts = [d for d in differences if d["what"].startswith(("data node", "client"))]
        differences = [d for d in differences if (d["a"] and d["b"]) or d not in of_hosts]
    rows = [[d["what"], *(short_hash(d[side] or ABSENT) for side in "ab")] for d in differences]
    files = [row for row in rows if " build files " in row[0]]
    if len(files) > _MOST_BUILD_FILES:
        rows = [row for row in rows if row not in files]
        counts = [f"{sum(row[side] != ABSENT for row in files)} files" for side in (1, 2)]
        rows.append(["build files that differ (--format json lists them)", *counts])
    if rows:
        yield Table(title, ["", "A", "B"], rows, figures=False)


def comparison_sections(comparison: Json) -> Iterator[Table | str]:
    yield f"A: {comparison['a']}"
    yield f"B: {comparison['b']}"
    pairs = comparison["pairs"]
    setups = [pair["setup_differences"] for pair in pairs]
    everywhere = [d for first in setups[:1] for d in first if all(d in setup for setup in setups)]
    # Only an imported log has no version of the test-bed.
    versions = [d for setup in setups for d in setup if d["what"] == "test-bed"]
    with_import = any(None in (d["a"], d["b"]) for d in versions)
    table = functools.partial(_difference_table, with_import=with_import)
    for pair in pairs:
        if pair["changes"]:
            headings = ["", "A", "B", "Change", "95% interval"]
            yield Table(pair["title"], headings, list(map(_row, pair["changes"])))
            if min(pair["repeats"]) < 2:
                yield "With one run on a side there is no interval: a small change may be noise."
        else:
            yield f"{pair['title']}: not compared."
        yield from pair["flags"]
        yield from (f"Caution: {caution}" for caution in pair["cautions"])
        yield from table("Not like for like: the workloads differ", pair["workload_differences"])
        only_here = [d for d in pair["setup_differences"] if d not in everywhere]
        yield from table("Its set-up differs", only_here)
    yield from table("The set-up differs in every phase", everywhere)
    yield from (f"Caution: {note}" for note in comparison["notes"])
    yield from (f"Only in A: {title}" for title in comparison["only_in_a"])
    yield from (f"Only in B: {title}" for title in comparison["only_in_b"])
    if comparison["passed"] and comparison["fail_if_slower"] is not None:
        yield f"Passed: no phase is more than {comparison['fail_if_slower']:g}% slower."
