"""Charts of phases second by second, and of their latency tails."""

from collections.abc import Callable, Iterator

import numpy as np

from ycsb_testbed.analysis.comparisons.groups import Repeats
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.settling import idle
from ycsb_testbed.analysis.report.charts import Axis, Floats, Line, Plot, downsample
from ycsb_testbed.analysis.report.document import label_of, style_of
from ycsb_testbed.model.units import format_latency

Points = tuple[Floats, Floats]
_LATENCY = Axis("Latency", format_latency, "µs", log=True)
_PERCENTILE = Axis("Percentile", lambda n: f"{100 - 100 / n:.10g}%", "as one in N", log=True)
_NOTHING = np.empty(0), np.empty(0)


def typical(repeats: Repeats) -> Measurement:
    """Averaging the repeats' timelines would smear their stalls, so one stands for all."""
    return sorted(repeats, key=lambda measured: measured.summary["goodput_ops_s"] or 0)[(len(repeats) - 1) // 2]


def legend(measured: Measurement) -> str:
    phase, invalid = measured.phase, measured.summary["verdict"] == "invalid"
    repeated = any(other.repeat > 1 for other in measured.manifest.phases)
    return label_of([measured]) + ", invalid" * bool(invalid) + f", repeat {phase.repeat}" * repeated


def _settling(measured: Measurement) -> tuple[float, float] | None:
    summary = measured.summary
    if summary["settled"] is None or not summary["runtime_s"]:
        return None
    if summary["settled"]:  # up to the last burst of work, though the quiet before it is not charged
        end = summary["runtime_s"] + summary["settle_s"] + max(idle(files).seconds for files in measured.servers)
    else:
        end = measured.resources.index.max()
    return (summary["runtime_s"], float(end)) if end > summary["runtime_s"] else None


def _end_s(measured: Measurement) -> float:
    """The quiet window that follows settling holds nothing to see."""
    settling = _settling(measured)
    known = settling[1] if settling else measured.summary["runtime_s"]
    return float(np.ceil(known or max(len(measured.throughput), len(measured.resources), 1)))


def _throughput(measured: Measurement) -> Points:
    return measured.throughput.index.to_numpy(float), np.asarray(measured.throughput, dtype=np.float64)


def _resource(column: str, unit: float = 1, known_by: str = "server_cpu_s") -> Callable[[Measurement], Points]:
    def points(measured: Measurement) -> Points:
        if measured.summary[known_by] is None and measured.summary["verdict"] != "invalid":
            return _NOTHING
        series = measured.resources[column].head(int(_end_s(measured)))
        return series.index.to_numpy(float), series.to_numpy(float) / unit

    return points


def _latency(names: list[str], column: str) -> Callable[[Measurement], Points]:
    """Where there are several clients or operations, the worst of each second."""

    def points(measured: Measurement) -> Points:
        worst = np.full(int(_end_s(measured)) + 1, np.nan)
        for log in (measured.histograms[name].intervals for name in names if name in measured.histograms):
            middles = log["start"].to_numpy() + log["length_s"].to_numpy() / 2 - (measured.began or 0)
            np.fmax.at(worst, np.ceil(middles).clip(1, len(worst) - 1).astype(int), log[column].to_numpy())
        return np.arange(len(worst), dtype=float), np.maximum(worst, 1)

    return points


def _operations(phases: Repeats) -> list[str]:
    """Each intended latency comes right after its service latency."""
    names = dict.fromkeys(name for measured in phases for name in measured.histograms)
    return sorted(names, key=lambda name: (name.removeprefix("Intended-"), name.startswith("Intended-")))


def _called(name: str) -> str:
    return f"{name.removeprefix('Intended-')} intended" if name.startswith("Intended-") else name


def over_time(phases: Repeats, buckets: int, brief: bool = False) -> Iterator[Plot]:
    """All on one time axis."""
    end = max(map(_end_s, phases))
    unit, seconds = ("Hours", 3600) if end > 18_000 else ("Minutes", 60) if end > 300 else ("Seconds", 1)
    time = Axis(f"{unit} since the phase began", end=end / seconds)

    def plot(title: str, axis: Axis, source: Callable[[Measurement], Points], note: str = "") -> Iterator[Plot]:
        lines = []
        for measured in phases:
            x, y = downsample(*source(measured), buckets)
            x = x - 0.5  # a second's figure is indexed by its end, and drawn at its middle
            name = legend(measured) + ", with client" * ("CPU" in title and measured.system.via == "in-process")
            settling = _settling(measured)
            span = settling and (settling[0] / seconds, settling[1] / seconds)
            lines += [Line(name, style_of(measured), x / seconds, y, span)] if len(x) else []
        if any(len(line.x) > 1 for line in lines) and any(line.y.any() for line in lines):
            yield Plot(title, time, axis, lines, note)

    counted = "Attempts" if phases[0].phase.state == "imported" else "Successful operations"
    yield from plot("Throughput", Axis(f"{counted} a second"), _throughput)
    yield from plot("Server CPU", Axis("Cores busy"), _resource("cpu_cores"))
    if brief:
        return
    yield from plot("Server disk reads", Axis("MiB a second"), _resource("read_bytes_s", 2**20, "read_bytes"))
    dirtied = "A write is counted when it enters the page cache, and taken back if it is deleted there."
    yield from plot(
        "Server disk writes", Axis("MiB a second"), _resource("write_bytes_s", 2**20, "write_bytes"), dirtied
    )
    names = _operations(phases)
    for name in names:
        few = "In a second with fewer than 100 operations, this is their maximum."
        yield from plot(f"{_called(name)} p99 in each second", _LATENCY, _latency([name], "p99_us"), few)
    served = [name for name in names if not name.startswith("Intended-")]
    yield from plot("Slowest operation in each second", _LATENCY, _latency(served, "max_us"))


def tails(phases: Repeats) -> Iterator[Plot]:
    for name in _operations(phases):
        lines = []
        for measured in phases:
            if name in measured.histograms:
                ranks, latencies = np.array(measured.histograms[name].tail(), dtype=float).T
                lines.append(Line(legend(measured), style_of(measured), 100 / (100 - ranks), np.maximum(latencies, 1)))
        note = "Timed from when each operation was due, so waiting behind a stall counts." if "Intended" in name else ""
        yield Plot(f"{_called(name)} latency tail", _PERCENTILE, _LATENCY, lines, note)


def growth(phases: Repeats, buckets: int, title: str, note: str) -> Iterator[Plot]:
    """A load's rate against the records that it had written."""
    lines = []
    for measured in phases:
        rates = _throughput(measured)[1]
        if len(rates) > 1:
            lines.append(Line(legend(measured), style_of(measured), *downsample(rates.cumsum(), rates, buckets)))
    if lines:
        yield Plot(title, Axis("Records written"), Axis("Writes a second"), lines, note)
