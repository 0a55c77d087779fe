import csv
import json
import os
import signal
from pathlib import Path
from types import SimpleNamespace

import pytest

from bed import believed, needs_root, state_of, until
from lab import sh
from ycsb_testbed import ASSETS
from ycsb_testbed.analysis.compare.claim_rules import ratio_verdict
from ycsb_testbed.analysis.compare.claims import judge_claims
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.figures.statistics import Ratio
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest, PlannedHost
from ycsb_testbed.planning.estimates import peak_disk
from ycsb_testbed.planning.plan import Planner, turns
from ycsb_testbed.planning.request import MemoryLimit, Options
from ycsb_testbed.planning.study import read_study
from ycsb_testbed.planning.study_plan import plan_study
from ycsb_testbed.planning.variants import choose_systems

HOST = PlannedHost(name="h", holds_data=True, is_client=True, address="127.0.0.1", cache="/c", workdir="/w")
SMALL = "experiments:\n  - name: a\n    phases:\n      - load: 10k\n      - run: 1k\n"


def planned(name, scale=1, repeats=None, only=(), systems=("lmdb", "leveldb"), **options):
    manifest = Manifest(id="x", created="", testbed_version="", hosts=[HOST], systems=choose_systems(systems, {}))
    planner = Planner(manifest, Options(**options))
    plan_study(planner, read_study(str(name)), list(only), scale, repeats)
    for phase in manifest.phases:
        planner.fit_to_memory(phase, 64 << 30)
    return manifest


def test_scaling_keeps_the_regime():
    phases = planned("symas-2013-08", 32, 2, ["10m-4k"]).phases
    assert [phase.system for phase in phases[::2]] == ["lmdb", "leveldb", "leveldb", "lmdb"]
    load, run = phases[2:4]
    assert (load.records, run.operations, run.memory) == (312_500, 31_250, 256 << 20)
    assert (run.engine["write_buffer"], run.engine["block_cache"]) == (2 << 20, 256 << 10)
    assert run.load == load.id and run.discard and run.settings.own_disk and run.settings.read_ahead_kb == 128
    assert (run.warmup_reads, run.warmup_keys) == (3125, "zipfian")


@pytest.mark.parametrize("name", ["symas-2013-08", "symas-2013-09"])
def test_lmdb_reads_no_further_ahead_than_the_studys_did(name):
    def readahead(**options):
        phases = planned(name, systems=("lmdb", "leveldb", "rocksdb"), **options).phases
        return {(phase.system, phase.engine["readahead"]) for phase in phases if "readahead" in phase.engine}

    assert readahead() == {("lmdb", False)}
    assert readahead(settings={"lmdb.readahead": "true"}) == {("lmdb", True)}
    assert planned(name, systems=("hyperdex-lmdb", "hyperdex-hyperleveldb")).phases
    assert any("asymmetry" in departure for departure in read_study(name).departures)


def test_data_that_fits_is_warmed_whole():
    run = planned("value-sizes", 10).phases[1]
    assert (run.warmup_reads, run.warmup_keys) == (100_000, "sequential")


@pytest.mark.parametrize("name", ["symas-2013-08", "symas-2013-09"])
def test_one_disk_of_the_studys_size_is_enough(name):
    manifest = planned(name, repeats=3, systems=("hyperdex-lmdb", "hyperdex-hyperleveldb", "lmdb", "leveldb"))
    assert 425e9 < peak_disk(manifest.phases, {}) < 500e9


@pytest.mark.parametrize("count", [2, 3, 4])
def test_every_system_has_every_place_equally_often(count):
    names = list("abcd"[:count])
    for place in zip(*(turns(names, repeat) for repeat in range(2 * count)), strict=True):
        assert sorted(place) == sorted(names * 2)


def test_published_ratios_follow_from_the_published_table():
    with (ASSETS / "workloads/published.csv").open() as file:
        rows = {(row["experiment"], row["phase"], row["engine"]): row for row in csv.DictReader(file)}
    checked = 0
    for experiment in [*read_study("symas-2013-08").experiments, *read_study("symas-2013-09").experiments]:
        for claim in experiment.claims.values():
            sides = [rows.get((experiment.name, claim.phase, engine)) for engine in ("lmdb", "hyperleveldb")]
            if claim.measure in ("speed", "cpu") and claim.published and all(sides):
                lmdb, other = (float(row["throughput_ops_s" if claim.measure == "speed" else "cpu_s"]) for row in sides)
                assert claim.published == pytest.approx(
                    lmdb / other if claim.measure == "speed" else other / lmdb, abs=0.006
                )
                checked += 1
    assert checked == 11


def test_a_sweep_sets_properties_settings_and_memory(tmp_path):
    sweep = "    sweep:\n      fieldlength: 10, 20\n      write_buffer: [1M]\n      memory: [128M]\n"
    (tmp_path / "s.yml").write_text(SMALL + sweep)
    runs = planned(tmp_path / "s.yml", systems=["leveldb"]).phases[1::2]
    assert [(run.properties["fieldlength"], run.engine["write_buffer"], run.memory) for run in runs] == [
        (length, 1 << 20, 128 << 20) for length in ("10", "20")
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("repeat: 3\n" + SMALL, "line 1.*Did you mean repeats"),
        (SMALL.replace("10k", "10,000"), "line 4.*not a count"),
        (SMALL.replace("run:", "load:"), "line 5.*each later one"),
        (SMALL + "    sweep:\n      threads: [1]\n", "line 7.*Did you mean threadcount"),
        (SMALL + "settings:\n  read_ahead: 4\n", "line 7.*Did you mean"),
        ("systems: lmbd\n" + SMALL, "line 1.*Did you mean lmdb"),
        ("repeats: 1000\n" + SMALL, "the limit is 2,000"),
        ("memory: 8M\n" + SMALL, "under its floor"),
        ("title: t\nproperties:\n  insertorder: random\n" + SMALL, "s.yml, line 3: insertorder=random"),
        (SMALL + "    properties:\n      fieldlength: 4k\n", "s.yml, line 7: fieldlength=4k"),
        (SMALL + "        properties: {threadcount: 0}\n", "s.yml, line 6: threadcount=0"),
        (SMALL + "        properties: {fieldlength: 5}\n", "s.yml, line 6: The run has fieldlength=5"),
        (SMALL + "    sweep:\n      fieldlength: [10, big]\n", "s.yml, line 7: fieldlength=big"),
        (SMALL + "    sweep:\n      target: [100, 1]\n", "s.yml, line 7: target=1 .*at least 2"),
        (SMALL + "    sweep:\n      memory: [lots]\n", "s.yml, line 7.*memory.*not a size"),
        (SMALL + "    sweep:\n      recordcount: [1x]\n", "s.yml, line 7.*recordcount.*not a count"),
        (SMALL + "    sweep:\n      write_buffer: [big]\n", "s.yml, line 7: Setting write_buffer=big"),
        (SMALL + "    sweep:\n      levledb.sync: [true]\n", "s.yml, line 7.*Did you mean leveldb"),
        (SMALL + "settings:\n  lmdb.sync: maybe\n", "s.yml, line 7: Setting lmdb.sync=maybe"),
        (SMALL + "    settings:\n      read_ahead_kb: 3\n", "s.yml, line 7: Setting read_ahead_kb=3"),
    ],
)
def test_mistakes_are_named(tmp_path, text, words):
    (tmp_path / "s.yml").write_text(text)
    with pytest.raises(Refusal, match=words):
        planned(tmp_path / "s.yml")


def test_the_command_lines_mistake_is_not_blamed_on_the_study(tmp_path):
    (tmp_path / "s.yml").write_text("properties: {fieldlength: 10}\nsettings: {sync: true}\n" + SMALL)
    with pytest.raises(Refusal, match=r"^-p fieldlength: "):
        planned(tmp_path / "s.yml", properties={"fieldlength": "4k"})
    with pytest.raises(Refusal, match=r"^Setting sync=maybe"):
        planned(tmp_path / "s.yml", settings={"sync": "maybe"})


@pytest.mark.parametrize(
    ("value", "interval", "published", "at_least", "verdict"),
    [
        (2.0, (1.8, 2.2), 2.14, False, "agrees"),
        (4.0, (3.5, 4.5), 2.14, False, "same-direction"),
        (4.0, (3.5, 4.5), 2, True, "agrees"),
        (1.65, (1.62, 1.68), 2, True, "same-direction"),
        (1.95, (1.8, 2.1), 2, True, "agrees"),
        (0.5, (0.4, 0.6), 2.14, False, "contradicted"),
        (0.6, (0.5, 0.7), 0.56, False, "agrees"),
        (1.5, (1.2, 1.8), 0.56, False, "contradicted"),
        (2.14, (0.9, 5), 2.14, False, "inconclusive"),
        (1.1, (1.05, 1.15), 1, True, "agrees"),
        (0.9, (0.85, 0.95), 1, True, "contradicted"),
        (2.14, None, 2.14, False, "inconclusive"),
    ],
)
def test_the_rule_for_ratios(value, interval, published, at_least, verdict):
    assert ratio_verdict(Ratio(value, interval), published, at_least)[0] == verdict


def claims_of_fake_runs(experiment="10m-4k", read_ahead_kb="128", target="0", **changes):
    """Made-up summaries in which LMDB is about twice as good at everything."""
    manifest = planned(
        "symas-2013-08", 32, 3, [experiment], settings={"read_ahead_kb": read_ahead_kb}, properties={"target": target}
    )
    measured = []
    for phase in manifest.phases:
        slow, noise = 2 if phase.system == "leveldb" else 1, 1 + phase.repeat / 100
        tree = {"depth": 4, "branch_pages": 1800, "leaf_pages": 112_000, "overflow_pages": phase.records, "entries": 1}
        summary = {
            **{"system": phase.system, "verdict": "valid", "operations": 1000, "goodput_ops_s": noise / slow},
            **{"server_cpu_s": noise * slow, "settled": True, "settle_s": 110 * noise * slow, "settle_cpu_s": 350},
            **{"disk_bytes": 1e9, "payload_stored_bytes": 1e9, "disk_reads_per_op": 1, "read_bytes_per_op": 100_000},
            **{
                "space_amplification": 1,
                "read_ahead_kb": 128,
                "steadiness": SimpleNamespace(own_stalled_share=(slow - 1) / 5),
            },
            "mdb_stat": {"page_size": 4096, "databases": {"Main DB": tree}},
        }
        named = dict.fromkeys(("id", "title", "phase", "turn", "repeat", "records", "threads"))
        fake = {"phase": phase, "manifest": manifest, "memory_bytes": phase.memory, "servers": [None]}
        measured.append(SimpleNamespace(**fake, summary=PhaseSummary(**named, **summary | changes)))
    return {claim.id: claim.verdict for claim in judge_claims(manifest, measured)}


def test_each_kind_of_claim_gets_its_verdict():
    verdicts = claims_of_fake_runs() | {k: v for k, v in claims_of_fake_runs("100m-4k").items() if "100m" in k}
    assert {name for name, verdict in verdicts.items() if verdict == "same-direction"} == {
        *("10m-4k/load-cpu", "100m-4k/load-speed", "100m-4k/load-cpu", "100m-4k/run-cpu")
    }
    assert list(verdicts.values()).count("agrees") == 7


@pytest.mark.parametrize(
    "changes", [{"read_ahead_kb": "none"}, {"disk_bytes": 1e6}, {"disk_reads_per_op": 0, "read_bytes_per_op": 0}]
)
def test_run_claims_need_the_regime(changes):
    verdicts = claims_of_fake_runs(**changes)
    assert (verdicts["10m-4k/run-speed"], verdicts["10m-4k/load-speed"]) == ("inconclusive", "agrees")


def test_a_target_rate_leaves_speed_untested_but_not_cpu():
    verdicts = claims_of_fake_runs(target="2000")
    assert {verdicts[f"10m-4k/{name}"] for name in ("load-speed", "run-speed", "load-steadiness")} == {"inconclusive"}
    assert verdicts["10m-4k/run-cpu"] == "agrees"


def test_claims_that_the_evidence_cannot_carry():
    assert claims_of_fake_runs(verdict="suspect")["10m-4k/load-speed"] == "inconclusive"
    assert (
        claims_of_fake_runs(steadiness=SimpleNamespace(own_stalled_share=0), runtime_s=9)["10m-4k/load-steadiness"]
        == "inconclusive"
    )
    assert claims_of_fake_runs("100m-4k", settle_cpu_s=0)["100m-4k/settle"] == "contradicted"


def test_the_command_line_beats_a_studys_setting_for_one_system(tmp_path):
    (tmp_path / "s.yml").write_text("settings: {leveldb.write_buffer: 4M}\n" + SMALL)
    load = planned(tmp_path / "s.yml", systems=["leveldb"], settings={"write_buffer": "32M"}).phases[0]
    assert load.engine["write_buffer"] == 32 << 20


def test_a_sweep_beats_the_command_line_and_keeps_its_labels_true(tmp_path):
    (tmp_path / "s.yml").write_text(SMALL + "    sweep:\n      memory: [256M, 1G]\n      fieldlength: [10]\n")
    manifest = planned(
        tmp_path / "s.yml", memory=MemoryLimit.parse("2G"), properties={"fieldlength": "5", "fieldcount": "2"}
    )
    assert {(p.sweep["memory"], p.memory) for p in manifest.phases} == {("256M", 256 << 20), ("1G", 1 << 30)}
    assert manifest.study["changed"] == ["fieldcount=2"]
    assert planned("symas-2013-08", memory=MemoryLimit.parse("2G")).study["changed"] == ["memory=2G"]


def test_a_stopped_study_measures_the_phase_again(bed, cache):
    (bed.folder / "s.yml").write_text("properties: {target: 2500, fieldlength: 100}\n" + SMALL)
    controller = bed.start("study", "s.yml")
    until(lambda: state_of(cache, "localhost")["done"])
    os.kill(state_of(cache, "localhost")["pids"]["client"], signal.SIGSTOP)  # or the load might end first
    controller.send_signal(signal.SIGINT)
    bed.finish(controller, 1)
    bed.run("resume")
    assert [(phase["phase"], believed(phase)) for phase in bed.phases()] == [
        ("load", False),
        ("load", True),
        ("run", True),
    ]


@pytest.mark.thorough
def test_progress_goes_on_when_a_phase_stopped_on_its_host_is_measured_again(bed, cache):
    (bed.folder / "s.yml").write_text("properties: {target: 2500, fieldlength: 100}\n" + SMALL)
    controller = bed.start("study", "s.yml")
    until(lambda: state_of(cache, "localhost")["done"])
    pids = state_of(cache, "localhost")["pids"]
    os.kill(pids["client"], signal.SIGSTOP)  # or the load might end first
    os.kill(pids["agent"], signal.SIGTERM)
    assert "Traceback" not in controller.communicate(timeout=400)[1]
    assert [phase["phase"] for phase in bed.phases()] == ["load", "load", "run"]


def test_invalid_phases_test_nothing():
    assert set(claims_of_fake_runs(verdict="invalid").values()) == {"not-tested"}


def host_state():
    own = next(
        line for line in Path("/proc/self/cgroup").read_text().splitlines() if ":memory:" in line or "0::" in line
    )
    groups = list(Path("/sys/fs/cgroup").glob(f"**/{own.rpartition('/')[2] or '*'}/ycsb-testbed-*"))
    return (
        sh("losetup", "-a"),
        {path: path.read_text() for path in Path("/sys/block").glob("*/queue/read_ahead_kb")},
        groups,
    )


@needs_root
@pytest.mark.thorough
def test_a_miniature_study_reads_from_its_own_disk(bed):
    before = host_state()
    settings = ["--set", "read_ahead_kb=4", "--set", "read_iops=2000", "--systems", "lmdb,leveldb"]
    settings += ["--set", "layout=plain"]  # or LevelDB would compact for minutes at that rate
    done = bed.run("study", "symas-2013-08", "--scale", "200", "--only", "10m-4k", *settings)
    assert "stand in for" in done.stdout.splitlines()[0]
    summary = bed.summary()
    for phase in summary["phases"]:
        assert believed(phase), phase["reasons"]
        assert (phase["memory_limit_bytes"], phase["read_ahead_kb"]) == ((8 << 30) // 200, 4)
        if phase["phase"] == "run":
            assert phase["disk_reads_per_op"] > 0.3 and phase["read_bytes_per_op"] < 40_000
            assert phase["disk_reads_per_op"] * phase["throughput_ops_s"] < 2400
    assert {claim["verdict"] for claim in summary["claims"]} == {"inconclusive", "not-tested"}
    assert host_state() == before and not list((bed.folder / "the data").iterdir())


@needs_root
@pytest.mark.thorough
def test_the_host_is_restored_after_a_crash_and_the_study_goes_on(bed, cache):
    before = host_state()
    (bed.folder / "s.yml").write_text(
        "repeats: 2\nmemory: 64M\nsettings: {own_disk: true, read_ahead_kb: 8}\n"
        "properties: {target: 2500, fieldlength: 100}\n" + SMALL
    )
    controller = bed.start("study", "s.yml")
    until(lambda: state_of(cache, "localhost")["done"])
    controller.kill()
    os.kill(state_of(cache, "localhost")["pids"]["agent"], signal.SIGKILL)
    assert host_state() != before
    bed.run("resume", status=1)
    assert host_state() == before
    assert [phase["verdict"] == "invalid" for phase in bed.phases()] == [True, True, False, False]
    assert json.loads((bed.results / "manifest.json").read_text())["phases"][1]["state"] == "skipped"
