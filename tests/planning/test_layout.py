"""How layout=hyperdex is planned."""

from pathlib import Path

import pytest

from plans import HOST, load_planner, planned
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.planning.departures import departures
from ycsb_testbed.planning.job_spec import JobPlan
from ycsb_testbed.planning.plan import Planner
from ycsb_testbed.planning.request import Options, RunRequest
from ycsb_testbed.planning.runs import plan_runs
from ycsb_testbed.planning.uneven_settings import uneven_settings

HYPERDEX = {"layout": "hyperdex"}


def run_on(loaded_with, **options):
    manifest, options = load_planner(settings=loaded_with).manifest, Options(**options)
    plan_runs(Planner(manifest, options), RunRequest(options, 100, restore=True), lambda _: {})
    return manifest


@pytest.mark.parametrize("system", ["lmdb", "leveldb", "rocksdb", "sqlite", "wiredtiger"])
def test_it_reaches_every_kvnode_engine_and_needs_no_trust(system):
    manifest = load_planner(systems=[system], settings=HYPERDEX | {"delete_acks": "true"}).manifest
    (load,) = manifest.phases
    command = JobPlan(manifest, load, HOST).order(Path(), {})["spec"]["start"][0]["command"]
    assert command[-4:] == ["--set", "layout=hyperdex", "--set", "delete_acks=true"]
    assert manifest.title_of(system).endswith(" (kvnode, layout=hyperdex)")
    assert ("--set layout=hyperdex", False) in departures(manifest, system, Options())


def test_a_run_has_its_loads_layout():
    assert run_on(HYPERDEX).phases[1].engine["layout"] == "hyperdex"
    assert "layout" not in run_on({}, settings={"layout": "plain"}).phases[1].engine


@pytest.mark.parametrize(
    ("load", "run", "message"),
    [
        ({}, {"settings": HYPERDEX}, "the load had no layout"),
        (HYPERDEX, {"settings": {"layout": "plain"}}, "the load had layout=hyperdex"),
        (HYPERDEX, {"settings": {"delete_acks": "true"}}, "the load had no delete_acks"),
        (HYPERDEX, {"files": [Path("workloade")]}, "cannot scan with layout=hyperdex"),
        (HYPERDEX, {"files": [Path("walk-forward")], "settings": {"embedded": "true"}}, "cannot scan"),
        ({"layout": "hyperdx"}, {}, "Did you mean hyperdex"),
        ({"delete_acks": "true"}, {}, "needs layout=hyperdex"),
    ],
)
def test_refusals(load, run, message):
    with pytest.raises(Refusal, match=message):
        run_on(load, **run)


def test_a_description_that_would_not_pass_it_on_is_refused(tmp_path):
    (tmp_path / "own.yml").write_text("like: lmdb\ntitle: Own\nstart: [{name: server, serve: [kvnode]}]")
    with pytest.raises(Refusal, match="no per_setting"):
        load_planner(systems=[str(tmp_path / "own.yml")], settings=HYPERDEX)


def test_a_header_that_spills_into_another_page_is_allowed_for():
    (load,) = load_planner(10**8, settings=HYPERDEX, properties={"fieldlength": "4067"}).manifest.phases
    assert load.engine["map_size"] > load.disk_bytes > 10**8 * 2 * 4096


def test_the_disk_has_room_for_the_acks_that_stay():
    def need(**settings):
        return load_planner(10**9, ["leveldb"], settings=settings).manifest.phases[0].disk_bytes / 10**9

    assert need(**HYPERDEX) - 2 * 36 > need(**HYPERDEX, delete_acks="true") > need() + 9


def test_unlike_layouts_are_said():
    manifest = load_planner(systems=["lmdb", "leveldb"], settings={"lmdb.layout": "hyperdex"}).manifest
    (said,) = uneven_settings(manifest, manifest.phases)
    assert "hyperdex on LMDB (kvnode, layout=hyperdex), plain on LevelDB" in said


@pytest.mark.parametrize("study", ["symas-2013-08", "symas-2013-09"])
def test_the_symas_studies_give_it_to_their_stand_ins(study):
    def layouts(**options):
        phases = planned(study, miniature=False, systems=["lmdb", "leveldb", "postgresql"], **options).phases
        return {(each.system, each.engine.get("layout"), each.engine.get("delete_acks")) for each in phases}

    assert layouts() == {("lmdb", "hyperdex", None), ("leveldb", "hyperdex", True), ("postgresql", None, None)}
    assert {each[1:] for each in layouts(settings={"layout": "plain"})} == {(None, None)}
