import csv
import io
import json

import pandas as pd
import pytest

from saved_results import LEVELDB_LOAD, LEVELDB_RUN, LMDB_LOAD, LMDB_RUN, V1, Saved, command
from ycsb_testbed.analysis.render.summary import as_csv, as_markdown
from ycsb_testbed.analysis.render.tables import group_table
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.api import Experiment, Refusal


@pytest.fixture
def saved(tmp_path):
    return Saved(tmp_path / "results")


def test_format_version_1_keeps_its_figures():
    summary = json.loads(command("summary", V1, "--format", "json").stdout)
    assert (summary["format_version"], summary["claims"]) == (1, [])
    assert [(p["system"], p["phase"], p["verdict"], round(p["goodput_ops_s"])) for p in summary["phases"]] == [
        ("lmdb", "load", "valid", 22371),
        ("leveldb", "load", "valid", 14848),
        ("lmdb", "run", "valid", 23866),
        ("leveldb", "run", "valid", 20000),
    ]
    load, _, run, _ = summary["phases"]
    expected = {"records": 20000, "operations": 20000, "failed": 0, "runtime_s": 0.894, "server_cpu_s": 0.44}
    expected |= {"write_bytes": 83353600, "disk_bytes": 83001344, "write_amplification": 1.04192, "settle_s": 0.11148}
    assert {key: load[key] for key in expected} == pytest.approx(expected, rel=1e-4)
    assert load["mdb_stat"]["databases"]["Main DB"]["overflow_pages"] == 20000
    # As YCSB itself printed them.
    printed = {"count": 16113, "min_us": 23, "avg_us": 117.484143, "p50_us": 61, "p95_us": 367, "p99_us": 816}
    assert run["latency"]["READ"] == pytest.approx(printed | {"p999_us": 4783, "max_us": 18559})


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda phase: phase.properties.update(readproportion="0.2", updateproportion="0.2"), "50% read"),
        (lambda phase: phase.properties.update(threadcount="8"), "threads 8"),
        (lambda phase: phase.properties.update(target="500"), "target 500"),
        (lambda phase: setattr(phase, "operations", 40000), "operations 40,000"),
        (lambda phase: setattr(phase, "memory", 64 << 20), "memory limit 64 MiB"),
        (lambda phase: setattr(phase.settings, "read_iops", 60), "read_iops 60"),
    ],
)
def test_runs_that_were_asked_different_things_are_kept_apart(saved, change, said):
    change(saved.manifest.phase(LEVELDB_RUN))
    groups = open_results(saved.save()).groups
    assert [list(group.systems) for group in groups] == [["lmdb", "leveldb"], ["lmdb"], ["leveldb"]]
    assert said in groups[2].title
    assert said not in groups[1].title


def test_like_runs_after_unlike_ones_are_kept_apart(saved):
    saved.manifest.phase(LEVELDB_RUN).properties["requestdistribution"] = "uniform"
    for run in (LMDB_RUN, LEVELDB_RUN):
        saved.clone(run, 900, turn=2, properties=saved.manifest.phase(LMDB_RUN).properties)
    titles = [group.title for group in open_results(saved.save()).groups]
    assert len(set(titles)) == len(titles) == 5


def test_the_table_has_the_means_that_ratios_use_and_no_invalid_figure(saved):
    loads = saved.repeats([1000, 2000, 4000, 100], [1000])
    saved.invalidate(loads[3])
    saved.invalidate(loads[4])
    saved.keep(*loads)
    rows = {name: cells for name, *cells in group_table(open_results(saved.save()).groups[0]).rows}
    assert rows["Throughput (ops/s)"] == ["11,667", "\N{EN DASH}"]
    assert rows["Verdict"] == ["1/4 invalid", "invalid"]


def test_hostile_text_stays_text_in_csv_and_markdown(saved):
    saved.manifest.systems["lmdb"].description.title = "=cmd|'/c calc'!A1 <img src=x>\n[a](b)"
    results = open_results(saved.save())
    assert next(csv.DictReader(io.StringIO(as_csv(results))))["title"].startswith("'=cmd")
    assert r"| =cmd\|'/c calc'!A1 \<img src=x\> \[a\](b) |" in as_markdown(results)


def test_the_api_gives_frames(saved):
    saved.invalidate(LEVELDB_RUN)
    experiment = Experiment(saved.save())
    assert list(experiment.phases()["id"]) == [LMDB_LOAD, LEVELDB_LOAD, LMDB_RUN]
    assert len(experiment.phases(invalid=True)) == 4
    assert experiment.phases()["READ_p99_us"].iloc[2] == 816
    ratios = experiment.ratios()
    assert list(ratios["ratio"]) == pytest.approx([1347 / 894, 894 / 1347])
    assert pd.isna(ratios["interval_low"]).all()
    assert experiment.latencies(LMDB_RUN).groupby("operation")["count"].sum().to_dict() == {
        "READ": 16113,
        "UPDATE": 3887,
    }
    assert experiment.timeline(LEVELDB_LOAD)["write_bytes_s"].sum() == pytest.approx(81e6, rel=0.05)
    assert experiment.claims().empty
    with pytest.raises(Refusal, match=f"Did you mean {LMDB_RUN}"):
        experiment.timeline("003-lmdb-ran")
    with pytest.raises(Refusal, match="Did you mean goodput_ops_s"):
        experiment.ratios("goodput_ops")
    with pytest.raises(Refusal, match="Unknown figure 'kept_up'"):
        experiment.ratios("kept_up")
