import signal

import pytest

from bed import state_of, until
from known_server import described
from ycsb_testbed.model.manifest import read_manifest

SERVES_200_A_SECOND = ("--set", "service_ms=5")


@pytest.fixture
def loaded(bed):
    bed.run("load", "100", "--systems", described(bed.folder), "-p", "fieldlength=100", "--set", "verify_count=5")
    return bed


def test_the_rate_of_a_server_with_a_known_service_time_is_found(loaded):
    loaded.run("capacity", "--limit", "read.p50=200ms", "--step", "2s", *SERVES_200_A_SECOND)
    (found,) = loaded.summary()["capacity"]
    assert (found["system"], found["limits"], found["outcome"]) == ("fake", ["READ.p50=200ms"], "found")
    assert 185 <= found["held_ops_s"] <= 210 and found["missed_ops_s"] <= 1.05 * found["held_ops_s"]
    steps = loaded.phases()[1:]
    assert found["steps"] == [step["id"] for step in steps] and all(step["restored"] for step in steps)
    assert max(step["runtime_s"] for step in steps if step["target_ops_s"] == found["held_ops_s"]) >= 11
    assert not read_manifest(loaded.results).in_state("planned")
    assert "READ p50 against rate" in (loaded.results / "report.html").read_text()


@pytest.mark.thorough
def test_no_rate_holds_under_the_service_time_and_a_stopped_search_resumes(loaded, cache):
    searching = loaded.start("capacity", "--limit", "READ.p50=2ms", "--step", "2s", *SERVES_200_A_SECOND)
    until(lambda: state_of(cache, "localhost")["done"])
    searching.send_signal(signal.SIGINT)
    loaded.finish(searching, status=1)
    assert "holds no rate" in loaded.run("resume").stdout
    (found,) = loaded.summary()["capacity"]
    assert found["held_ops_s"] is None and 5000 <= found["best_latency_us"]["READ.p50=2ms"] < 20_000
    assert loaded.phases()[1]["id"] not in found["steps"]


@pytest.mark.thorough
def test_a_step_that_is_too_short_for_a_slow_system_is_refused(loaded):
    done = loaded.run("capacity", "--limit", "READ.p99.9=1s", "--step", "2s", *SERVES_200_A_SECOND, status=2)
    assert "too short for READ p99.9" in done.stderr and "--step" in done.stderr
    assert loaded.summary()["capacity"][0]["held_ops_s"] is None
