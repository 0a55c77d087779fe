"""What each crash lost, and how two folders' crashes are compared."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ycsb_testbed.analysis.compare.descriptions import marks_of
from ycsb_testbed.analysis.compare.sides import Readings, Side, question_groups
from ycsb_testbed.analysis.facts import Fact, fact
from ycsb_testbed.analysis.figures.catalog import CORRUPT, LOST, UNOPENED, Figure
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.judge.crash import acknowledged, failure_to_reopen
from ycsb_testbed.model.capacity_and_crash import CRASH_WORDS, CrashKind
from ycsb_testbed.model.settings import Promise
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
    message: Fact | None  # why it did not reopen

    @property
    def is_damaged(self) -> bool:
        return bool(self.corrupt) or not self.reopened

    @property
    def broke_its_promise(self) -> bool:
        is_covered = self.durability in ("flush", self.kind)
        return is_covered and (self.is_damaged or bool(self.lost))


def _why_unread(measured: Measurement) -> Fact | None:
    for files in measured.clients:
        found = files.writes_read_back
        if not found or found["first_answer_s"] is None:
            said = files.head("verify-writes.err").strip().splitlines()
            return fact("no-read", complained=bool(said), said=said[0][:200] if said else "")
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


def crash_title(measured: Measurement) -> str:
    phase = measured.phase
    assert phase.crash
    what = f"{CRASH_WORDS[phase.crash.kind].capitalize()} within {phase.crash.within_s} s"
    return ", ".join([*phase.place, f"{what}: {phase.name}", *marks_of(measured)])


class _CrashSide(Side):
    gated, own_limit, measures_harm = (LOST,), "lost", True

    def own_readings(self) -> dict[Figure, Readings]:
        crashes = list(map(crashed, self.usable))
        read = [each for each in crashes if each.reopened]
        found: dict[Figure, list[float]] = {
            LOST: [(each.lost or 0) / each.acknowledged for each in read],
            CORRUPT: [each.corrupt or 0 for each in read],
            UNOPENED: [not each.reopened for each in crashes],
        }
        return {figure: Readings(each, [False] * len(each)) for figure, each in found.items()}

    def failures(self) -> Iterator[Fact]:
        for broken in [each for each in map(crashed, self.usable) if each.broke_its_promise][:1]:
            promise = durability.WORDS[broken.durability]
            yield fact("promise-broken", title=self.title, promise=promise, id=broken.id)


def crash_sides(measurements: Iterable[Measurement]) -> list[Side]:
    asked = [
        (crash_title(each), each, {"crash": crash.kind, "within": f"{crash.within_s} s"})
        for each in measurements
        if (crash := each.phase.crash)
    ]
    return [_CrashSide(group, name) for group in question_groups(asked) for name in group.systems]
