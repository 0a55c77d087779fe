"""A new condition or probe needs one module in the analysis, and a line in the agent's table."""

import dataclasses
import sys
from types import SimpleNamespace
from typing import get_args

import pytest

from saved_results import LEVELDB_LOAD, LMDB_LOAD, V1, Saved
from ycsb_testbed.analysis import conditions, probes
from ycsb_testbed.analysis.figures.phase_summary import FigureName, PhaseSummary
from ycsb_testbed.analysis.kinds import KINDS
from ycsb_testbed.analysis.render.summary import as_csv, as_markdown
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.analysis.wording.comparison import compare
from ycsb_testbed.analysis.wording.sweeps import find_sweeps
from ycsb_testbed.api import Experiment
from ycsb_testbed.collect.facts import sha256
from ycsb_testbed.model.manifest import Phase, read_manifest
from ycsb_testbed.planning.study import read_study

FAKE_CONDITION = """
from ycsb_testbed.analysis.conditions.condition import Condition

class Fake(Condition):
    label = "fake disk"

    def value(self, measured):
        return measured.servers[0].head("fake.txt") != ""

    def mark(self, measured):
        return "on a fake disk" if self.value(measured) else None

    def doubts(self, measured, summary):
        return ["It lagged."] * (measured.servers[0].head("fake.txt") == "lagged")

    def faults(self, measured, summary):
        return ["It broke."] * (measured.servers[0].head("fake.txt") == "broke")

CONDITION = Fake()
"""
FAKE_PROBE = """
from ycsb_testbed.analysis.figures.reader import Reader

class Fake(Reader):
    files = ("fake.txt",)

    def add_figures(self, measured, summary):
        summary.disk_bytes = int(measured.servers[0].head("fake.txt") or 0) or None

    def warnings(self, measured, summary):
        return [] if summary.disk_bytes else ["No size."]

READER = Fake()
"""


@pytest.fixture
def saved(tmp_path):
    return Saved(tmp_path / "results")


@pytest.fixture
def add(tmp_path, monkeypatch):
    """Puts a module named `fake` in a package, and in the agent's table."""

    def add(package, table, source):
        (tmp_path / "fake.py").write_text(source)
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(tmp_path)])
        monkeypatch.setattr(package, table, (SimpleNamespace(name="fake"), *getattr(package, table)))
        forget()

    def forget():
        conditions.all_conditions.cache_clear()
        probes.probe_readers.cache_clear()
        for package in (conditions, probes):
            sys.modules.pop(f"{package.__name__}.fake", None)

    yield add
    forget()


def test_conditions_keep_the_order_of_their_words_and_a_new_one_follows(add):
    add(conditions, "CONDITIONS", FAKE_CONDITION)
    words = list(open_results(V1).groups[0].workload)
    assert words[3:7] == ["memory limit", "read_ahead_kb", "read_iops", "own_disk"]
    assert 7 <= words.index("fake disk") < words.index("warmup")


def test_a_condition_parts_groups_and_is_named_over_their_figures(saved, add):
    add(conditions, "CONDITIONS", FAKE_CONDITION)
    saved.keep(LMDB_LOAD, LEVELDB_LOAD)
    saved.file(LMDB_LOAD, "fake.txt").write_text("fine")
    results = open_results(saved.save())
    marked = "Load of 20,000 records, on a fake disk"
    assert [group.title for group in results.groups] == [marked, "Load of 20,000 records"]
    assert marked in as_markdown(results) and marked in as_csv(results)
    assert Experiment(saved.folder).phases()["group"][0] == marked
    pair = compare(open_results(V1), results).pairs[0]
    assert marked in pair.title
    assert [dataclasses.astuple(each) for each in pair.workload_differences] == [("fake disk", "no", "yes")]


def test_a_condition_is_named_over_a_sweep(saved, add):
    add(conditions, "CONDITIONS", FAKE_CONDITION)
    for load in (LMDB_LOAD, LEVELDB_LOAD):
        saved.file(load, "fake.txt").write_text("fine")
    saved.sweep("threadcount", {1: ([1000], [2000]), 2: ([1000], [2000])})
    (sweep,) = find_sweeps(open_results(saved.save()).groups)
    assert sweep.title == "sweep, Load by threadcount, on a fake disk"


@pytest.mark.parametrize(
    ("state", "verdict", "reasons"),
    [("fine", "valid", []), ("lagged", "suspect", ["It lagged."]), ("broke", "invalid", ["It broke."])],
)
def test_a_condition_judges_a_phase_by_its_own_file(saved, add, state, verdict, reasons):
    add(conditions, "CONDITIONS", FAKE_CONDITION)
    saved.file(LMDB_LOAD, "fake.txt").write_text(state)
    summary = open_results(saved.folder).measurements[0].summary
    assert (summary.verdict, summary.reasons) == (verdict, reasons)


def test_a_probe_gives_figures_and_warnings_and_its_file_is_guarded(saved, add):
    add(probes, "PROBES", FAKE_PROBE)
    path = saved.file(LEVELDB_LOAD, "fake.txt")
    path.write_text("160000000")
    saved.manifest.phase(LEVELDB_LOAD).checksums = {"localhost": {"fake.txt": sha256(path)}}
    summary = open_results(saved.save()).measurements[1].summary
    assert summary.verdict == "valid" and "No size." not in summary.warnings
    assert summary.space_amplification == 160_000_000 / summary.payload_stored_bytes
    path.unlink()
    summary = open_results(saved.folder).measurements[1].summary
    assert summary.verdict == "invalid" and "fake.txt is missing" in summary.reasons[0]
    assert "No size." in summary.warnings


def test_every_kind_of_phase_can_be_judged():
    assert set(KINDS) == set(get_args(Phase.model_fields["kind"].annotation))


def test_figures_that_go_by_name_are_fields_of_the_summary():
    assert set(get_args(FigureName)) <= {field.name for field in dataclasses.fields(PhaseSummary)}


def test_a_stored_study_keeps_keys_that_this_release_does_not_know(saved):
    study = {"later": [1], **read_study("symas-2013-08").model_dump(mode="json"), "changed": []}
    saved.manifest.study = study
    assert list(read_manifest(saved.save()).study.items()) == list(study.items())
