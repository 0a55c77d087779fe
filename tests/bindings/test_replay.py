"""The real YCSB replays a trace on a real kvnode, whose records are then held against the trace."""

import json
import random
import re

import pytest

from native import QUICK_JVM, bindings, connect, kvnode, run
from ycsb_testbed.ycsb.trace_files import write_trace
from ycsb_testbed.ycsb.trace_rows import Action, Row
from ycsb_testbed.ycsb.workload import dump_properties

pytestmark = pytest.mark.slow


def test_threads_that_race_on_few_keys_leave_what_the_trace_does(tmp_path):
    chance = random.Random(1)
    keys = [f'k"\\ {number}' for number in range(30)]
    rows = [Row(Action.READ, key, 50) for key in keys[:10]]
    rows += [Row(Action.WRITE, key, 20) for key in keys[10:]]
    rows += [Row(chance.choice(list(Action)), chance.choice(keys), chance.randint(1, 300)) for _ in range(9000)]
    summary = write_trace(lambda: rows, tmp_path / "trace", "trace")
    replayed, expected = rows + rows[:4000], dict.fromkeys(keys[:10], 50)
    for action, key, size in replayed:
        if action == Action.WRITE:
            expected[key] = size
        elif action == Action.DELETE:
            expected.pop(key, None)

    with kvnode("lmdb", tmp_path / "data") as server, connect(server) as client:
        given = {
            **{"db": "testbed.RespClient", "resp.host": "127.0.0.1", "resp.port": server.port, "threadcount": 8},
            **{"workload": "testbed.CheckedWorkload", "fieldcount": 1, "fieldlengthdistribution": "uniform"},
            **{"trace.folder": "trace", "payload.file": "payload", "contents.sealed": "true"},
            **{"recordcount": summary.loaded_records, "operationcount": summary.loaded_records},
        }

        def java(main, flag="-t", **more):
            (tmp_path / "given").write_text(dump_properties({k: str(v) for k, v in (given | more).items()}))
            start = ["java", *QUICK_JVM, "-cp", f"{bindings(None)}/lib/*", f"testbed.{main}"]
            return run(*start, "-P", "given", flag, cwd=tmp_path, input="").stdout

        assert "[INSERT], Return=OK, 10\n" in java("Ycsb", "-load")
        journal = {"contents.journal": "journal", "verify.load": "false"}
        printed = java("Ycsb", operationcount=len(replayed), **journal)
        assert set(re.findall(r"Return=(\w+)", printed)) == {"OK"}
        found = client("RANGE", "a", "100")
        assert {key.decode(): len(record[1]) for key, record in zip(found[::2], found[1::2], strict=True)} == expected
        assert json.loads((tmp_path / "payload").read_text()) == {
            "written_bytes": sum(row.size for row in replayed if row.action == Action.WRITE),
            "grown_bytes": sum(expected.values()) - 500,
        }
        assert json.loads(java("Verify", **journal))["first_bad"] is None
        client("DEL", min(expected))
        client("INSERT", min(set(keys) - set(expected)), "field0", "x")
        faults = json.loads(java("Verify", **journal))
        assert (faults["missing"], faults["undeleted"], faults["stale"]) == (1, 1, 0) and faults["first_bad"] in keys
