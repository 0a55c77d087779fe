"""What the planned jobs make the real YCSB do: the warm-up's keys, the pace, and the heap."""

import json
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from bed import believed
from native import QUICK_JVM, bindings, run, succeed
from plans import rough_duration_s
from ycsb_testbed.analysis.figures.zipfian import first_touch_share
from ycsb_testbed.collect.progress import of_warm_up
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import SCALING, Manifest, PlannedHost
from ycsb_testbed.planning.job_spec import JobPlan
from ycsb_testbed.planning.plan import Planner
from ycsb_testbed.planning.request import MemoryLimit, Options, RunRequest
from ycsb_testbed.planning.runs import plan_runs
from ycsb_testbed.planning.variants import choose_systems

RECORDS = 10_000
READS = {"readproportion": "1", "updateproportion": "0"}
WORKLOAD_E = {"readproportion": "0", "updateproportion": "0", "scanproportion": "0.95", "insertproportion": "0.05"}


def planner_of(operations, properties, system="lmdb", clients=1, records=RECORDS, host_memory=64 << 30, **options):
    """With a load and a run planned."""
    places = {"address": "127.0.0.1", "cache": "/c", "workdir": "/w"}
    hosts = [PlannedHost(name=f"h{n}", holds_data=n == 0, is_client=True, **places) for n in range(clients)]
    manifest = Manifest(id="x", created="", testbed_version="", hosts=hosts, systems=choose_systems([system], {}))
    planner = Planner(manifest, Options(properties=properties, **options))
    planner.loads(records)
    plan_runs(planner, RunRequest(planner.options, operations), lambda load: {})
    planner.fit_to_memory(manifest.phases[1], host_memory)
    return planner


def planned_run(*arguments, **options):
    return planner_of(*arguments, **options).manifest.phases[1]


def job_of(planner, client=0, phase=1):
    manifest = planner.manifest
    return JobPlan(manifest, manifest.phases[phase], manifest.hosts[client]).order(Path(), {})


def on_basic_db(job, folder, *more, how=succeed, **options):
    """The output of a job's YCSB on its own dummy binding, which prints each request."""
    for path, text in job["files"].items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text.replace("client.rehearse_in", "unused"))
    command = job["spec"]["ycsb"]["command"]
    program = [word.replace("testbed.RespClient", "site.ycsb.BasicDB") for word in command[command.index("-cp") + 2 :]]
    java = ["java", *QUICK_JVM, "-cp", bindings(None) / "lib/*"]
    return how(*java, *program, *more, cwd=folder / "out", stdin=subprocess.DEVNULL, **options)


def warm_up_and_run(job, folder):
    """The requests of each."""

    def merged(*command, **options):
        return subprocess.check_output(command, stderr=subprocess.STDOUT, text=True, **options)

    warmup, _, timed = on_basic_db(job, folder, how=merged).partition("testbed: ready")
    return warmup, timed


def keys(output, operation="READ"):
    return [int(key) for key in re.findall(rf"^{operation} usertable user(\d+) ", output, re.MULTILINE)]


@pytest.mark.slow
def test_the_warm_up_scans_the_keys_that_are_popular_in_a_run_that_inserts(tmp_path):
    job = job_of(planner_of(5000, WORKLOAD_E | {"fieldlength": "1"}, settings={"warmup": "5000"}))
    warmup, timed = warm_up_and_run(job, tmp_path)
    warmed, popular = Counter(keys(warmup, "SCAN")), Counter(keys(timed, "SCAN")).most_common(2)
    assert all(warmed[key] > count / 2 for key, count in popular)
    assert "[READ], Return=OK, 5000" in (tmp_path / "out/warmup.out").read_text() and "INSERT" not in warmup


@pytest.mark.parametrize("distribution", ["latest", "exponential", "hotspot"])
@pytest.mark.slow
def test_the_warm_up_reads_where_the_run_does(distribution, tmp_path):
    mix = {"readproportion": "0.9", "updateproportion": "0.05", "insertproportion": "0.05", "fieldlength": "1"}
    job = job_of(planner_of(2000, mix | {"requestdistribution": distribution}, settings={"warmup": "2000"}))
    warmup, timed = warm_up_and_run(job, tmp_path)
    in_lower_half = [sum(key < RECORDS / 2 for key in keys(out)) / len(keys(out)) for out in (warmup, timed)]
    assert in_lower_half[0] == pytest.approx(in_lower_half[1], abs=0.08)
    assert max(keys(warmup)) < RECORDS and "UPDATE" not in warmup


@pytest.mark.slow
def test_the_share_of_first_touches_is_that_of_ycsbs_own_keys(tmp_path):
    job = job_of(planner_of(4000, READS | {"fieldlength": "1"}, records=400_000, settings={"warmup": "4000"}))
    warmed, timed = (set(keys(output)) for output in warm_up_and_run(job, tmp_path))
    assert len(timed - warmed) / 4000 == pytest.approx(first_touch_share(400_000, 4000, 4000), abs=0.04)


@pytest.mark.parametrize("distribution", ["zipfian", "latest"])
@pytest.mark.slow
def test_a_miniature_meets_as_large_a_share_of_its_keys_as_the_full_size(distribution, tmp_path):
    def first_touches(scale, scaling):
        mix = READS | {"fieldlength": "1", "requestdistribution": distribution}
        planner = planner_of(200_000 // scale, mix, records=2_000_000 // scale, settings={"warmup": "off"})
        planner.manifest.phases[1].scale, planner.manifest.phases[1].scaling = scale, scaling
        read = keys(on_basic_db(job_of(planner), tmp_path))
        assert max(read) < 2_000_000 // scale
        return len(set(read)) / len(read)

    whole = first_touches(1, SCALING)
    assert first_touches(50, SCALING) == pytest.approx(whole, abs=0.04) and first_touches(50, 1) > whole + 0.06


@pytest.mark.slow
def test_a_warm_up_shows_its_progress_and_ends_at_its_time_out(tmp_path):
    job = job_of(planner_of(10, {}, settings={"warmup": "1m", "warmup_timeout_s": "2"}))
    slow = ["-p", "basicdb.simulatedelay=20", "-p", "basicdb.verbose=false"]
    done = on_basic_db(job, tmp_path, *slow, how=run)
    (tmp_path / "ycsb.err").write_text(done.stderr)
    shown = of_warm_up(tmp_path)
    assert 0 < shown["done"] <= int((tmp_path / "out/warmup.out").read_text().split()[-1]) < shown["reads"] == 10**6


@pytest.mark.slow
def test_sequential_clients_walk_their_own_keys_and_none_that_was_just_warmed(tmp_path):
    planner = planner_of(200, READS | {"requestdistribution": "sequential"}, clients=2, settings={"warmup": "100"})
    warmups, runs = zip(*(warm_up_and_run(job_of(planner, client), tmp_path) for client in (0, 1)), strict=True)
    walks = [sorted(keys(output)) for output in runs]
    assert walks == [list(range(100)), list(range(5000, 5100))]
    assert sorted(keys("".join(warmups))) == [*range(4950, 5000), *range(9950, 10_000)]


@pytest.mark.slow
def test_data_that_fits_has_every_record_read_once(tmp_path):
    job = job_of(planner_of(100, READS, clients=3, records=1001))
    assert sorted(keys(warm_up_and_run(job, tmp_path)[0])) == list(range(1001))


@pytest.mark.slow
def test_a_warm_up_that_cannot_connect_says_so(tmp_path):
    properties = ["-p", "recordcount=9", "-p", "operationcount=9", "-p", "warmup.reads=9"]
    done = run("java", "-cp", bindings(None) / "lib/*", "testbed.Ycsb", "-db", "testbed.RespClient", *properties)
    assert done.returncode == 1 and "resp.host is not set" in done.stderr.splitlines()[-1]


def test_an_in_process_store_is_warmed_in_the_jvm_that_is_measured_and_not_charged_for_it(bed):
    bed.run("load", "5k", "--systems", "mvstore")
    # Fewer operations than threads, and inserts, which are kept only if the store is closed at the end.
    inserts = ["-p", "readproportion=0", "-p", "updateproportion=0", "-p", "insertproportion=1"]
    bed.run("run", "3", "--set", "warmup=1m", *inserts)
    phase = bed.phases()[1]
    assert believed(phase) and phase["operations"] == 3, phase["reasons"]
    folder = next(bed.results.glob("phases/*run/*"))
    assert {path.name for path in folder.glob("*.command")} == {"ycsb.command", "verify-writes.command"}
    assert (folder / "warmup.out").read_text() == "[READ], Return=OK, 1000000\n"
    assert "[CLEANUP], Operations, 3" in (folder / "ycsb.out").read_text()
    marks = json.loads((folder / "record.json").read_text())["marks"]
    assert 0 < phase["server_cpu_s"] < marks["start"]["server_cpu_s"]
    assert marks["start"]["server_read_bytes"] >= phase["read_bytes"]


def test_a_rehearsal_is_not_charged_and_an_in_process_stores_due_compaction_is(bed):
    small_buffer = ["--set", "write_buffer=1M", "-p", "insertorder=hashed", "-p", "writebatch=200"]
    bed.run("load", "20k", "--systems", "leveldbjni", "--set", "warm_client=true", *small_buffer)
    (phase,) = bed.phases()
    folder = next(bed.results.glob("phases/*/*"))
    record, rehearsal = (json.loads((folder / name).read_text()) for name in ("record.json", "rehearsal.json"))
    assert phase["verdict"] != "invalid" and phase["operations"] == 20_000 and rehearsal["with_binding"]
    assert record["marks"]["start"]["time"] - record["began"] > rehearsal["seconds"]
    assert phase["quiet_window_s"] == 0.5 and phase["settle_cpu_s"] >= record["settle"]["closing_cpu_s"] > 0
    log = (folder / "engine.log").read_text()
    assert log.count("Compacting ") == log.count("compacted to: ") > 0 and "Deleting DB during compaction" not in log


def sleep_coarsely():
    Path("/proc/self/timerslack_ns").write_text("700000")


@pytest.mark.parametrize("phase", [0, 1], ids=["load", "run"])
@pytest.mark.slow
def test_oversleep_is_left_out_of_intended_latency(phase, tmp_path):
    paced = READS | {"target": "300", "threadcount": "1", "basicdb.verbose": "false"}
    job = job_of(planner_of(300, paced, records=300, settings={"warmup": "off"}), phase=phase)

    def first_decile(*more):
        """Low, so that it holds on a machine where most threads also wait for a core."""
        output = on_basic_db(job, tmp_path, "-p", "hdrhistogram.percentiles=10", *more, preexec_fn=sleep_coarsely)
        name = "READ" if phase else "INSERT"
        return int(re.search(rf"\[Intended-{name}\], 10thPercentileLatency\(us\), (\d+)", output)[1])

    assert first_decile() < first_decile("-p", "workload=site.ycsb.workloads.CoreWorkload") / 2


@pytest.mark.slow
def test_waiting_for_a_slow_system_stays_in_intended_latency(tmp_path):
    slow = {"basicdb.simulatedelay": "5", "basicdb.randomizedelay": "false", "basicdb.verbose": "false"}
    output = on_basic_db(
        job_of(planner_of(100, READS | slow | {"target": "1000", "threadcount": "1"}, settings={"warmup": "off"})),
        tmp_path,
    )
    # Each operation takes 5 ms and is due 1 ms after the last.
    assert int(re.search(r"\[Intended-READ\], MaxLatency\(us\), (\d+)", output)[1]) > 99 * 4000


@pytest.mark.parametrize(("threads", "clients", "least"), [(4, 1, 2), (15, 1, 7), (15, 2, 14), (1, 3, 3)])
def test_a_target_that_would_kill_threads_is_refused(threads, clients, least):
    assert planned_run(99, {"threadcount": str(threads), "target": str(least)}, clients=clients)
    with pytest.raises(Refusal, match=r"^-p target: "):
        planned_run(99, {"threadcount": str(threads), "target": str(least - 1)}, clients=clients)


@pytest.mark.slow
def test_the_least_target_is_the_least_that_ycsb_survives(tmp_path):
    job = job_of(planner_of(15, READS | {"threadcount": "15", "target": "7"}, settings={"warmup": "off"}))
    assert len(keys(on_basic_db(job, tmp_path))) == 15
    assert keys(on_basic_db(job, tmp_path, "-p", "target=6")) == []


@pytest.mark.parametrize(("options", "heap_mib"), [("", 256), ("-Xmx600m", 600), ("-XX:MaxRAMPercentage=50", 512)])
@pytest.mark.slow
def test_an_in_process_heap_follows_the_memory_limit_unless_the_user_sets_it(options, heap_mib):
    job = job_of(planner_of(9, {}, system="mapdb", memory=MemoryLimit.parse("1G"), settings={"java_options": options}))
    command = job["spec"]["ycsb"]["command"]
    chosen = [word for word in command[2 : command.index("-cp")] if not word.startswith("-Xlog")]
    flags = succeed("java", *chosen, "-XX:+PrintFlagsFinal", "-version")
    assert int(re.search(r" MaxHeapSize += (\d+)", flags)[1]) == heap_mib << 20


@pytest.mark.parametrize(
    ("options", "is_touched"),
    [
        ({}, True),
        ({"memory": MemoryLimit.parse("1G")}, True),
        ({"system": "mapdb"}, True),
        ({"system": "mapdb", "memory": MemoryLimit.parse("1G")}, False),
    ],
)
def test_the_heap_is_faulted_in_beforehand_unless_it_would_take_an_engines_memory(options, is_touched):
    command = job_of(planner_of(9, {}, **options))["spec"]["ycsb"]["command"]
    assert ("-XX:+AlwaysPreTouch" in command) == is_touched


def test_a_servers_memory_limit_leaves_the_clients_heap_alone():
    assert "MaxRAM" not in " ".join(
        job_of(planner_of(9, {}, memory=MemoryLimit.parse("1G")))["spec"]["ycsb"]["command"]
    )


def test_the_duration_follows_the_time_limit_and_the_target():
    def seconds(operations, **properties):
        manifest = planner_of(operations, properties, settings={"warmup": "off"}).manifest
        phase = manifest.phases[-1]
        return rough_duration_s(manifest, [phase]) - phase.settings.quiet_window_s - 7

    assert seconds(10**9, maxexecutiontime="3") == 3
    assert seconds(36_000, target="10") == 3600
    assert seconds(100, target="10", maxexecutiontime="60") == 10


def test_a_load_is_paced_but_has_no_time_limit():
    manifest = planner_of(9, {"target": "10", "maxexecutiontime": "3"}).manifest
    assert rough_duration_s(manifest, manifest.phases[:1]) == pytest.approx(RECORDS / 10, abs=20)


def test_the_disk_need_and_the_warm_up_are_those_of_what_the_time_allows():
    mix = {"insertproportion": "0.5", "readproportion": "0.5", "updateproportion": "0", "target": "1000"}
    timed = planner_of(10**9, mix | {"maxexecutiontime": "3"}, host_memory=32 << 20)
    counted = planned_run(3000, mix, host_memory=32 << 20)
    run = timed.manifest.phases[1]
    assert (run.disk_bytes, run.warmup_reads) == (counted.disk_bytes, 3000)
    assert any("draws again" in warning for warning in timed.warnings)


def test_a_dry_run_states_a_peak_that_covers_each_step(bed):
    bed.run("load", "20k")
    (bed.folder / "s.yml").write_text("experiments: [{name: a, phases: [{load: 20k}]}]")
    shown = bed.run("study", "s.yml", "--dry-run").stdout
    step = re.search(r"001-lmdb-load.* ([\d.]+ \w+)\s*$", shown, re.MULTILINE)[1]
    assert f"Peak disk need on localhost: {step} " in shown and "already take" in shown
