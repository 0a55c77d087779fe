"""The real YCSB inserts and deletes on a real kvnode, whose keys are then held against the ledger."""

import json
import re
import zlib
from base64 import b64decode
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from native import QUICK_JVM, ROOT, bindings, connect, kvnode, run
from ycsb_testbed.collect.ledger import Ledger, from_java
from ycsb_testbed.ycsb.workload import dump_properties, read_properties

pytestmark = pytest.mark.slow
RECORDS = 300
WORKLOAD = {
    **{"workload": "testbed.CheckedWorkload", "recordcount": RECORDS, "operationcount": RECORDS, "threadcount": 8},
    **{"fieldcount": 1, "fieldlength": 20, "insertorder": "ordered", "zeropadding": 9, "maxscanlength": 5},
    **{"readproportion": 0, "updateproportion": 0, "keys.before": "before", "keys.after": "after"},
}
EVERYTHING = {f"{name}proportion": 1 for name in ("read", "update", "scan", "readmodifywrite", "missingread")}
TURNOVER = {"insertproportion": 1, "deleteproportion": 1}


def java(folder, main, properties, before=None, *options, flag="-t"):
    folder.mkdir(exist_ok=True)
    (folder / "after").unlink(missing_ok=True)
    if before:
        (folder / "before").write_bytes(before.for_java())
    (folder / "given").write_text(dump_properties({key: str(value) for key, value in (WORKLOAD | properties).items()}))
    start = ["java", *QUICK_JVM, *options, "-cp", f"{bindings(None)}/lib/*", f"testbed.{main}"]
    return run(*start, "-P", "given", flag, cwd=folder, input="")


def returns(done):
    return {(name, code): int(n) for name, code, n in re.findall(r"^\[(\S+)\], Return=(\w+), (\d+)", done.stdout, re.M)}


def written(folder):
    return from_java((folder / "after").read_bytes())


def held(ledger):
    gone = int.from_bytes(zlib.decompress(b64decode(ledger.gone)), "little")
    return [number for number in range(ledger.end) if not gone >> number & 1]


class Database:
    def __init__(self, server, folder):
        self.server, self.folder, self.ledger = server, folder, Ledger(RECORDS)
        self.binding = {"db": "testbed.RespClient", "resp.host": "127.0.0.1", "resp.port": server.port}
        assert returns(java(folder, "Ycsb", self.binding | TURNOVER, flag="-load")) == {("INSERT", "OK"): RECORDS}

    def java(self, main, properties, before=None):
        return java(self.folder, main, self.binding | properties, before or self.ledger)

    def numbers(self):
        with connect(self.server) as client:
            return [int(key[4:]) for key in client("RANGE", "user", "100000")[::2]]

    def run(self, *clients):
        """Each has its properties. They run at once, and none may fail."""

        def of(client):
            own = {"keys.clients": len(clients), "keys.client": client} | clients[client]
            return returns(java(self.folder / str(client), "Ycsb", self.binding | own, self.ledger))

        with ThreadPoolExecutor() as pool:
            counted = sum(map(Counter, pool.map(of, range(len(clients)))), Counter())
        assert {code for _, code in counted} == {"OK"}, counted
        expected = self.ledger.records + counted["INSERT", "OK"] - counted["DELETE", "OK"]
        self.ledger = self.ledger.after([written(self.folder / str(client)) for client in range(len(clients))])
        assert self.numbers() == held(self.ledger) and self.ledger.records == expected
        return counted


@pytest.fixture
def database(tmp_path):
    with kvnode("lmdb", tmp_path / "data") as server:
        yield Database(server, tmp_path)


def test_threads_and_clients_that_race_on_few_records_raise_no_alarm(database):
    mix = EVERYTHING | TURNOVER | {"operationcount": 8000}
    counted = database.run(mix | {"requestdistribution": "zipfian", "dataintegrity": "false"})
    assert counted["DELETE", "OK"] == pytest.approx(8000 / 7, rel=0.2)
    apart = mix | {"keys.apart": "true", "requestdistribution": "latest"}
    database.run(apart | {"deleteorder": "oldest"}, apart | {"operationcount": 3000})
    growing = EVERYTHING | {"insertproportion": 1, "requestdistribution": "uniform"}
    database.run(growing | {"operationcount": 3000}, growing)


def test_a_census_finds_a_queue_that_has_moved_far_and_a_database_can_be_emptied(database):
    loaded = database.ledger
    database.run(TURNOVER | {"deleteorder": "oldest", "operationcount": 26_000, "insertproportion": 1.05})
    numbers = database.numbers()
    assert numbers == list(range(numbers[0], database.ledger.end)) and numbers[0] > RECORDS + 10_000
    unsure = loaded._replace(unsure_inserts=10**6, unsure_deletes=True)
    assert database.java("Census", {"census.stall_s": 600}, unsure).returncode == 0
    assert held(written(database.folder)) == numbers
    database.run({"deleteproportion": 1, "operationcount": len(numbers)})
    done = database.java("Ycsb", {"readproportion": 1})
    assert (database.numbers(), returns(done)) == ([], {}) and "no record is left" in done.stderr


def test_a_record_that_returns_is_a_lost_write_and_one_that_was_never_stored_a_failure(database):
    journal = {"contents.journal": database.folder / "journal"}
    database.run(journal | {"deleteproportion": 1, "updateproportion": 1, "deleteorder": "oldest"})
    check = {"verify.load": "false"} | journal
    assert database.java("Verify", check).returncode == 0
    with connect(database.server) as client:
        client("INSERT", "user000000000", "field0", "x" * 20)
        for number in database.numbers():
            client("INSERT", f"user{number:09}.", "field0", "x")
    found = json.loads(database.java("Verify", check).stdout)
    assert (found["undeleted"], found["missing"], found["first_bad"]) == (1, 0, "user000000000") and found[
        "lost_writes"
    ]
    assert returns(database.java("Ycsb", {"missingreadproportion": 1})) == {("READ", "UNEXPECTED_STATE"): RECORDS}


def requests(folder, properties):
    done = java(folder, "Ycsb", {"db": "site.ycsb.BasicDB", "threadcount": 1} | properties)
    return re.findall(r"^([A-Z]+) usertable (\S+)", done.stdout, re.M)


def test_the_skew_outlasts_the_popular_records(tmp_path):
    skewed = {"requestdistribution": "zipfian", "zipfianconstant": 1.5, "readproportion": 20, "seed": 1}
    asked = requests(tmp_path, TURNOVER | skewed | {"operationcount": 30_000})
    reads = [key for name, key in asked if name == "READ"]
    stretches = [Counter(reads[start : start + 100]).most_common(1)[0] for start in range(0, len(reads) - 100, 100)]
    assert len({key for key, _ in stretches}) > 1
    assert sum(count for _, count in stretches) / len(stretches) == pytest.approx(40, abs=4)  # 1 / zeta(1.5), of 100


@pytest.mark.parametrize(("name", "scans"), [("queue", 1 / 3), ("time-series", 0.1)])
def test_a_preset_adds_the_newest_key_and_deletes_the_oldest(name, scans, tmp_path):
    preset = read_properties(Path(ROOT, "workloads", name)).properties
    del preset["workload"]
    asked = requests(tmp_path, preset | {"recordcount": 2000, "operationcount": 6000, "seed": 1})
    inserts, deletes, starts = ([key for name, key in asked if name == each] for each in ("INSERT", "DELETE", "SCAN"))
    assert [len(each) / 6000 for each in (starts, deletes)] == pytest.approx([scans, (1 - scans) / 2], abs=0.02)
    assert inserts == sorted(inserts) and deletes == sorted(deletes) and deletes[0] == "-" * 16
    assert (
        set(starts) == {deletes[0]} if name == "queue" else sum(key >= inserts[0] for key in starts) > len(starts) / 2
    )


def test_the_client_needs_under_a_byte_for_each_record(tmp_path):
    records = 80_000_000
    with_a_gap = Ledger(records).after([Ledger(records + 2), Ledger(records + 5)])
    given = TURNOVER | {"db": "testbed.StandIn$Nothing", "recordcount": records, "operationcount": 20_000}
    done = java(tmp_path, "Ycsb", given | {"readproportion": 1}, with_a_gap, f"-Xmx{records // 1000}k")
    assert sum(returns(done).values()) == 20_000 and (tmp_path / "after").exists(), done.stderr
