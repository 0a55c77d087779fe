import numpy as np
import pandas as pd
import pytest

from saved_results import LMDB_RUN, V1, Saved, findings
from ycsb_testbed.analysis.facts import note
from ycsb_testbed.analysis.figures.steadiness import steady_from_s
from ycsb_testbed.analysis.render.report import write_report
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.analysis.wording.say import say

NOISE = np.random.default_rng(1).normal(1, 0.02, 600)


@pytest.mark.parametrize(
    ("rates", "expected"),
    [
        (np.full(60, 1000.0), 0),
        (np.r_[np.full(10, 500.0), np.full(50, 1000.0)], 10),
        (np.r_[np.full(200, 3000.0), np.full(400, 1000.0)], 200),
        (np.r_[np.full(5, 100.0), np.full(595, 1000.0)], 5),
        (np.tile([1500.0, 500.0], 150), 1),
        (np.linspace(2000, 1000, 100), None),
        (np.r_[np.full(50, 1000.0), np.full(10, 300.0)], None),
        (np.zeros(20), None),
        (np.full(4, 1000.0), None),
    ],
    ids=["level", "warms", "fills a cache", "warms briefly", "bursts", "drifts", "falls late", "stalled", "short"],
)
def test_when_the_rate_stopped_drifting(rates, expected):
    assert steady_from_s(rates * NOISE[: len(rates)]) == expected


@pytest.mark.parametrize(("final_ops_s", "is_warned"), [(1000, True), (1990, False)])
def test_the_report_warns_of_a_run_that_never_stopped_drifting(tmp_path, final_ops_s, is_warned):
    saved = Saved(tmp_path / "results")
    saved.set_runtime(LMDB_RUN, 20_000)
    results = open_results(saved.folder)
    run = results.measure(results.manifest.phase(LMDB_RUN))
    run.throughput = pd.Series(np.linspace(2000, final_ops_s, 20), index=np.arange(1.0, 21))
    assert (run.summary.steady_from_s is None) == is_warned
    assert ("never-steady" in findings(run.summary, notes=True)) == is_warned
    assert (say(note("never-steady")) in write_report(results, spreadsheet=False).read_text()) == is_warned


def test_results_of_the_first_release_are_reported_as_unchecked():
    summary = open_results(V1).summary()
    assert {phase["contents"] for phase in summary["phases"]} == {"unchecked"}
    assert any("unchecked" in note and "earlier release" in note for note in summary["notes"])
    assert (summary["capacity"], summary["crashes"]) == ([], [])
