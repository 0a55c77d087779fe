"""The few sentences under the scoreboard: who won, why, and what to distrust."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ycsb_testbed.analysis.compare.groups import Repeats, grouped
from ycsb_testbed.analysis.facts import Fact, Finding
from ycsb_testbed.analysis.wording.say import fill, say
from ycsb_testbed.model.wording import listed, named

_MOST_DOUBTS, _MOST_INVALID = 4, 3
# By code, the gravest first: the cautions and findings that are named. The rest are counted.
_DOUBTS = {
    "broke-promise": "{systems:few} broke its promise ({promise})",
    "unopened": "{systems:few} did not reopen",
    "missed-target": "{systems:few} missed the target rate",
    "missed-a-target": "{systems:few} missed a target rate",
    "flushes-unscaled": "the miniature distorts the load of {systems:few}",
    "settings-differ": "the systems differ in {keys:few_settings}",
    "settled-sooner": "counted until settled, {systems:few} loaded fastest",
    "client-limits": "the client limited {systems:few}",
    "client-shares": "the client shared its CPUs with {systems:few}",
    "hardly-read": "{systems:few} hardly read the disk, although the data exceeds memory",
    "sustained-fall": "the rate of {systems:few} fell for good",
    "never-steady": "the rate of {systems:few} was never steady",
    **dict.fromkeys(("old-scaling", "memory-unscaled"), "nothing can be predicted"),
    "untried-system": "nothing is predicted for {systems:few}",
    "untried-scale": "the predictions' ranges are untried beyond 1/{tried}",
    "no-interval": "a single measurement has no interval",
    "one-load": "the repeats share one load",
    "short-phase": "a phase lasted only {length_s:duration}",
    "all-in-memory": "the data fitted in memory",
}
# The table, or another caution, says as much.
_NOT_COUNTED = {"kept-target", "kept-a-target", "unequal-work", "very-short"}
_SUSPECT_CAUSES = {  # any other is told by its code
    "other-process": "another process was busy",
    **dict.fromkeys(("unseen-cpu-use", "cpu-taken"), "other processes took CPU time"),
    "unseen-disk-use": "something else used the disk",
    "cpu-steal": "the hypervisor took CPU time",
    **dict.fromkeys(("client-busy", "client-saturated"), "the client was saturated"),
    **dict.fromkeys(("not-settled", "not-settled-before"), "the server did not settle"),
    "disturbed-episode": "a slowdown may have come from outside",
    "log-doubtful": "the log shows a problem",
}


def sentence(clauses: Sequence[Fact | str]) -> list[str]:
    """None without clauses. One that opens with a name keeps that name's case."""
    text = "; ".join(map(say, clauses))
    is_name = not text.startswith(("in ", "of ", "no ", "only "))
    return [(text if is_name else text[0].upper() + text[1:]) + "."] if text else []


def _flagged(measurements: Repeats, verdict: str) -> Iterator[str]:
    if not (found := [each for each in measurements if each.summary.verdict == verdict]):
        return
    who = f"{len(found)} of {len(measurements)} phases are"
    if len(found) == 1:
        who = f"the {found[0].phase.kind} of {found[0].system.title} is"
    if verdict == "invalid":
        yield f"{who} invalid and left out"
        return
    findings = (finding for each in found for finding in each.summary.findings)
    causes = Counter(
        _SUSPECT_CAUSES.get(each.code, each.code) for each in findings if each.severity == verdict
    )
    yield f"{who} suspect ({'mostly: ' * (len(causes) > 1)}{causes.most_common(1)[0][0]})"


def _merged(alike: list[tuple[Fact | Finding, list[str]]]) -> dict[str, object]:
    """The numbers of the first, with the systems and settings of all."""
    keys = (key for found, _ in alike for key in found.numbers.get("keys", []))
    systems = (system for _, systems in alike for system in systems)
    return alike[0][0].numbers | {
        "systems": [*dict.fromkeys(systems)],
        "keys": [*dict.fromkeys(keys)],
    }


def distrust(measurements: Repeats, cautions: list[Fact], unfinished: int) -> list[str]:
    """A sentence that names the gravest doubts once, whichever systems they concern."""
    doubts: list[tuple[Fact | Finding, list[str]]] = [
        (each, each.numbers.get("systems") or [each.numbers.get("system", "")]) for each in cautions
    ]
    for measured in (each for each in measurements if each.summary.verdict != "invalid"):
        own = (each for each in measured.summary.findings if each.severity != "suspect")
        doubts += [(finding, [measured.system.title]) for finding in own]
    by_code = grouped(doubts, lambda doubt: doubt[0].code)
    no_steps = [each for each in measurements if not each.phase.capacity]  # those count as misses
    said = [*_flagged(no_steps, "invalid"), *_flagged(measurements, "suspect")]
    said += [f"the plan is unfinished ({unfinished} not yet measured)"] * bool(unfinished)
    said += [fill(_DOUBTS[code], _merged(by_code[code])) for code in _DOUBTS if code in by_code]
    uncounted = _NOT_COUNTED | ({"uneven-setting"} if "settings-differ" in by_code else set())
    more = len(said[_MOST_DOUBTS:]) + len(by_code.keys() - _DOUBTS.keys() - uncounted)
    said = said[:_MOST_DOUBTS] + [f"see {more}{' more' * bool(said)} in the details"] * bool(more)
    return [f"Caution: {'; '.join(said)}."] if said else []


def invalid_phases(measurements: Repeats) -> list[str]:
    """Why each is invalid. A step of a capacity search may fail by being too fast."""
    found = [m for m in measurements if m.summary.verdict == "invalid" and not m.phase.capacity]
    found = [m for m in found if not (m.phase.round and m.was_stopped)]  # later rounds replace it
    reasons = list(grouped(found, lambda measured: " ".join(measured.summary.reasons)).items())
    said = [
        f"Invalid: {named((each.phase.title for each in alike), 'phases')}: {why}"
        for why, alike in reasons[:_MOST_INVALID]
    ]
    if rest := [each.phase.title for _, alike in reasons[_MOST_INVALID:] for each in alike]:
        said.append(f"Invalid too, as the details explain: {named(rest, 'phases')}.")
    return said


def said_once(cautions: dict[str, list[Fact]]) -> list[str]:
    """In full, from the cautions of each topic. One that holds for only some says for which."""
    topics: dict[str, dict[str, None]] = {}
    for topic, found in cautions.items():
        for caution in found:
            topics.setdefault(say(caution), {})[topic] = None
    said = []
    for text, own in topics.items():
        where = listed(own) if len(own) < 3 else f"{len(own)} of the comparisons"
        said.append(f"Caution{f' ({where})' * (len(own) < len(cautions))}: {text}")
    return said
