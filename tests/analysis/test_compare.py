import json
import re
from pathlib import Path

import pytest

from saved_results import LEVELDB_LOAD, LEVELDB_RUN, LMDB_LOAD, LMDB_RUN, V1, Saved, command
from ycsb_testbed.analysis.comparisons.compare import compare
from ycsb_testbed.analysis.comparisons.gate import parse_limit
from ycsb_testbed.analysis.figures.phase_summary import as_json
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.model.errors import Refusal


@pytest.fixture
def a(tmp_path):
    return Saved(tmp_path / "a")


@pytest.fixture
def b(tmp_path):
    return Saved(tmp_path / "b")


def gate(a, b, percent=5):
    return as_json(compare(open_results(a.save()), open_results(b.save()), percent))


def test_the_gate_sets_the_exit_status(b):
    b.set_runtime(LEVELDB_RUN, 1250)
    failed = command("compare", V1, b.folder, "--fail-if-slower", 19)
    assert failed.returncode == 1
    assert "LevelDB (kvnode): B is 20.0% slower" in failed.stderr
    assert "-20.0%" in failed.stdout
    passed = command("compare", V1, b.folder, "--fail-if-slower", 20, "--format", "json")
    assert (passed.returncode, json.loads(passed.stdout)["passed"]) == (0, True)


def test_faster_passes_and_without_a_gate_slower_does_too(a, b):
    a.set_runtime(LMDB_RUN, 5000)
    assert gate(a, b, 0)["passed"]
    assert gate(b, a, None)["passed"]


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda a, b: b.invalidate(LMDB_RUN), "the server died"),
        (lambda a, b: a.invalidate(LMDB_RUN), "no valid throughput"),
        (lambda a, b: b.invalidate(b.clone(LMDB_LOAD, 800, repeat=2)), "is invalid"),
        (lambda a, b: b.keep(LMDB_LOAD, LEVELDB_LOAD, LMDB_RUN), "missing from B"),
        (lambda a, b: b.clone(LMDB_LOAD, 800, repeat=2, state="planned"), "unfinished"),
        (lambda a, b: b.manifest.phase(LMDB_RUN).properties.update(threadcount="64"), "differ in threads"),
        (lambda a, b: b.manifest.phase(LMDB_RUN).properties.update({"my.batch": "9"}), "differ in my.batch"),
        (lambda a, b: a.keep(), "nothing was compared"),
    ],
)
def test_the_gate_never_passes_on_what_it_could_not_compare(a, b, spoil, said):
    spoil(a, b)
    comparison = gate(a, b, 99)
    assert not comparison["passed"]
    assert said in " ".join(comparison["failures"])


def test_a_phase_that_only_b_has_is_listed_and_passes(a, b):
    a.keep(LMDB_LOAD, LEVELDB_LOAD)
    comparison = gate(a, b)
    assert (comparison["passed"], len(comparison["only_in_b"])) == (True, 2)


def test_folders_of_one_system_each_are_compared_and_their_set_ups_listed(a, b):
    a.keep(LMDB_LOAD, LMDB_RUN)
    b.keep(LEVELDB_LOAD, LEVELDB_RUN)
    b.manifest.phase(LEVELDB_RUN).setup["localhost"]["kernel"] = "5.10"
    b.set_record(LEVELDB_RUN, earlier_runs=["x/003"])
    run = gate(a, b)["pairs"][1]
    assert (run["systems"], run["changes"][0]["ratio"]) == (["lmdb", "leveldb"], pytest.approx(0.838))
    differences = {d["what"]: (d["a"], d["b"]) for d in run["setup_differences"]}
    assert differences["data node kernel"] == ("7.3.0", "5.10")
    assert differences["database"] == ("freshly loaded", "used by 1 earlier run")
    assert differences["version"][0] == "lmdb 0.9.24"


def test_runs_that_a_time_limit_ended_have_no_time_to_compare(a, b):
    for side in (a, b):
        side.limit_time(LMDB_RUN)
    figures = [{change["figure"] for change in pair["changes"]} for pair in gate(a, b)["pairs"][2:]]
    assert figures[1] - figures[0] == {"until_settled_s"}


def test_repeats_give_an_interval(a, b):
    a.keep(*a.repeats([1000, 1010, 990], [1000, 1200, 800]))
    b.keep(*b.repeats([2000, 2020, 1980], [1000, 1150, 850]))
    lmdb, leveldb = (pair["changes"][0] for pair in gate(a, b)["pairs"])
    assert lmdb["interval"][0] < 0.5 < lmdb["interval"][1] < 0.55
    assert (lmdb["clear"], leveldb["clear"]) == (True, False)


def limited(a, b, *limits, only_if_clear=False):
    sides = open_results(a.save()), open_results(b.save())
    return compare(*sides, None, list(map(parse_limit, limits)), only_if_clear)


def test_a_gate_on_latency_or_cpu(a, b):
    a.keep(LMDB_LOAD, LMDB_RUN)
    b.keep(LEVELDB_LOAD, LEVELDB_RUN)
    old, new = (open_results(side.save()).phases[1]["latency"]["READ"]["p95_us"] for side in (a, b))
    (a, b), rise = ((a, b), new / old - 1) if new > old else ((b, a), old / new - 1)
    (failure,) = limited(a, b, f"read.P95 = {100 * rise - 0.1:.2f}%").failures  # the load has no reads
    assert failure.endswith(f"B's READ p95 is {rise:.1%} higher.")
    assert limited(a, b, f"READ.p95={100 * rise + 0.1:.2f}").passed
    assert limited(a, b, "cpu=5").passed != limited(b, a, "cpu=5").passed


@pytest.mark.parametrize(
    ("limit", "said"),
    [("SCAN.p99=5", "no phase of A has that operation"), ("READ.intended.p99=5", "no valid READ.intended.p99")],
)
def test_a_limit_on_a_missing_figure_fails(a, b, limit, said):
    assert said in limited(a, b, limit).failures[0]


def test_only_a_clear_difference_can_be_told_to_fail(a, b):
    a.keep(*a.repeats([1000, 1010, 990], [1000, 1400, 700]))
    b.keep(*b.repeats([2000, 2020, 1980], [1200, 1700, 800]))
    assert len(limited(a, b, "throughput=5").failures) == 2
    (failure,) = limited(a, b, "throughput=5", only_if_clear=True).failures
    assert "LMDB" in failure
    b.keep(b.manifest.phases[0].id, b.manifest.phases[4].id)
    assert "With one run on a side" in limited(a, b, "throughput=5", only_if_clear=True).failures[1]


@pytest.mark.parametrize(
    ("limit", "said"),
    [("cpu", "FIGURE=PERCENT"), ("cpu=nan", "FIGURE=PERCENT"), ("RED.p99=1", "mean READ.p99"), ("READ.p90=1", "p95")],
)
def test_a_bad_limit_is_refused(limit, said):
    with pytest.raises(Refusal, match=said):
        parse_limit(limit)


def test_the_recipe_for_a_gate():
    page = (Path(__file__).parents[2] / "docs/reports.md").read_text()
    options = re.search("testbed compare results/before results/after (--fail-if-worse.*)", page)[1].split()
    done = command("compare", V1, V1, *options)
    assert done.returncode == 0 and "in no phase is READ.p99 both clearly and more than 10% worse" in done.stdout
