"""What crashes lost: as a table, and in a sentence."""

import statistics
from collections.abc import Callable, Iterable, Iterator

from ycsb_testbed.analysis.compare.crashes import Crashed, crash_title, crashed, usable_crashes
from ycsb_testbed.analysis.compare.groups import Repeats, grouped
from ycsb_testbed.analysis.facts import Fact, fact
from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.analysis.wording.question import Question
from ycsb_testbed.model.units import ABSENT, format_latency
from ycsb_testbed.model.wording import named
from ycsb_testbed.planning import durability


def _total(counts: Iterable[int | None]) -> str:
    known = [count for count in counts if count is not None]
    return f"{sum(known):,}" if known else ABSENT


def _recovery(crashes: list[Crashed]) -> str:
    times_s = [each.recovery_s for each in crashes if each.recovery_s is not None]
    return format_latency(statistics.median(times_s) * 1e6) if times_s else ABSENT


def _share(crashes: list[Crashed], holds: Callable[[Crashed], object]) -> str:
    return f"{sum(bool(holds(each)) for each in crashes)} of {len(crashes)}"


_COLUMNS: dict[str, Callable[[list[Crashed]], str]] = {
    "Survives": lambda crashes: durability.BRIEF_WORDS[crashes[0].durability],
    "Writes": lambda crashes: _total(each.acknowledged for each in crashes),
    "Lost": lambda crashes: _total(each.lost for each in crashes),
    "In crashes": lambda crashes: _share(crashes, lambda each: each.lost),
    "Corrupt": lambda crashes: _total(each.corrupt for each in crashes),
    "Reopened": lambda crashes: _share(crashes, lambda each: each.reopened),
    "Recovery": _recovery,
}


def _is_harmed(crash: Crashed) -> bool:
    return bool(crash.lost or crash.is_damaged)


def crashes_sentence(measurements: Repeats) -> list[str]:
    sides = grouped(usable_crashes(measurements), lambda measured: measured.system.title)
    harms = {name: [_is_harmed(crashed(each)) for each in side] for name, side in sides.items()}
    harmed, count = sum(map(sum, harms.values())), sum(map(len, harms.values()))
    if not harmed:
        return ["No acknowledged write was lost, and no database damaged."] * bool(count)
    whole = [name for name, own in harms.items() if not any(own)]
    spared = f"; {named(whole, 'systems')} lost nothing" if whole else ""
    return [f"{harmed} of {count} crashes lost writes or damaged the database{spared}."]


def _cautions(name: str, crashes: list[Crashed]) -> Iterator[Fact]:
    for first in [each for each in crashes if each.broke_its_promise][:1]:
        promise = durability.WORDS[first.durability]
        yield fact("broke-promise", system=name, promise=promise, id=first.id)
    for first in [each for each in crashes if each.message][:1]:
        yield fact("unopened", system=name, id=first.id, why=first.message)


def _question(title: str, measurements: Repeats) -> Question:
    sides = grouped(measurements, lambda measured: measured.system.title)
    crashes = {name: list(map(crashed, side)) for name, side in sides.items()}
    differences = durability.differences(measurements[0].manifest, [m.phase for m in measurements])
    cautions = [fact("uneven-setting", text=text) for text in differences]
    cautions += [each for name, own in crashes.items() for each in _cautions(name, own)]
    least_harm_first = sorted(crashes, key=lambda name: sum(map(_is_harmed, crashes[name])))
    rows = [
        [name, *(cell(crashes[name]) for cell in _COLUMNS.values())] for name in least_harm_first
    ]
    return Question(measurements, Table(title, ["System", *_COLUMNS], rows), [], cautions, [])


def crash_questions(measurements: Repeats) -> list[Question]:
    """Each has the crashes that asked the same of each system."""
    return [_question(*each) for each in grouped(usable_crashes(measurements), crash_title).items()]
