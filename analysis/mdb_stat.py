"""Reads the output of LMDB's mdb_stat and libmdbx's mdbx_stat, even when pasted onto one line."""

import io
import re
from pathlib import Path
from typing import Any

from ycsb_testbed.analysis.textfile import read_lines
from ycsb_testbed.analysis.wrapping import unwrap
from ycsb_testbed.collect.masking import mask_text
from ycsb_testbed.errors import Refusal

LIMIT_MIB = 256
META_PAGES = {"mdb_stat": 2, "mdbx_stat": 3}
# A map has given MDB_MAP_FULL with 99.4% of its pages used.
NEARLY_FULL = 0.95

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
SIGNATURE = re.compile(rf"Environment Info|Freelist Status|Reader Table|Tree depth ?:|{_ERROR.pattern}", re.IGNORECASE)


def read_mdb_stat(path: Path) -> dict[str, Any]:
    try:
        return parse_mdb_stat("".join(read_lines(path, LIMIT_MIB)))
    except Refusal as refusal:
        return {**parse_mdb_stat(""), "message": str(refusal)}


def parse_mdb_stat(text: str) -> dict[str, Any]:
    empty: dict[str, Any] = {**dict.fromkeys([*_ENVIRONMENT.values(), "freelist", "pages_add_up"]), "databases": {}}
    stat: dict[str, Any] = {**empty, "databases": {}}
    lines = list(unwrap(io.StringIO(text, newline=None)))
    text = "".join(line for _, line in lines)
    program = "mdbx_stat" if _MDBX.search(text) else "mdb_stat"
    try:
        _fill(stat, text, program, [number for number, _ in lines])
        _require_whole(stat, text, program)
    except Refusal as refusal:
        return {"outcome": "reject", "message": str(refusal), **empty}
    warnings, notes = [], []
    if program == "mdbx_stat":
        stat["library"] = "libmdbx"
        if stat["map_size"] and stat["page_size"]:
            stat["max_pages"] = stat["map_size"] // stat["page_size"]
    if not stat["databases"]:
        notes.append(f"With -r alone, no database is listed. Run {program} -efa to list them.")
    if stat["page_size"] is None:
        notes.append("No page size is given, so sizes are in pages. Run mdb_stat -efa for bytes.")
    if stat["pages_used"] is not None and stat["freelist"]:
        trees = [stat["freelist"], *stat["databases"].values()]
        unlisted = stat["pages_used"] - META_PAGES[program] - stat["free_pages"] - sum(map(tree_pages, trees))
        stat["pages_add_up"] = unlisted == 0
        if unlisted > 0:
            notes.append(f"{unlisted} used pages are in no listed tree. Run {program} -efa to list sub-databases.")
        elif unlisted < 0:
            warnings.append(f"The trees hold {-unlisted} more pages than are in use. Was the database being written?")
    if stat["max_pages"] and (share := (stat["pages_used"] or 0) / stat["max_pages"]) >= NEARLY_FULL:
        error = "MDBX_MAP_FULL" if program == "mdbx_stat" else "MDB_MAP_FULL"
        warnings.append(f"The map is {share:.1%} full, so writes may have failed with {error}.")
    if len(stat["databases"]) > 1:
        notes.append("The entries of Main DB include the names of sub-databases, which are not records.")
    return {"outcome": "warn" if warnings else "ok", "message": " ".join(warnings + notes) or None, **stat}


def used_bytes(stat: dict[str, Any]) -> int | None:
    return stat["pages_used"] * stat["page_size"] if stat["pages_used"] and stat["page_size"] else None


def tree_pages(tree: dict[str, int]) -> int:
    return tree["branch_pages"] + tree["leaf_pages"] + tree["overflow_pages"]


def _fill(stat: dict[str, Any], text: str, program: str, line_numbers: list[int]) -> None:
    def refuse(token: re.Match[str], problem: str) -> Refusal:
        line = line_numbers[text.count("\n", 0, token.start())]
        return Refusal(f"Line {line}: '{mask_text(token[0][:80])}' {problem}")

    environment = _MDBX_ENVIRONMENT if program == "mdbx_stat" else _ENVIRONMENT
    again = f"appears a second time. Give each output of {program} a file of its own."
    tree: dict[str, int] | None = None
    for token in _TOKEN.finditer(text):
        if token["freelist"]:
            tree = stat["freelist"] = {}
        elif token["name"]:
            if token["name"] in stat["databases"]:
                raise refuse(token, again)
            tree = stat["databases"][token["name"]] = {}
        elif (label := token["label"].lower()) not in environment and label not in _TREE:
            continue
        elif not _COUNT.fullmatch(token["value"]):
            raise refuse(token, "has no whole number. The output is cut short or damaged.")
        else:
            value = int(re.sub(r"\D", "", token["value"]))
            table, key = (tree, _TREE[label]) if label in _TREE else (stat, environment[label])
            if table is None:
                raise refuse(token, "comes before any 'Status of' line. The output is cut short at its start.")
            if table.get(key) not in (None, value):
                raise refuse(token, again)
            table[key] = value


def _require_whole(stat: dict[str, Any], text: str, program: str) -> None:
    if error := _ERROR.search(text):
        raise Refusal(f"{program} could not read the environment: {mask_text(error[0].strip())}")
    # With -r and neither -a, -f nor -s, the output ends after the table of readers.
    only_readers = "Reader Table" in text and stat["readers_used"] is not None and stat["freelist"] is None
    if not stat["databases"] and not only_readers:
        raise Refusal(f"There is no 'Status of' section: the output is cut short, or is not from {program} -efa.")
    if _UNFINISHED_TREE.search(text[-1000:].rstrip()):
        raise Refusal("The output is cut short after its last 'Status of' line.")
    trees = dict(stat["databases"])
    if stat["freelist"] is not None:
        trees["the freelist"] = stat["freelist"]
        if stat["free_pages"] is None:
            raise Refusal("The output is cut short: it has no count of the free pages.")
    if program == "mdb_stat" and stat["max_pages"] is not None and stat["pages_used"] is None:
        raise Refusal("The output is cut short: it has no 'Number of pages used' line.")
    for name, tree in trees.items():
        if missing := [label for label, key in _TREE.items() if key not in tree]:
            raise Refusal(f"The output is cut short: {name} has no {', '.join(missing)}.")
        if tree["entries"] < tree["leaf_pages"]:
            raise Refusal(f"The output is cut short or damaged: {name} has fewer entries than leaf pages.")
