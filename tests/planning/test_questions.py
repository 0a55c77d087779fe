"""Capacity searches, crashes and levels of durability, as they are planned."""

import json

import pytest

from plans import HOST, planned
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.systems import describe, locate, shipped_names
from ycsb_testbed.planning import capacity, contents
from ycsb_testbed.planning.capacity_search import StepOutcome
from ycsb_testbed.planning.durability import promise_of
from ycsb_testbed.planning.job_spec import JobPlan
from ycsb_testbed.planning.rerun import phases_to_repeat
from ycsb_testbed.planning.uneven_settings import uneven_settings


@pytest.fixture
def plan(tmp_path):
    def plan(*phases, systems=("lmdb",), **options):
        study = {"experiments": [{"name": "e", "phases": [{"load": "1k"}, *phases]}]}
        (tmp_path / "study.yml").write_text(json.dumps(study))
        return planned(tmp_path / "study.yml", miniature=False, systems=systems, **options)

    return plan


def test_a_search_leaves_only_its_steps_and_the_last_discards_the_load(plan):
    manifest = plan({"capacity": "READ.p99=2ms, update.p90=1s", "step": "4s"})
    search, outcomes = manifest.phases[-1], []
    while search in manifest.phases:
        assert not any(phase.discard for phase in manifest.phases[:-1])
        step = capacity.step_of(capacity.advance(manifest, search, outcomes))
        misses = ["slow"] * ((step.target_ops_s or 0) > 600)
        outcomes.append(StepOutcome(step=step, achieved_ops_s=1000, misses=misses, has_spare_cpu=False))
    steps = manifest.phases[1:]
    assert [step.id for step in steps] == [f"002-lmdb-run-{number + 1}" for number in range(len(steps))]
    assert [step.time_limit_s for step in steps] == [6] * (len(steps) - 1) + [14]
    assert all(step.restores for step in steps) and steps[-1].discard
    _, again = phases_to_repeat(manifest, ["lmdb"])
    assert again.is_search and again.discard and again.called == search.called


def test_steps_that_only_read_need_no_copy(plan):
    assert not plan({"capacity": "READ.p99=2ms", "workload": "workloadc"}).phases[-1].restores


def test_each_system_crashes_at_the_same_moments(plan):
    manifest = plan({"crash": "power", "times": 4, "within": "10s"}, systems=("lmdb", "leveldb"))
    specs = [JobPlan(manifest, phase, HOST).order("r", {})["spec"] for phase in manifest.phases if phase.crash]
    moments = [spec["crash"]["at_s"] for spec in specs]
    assert moments[:4] == moments[4:] and len(set(moments)) == 4 and all(2 <= at_s <= 10 for at_s in moments)
    assert all(spec["own_disk_bytes"] and spec["home"] == spec["copy_of"] + ".copy" for spec in specs)


@pytest.mark.parametrize(
    ("phase", "properties", "cause"),
    [
        ({"capacity": "SCAN.p99=2ms"}, {}, "the workload has no SCAN"),
        ({"capacity": "READ.p99.999999=2ms", "step": "1s"}, {}, "too short for READ p99.999999"),
        ({"capacity": "READ.p99=2"}, {}, "line 1.*not a limit"),
        ({"capacity": "READ.p99=2ms", "run": "1k"}, {}, "`capacity: LIMIT` with `step`"),
        ({"run": "1k", "times": 2}, {}, "`crash: KIND` with `times`"),
        ({"crash": "kill", "within": "1h"}, {}, "within"),
        ({"crash": "kill", "workload": "workloadc"}, {}, "only reads"),
        ({"crash": "kill"}, {"dataintegrity": "true"}, "a lost one would not show"),
        ({"crash": "kill"}, {"fieldlength": "4"}, "too alike"),
        ({"run": "1k", "settings": {"check_contents": "false"}}, {}, "the load had check_contents=true"),
    ],
)
def test_what_could_give_no_answer_is_refused(plan, phase, properties, cause):
    with pytest.raises(Refusal, match=cause):
        plan(phase, properties=properties)


def test_a_server_that_somebody_else_runs_is_never_crashed(plan):
    with pytest.raises(Refusal, match="cannot crash it"):
        plan({"crash": "kill"}, systems=("external-redis",), settings={"server": "127.0.0.1:1"})


@pytest.mark.parametrize("level", ["flush", "kill"])
def test_one_setting_gives_every_system_the_same_level_without_a_warning(plan, level):
    systems = ("lmdb", "leveldb", "sqlite", "redis", "postgresql")
    manifest = plan(systems=systems, settings={"durability": level})
    assert {promise_of(manifest, phase) for phase in manifest.phases} == {level}
    assert not [said for said in uneven_settings(manifest, manifest.phases) if "sync" in said or "Durab" in said]


def test_unlike_promises_are_warned_of(plan):
    manifest = plan(systems=("lmdb", "postgresql"))
    warning = "Durability differs. Survives a kill: LMDB (kvnode). May lose writes in a kill: PostgreSQL."
    assert any(said.startswith(warning) for said in uneven_settings(manifest, manifest.phases))


@pytest.mark.parametrize(
    ("system", "settings", "cause"),
    [
        ("mvstore", {}, "mvstore has no such level. It has only neither"),
        ("lmdb", {"sync": "false"}, "contradicts sync=false"),
        ("rocksdb", {"option.manual_wal_flush": "true"}, "cannot promise that beside option.manual_wal_flush"),
    ],
)
def test_a_level_that_a_system_cannot_keep_is_refused(plan, system, settings, cause):
    with pytest.raises(Refusal, match=cause):
        plan(systems=(system,), settings=settings | {"durability": "flush"})


def test_an_option_that_may_change_the_promise_makes_it_unknown(plan):
    manifest = plan(systems=("postgresql",), settings={"option.fsync": "off", "option.synchronous_commit": "off"})
    assert promise_of(manifest, manifest.phases[0]) is None


def test_every_shipped_system_that_the_test_bed_runs_states_a_promise():
    silent = [name for name in shipped_names() if not describe(locate(name)).durability.levels]
    assert silent == ["external", "external-jdbc", "external-redis"]


@pytest.mark.parametrize(
    ("properties", "is_checked"),
    [
        ({"fieldlength": "16"}, True),
        ({"fieldlength": "15"}, False),
        ({"fieldlength": "31", "compressibility": "2"}, True),
        ({"fieldlength": "30", "compressibility": "2"}, False),
        ({"dataintegrity": "true"}, False),
    ],
)
def test_which_values_can_be_checked(plan, properties, is_checked):
    manifest = plan({"run": "1k"}, properties=properties)
    assert (contents.why_unchecked(manifest.phases[1]) is None) == is_checked
    assert bool(JobPlan(manifest, manifest.phases[1], HOST).order("r", {})["spec"]["verify_writes"]) == is_checked


def test_the_durability_study_has_one_load_for_each_system():
    manifest = planned("durability", miniature=False)
    assert sum(phase.creates_database for phase in manifest.phases) == 2
    crashes = {(promise_of(manifest, phase), phase.crash.kind) for phase in manifest.phases if phase.crash}
    assert crashes == {(level, kind) for level in ("flush", "kill") for kind in ("kill", "power")}
