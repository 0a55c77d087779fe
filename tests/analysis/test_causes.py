"""The rules, on made-up seconds. tests/running/test_why.py plants real causes."""

from types import SimpleNamespace
from typing import get_args

import numpy as np
import pandas as pd
import pytest

from saved_results import LEVELDB_LOAD, LMDB_LOAD, V1, Saved, facts, numbers
from ycsb_testbed.analysis.compare.difference import where_it_lies
from ycsb_testbed.analysis.figures.accounts import EngineAccount
from ycsb_testbed.analysis.figures.signals import Signal, Signals
from ycsb_testbed.analysis.figures.symptoms import find_symptoms
from ycsb_testbed.analysis.judge.bottleneck import bottleneck
from ycsb_testbed.analysis.judge.episodes import explained
from ycsb_testbed.analysis.read.engines.events import Events
from ycsb_testbed.analysis.read.spans import Span
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.analysis.wording.comparison import compare
from ycsb_testbed.analysis.wording.say import say
from ycsb_testbed.analysis.wording.why import why
from ycsb_testbed.model.manifest import read_manifest
from ycsb_testbed.model.placement import Placement

SECONDS = 60
CALM = np.full(SECONDS, 1000.0)
IDLE = {"node_cpu": 0.2, "own_cpu": 0.2, "server_cores": 0.2, "client_cores": 0.2, "taken_cpu": 0, "iowait_cores": 0}
PROBED = {"threads_waiting_for_disk": 0, "threads_running": 1, "busiest_thread_cores": 0.1, "io_pressure": 0}


def step(before, after, start=30, end=SECONDS):
    return np.where((start <= np.arange(SECONDS)) & (np.arange(SECONDS) < end), after, before).astype(float)


def symptoms(rates, max_us=CALM, fell_at_s=None):
    return find_symptoms(rates, max_us, CALM / 2, fell_at_s)


def kinds(*arguments, **options):
    return [(each.kind, each.start, each.end) for each in symptoms(*arguments, **options)]


def fake_phase(rates=CALM, link=None, stops=(), pauses=(), readers=(), **signals):
    """Stands for a Measurement, with only what the rules look at."""
    values = dict.fromkeys(get_args(Signal), np.nan) | IDLE | signals
    host = SimpleNamespace(host=SimpleNamespace(name="data"), intact_json=lambda _: [link] if link else None)
    host.record = {"served_from": 99.0}
    return SimpleNamespace(
        signals=Signals({name: np.broadcast_to(np.array(value, float), SECONDS) for name, value in values.items()}),
        phase=read_manifest(V1).phases[0],
        throughput=pd.Series(rates),
        engine_events=[Events(stops=list(stops), slowdowns=[])],
        histograms={"READ": None},
        **{"hosts": [host], "servers": [host], "jvm_pauses": list(pauses), "engine_readers": readers},
        **{"interruptions": [], "placement": Placement(), "has_server": True, "length_s": SECONDS, "began": 100.0},
    )


def test_noise_makes_no_episode():
    random = np.random.default_rng(14)
    for _ in range(10):
        assert symptoms(CALM * random.uniform(0.7, 1.3, SECONDS), CALM * random.uniform(1, 9, SECONDS)) == []


def test_a_stall_takes_in_the_latency_that_it_causes():
    assert kinds(step(1000, 0, end=38), step(1000, 8e6, 38, 39)) == [("stall", 30, 38)]


def test_a_fall_is_no_stall_however_deep_but_may_hold_one():
    rates = step(25_000, 500)
    assert kinds(rates) == [("fall", 30, 60)]
    rates[50:52] = 0
    assert kinds(rates) == [("fall", 30, 60), ("stall", 50, 52)]


def test_a_dip_is_no_fall_and_a_fall_can_end():
    assert kinds(step(1000, 300, end=33)) == []
    assert kinds(step(1000, 300, end=40)) == [("fall", 30, 40)]


def test_a_fall_among_bursts_at_least_halves_the_rate_that_it_names():
    random = np.random.default_rng(17)
    bursts = [np.where(random.random(SECONDS) < 0.45, 50_000.0, 900.0) for _ in range(30)]
    falls = [(rates, each) for rates in bursts for each in symptoms(rates) if each.kind == "fall"]
    assert falls and all(np.median(rates[fall.during]) < np.median(rates[fall.before]) / 2 for rates, fall in falls)


def test_a_gradual_fall():
    assert kinds(np.geomspace(1000, 100, SECONDS), fell_at_s=22) == [("fall", 22, 60)]


def test_a_spike_must_be_both_rare_and_long():
    assert kinds(CALM, step(1000, 200_000, end=31)) == [("spike", 30, 31)]
    assert kinds(CALM, step(1000, 40_000, end=31)) == kinds(CALM, step(100_000, 200_000, end=31)) == []


def test_an_empty_second_at_a_low_rate_is_no_stall():
    assert kinds(np.tile([1.0, 0], SECONDS // 2)) == []


HOG = {"node_cpu": step(0.5, 1), "taken_cpu": step(0, 0.8)}
DISK = {"threads_waiting_for_disk": step(0, 3), "io_pressure": step(0, 0.9)}
ALWAYS_BUSY = {"threads_waiting_for_disk": 4, "disk_busy": 1, "writes_queued": 0}
COMPACTING = {"compacting": step(0, 1)}


@pytest.mark.parametrize(
    ("signals", "cause"),
    [
        ({}, "unknown"),
        (HOG, "cpu-taken"),
        ({"taken_cpu": step(0, 0.5), "node_cpu": step(0.2, 0.7)}, "unknown"),  # there was CPU to spare
        ({"throttled": step(0, 0.9)}, "cpu-taken"),
        (DISK, "disk-wait"),
        (DISK | {"threads_waiting_for_disk": 0}, "unknown"),  # another process waited
        (ALWAYS_BUSY, "unknown"),
        (ALWAYS_BUSY | {"writes_queued": step(0, 1)}, "disk-wait"),
        ({"threads_waiting_for_disk": 4, "read_bytes": step(4e6, 4e5)}, "disk-wait"),
        ({"threads_waiting_for_disk": step(4, 1), "read_bytes": step(4e6, 4e5)}, "unknown"),  # it was asked for less
        (ALWAYS_BUSY | {"memory_limit_hits": step(0, 50)}, "unknown"),
        (DISK | HOG, "unknown"),
        (DISK | {"memory_limit_hits": step(0, 500)}, "memory"),
        (DISK | {"memory_limit_hits": 500}, "disk-wait"),  # it had been at its limit all along
        (DISK | COMPACTING, "compaction"),
        (DISK | {"compacting": 1}, "disk-wait"),
        (COMPACTING, "unknown"),  # it competed for nothing
        (DISK | COMPACTING | {"write_stalled": step(0, 0.9)}, "write-stall"),
        ({"write_stalled": 0.9}, "unknown"),
        ({"write_stalled": step(0.85, 0.99)}, "write-stall"),  # as LevelDB's load on a hard disk
        ({"write_stalled": step(0.6, 0.7)}, "unknown"),
        ({"write_stalled": step(0.98, 1)}, "unknown"),
        ({"iowait_cores": step(0, 1.5)}, "disk-wait"),  # as in an earlier release's results
        ({"readers": ["hyperdex"], "server_cores": step(1, 1.8)}, "compaction"),
        ({"readers": ["hyperdex"], "server_cores": step(1, 0.1)}, "unknown"),
    ],
)
def test_the_cause_of_a_fall(signals, cause):
    rates = step(1000, 100)
    (episode,) = explained(fake_phase(rates, **signals), symptoms(rates))
    assert episode.cause == cause, episode
    assert facts(episode.evidence)["fall"] == {"from_ops_s": 1000, "to_ops_s": 100}
    assert say(episode.evidence).startswith("The rate fell from 1,000 to 100 ops/s: ")


def test_hyperdexs_collector_is_blamed_only_on_a_tick():
    rates = step(1000, 100, start=40)
    phase = fake_phase(rates, readers=["hyperdex"], server_cores=step(1, 1.8, start=40))
    assert [each.cause for each in explained(phase, symptoms(rates))] == ["unknown"]


@pytest.mark.parametrize(
    ("spans", "cause"),
    [
        ({"stops": [Span(30.1, 30.48)]}, "write-stall"),
        ({"pauses": [Span(29.9, 30.3)]}, "client-paused"),
        ({"stops": [Span(30 + n / 10, 30.08 + n / 10) for n in range(10)]}, "unknown"),  # each is too short
        ({"pauses": [Span(20, 20.4)]}, "unknown"),
    ],
)
def test_the_cause_of_a_spike(spans, cause):
    (episode,) = explained(fake_phase(**spans), symptoms(CALM, step(1000, 400_000, end=31)))
    assert episode.cause == cause


def during_the_spike(usual, then):
    return step(usual, then, end=31)


WRITING = {"written_bytes": 9e7, "read_bytes": 2e4, "dirty_bytes": 2e9, "writes_queued": 2}


@pytest.mark.parametrize(
    ("signals", "cause"),
    [
        (WRITING | {"io_pressure": during_the_spike(0.05, 0.4)}, "write-back"),  # as LMDB's load of 10m-4k
        (WRITING | {"io_pressure": during_the_spike(0.05, 0.4), "read_bytes": 5e7}, "disk-wait"),
        (WRITING | {"reads_queued": during_the_spike(0.02, 0.3)}, "write-back"),
        (WRITING | {"io_pressure": during_the_spike(0.05, 0.2)}, "unknown"),  # too little for 400 ms
        (WRITING | {"io_pressure": 0.4}, "unknown"),  # no more than in the calm seconds
        ({"io_pressure": during_the_spike(0.05, 0.4)}, "unknown"),  # another process waited
        (WRITING | {"memory_pressure": during_the_spike(0.02, 0.3)}, "memory"),
    ],
)
def test_the_kernels_counts_explain_a_spike_that_no_sample_saw(signals, cause):
    (episode,) = explained(fake_phase(**PROBED | signals), symptoms(CALM, during_the_spike(1000, 400_000)))
    assert episode.cause == cause and say(episode.evidence).endswith(".")


def gigabit(share, speed=125e6):
    return {"name": "eth0", "sent_bytes": share * 125e6 * SECONDS, "received_bytes": 0, "speed_bytes_s": speed}


FULL = {"node_cpu": 0.97, "own_cpu": 0.95}
ON_DISK = {"threads_waiting_for_disk": 3.5, "disk_busy": 1, "reads_queued": 0, "writes_queued": 0}
BOTH_QUEUED = ON_DISK | {"threads_waiting_for_disk": 0.6, "reads_queued": 0.5, "writes_queued": 1}


@pytest.mark.parametrize(
    ("signals", "resource"),
    [
        ({}, "waiting"),
        (FULL | {"server_cores": 1.7}, "server-cpu"),
        (FULL | {"client_cores": 1.7}, "client-cpu"),
        (FULL | {"client_cores": 1, "server_cores": 0.9}, "shared-cpu"),
        ({"client_cpu": 0.95}, "client-cpu"),
        (FULL | {"client_cpu": 0.95}, "unknown"),
        ({"node_cpu": 0.78}, "unknown"),
        ({"node_cpu": 0.78, "own_cpu": 0.74, "cpu_pressure": 0.65}, "shared-cpu"),
        ({"node_cpu": 0.78, "cpu_pressure": 0.65}, "unknown"),  # the others queued
        ({"node_cpu": 0.72, "write_stalled": 0.54}, "write-stall"),
        ({"node_cpu": 0.72, "write_stalled": 0.15}, "unknown"),
        (ON_DISK | {"write_stalled": 0.54}, "write-stall"),
        (ON_DISK | {"write_stalled": 0.54, "writes_queued": 2}, "disk-write"),
        ({"busiest_thread_cores": 0.98}, "server-cpu"),
        ({"node_cpu": 1, "taken_cpu": 0.8}, "shared-cpu"),
        ({"node_cpu": 1, "taken_cpu": 0.8, "threads_running": 0}, "unknown"),  # it sleeps anyway
        (ON_DISK | {"reads_queued": 3.5, "writes_queued": 40}, "disk-read"),
        (BOTH_QUEUED | {"read_bytes": 6e4, "written_bytes": 5e7}, "disk-write"),
        (BOTH_QUEUED | {"read_bytes": 6e6, "written_bytes": 5e7}, "disk-read"),
        (ON_DISK | {"reads_queued": 0.1, "writes_queued": 2}, "disk-write"),
        (ON_DISK | {"writes_queued": 2, "node_cpu": 1, "taken_cpu": 0.8}, "disk-write"),
        (ON_DISK, "unknown"),
        ({"link": gigabit(0.94)}, "network"),
        ({"link": gigabit(0.2)}, "waiting"),
        ({"link": gigabit(0.2, speed=None)}, "unknown"),
    ],
)
def test_the_bottleneck(signals, resource):
    summary = SimpleNamespace(engine_latency=None, latency={"INSERT": SimpleNamespace(avg_us=400, count=1)})
    found = bottleneck(fake_phase(**PROBED | signals), summary)
    assert found.resource == resource and say(found.evidence).endswith(".")


def test_write_stalls_do_not_limit_a_run_that_waits_for_its_reads():
    latency = {"READ": SimpleNamespace(avg_us=400, count=95), "UPDATE": SimpleNamespace(avg_us=1400, count=5)}
    found = bottleneck(fake_phase(**PROBED, write_stalled=0.9), SimpleNamespace(engine_latency=None, latency=latency))
    assert found.resource == "waiting"


def test_a_read_limit_is_the_bottleneck_although_others_fill_the_cpus_and_write():
    others = {"node_cpu": 0.98, "own_cpu": 0.05, "taken_cpu": 0.86, "writes_queued": 0.09}
    waiting = {"threads_waiting_for_disk": 2.5, "io_pressure": 0.28, "reads_queued": 0.015, "read_bytes": 5e5}
    phase = fake_phase(**PROBED | others | waiting)
    phase.phase.settings.read_iops = 400
    assert bottleneck(phase, SimpleNamespace(engine_latency=None)).resource == "disk-read"


@pytest.mark.parametrize(("inside_us", "resource"), [(90, "disk-write"), (5, "unknown")])
def test_a_busy_disk_is_no_bottleneck_if_the_time_is_spent_outside_the_engine(inside_us, resource):
    inside, outside = ({"READ": SimpleNamespace(avg_us=us, count=1)} for us in (inside_us, 100))
    summary = SimpleNamespace(engine_latency=inside, latency=outside)
    assert bottleneck(fake_phase(**PROBED | ON_DISK | {"writes_queued": 2}), summary).resource == resource


def test_a_clear_difference_is_located_and_an_unclear_one_is_not(tmp_path):
    loads = open_results(V1).groups[0]
    (found,) = where_it_lies(*loads.systems.values(), "LevelDB (kvnode)", 1)
    assert list(why(loads)) == [say(found)]
    assert (found.code, numbers(found, "cost", "name", "fast")) == ("had-more", [["server CPU time", "22 µs"]])
    saved = Saved(tmp_path / "results")
    saved.keep(*saved.repeats([900, 1500], [1000, 1900]))
    assert list(why(open_results(saved.save()).groups[0])) == []


@pytest.mark.parametrize(("its_stall_s", "is_named"), [(0.0, True), (None, False)], ids=["logged", "a fork"])
def test_time_held_back_is_not_set_against_an_engine_that_does_not_log_it(its_stall_s, is_named):
    fast, slow = ([each] for each in open_results(V1).measurements[:2])
    fast[0].summary.engine = EngineAccount(flushes=9, write_stall_s=its_stall_s)
    slow[0].summary.engine = EngineAccount(flushes=9, write_stall_s=slow[0].summary.runtime_s / 2)
    assert (["time stalled or held back"] in numbers(where_it_lies(fast, slow, "B", 1), "cost", "name")) is is_named


def test_compare_locates_a_regression(tmp_path):
    a, b = Saved(tmp_path / "a"), Saved(tmp_path / "b")
    a.keep(LMDB_LOAD)
    b.keep(LEVELDB_LOAD)
    a, b = open_results(a.save()), open_results(b.save())
    (found,) = where_it_lies(a.measurements, b.measurements, "B", 1)
    assert numbers(found, "cost", "name")[0] == ["server CPU time"] and compare(a, b).pairs[0].why[0] == say(found)
    assert compare(a, a).pairs[0].why == []
