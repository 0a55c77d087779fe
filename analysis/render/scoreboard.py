"""The table that opens every result: for each run and load, its systems by rank."""

from collections import Counter
from collections.abc import Iterator

from ycsb_testbed.analysis.compare.groups import Group, Repeats, in_rounds, mean, name_of
from ycsb_testbed.analysis.compare.ratios import Standing, baseline_of, ranking, ratios_to_baseline
from ycsb_testbed.analysis.figures import catalog
from ycsb_testbed.analysis.render.tables import latency_cell
from ycsb_testbed.analysis.wording.layout import Table, rank_cell, verdict_cell
from ycsb_testbed.model.units import ABSENT
from ycsb_testbed.planning import durability

_COSTS = {
    "CPU/op": catalog.CPU_PER_OP,
    "On disk": catalog.DISK_BYTES,
    "Write amp": catalog.WRITE_AMPLIFICATION,
}
_VERSUS = "vs baseline (95%)"
_HEADINGS = ["#", "System", "ops/s", "95%", _VERSUS, "p50", "p99", *_COSTS, "Survives", "Verdict"]
_AS_COMMON = 0.8  # of two operations that are about as common, the first is shown


def _operation(group: Group) -> tuple[str, bool]:
    """Whose latency is shown, and whether that is timed from when it was due."""
    summaries = [measured.summary for side in group.usable.values() for measured in side]
    counts: Counter[str] = Counter()
    for summary in summaries:
        counts.update({name: latency.count for name, latency in summary.latency.items()})
    most = max(counts.values(), default=0)
    name = next((name for name in counts if counts[name] >= _AS_COMMON * most), "")
    return name, all(name in summary.latencies(intended=True) for summary in summaries)


def _band(group: Group, operation: str, intended: bool) -> str:
    sides = group.usable.values()
    counts = " to ".join(
        dict.fromkeys(f"{end(map(len, sides), default=1):,}" for end in (min, max))
    )
    about = [f"{counts} {'rounds' if any(map(in_rounds, sides)) else 'repeats'}"] * (counts != "1")
    if operation and (intended or group.kind.follows_mix):
        about.append(f"latency of {operation}{' from when due' * intended}")
    return group.title + f" ({'; '.join(about)})" * bool(about)


def _versus(group: Group) -> dict[str, str]:
    """Rounds cancel the machine's drift in ratios, which are then far surer than the rates."""
    if not (in_rounds(group.measurements) or group.measurements[0].manifest.baseline):
        return {}
    cells = {}
    for each in ratios_to_baseline(group, [catalog.THROUGHPUT]):
        digits = int(abs(each.ratio - 1) < 0.5)
        ends = " to ".join(f"{100 * end - 100:+z.{digits}f}" for end in each.interval or [])
        cells[each.system] = f"{each.ratio - 1:+z.{digits}%}" + f" ({ends})" * bool(ends)
    return cells and cells | {baseline_of(group): "baseline"}


def _figures(standing: Standing, operation: str, intended: bool) -> dict[str, str]:
    side, summaries = standing.repeats, [measured.summary for measured in standing.repeats]
    cells = {
        "#": rank_cell(standing.rank, standing.is_tied),
        "p50": latency_cell(summaries, operation, "p50_us", intended),
        "p99": latency_cell(summaries, operation, "p99_us", intended),
    }
    if rate := mean(side, catalog.THROUGHPUT):
        cells["ops/s"] = f"{rate:,.0f}"
        if standing.rate_interval:
            reach = standing.rate_interval[1] / rate - 1
            cells["95%"] = f"±{reach:.{int(reach < 0.1)}%}"
    for heading, figure in _COSTS.items():
        if (value := mean(side, figure)) is not None:
            with_client = figure is catalog.CPU_PER_OP and summaries[0].cpu_includes_client
            cells[heading] = figure.words(value) + "*" * bool(with_client)
    return cells


def _who(side: Repeats) -> dict[str, str]:
    promise = durability.BRIEF_WORDS[durability.promise_of(side[0].manifest, side[0].phase)]
    return {"System": name_of(side), "Survives": promise, "Verdict": verdict_cell(side)}


def _rows(group: Group) -> Iterator[dict[str, str] | str]:
    """A system without a usable phase comes last, with no rank and no figures."""
    latency, versus = _operation(group), _versus(group)
    yield _band(group, *latency)
    for each in ranking(group):
        figures = _figures(each, *latency) | {_VERSUS: versus.get(each.system, ABSENT)}
        yield figures | _who(group.systems[each.system])
    yield from (_who(group.systems[name]) for name in group.systems if name not in group.usable)


def scoreboard(groups: list[Group]) -> Table:
    """A column in which nothing is known is left out."""
    found = [row for group in groups for row in _rows(group)]
    cells = [row for row in found if isinstance(row, dict)]
    known = {heading for row in cells for heading in row if row[heading] != ABSENT} | {"#"}
    headings = [heading for heading in _HEADINGS if heading in known]
    rows = [
        [row] if isinstance(row, str) else [row.get(heading, ABSENT) for heading in headings]
        for row in found
    ]
    is_starred = any(row.get("CPU/op", "").endswith("*") for row in cells)
    return Table("", headings, rows, labels=2, note="* with the client's CPU time" * is_starred)
