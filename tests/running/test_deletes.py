import signal

import pytest

from bed import believed, state_of, until
from known_server import LAG, described
from native import connect, redis

SMALL = ("-p", "fieldlength=100", "-p", "insertorder=hashed")
SHARES = {"read": 0.3, "update": 0.1, "insert": 0.3, "delete": 0.2, "missingread": 0.1}
CHURN = [word for name, share in SHARES.items() for word in ("-p", f"{name}proportion={share}")]


def growth(phase):
    counts = {name: latency["count"] for name, latency in phase["latency"].items()}
    return counts["INSERT"] - counts.get("DELETE", 0)


def entries(phase):
    """As LMDB counts them, which the test-bed's own count must match."""
    assert phase["payload_stored_bytes"] == 100 * phase["mdb_stat"]["databases"]["Main DB"]["entries"]
    return phase["mdb_stat"]["databases"]["Main DB"]["entries"]


def codes(phase):
    return {finding["code"] for finding in phase["findings"]}


def test_runs_continue_one_another_even_after_one_is_stopped(bed, cache):
    bed.run("load", "1k", *SMALL, "--then-run", "3k", *CHURN)
    stopped = bed.start("run", "1m", "-p", "target=1000")
    until(lambda: state_of(cache, "localhost")["done"])
    stopped.send_signal(signal.SIGINT)
    bed.finish(stopped, 1)
    bed.run("run", "2k", "--set", "embedded=true")
    _, first, _, again = bed.phases()
    assert believed(first) and first["failed"] == 0 and entries(first) == 1000 + growth(first)
    assert again["verdict"] == "suspect" and again["failed"] == 0 and "census-taken" in codes(again)
    assert entries(again) > entries(first) + growth(again)


@pytest.mark.thorough
def test_copies_capacity_and_crashes_begin_from_what_the_database_holds(bed):
    bed.run("load", "2k", *SMALL, *CHURN)
    bed.run("run", "2k", "--restore", "--repeats", 2, "--set", "warm_client=true", "--set", "warmup=auto")
    bed.run("run", "2k")
    bed.run("run", "2k", "-P", "workloadd", "--set", "warm_client=true", "--set", "warmup=auto")
    _, *copies, first, second = bed.phases()
    assert all(believed(run) and entries(run) == 2000 + growth(run) for run in [*copies, first])
    assert believed(second) and entries(second) == entries(first) + growth(second)
    bed.run("crash", "--within", "1s")
    bed.run("crash", "--within", "1s", "--set", "embedded=true")
    assert [(each["lost"], each["corrupt"]) for each in bed.summary()["crashes"]] == [(0, 0)] * 2
    bed.run("capacity", "--limit", "DELETE.p99=1s", "--step", "3s")
    assert bed.summary()["capacity"][0]["held_ops_s"] and not any(phase["failed"] for phase in bed.phases())


@pytest.mark.thorough
def test_a_deleted_record_that_returns_after_a_crash_is_a_loss(bed):
    bed.run("load", "5k", "--systems", described(bed.folder), *SMALL, "--threads", 1)
    only = ("-p", "readproportion=0", "-p", "updateproportion=0", "-p", "deleteproportion=1", "-p", "target=1000")
    bed.run("crash", "--within", "2s", *only, "--set", "fault=lags")
    (crash,) = bed.summary()["crashes"]
    assert crash["lost"] in (LAG - 1, LAG) and crash["corrupt"] == 0  # the last may have been in flight


@pytest.mark.thorough
def test_redis_and_postgresql(bed):
    bed.run("load", "1k", "--systems", "redis,postgresql", *SMALL, *CHURN, "--then-run", "2k")
    bed.run("run", "2k", "--set", "warm_client=true")
    assert all(believed(phase) and "DELETE" in phase["latency"] for phase in bed.phases() if phase["phase"] == "run")


@pytest.mark.thorough
def test_a_running_server_keeps_what_is_not_the_test_beds(bed):
    with redis(bed.folder) as server, connect(server) as client:
        client("SET", "theirs", "1")
        bed.run("load", "1k", "--systems", "external-redis", "--set", f"server=127.0.0.1:{server.port}", *SMALL, *CHURN)
        bed.run("run", "2k", "--repeats", 2)
        runs = bed.phases()[1:]
        assert all(map(believed, runs)) and client("DBSIZE") == 1001 + sum(map(growth, runs))


@pytest.mark.thorough
def test_inserts_go_on_after_those_of_a_release_that_kept_no_ledger(bed):
    bed.run("load", "1k", *SMALL)
    bed.run("run", "2k", "-P", "workloadd")
    (bed.folder / "the data/lmdb/.ycsb-testbed.keys").unlink()
    bed.run("run", "2k", "-P", "workloadd")
    _, first, second = bed.phases()
    assert believed(second) and entries(second) == 1000 + growth(first) + growth(second)


@pytest.mark.thorough
def test_two_clients(remote, lab):
    lab.inventory(remote.inventory, clients=("client", "second"))
    remote.run("load", "1k", "--systems", "lmdb", *SMALL, *CHURN)
    remote.run("run", "3k", "-P", "workloadd")
    remote.run("run", "3k", "--repeats", 2)
    runs = remote.phases()[1:]
    assert not any(run["verdict"] == "invalid" for run in runs) and entries(runs[-1]) == 1000 + sum(map(growth, runs))
    remote.run("crash", "--within", "1s")
    assert [(each["lost"], each["corrupt"]) for each in remote.summary()["crashes"]] == [(0, 0)]
