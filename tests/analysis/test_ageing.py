import numpy as np
import pytest

from saved_results import LEVELDB_LOAD, LEVELDB_RUN, Saved, command
from ycsb_testbed.analysis.compare.ageing import trend_of
from ycsb_testbed.analysis.results import open_results

TURNOVERS = np.arange(1, 17) / 2


def verdicts(curve, noise, trials=300, trends=1):
    rng = np.random.default_rng(1)
    found = [trend_of(TURNOVERS, curve * rng.lognormal(0, noise, 16), trends).verdict for _ in range(trials)]
    return {verdict: found.count(verdict) / trials for verdict in ("level", "rising", "falling", "unclear")}


def test_a_figure_that_rose_and_then_stopped_is_level():
    assert verdicts(2 - np.exp(-TURNOVERS), noise=0.02)["level"] > 0.9


def test_a_slow_leak_and_a_decline_are_not_level():
    assert verdicts(1 + 0.03 * TURNOVERS, noise=0.005)["rising"] == 1
    assert verdicts(1 / (1 + TURNOVERS), noise=0.05)["falling"] == 1
    assert trend_of(TURNOVERS, 1.1**TURNOVERS, 1).change == pytest.approx(1.1**3.5 - 1)


def test_noise_gives_no_answer():
    assert verdicts(np.ones(16), noise=0.3)["unclear"] > 0.9


def test_a_table_of_steady_systems_seldom_shows_a_drift():
    shares = verdicts(np.ones(16), noise=0.1, trials=4000, trends=16)
    assert 0 < 16 * (shares["rising"] + shares["falling"]) < 0.08


def aged(folder, runs=8):
    """Each run rewrites much of the data, and leaves 5% more on disk than the last."""
    saved = Saved(folder)
    saved.manifest.phase(LEVELDB_RUN).records = saved.manifest.phase(LEVELDB_LOAD).records = 5000
    ids = [saved.clone(LEVELDB_RUN, 2000, turn=turn) for turn in range(1, runs + 1)]
    for turn, run in enumerate(ids):
        saved.set_record(run, disk_bytes=int(1e8 * 1.05**turn))
    saved.keep(LEVELDB_LOAD, *ids)
    return saved, ids


def test_runs_that_replace_the_data_are_charted_and_judged(tmp_path):
    folder = aged(tmp_path / "aged")[0].save()
    summary = open_results(folder).summary()
    size, rate, *_ = summary["ageing"]
    assert (size["figure"], size["trend"], rate["trend"]) == ("disk_bytes", "rising", "level")
    run = summary["phases"][1]
    assert size["turnovers"][-1] == pytest.approx(8 * run["latency"]["UPDATE"]["count"] / 5000)
    assert "rising, +16%" in command("summary", folder).stdout
    command("report", folder)
    page = (folder / "report.html").read_text()
    assert "Data on disk as the data turns over" in page and "size is still rising" in page


def test_an_invalid_run_ends_the_series(tmp_path):
    saved, ids = aged(tmp_path / "aged", runs=10)
    saved.invalidate(ids[8])
    assert len(open_results(saved.save()).summary()["ageing"][0]["values"]) == 8
    saved.invalidate(ids[3])
    assert open_results(saved.save()).summary()["ageing"] == []
