"""The stored results stand for a miniature, once their manifest says that they are one."""

import json
from types import SimpleNamespace

import pytest

from saved_results import LEVELDB_LOAD, LMDB_LOAD, LMDB_RUN, V1, Saved, command
from ycsb_testbed.analysis.compare.predictions import doubts_about, predictions_of
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.analysis.wording.comparison import compare
from ycsb_testbed.analysis.wording.say import say
from ycsb_testbed.model.manifest import SCALING

SCALE, MEMORY = 50, 64 << 20


def shrunk(folder, **fields):
    saved = Saved(folder)
    for phase in saved.manifest.phases:
        for name, value in ({"scale": SCALE, "scaling": SCALING, "memory": MEMORY} | fields).items():
            setattr(phase, name, value)
        saved.set_runtime(phase.id, 2000)
    return saved


@pytest.fixture
def small(tmp_path):
    return shrunk(tmp_path / "small")


def predicted(saved, phase="run", system="lmdb"):
    found = open_results(saved.save()).summary()["predictions"]
    return {each["figure"]: each for each in found if (each["phase"], each["system"]) == (phase, system)}


def reasons(saved):
    sides = open_results(saved.save()).sides
    return {why.code for side in sides if side.usable for why in doubts_about(side)}


def test_totals_grow_with_the_scale_and_figures_for_each_operation_do_not(small):
    found = predicted(small)
    run = next(phase for phase in open_results(small.folder).phases if phase["id"] == LMDB_RUN)
    expected = {key: run[key] * SCALE for key in ("runtime_s", "server_cpu_s", "write_bytes", "disk_bytes")}
    expected |= {key: run[key] for key in ("goodput_ops_s", "write_amplification")}
    expected |= {f"{name}_avg_us": latency["avg_us"] for name, latency in run["latency"].items()}
    assert {key: each["full_size"] for key, each in found.items()} == pytest.approx(expected)
    assert all(each["range"][0] < each["full_size"] < each["range"][1] for each in found.values())


def test_a_run_that_was_cut_short_stands_for_the_whole_run_but_not_for_its_space(small):
    run = small.manifest.phase(LMDB_RUN)
    run.unscaled_operations = run.operations * SCALE * 4
    found = predicted(small)
    assert found["runtime_s"]["full_size"] == pytest.approx(2 * SCALE * 4) and "disk_bytes" not in found


def test_a_timed_run_predicts_no_totals(small):
    small.limit_time(LMDB_RUN)
    assert predicted(small).keys() == {"goodput_ops_s", "READ_avg_us", "UPDATE_avg_us", "write_amplification"}


def test_the_range_reaches_past_every_repeat(small):
    small.keep(*small.repeats([2000, 8000], []))
    rate = predicted(small, "load")["goodput_ops_s"]
    assert rate["range"][0] < 2500 and rate["full_size"] == 6250 and rate["range"][1] > 10_000


def test_an_invalid_phase_and_a_full_size_predict_nothing(small):
    small.invalidate(LMDB_RUN)
    assert not predicted(small) and predicted(small, system="leveldb")
    assert open_results(V1).summary()["predictions"] == []


@pytest.mark.parametrize(
    ("fields", "code"), [({"scaling": 1}, "old-scaling"), ({"memory": None, "scale": 10**4}, "memory-unscaled")]
)
def test_a_miniature_that_stands_for_nothing_says_why(tmp_path, fields, code):
    saved = shrunk(tmp_path / "small", **fields)
    assert not predicted(saved) and reasons(saved) == {code}
    assert "nothing can be predicted" in command("summary", saved.folder).stdout
    assert "Nothing is predicted" in command("summary", saved.folder, "--all").stdout


def test_an_engine_whose_error_is_unknown_is_not_predicted(small):
    small.manifest.systems["lmdb"].description.role_variables["engine"] = "sqlite"
    assert not predicted(small) and reasons(small) == {"untried-system", "untried-scale", "few-flushes"}


def test_a_fork_of_leveldb_is_not_predicted(small):
    assert predicted(small, system="leveldb")
    small.manifest.systems["leveldb"].description.engine_readers = ["leveldb-fork"]
    assert not predicted(small, system="leveldb")


def test_a_brief_phase_predicts_its_bytes_and_no_speed(small):
    small.set_runtime(LMDB_LOAD, 900)
    assert predicted(small, "load").keys() == {"write_bytes", "write_amplification", "disk_bytes"}
    assert reasons(small) == {"brief-miniature", "untried-scale", "few-flushes"}


@pytest.mark.parametrize(("reads", "of_the_run"), [(0.01, None), (0.5, 0.5)])
def test_disk_reads_are_predicted_for_a_run_that_makes_some(small, reads, of_the_run):
    sides = [side for side in open_results(small.save()).sides if side.system == "lmdb"]
    for side in sides:
        side.usable[0].summary.disk_reads_per_op = reads
    found = [{each.figure: each.full_size for each in predictions_of(side)} for side in sides]
    assert [each.get("disk_reads_per_op") for each in found] == [None, of_the_run]


@pytest.mark.parametrize(("flushes", "is_predicted"), [(3, False), (16, True)])
def test_an_lsms_writes_are_predicted_only_after_many_flushes(small, flushes, is_predicted):
    run = [side for side in open_results(small.save()).sides if side.system == "leveldb"][-1]
    summary = run.usable[0].summary
    summary.engine = SimpleNamespace(flushes=flushes)
    figures = {each.figure for each in predictions_of(run)}
    assert "goodput_ops_s" in figures and ("write_amplification" in figures) == is_predicted
    assert any("flushed fewer than 16" in say(why) for why in doubts_about(run)) != is_predicted


def test_on_a_hard_disk_only_an_lsms_load_has_no_speed(tmp_path):
    saved = shrunk(tmp_path / "small", on_hard_disk=True)
    places = [("load", "leveldb"), ("run", "leveldb"), ("load", "lmdb")]
    assert ["goodput_ops_s" in predicted(saved, *place) for place in places] == [False, True, True]
    assert reasons(saved) == {"flushes-unscaled", "untried-scale", "few-flushes"}
    printed = " ".join(command("summary", saved.folder).stdout.split())
    assert "the miniature distorts the load of LevelDB (kvnode);" in printed


def test_a_scale_whose_error_has_been_measured_raises_no_doubt(tmp_path):
    assert reasons(shrunk(tmp_path / "small", scale=10)) == {"few-flushes"}  # the stored LevelDB's, at any scale


def test_a_suspect_miniature_makes_suspect_predictions(small):
    small.set_record(LMDB_LOAD, settle={"flush_s": 0, "quiet": None, "last_flush_s": None, "window_s": 1})
    assert {each["suspect"] for each in predicted(small, "load").values()} == {True}


def test_old_and_new_scaling_are_not_pooled(small):
    small.keep(LMDB_LOAD, small.clone(LMDB_LOAD, 2000, repeat=2, scaling=1), LEVELDB_LOAD)
    groups = open_results(small.save()).groups
    assert [[len(each) for each in group.systems.values()] for group in groups] == [[1, 1], [1]]


def test_the_summary_and_the_report_mark_predictions(small):
    marked = "Predicted, not measured: load at full size (1,000,000 records, 3.12 GiB of memory)"
    assert marked in command("summary", small.save(), "--format", "md", "--all").stdout
    brief = command("summary", small.folder).stdout
    assert brief.startswith("This is a miniature, at 1/50") and all(part in brief for part in marked.split(": "))
    assert command("report", small.folder).returncode == 0 and marked in (small.folder / "report.html").read_text()


def test_compare_gives_each_error_whichever_folder_comes_first(small, tmp_path):
    whole = Saved(tmp_path / "whole")
    whole.keep(LMDB_LOAD, LEVELDB_LOAD)
    for load, ms in zip(whole.manifest.phases, (2500, 20_000), strict=True):
        whole.set_runtime(load.id, ms)
        load.memory = MEMORY * 40
    # It is made the full size after it has been judged, so only its rates mean anything.
    results = open_results(whole.save())
    miniature = open_results(small.save())
    for side in results.sides:
        assert side.usable
        side.group.phase.records = 20_000 * SCALE
    for folders in ((miniature, results), (results, miniature)):
        checks = compare(*folders).predictions
        rates = [(each.errors[0].ratio, each.errors[0].within_range) for each in checks]
        assert rates == [(1.25, True), (10, False)]
        assert "memory limit" in {each.what for each in checks[0].workload_differences}
    assert json.loads(command("compare", small.folder, whole.folder, "--format", "json").stdout)["predictions"] == []
