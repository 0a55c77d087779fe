"""The estimate: its assumed rates, earlier results, and the time that is left."""

import json

import pytest

from plans import SSD, then_run_planner
from saved_results import Saved
from ycsb_testbed.planning.durations import forecast, total_s
from ycsb_testbed.running.earlier_results import EarlierResults, learn_from
from ycsb_testbed.running.outlook import estimate_in_words, plan_left_s

HARD_DISK = SSD | {"rotational": True}
LOAD = "001-lmdb-load"


def test_the_studys_estimate_covers_every_part_and_names_its_rates():
    manifest = then_run_planner(10**8, 10**6, "symas-2013-08").manifest
    whole, *rates = estimate_in_words(forecast(manifest, manifest.phases, HARD_DISK))
    assert all(part in whole for part in ("h loading", "6.9 h running", "h settling", "factor of three"))
    assert rates[2].startswith("  lmdb run: 80 ops/s, assumed for data larger than memory on a hard disk")
    assert "4 MB/s" in rates[1] and "Settling adds 10%" in rates[1] and "Settling" not in rates[0]


@pytest.fixture
def earlier(tmp_path, monkeypatch):
    """A folder in which LMDB loaded 20,000 records at 2,000 a second, and settled for half as long."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    saved = Saved(tmp_path / "results/old")
    saved.set_runtime(LOAD, 10_000)
    saved.set_record(LOAD, marks={"end": {"time": 100}, "settled": {"time": 110}}, settle={"window_s": 5})
    return saved


def pace_after(saved, records=100_000, host=None, **options):
    manifest = then_run_planner(records, 1000, systems=["lmdb"], **options).manifest
    manifest.hosts = saved.manifest.hosts
    survey = saved.manifest.phase(LOAD).setup["localhost"] | (host or {})
    return forecast(manifest, manifest.phases[:1], survey, EarlierResults(manifest, survey, None))[0]


def test_an_earlier_result_gives_the_rate_and_the_settling(earlier, tmp_path):
    for name, text in (("torn", '{"format_v'), ("other", "[]")):
        (tmp_path / "results" / name).mkdir()
        (tmp_path / "results" / name / "manifest.json").write_text(text)
    load, pace = pace_after(earlier)
    assert pace.source == "measured on 20,000 records in old"
    assert (load.expected.measuring_s, load.expected.settling_s) == (50, 25 + 5)
    assert "factor of three" in next(estimate_in_words([(load, pace)]))
    assert "factor of three" not in next(estimate_in_words([pace_after(earlier, 30_000)]))


@pytest.mark.parametrize(
    "unlike",
    [
        {"host": {"hostname": "another"}},
        {"host": {"device": "/dev/sdb"}},
        {"properties": {"fieldlength": "100"}},
        {"settings": {"durability": "flush"}},
    ],
)
def test_a_result_of_something_else_is_not_used(earlier, unlike):
    assert pace_after(earlier, **unlike)[1].source.startswith("assumed")


@pytest.mark.parametrize("fault", ["died", "failed inserts", "torn record"])
def test_a_phase_that_went_wrong_gives_no_rate(earlier, fault):
    if fault == "died":
        earlier.invalidate(LOAD)
    elif fault == "torn record":
        earlier.file(LOAD, "record.json").write_text(json.dumps({"cause": None})[:-1])
    else:
        log = earlier.file(LOAD, "ycsb.out")
        log.write_text(log.read_text().replace("Return=OK", "Return=ERROR"))
    assert pace_after(earlier)[1].source.startswith("assumed")


def test_a_load_in_memory_only_limits_the_rate_of_one_that_outgrows_it(earlier):
    assert pace_after(earlier, 10**8)[1].rate_ops_s == 2000
    earlier.set_runtime(LOAD, 100)
    pace = pace_after(earlier, 10**8)[1]
    assert pace.rate_ops_s < 20_000 and "earlier results fitted in memory" in pace.source


def test_a_plan_learns_from_its_own_phases(earlier):
    manifest = earlier.manifest
    repeat = manifest.phase(earlier.clone(LOAD, 1, state="planned"))
    learn_from(earlier.folder, manifest, manifest.phase(LOAD))
    assert repeat.expected.measuring_s == 10


def test_the_time_left_follows_the_current_phase_and_adds_the_rest():
    manifest = then_run_planner(10**8, 10**6).manifest
    load, rest = manifest.phases[1], manifest.phases[2:]
    manifest.phases[0].state, load.state = "collected", "started"

    def left_s(stage, **more):
        return plan_left_s(manifest, load, {"stage": stage, "left_s": None, "settling": None, "warmup": None} | more)

    assert left_s("starting") is None  # as in a plan of an earlier release
    forecast(manifest, manifest.phases, HARD_DISK)
    later_s, settling_s = total_s(rest), load.expected.settling_s
    assert left_s("starting") == pytest.approx(total_s([load, *rest]))
    assert left_s("measuring", left_s=100) == pytest.approx(100 + settling_s + later_s)
    assert left_s("settling", settling={"elapsed_s": 60}) == pytest.approx(settling_s - 60 + later_s)
    assert left_s("settling", settling={"elapsed_s": 10**6}) == left_s("verifying") == later_s
