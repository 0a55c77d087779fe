"""Reads the output of LMDB's mdb_stat, with any flags, and even when pasted onto one line."""

import re
from pathlib import Path
from typing import Any

from ycsb_testbed.analysis.textfile import read_lines
from ycsb_testbed.collect.masking import mask_text
from ycsb_testbed.errors import Refusal

LIMIT_MIB = 256
META_PAGES = 2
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
_LABELS = "|".join([*_ENVIRONMENT, *_TREE])
_TOKEN = re.compile(
    r"(?P<freelist>Freelist Status)|Status of (?P<name>.{1,511}?)(?=\s{1,80}(?:Tree depth|Page size) ?:| {0,80}$)"
    rf"|\b(?P<label>{_LABELS}) ?:[ \t]*(?P<value>\d{{1,3}}(?: \d{{3}})+\b|\S*)",
    re.IGNORECASE | re.MULTILINE,
)
_COUNT = re.compile(r"\d{1,20}|\d{1,3}([,. ]\d{3}){1,6}")
_ERROR = re.compile(r"mdb_\w+ failed, error .{1,200}")
SIGNATURE = re.compile(rf"Environment Info|Freelist Status|Reader Table Status|Tree depth ?:|{_ERROR.pattern}", re.I)


def read_mdb_stat(path: Path) -> dict[str, Any]:
    try:
        return parse_mdb_stat("".join(read_lines(path, LIMIT_MIB)))
    except Refusal as refusal:
        return {**parse_mdb_stat(""), "message": str(refusal)}


def parse_mdb_stat(text: str) -> dict[str, Any]:
    empty: dict[str, Any] = {**dict.fromkeys([*_ENVIRONMENT.values(), "freelist", "pages_add_up"]), "databases": {}}
    stat: dict[str, Any] = {**empty, "databases": {}}
    try:
        _fill(stat, text.replace("\r", ""))
        _require_whole(stat, text)
    except Refusal as refusal:
        return {"outcome": "reject", "message": str(refusal), **empty}
    warnings, notes = [], []
    if stat["page_size"] is None:
        notes.append("No page size is given, so sizes are in pages. Run mdb_stat -efa for bytes.")
    if stat["pages_used"] is not None and stat["freelist"]:
        trees = [stat["freelist"], *stat["databases"].values()]
        unlisted = stat["pages_used"] - META_PAGES - stat["free_pages"] - sum(map(tree_pages, trees))
        stat["pages_add_up"] = unlisted == 0
        if unlisted > 0:
            notes.append(f"{unlisted} used pages are in no listed tree. Run mdb_stat -efa to list sub-databases.")
        elif unlisted < 0:
            warnings.append(f"The trees hold {-unlisted} more pages than are in use. Was the database being written?")
    if stat["max_pages"] and (share := stat["pages_used"] / stat["max_pages"]) >= NEARLY_FULL:
        warnings.append(f"The map is {share:.1%} full, so writes may have failed with MDB_MAP_FULL.")
    if len(stat["databases"]) > 1:
        notes.append("The entries of Main DB include the names of sub-databases, which are not records.")
    return {"outcome": "warn" if warnings else "ok", "message": " ".join(warnings + notes) or None, **stat}


def tree_pages(tree: dict[str, int]) -> int:
    return tree["branch_pages"] + tree["leaf_pages"] + tree["overflow_pages"]


def _fill(stat: dict[str, Any], text: str) -> None:
    def refuse(token: re.Match[str], problem: str) -> Refusal:
        line = text.count("\n", 0, token.start()) + 1
        return Refusal(f"Line {line}: '{mask_text(token[0][:80])}' {problem}")

    again = "appears a second time. Give each output of mdb_stat a file of its own."
    tree: dict[str, int] | None = None
    for token in _TOKEN.finditer(text):
        if token["freelist"]:
            tree = stat["freelist"] = {}
        elif token["name"]:
            if token["name"] in stat["databases"]:
                raise refuse(token, again)
            tree = stat["databases"][token["name"]] = {}
        elif not _COUNT.fullmatch(token["value"]):
            raise refuse(token, "has no whole number. The output is cut short or damaged.")
        else:
            label, value = token["label"].lower(), int(re.sub(r"\D", "", token["value"]))
            table, key = (tree, _TREE[label]) if label in _TREE else (stat, _ENVIRONMENT.get(label, label))
            if table is None:
                raise refuse(token, "comes before any 'Status of' line. The output is cut short at its start.")
            if table.get(key) not in (None, value):
                raise refuse(token, again)
            table[key] = value


def _require_whole(stat: dict[str, Any], text: str) -> None:
    if error := _ERROR.search(text):
        raise Refusal(f"mdb_stat could not read the environment: {mask_text(error[0].strip())}")
    if not stat["databases"]:
        raise Refusal("There is no 'Status of' section: the output is cut short, or is not from mdb_stat -efa.")
    trees = dict(stat["databases"])
    if stat["freelist"] is not None:
        trees["the freelist"] = stat["freelist"]
        if stat["free_pages"] is None:
            raise Refusal("The output is cut short: the freelist has no 'Free pages' line.")
    if stat["max_pages"] is not None and stat["pages_used"] is None:
        raise Refusal("The output is cut short: it has no 'Number of pages used' line.")
    for name, tree in trees.items():
        if missing := [label for label, key in _TREE.items() if key not in tree]:
            raise Refusal(f"The output is cut short: {name} has no {', '.join(missing)}.")
        if tree["entries"] < tree["leaf_pages"]:
            raise Refusal(f"The output is cut short or damaged: {name} has fewer entries than leaf pages.")
