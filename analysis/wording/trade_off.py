"""Sets each system's throughput against what it lost in crashes, at each level of durability."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass, field

from ycsb_testbed.analysis.compare.crashes import Crashed, crashed, usable_crashes
from ycsb_testbed.analysis.compare.descriptions import workload_of
from ycsb_testbed.analysis.figures.catalog import THROUGHPUT
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.model.capacity_and_crash import CRASH_WORDS, CrashKind
from ycsb_testbed.model.units import ABSENT, format_number
from ycsb_testbed.planning import durability, shape


@dataclass
class TradeOff:
    """One system at one level."""

    runs: list[Measurement] = field(default_factory=list)
    crashes: list[Crashed] = field(default_factory=list)

    @property
    def name(self) -> str:
        place = [part for part in self.runs[0].phase.place[1:] if "durability=" not in part]
        return ", ".join([self.runs[0].system.title, *place])

    @property
    def promise(self) -> str:
        return durability.WORDS[self.crashes[0].durability]

    @property
    def rate_ops_s(self) -> float:
        return statistics.fmean(run.summary.goodput_ops_s or 0 for run in self.runs)

    def _undamaged(self, kind: CrashKind) -> list[Crashed]:
        return [each for each in self.crashes if each.kind == kind and not each.is_damaged]

    def mean_lost(self, kind: CrashKind) -> float | None:
        """Over the crashes that left the database whole."""
        whole = self._undamaged(kind)
        return statistics.fmean(each.lost or 0 for each in whole) if whole else None

    def losses(self, kind: CrashKind) -> str:
        crashes, lost = [each for each in self.crashes if each.kind == kind], self.mean_lost(kind)
        parts = [] if lost is None else ["0"]
        if lost:
            written = statistics.fmean(each.acknowledged for each in self._undamaged(kind))
            count = f"{lost:,.0f}" if lost >= 10 else f"{lost:.2g}"  # a rare loss must not read 0
            parts = [f"{count} of {written:,.0f}"]
        if damaged := sum(each.is_damaged for each in crashes):
            parts.append(f"damaged in {damaged} of {len(crashes)}")
        return "; ".join(parts) or ABSENT


def _likeness(measured: Measurement) -> object:
    """Equal for a run and a crash that asked the same of one system."""
    phase, asked = measured.phase, workload_of(measured)
    for key in ("operations", "maxexecutiontime", "mix", "warmup"):
        asked.pop(key, None)
    # A map is sized for each phase.
    engine = {key: value for key, value in phase.engine.items() if key != "map_size"}
    facts = (asked, engine, shape.mix(phase.properties))
    return phase.system, *phase.place, *(frozenset(each.items()) for each in facts)


def trade_offs(measurements: list[Measurement]) -> list[TradeOff]:
    levels: dict[object, TradeOff] = {}
    for measured in usable_crashes(measurements):
        levels.setdefault(_likeness(measured), TradeOff()).crashes.append(crashed(measured))
    for run in measurements if levels else []:
        is_a_run = run.phase.is_compared and not run.phase.creates_database
        if is_a_run and run.summary.verdict != "invalid" and _likeness(run) in levels:
            levels[_likeness(run)].runs.append(run)
    measured_both = [level for level in levels.values() if level.runs]
    return sorted(measured_both, key=lambda level: (level.name, level.rate_ops_s))


def trade_off_tables(levels: list[TradeOff]) -> Iterator[Table]:
    kinds = [kind for kind in CRASH_WORDS if any(each.losses(kind) != ABSENT for each in levels)]
    rows = [
        [each.name, each.promise, format_number(each.rate_ops_s), *map(each.losses, kinds)]
        for each in levels
    ]
    losses = [f"Writes lost in a {CRASH_WORDS[kind]} (mean)" for kind in kinds]
    if rows:
        headings = ["", "Durability promised", THROUGHPUT.label, *losses]
        yield Table("Throughput against writes lost", headings, rows)
