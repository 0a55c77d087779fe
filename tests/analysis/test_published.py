"""A study's published figures beside the measured ones, and what its scale changes."""

import json

import pytest

from saved_results import LEVELDB_LOAD, LEVELDB_RUN, LMDB_LOAD, LMDB_RUN, V1, Saved, command, facts
from ycsb_testbed.analysis.figures.zipfian import first_touch_share
from ycsb_testbed.analysis.render.charts import Plot
from ycsb_testbed.analysis.render.document import Notice, Section
from ycsb_testbed.analysis.render.outline import outline
from ycsb_testbed.analysis.render.summary import as_markdown
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.model.units import format_number
from ycsb_testbed.planning.study import read_study


def as_study(tmp_path, experiment, disk_model=None):
    saved = Saved(tmp_path / "results")
    name = "symas-2013-08" if experiment.endswith("4k") else "symas-2013-09"
    saved.manifest.study = read_study(name).model_dump(mode="json") | {"changed": []}
    for phase in saved.manifest.phases:
        phase.experiment, phase.scale, phase.memory = experiment, 250, 32 << 20
        phase.settings.own_disk, phase.settings.disk_model = True, disk_model
    saved.set_runtime(LEVELDB_LOAD, 6000)  # long enough for a line
    return saved


def by_name(summary):
    return {(each["system"], each["phase"], each["figure"]): each for each in summary["published"]}


def test_each_published_figure_stands_beside_ours(tmp_path):
    folder = as_study(tmp_path, "100m-4k", "hdd").save()
    summary = json.loads(command("summary", folder, "--format", "json").stdout)
    figures, run = by_name(summary), next(phase for phase in summary["phases"] if phase["id"] == LEVELDB_RUN)
    assert len(figures) == 2 * (1 + 2 * 5) and all(each["same_disk"] for each in figures.values())
    assert figures["lmdb", "run", "throughput_ops_s"]["published"] == 119
    rate, p99 = (figures["leveldb", "run", name] for name in ("throughput_ops_s", "READ_p99_us"))
    assert (rate["published"], rate["measured"], rate["ratio"]) == (63, run["goodput_ops_s"], run["goodput_ops_s"] / 63)
    assert (p99["published"], p99["measured"]) == (383_000, run["latency"]["READ"]["p99_us"])
    assert "this is a model of it" in (text := as_markdown(open_results(folder))) and "383 to 384 ms" in text


@pytest.mark.parametrize(("experiment", "words"), [("100m-4k", "not known to be one"), ("10m-4k", "SSD of 2013")])
def test_another_disk_is_said_to_be_one(tmp_path, experiment, words):
    results = open_results(as_study(tmp_path, experiment).save())
    assert {figure.same_disk for figure in results.published} == {False} and words in as_markdown(results)


def test_profiled_phases_are_not_held_against_the_study(tmp_path):
    saved = as_study(tmp_path, "100m-4k")
    for phase in saved.manifest.phases:
        phase.settings.profile = True
    results = open_results(saved.save())
    assert {figure.measured for figure in results.published} == {None}
    own = [claim for claim in results.claims if claim.id.startswith("100m-4k/")]
    assert own and all(each.verdict == "not-tested" and "profiled-left-out" in facts(each.why) for each in own)


def test_what_is_unknown_is_null(tmp_path):
    saved = as_study(tmp_path, "10m-4k")
    saved.invalidate(LEVELDB_RUN)
    figures = by_name(open_results(saved.save()).summary())
    invalid, rounded_to_0 = figures["leveldb", "run", "throughput_ops_s"], figures["lmdb", "run", "READ_p95_us"]
    assert (invalid["measured"], invalid["ratio"]) == (None, None)
    assert rounded_to_0["measured"] and (rounded_to_0["published"], rounded_to_0["ratio"]) == (0, None)
    assert open_results(V1).summary()["published"] == []


@pytest.mark.parametrize("layout", [{}, {"layout": "hyperdex"}])
def test_mdb_stat_is_scaled_up_and_held_against_the_published(tmp_path, layout):
    saved = as_study(tmp_path, "100m-1k")
    for name in (LMDB_LOAD, LMDB_RUN):
        saved.manifest.phase(name).engine |= layout
    results = open_results(saved.save())
    blocks = [block for _, block in outline(results).walk()]
    (section,) = (block for block in blocks if isinstance(block, Section) and "scaled up" in block.title)
    table, *sentences = section.blocks
    leaves = results.measure(results.manifest.phase(LMDB_RUN)).summary.mdb_stat["databases"]["Main DB"]["leaf_pages"]
    ratio = format_number(250 * leaves / 82_883_885)
    assert ["Leaf pages", f"{leaves:,}", f"{250 * leaves:,}", "82,883,885", ratio] in table.rows
    assert "after its run" in table.title and "split" in sentences[-1]
    assert any("Without layout" in each for each in sentences) != bool(layout)
    assert any(isinstance(block, Notice) and "not HyperDex's" in block.text for block in blocks)
    assert ("still not HyperDex's" in " ".join(results.notes)) == bool(layout)


def levels(results):
    (plot,) = (block for _, block in outline(results).walk() if isinstance(block, Plot) and "claims" in block.title)
    assert any(line.name.startswith("LevelDB") for line in plot.lines)
    return [line.y[0] for line in plot.lines if line.name.startswith(("Published", "Claimed"))]


def test_the_load_is_charted_against_the_published_rates(tmp_path):
    assert levels(open_results(as_study(tmp_path, "100m-1k").save())) == [3167, 5637]


def test_without_published_rates_it_is_charted_against_the_claimed_ratio(tmp_path):
    results = open_results(as_study(tmp_path, "100m-4k").save())
    lmdb = results.measure(results.manifest.phase(LMDB_LOAD)).summary
    assert levels(results) == [lmdb.goodput_ops_s / 5]


@pytest.mark.parametrize(("scale", "simulated"), [(1, 0.55), (32, 0.65), (251, 0.73)])
def test_first_touches_match_a_simulation_of_ycsbs_generator(scale, simulated):
    operations = 10**6 // scale
    assert first_touch_share(10**8 // scale, operations, min(operations, 10**5)) == pytest.approx(simulated, abs=0.015)


def test_departures_have_their_sizes(tmp_path):
    saved = as_study(tmp_path, "100m-4k", "hdd")
    saved.manifest.phase(LEVELDB_LOAD).engine |= {"max_open_files": 74, "file_size": 1 << 20, "write_buffer": 2 << 20}
    run = saved.manifest.phase(LMDB_RUN)
    run.unscaled_operations, run.warmup_keys = 10**9, "zipfian"
    saved.manifest.phase(LMDB_LOAD).setup["localhost"]["cgroup_version"] = 1
    said = " ".join(open_results(saved.save()).departures)
    assert "are 1/250 of the study's size" in said and "its scale calls for 4,000,000" in said
    assert "2 levels, against 5 at full size. Its table cache covers 83.9% of the data, against 10.4%" in said
    assert "would be scaled to 262 KiB" in said and "32 times as often" in said
    assert all(topic in said for topic in ("First touches: ", "Flushes: ", "Dirty pages: "))


def test_the_ratio_to_a_rounded_percentile_is_a_range(tmp_path):
    results = open_results(as_study(tmp_path, "10m-4k").save())
    ours_ms = results.measure(results.manifest.phase(LEVELDB_RUN)).summary.latency["READ"].p99_us / 1000
    assert f"| {format_number(ours_ms / 4)} to {format_number(ours_ms / 3)} |" in as_markdown(results)
