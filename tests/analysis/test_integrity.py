"""A raw file that is lost or changed never leaves its phase valid."""

import re

import pytest

from saved_results import LMDB_LOAD, LMDB_RUN, Saved, findings
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.collect.facts import sha256


@pytest.fixture
def saved(tmp_path):
    return Saved(tmp_path / "results")


def with_checksums(saved):
    for phase in saved.manifest.phases:
        phase.checksums = {"localhost": {path.name: sha256(path) for path in saved.file(phase.id, "").iterdir()}}
    return saved.save()


def judged(saved, phase_id):
    return next(phase for phase in open_results(saved.folder).phases if phase["id"] == phase_id)


@pytest.mark.parametrize("name", ["samples.csv", "record.json", "mdb_stat.out", "ycsb.out"])
def test_one_changed_digit_makes_the_phase_invalid(saved, name):
    with_checksums(saved)
    assert judged(saved, LMDB_RUN)["verdict"] == "valid"
    path = saved.file(LMDB_RUN, name)
    path.write_text(re.sub(r"[1-8](?=\D*$)", "9", path.read_text()) + " ")
    run = judged(saved, LMDB_RUN)
    assert run["verdict"] == "invalid" and findings(run)["file-damaged"] == {
        "path": f"{LMDB_RUN}/localhost/{name}",
        "exists": True,
    }


def test_a_lost_log_that_gives_no_figure_is_only_a_warning(saved):
    with_checksums(saved)
    saved.file(LMDB_RUN, "server.err").unlink()
    run = judged(saved, LMDB_RUN)
    lost = {"path": f"{LMDB_RUN}/localhost/server.err", "exists": False}
    assert run["verdict"] == "valid" and findings(run, notes=True)["minor-file-damaged"] == lost


@pytest.mark.parametrize("checksums", [True, False])
def test_lost_samples_spoil_their_load_and_not_its_run(saved, checksums):
    if checksums:
        with_checksums(saved)
    saved.file(LMDB_LOAD, "samples.csv").unlink()
    load = judged(saved, LMDB_LOAD)
    assert load["verdict"] == "invalid" and list(findings(load)) == ["file-damaged" if checksums else "samples-lost"]
    assert judged(saved, LMDB_RUN)["verdict"] == "valid"


def test_intended_latencies_without_checksums_must_match_the_count(saved):
    whole = saved.file(LMDB_LOAD, "INSERT.hdr").read_text()
    saved.file(LMDB_LOAD, "Intended-INSERT.hdr").write_text(whole)
    assert judged(saved, LMDB_LOAD)["verdict"] == "valid"
    saved.file(LMDB_LOAD, "Intended-INSERT.hdr").write_text(whole + whole.splitlines(keepends=True)[4])
    assert findings(judged(saved, LMDB_LOAD))["intended-miscounted"]["intended"] == 40_000
    saved.file(LMDB_LOAD, "Intended-INSERT.hdr").write_text(whole[: len(whole) // 2])
    assert "intended-miscounted" in findings(judged(saved, LMDB_LOAD))
