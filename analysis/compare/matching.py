"""Matches the sides of two results folders, or of one with its baseline, and applies the gate."""

from collections.abc import Iterator

from ycsb_testbed.analysis.compare.changes import compared_figures
from ycsb_testbed.analysis.compare.comparison import Difference, Outcome
from ycsb_testbed.analysis.compare.descriptions import circumstances
from ycsb_testbed.analysis.compare.gate import Gate, Limit, Objection, objections
from ycsb_testbed.analysis.compare.groups import differing, grouped, in_rounds, side_by_side
from ycsb_testbed.analysis.compare.sides import Folder, Side, matches
from ycsb_testbed.analysis.facts import Fact, fact
from ycsb_testbed.model.errors import Refusal, unknown


def _differences(old: dict[str, str], new: dict[str, str]) -> list[Difference]:
    return [Difference(key, old.get(key), new.get(key)) for key in differing([old, new])]


def _is_repeated(*sides: Side) -> bool:
    return any(len(side.repeats) > 1 or in_rounds(side.repeats) for side in sides)


class Match:
    def __init__(self, before: Side, after: Side, gated: set[str], comparisons: int) -> None:
        self.before, self.after, self.comparisons = before, after, comparisons
        self.figures = compared_figures(before, after, gated, comparisons)
        paired, _, is_paired = side_by_side(before.usable, after.usable)
        self.rounds = len(paired) if is_paired else None
        old, new = ((side.usable or side.repeats)[0] for side in (before, after))
        asked = [side.group.workload for side in (before, after)]
        if old.phase.state != new.phase.state and "imported" in (old.phase.state, new.phase.state):
            # A log states few of its properties, and its silence on the others is no difference.
            shared = asked[0].keys() & asked[1].keys()
            asked = [{key: one[key] for key in one if key in shared} for one in asked]
        self.in_workload = _differences(*asked)
        self.in_setup = _differences(circumstances(old), circumstances(new))
        both_titles = f"{before.title} (A) against {after.title} (B)"
        if before.group is after.group:
            both_titles = f"{before.group.title}, {after.system} (B) against {before.system} (A)"
        self.title = before.title if before.title == after.title else both_titles

    def objections(self, gate: Gate) -> list[Objection]:
        own = list(objections(self.before, self.figures, gate))
        if changed := [difference.what for difference in self.in_workload]:
            own.append(Objection("failed", fact("workloads-differ", keys=changed)))
        return [Objection(how, fact("of-a-pair", title=self.title, why=why)) for how, why in own]


def _split(folder: Folder, baseline: str) -> tuple[list[Side], list[list[Side]]]:
    """The baseline's sides, and those of each other system."""
    by_system = grouped(folder.sides, lambda side: side.system)
    if len(by_system) < 2:
        raise Refusal(f"--baseline needs results of two systems, and {folder.folder} has fewer.")
    if baseline not in by_system:
        raise Refusal(f"--baseline: {unknown('label', baseline, by_system)}")
    return by_system.pop(baseline), list(by_system.values())


def _comparisons(pairs: list[tuple[Side, Side]]) -> int:
    """Those that have intervals. Within a group they count as they do in its summary."""
    repeated = [(old, new) for old, new in pairs if _is_repeated(old, new)]
    shared = {old.group for old, new in repeated if old.group is new.group}
    apart = sum(old.group is not new.group for old, new in repeated)
    return max(apart + sum(group.comparisons for group in shared), 1)


class Matching:
    """A is the baseline. A gate passes only if B did all of A's work, validly and well enough.

    With the label of a `baseline` the folders are one, and each of its other systems is a B.
    """

    def __init__(
        self,
        a: Folder,
        b: Folder,
        limits: list[Limit],
        only_if_clear: bool,
        baseline: str | None = None,
    ) -> None:
        before, rivals = (a.sides, [b.sides]) if baseline is None else _split(a, baseline)
        after = [side for sides in rivals for side in sides]
        matched = [matches(before, sides) for sides in rivals]
        pairs = [pair for each in matched for pair in each.items()]
        self.comparisons, gated = _comparisons(pairs), {limit.figure for limit in limits}
        self.matches = [Match(old, new, gated, self.comparisons) for old, new in pairs]
        self.only_in_a = [side.title for side in before if any(side not in m for m in matched)]
        self.only_in_b = [s.title for s in after if all(s not in m.values() for m in matched)]
        self.exempt = _single_loads(self.matches) if baseline and limits else []
        judged = [match for match in self.matches if limits and match not in self.exempt]
        gate = Gate(limits, only_if_clear, only_if_different=bool(baseline))
        found = [each for match in judged for each in match.objections(gate)]
        self.failures = [why for outcome, why in found if outcome == "failed"]
        self.undecided = [why for outcome, why in found if outcome == "inconclusive"]
        if not any(match.figures for match in self.matches):
            self.failures.insert(0, fact("nothing-in-common"))
        if limits:
            exempt = {match.before for match in self.exempt}
            self.failures += _gaps([side for side in before if side not in exempt], after, limits)
            self.failures += [fact("missing-from-b", title=title) for title in self.only_in_a]
            folders = {str(a.folder): a} if baseline else {"A": a, "B": b}
            self.failures += [fact("unfinished", side=n) for n in folders if folders[n].unfinished]

    @property
    def outcome(self) -> Outcome:
        return "failed" if self.failures else "inconclusive" if self.undecided else "passed"


def _single_loads(found: list[Match]) -> list[Match]:
    """Beside repeated runs they only provide the data, and their noise would decide the gate."""
    once = [match for match in found if not _is_repeated(match.before, match.after)]
    loads = [match for match in once if match.before.group.kind.fills_database]
    return loads if len(once) < len(found) else []


def _gaps(before: list[Side], after: list[Side], limits: list[Limit]) -> Iterator[Fact]:
    """What fails a gate, whichever sides were matched."""
    for limit in limits:
        if not any(map(limit.applies_to, before)):
            yield fact("limit-unused", name=limit.name, operation=limit.operation)
    for side in after:
        yield from side.doubted("invalid", "B")
        yield from side.failures()
