"""Matches the sides of two results folders, and holds the second folder to the gate."""

from collections.abc import Iterator

from ycsb_testbed.analysis.compare.changes import compared_figures
from ycsb_testbed.analysis.compare.comparison import Difference, Outcome
from ycsb_testbed.analysis.compare.descriptions import circumstances
from ycsb_testbed.analysis.compare.gate import Limit, Objection, objections
from ycsb_testbed.analysis.compare.groups import differing
from ycsb_testbed.analysis.compare.sides import Folder, Side, matches
from ycsb_testbed.analysis.facts import Fact, fact


def _differences(old: dict[str, str], new: dict[str, str]) -> list[Difference]:
    return [Difference(key, old.get(key), new.get(key)) for key in differing([old, new])]


class Match:
    def __init__(self, before: Side, after: Side, gated: set[str]) -> None:
        self.before, self.after = before, after
        self.figures = compared_figures(before, after, gated)
        old, new = ((side.usable or side.repeats)[0] for side in (before, after))
        asked = [side.group.workload for side in (before, after)]
        if old.phase.state != new.phase.state and "imported" in (old.phase.state, new.phase.state):
            # A log states few of its properties, and its silence on the others is no difference.
            shared = asked[0].keys() & asked[1].keys()
            asked = [{key: one[key] for key in one if key in shared} for one in asked]
        self.in_workload = _differences(*asked)
        self.in_setup = _differences(circumstances(old), circumstances(new))
        both_titles = f"{before.title} (A) against {after.title} (B)"
        self.title = before.title if before.title == after.title else both_titles

    def objections(self, limits: list[Limit], only_if_clear: bool) -> list[Objection]:
        own = list(objections(self.before, self.figures, limits, only_if_clear))
        if changed := [difference.what for difference in self.in_workload]:
            own.append(Objection("failed", fact("workloads-differ", keys=changed)))
        return [Objection(how, fact("of-a-pair", title=self.title, why=why)) for how, why in own]


class Matching:
    """A is the baseline. A gate passes only if B did all of A's work, validly and well enough."""

    def __init__(self, a: Folder, b: Folder, limits: list[Limit], only_if_clear: bool) -> None:
        before, after = a.sides, b.sides
        matched, gated = matches(before, after), {limit.figure for limit in limits}
        self.matches = [Match(old, new, gated) for old, new in matched.items()]
        self.only_in_a = [side.title for side in before if side not in matched]
        self.only_in_b = [side.title for side in after if side not in matched.values()]
        judged = self.matches if limits else []
        found = [each for match in judged for each in match.objections(limits, only_if_clear)]
        self.failures = [why for outcome, why in found if outcome == "failed"]
        self.undecided = [why for outcome, why in found if outcome == "inconclusive"]
        if not any(match.figures for match in self.matches):
            self.failures.insert(0, fact("nothing-in-common"))
        if limits:
            self.failures += _gaps(before, after, limits)
            self.failures += [fact("missing-from-b", title=title) for title in self.only_in_a]
            unfinished = [name for name, folder in (("A", a), ("B", b)) if folder.unfinished]
            self.failures += [fact("unfinished", side=name) for name in unfinished]

    @property
    def outcome(self) -> Outcome:
        return "failed" if self.failures else "inconclusive" if self.undecided else "passed"


def _gaps(before: list[Side], after: list[Side], limits: list[Limit]) -> Iterator[Fact]:
    """What fails a gate, whichever sides were matched."""
    for limit in limits:
        if not any(map(limit.applies_to, before)):
            yield fact("limit-unused", name=limit.name, operation=limit.operation)
    for side in after:
        yield from side.doubted("invalid", "B")
        yield from side.failures()
