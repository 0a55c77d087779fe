"""`load --then-run`: its phases, its study's conditions, and taking turns on a small disk."""

import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from bed import REPOSITORY
from plans import HOST, planned, then_run_planner
from ycsb_testbed.hosts.inventory import read_inventory
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.planning.estimates import peak_disk
from ycsb_testbed.planning.plan import Planner
from ycsb_testbed.planning.request import MemoryLimit, Options, RunRequest
from ycsb_testbed.planning.rerun import plan_again
from ycsb_testbed.planning.runs import plan_runs
from ycsb_testbed.running.room import fit_to_disk

SYMAS = "symas-2013-08"
GB = 10**9


def on_disk(planner, free_bytes, **held):
    need = peak_disk(planner.manifest.phases, held)
    check = SimpleNamespace(host=HOST, held=held, survey={"free_bytes": free_bytes}, disk_need=need)
    return fit_to_disk(planner, [check])


def ids(planner):
    return [phase.id for phase in planner.manifest.phases]


@pytest.mark.parametrize("systems", [("lmdb", "leveldb"), ("hyperdex-lmdb", "hyperdex-hyperleveldb")])
def test_the_two_laptops_measure_the_studys_experiment_on_its_disk(systems):
    study = read_inventory(REPOSITORY / "inventory/two-laptops")[0].defaults.study
    planner = then_run_planner(100_000_000, 1_000_000, study, systems)
    assert f"database of {systems[0]} will be removed" in on_disk(planner, 490 * GB)
    assert peak_disk(planner.manifest.phases, {}) < 490 * GB
    original = planned(SYMAS, ["100m-4k"], miniature=False, systems=systems)
    removal = {"discard", "displaces"}
    ours, its = ([phase.model_dump(exclude=removal) for phase in each.phases] for each in (planner.manifest, original))
    assert ours == its and planner.manifest.study == original.study
    assert {phase["memory"] for phase in ours} == {8 << 30}


def test_a_scale_divides_all_that_was_typed_and_later_runs_keep_to_it():
    typed = {"memory": MemoryLimit.parse("8G"), "settings": {"write_buffer": "128M"}}
    planner = then_run_planner(10**7, 10**6, systems=["leveldb"], scale=32, **typed)
    later = Planner(planner.manifest, Options())
    plan_runs(later, RunRequest(later.options, 1000), lambda load: {})
    phases = planner.manifest.phases
    assert [phase.operations for phase in phases] == [312_500, 31_250, 1000]
    assert {(p.records, p.memory, p.engine["write_buffer"], p.is_true_to_scale) for p in phases} == {
        (312_500, 256 << 20, 4 << 20, True)
    }


@pytest.mark.parametrize(("records", "run"), [(10**8, {"operations": 2000}), (1000, {}), (10**8, {"duration_s": 60})])
def test_other_counts_have_the_conditions_and_no_published_figures(records, run):
    planner = then_run_planner(records, study=SYMAS, **{"operations": 10**6} | run)
    load = planner.manifest.phases[0]
    assert (load.memory, load.engine["readahead"], load.settings.read_ahead_kb) == (8 << 30, False, 128)
    assert planner.manifest.study is None and load.experiment is None
    assert "will not hold it against the published figures" in planner.news[0]


def test_what_departs_from_the_study_is_recorded_and_a_rerun_adds_to_it():
    inventory = {"read_iops": "50", "read_ahead_kb": "0", "port": "7000"}
    options = {"memory": MemoryLimit.parse("2G"), "settings": {"lmdb.readahead": "true"}}
    manifest = then_run_planner(10**7, 10**6, SYMAS, inventory=inventory, restore=True, **options).manifest
    assert manifest.phases[0].experiment == "10m-4k" and manifest.phases[0].engine["readahead"]
    assert manifest.study["changed"] == ["lmdb.readahead=true", "memory=2G", "--restore"]
    assert manifest.study["set_by_inventory"] == ["read_iops=50"]
    again = Planner(manifest.model_copy(update={"phases": []}), Options(properties={"threadcount": "9"}))
    plan_again(again, manifest)
    assert again.manifest.study["changed"] == [*manifest.study["changed"], "threadcount=9"]


def test_two_experiments_with_the_same_counts_are_not_guessed_between():
    with pytest.raises(Refusal, match="100m-4k-long and 100m-1k"):
        then_run_planner(10**8, 10**7, "symas-2013-09")


def test_a_later_run_keeps_the_conditions_but_is_no_part_of_the_study():
    manifest = then_run_planner(10**7, 10**6, SYMAS).manifest
    plan_runs(Planner(manifest, Options()), RunRequest(Options(), 500), lambda _: {})
    later = manifest.phases[-2]
    assert (later.memory, later.engine["readahead"], later.experiment, later.turn) == (8 << 30, False, None, 2)
    other_files = Options(settings={"write_buffer": "1M"})
    with pytest.raises(Refusal, match="shapes the stored files"):
        plan_runs(Planner(manifest, other_files), RunRequest(other_files, 500), lambda _: {})


@pytest.mark.parametrize(
    ("options", "turns", "repeats"),
    [({}, [1, 2], [1, 1]), ({"restore": True}, [1, 1], [1, 2]), ({"files": [Path("workloadc")]}, [1, 1], [1, 2])],
)
def test_repeats_are_pooled_as_those_of_run_are(options, turns, repeats):
    manifest = then_run_planner(1000, None, duration_s=30, repeats=2, **options).manifest
    assert [phase.system for phase in manifest.phases] == ["lmdb", "leveldb"] * 2 + ["leveldb", "lmdb"]
    runs = manifest.runs_on("001-lmdb-load")
    assert ([run.turn for run in runs], [run.repeat for run in runs]) == (turns, repeats)
    assert {run.time_limit_s for run in runs} == {30}


def test_databases_that_fit_are_all_kept():
    planner = then_run_planner(10**6, 1000)
    assert on_disk(planner, 100 * GB) is None
    assert ids(planner) == ["001-lmdb-load", "002-leveldb-load", "003-lmdb-run", "004-leveldb-run"]
    assert not any(phase.displaces or phase.discard for phase in planner.manifest.phases)


def test_turns_keep_each_run_with_its_load_and_its_secrets():
    planner = then_run_planner(10**7, 1000, systems=["lmdb", "leveldb", "rocksdb"], properties={"db.password": "x-1"})
    assert "databases of lmdb and leveldb will each be removed" in on_disk(planner, 60 * GB)
    phases = planner.manifest.phases
    assert ids(planner)[:3] == ["001-lmdb-load", "002-lmdb-run", "003-leveldb-load"]
    assert [phase.load for phase in phases[1::2]] == ids(planner)[::2]
    assert [phase.displaces for phase in phases[::2]] == ["", "lmdb", "leveldb"]
    assert planner.secrets == {phase.id: {"db.password": "x-1"} for phase in phases}

    phases[1].discard = phases[3].discard = True  # as when the plan is over
    again = Planner(planner.manifest.model_copy(update={"phases": []}), planner.options)
    plan_again(again, planner.manifest)
    assert on_disk(again, 500 * GB) is None
    assert not any(phase.displaces or phase.discard for phase in again.manifest.phases)


def test_the_system_whose_earlier_database_fills_the_disk_goes_first():
    planner = then_run_planner(10**7, 1000)
    assert "that of lmdb will be kept" in on_disk(planner, 20 * GB, leveldb=40 * GB)
    assert [(phase.system, phase.displaces) for phase in planner.manifest.phases[::2]] == [
        ("leveldb", ""),
        ("lmdb", "leveldb"),
    ]


@pytest.mark.parametrize(
    ("goals", "commands"),
    [
        ("load-1m run-10k", ["load 1m --then-run 10k"]),
        ("load-1m", ["load 1m"]),
        ("run-10k", ["run 10k"]),
        ("run-10k load-1m", ["run 10k", "load 1m"]),
        ("load-1m status run-1k", ["load 1m", "status", "run 1k"]),
        ("load-1 run-1k run-2k load-10 run-30s", ["load 1 --then-run 1k", "run 2k", "load 10 --then-run 30s"]),
    ],
)
def test_make_joins_a_load_and_the_run_after_it(goals, commands):
    make = ["make", "-s", "-f", REPOSITORY / "src/ycsb_testbed/aliases.mk", "TESTBED=echo", "ARGS=", *goals.split()]
    assert subprocess.check_output(make, text=True).splitlines() == commands
