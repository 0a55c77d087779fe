"""How `disk_model` is planned, provided and judged. No device is made."""

import json
from pathlib import Path

import pytest

from saved_results import LEVELDB_LOAD, LMDB_LOAD, Saved, findings
from ycsb_testbed.analysis.render.summary import as_csv, as_markdown
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.collect.conditions.disk_model import TIMEKEEPING, DiskModel
from ycsb_testbed.hosts import provisioning
from ycsb_testbed.hosts.inventory import Host
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest, PlannedHost
from ycsb_testbed.model.settings import Settings, general_settings
from ycsb_testbed.planning.job_spec import JobPlan
from ycsb_testbed.planning.plan import Planner
from ycsb_testbed.planning.request import Options
from ycsb_testbed.planning.study import read_study
from ycsb_testbed.planning.study_plan import plan_study
from ycsb_testbed.planning.variants import choose_systems

HDD = Settings(disk_model="hdd")


def test_the_setting_has_one_model_and_brings_a_disk_of_its_own():
    assert general_settings({"disk_model": "hdd", "own_disk": "false"}).own_disk
    assert HDD.read_ahead_kb == 128 and Settings(disk_model="hdd", read_ahead_kb=0).read_ahead_kb == 0
    assert general_settings({"disk_model": "none"}) == Settings()
    with pytest.raises(Refusal, match="disk_model=ssd: it must be 'hdd'"):
        general_settings({"disk_model": "ssd"})


def test_a_scaled_study_is_spread_by_its_scale_and_other_jobs_go_without():
    host = PlannedHost(name="h", holds_data=True, is_client=True, address="127.0.0.1", cache="/c", workdir="/w")
    systems, given = choose_systems(["lmdb"], {}), {"disk_model": "hdd"}
    manifest = Manifest(id="x", created="", testbed_version="", hosts=[host], systems=systems, given_settings=given)
    plan_study(Planner(manifest, Options(settings=given)), read_study("symas-2013-08"), ["100m-4k"], 200, 1)
    load, run = (JobPlan(manifest, phase, host).order(Path(), {})["spec"] for phase in manifest.phases)
    assert [DiskModel().asked(spec).spread for spec in (load, run)] == [200, 200]
    assert DiskModel().asked(load["trial"]["spec"]) is None
    assert DiskModel().asked({"settings": {"own_disk": True}}) is None  # as an older release wrote it


def test_only_a_data_node_that_is_to_have_it_is_provided_for_it():
    def needs(holds_data, settings):
        return provisioning.needs(Host("h", holds_data, True, {}), "/c", choose_systems(["lmdb"], {}), None, settings)

    with_it, without, client = needs(True, [Settings(), HDD]), needs(True, [Settings()]), needs(False, [HDD])
    assert "libfuse3-dev" in with_it["packages"] and list(with_it["programs"]) == ["diskmodel"]
    assert with_it["stamp"]["key"] != without["stamp"]["key"]
    for other in (without, client):
        assert "libfuse3-dev" not in other["packages"] and not other["programs"]


def on_the_model(folder, late_s):
    """LMDB's load, as if the model had been late for so long before, during and after it."""
    saved = Saved(folder / "results")
    saved.keep(LMDB_LOAD, LEVELDB_LOAD)
    saved.manifest.phase(LMDB_LOAD).settings = HDD
    marks = json.loads(saved.file(LMDB_LOAD, "record.json").read_text())["marks"]
    times = [marks["start"]["time"] - 60, marks["start"]["time"], marks["end"]["time"], marks["settled"]["time"]]
    totals = [sum(late_s[:count]) for count in range(4)]
    rows = "".join(f"{time},1,1,{total}\n" for time, total in zip(times, totals, strict=True))
    saved.file(LMDB_LOAD, TIMEKEEPING).write_text(f"time,requests,busy_s,late_s\n{rows}")
    return saved


@pytest.mark.parametrize(
    ("late_s", "verdict"),
    [((0, 0.05, 0), "valid"), ((30, 0, 0), "valid"), ((0, 0.9, 0), "suspect"), ((0, 0, 3), "suspect")],
)
def test_lateness_counts_only_while_the_figures_are_taken(tmp_path, late_s, verdict):
    phase = open_results(on_the_model(tmp_path, late_s).save()).measurements[0].summary
    assert phase.verdict == verdict
    assert ("disk-model-late" in findings(phase)) == (verdict == "suspect")


@pytest.mark.parametrize("text", ["", "time,requests,busy_s,late_s\n", "time,late_s\nsoon,never\n"])
def test_unknown_timekeeping_is_suspect(tmp_path, text):
    saved = on_the_model(tmp_path, (0, 0, 0))
    saved.file(LMDB_LOAD, TIMEKEEPING).write_text(text)
    phase = open_results(saved.save()).measurements[0].summary
    assert phase.verdict == "suspect" and phase.findings[0].code == "disk-model-unchecked"


def test_it_is_named_with_its_figures_and_never_pooled_with_a_real_disk(tmp_path):
    results = open_results(on_the_model(tmp_path, (0, 0, 0)).save())
    marked = "Load of 20,000 records, on a modelled hard disk"
    assert [group.title for group in results.groups] == [marked, "Load of 20,000 records"]
    assert marked in as_markdown(results) and marked in as_csv(results)
    assert [phase["disk_model"] for phase in results.summary()["phases"]] == ["hdd", None]
