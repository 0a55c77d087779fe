"""`testbed compare`: what changed between two results folders, and whether CI should fail."""

from collections.abc import Iterable, Iterator, Sequence

from ycsb_testbed.analysis.compare.changes import THROUGHPUT, Compared, compared_figures
from ycsb_testbed.analysis.compare.comparison import Comparison, Difference, Pair
from ycsb_testbed.analysis.compare.descriptions import circumstances
from ycsb_testbed.analysis.compare.difference import where_it_lies
from ycsb_testbed.analysis.compare.gate import Limit, Objection, broken_promises, objections
from ycsb_testbed.analysis.compare.groups import Repeats, differing
from ycsb_testbed.analysis.compare.sides import Side, matches, sides_of
from ycsb_testbed.analysis.results import Results
from ycsb_testbed.analysis.wording.cautions import set_up_cautions
from ycsb_testbed.analysis.wording.pacing import pacing
from ycsb_testbed.analysis.wording.why import limit_of
from ycsb_testbed.model.manifest import FORMAT_VERSION
from ycsb_testbed.planning.caveats import read_ahead_users


def _differences(old: dict[str, str], new: dict[str, str]) -> list[Difference]:
    return [Difference(key, old.get(key), new.get(key)) for key in differing([old, new])]


def _on_either_side(in_a: list[str], in_b: list[str]) -> list[str]:
    """A sentence names its side unless it holds for both."""
    return [
        *(sentence if sentence in in_b else f"In A: {sentence}" for sentence in in_a),
        *(f"In B: {sentence}" for sentence in in_b if sentence not in in_a),
    ]


def _pair_cautions(before: Side, after: Side, differences: list[Difference]) -> list[str]:
    concerns_read_ahead = any("read_ahead" in difference.what for difference in differences)

    def of(side: Side) -> list[str]:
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


def _pair(before: Side, after: Side, figures: list[Compared]) -> Pair:
    sides = {"A": before, "B": after}
    old, new = ((side.usable or side.repeats)[0] for side in (before, after))
    asked = [side.group.workload for side in (before, after)]
    if old.phase.state != new.phase.state and "imported" in (old.phase.state, new.phase.state):
        # A log states few of its properties, and its silence on the others is no difference.
        shared = asked[0].keys() & asked[1].keys()
        asked = [{key: one[key] for key in one if key in shared} for one in asked]
    in_workload = _differences(*asked)
    in_setup = _differences(circumstances(old), circumstances(new))
    both_titles = f"{before.title} (A) against {after.title} (B)"
    flags = [
        f"In {name}, {reason}"
        for name, side in sides.items()
        for reason in side.reasons("invalid") + side.reasons("suspect")
    ]
    return Pair(
        title=before.title if before.title == after.title else both_titles,
        phase=before.kind,
        systems=[before.system, after.system],
        repeats=[len(before.usable), len(after.usable)],
        changes=[figure.change for figure in figures],
        workload_differences=in_workload,
        setup_differences=in_setup,
        cautions=_pair_cautions(before, after, in_workload + in_setup),
        flags=flags,
        why=_why(before.usable, after.usable) if old.phase.is_compared else [],
    )


def _notes(sides: Iterable[Side]) -> list[str]:
    return set_up_cautions(dict.fromkeys(side.group for side in sides if side.kind != "crash"))


def _gaps(before: list[Side], after: list[Side], limits: list[Limit]) -> Iterator[str]:
    """What fails a gate, whichever sides were matched."""
    for limit in limits:
        if not any(map(limit.applies_to, before)):
            what = "operation" if limit.operation else "figure"
            yield f"{limit.name}: no phase of A has that {what}."
    for side in after:
        yield from (f"In B, {reason}" for reason in side.reasons("invalid"))
        yield from broken_promises(side)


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
    before, after = sides_of(a), sides_of(b)
    matched, gated = matches(before, after), {limit.figure for limit in limits}
    pairs, found = [], list[Objection]()
    for old, new in matched.items():
        figures = compared_figures(old, new, gated)
        pairs.append(pair := _pair(old, new, figures))
        if limits:
            own = list(objections(old, figures, limits, only_if_clear))
            if changed := [difference.what for difference in pair.workload_differences]:
                own.append(Objection("failed", f"the workloads differ in {', '.join(changed)}."))
            found += [Objection(outcome, f"{pair.title}: {why}") for outcome, why in own]
    only_a = [side.title for side in before if side not in matched]
    failures = [why for outcome, why in found if outcome == "failed"]
    undecided = [why for outcome, why in found if outcome == "inconclusive"]
    if not any(pair.changes for pair in pairs):
        failures.insert(0, "The folders have no valid phases in common, so nothing was compared.")
    if limits:
        failures += _gaps(before, after, limits)
        failures += [f"{title}: missing from B." for title in only_a]
        unfinished = [name for name, results in (("A", a), ("B", b)) if results.unfinished]
        failures += [f"The plan of {name} is unfinished." for name in unfinished]
    return Comparison(
        format_version=FORMAT_VERSION,
        a=str(a.folder),
        b=str(b.folder),
        pairs=pairs,
        notes=_on_either_side(
            _notes(matched.keys()),
            _notes(matched.values()),
        ),
        only_in_a=only_a,
        only_in_b=[side.title for side in after if side not in matched.values()],
        fail_if_slower=fail_if_slower,
        passed=not (failures or undecided),
        failures=failures,
        fail_if_worse={limit.name: limit.percent for limit in fail_if_worse},
        only_if_clear=only_if_clear,
        outcome="failed" if failures else "inconclusive" if undecided else "passed",
        inconclusive=undecided,
    )
