"""Seeds, skews and Pareto lengths in a plan, and what `check-workload` makes of them."""

import json
import random
import statistics
from pathlib import Path

import javaproperties
import pytest

from plans import HOST, load_planner, then_run_planner
from saved_results import LMDB_LOAD, LMDB_RUN, Saved
from ycsb_testbed.analysis.compare.descriptions import workload_of
from ycsb_testbed.analysis.render.parse import workload_sections
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.until import Until
from ycsb_testbed.planning.job_spec import JobPlan
from ycsb_testbed.planning.plan import Planner
from ycsb_testbed.planning.request import Options, RunRequest
from ycsb_testbed.planning.runs import plan_runs
from ycsb_testbed.planning.workload_check import check_workload
from ycsb_testbed.ycsb.field_lengths import pareto_law
from ycsb_testbed.ycsb.popularity import share_of_the_hottest

PARETO = "fieldlengthdistribution=pareto fieldlengthshape=0.3 fieldlengthscale=100"


def given(text):
    return dict(pair.split("=") for pair in text.split())


def run_on(manifest, text="", restore=False, files=()):
    planner = Planner(manifest, Options(properties=given(text), files=list(files)))
    plan_runs(planner, RunRequest(planner.options, 100, restore=restore), lambda load: {})
    return manifest.phases[-1]


def told(manifest, phase):
    return javaproperties.loads(JobPlan(manifest, phase, HOST).order(Path(), {})["files"]["out/ycsb.properties"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("seed=abc", "must be a whole number"),
        ("seed=9223372036854775808", "must be a whole number"),
        ("zipfianconstant=-1", "must not be negative"),
        ("zipfianconstant=1,2", "is not a number"),
        ("hotsetperiod=0", "must be at least 1"),
        ("hotsetkeys=adjacent", "needs a zipfianconstant"),
        ("hotsetkeys=adjacent zipfianconstant=1", "in the order of their numbers"),
        ("keyranges=1,2 zipfianconstant=1 keybytes=8 insertorder=hashed", "in the order of their numbers"),
        ("keyranges=30", "each range's share"),
        ("fieldlengthdistribution=pareto", "needs fieldlengthshape"),
        ("scanlengthdistribution=pareto scanlengthshape=1 scanlengthscale=0", "scanlengthscale above 0"),
    ],
)
def test_what_cannot_be_drawn_is_refused(text, cause):
    with pytest.raises(Refusal, match=cause):
        load_planner(properties=given(text) | ({} if "keybytes" in text else {"zeropadding": "1"}))


def test_what_has_no_effect_is_left_out():
    planner = load_planner(properties=given("requestdistribution=uniform zipfianconstant=1.2"))
    assert planner.warnings == ["zipfianconstant has no effect without requestdistribution=zipfian or latest."]
    assert "zipfianconstant" not in planner.manifest.phases[0].properties


def test_a_run_keeps_the_loads_law_of_lengths():
    manifest = load_planner(properties=given(PARETO)).manifest
    assert told(manifest, run_on(manifest, files=[Path("workloada")]))["fieldlengthscale"] == "100"
    with pytest.raises(Refusal, match="but the load had fieldlengthscale=100"):
        run_on(manifest, "fieldlengthscale=50")


def test_each_round_has_a_seed_of_its_own_unless_the_workload_has_one():
    manifest = load_planner().manifest
    runs = [run_on(manifest, words, restore=True) for words in ("", "", "", "seed=5")]
    for run, number in zip(runs, (1, 1, 2, 2), strict=True):
        run.until, run.round = Until(precision=0.02, seed=70), number
    assert [told(manifest, run)["seed"] for run in runs] == ["71", "71", "72", "5"]


def test_runs_with_other_seeds_are_repeats_of_one_another():
    manifest = load_planner().manifest
    first, second = (run_on(manifest, f"seed={seed}", restore=True) for seed in (1, 2))
    assert (second.name, second.turn, second.repeat) == (first.name, first.turn, 2)


def test_a_run_after_one_that_wrote_draws_other_requests():
    manifest = load_planner(properties=given("seed=7")).manifest
    runs = [run_on(manifest, restore=True), run_on(manifest, "updateproportion=0"), run_on(manifest), run_on(manifest)]
    assert [told(manifest, run)["seed.stream"] for run in runs] == ["0,0,0", "0,0,0", "0,0,0", "0,1,0"]


def test_a_miniatures_hot_set_moves_as_often_in_its_run():
    manifest = then_run_planner(10**6, 10**6, scale=100, properties=given("hotsetperiod=50000")).manifest
    assert told(manifest, manifest.phases[-1])["hotsetperiod"] == "500"


@pytest.mark.parametrize(("shape", "scale", "most"), [(0, 30, 50), (0.2615, 25.45, 1024), (2.517, 14.236, 10_000)])
def test_a_pareto_law_agrees_with_its_draws(shape, scale, most):
    chance = random.Random(1)
    draws = (chance.paretovariate(1 / shape) - 1 if shape else chance.expovariate(1) for _ in range(200_000))
    lengths = [1 + int(scale * each / (shape or 1)) % most for each in draws]
    law, cuts = pareto_law(1, most, shape, scale), statistics.quantiles(lengths, n=100)
    expected = [statistics.fmean(lengths), cuts[49], cuts[98]]
    assert [law.mean, law.percentile(50), law.percentile(99)] == pytest.approx(expected, rel=0.04)


@pytest.mark.parametrize(
    ("text", "share"),
    [
        ("requestdistribution=uniform", 0.01),
        ("requestdistribution=hotspot", 0.04),
        ("requestdistribution=zipfian zipfianconstant=0", 0.01),
        ("requestdistribution=zipfian zipfianconstant=1", 7.48547 / 12.09015),  # harmonic numbers
        ("requestdistribution=uniform keyranges=1,0,3,0", 0.03),
        ("requestdistribution=exponential exponential.percentile=50 exponential.frac=0.01", 0.5),
    ],
)
def test_the_share_of_the_hottest_keys(text, share):
    assert share_of_the_hottest(given(text), 100_000) == pytest.approx(share, rel=0.002)


def test_check_workload_says_what_a_workload_will_do(tmp_path):
    mix = "readproportion=0.7 insertproportion=0.2 deleteproportion=0.05 scanproportion=0.05 updateproportion=0"
    keys = "requestdistribution=hotspot hotspotdatafraction=0.01 hotsetperiod=5000"
    sizes = "fieldcount=2 fieldlengthdistribution=uniform fieldlength=999 maxscanlength=10"
    (tmp_path / "w").write_text(f"{mix} {keys} {sizes}".replace(" ", "\n"))
    assert list(workload_sections(check_workload(tmp_path / "w", 300_000)))[2:] == [
        "Values: 2 fields of 1 to 999 bytes (median 500, mean 500.0, p99 990)",
        "Scans: 1 to 10 records (median 5, mean 5.5, p99 10)",
        "Popularity: the hottest 1% of keys get about 80.0% of the requests, and move every 5,000 operations",
        "Load: 300,000 records, with 286 MiB of values",
        "Growth: a million operations add 150,000 records (143 MiB). "
        "At that rate the database doubles after 2,000,000 operations",
    ]


def test_the_amplifications_go_by_the_counted_bytes_and_a_seed_parts_no_runs(tmp_path):
    saved = Saved(tmp_path / "results")
    saved.keep(LMDB_LOAD, LMDB_RUN)
    for phase, written in zip(saved.manifest.phases, (3_000_001, 70_007), strict=True):
        phase.properties |= given(f"{PARETO} seed=1")
        saved.file(phase.id, "payload.json").write_text(json.dumps({"written_bytes": written}))
    results = open_results(saved.save())
    load, run = results.summary()["phases"]
    assert (load["payload_written_bytes"], load["payload_stored_bytes"]) == (3_000_001, 3_000_001)
    assert (run["payload_written_bytes"], run["payload_stored_bytes"]) == (70_007, 3_000_001)
    assert run["write_amplification"] == run["write_bytes"] / 70_007
    assert not any("seed" in workload_of(results.measure(phase)) for phase in results.manifest.phases)
