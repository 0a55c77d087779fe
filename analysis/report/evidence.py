"""The section that backs one group's sentences: its table, timelines, costs and steadiness."""

from collections.abc import Callable, Iterator

from ycsb_testbed.analysis.comparisons.groups import Figure, Group, ended_early, mean, until_settled_s, values
from ycsb_testbed.analysis.explanations.cautions import figure_note
from ycsb_testbed.analysis.report import memory, timelines
from ycsb_testbed.analysis.report.charts import Axis, Bar, Bars
from ycsb_testbed.analysis.report.document import Block, Section, label_of, style_of
from ycsb_testbed.analysis.tables import Table, group_table
from ycsb_testbed.model.quantities import format_duration
from ycsb_testbed.model.units import ABSENT, format_latency, format_number

_PERCENT: Callable[[float], str] = "{:.0%}".format
_STEADINESS: dict[str, tuple[str, Callable[[float], str]]] = {
    "Share of time stalled": ("stalled_share", "{:.1%}".format),
    "Longest stall": ("longest_stall_s", format_duration),
    "Peak rate (ops/s)": ("peak_ops_s", format_number),
    "Lowest rate over peak": ("lowest_over_peak", _PERCENT),
    "Final rate over peak": ("final_over_peak", _PERCENT),
}


def steadiness_figure(key: str) -> Figure:
    return lambda summary: (summary["steadiness"] or {}).get(key)


def _workload(group: Group) -> str:
    given = group.conditions
    parts = {
        "operations": "Up to " * ended_early(*group.usable.values()) + "{} operations",
        "maxexecutiontime": "time limit {} s" * (group.phase.kind == "run"),
        "threads": "{} thread" + "s" * (given.get("threads") != "1"),
        "mix": "about {}" if group.phase.state == "imported" else "{}",
        "requestdistribution": "{} keys",
        "fieldcount": "{} field" + "s" * (given.get("fieldcount") != "1"),
        "fieldlength": "{} bytes a field",
        "target": "target {} ops/s",
        "memory limit": "memory limit {}",
        "workload file": "workload file {}",
    }
    return (
        "; ".join(
            words.format(given[key])
            for key, words in parts.items()
            if words and given.get(key, "0") not in ("0", "not set")
        )
        + "."
    )


def _costs(group: Group) -> Iterator[Bars]:
    def bars(title: str, axis: Axis, figures: dict[str, Figure], note: str = "") -> Iterator[Bars]:
        found = []
        for side in group.usable.values():
            name = label_of(side) + ", with client" * ("CPU" in title and side[0].system.via == "in-process")
            for suffix, figure in figures.items():
                if (value := mean(side, figure)) is not None:
                    found.append(Bar(name + suffix, style_of(side[0]), value, values(side, figure)))
        if any(bar.value for bar in found):
            fields = [figure for figure in figures.values() if isinstance(figure, str)]
            caveats = [figure_note(group.usable.values(), field) for field in fields]
            yield Bars(title, axis, found, " ".join([note, *caveats]).strip())

    unsettled = [label_of(s) for s in group.usable.values() if any(m.summary["settled"] is False for m in s)]
    lacking = f" Did not settle, and so not shown: {', '.join(unsettled)}." if unsettled else ""
    yield from bars("Throughput", Axis("Successful operations a second", format_number), {"": "goodput_ops_s"})
    if group.phase.kind == "load":
        times: dict[str, Figure] = {", as the client saw it": "runtime_s", ", until settled": until_settled_s}
        yield from bars("Load time", Axis("Time", format_duration, "s"), times, lacking)
    cpu = Axis("Server CPU time, settling included", format_latency, "µs")
    yield from bars("CPU per operation", cpu, {"": "cpu_us_per_op"}, lacking)
    written = Axis("Bytes written for each byte of payload", format_number)
    yield from bars("Write amplification", written, {"": "write_amplification"}, lacking)
    stored = Axis("Bytes on disk for each byte of payload", format_number)
    yield from bars("Space amplification", stored, {"": "space_amplification"})


def _steadiness(group: Group) -> Iterator[Block]:
    sides, rows = list(group.usable.values()), []
    if any(values(side, steadiness_figure("peak_ops_s")) for side in sides):
        for name, (key, words) in _STEADINESS.items():
            means = [mean(side, steadiness_figure(key)) for side in sides]
            rows.append([name, *(ABSENT if value is None else words(value) for value in means)])
        yield Section("Steadiness", [Table("", ["", *map(label_of, sides)], rows)])


def evidence(group: Group, buckets: int) -> Iterator[Block]:
    """With no buckets there are no charts."""
    table = group_table(group)
    yield _workload(group)
    yield Table(table.title.removeprefix(group.title).strip(" ()").capitalize(), table.headings, table.rows)
    if buckets and (shown := list(map(timelines.typical, group.usable.values()))):
        repeated = any(len(side) > 1 for side in group.usable.values())
        which = ["Each line is the repeat with the median throughput."] * repeated
        if plots := list(timelines.over_time(shown, buckets)):
            thinned = any(len(measured.throughput) > 2 * buckets for measured in shown)
            kept = [
                "Long series keep the lowest and highest second of each stretch, so stalls and spikes show."
            ] * thinned
            yield Section("Over time", [*filter(None, [" ".join(which + kept)]), *plots])
        if tails := list(timelines.tails(shown)):
            yield Section("Latency tail", [*which, *tails])
        yield Section("Cost", [*["Bars are means, and dots are the repeats."] * repeated, *_costs(group)])
    yield from _steadiness(group)
    yield from memory.regime(group)
    yield from memory.pages(group)
