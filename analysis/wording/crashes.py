"""What crashes lost: in sentences, as a table and as JSON."""

import statistics
from collections.abc import Callable, Iterable

from ycsb_testbed.analysis.compare.crashes import Crashed, crash_title, crashed, usable_crashes
from ycsb_testbed.analysis.compare.groups import Repeats, grouped
from ycsb_testbed.analysis.wording.layout import Answer, Table
from ycsb_testbed.analysis.wording.question import Question
from ycsb_testbed.analysis.wording.say import say
from ycsb_testbed.model.units import ABSENT, format_latency
from ycsb_testbed.model.wording import listed
from ycsb_testbed.planning import durability


def _total(counts: Iterable[int | None]) -> str:
    known = [count for count in counts if count is not None]
    return f"{sum(known):,}" if known else ABSENT


def _recovery(crashes: list[Crashed]) -> str:
    times_s = [each.recovery_s for each in crashes if each.recovery_s is not None]
    return format_latency(statistics.median(times_s) * 1e6) if times_s else ABSENT


def _share(crashes: list[Crashed], holds: Callable[[Crashed], object]) -> str:
    return f"{sum(bool(holds(each)) for each in crashes)} of {len(crashes)}"


_ROWS: dict[str, Callable[[list[Crashed]], str]] = {
    "Durability promised": lambda crashes: durability.WORDS[crashes[0].durability],
    "Writes acknowledged": lambda crashes: _total(each.acknowledged for each in crashes),
    "Writes lost": lambda crashes: _total(each.lost for each in crashes),
    "Records corrupt": lambda crashes: _total(each.corrupt for each in crashes),
    "Crashes that lost writes": lambda crashes: _share(crashes, lambda each: each.lost),
    "Reopened": lambda crashes: _share(crashes, lambda each: each.reopened),
    "Time until it served again (median)": _recovery,
}


def _sentence(title: str, crashes: list[Crashed]) -> str:
    read = [each for each in crashes if each.reopened]
    parts = []
    if closed := [each.message for each in crashes if each.message]:
        share = f" after {len(closed)} of {len(crashes)}" * (len(crashes) > 1)
        parts.append(f"did not reopen{share} ({say(closed[0])})")
    if corrupt := sum(each.corrupt or 0 for each in read):
        parts.append(f"had {corrupt:,} corrupt record{'s' * (corrupt > 1)}")
    if read:
        lost, written = sum(each.lost or 0 for each in read), sum(c.acknowledged for c in read)
        which = " in the others" if closed else f" in {len(read)} crashes" * (len(read) > 1)
        # What was written to a corrupt record counts neither way.
        writes = "the writes to other records" if corrupt else f"{written:,} acknowledged writes"
        parts.append(f"lost {f'{lost:,}' if lost else 'none'} of {writes}{which}")
    return f"{title} {listed(parts)}."


def _question(title: str, measurements: Repeats) -> Question:
    sides = grouped(measurements, lambda measured: measured.system.title)
    columns = {name: list(map(crashed, side)) for name, side in sides.items()}
    phases = [measured.phase for measured in measurements]
    cautions = list(durability.differences(measurements[0].manifest, phases))
    for name, crashes in columns.items():
        if broken := [each.id for each in crashes if each.broke_its_promise]:
            promise = durability.WORDS[crashes[0].durability]
            cautions.append(f"{name} broke its promise ({promise}), first in {broken[0]}.")
    answer = Answer(title, [_sentence(*column) for column in columns.items()], cautions)
    rows = [[label, *map(cell, columns.values())] for label, cell in _ROWS.items()]
    return Question(answer, measurements, [Table(title, ["", *columns], rows)], opening=[])


def crash_questions(measurements: Repeats) -> list[Question]:
    """Each has the crashes that asked the same of each system."""
    return [_question(*each) for each in grouped(usable_crashes(measurements), crash_title).items()]
