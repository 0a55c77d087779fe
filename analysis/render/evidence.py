"""The section that backs one group's ranking: its table, timelines, costs and steadiness."""

from collections.abc import Iterator
from dataclasses import replace

from ycsb_testbed.analysis.compare.cautions import figure_note
from ycsb_testbed.analysis.compare.groups import (
    Group,
    Repeats,
    ended_early,
    label_of,
    mean,
    ranked,
    typical,
    values,
)
from ycsb_testbed.analysis.compare.memory import data_over_memory, memory_of, sized_sides
from ycsb_testbed.analysis.figures import catalog
from ycsb_testbed.analysis.figures.catalog import Figure, Format, of_steadiness
from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.render import timelines
from ycsb_testbed.analysis.render.charts import Axis, Bar, Bars
from ycsb_testbed.analysis.render.document import Block, Items, Section, style_of
from ycsb_testbed.analysis.render.lmdb_pages import pages
from ycsb_testbed.analysis.render.tables import OVER_REPEATS, group_table
from ycsb_testbed.analysis.render.why import accounts
from ycsb_testbed.analysis.wording.layout import Table, row_of
from ycsb_testbed.analysis.wording.why import why
from ycsb_testbed.model.quantities import LARGEST_COUNT, format_duration
from ycsb_testbed.model.units import ABSENT, format_bytes, format_number
from ycsb_testbed.planning.caveats import uses_read_ahead
from ycsb_testbed.planning.shape import field_length_words

_STEADINESS: dict[str, tuple[str, Format]] = {
    "stalled_share": ("Share of time stalled", "{:.1%}".format),
    "longest_stall_s": ("Longest stall", format_duration),
    "peak_ops_s": ("Peak rate (ops/s)", format_number),
    "lowest_over_peak": ("Lowest rate over peak", "{:.0%}".format),
    "final_over_peak": ("Final rate over peak", "{:.0%}".format),
}
_MOST_DOTS = 30
_MEDIAN_REPEAT = "Each line is the repeat with the median throughput."
_STRIPS = (
    "The strips above the charts, in each system's colour, mark its stalls, falls and spikes, and "
    "the share of the time in which its engine held writers back or was compacting."
)


def _workload(group: Group) -> str:
    lengths = field_length_words(group.measurements[0].manifest, group.phase)
    given = group.workload | {"fieldlength": lengths or "not set"}
    parts = {
        "operations": "Up to " * ended_early(*group.usable.values()) + "{} operations",
        "maxexecutiontime": "time limit {} s" * group.kind.follows_mix,
        "threads": "{} thread" + "s" * (given.get("threads") != "1"),
        "mix": "about {}" if group.phase.state == "imported" else "{}",
        "requestdistribution": "{} keys",
        "zipfianconstant": "zipfian constant {}",
        "hotsetkeys": "{} hot keys",
        "hotsetperiod": "a new hot set every {} operations",
        "keyranges": f"{given.get('keyranges', '').count(',') + 1} ranges of keys",
        "fieldcount": "{} field" + "s" * (given.get("fieldcount") != "1"),
        "fieldlength": "{}",
        "target": "target {} ops/s",
        "memory limit": "memory limit {}",
        "workload file": "workload file {}",
    }
    if group.phase.time_limit_s and group.phase.operations == LARGEST_COUNT:
        del parts["operations"]
    stated = [key for key in parts if parts[key] and given.get(key, "0") not in ("0", "not set")]
    return "; ".join(parts[key].format(given[key]) for key in stated) + "."


def _bars(
    group: Group, title: str, axis: Axis, figures: dict[str, Figure], note: str = ""
) -> Iterator[Bars]:
    """For each system and figure. `figures` go by the words that follow the system's name."""
    found = []
    for side in group.usable.values():
        with_client = catalog.CPU_PER_OP in figures.values() and side[0].placement.shares_ycsbs_jvm
        name = label_of(side) + ", with client" * with_client
        for suffix, figure in figures.items():
            if (value := mean(side, figure)) is not None:
                dots = values(side, figure) if len(side) <= _MOST_DOTS else [value]
                found.append(Bar(name + suffix, style_of(side[0]), value, dots))
    if any(bar.value for bar in found):
        caveats = [figure_note(group.usable.values(), figure) for figure in figures.values()]
        yield Bars(title, axis, found, " ".join([note, *caveats]).strip())


def rates_by_rank(group: Group) -> Iterator[Bars]:
    by_rank = replace(group, systems={side[0].phase.system: side for side in ranked(group)})
    yield from _bars(by_rank, group.title, Axis("ops/s", format_number), {"": catalog.THROUGHPUT})


def _costs(group: Group) -> Iterator[Bars]:
    sides = group.usable.values()
    unsettled = [label_of(side) for side in sides if any(m.summary.settled is False for m in side)]
    lacking = f" Did not settle, and so not shown: {', '.join(unsettled)}." if unsettled else ""
    rate = Axis("Successful operations a second", format_number)
    yield from _bars(group, "Throughput", rate, {"": catalog.THROUGHPUT})
    if group.kind.fills_database:
        times: dict[str, Figure] = {
            ", as the client saw it": catalog.RUNTIME,
            ", until settled": catalog.UNTIL_SETTLED,
        }
        yield from _bars(group, "Load time", Axis("Time", format_duration, "s"), times, lacking)
    for figure, meaning, unit, note in (
        (catalog.CPU_PER_OP, "Server CPU time, settling included", "µs", lacking),
        (catalog.WRITE_AMPLIFICATION, "Bytes written for each byte of payload", "", lacking),
        (catalog.SPACE_AMPLIFICATION, "Bytes on disk for each byte of payload", "", ""),
    ):
        yield from _bars(group, figure.label, Axis(meaning, figure.words, unit), {"": figure}, note)


def _steadiness(group: Group) -> Iterator[Block]:
    sides, rows = list(group.usable.values()), []
    if any(all(measured.summary.steadiness for measured in side) for side in sides):
        for name, (label, words) in _STEADINESS.items():
            rows.append(row_of(label, [mean(side, of_steadiness(name)) for side in sides], words))
        yield Section("Steadiness", [Table("", ["", *map(label_of, sides)], rows)])


def _charts(group: Group, buckets: int) -> Iterator[Section]:
    shown = list(map(typical, group.usable.values()))
    repeated = group.is_repeated
    which = [_MEDIAN_REPEAT] * repeated
    if plots := list(timelines.over_time(shown, buckets)):
        caption = " ".join(which + [_STRIPS] * bool(plots[0].strips))
        yield Section("Over time", [*filter(None, [caption]), *plots])
    if tails := list(timelines.tails(shown)):
        yield Section("Latency tail", [*which, *tails])
    of_bars = [
        f"Bars are means, and dots are the repeats if there are up to {_MOST_DOTS}."
    ] * repeated
    yield Section("Cost", [*of_bars, *_costs(group)])


def _read_ahead(first: Measurement) -> str:
    size, is_used = first.summary.read_ahead_kb, uses_read_ahead(first.manifest, first.phase)
    if is_used is False:
        return "off in the engine"
    if size is None:
        return ABSENT
    return f"{size} KiB" if is_used else f"{size} KiB, if it uses it"


def _memory_table(sides: list[Repeats]) -> Table:
    def row(figure: Figure) -> list[str]:
        return row_of(figure.label, [mean(side, figure) for side in sides], figure.words)

    def memory(side: Repeats) -> str:
        return format_bytes(memory_of(side)) + (" limit" if side[0].phase.memory else " in all")

    rows = [
        ["Memory", *map(memory, sides)],
        row(catalog.DISK_BYTES),
        row_of("Data over memory", map(data_over_memory, sides), format_number),
        row(catalog.DISK_READS_PER_OP),
        row(catalog.READ_BYTES_PER_OP),
        ["Read-ahead", *(_read_ahead(side[0]) for side in sides)],
    ]
    return Table("", ["", *map(label_of, sides)], rows)


def evidence(group: Group, buckets: int) -> Iterator[Block]:
    """With no buckets there are no charts."""
    yield _workload(group)
    yield replace(group_table(group), title=OVER_REPEATS.capitalize() * group.is_repeated)
    if reasons := list(why(group)):
        yield Items(reasons)
    if buckets and group.usable:
        yield from _charts(group, buckets)
        yield from accounts(group)
    yield from _steadiness(group)
    if group.kind.follows_mix and (sides := sized_sides(group)):
        yield Section("Data against memory", [_memory_table(sides)])
    yield from pages(group)
