"""The record of `testbed compare`, with its sentences."""

from collections.abc import Iterable, Sequence

from ycsb_testbed.analysis.compare.cautions import pacing, set_up_cautions
from ycsb_testbed.analysis.compare.comparison import Comparison, Difference, Pair
from ycsb_testbed.analysis.compare.difference import where_it_lies
from ycsb_testbed.analysis.compare.gate import Limit
from ycsb_testbed.analysis.compare.groups import Repeats
from ycsb_testbed.analysis.compare.matching import Match, Matching
from ycsb_testbed.analysis.compare.predictions import check_predictions
from ycsb_testbed.analysis.compare.sides import Folder, Side
from ycsb_testbed.analysis.figures.catalog import THROUGHPUT
from ycsb_testbed.analysis.wording.say import say
from ycsb_testbed.analysis.wording.why import limit_of
from ycsb_testbed.model.manifest import FORMAT_VERSION
from ycsb_testbed.planning.caveats import read_ahead_users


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
        found = list(map(say, pacing([side.usable])))
        if concerns_read_ahead:
            found.append(read_ahead_users(first.manifest, [first.phase]))
        return found

    return _on_either_side(of(before), of(after))


def _why(a: Repeats, b: Repeats, comparisons: int) -> list[str]:
    found = where_it_lies(a, b, "B", comparisons) or where_it_lies(b, a, "A", comparisons)
    return [*map(say, found), *limit_of(a, "A"), *limit_of(b, "B")] if found else []


def _pair(match: Match, is_exempt: bool) -> Pair:
    before, after = match.before, match.after
    flags = [
        say(doubt)
        for name, side in (("A", before), ("B", after))
        for doubt in (*side.doubted("invalid", name), *side.doubted("suspect", name))
    ]
    is_compared = before.group.phase.is_compared
    return Pair(
        title=match.title,
        phase=before.kind,
        systems=[before.system, after.system],
        repeats=[len(before.usable), len(after.usable)],
        changes=[figure.change for figure in match.figures],
        workload_differences=match.in_workload,
        setup_differences=match.in_setup,
        cautions=_pair_cautions(before, after, match.in_workload + match.in_setup),
        flags=flags,
        why=_why(before.usable, after.usable, match.comparisons) if is_compared else [],
        rounds=match.rounds,
        exempt=is_exempt,
    )


def _notes(sides: Iterable[Side]) -> list[str]:
    groups = dict.fromkeys(side.group for side in sides if side.group.kind.is_timed)
    return list(map(say, set_up_cautions(groups)))


def compare(
    a: Folder,
    b: Folder,
    fail_if_slower: float | None = None,
    fail_if_worse: Sequence[Limit] = (),
    only_if_clear: bool = False,
    baseline: str | None = None,
) -> Comparison:
    """With the label of a `baseline`, `a` and `b` are one folder."""
    limits = list(fail_if_worse)
    if fail_if_slower is not None:
        limits.insert(0, Limit("throughput", THROUGHPUT.key, fail_if_slower))
    found = Matching(a, b, limits, only_if_clear, baseline)
    before, after = [one.before for one in found.matches], [one.after for one in found.matches]
    predictions = [*check_predictions(a.sides, b.sides), *check_predictions(b.sides, a.sides)]
    pairs = [_pair(match, match in found.exempt) for match in found.matches]
    return Comparison(
        format_version=FORMAT_VERSION,
        a=str(a.folder),
        b=str(b.folder),
        pairs=sorted(pairs, key=lambda pair: pair.exempt),
        notes=_on_either_side(_notes(before), _notes(after)),
        only_in_a=found.only_in_a,
        only_in_b=found.only_in_b,
        fail_if_slower=fail_if_slower,
        passed=found.outcome == "passed",
        failures=list(map(say, found.failures)),
        fail_if_worse={limit.name: limit.percent for limit in fail_if_worse},
        only_if_clear=only_if_clear,
        outcome=found.outcome,
        inconclusive=list(map(say, found.undecided)),
        predictions=[] if baseline else predictions,
        baseline=baseline,
        comparisons=found.comparisons,
    )
