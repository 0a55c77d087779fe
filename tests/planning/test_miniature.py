import re

import pytest

from plans import planned, rough_duration_s
from ycsb_testbed import ASSETS
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest
from ycsb_testbed.planning.study import read_study

SHIPPED = sorted(path.stem for path in (ASSETS / "workloads").glob("*.yml"))
AUGUST = "symas-2013-08"


def engine_of(system, scale, **options):
    return planned(AUGUST, ["10m-4k"], scale, miniature=False, systems=[system], **options).phases[0].engine


@pytest.mark.parametrize("name", SHIPPED)
def test_each_shipped_miniature_keeps_the_regime_and_is_planned_for_25_minutes(name):
    manifest = planned(name)
    small, whole = manifest.phases, planned(name, miniature=False).phases
    for phase, original in zip(small, whole, strict=True):
        assert phase.records == original.records // phase.scale
        assert phase.memory == (original.memory and original.memory // phase.scale)
    for experiment in read_study(name).experiments:
        phases = [phase for phase in small if phase.experiment == experiment.name]
        assert {phase.settings.disk_model for phase in phases} == {"hdd" if "hard disk" in experiment.disk else None}
        assert rough_duration_s(manifest, phases) < 25 * 60


def test_scale_alone_takes_nothing_from_the_miniature():
    run = planned("symas-2013-09", ["100m-1k"], 100, miniature=False).phases[1]
    assert (run.scale, run.operations, run.settings.disk_model) == (100, 100_000, None)


def test_the_command_line_beats_the_miniature():
    run = planned(AUGUST, ["100m-4k"], 100, settings={"settle_timeout_s": "7"}).phases[1]
    assert (run.records, run.settings.disk_model, run.settings.settle_timeout_s) == (10**6, "hdd", 7)


@pytest.mark.parametrize(
    ("scale", "miniature", "buffer"), [(None, True, 2 << 20), (16, True, 4 << 20), (128, False, 1 << 19)]
)
def test_only_a_miniature_holds_the_write_buffer_up(scale, miniature, buffer):
    phases = planned(AUGUST, ["100m-4k"], scale, miniature, ["leveldb"]).phases
    assert {phase.engine["write_buffer"] for phase in phases} == {buffer}


def test_a_study_without_a_miniature_is_refused(tmp_path):
    (tmp_path / "s.yml").write_text("experiments: [{name: plain, phases: [load: 10k]}]")
    with pytest.raises(Refusal, match=r"plain has no miniature.*--scale"):
        planned(tmp_path / "s.yml")


@pytest.mark.parametrize("system", ["rocksdb", "hyperdex-hyperleveldb"])
def test_a_floor_is_refused_with_the_largest_scale_that_works(system):
    def plan(scale):
        return planned(AUGUST, ["100m-4k"], scale, systems=["lmdb", system])

    with pytest.raises(Refusal, match=f"{system}: .* under its floor") as refused:
        plan(None)
    scale = int(re.search(r"--miniature --scale (\d+)", str(refused.value))[1])
    assert plan(scale).scale == scale
    with pytest.raises(Refusal, match="under its floor"):
        plan(scale + 1)


def test_no_scale_is_offered_where_none_would_do():
    with pytest.raises(Refusal, match="under its floor") as refused:
        planned(AUGUST, ["10m-4k"], systems=["redis"])
    assert not re.search(r"--scale \d", str(refused.value))


def test_each_phase_keeps_its_scale_and_an_older_one_has_the_manifests():
    stored = planned(AUGUST).model_dump(mode="json")
    assert {phase.scale for phase in Manifest.model_validate(stored).phases} == {32, 225}
    for phase in stored["phases"]:
        del phase["scale"]
    assert {phase.scale for phase in Manifest.model_validate(stored | {"scale": 7}).phases} == {7}


@pytest.mark.parametrize("scale", [2, 8, 15])
def test_leveldbs_tables_keep_their_size_and_their_cache_its_share_of_them(scale):
    engine = engine_of("leveldb", scale)
    assert (engine["max_open_files"] - 10) * scale == pytest.approx(990, rel=0.01) and "file_size" not in engine


def test_the_warm_up_is_that_of_the_full_size_scaled():
    whole, small = (planned(AUGUST, ["10m-4k"], scale, miniature=False).phases[1] for scale in (1, 32))
    assert small.warmup_reads == whole.warmup_reads // 32 > 0


@pytest.mark.parametrize(("experiment", "more"), [("100m-1k", 17_222), ("500m-32b", 2 * (8 << 30) // 225 // 4096)])
def test_a_run_that_is_cut_short_warms_up_to_its_middle_or_until_the_cache_has_turned_over(experiment, more):
    whole, small = (planned("symas-2013-09", [experiment], None, each, hard_disk=True).phases[1] for each in (0, 1))
    assert small.warmup_reads == whole.warmup_reads // 225 + more


def test_scaled_defaults_stop_at_the_librarys_floor_and_yield_to_the_user():
    assert engine_of("leveldb", 250)["max_open_files"] == engine_of("hyperleveldb", 250)["max_open_files"] == 74
    assert engine_of("leveldb", 32, settings={"max_open_files": "500"})["max_open_files"] == 500
    rocksdb = engine_of("rocksdb", 32)
    assert (rocksdb["file_size"], rocksdb["level_size"], rocksdb["compaction_debt"]) == (2 << 20, 8 << 20, 2 << 30)


def test_rocksdbs_open_tables_fit_in_a_small_memory():
    load = planned(AUGUST, ["100m-4k"], 120, miniature=False, systems=["rocksdb"]).phases[0]
    assert load.records * 4000 / load.engine["file_size"] * 9000 == pytest.approx(load.memory / 8, rel=0.01)


@pytest.mark.parametrize("system", ["leveldb", "rocksdb", "hyperleveldb", "basho-leveldb"])
def test_at_full_size_files_and_levels_are_left_to_the_engine(system):
    sizes_and_switches = {"write_buffer", "block_cache", "bloom_bits", "compression", "sync"}
    assert engine_of(system, 1).keys() - {"verify_checksums", "layout", "delete_acks"} == sizes_and_switches


def test_a_fork_is_not_given_a_file_size(tmp_path):
    (tmp_path / "fork.yml").write_text("like: leveldb\ntitle: Fork\nprefix_files: [lib/libleveldb.so]\n")
    for system in ("hyperleveldb", "basho-leveldb", str(tmp_path / "fork.yml")):
        assert "file_size" not in engine_of(system, 32)


@pytest.mark.parametrize(
    "slow", [{"hard_disk": True}, {"settings": {"disk_model": "hdd"}}, {"settings": {"read_iops": "60"}}]
)
def test_the_warm_up_on_a_slow_disk_is_short_and_alike(slow):
    runs = planned(AUGUST, ["100m-4k"], miniature=False, **slow).phases[1::2]
    ((reads, timeout_s),) = {(run.warmup_reads, run.settings.warmup_timeout_s) for run in runs}
    assert 60 < reads / 60 < 240 < timeout_s <= 600
