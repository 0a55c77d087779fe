import json
import random

import javaproperties
import pytest

from reader_samples import SAMPLES, expected_in, mangled
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.planning.workload_check import check_workload
from ycsb_testbed.ycsb.workload import (
    check_properties,
    dump_properties,
    read_properties,
)

EXPECTED = expected_in("workloads")
CLEAN = {
    "recordcount": "1000",
    "operationcount": "500",
    "readproportion": "0.8",
    "updateproportion": "0.2",
}


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        path = tmp_path / "w"
        path.write_bytes(text.encode(encoding))
        return path

    return save


@pytest.mark.parametrize("name", EXPECTED)
def test_samples(name):
    result = check_workload(SAMPLES / "workloads" / name)
    assert result["outcome"] == EXPECTED[name]["outcome"]
    assert result["effective_mix"] == EXPECTED[name]["effective_mix"]


def test_ycsb_is_given_every_proportion_and_a_current_class_name():
    typed = {**CLEAN, "workload": "com.yahoo.ycsb.workloads.CoreWorkload "}
    assert check_properties(typed).properties == {
        **CLEAN,
        "workload": "site.ycsb.workloads.CoreWorkload",
        "insertproportion": "0",
        "scanproportion": "0",
        "readmodifywriteproportion": "0",
    }


def test_any_way_of_typing_gives_the_same_result(saved):
    rng = random.Random(1)
    settings = {**CLEAN, "insertorder": "ordered", "readallfields": "false"}
    clean = check_workload(saved(dump_properties(settings)))
    for _ in range(100):
        lines = [rng.choice(["# Title: größe = 4", "! title", "; title", "// title", ""])]
        for key, value in rng.sample(sorted(settings.items()), len(settings)):
            typed = rng.choice([value, value.upper(), f'"{value}"'])
            before, after = rng.choices(["", "  ", "\t", "\xa0"], k=2)
            lines.append(before + key + rng.choice(["=", " = ", ":", ": ", " "]) + typed + after)
        text = rng.choice(["", "\ufeff"]) + rng.choice(["\n", "\r\n", "\r", "\n\n"]).join(lines)
        assert check_workload(saved(text)) == clean, text


def test_a_repeated_key_warns_and_the_last_wins(saved):
    file = read_properties(saved("a.b=1,\\\n  2\nrecordcount=1\n\nrecordcount=2\n"))
    assert file.properties == {"a.b": "1,2", "recordcount": "2"}
    assert file.lines == {"a.b": 1, "recordcount": 5}
    assert "line 5: recordcount is repeated from line 3" in file.warnings[0]


def test_an_empty_file_warns(saved):
    assert "sets no property" in check_workload(saved(""))["message"]


def test_a_title_without_a_hash_is_left_out(saved):
    file = read_properties(saved("Workload A: update heavy\n[core]\nrecordcount=1\n"))
    assert (file.properties, len(file.warnings)) == ({"recordcount": "1"}, 2)


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        ("\nfield length=4000", "utf-8", "line 2: a key cannot hold a space"),
        ("\nx.dir=C:\\users", "utf-8", r"line 2: \\u starts an escape"),
        ("x.dir=C:\\\nfieldlength=4000", "utf-8", "line 1: the backslash at the end joins"),
        ("# größe\ntable=größe", "cp1252", "line 2 is not UTF-8"),
        ("recordcount=1", "utf-16", "UTF-16"),
        ("#" * (1 << 20) + "\n", "utf-8", "limit of 1 MiB"),
    ],
    ids=["space in key", "escape", "joined lines", "cp1252", "utf-16", "too large"],
)
def test_an_ambiguous_file_is_refused(saved, text, encoding, cause):
    with pytest.raises(Refusal, match=cause):
        read_properties(saved(text, encoding))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"recordcount": "0"}, "means 2147483647 records"),
        (
            {"recordcount": "1000 # small"},
            "w, line 7: recordcount=1000 # small has a # after the number",
        ),
        ({"redis.port": "6379#default"}, "has a # after the number"),
        ({"table": "t # mine"}, "comment after the value"),
        ({"operationcount": "2147483648"}, "more than 2147483647"),
        ({"operationcount": "0"}, "do nothing"),
        ({"fieldlength": "4k"}, "not a whole number"),
        ({"threadcount": "0"}, "at least 1"),
        ({"insertstart": "2147483000", "insertcount": "1000"}, "wraps"),
        ({"insertstart": "500"}, "needs insertcount"),
        ({"insertstart": "500", "insertcount": "501"}, "past recordcount"),
        ({"recordcount": "2147483647", "insertproportion": "1"}, "wraps"),
        ({"readproportion": "80%"}, "not a number"),
        ({"readproportion": "NaN"}, "not a number"),
        ({"readproportion": "-0.1"}, "negative"),
        ({"requestdistribution": "zipf"}, "Did you mean zipfian?"),
        ({"insertorder": "hash"}, "Did you mean hashed?"),
        ({"writeallfields": "yes"}, "true, false"),
        ({"workload": "site.ycsb.CoreWorkload"}, "not one of YCSB's workload classes"),
        ({"hdrhistogram.percentiles": "95;99"}, "not a number"),
        ({"target": "6", "threadcount": "13"}, "target of at least 7"),
        ({"minscanlength": "2000"}, "more than maxscanlength"),
        (
            {"dataintegrity": "true", "fieldlengthdistribution": "uniform"},
            "needs fieldlengthdistribution=constant",
        ),
    ],
)
def test_what_ycsb_would_crash_on_or_misread_is_refused(changes, cause):
    checked = check_properties(CLEAN | changes, where={"recordcount": "w, line 7"})
    assert checked.outcome == "reject"
    assert cause in checked.message


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"theads": "4"}, "Did you mean threadcount?"),
        ({"fieldLength": "4"}, "Did you mean fieldlength?"),
        ({"redis.hots": "a"}, "Did you mean redis.host?"),
        ({"threadcount": "501"}, "only 500 threads"),
        ({"readproportion": "80", "updateproportion": "20"}, "read 80%, update 20%"),
    ],
)
def test_warnings(changes, cause):
    checked = check_properties(CLEAN | changes, known=["redis.host"])
    assert checked.outcome == "warn"
    assert cause in checked.message


@pytest.mark.parametrize(
    ("key", "meant"),
    [("records", "recordcount"), ("raedproportion", "readproportion"), ("readproprtion", "readproportion")]
    + [("keybyte", "keybytes"), ("compresibility", "compressibility")]
    + [(key, None) for key in ("hosts", "port", "url", "debug", "columnfamily", "clientbuffering", "writeproportion")],
)
def test_only_a_near_miss_gets_a_suggestion(key, meant):
    assert check_properties(CLEAN | {key: "1"}).message.partition("Did you mean ")[2][:-1] == (meant or "")


def test_a_forgotten_default_shows_in_the_mix():
    checked = check_properties({"recordcount": "1", "operationcount": "1", "readproportion": "1"})
    assert checked.effective_mix == pytest.approx({"read": 1 / 1.05, "update": 0.05 / 1.05})
    assert "updateproportion is not set, so it is 0.05" in checked.message


def test_the_least_target_that_ycsb_survives_is_accepted():
    assert check_properties(CLEAN | {"target": "7", "threadcount": "15"}).outcome == "ok"


def test_only_a_file_that_may_serve_a_load_is_warned_of_its_time_limit(saved):
    timed = CLEAN | {"maxexecutiontime": "3"}
    assert check_properties(timed).outcome == "ok"
    assert check_properties(timed, load_only=True).outcome == "ok"
    assert "load short" in check_workload(saved(dump_properties(timed)))["message"]
    for_runs = timed | {"dotransactions": "true"}
    assert "load short" not in check_workload(saved(dump_properties(for_runs)))["message"]


def test_a_load_needs_no_operations():
    typed = {"recordcount": "10", "readproportion": "0", "updateproportion": "0"}
    typed |= {"hosts": "a", "other.key": "b"}
    checked = check_properties(typed, known=["hosts"], load_only=True)
    assert (checked.outcome, checked.properties["operationcount"]) == ("ok", "0")


@pytest.mark.parametrize(
    "line",
    [
        "db.passwd=12 #hidden\\q",
        "password=hidden",
        "azure.key=hidden",
        "db.url=jdbc:oracle:thin:me/hidden@host",
        "db.url=jdbc:mysql://host/db?password=hidden",
        "my password=hidden",
    ],
)
def test_secrets_are_not_shown(saved, line):
    assert "hidden" not in json.dumps(check_workload(saved(dump_properties(CLEAN) + line)))


def test_ycsb_is_given_the_secret_itself():
    assert check_properties({**CLEAN, "db.passwd": "1#2"}).properties["db.passwd"] == "1#2"


def test_a_dump_reads_back_exactly():
    rng = random.Random(2)
    for _ in range(200):
        key, value = ("".join(rng.choices("a =:#!\\\n\tuü翠😀", k=6)) for _ in range(2))
        text = dump_properties({key: value})
        assert text.isascii()
        assert javaproperties.loads(text) == {key: value}


def test_damage_never_raises(saved):
    rng = random.Random(3)
    texts = [(SAMPLES / "workloads" / name).read_text() for name in EXPECTED]
    for _ in range(300):
        damaged = saved(mangled(rng.choice(texts), rng))
        result = json.loads(json.dumps(check_workload(damaged), allow_nan=False))
        assert result["outcome"] == "ok" or result["message"]
