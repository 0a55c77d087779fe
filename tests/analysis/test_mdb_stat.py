import random

import pytest

from reader_samples import SAMPLES, assert_holds, expected_in, mangled
from ycsb_testbed.analysis.read.mdb_stat import parse_mdb_stat, read_mdb_stat

EXPECTED = expected_in("mdb_stat")
TEXT = (SAMPLES / "mdb_stat" / "era2013-a.txt").read_text()


@pytest.mark.parametrize("name", EXPECTED)
def test_samples_however_they_were_pasted(name):
    path = SAMPLES / "mdb_stat" / name
    assert_holds(read_mdb_stat(path), EXPECTED[name])
    text = path.read_text()
    one_line, spaced = " ".join(text.split()), text.replace("\n", " \r\n\r\n")
    for pasted in (one_line, spaced, f"$ mdb_stat -efa db\n{text}$ "):
        assert parse_mdb_stat(pasted) == read_mdb_stat(path)


def test_a_reader_table_is_skipped():
    table = "Reader Table Status\n    pid     thread     txnid\n      4242 7f3a 17\nFreelist Status"
    assert parse_mdb_stat(TEXT.replace("Freelist Status", table)) == parse_mdb_stat(TEXT)


@pytest.mark.parametrize("typed", ["6,051,200", "6.051.200", "6 051 200"])
def test_grouped_digits(typed):
    assert parse_mdb_stat(TEXT.replace("6051200", typed)) == parse_mdb_stat(TEXT)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            TEXT + TEXT.replace("3110254", "3110255"),
            "Line 28: 'Number of pages used: 3110255' appears a second time",
        ),
        (TEXT.replace("6051200", "6.05E+06"), "Line 22"),
        (TEXT[TEXT.rindex("  Tree depth") :], "cut short at its start"),
        (
            (SAMPLES / "recorded/hyperdex/mdb_stat-version-mismatch.txt").read_text(),
            "MDB_VERSION_MISMATCH",
        ),
    ],
    ids=["two outputs", "rounded", "no start", "error"],
)
def test_rejections(text, cause):
    result = parse_mdb_stat(text)
    assert (result["outcome"], result["databases"]) == ("reject", {})
    assert cause in result["message"]


def test_every_cut_that_leaves_evidence_is_rejected():
    assert {parse_mdb_stat(TEXT[:cut])["outcome"] for cut in range(len(TEXT) - 2)} == {"reject"}


def test_a_nearly_full_map_is_a_warning():
    result = parse_mdb_stat(TEXT.replace("5242880", "3129000"))
    assert result["outcome"] == "warn"
    assert "99.4% full" in result["message"]


def test_damage_never_raises():
    rng = random.Random(1)
    for _ in range(500):
        result = parse_mdb_stat(mangled(TEXT, rng))
        whole = all(len(tree) == 5 for tree in result["databases"].values())
        assert result["outcome"] == "reject" or whole
