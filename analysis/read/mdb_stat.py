"""Reads the output of LMDB's mdb_stat and libmdbx's mdbx_stat, even when pasted onto one line."""

import io
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NotRequired, TypedDict, cast

from ycsb_testbed.collect.masking import mask_text
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.ycsb.records import Outcome, Reading
from ycsb_testbed.ycsb.textfile import read_lines
from ycsb_testbed.ycsb.wrapping import unwrap

LIMIT_MIB = 256
# A map has given MDB_MAP_FULL with 99.4% of its pages used.
NEARLY_FULL = 0.95
_SMALLEST_ENTRY_BYTES = 10  # a node's header, and the page's pointer to it

_ENVIRONMENT = {
    "map size": "map_size",
    "page size": "page_size",
    "max pages": "max_pages",
    "number of pages used": "pages_used",
    "last transaction id": "last_txn",
    "number of readers used": "readers_used",
    "free pages": "free_pages",
}
_TREE = {
    "tree depth": "depth",
    "branch pages": "branch_pages",
    "leaf pages": "leaf_pages",
    "overflow pages": "overflow_pages",
    "entries": "entries",
}
_MDBX_ENVIRONMENT = {
    **_ENVIRONMENT,
    "pagesize": "page_size",
    "current mapsize": "map_size",
    "fixed datafile": "map_size",
    "allocated": "pages_used",
    "number of reader slots uses": "readers_used",
    "gc": "free_pages",
    "gc|whole": "free_pages",
}
# A heading counts only where a tree's figures follow, since the text around may mention one.
_BEFORE_TREE = r"(?=\s{1,80}(?:Tree depth|Page ?size) ?:)"
_DATABASE_NAME = r"(?:(?!Environment Info|Freelist Status|Garbage Collection|Status of ).){1,511}?"
_SPACED_DIGITS = r"\d{1,3}(?: \d{3})+\b"
_BEFORE_PERCENTAGE = r"\d+(?=,? [\d.]+%)"  # as in mdbx_stat's "Page Usage"
_LABELS = "|".join(map(re.escape, [*_MDBX_ENVIRONMENT, *_TREE]))
_TOKEN = re.compile(
    rf"(?P<freelist>Freelist Status|Garbage Collection){_BEFORE_TREE}"
    rf"|Status of (?P<name>{_DATABASE_NAME}){_BEFORE_TREE}"
    rf"|\b(?P<label>{_LABELS}) ?:[ \t]*(?P<value>{_BEFORE_PERCENTAGE}|{_SPACED_DIGITS}|\S*)",
    re.IGNORECASE,
)
_UNFINISHED_TREE = re.compile(r"Status of [^:.?!\n]*(\s+[TP][a-z ]*)?\Z")
_COUNT = re.compile(r"\d{1,20}|\d{1,3}([,. ]\d{3}){1,6}")
_ERROR = re.compile(r"mdbx?_\w+(?: failed,|\(\)) error .{1,200}")
_MDBX = re.compile(r"Pagesize: \d|Number of reader slots uses:|mdbx_\w+(?: failed,|\(\)) error")
_HEADINGS = "Environment Info|Freelist Status|Reader Table|Tree depth ?:"
SIGNATURE = re.compile(f"{_HEADINGS}|{_ERROR.pattern}", re.IGNORECASE)


class Tree(TypedDict):
    depth: int
    branch_pages: int
    leaf_pages: int
    overflow_pages: int
    entries: int


class MdbStat(Reading):
    map_size: int | None
    page_size: int | None
    max_pages: int | None
    pages_used: int | None
    last_txn: int | None
    readers_used: int | None
    free_pages: int | None
    freelist: Tree | None
    pages_add_up: bool | None
    databases: dict[str, Tree]
    library: NotRequired[str]


@dataclass(frozen=True)
class _Program:
    name: str
    labels: dict[str, str]
    meta_pages: int
    map_full: str


_MDB_STAT = _Program("mdb_stat", _ENVIRONMENT, meta_pages=2, map_full="MDB_MAP_FULL")
_MDBX_STAT = _Program("mdbx_stat", _MDBX_ENVIRONMENT, meta_pages=3, map_full="MDBX_MAP_FULL")


@dataclass
class _Found:
    """The numbers in each section, which may still lack some."""

    environment: dict[str, int] = field(default_factory=dict)
    freelist: dict[str, int] | None = None
    databases: dict[str, dict[str, int]] = field(default_factory=dict)


def read_mdb_stat(path: Path) -> MdbStat:
    try:
        return parse_mdb_stat("".join(read_lines(path, LIMIT_MIB)))
    except Refusal as refusal:
        return _record(_Found(), "reject", str(refusal))


def parse_mdb_stat(text: str) -> MdbStat:
    lines = list(unwrap(io.StringIO(text, newline=None)))
    text = "".join(line for _, line in lines)
    program = _MDBX_STAT if _MDBX.search(text) else _MDB_STAT
    try:
        found = _find(text, program, [number for number, _ in lines])
        _require_whole(found, text, program)
    except Refusal as refusal:
        return _record(_Found(), "reject", str(refusal))
    stat = _record(found, "ok", None)
    if program is _MDBX_STAT:
        stat["library"] = "libmdbx"
        if stat["map_size"] and stat["page_size"]:
            stat["max_pages"] = stat["map_size"] // stat["page_size"]
    _judge(stat, program)
    return stat


def used_bytes(stat: MdbStat) -> int | None:
    pages, page_size = stat["pages_used"], stat["page_size"]
    return pages * page_size if pages and page_size else None


def tree_pages(tree: Tree) -> int:
    return tree["branch_pages"] + tree["leaf_pages"] + tree["overflow_pages"]


def _record(found: _Found, outcome: Outcome, message: str | None) -> MdbStat:
    record: dict[str, object] = {"outcome": outcome, "message": message}
    record |= {key: found.environment.get(key) for key in _ENVIRONMENT.values()}
    record |= {"freelist": _tree(found.freelist) if found.freelist else None, "pages_add_up": None}
    record["databases"] = {name: _tree(numbers) for name, numbers in found.databases.items()}
    return cast(MdbStat, record)


def _tree(numbers: dict[str, int]) -> Tree:
    return cast(Tree, {key: numbers[key] for key in _TREE.values()})


def _has_duplicates(stat: MdbStat) -> bool:
    """Given unlisted pages: every database is listed, or one has more entries than it can hold."""
    trees, most = stat["databases"].values(), (stat["page_size"] or 0) / _SMALLEST_ENTRY_BYTES
    return len(trees) > 1 or any(0 < most * tree["leaf_pages"] < tree["entries"] for tree in trees)


def _judge(stat: MdbStat, program: _Program) -> None:
    warnings, notes = [], []
    rerun = f"Run {program.name} -efa"
    if not stat["databases"]:
        notes.append(f"With -r alone, no database is listed. {rerun} to list them.")
    if stat["page_size"] is None:
        notes.append("No page size is given, so sizes are in pages. Run mdb_stat -efa for bytes.")
    if stat["pages_used"] is not None and stat["freelist"]:
        in_trees = sum(map(tree_pages, [stat["freelist"], *stat["databases"].values()]))
        unlisted = stat["pages_used"] - program.meta_pages - (stat["free_pages"] or 0) - in_trees
        stat["pages_add_up"] = unlisted == 0
        if unlisted > 0:
            why = (
                "They probably hold duplicate values (DUPSORT), which the sizes here leave out."
                if _has_duplicates(stat)
                else f"{rerun} to list sub-databases. Pages of duplicate values are never listed."
            )
            notes.append(f"{unlisted} used pages are in no listed tree. {why}")
        elif unlisted < 0:
            excess = f"The trees hold {-unlisted} more pages than are in use."
            warnings.append(f"{excess} Was the database being written?")
    share = (stat["pages_used"] or 0) / stat["max_pages"] if stat["max_pages"] else 0
    if share >= NEARLY_FULL:
        risk = f"writes may have failed with {program.map_full}"
        warnings.append(f"The map is {share:.1%} full, so {risk}.")
    if len(stat["databases"]) > 1:
        names = "the names of sub-databases, which are not records"
        notes.append(f"The entries of Main DB include {names}.")
    stat["outcome"] = "warn" if warnings else "ok"
    stat["message"] = " ".join(warnings + notes) or None


def _find(text: str, program: _Program, line_numbers: list[int]) -> _Found:
    def refuse(token: re.Match[str], problem: str) -> Refusal:
        line = line_numbers[text.count("\n", 0, token.start())]
        return Refusal(f"Line {line}: '{mask_text(token[0][:80])}' {problem}")

    again = f"appears a second time. Give each output of {program.name} a file of its own."
    too_early = "comes before any 'Status of' line. The output is cut short at its start."
    keys = program.labels | _TREE
    found = _Found()
    tree: dict[str, int] | None = None
    for token in _TOKEN.finditer(text):
        if token["freelist"]:
            tree = found.freelist = {}
        elif token["name"]:
            if token["name"] in found.databases:
                raise refuse(token, again)
            tree = found.databases[token["name"]] = {}
        elif (label := token["label"].lower()) in keys:
            if not _COUNT.fullmatch(token["value"]):
                raise refuse(token, "has no whole number. The output is cut short or damaged.")
            value = int(re.sub(r"\D", "", token["value"]))
            section = tree if label in _TREE else found.environment
            if section is None:
                raise refuse(token, too_early)
            if section.setdefault(keys[label], value) != value:
                raise refuse(token, again)
    return found


def _require_whole(found: _Found, text: str, program: _Program) -> None:
    if error := _ERROR.search(text):
        said = mask_text(error[0].strip())
        raise Refusal(f"{program.name} could not read the environment: {said}")
    environment = found.environment
    # With -r and neither -a, -f nor -s, the output ends after the table of readers.
    has_readers = "Reader Table" in text and "readers_used" in environment
    if not found.databases and not (has_readers and found.freelist is None):
        causes = f"the output is cut short, or is not from {program.name} -efa"
        raise Refusal(f"There is no 'Status of' section: {causes}.")
    if _UNFINISHED_TREE.search(text[-1000:].rstrip()):
        raise Refusal("The output is cut short after its last 'Status of' line.")
    trees = dict(found.databases)
    if found.freelist is not None:
        trees["the freelist"] = found.freelist
        if "free_pages" not in environment:
            raise Refusal("The output is cut short: it has no count of the free pages.")
    if program is _MDB_STAT and "max_pages" in environment and "pages_used" not in environment:
        raise Refusal("The output is cut short: it has no 'Number of pages used' line.")
    for name, tree in trees.items():
        if missing := [label for label, key in _TREE.items() if key not in tree]:
            raise Refusal(f"The output is cut short: {name} has no {', '.join(missing)}.")
        if tree["entries"] < tree["leaf_pages"]:
            evidence = f"{name} has fewer entries than leaf pages"
            raise Refusal(f"The output is cut short or damaged: {evidence}.")
