"""Ratios and ranks of a group: in saved results, and in seeded simulations with fake phases."""

import itertools
import math
from types import SimpleNamespace

import numpy as np
import pytest

from saved_results import LEVELDB_RUN, LMDB_RUN, V1, Saved, facts, numbers
from ycsb_testbed.analysis.compare.answers import sweep_facts
from ycsb_testbed.analysis.compare.cautions import group_cautions
from ycsb_testbed.analysis.compare.groups import Group
from ycsb_testbed.analysis.compare.ratios import precision_of, ranking, ratios_to_baseline, rounds_needed
from ycsb_testbed.analysis.compare.sweeps import find_sweeps
from ycsb_testbed.analysis.figures.catalog import THROUGHPUT
from ycsb_testbed.analysis.figures.sequential import centre_and_margin
from ycsb_testbed.analysis.figures.statistics import ERROR, Samples
from ycsb_testbed.analysis.results import open_results


def rates(seed, experiments, systems, rounds, outliers=0.05):
    """Of identical systems, on a machine that drifts, varies by 5%, and now and then takes up to half of a phase."""
    rng, shape = np.random.default_rng(seed), (experiments, systems, rounds)
    steps = rng.normal(0, 0.03 / systems**0.5, (experiments, rounds * systems))
    drift = rng.permuted(steps.cumsum(axis=1).reshape(experiments, rounds, systems), axis=2).swapaxes(1, 2)
    disturbed = np.where(rng.random(shape) < outliers, rng.uniform(0.5, 0.85, shape), 1)
    return 1000 * np.exp(drift + rng.normal(0, 0.05, shape)) * disturbed


def fake_group(by_system, in_rounds=True, **properties):
    """Its systems are a, b, c..."""
    by_label = dict(zip("abcdefg", by_system, strict=False))
    manifest = SimpleNamespace(baseline=None, systems=by_label)
    place = {"kind": "run", "experiment": None, "turn": 1, "sweep": {}, "properties": properties}
    group = Group("Run", SimpleNamespace(**place), {})
    for label, own in by_label.items():
        group.systems[label] = [
            SimpleNamespace(
                manifest=manifest,
                phase=SimpleNamespace(system=label, round=number if in_rounds else None, **place),
                summary=SimpleNamespace(verdict="valid", goodput_ops_s=float(rate), cpu_includes_client=False),
            )
            for number, rate in enumerate(own, 1)
        ]
    return group


def speeds(group):
    return ratios_to_baseline(group, [THROUGHPUT])


def ranks(group):
    return [(each.system, each.rank) for each in ranking(group)]


@pytest.mark.parametrize("outliers", [0, 0.1])
@pytest.mark.parametrize(("systems", "experiments"), [(2, 4000), (7, 1000)])
def test_identical_systems_are_seldom_told_apart_after_any_round(systems, experiments, outliers):
    logs = np.log(rates(1, experiments, systems, 60, outliers))
    pairs = np.stack([logs[:, a] - logs[:, b] for a, b in itertools.combinations(range(systems), 2)], axis=1)
    looks = (centre_and_margin(pairs[..., :done], ERROR / math.comb(systems, 2)) for done in range(1, 61))
    told_apart = np.any([(abs(centre) > margin).any(axis=1) for centre, margin in looks], axis=0)
    assert told_apart.mean() <= 0.05
    assert outliers or told_apart.mean() > 0.005, "the intervals are needlessly wide"


def test_the_intervals_of_a_group_allow_for_all_its_pairs():
    (measured,) = rates(2, 1, 7, 30)
    samples = Samples(measured[1].tolist(), measured[0].tolist(), is_paired=True)
    interval = speeds(fake_group(measured))[0].interval
    assert interval == pytest.approx(samples.ratio(21).interval)
    assert interval[0] < samples.ratio(1).interval[0]


def test_seven_identical_systems_seldom_differ_in_plain_repeats():
    measured = np.random.default_rng(3).lognormal(7, 0.1, (300, 7, 3))
    found = [any(each.behind for each in ranking(fake_group(one, in_rounds=False))) for one in measured]
    assert np.mean(found) <= 0.05


def test_plain_repeats_still_find_one_of_seven_that_is_twice_as_fast():
    measured = np.random.default_rng(4).lognormal(7, 0.05, (50, 7, 4)) * np.array([[2], *[[1]] * 6])
    winners = [ranking(fake_group(one, in_rounds=False))[0] for one in measured]
    assert np.mean([each.system == "a" and not each.is_tied for each in winners]) >= 0.9


def test_measuring_until_2_percent_finds_a_slowdown_of_3_in_about_the_rounds_forecast():
    ends, forecast = [], []
    for old, new in (rates(5, 60, 2, 400) * np.array([[1], [0.97]])).tolist():
        looks = (Samples(new[:done], old[:done], is_paired=True).ratio(1) for done in range(20, 401, 20))
        ends.append(next(each for each in looks if each.precision <= 0.02))
        forecast.append(30 + rounds_needed(fake_group([old[:30], new[:30]]), 0.02))
    assert np.mean([each.interval[1] < 1 for each in ends]) >= 0.9
    assert np.mean([each.interval[0] <= 0.97 <= each.interval[1] for each in ends]) >= 0.95
    taken = np.median([each.rounds for each in ends])
    assert taken <= 220 and np.median(forecast) == pytest.approx(taken, rel=0.25)


def test_no_rounds_are_needed_once_the_precision_is_reached():
    group = fake_group(rates(8, 1, 3, 30)[0])
    reached = precision_of(group)
    assert reached == pytest.approx(
        max(max(e.interval[1] / e.ratio, e.ratio / e.interval[0]) for e in speeds(group)) - 1
    )
    assert rounds_needed(group, reached) == 0 < rounds_needed(group, 0.99 * reached)


def test_a_systems_own_rare_stalls_are_not_trimmed_away():
    steady = np.random.default_rng(6).normal(1000, 5, (2, 100))
    steady[1, ::10] /= 2
    (speed,) = speeds(group := fake_group(steady))
    assert speed.interval[0] == pytest.approx(0.95, abs=0.003) and precision_of(group) > 0.04


def test_too_few_rounds_give_no_interval_no_precision_and_no_winner():
    group = fake_group([[1000, 1100], [500, 600]])
    assert (speeds(group)[0].interval, precision_of(group), rounds_needed(group, 0.02)) == (None, None, None)
    assert ranks(group) == [("a", 1), ("b", 1)]
    assert ranks(fake_group([[1000, 1100, 990, 1020], [500, 560, 490, 515]])) == [("a", 1), ("b", 2)]


def test_a_rank_is_shared_unless_the_gap_is_clear():
    def around(*means):
        return fake_group([[mean + step for step in (-30, -15, 0, 15, 30)] for mean in means], in_rounds=False)

    assert ranks(around(500, 1000, 1010, 200)) == [("c", 1), ("b", 1), ("a", 3), ("d", 4)]
    chain = ranking(around(1080, 1040, 1000))
    assert [(each.rank, each.is_tied, each.behind) for each in chain] == [
        (1, True, []),
        (1, True, []),
        (1, True, ["a"]),
    ]
    assert ranks(fake_group([[1050], [1000], [500]], in_rounds=False)) == [("a", 1), ("b", 1), ("c", 3)]


def test_a_lead_of_1_percent_counts_in_rounds_unless_they_were_paced():
    measured = np.random.default_rng(7).normal([[1010], [1000]], 1, (2, 20))
    assert ranks(fake_group(measured)) == [("a", 1), ("b", 2)]
    assert ranks(fake_group(measured, target="1010")) == [("a", 1), ("b", 1)]


DRIFTING = [1000, 1400, 800, 2000, 1200, 900, 1700, 1100]


def test_the_summary_pairs_by_round_and_an_invalid_phase_drops_only_its_pair(tmp_path):
    saved = Saved(tmp_path / "results")
    ids = saved.rounds(DRIFTING, [round(ms * 1.05) + n % 3 for n, ms in enumerate(DRIFTING)])
    saved.invalidate(ids[LMDB_RUN][2])
    saved.invalidate(ids[LEVELDB_RUN][5])
    saved.manifest.baseline = "leveldb"
    results = open_results(saved.save())
    load, run = (each for each in results.summary()["ratios"] if each["figure"] == "goodput_ops_s")
    assert (load["phase"], load["interval"], load["rounds"]) == ("load", None, None)
    assert run == {
        "group": results.groups[1].title,
        "phase": "run",
        "figure": "goodput_ops_s",
        "system": "lmdb",
        "baseline": "leveldb",
        "ratio": pytest.approx(1.05, abs=0.002),
        "interval": pytest.approx([1.05, 1.05], abs=0.01),
        "rounds": 6,
    }
    assert [("one-load" in facts(group_cautions(group))) for group in results.groups] == [False, True]


def test_the_default_baseline_is_the_first_system():
    found = open_results(V1).summary()["ratios"]
    assert {(each["system"], each["baseline"]) for each in found} == {("leveldb", "lmdb")}
    assert [each["figure"] for each in found] == ["goodput_ops_s", "cpu_us_per_op"] * 2


@pytest.mark.parametrize(("points", "leads"), [(2, 1), (5, 0)])
def test_a_sweep_allows_for_its_points(tmp_path, points, leads):
    saved, level = Saved(tmp_path / "results"), [1000, 1020, 980]
    saved.sweep("threadcount", {n: (level, [1065, 1085, 1045] if n == 1 else level) for n in range(1, points + 1)})
    (sweep,) = find_sweeps(open_results(saved.save()).groups)
    assert len(numbers(list(sweep_facts(sweep)), "lead", "at")) == leads
