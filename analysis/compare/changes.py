"""The figures that `testbed compare` sets side by side, for each kind of pair."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from ycsb_testbed.analysis.compare.capacity import Answer
from ycsb_testbed.analysis.compare.comparison import Change
from ycsb_testbed.analysis.compare.crashes import crashed
from ycsb_testbed.analysis.compare.groups import Figure, Repeats, ended_early, until_settled_s
from ycsb_testbed.analysis.compare.readings import Readings, latency_readings, phase_readings
from ycsb_testbed.analysis.compare.sides import Side
from ycsb_testbed.analysis.figures.phase_summary import LatencyName
from ycsb_testbed.analysis.figures.statistics import ratio_of, rounding_range
from ycsb_testbed.model.quantities import format_duration
from ycsb_testbed.model.units import format_bytes, format_latency, format_number

THROUGHPUT, CPU, CAPACITY, LOST = "goodput_ops_s", "cpu_us_per_op", "held_ops_s", "lost_share"
LATENCIES: dict[str, LatencyName] = {
    "mean": "avg_us",
    "p50": "p50_us",
    "p95": "p95_us",
    "p99": "p99_us",
    "p99.9": "p999_us",
}
_ALWAYS_SHOWN = ("mean", "p99")
# By key in the JSON: the label, and how to word it. Any other key is a latency's.
FIGURES: dict[str, tuple[str, Callable[[float], str]]] = {
    THROUGHPUT: ("Throughput (ops/s)", format_number),
    "until_settled_s": ("Time until settled", format_duration),
    CPU: ("CPU per operation", format_latency),
    "write_amplification": ("Write amplification", format_number),
    "space_amplification": ("Space amplification", format_number),
    "read_bytes_per_op": ("Bytes read per operation", format_bytes),
    CAPACITY: ("Capacity (ops/s)", format_number),
    LOST: ("Share of writes lost", lambda share: f"{100 * share:.3g}%"),
    "corrupt": ("Corrupt records per crash", format_number),
    "unopened_share": ("Share of failed restarts", "{:.0%}".format),
}
_OF_PHASES: dict[str, Figure] = {
    THROUGHPUT: "goodput_ops_s",
    "until_settled_s": until_settled_s,
    CPU: "cpu_us_per_op",
    "write_amplification": "write_amplification",
    "space_amplification": "space_amplification",
    "read_bytes_per_op": "read_bytes_per_op",
}


@dataclass(frozen=True)
class Compared:
    """A figure that both sides have."""

    figure: str
    label: str
    a: Readings
    b: Readings

    @property
    def steps(self) -> tuple[float, float]:
        """Of B over A."""
        return self.b.step, self.a.step

    @property
    def change(self) -> Change:
        a, b = self.a.values, self.b.values
        found = ratio_of(b, a, self.steps) if any(a) and any(b) and min(*a, *b) >= 0 else None
        return Change(
            figure=self.figure,
            label=self.label,
            a=fmean(a),
            b=fmean(b),
            ratio=found.value if found else None,
            interval=list(found.interval) if found and found.interval else None,
            clear=found.clear if found else None,
            rounding=list(rounding_range(b, a, self.steps)) if found and any(self.steps) else None,
        )


def in_words(change: Change) -> tuple[str, str]:
    """A's figure, and B's."""
    words = FIGURES[change.figure][1] if change.figure in FIGURES else format_latency
    return words(change.a), words(change.b)


def _of_phases(before: Repeats, after: Repeats, gated: set[str]) -> Iterator[Compared]:
    with_client = {side[0].summary.cpu_includes_client for side in (before, after)}
    is_unlike = {"until_settled_s": ended_early(before, after), CPU: len(with_client) > 1}
    for key, figure in _OF_PHASES.items():
        if not is_unlike.get(key):
            label = FIGURES[key][0] + ", with client" * (key == CPU and True in with_client)
            yield Compared(key, label, *(phase_readings(side, figure) for side in (before, after)))
    for intended, prefix in ((False, ""), (True, "intended_")):
        for operation in before[0].summary.latencies(intended):
            for word, name in LATENCIES.items():
                key = f"{prefix}{operation}_{name}"
                if word in _ALWAYS_SHOWN or key in gated:
                    a, b = (latency_readings(s, intended, operation, name) for s in (before, after))
                    yield Compared(key, f"{operation} {prefix.replace('_', ' ')}{word}", a, b)


def _capacity(answers: Sequence[Answer]) -> Readings:
    """It lies between the highest rate that held, or else 0, and the lowest that did not."""
    if any(answer.ending not in ("found", "none-holds") for answer in answers):
        return Readings()
    held = [answer.held_ops_s or 0 for answer in answers]
    missed = [answer.search.missed_ops_s or 0 for answer in answers]
    # A disturbance cannot have lowered the answer through a step that held.
    suspect = [
        any(s.measured.summary.verdict == "suspect" and not s.trial.held for s in answer.steps)
        for answer in answers
    ]
    return Readings(held, suspect, fmean(missed) - fmean(held))


def _harm(repeats: Repeats) -> dict[str, Readings]:
    crashes = list(map(crashed, repeats))
    read = [each for each in crashes if each.reopened]
    found: dict[str, list[float]] = {
        LOST: [(each.lost or 0) / each.acknowledged for each in read],
        "corrupt": [each.corrupt or 0 for each in read],
        "unopened_share": [not each.reopened for each in crashes],
    }
    return {key: Readings(each, [False] * len(each)) for key, each in found.items()}


def compared_figures(before: Side, after: Side, gated: set[str]) -> list[Compared]:
    """`gated` are the keys of latencies to include besides the usual ones."""
    if not (before.usable and after.usable):
        return []
    if before.kind == "capacity":
        rates = _capacity(before.answers), _capacity(after.answers)
        found = [Compared(CAPACITY, FIGURES[CAPACITY][0], *rates)]
    elif before.kind == "crash":
        a, b = _harm(before.usable), _harm(after.usable)
        found = [Compared(key, FIGURES[key][0], a[key], b[key]) for key in a]
    else:
        found = list(_of_phases(before.usable, after.usable, gated))
    return [each for each in found if each.a.values and each.b.values]
