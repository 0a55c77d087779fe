import json
import shutil

import pytest

from reader_samples import SAMPLES, expected_in
from saved_results import LMDB_LOAD, LMDB_RUN, V1, Saved, command
from ycsb_testbed.analysis.read.importing import import_logs
from ycsb_testbed.analysis.render.report import write_report
from ycsb_testbed.analysis.render.summary import as_csv, as_markdown
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.analysis.wording.comparison import compare
from ycsb_testbed.model.errors import Refusal

LOGS = SAMPLES / "ycsb"
EXPECTED = expected_in("ycsb")
REJECTED = [name for name, entry in EXPECTED.items() if entry["outcome"] == "reject"]


def imported(tmp_path, *paths, names=()):
    logs = [LOGS / path for path in paths]
    return open_results(import_logs(logs, tmp_path / "results", list(names)))


def copies(tmp_path, sample, *names):
    return [shutil.copy(LOGS / sample, tmp_path / name) for name in names]


@pytest.mark.parametrize("name", sorted(EXPECTED.keys() - set(REJECTED)))
def test_every_sample_is_imported_reported_and_compared(name, tmp_path):
    results = imported(tmp_path, name)
    for phase, run in zip(results.phases, EXPECTED[name]["runs"], strict=True):
        assert phase.keys() == open_results(V1).phases[0].keys()
        assert phase["runtime_s"] == pytest.approx(run["runtime_ms"] / 1000)
        assert phase["throughput_ops_s"] == pytest.approx(run["throughput_ops_s"])
        assert phase["failed"] == sum(entry["failed"] for entry in run["operations"].values())
        assert phase["goodput_ops_s"] == pytest.approx(
            (phase["operations"] - phase["failed"]) / phase["runtime_s"], rel=0.01
        )
        assert phase["verdict"] == ("suspect" if EXPECTED[name]["outcome"] == "warn" else "valid")
        assert phase["server_cpu_s"] is phase["disk_bytes"] is phase["settle_s"] is None
    assert json.dumps(results.summary(), allow_nan=False)
    assert "(imported)" in as_csv(results)
    assert "imported from YCSB logs" in write_report(results).read_text()
    is_doubtful = any(phase["verdict"] == "suspect" for phase in results.phases)
    assert compare(results, results, 0).outcome == ("inconclusive" if is_doubtful else "passed")


@pytest.mark.parametrize("name", REJECTED)
def test_one_rejected_log_stops_the_whole_import(name, tmp_path):
    with pytest.raises(Refusal, match=rf"{name}: \w.+\nNothing was imported"):
        imported(tmp_path, "v017-a.txt", name)
    assert not list(tmp_path.iterdir())


def test_the_command_makes_a_dated_folder_and_leaves_latest_alone(tmp_path):
    done = command("import", LOGS / "appended-a.txt", cwd=tmp_path)
    (folder,) = (tmp_path / "results").iterdir()
    assert (done.returncode, folder.name[:2]) == (0, "20")
    assert f"Report: results/{folder.name}/report.html" in done.stdout
    phases = [(phase["system"], phase["phase"]) for phase in open_results(folder).phases]
    assert phases == [("shelf", "load"), ("shelf", "run")]
    again = command("import", LOGS / "v017-a.txt", "--results", folder)
    assert (again.returncode, "never overwritten" in again.stderr) == (2, True)


def test_whole_milliseconds_are_not_passed_off_as_exact(tmp_path):
    results = imported(tmp_path, "v014-histogram-a.txt", "v01-allms-a.txt")
    table = as_markdown(results)
    assert "| INSERT p99 | under 1 ms |" in table
    assert "| READ p99 | 10 to 11 ms |" in table
    changes = [change for pair in compare(results, results).pairs for change in pair.changes]
    assert not [change for change in changes if "p99" in change.figure]


def test_files_with_one_binding_are_repeats_only_when_named_so(tmp_path):
    paths = copies(tmp_path, "v014-histogram-a.txt", "old.log", "new.log")
    (rivals,) = imported(tmp_path / "a", *paths).groups
    assert list(rivals.systems) == ["old", "new"]
    (repeats,) = imported(tmp_path / "b", *paths, names=["mine"]).groups
    assert [measured.phase.repeat for measured in repeats.systems["mine"]] == [1, 2]


@pytest.mark.parametrize(
    ("old", "new"),
    [("workloads/bed", "workloads/other"), ("-threads 4", "-threads 8"), ("store-4", "store-5")],
)
def test_unlike_logs_of_one_system_are_not_pooled(old, new, tmp_path):
    first, second = copies(tmp_path, "v014-histogram-a.txt", "1.log", "2.log")
    second.write_text(second.read_text().replace(old, new))
    phases = imported(tmp_path, first, second, names=["mine"]).phases
    assert len({phase["group"] for phase in phases}) == 2


def test_bad_names_and_doubled_files_are_refused(tmp_path):
    with pytest.raises(Refusal, match="one --system name"):
        imported(tmp_path, "v017-a.txt", names=["a", "b"])
    with pytest.raises(Refusal, match="named twice"):
        imported(tmp_path, "v017-a.txt", "v017-a.txt")
    assert imported(tmp_path, "v017-a.txt", names=["../../x"]).phases[0]["id"] == "001-x-run"


def test_secrets_are_masked_in_all_that_is_stored(tmp_path):
    (log,) = copies(tmp_path, "v014-histogram-a.txt", "secret.log")
    flags = "-p db.passwd=open sesame -p db.url=jdbc:x://me:hunter2@host/db -threads"
    thrown = "java.lang.Exception: refused open sesame\n"
    log.write_text(log.read_text().replace("-threads", flags) + thrown)
    results = imported(tmp_path, log)
    write_report(results)
    stored = b"".join(path.read_bytes() for path in results.folder.rglob("*") if path.is_file())
    assert b"db.passwd" in stored
    assert b"sesame" not in stored
    assert b"hunter2" not in stored


def test_an_imported_log_is_compared_with_a_measured_run(tmp_path):
    saved = Saved(tmp_path / "measured")
    saved.keep(LMDB_LOAD, LMDB_RUN)
    logs = imported(tmp_path, saved.file(LMDB_RUN, "ycsb.out"))
    comparison = compare(logs, open_results(saved.save()), 0)
    assert comparison.passed
    assert comparison.pairs[0].changes[0].ratio == pytest.approx(1)
