"""What a miniature says of the full size, and how far a measurement of that bears it out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import fmean

from ycsb_testbed.analysis.compare.comparison import Difference, PredictionCheck, PredictionError
from ycsb_testbed.analysis.compare.groups import Repeats, differing, values
from ycsb_testbed.analysis.compare.sides import Side, latency_readings, matches
from ycsb_testbed.analysis.facts import Fact, fact
from ycsb_testbed.analysis.figures import catalog
from ycsb_testbed.analysis.figures.catalog import Figure

# By how much a range reaches past the repeats. docs/measurements.md lists the errors that
# benchmarks/prediction_error.py has found, which these should cover.
_OF_TIME, _OF_IO, _OF_SPACE = 1.5, 1.5, 1.1
_LARGEST_TRIED_SCALE = 32
_TRIED_ENGINES = {"lmdb", "leveldb", "rocksdb"}
_SHORTEST_S = 1  # a shorter phase shows its start, and no rate
_FEWEST_READS_PER_OP = 0.02  # fewer may be what opening the database takes, at any size
_FEWEST_FLUSHES = 16  # four start a compaction, and one more or less of those must not decide
_UNLIKE_BY_DESIGN = {"records", "operations", "memory limit", "own_disk", "scaling"}


@dataclass(frozen=True, kw_only=True)
class Prediction:
    experiment: str | None
    system: str
    phase: str  # its kind
    group: str
    figure: str
    label: str
    full_size: float
    range: list[float]
    suspect: bool  # a phase that it is made from is


@dataclass(frozen=True)
class _Rule:
    key: str
    label: str
    read: Callable[[Repeats], list[float]]
    doubt: float
    times: float = 1  # the full size's value over the miniature's


def _rule(figure: Figure, doubt: float, times: float = 1) -> _Rule:
    return _Rule(figure.key, figure.label, lambda repeats: values(repeats, figure), doubt, times)


def _latency_rule(operation: str) -> _Rule:
    def read(repeats: Repeats) -> list[float]:
        return list(latency_readings(repeats, False, operation, "avg_us").values)

    return _Rule(f"{operation}_avg_us", f"{operation} mean", read, _OF_TIME)


def why_unpredicted(side: Side) -> Fact | None:
    """For a miniature that says nothing of the full size."""
    first = side.repeats[0]
    phase, system = first.phase, first.manifest.description_of(first.phase)
    # A fork is the same engine to kvnode, and has readers of its own.
    readers = first.manifest.systems[phase.system].engine_readers
    engines = {system.role_variables.get("engine"), *readers}
    is_tried = system.placement.has_kvnode and engines <= _TRIED_ENGINES
    if not phase.is_true_to_scale:
        return fact("old-scaling")
    if not is_tried or system.placement.shares_ycsbs_jvm:
        return fact("untried-system", system=first.system.title)
    whole_bytes = (first.summary.disk_bytes or 0) * phase.scale
    if not phase.memory and whole_bytes > (first.memory_bytes or 0) / 2:
        return fact("memory-unscaled")
    return None


def why_untimed(side: Side) -> Fact | None:
    """For one that says nothing of the full size's speed."""
    first = side.usable[0]
    phase = first.phase
    if phase.settings.profile:
        return fact("profiled-miniature")
    if min(values(side.usable, catalog.RUNTIME), default=0) < _SHORTEST_S:
        return fact("brief-miniature", least_s=_SHORTEST_S)
    if phase.overpays_for_flushes:
        return fact("flushes-unscaled", system=first.system.title)
    return None


def why_writes_unpredicted(side: Side) -> Fact | None:
    engines = (each.summary.engine for each in side.usable)
    flushes = [engine.flushes for engine in engines if engine and engine.flushes is not None]
    writes = side.usable[0].summary.payload_written_bytes
    if writes and min(flushes, default=_FEWEST_FLUSHES) < _FEWEST_FLUSHES:
        return fact("few-flushes", system=side.usable[0].system.title, least=_FEWEST_FLUSHES)
    return None


def doubts_about(side: Side) -> list[Fact]:
    """What is left out of a miniature's predictions, and what their ranges do not cover."""
    if why := why_unpredicted(side):
        return [why]
    doubts = [why for why in (why_untimed(side), why_writes_unpredicted(side)) if why]
    if (scale := side.group.phase.scale) > _LARGEST_TRIED_SCALE:
        doubts.append(fact("untried-scale", scale=scale, tried=_LARGEST_TRIED_SCALE))
    return doubts


def _rules(side: Side) -> Iterator[_Rule]:
    phase = side.group.phase
    # A time limit is not scaled, so such a run stands for no particular amount of work.
    work = 0 if phase.time_limit_s else phase.full_operations / (phase.operations or 1)
    if not why_untimed(side):
        yield _rule(catalog.THROUGHPUT, _OF_TIME)
        yield _rule(catalog.RUNTIME, _OF_TIME, work)
        yield from map(_latency_rule, side.usable[0].summary.latency)
        yield _rule(catalog.SERVER_CPU, _OF_TIME, work)
    if side.usable[0].summary.payload_written_bytes and not why_writes_unpredicted(side):
        yield _rule(catalog.WRITE_BYTES, _OF_IO, work)
        yield _rule(catalog.WRITE_AMPLIFICATION, _OF_IO)
    # A load's reads are its compactions', and how those are merged depends on the files' sizes.
    reads = [] if phase.creates_database else values(side.usable, catalog.DISK_READS_PER_OP)
    if min(reads, default=0) >= _FEWEST_READS_PER_OP:
        yield _rule(catalog.DISK_READS_PER_OP, _OF_IO)
    if phase.operations == phase.full_operations // phase.scale and work:
        yield _rule(catalog.DISK_BYTES, _OF_SPACE, phase.scale)


def _predicted(side: Side) -> Iterator[tuple[_Rule, Prediction]]:
    phase = side.group.phase
    if phase.scale == 1 or not (phase.is_compared and side.usable) or why_unpredicted(side):
        return
    for rule in _rules(side):
        if any(found := [rule.times * value for value in rule.read(side.usable)]):
            yield (
                rule,
                Prediction(
                    experiment=phase.experiment,
                    system=side.system,
                    phase=phase.kind,
                    group=side.group.title,
                    figure=rule.key,
                    label=rule.label,
                    full_size=fmean(found),
                    range=[min(found) / rule.doubt, max(found) * rule.doubt],
                    suspect=any(each.summary.verdict == "suspect" for each in side.usable),
                ),
            )


def predictions_of(side: Side) -> list[Prediction]:
    return [prediction for _, prediction in _predicted(side)]


def _errors(small: Side, whole: Side) -> Iterator[PredictionError]:
    for rule, each in _predicted(small):
        if any(found := rule.read(whole.usable)):
            measured, (low, high) = fmean(found), each.range
            yield PredictionError(
                figure=each.figure,
                label=each.label,
                predicted=each.full_size,
                range=each.range,
                measured=measured,
                ratio=each.full_size / measured,
                within_range=low <= measured <= high,
            )


def _differences(small: Side, whole: Side) -> Iterator[Difference]:
    """A is the miniature."""
    phase, full = small.group.phase, whole.group.phase
    ours, theirs = small.group.workload, whole.group.workload
    keys = [key for key in differing([ours, theirs]) if key not in _UNLIKE_BY_DESIGN]
    keys += ["operations"] * (
        phase.full_operations // phase.scale != _scaled(full.operations, small)
    )
    keys += ["memory limit"] * ((phase.memory or 0) != _scaled(full.memory, small))
    return (Difference(key, ours.get(key), theirs.get(key)) for key in keys)


def _scaled(count: int | None, small: Side) -> int:
    return (count or 0) // small.group.phase.scale


def check_predictions(miniature: list[Side], full_size: list[Side]) -> Iterator[PredictionCheck]:
    wholes = [side for side in full_size if side.group.phase.scale == 1 and side.usable]
    for small, whole in matches(miniature, wholes).items():
        is_its_size = _scaled(whole.group.phase.records, small) == small.group.phase.records
        if is_its_size and (errors := list(_errors(small, whole))):
            yield PredictionCheck(
                title=whole.title,
                phase=small.kind,
                system=small.system,
                scale=small.group.phase.scale,
                errors=errors,
                workload_differences=list(_differences(small, whole)),
            )
