"""Lays out a YCSB log, mdb_stat output or a workload file as tables and sentences."""

import re
from collections.abc import Iterator
from itertools import chain

from ycsb_testbed.analysis.read import mdb_stat
from ycsb_testbed.analysis.read.mdb_stat import MdbStat, Tree
from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.model.units import ABSENT, format_bytes, format_latency, format_whole_ms
from ycsb_testbed.ycsb.checks import uncounted_failures
from ycsb_testbed.ycsb.records import (
    LATENCIES,
    CheckedWorkload,
    LatencyName,
    Lengths,
    Operation,
    Outlook,
    YcsbLog,
    YcsbRun,
)

_NOT_SHOWN = re.compile("CLEANUP|^(TOTAL|Bucket|Raw)")


def parse_sections(result: YcsbLog | MdbStat) -> Iterator[Table | str]:
    """A table may have a title and no rows."""
    if "databases" in result:
        yield from _mdb_stat_sections(result)
    else:
        yield from chain.from_iterable(map(_run_sections, result["runs"]))


def workload_sections(result: CheckedWorkload) -> Iterator[Table | str]:
    rows = [[name, value] for name, value in sorted(result["properties"].items())]
    yield Table("", ["Property", "Value"], rows, figures=False)
    if mix := result["effective_mix"]:
        shares = ", ".join(f"{name} {100 * share:.4g}%" for name, share in mix.items())
        yield f"Effective mix: {shares}"
    if result["outlook"]:
        yield from _outlook_sentences(result["outlook"])


def _spread(lengths: Lengths, unit: str) -> str:
    if lengths["least"] == lengths["most"]:
        return f"{lengths['most']:,} {unit}"
    return (
        f"{lengths['least']:,} to {lengths['most']:,} {unit} (median {lengths['median']:,}, "
        f"mean {lengths['mean']:,.1f}, p99 {lengths['p99']:,})"
    )


def _outlook_sentences(outlook: Outlook) -> Iterator[str]:
    records, fields = outlook["records"], outlook["fields"]
    if lengths := outlook["field_bytes"]:
        yield f"Values: {fields} field{'s' * (fields > 1)} of {_spread(lengths, 'bytes')}"
    if lengths := outlook["scan_records"]:
        yield f"Scans: {_spread(lengths, 'records')}"
    if (share := outlook["hottest_percent_share"]) is not None:
        period = outlook["hot_set_period"]
        moves = f", and move every {period:,} operations" if period else ""
        yield f"Popularity: the hottest 1% of keys get about {share:.1%} of the requests{moves}"
    yield f"Load: {records:,} records, with {format_bytes(outlook['loaded_bytes'])} of values"
    if requests := outlook["trace_requests"]:
        final = records + outlook["records_added_per_op"] * requests
        held = (outlook["loaded_bytes"] or 0) + (outlook["bytes_added_per_op"] or 0) * requests
        left = f"{final:,.0f} records, with {format_bytes(held)} of values"
        yield f"Growth: the trace's {requests:,} requests leave {left}"
        return
    if not (added := outlook["records_added_per_op"]):
        yield "Growth: the number of records stays the same"
        return
    verb, end = ("add", "doubles") if added > 0 else ("remove", "is empty")
    size = format_bytes(abs(outlook["bytes_added_per_op"] or 0) * 1e6)
    yield (
        f"Growth: a million operations {verb} {abs(added) * 1e6:,.0f} records ({size}). "
        f"At that rate the database {end} after {records / abs(added):,.0f} operations"
    )


def _count(value: int | None) -> str:
    return ABSENT if value is None else f"{value:,}"


def _run_title(run: YcsbRun) -> str:
    facts = [f"YCSB {run['phase'] or 'phase'}"]
    if run["threads"]:
        facts.append(f"{run['threads']} threads")
    if run["runtime_ms"]:
        facts.append(f"{run['runtime_ms'] / 1000:,.3f} s")
    if run["throughput_ops_s"] is not None:
        counted = "successful inserts" if uncounted_failures(run) else "attempts"
        facts.append(f"{run['throughput_ops_s']:,.1f} {counted} a second")
    if run["version"]:
        facts.append(f"version {run['version']}")
    return ", ".join(facts)


def _run_sections(run: YcsbRun) -> Iterator[Table | str]:
    # Latency corrected for stalls can be far above service latency, so it is shown beside it.
    beside = {name: e for name, e in run["auxiliary"].items() if not _NOT_SHOWN.search(name)}
    entries = [*run["operations"].values(), *beside.values()]
    rows = [
        ["Attempts", *(_count(entry["count"]) for entry in entries)],
        ["Failed", *(_count(entry["failed"]) for entry in entries)],
    ]
    rows += [
        [word if word[0] == "p" else word.title(), *(_latency(entry, key) for entry in entries)]
        for word, key in LATENCIES.items()
        if any(entry[key] is not None for entry in entries)
    ]
    headings = ["", *run["operations"], *(f"({name})" for name in beside)]
    yield Table(_run_title(run), headings, rows if entries else [])
    if beside:
        yield "Columns in brackets do not add to the number of operations."


def _latency(entry: Operation, key: LatencyName) -> str:
    if key in ("min_us", "avg_us", "max_us"):
        return format_latency(entry[key], entry.get("latency_resolution_us"))
    value, resolution = entry[key], entry["percentile_resolution_us"]
    if value and resolution:
        return format_whole_ms(value, value + resolution)
    bound = "up to " if value and entry.get("percentiles_rounded_up") else ""
    return bound + format_latency(value, resolution)


def _mdb_stat_sections(stat: MdbStat) -> Iterator[Table]:
    if stat["outcome"] == "reject":
        return
    page_size = stat["page_size"]
    facts = [stat.get("library", "LMDB")]
    if page_size:
        facts.append(f"pages of {page_size:,} bytes")
    if stat["map_size"]:
        facts.append(f"map {format_bytes(stat['map_size'])}")
    if used := mdb_stat.used_bytes(stat):
        facts.append(f"{stat['pages_used']:,} pages used ({format_bytes(used)})")
    if stat["free_pages"] is not None:
        facts.append(f"{stat['free_pages']:,} of them free")
    headings = ["Entries", "Depth", "Branch pages", "Leaf pages", "Overflow pages", "Size"]
    rows = [[name, *_tree_cells(tree, page_size)] for name, tree in stat["databases"].items()]
    yield Table(", ".join(facts), ["Database", *headings], rows)


def _tree_cells(tree: Tree, page_size: int | None) -> list[str]:
    pages = tree["branch_pages"], tree["leaf_pages"], tree["overflow_pages"]
    size = page_size and page_size * mdb_stat.tree_pages(tree)
    return [*map(_count, [tree["entries"], tree["depth"], *pages]), format_bytes(size)]
