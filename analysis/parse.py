"""Reads a YCSB log or mdb_stat output, and lays out the readers' results for a terminal."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from ycsb_testbed.analysis.figures import mdb_stat
from ycsb_testbed.analysis.figures.mdb_stat import MdbStat, Tree
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.units import ABSENT, format_bytes, format_latency
from ycsb_testbed.ycsb import log as ycsb_log
from ycsb_testbed.ycsb.records import (
    CheckedWorkload,
    LatencyKey,
    Operation,
    Reading,
    YcsbLog,
    YcsbRun,
)
from ycsb_testbed.ycsb.textfile import MIB, read_lines

HEAD_LINES = 2000
_YCSB = re.compile(r"YCSB Client |OVERALL|Takes\(s\)|runtime\(sec\)| sec: \d+ operations")
_STYLES = {"ok": "green", "warn": "yellow", "reject": "bold red"}
_LATENCIES: dict[LatencyKey, str] = {
    "min_us": "Min",
    "avg_us": "Mean",
    "p50_us": "p50",
    "p95_us": "p95",
    "p99_us": "p99",
    "p999_us": "p99.9",
    "max_us": "Max",
}
_NOT_SHOWN = re.compile("CLEANUP|^(TOTAL|Bucket|Raw)")


def parse_file(path: Path) -> YcsbLog | MdbStat:
    lines = read_lines(path, ycsb_log.LIMIT_MIB)  # opened once, so that a pipe works
    try:
        head = list(islice(lines, HEAD_LINES))
        if is_mdb_stat(head):
            return mdb_stat.parse_mdb_stat("".join(_within_limit(chain(head, lines), path)))
    except Refusal as refusal:
        return {"outcome": "reject", "message": str(refusal), "runs": []}
    return ycsb_log.parse_ycsb_log(chain(head, lines))


def is_mdb_stat(lines: Iterable[str]) -> bool:
    head = list(islice(lines, HEAD_LINES))
    return any(map(mdb_stat.SIGNATURE.search, head)) and not any(map(_YCSB.search, head))


def _within_limit(lines: Iterable[str], path: Path) -> Iterator[str]:
    size, on_disk = 0, path.stat().st_size
    for line in lines:
        size += len(line)
        if max(size, on_disk) > mdb_stat.LIMIT_MIB * MIB:
            limit = f"the limit of {mdb_stat.LIMIT_MIB} MiB for mdb_stat output"
            raise Refusal(f"{path} is larger than {limit}.")
        yield line


def parse_table(result: YcsbLog | MdbStat) -> RenderableType:
    if "databases" in result:
        return Group(*_mdb_stat_tables(result), _outcome(result))
    return Group(*chain.from_iterable(map(_run_tables, result["runs"])), _outcome(result))


def workload_table(result: CheckedWorkload) -> RenderableType:
    parts: list[RenderableType] = []
    if result["properties"]:
        rows = sorted(result["properties"].items())
        parts.append(_table(["Property", "Value"], rows, figures=False))
    if mix := result["effective_mix"]:
        shares = ", ".join(f"{name} {100 * share:.4g}%" for name, share in mix.items())
        parts.append(_text(f"Effective mix: {shares}"))
    return Group(*parts, _outcome(result))


def _text(text: str, style: str = "") -> Text:
    """Text from a file is never markup, and cannot steer the terminal."""
    return Text(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text), style)


def _outcome(result: Reading) -> Text:
    message = f": {result['message']}" if result["message"] else ""
    return Text.assemble((result["outcome"], _STYLES[result["outcome"]]), _text(message))


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]], figures: bool = True) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for number, heading in enumerate(headings):
        is_figure = figures and number > 0
        table.add_column(_text(heading), justify="right" if is_figure else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(_text, row))
    return table


def _count(value: int | None) -> str:
    return ABSENT if value is None else f"{value:,}"


def _run_tables(run: YcsbRun) -> Iterator[RenderableType]:
    facts = [f"YCSB {run['phase'] or 'phase'}"]
    if run["threads"]:
        facts.append(f"{run['threads']} threads")
    if run["runtime_ms"]:
        facts.append(f"{run['runtime_ms'] / 1000:,.3f} s")
    if run["throughput_ops_s"] is not None:
        facts.append(f"{run['throughput_ops_s']:,.1f} attempts a second")
    if run["version"]:
        facts.append(f"version {run['version']}")
    yield _text(", ".join(facts), "bold")
    # Latency corrected for stalls can be far above service latency, so it is shown beside it.
    beside = {name: e for name, e in run["auxiliary"].items() if not _NOT_SHOWN.search(name)}
    entries = [*run["operations"].values(), *beside.values()]
    if not entries:
        return
    rows = [
        ["Attempts", *(_count(entry["count"]) for entry in entries)],
        ["Failed", *(_count(entry["failed"]) for entry in entries)],
    ]
    rows += [
        [label, *(_latency(entry, key) for entry in entries)]
        for key, label in _LATENCIES.items()
        if any(entry[key] is not None for entry in entries)
    ]
    yield _table(["", *run["operations"], *(f"({name})" for name in beside)], rows)
    if beside:
        yield Text("Columns in brackets do not add to the number of operations.")


def _latency(entry: Operation, key: LatencyKey) -> str:
    if key in ("min_us", "avg_us", "max_us"):
        return format_latency(entry[key], entry.get("latency_resolution_us"))
    value, resolution = entry[key], entry["percentile_resolution_us"]
    if value and resolution:
        return f"{value // 1000:,} to {(value + resolution) // 1000:,} ms"
    bound = "up to " if value and entry.get("percentiles_rounded_up") else ""
    return bound + format_latency(value, resolution)


def _mdb_stat_tables(stat: MdbStat) -> Iterator[RenderableType]:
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
    yield _text(", ".join(facts), "bold")
    if stat["databases"]:
        headings = ["Entries", "Depth", "Branch pages", "Leaf pages", "Overflow pages", "Size"]
        rows = [[name, *_tree_cells(tree, page_size)] for name, tree in stat["databases"].items()]
        yield _table(["Database", *headings], rows)


def _tree_cells(tree: Tree, page_size: int | None) -> list[str]:
    pages = tree["branch_pages"], tree["leaf_pages"], tree["overflow_pages"]
    size = page_size and page_size * mdb_stat.tree_pages(tree)
    return [*map(_count, [tree["entries"], tree["depth"], *pages]), format_bytes(size)]
