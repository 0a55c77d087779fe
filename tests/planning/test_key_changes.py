from pathlib import Path

import javaproperties
import pytest

from plans import HOST, load_planner, planned
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.planning import shape
from ycsb_testbed.planning.job_spec import JobPlan
from ycsb_testbed.planning.plan import Planner
from ycsb_testbed.planning.request import Options, RunRequest
from ycsb_testbed.planning.runs import plan_runs
from ycsb_testbed.planning.workload_check import check_workload

NONE = {"readproportion": "0", "updateproportion": "0"}
DELETES = NONE | {"deleteproportion": "1"}


def run_on(manifest, operations, properties, **more):
    planner = Planner(manifest, Options(properties=properties))
    plan_runs(planner, RunRequest(planner.options, operations, **more), lambda _: {})
    return manifest.phases[-1]


@pytest.mark.parametrize(
    ("operations", "properties", "cause"),
    [
        (1001, DELETES, "delete 1,001 more records than it inserts, and the database will have at most 1,000"),
        (10, {"deleteproportion": "1", "scanproportion": "1", "walk": "forward"}, "cannot go with deletes"),
        (10, DELETES | {"deleteorder": "newest"}, "must be one of: random, oldest"),
        (10, {"deletproportion": "0.1"}, "names no operation.*Did you mean deleteproportion"),
        (10, {"writeproportion": "0.1"}, "names no operation.*There are read, update"),
    ],
)
def test_refusals(operations, properties, cause):
    with pytest.raises(Refusal, match=cause):
        run_on(load_planner().manifest, operations, properties)


def test_a_scan_from_the_first_key_needs_them_in_order():
    with pytest.raises(Refusal, match="needs a load with insertorder=ordered"):
        load_planner(properties={"scanstart": "first", "insertorder": "hashed"})


def test_a_system_that_cannot_delete_is_refused(tmp_path):
    (tmp_path / "keeper.yml").write_text("like: lmdb\ntitle: Keeper\ndeletes: false\n")
    manifest = load_planner(systems=[str(tmp_path / "keeper.yml")]).manifest
    run_on(manifest, 10, {"missingreadproportion": "0.5"})
    with pytest.raises(Refusal, match="keeper: it cannot delete"):
        run_on(manifest, 10, DELETES)


def test_earlier_runs_count_unless_they_ran_on_a_copy():
    manifest = load_planner(properties={"keybytes": "2"}).manifest
    run_on(manifest, 1000, DELETES, restore=True)
    run_on(manifest, 2000, NONE | {"insertproportion": "1"})
    run_on(manifest, 3000, DELETES)
    with pytest.raises(Refusal, match="at most 0"):
        run_on(manifest.model_copy(deep=True), 1, DELETES)
    with pytest.raises(Refusal, match="room for 4,096 keys, not 5,000"):
        run_on(manifest, 2000, NONE | {"insertproportion": "1"})


def test_a_load_that_stored_an_unknown_proportion_can_still_be_run_on():
    manifest = load_planner().manifest
    manifest.phases[0].properties["writeproportion"] = "0.5"
    assert "writeproportion" not in run_on(manifest, 10, {}).properties


def test_a_proportion_of_zero_is_the_same_workload():
    zeros = {"deleteproportion": "0", "missingreadproportion": "0.0"}
    assert run_on(load_planner().manifest, 10, zeros).properties == run_on(load_planner().manifest, 10, {}).properties


@pytest.mark.parametrize(("operation", "apart"), [("insert", "false"), ("delete", "true")])
def test_clients_share_the_records_unless_they_delete(operation, apart):
    manifest = load_planner().manifest
    manifest.hosts = [HOST, second := HOST.model_copy(update={"name": "second", "holds_data": False})]
    run = run_on(manifest, 100, {f"{operation}proportion": "0.5"})
    given = javaproperties.loads(JobPlan(manifest, run, second).order(Path(), {})["files"]["out/ycsb.properties"])
    assert [given[f"keys.{key}"] for key in ("clients", "client", "apart")] == ["2", "1", apart]


@pytest.mark.parametrize("name", ["queue", "time-series"])
def test_the_presets_keep_their_size(name):
    checked = check_workload(Path(name))
    assert checked["outcome"] == "ok", checked["message"]
    assert checked["outlook"]["records_added_per_op"] == 0 < checked["effective_mix"]["delete"]


def test_the_ageing_study_turns_one_database_over_eight_times():
    load, *runs = planned("ageing", systems=["rocksdb"]).phases
    assert all(run.load == load.id and not run.restores for run in runs)
    for operation in ("insert", "delete"):
        assert sum(shape.mix(run.properties)[operation] * run.operations for run in runs) == 8 * load.records
