"""What each crash lost: as a record, and for crashes that were alike, in sentences and a table."""

import statistics
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from ycsb_testbed.analysis.compare.descriptions import marks_of
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.judge.crash import acknowledged, failure_to_reopen
from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.model.questions import CRASH_WORDS, CrashKind
from ycsb_testbed.model.settings import Promise
from ycsb_testbed.model.units import ABSENT, format_latency
from ycsb_testbed.model.wording import listed
from ycsb_testbed.planning import durability
from ycsb_testbed.planning.contents import why_unchecked


@dataclass(frozen=True, kw_only=True)
class Crashed:
    system: str
    kind: CrashKind
    acknowledged: int
    lost: int | None  # of those writes
    corrupt: int | None  # records
    reopened: bool
    recovery_s: float | None
    id: str
    at_s: float
    durability: Promise | None
    message: str | None  # why it did not reopen

    @property
    def is_damaged(self) -> bool:
        return bool(self.corrupt) or not self.reopened

    @property
    def broke_its_promise(self) -> bool:
        is_covered = self.durability in ("flush", self.kind)
        return is_covered and (self.is_damaged or bool(self.lost))


def _why_unread(measured: Measurement) -> str | None:
    for files in measured.clients:
        found = files.writes_read_back
        if not found or found["first_answer_s"] is None:
            said = files.head("verify-writes.err").strip().splitlines()
            return f'no read succeeded: "{said[0][:200]}"' if said else "no read succeeded"
    return None


def crashed(measured: Measurement) -> Crashed:
    """Of a crash that is not invalid."""
    phase, record = measured.phase, measured.servers[0].record["crash"]
    assert phase.crash
    message = failure_to_reopen(measured) or _why_unread(measured)
    lost = corrupt = recovery_s = None
    if not message:
        found = [each for files in measured.clients if (each := files.writes_read_back)]
        lost = sum(each["lost_writes"] for each in found)
        loaded_and_gone = sum(each["missing"] - each["missing_written"] for each in found)
        corrupt = loaded_and_gone + sum(each["wrong"] + each["errors"] for each in found)
        if why_unchecked(phase):  # then a damaged value of the right length passes for an old one
            corrupt = corrupt or None
        recovery_s = record["restart_s"] + min(each["first_answer_s"] or 0 for each in found)
    return Crashed(
        system=phase.system,
        kind=phase.crash.kind,
        acknowledged=acknowledged(measured) or 0,
        lost=lost,
        corrupt=corrupt,
        reopened=not message,
        recovery_s=recovery_s,
        id=phase.id,
        at_s=record["at_s"],
        durability=durability.promise_of(measured.manifest, phase),
        message=message,
    )


def usable_crashes(measurements: Iterable[Measurement]) -> list[Measurement]:
    return [each for each in measurements if each.phase.crash and each.summary.verdict != "invalid"]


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
    if closed := [each for each in crashes if not each.reopened]:
        share = f" after {len(closed)} of {len(crashes)}" * (len(crashes) > 1)
        parts.append(f"did not reopen{share} ({closed[0].message})")
    if corrupt := sum(each.corrupt or 0 for each in read):
        parts.append(f"had {corrupt:,} corrupt record{'s' * (corrupt > 1)}")
    if read:
        lost, written = sum(each.lost or 0 for each in read), sum(c.acknowledged for c in read)
        which = " in the others" if closed else f" in {len(read)} crashes" * (len(read) > 1)
        # What was written to a corrupt record counts neither way.
        writes = "the writes to other records" if corrupt else f"{written:,} acknowledged writes"
        parts.append(f"lost {f'{lost:,}' if lost else 'none'} of {writes}{which}")
    return f"{title} {listed(parts)}."


@dataclass(frozen=True)
class CrashQuestion:
    """The crashes that asked the same of each system."""

    title: str
    measurements: list[Measurement]

    @property
    def by_system(self) -> dict[str, list[Crashed]]:
        found: dict[str, list[Crashed]] = {}
        for measured in self.measurements:
            found.setdefault(measured.system.title, []).append(crashed(measured))
        return found

    @property
    def sentences(self) -> list[str]:
        return [_sentence(title, crashes) for title, crashes in self.by_system.items()]

    def cautions(self) -> Iterator[str]:
        phases = [measured.phase for measured in self.measurements]
        yield from durability.differences(self.measurements[0].manifest, phases)
        for title, crashes in self.by_system.items():
            if broken := [each.id for each in crashes if each.broke_its_promise]:
                promise = durability.WORDS[crashes[0].durability]
                yield f"{title} broke its promise ({promise}), first in {broken[0]}."

    def table(self) -> Table:
        columns = self.by_system
        rows = [[label, *map(cell, columns.values())] for label, cell in _ROWS.items()]
        return Table(self.title, ["", *columns], rows)


def crash_title(measured: Measurement) -> str:
    phase = measured.phase
    assert phase.crash
    what = f"{CRASH_WORDS[phase.crash.kind].capitalize()} within {phase.crash.within_s} s"
    return ", ".join([*phase.place, f"{what}: {phase.name}", *marks_of(measured)])


def crash_questions(measurements: Iterable[Measurement]) -> list[CrashQuestion]:
    alike: dict[str, list[Measurement]] = {}
    for measured in usable_crashes(measurements):
        alike.setdefault(crash_title(measured), []).append(measured)
    return [CrashQuestion(title, crashes) for title, crashes in alike.items()]
