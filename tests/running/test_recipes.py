"""docs/recipes.md as it is written, but for its counts and durations."""

import csv
import io
import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

import saved_results
from bed import REPOSITORY, believed
from native import connect, redis, succeed

SECTIONS = dict(re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", (REPOSITORY / "docs/recipes.md").read_text(), re.MULTILINE))


def recipe(bed, title, **swaps):
    """Saves the section's files, and returns its commands."""
    text = SECTIONS[title]
    for old, new in ({"1m": "3k", "30s": "1s"} | swaps).items():
        text = re.sub(rf"\b{old}\b", str(new), text)
    for name, content in re.findall(r"Save this as\s`(.*?)`:\n\n```\w+\n(.*?)```", text, re.DOTALL):
        (bed.folder / name).write_text(content)
    return [shlex.split(line) for line in re.findall("^testbed (.*)", text, re.MULTILINE)]


def follow(bed, title, **swaps):
    output = [bed.run(*command) for command in recipe(bed, title, **swaps)][-1]
    assert all(map(believed, bed.phases())), [phase["reasons"] for phase in bed.phases()]
    return output


def by_system(bed, kind="load"):
    return {phase["system"]: phase for phase in bed.phases() if phase["phase"] == kind}


def copy_lmdb(prefix):
    for folder in ("lib", "include"):
        (prefix / folder).mkdir(parents=True)
    shutil.copy("/usr/include/lmdb.h", prefix / "include")
    for name in ("liblmdb.so", "liblmdb.so.0"):
        shutil.copy(next(Path("/usr/lib").glob("*/liblmdb.so")), prefix / "lib" / name)


def test_every_recipe_has_a_test():
    assert len(SECTIONS) == 11
    assert [title for title in SECTIONS if f'"{title}"' not in Path(__file__).read_text()] == []


@pytest.mark.thorough
def test_variants(bed):
    """The prefix holds a copy of the distribution's LMDB."""
    settings, released, versions, study = recipe(bed, "Compare two settings, or two versions")
    bed.run(*settings)
    loads = by_system(bed)
    assert [loads[label]["settings"]["write_buffer"] for label in ("small", "large")] == [4 << 20, 64 << 20]
    assert loads["small"]["engine"]["flushes"] > loads["large"]["engine"]["flushes"]

    bed.run(*released)
    old, new = by_system(bed).values()
    assert (old["title"], old["version"]) == ("old: RocksDB 9.9.3 (kvnode)", "rocksdb 9.9.3")
    assert new["version"].startswith("rocksdb 11.")

    copy_lmdb(bed.folder / "my-lmdb")
    bed.run(*versions)
    servers = [shlex.split(path.read_text())[1] for path in sorted(bed.results.glob("phases/*/*/server.command"))]
    assert ["my-lmdb/lib/liblmdb.so" in succeed("ldd", server) for server in servers] == [False, True]

    said = bed.run(*study).stdout
    assert [phase["system"] for phase in bed.phases()] == ["small", "large", "large", "small"]
    assert "95%" in said


def test_options(bed):
    follow(bed, "Set the engine's own options", **{"1m": "40k"})
    plain, zstd = by_system(bed).values()
    assert [each["engine_options"]["compression"] for each in (plain, zstd)] == ["kNoCompression", "kZSTD"]
    assert zstd["engine_options"]["block_based_table_factory.block_size"] == "4096"
    assert zstd["space_amplification"] < 0.6 < 1 < plain["space_amplification"]

    wrong = ["--systems", "plain=rocksdb", "--set", "option.compresion=kZSTD"]
    assert "not recognized: compresion" in bed.refused("load", "1k", *wrong)
    bed.run("run", "1k", "--systems", "plain")  # the database is still there


def test_more_systems(bed):
    follow(bed, "Compare with SQLite, WiredTiger and PostgreSQL")
    loads, runs = by_system(bed), by_system(bed, "run")
    assert list(runs) == ["sqlite", "wiredtiger", "postgresql"]
    assert all(load["write_amplification"] > 1 for load in loads.values())
    assert runs["postgresql"]["engine_options"]["work_mem"] == "8MB"
    # The postmaster alone would have next to none: a process of its own serves each connection.
    assert runs["postgresql"]["server_cpu_s"] / 3000 > 10e-6
    said = bed.refused("run", "1k", "--systems", "postgresql", "--set", "option.work_men=8MB")
    assert 'unrecognized configuration parameter "work_men"' in said


def test_a_running_server(bed, tmp_path):
    with redis(tmp_path) as server, connect(server) as ask:
        title, swaps = "Measure a server that is already running", {"6379": server.port, "1234": server.process.pid}
        follow(bed, title, **swaps)
        assert all(phase["server_cpu_s"] > 0 and phase["space_amplification"] is None for phase in bed.phases())
        assert "did not start this server" in (bed.results / "report.html").read_text()

        before = ask("hgetall", key := ask("randomkey"))
        load = recipe(bed, title, **swaps)[0][:-2]
        assert "already holds the key" in bed.run(*load, status=1).stderr
        bed.run("clean")
        assert (ask("hgetall", key), ask("dbsize")) == (before, 3000)

        ask("set", "somebody's", "own")
        bed.run(*load, "--set", "replace=true")
        assert (bed.phases()[0]["server_cpu_s"], ask("get", "somebody's")) == (None, b"own")


@pytest.mark.thorough
def test_a_service(bed):
    follow(bed, "Choose an engine for a service", **{"200000": 500})
    runs = by_system(bed, "run").values()
    counts = [{name: each["count"] for name, each in run["latency"].items()} for run in runs]
    assert counts == counts[:1] * 4 and all(run["write_amplification"] and run["space_amplification"] for run in runs)
    assert counts[0] == pytest.approx({"READ": 2100, "INSERT": 600, "DELETE": 150, "SCAN": 150}, rel=0.25)


def test_restored_repeats(bed):
    load, run = recipe(bed, "Run for a time, several times, on one load")
    bed.run(*load)
    database = bed.folder / "the data/lmdb/db/data.mdb"
    written = database.stat().st_mtime_ns
    said = bed.run(*run).stdout
    runs = bed.phases()[2:]
    assert database.stat().st_mtime_ns == written
    assert [(each["repeat"], each["earlier_runs"]) for each in runs] == [(n, []) for n in (1, 1, 2, 2, 3, 3)]
    assert len({each["group"] for each in runs}) == 1
    assert "95%" in said and "(3 repeats;" in said and "Load of" not in said
    assert "one load" in " ".join(bed.summary()["notes"])
    assert sorted(path.name for path in (bed.folder / "the data").iterdir()) == ["leveldb", "lmdb"]


@pytest.mark.thorough
def test_a_sweep_of_the_target(bed):
    follow(bed, "Chart latency against rate", **{"30s": "2s"})
    rows = list(csv.DictReader(io.StringIO(bed.run("summary", bed.results, "--format", "csv").stdout)))
    assert [row["target_ops_s"] for row in rows] == ["", "1000", "2000", "4000"]
    assert "target 4,000/s" in rows[3]["name"]
    assert "READ p99 against rate" in (bed.results / "report.html").read_text().partition("<details")[0]


def test_the_core_workloads(bed):
    (command,) = recipe(bed, "Run YCSB's workloads A to F")
    said = bed.run(*command, "--scale", "500").stdout
    load, *runs = bed.phases()
    assert [run["name"] for run in runs] == [f"workload{letter}" for letter in "abcdef"]
    assert all(believed(run) and run["load"] == load["id"] and not run["earlier_runs"] for run in runs)
    assert re.search(r"workloada +[\d,]+\s+workloadb +[\d,]+", said)
    assert (bed.results / "ansible.log").read_text().count("PLAY [Carry out phases]") == 1


def test_rerun_and_the_gate(bed):
    load, rerun = recipe(bed, "Repeat an experiment")
    bed.run(*load, "--set", "writemap=false")
    bed.run(*rerun)
    (before,), (after,) = (bed.phases(bed.folder / name) for name in ("before", "after"))
    assert (after["settings"], after["properties"]) == (before["settings"], before["properties"])
    assert after["settings"]["writemap"] is False

    (gate,) = recipe(bed, "Fail a CI job on a regression")
    bed.run("rerun", "before", "--results", "slow", "--set", "sync=true")
    same = bed.run(*gate[:2], "before", *gate[3:], "--format", "json", status=0 if before["verdict"] == "valid" else 3)
    assert not json.loads(same.stdout)["failures"]
    assert "INSERT p99" in bed.run(*gate[:2], "slow", *gate[3:], status=1).stderr


@pytest.mark.thorough
def test_a_comment_on_a_pull_request(bed):
    """Both prefixes hold the distribution's LMDB. On a busy machine any outcome may be right."""
    for label in ("old", "new"):
        copy_lmdb(bed.folder / label)
    load, run, gate = recipe(bed, "Comment on a pull request", **{"5s": "1s", "30m": "1m"})
    bed.run(*load)
    bed.run(*run)
    done = saved_results.command(*gate[:-2], cwd=bed.folder)
    outcome = {0: "Passed", 1: "Failed", 3: "Inconclusive"}[done.returncode]
    assert done.stdout.startswith(f"## {outcome}: new (B) against old (A)")
    assert f"Valid rounds: {len(bed.phases()) // 2 - 1}." in done.stdout
