"""`testbed compare`: what changed between two results folders, and whether CI should fail."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ycsb_testbed.analysis.causes.difference import where_it_lies
from ycsb_testbed.analysis.causes.words import limit_of
from ycsb_testbed.analysis.comparisons.comparison import Change, Comparison, Difference, Pair
from ycsb_testbed.analysis.comparisons.descriptions import circumstances
from ycsb_testbed.analysis.comparisons.gate import LATENCIES, THROUGHPUT, Limit, objections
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
from ycsb_testbed.analysis.figures.phase_summary import LatencyName, PhaseSummary, Verdict
from ycsb_testbed.analysis.results import Results
from ycsb_testbed.model.manifest import FORMAT_VERSION
from ycsb_testbed.model.quantities import format_duration
from ycsb_testbed.model.units import format_bytes, format_latency, format_number
from ycsb_testbed.planning.caveats import read_ahead_users

_ALWAYS_SHOWN = ("mean", "p99")
# By key in the JSON: the label, the figure, and how to word it.
FIGURES: dict[str, tuple[str, Figure, Callable[[float], str]]] = {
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
    def operations(self) -> set[str]:
        return {name for each in self.group.systems[self.system] for name in each.summary.latency}

    @property
    def title(self) -> str:
        return f"{self.group.title}, {self.group.systems[self.system][0].system.title}"

    def reasons(self, verdict: Verdict) -> list[str]:
        summaries = [measured.summary for measured in self.group.systems[self.system]]
        found = [summary for summary in summaries if summary.verdict == verdict]
        return [f"{one.id} is {verdict}: {' '.join(one.reasons)}" for one in found]


def _sides(results: Results) -> list[_Side]:
    return [_Side(group, name) for group in results.groups for name in group.systems]


def _pairs(before: list[_Side], after: list[_Side]) -> dict[_Side, _Side]:
    """Closest matches first. A system meets another only if each folder holds just one."""
    by_name = len({side.system for side in before}) > 1 or len({side.system for side in after}) > 1
    pairs: dict[_Side, _Side] = {}

    def key(side: _Side, same_workload: bool, same_turn: bool) -> object:
        phase = side.group.phase
        place = phase.kind, phase.experiment, frozenset(phase.sweep.items())
        workload = frozenset(side.group.workload.items())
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


def _exact_latency(intended: bool, operation: str, name: LatencyName) -> Figure:
    def figure(summary: PhaseSummary) -> float | None:
        if not (entry := summary.latencies(intended).get(operation)):
            return None
        # A ratio of percentiles that were rounded to whole milliseconds would be invented.
        rounded = entry.percentile_resolution_us or entry.percentiles_rounded_up
        return None if rounded and name != "avg_us" else entry.figure(name)

    return figure


def _comparable(before: Repeats, after: Repeats, gated: set[str]) -> dict[str, tuple[str, Figure]]:
    """By key in the JSON, the label and the figure."""
    figures = {key: (label, figure) for key, (label, figure, _) in FIGURES.items()}
    if ended_early(before, after):
        del figures["until_settled_s"]
    if before[0].summary.cpu_includes_client != after[0].summary.cpu_includes_client:
        del figures["cpu_us_per_op"]
    elif before[0].summary.cpu_includes_client:
        figures["cpu_us_per_op"] = ("CPU per operation, with client", "cpu_us_per_op")
    for intended, prefix in ((False, ""), (True, "intended_")):
        for operation in before[0].summary.latencies(intended):
            for word, name in LATENCIES.items():
                key = f"{prefix}{operation}_{name}"
                if word in _ALWAYS_SHOWN or key in gated:
                    label = f"{operation} {prefix.replace('_', ' ')}{word}"
                    figures[key] = (label, _exact_latency(intended, operation, name))
    return figures


def _changes(before: Repeats, after: Repeats, gated: set[str]) -> Iterator[Change]:
    for key, (label, figure) in _comparable(before, after, gated).items():
        old, new, change = mean(before, figure), mean(after, figure), ratio(after, before, figure)
        if old is not None and new is not None:
            yield Change(
                figure=key,
                label=label,
                a=old,
                b=new,
                ratio=change.value if change else None,
                interval=list(change.interval) if change and change.interval else None,
                clear=change.clear if change else None,
            )


def _differences(old: dict[str, str], new: dict[str, str]) -> list[Difference]:
    return [Difference(key, old.get(key), new.get(key)) for key in differing([old, new])]


def _on_either_side(in_a: list[str], in_b: list[str]) -> list[str]:
    """A sentence names its side unless it holds for both."""
    return [
        *(sentence if sentence in in_b else f"In A: {sentence}" for sentence in in_a),
        *(f"In B: {sentence}" for sentence in in_b if sentence not in in_a),
    ]


def _pair_cautions(before: _Side, after: _Side, differences: list[Difference]) -> list[str]:
    concerns_read_ahead = any("read_ahead" in difference.what for difference in differences)

    def of(side: _Side) -> list[str]:
        if not side.usable:
            return []
        first = side.usable[0]
        found = list(pacing([side.usable]))
        if concerns_read_ahead:
            found.append(read_ahead_users(first.manifest, [first.phase]))
        return found

    return _on_either_side(of(before), of(after))


def _why(a: Repeats, b: Repeats) -> list[str]:
    said = where_it_lies(a, b, "B") or where_it_lies(b, a, "A")
    return [*said, *limit_of(a, "A"), *limit_of(b, "B")] if said else []


def _pair(before: _Side, after: _Side, gated: set[str]) -> Pair:
    sides = {"A": before, "B": after}
    old, new = ((side.usable or side.group.systems[side.system])[0] for side in (before, after))
    asked = [side.group.workload for side in (before, after)]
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
    return Pair(
        title=before.title if before.title == after.title else both_titles,
        phase=before.group.phase.kind,
        systems=[before.system, after.system],
        repeats=[len(before.usable), len(after.usable)],
        changes=list(_changes(before.usable, after.usable, gated)) if is_comparable else [],
        workload_differences=in_workload,
        setup_differences=in_setup,
        cautions=_pair_cautions(before, after, in_workload + in_setup),
        flags=flags,
        why=_why(before.usable, after.usable),
    )


def compare(
    a: Results,
    b: Results,
    fail_if_slower: float | None = None,
    fail_if_worse: Sequence[Limit] = (),
    only_if_clear: bool = False,
) -> Comparison:
    """A is the baseline. A gate passes only if B did all of A's work, validly and well enough."""
    limits = list(fail_if_worse)
    if fail_if_slower is not None:
        limits.insert(0, Limit("throughput", THROUGHPUT, fail_if_slower))
    before, after = _sides(a), _sides(b)
    matched = _pairs(before, after)
    pairs = [_pair(*sides, {limit.figure for limit in limits}) for sides in matched.items()]
    only_a = [side.title for side in before if side not in matched]
    failures = []
    if not any(pair.changes for pair in pairs):
        failures.append("The folders have no valid phases in common, so nothing was compared.")
    if limits:
        for side, pair in zip(matched, pairs, strict=True):
            applying = [limit for limit in limits if limit.applies_to(side.operations)]
            failures += objections(pair, applying, only_if_clear)
        done = {operation for side in before for operation in side.operations}
        unused = [limit for limit in limits if not limit.applies_to(done)]
        failures += [f"{limit.name}: no phase of A has that operation." for limit in unused]
        failures += [f"{title}: missing from B." for title in only_a]
        failures += [f"In B, {reason}" for side in after for reason in side.reasons("invalid")]
        unfinished = [name for name, results in (("A", a), ("B", b)) if results.unfinished]
        failures += [f"The plan of {name} is unfinished." for name in unfinished]
    return Comparison(
        format_version=FORMAT_VERSION,
        a=str(a.folder),
        b=str(b.folder),
        pairs=pairs,
        notes=_on_either_side(
            set_up_cautions(dict.fromkeys(side.group for side in matched)),
            set_up_cautions(dict.fromkeys(side.group for side in matched.values())),
        ),
        only_in_a=only_a,
        only_in_b=[side.title for side in after if side not in matched.values()],
        fail_if_slower=fail_if_slower,
        passed=not failures,
        failures=failures,
        fail_if_worse={limit.name: limit.percent for limit in fail_if_worse},
        only_if_clear=only_if_clear,
    )
