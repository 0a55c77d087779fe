"""A new condition, probe or figure needs one entry in the analysis, and a finding one sentence."""

import dataclasses
from types import SimpleNamespace
from typing import get_args

import pytest

from saved_results import LEVELDB_LOAD, LMDB_LOAD, V1, Saved, findings
from ycsb_testbed.analysis.compare import descriptions
from ycsb_testbed.analysis.compare.sweeps import find_sweeps
from ycsb_testbed.analysis.facts import invalid, note, suspect
from ycsb_testbed.analysis.figures.calculate import PROBE_READERS, ProbeReader
from ycsb_testbed.analysis.figures.catalog import FIGURES, Figure
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.judge import conditions, notes
from ycsb_testbed.analysis.read.kinds import KINDS
from ycsb_testbed.analysis.render.summary import as_csv, as_markdown
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.analysis.wording.comparison import compare
from ycsb_testbed.analysis.wording.findings import FINDINGS
from ycsb_testbed.api import Experiment
from ycsb_testbed.collect.facts import sha256
from ycsb_testbed.model.manifest import Phase, read_manifest
from ycsb_testbed.planning.study import read_study


@pytest.fixture
def saved(tmp_path):
    return Saved(tmp_path / "results")


@pytest.fixture
def fake_disk(saved, monkeypatch):
    """Makes a condition of a setting that is none, and gives a function that puts a phase under it."""
    monkeypatch.setattr(descriptions, "CONDITIONS", (*descriptions.CONDITIONS, SimpleNamespace(name="warm_client")))
    monkeypatch.setitem(descriptions.MARKS, "warm_client", "on a fake disk")

    def put_under(phase):
        phase.settings = phase.settings.model_copy(update={"warm_client": True})

    return lambda phase_id: put_under(saved.manifest.phase(phase_id))


@pytest.fixture
def registered():
    """Gives a function that adds to a list for the length of a test."""
    lists = []
    yield lambda table, entry: (table.append(entry), lists.append(table))
    for table in lists:
        table.pop()


def test_conditions_keep_the_order_of_their_words_and_a_new_one_follows(fake_disk):
    words = list(open_results(V1).groups[0].workload)
    assert words[3:7] == ["memory limit", "read_ahead_kb", "read_iops", "own_disk"]
    assert 7 <= words.index("warm_client") < words.index("warmup")


def test_a_condition_parts_groups_and_is_named_over_their_figures(saved, fake_disk):
    saved.keep(LMDB_LOAD, LEVELDB_LOAD)
    fake_disk(LMDB_LOAD)
    results = open_results(saved.save())
    marked = "Load of 20,000 records, on a fake disk"
    assert [group.title for group in results.groups] == [marked, "Load of 20,000 records"]
    assert marked in as_markdown(results) and marked in as_csv(results)
    assert Experiment(saved.folder).phases()["group"][0] == marked
    pair = compare(open_results(V1), results).pairs[0]
    assert marked in pair.title
    assert [dataclasses.astuple(each) for each in pair.workload_differences] == [("warm_client", "not set", "yes")]


def test_a_condition_is_named_over_a_sweep(saved, fake_disk):
    for load in (LMDB_LOAD, LEVELDB_LOAD):
        fake_disk(load)
    saved.sweep("threadcount", {1: ([1000], [2000]), 2: ([1000], [2000])})
    (sweep,) = find_sweeps(open_results(saved.save()).groups)
    assert sweep.title == "sweep, Load by threadcount, on a fake disk"


@pytest.mark.parametrize(
    ("state", "verdict", "reasons"),
    [("fine", "valid", []), ("lagged", "suspect", ["It lagged."]), ("broke", "invalid", ["It broke."])],
)
def test_a_condition_judges_a_phase_by_its_own_file(saved, monkeypatch, state, verdict, reasons):
    found = {"fine": [], "lagged": [suspect("fake", did="lagged")], "broke": [invalid("fake", did="broke")]}
    monkeypatch.setattr(conditions, "doubts", lambda measured: found[measured.servers[0].head("fake.txt")])
    monkeypatch.setitem(FINDINGS, "fake", "It {did}.")
    saved.file(LMDB_LOAD, "fake.txt").write_text(state)
    summary = open_results(saved.folder).measurements[0].summary
    assert (summary.verdict, summary.reasons) == (verdict, reasons)


def test_a_probe_gives_figures_and_warnings_and_its_file_is_guarded(saved, registered, monkeypatch):
    def add_figures(measured, summary):
        summary.disk_bytes = int(measured.servers[0].head("fake.txt") or 0) or None

    registered(PROBE_READERS, ProbeReader(add_figures, ("fake.txt",)))
    monkeypatch.setattr(notes, "of_a_timed_phase", lambda _, summary: [note("no-size")] * (not summary.disk_bytes))
    monkeypatch.setitem(FINDINGS, "no-size", "No size.")
    path = saved.file(LEVELDB_LOAD, "fake.txt")
    path.write_text("160000000")
    saved.manifest.phase(LEVELDB_LOAD).checksums = {"localhost": {"fake.txt": sha256(path)}}
    summary = open_results(saved.save()).measurements[1].summary
    assert summary.verdict == "valid" and "No size." not in summary.warnings
    assert summary.space_amplification == 160_000_000 / summary.payload_stored_bytes
    path.unlink()
    summary = open_results(saved.folder).measurements[1].summary
    assert summary.verdict == "invalid" and findings(summary)["file-damaged"]["path"].endswith("/fake.txt")
    assert "No size." in summary.warnings


def test_one_row_puts_a_figure_in_the_summary_the_json_the_csv_and_a_comparison(registered):
    shown = {"formula": lambda summary: summary.operations / 1000, "in_summary": True, "in_compare": True}
    registered(FIGURES, Figure("thousands", "Thousands done", "{:.0f}k".format, **shown))
    results = open_results(V1)
    assert "| Thousands done | 20k | 20k |" in as_markdown(results)
    assert results.phases[0]["thousands"] == 20 and "thousands" in as_csv(results)
    assert "thousands" in [change.figure for change in compare(results, results).pairs[0].changes]


def test_every_condition_of_the_agent_parts_groups():
    assert {each.name for each in descriptions.CONDITIONS} - {"memory"} <= open_results(V1).groups[0].workload.keys()


def test_every_kind_of_phase_can_be_judged():
    assert set(KINDS) == set(get_args(Phase.model_fields["kind"].annotation))


def test_figures_that_go_by_name_are_fields_of_the_summary():
    assert {figure.key for figure in FIGURES if not figure.formula} <= {
        field.name for field in dataclasses.fields(PhaseSummary)
    }


def test_a_stored_study_keeps_keys_that_this_release_does_not_know(saved):
    study = {"later": [1], **read_study("symas-2013-08").model_dump(mode="json"), "changed": []}
    saved.manifest.study = study
    assert list(read_manifest(saved.save()).study.items()) == list(study.items())
