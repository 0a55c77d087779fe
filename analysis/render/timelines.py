"""Charts of phases second by second, and of their latency tails."""

from collections.abc import Callable, Iterator

import numpy as np

from ycsb_testbed.analysis.compare.groups import Repeats, label_of
from ycsb_testbed.analysis.figures.catalog import READ_BYTES, SERVER_CPU, WRITE_BYTES, Figure
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.settling import idle
from ycsb_testbed.analysis.figures.steadiness import worst_each_second
from ycsb_testbed.analysis.read.engines.logs import held_back
from ycsb_testbed.analysis.read.spans import Span, covered_s
from ycsb_testbed.analysis.read.throughput import INTENDED
from ycsb_testbed.analysis.render.charts import Axis, Line, Plot, Strip
from ycsb_testbed.analysis.render.document import style_of
from ycsb_testbed.analysis.render.thinning import downsample
from ycsb_testbed.model.units import format_latency
from ycsb_testbed.ycsb.histograms import Floats

_Source = Callable[[Measurement], Floats]  # a figure for each second
_CORES = Axis("Cores busy")
_LATENCY = Axis("Latency", format_latency, "µs", log=True)
_PERCENTILE = Axis("Percentile", lambda n: f"{100 - 100 / n:.10g}%", "as one in N", log=True)
_WHEN_DIRTIED = (
    "A write is counted when it enters the page cache, and taken back if it is deleted there."
)
_FROM_WHEN_DUE = "Timed from when each operation was due, so waiting behind a stall counts."


def legend(measured: Measurement) -> str:
    phase, invalid = measured.phase, measured.summary.verdict == "invalid"
    repeated = any(other.repeat > 1 for other in measured.manifest.phases)
    return label_of([measured]) + ", invalid" * invalid + f", repeat {phase.repeat}" * repeated


def _settling(measured: Measurement) -> tuple[float, float] | None:
    summary = measured.summary
    if summary.settled is None or not summary.runtime_s:
        return None
    if summary.settled:  # up to the last burst of work, though the quiet before it is not charged
        idle_s = max(idle(files).seconds for files in measured.servers)
        end = summary.runtime_s + (summary.settle_s or 0) + idle_s
    else:
        end = measured.resources.index.max()
    return (summary.runtime_s, float(end)) if end > summary.runtime_s else None


def _end_s(measured: Measurement) -> float:
    """The quiet window that follows settling holds nothing to see."""
    settling = _settling(measured)
    known = settling[1] if settling else measured.summary.runtime_s
    return float(np.ceil(known or max(len(measured.throughput), len(measured.resources), 1)))


def _throughput(measured: Measurement) -> Floats:
    return np.asarray(measured.throughput, dtype=np.float64)


def _resource(column: str, unit: float = 1, known_by: Figure = SERVER_CPU) -> _Source:
    def seconds(measured: Measurement) -> Floats:
        if known_by(measured.summary) is None and measured.summary.verdict != "invalid":
            return np.empty(0)
        return np.asarray(measured.resources[column].head(int(_end_s(measured))) / unit, np.float64)

    return seconds


def _latency(names: list[str], column: str) -> _Source:
    """Where there are several clients or operations, the worst of each second."""

    def seconds(measured: Measurement) -> Floats:
        return np.maximum(worst_each_second(measured, names, column, int(_end_s(measured))), 1)

    return seconds


def _operations(phases: Repeats) -> list[str]:
    """Each intended latency comes right after its service latency."""
    names = dict.fromkeys(name for measured in phases for name in measured.histograms)
    return sorted(names, key=lambda name: (name.removeprefix(INTENDED), name.startswith(INTENDED)))


def _called(name: str) -> str:
    return f"{name.removeprefix(INTENDED)} intended" if name.startswith(INTENDED) else name


def _time_unit(end_s: float) -> tuple[str, int]:
    """Its name, and its length in seconds."""
    if end_s > 18_000:
        return "Hours", 3600
    return ("Minutes", 60) if end_s > 300 else ("Seconds", 1)


def _strips(measured: Measurement, end_s: float) -> Iterator[Strip]:
    logs, edges_s = measured.engine_events, np.arange(end_s + 1)
    held = [span for span in held_back(logs) or [] if span.start_s < measured.length_s]
    spans = {
        "episode": [Span(each.start_s, each.end_s) for each in measured.summary.episodes or []],
        "held back": [Span(start_s, min(end_s, measured.length_s)) for start_s, end_s in held],
        "compacting": [work.span for log in logs for work in log.compactions],
    }
    for name, found in spans.items():
        shares = covered_s(found, edges_s).round(3)
        if shares.max() >= 0.1 and (name != "held back" or measured.writes):
            yield Strip(name, legend(measured), style_of(measured), shares, name == "episode")


def over_time(phases: Repeats, buckets: int, brief: bool = False) -> Iterator[Plot]:
    """All on one time axis."""
    end = max(map(_end_s, phases))
    unit, unit_s = _time_unit(end)
    time = Axis(f"{unit} since the phase began", end=end / unit_s, unit_s=unit_s)
    strips = [strip for measured in phases for strip in _strips(measured, end)]

    def plot(title: str, axis: Axis, source: _Source, note: str = "") -> Iterator[Plot]:
        lines = []
        for measured in phases:
            seconds = source(measured)
            x, y = downsample(np.arange(0.5, len(seconds), dtype=np.float64), seconds, buckets)
            with_client = axis is _CORES and measured.placement.shares_ycsbs_jvm
            name = legend(measured) + ", with client" * with_client
            settling = _settling(measured)
            span = settling and (settling[0] / unit_s, settling[1] / unit_s)
            if len(x):
                lines.append(Line(name, style_of(measured), x / unit_s, y, span, seconds=seconds))
        if any(len(line.x) > 1 for line in lines) and any(line.y.any() for line in lines):
            yield Plot(title, time, axis, lines, note, strips)

    counted = "Attempts" if phases[0].phase.state == "imported" else "Successful operations"
    yield from plot("Throughput", Axis(f"{counted} a second"), _throughput)
    yield from plot("Server CPU", _CORES, _resource("cpu_cores"))
    if brief:
        return
    traffic = Axis("MiB a second")
    yield from plot("Server disk reads", traffic, _resource("read_bytes_s", 2**20, READ_BYTES))
    writes = _resource("write_bytes_s", 2**20, WRITE_BYTES)
    yield from plot("Server disk writes", traffic, writes, _WHEN_DIRTIED)
    names = _operations(phases)
    for name in names:
        few = "In a second with fewer than 100 operations, this is their maximum."
        title = f"{_called(name)} p99 in each second"
        yield from plot(title, _LATENCY, _latency([name], "p99_us"), few)
    served = [name for name in names if not name.startswith(INTENDED)]
    yield from plot("Slowest operation in each second", _LATENCY, _latency(served, "max_us"))


def tails(phases: Repeats) -> Iterator[Plot]:
    for name in _operations(phases):
        lines = []
        for measured in phases:
            if name in measured.histograms:
                ranks, latencies = np.array(measured.histograms[name].tail(), dtype=float).T
                points = 100 / (100 - ranks), np.maximum(latencies, 1)
                lines.append(Line(legend(measured), style_of(measured), *points))
        note = _FROM_WHEN_DUE if name.startswith(INTENDED) else ""
        yield Plot(f"{_called(name)} latency tail", _PERCENTILE, _LATENCY, lines, note)


def growth(phases: Repeats, buckets: int, title: str, note: str) -> Iterator[Plot]:
    """A load's rate against the records that it had written."""
    lines = []
    for measured in phases:
        rates = _throughput(measured)
        if len(rates) > 1:
            points = downsample(rates.cumsum(), rates, buckets)
            lines.append(Line(legend(measured), style_of(measured), *points))
    if lines:
        yield Plot(title, Axis("Records written"), Axis("Writes a second"), lines, note)
