"""Verdicts on copies of real results, edited to show what cannot be caused on a test machine."""

import dataclasses
import json
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from saved_results import LMDB_LOAD, LMDB_RUN, Saved, findings
from ycsb_testbed.analysis.figures.interruptions import Interruption
from ycsb_testbed.analysis.figures.steadiness import steadiness
from ycsb_testbed.analysis.read.throughput import throughput
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.model.systems import Hint

TESTS = Path(__file__).parents[1]


@pytest.fixture
def load(tmp_path):
    return shutil.copytree(TESTS / "fixtures/results-v1", tmp_path / "r") / "phases/001-lmdb-load/localhost"


def judged(load, index=0):
    phase = open_results(load.parents[2]).phases[index]
    return phase["verdict"], findings(phase)


def edit_record(load, change):
    record = json.loads((load / "record.json").read_text())
    change(record)
    (load / "record.json").write_text(json.dumps(record))


def grow(counter, amount):
    return lambda record: [
        mark.update({counter: mark[counter] + amount}) for mark in list(record["marks"].values())[1:]
    ]


def test_the_unedited_results_are_valid(load):
    assert judged(load) == ("valid", {})


@pytest.mark.parametrize(
    ("change", "code", "numbers"),
    [
        (grow("host_steal_s", 0.8), "cpu-steal", {"host": "localhost"}),
        (grow("swapped_bytes", 1 << 30), "swapping", {"bytes": 1 << 30}),
        (grow("clock_step_s", -3), "clock-step", {"step_s": pytest.approx(3, abs=0.05)}),
        (lambda r: r["settle"].update(quiet=None, last_flush_s=None), "not-settled", {}),
        (
            lambda r: r["silences"].append({"peer": "b", "from": r["began"], "to": r["ended"]}),
            "link-silent",
            {"what": {"code": "link-silent", "numbers": {"hosts": ["b", "localhost"], "collecting": False}}},
        ),
    ],
)
def test_suspect(load, change, code, numbers):
    edit_record(load, change)
    verdict, found = judged(load)
    assert verdict == "suspect" and found[code] == found[code] | numbers


def test_a_load_that_did_not_settle_has_no_settle_time_or_write_amplification(load):
    edit_record(load, lambda record: record["settle"].update(quiet=None, last_flush_s=None))
    phase = open_results(load.parents[2]).phases[0]
    assert phase["settle_s"] is phase["settle_cpu_s"] is phase["write_amplification"] is None


def disk_wrote(count):
    def change(record):
        start, settled = record["marks"]["start"], record["marks"]["settled"]
        settled.update(disk_write_bytes=start["disk_write_bytes"] + count, disk_read_bytes=start["disk_read_bytes"])

    return change


@pytest.mark.parametrize(
    ("disk", "written", "warned"),
    [(24e6, 24e6, True), (83e6, 83e6, False), (99e6, 83_353_600, False), (0, 83_353_600, False)],
    ids=["overcharged", "slightly", "shared disk", "no counters"],
)
def test_the_server_wrote_no_more_than_its_disk(load, disk, written, warned):
    edit_record(load, disk_wrote(disk))
    phase = open_results(load.parents[2]).phases[0]
    assert (phase["write_bytes"], phase["write_amplification"]) == (written, written / 80e6)
    assert findings(phase, notes=True).get("writes-overcharged", {}).get("charged") == (83_353_600 if warned else None)
    assert 0 <= phase["settle_write_bytes"] <= written


def test_writes_that_were_not_flushed_are_not_cut_to_the_disks_count(load):
    edit_record(load, disk_wrote(24e6))
    edit_record(load, lambda record: record["settle"].update(quiet=None, last_flush_s=None))
    assert open_results(load.parents[2]).phases[0]["write_bytes"] == 83_353_600


def test_a_disk_without_counters_gives_unknown_reads_and_not_zero(load):
    edit_record(load, grow("server_read_bytes", 4096 * 20_000))
    edit_record(load, grow("disk_reads", 5000))
    assert open_results(load.parents[2]).phases[0]["disk_reads_per_op"] == pytest.approx(0.25, abs=0.01)
    edit_record(load, disk_wrote(0))
    assert open_results(load.parents[2]).phases[0]["disk_reads_per_op"] is None


def test_half_an_hour_of_cron_spoils_a_day(load):
    def a_day(record):
        grow("time", 86400)(record)
        began = record["marks"]["start"]["time"] + 7200
        job = {"name": "updatedb", "pid": 7, "from": began, "to": began + 1800, "disk_bytes": 0}
        record["neighbours"] = [{**job, "cpu_s": 900, "heavy_cpu_s": 900}]

    edit_record(load, a_day)
    verdict, found = judged(load)
    job = found["other-process"]
    assert (verdict, job["name"], job["pid"], round(job["from_s"])) == ("suspect", "updatedb", 7, 7200)
    assert job["took"] == [{"code": "cpu-time", "numbers": {"cpu_s": 900, "cores": pytest.approx(0.01, abs=0.001)}}]


def test_a_saturated_client(load):
    manifest = json.loads((load.parents[2] / "manifest.json").read_text())
    manifest["hosts"].append({**manifest["hosts"][0], "name": "driver", "holds_data": False})
    manifest["hosts"][0]["is_client"] = False
    setup = manifest["phases"][0]["setup"]
    setup["driver"] = setup["localhost"]
    (load.parents[2] / "manifest.json").write_text(json.dumps(manifest))
    driver = shutil.copytree(load, load.with_name("driver"))
    edit_record(driver, grow("time", 100))
    assert judged(load) == ("valid", {})
    edit_record(driver, grow("client_cpu_s", 95 * setup["driver"]["cores"]))
    assert judged(load)[1]["client-saturated"]["host"] == "driver"


@pytest.mark.parametrize(
    ("recording", "numbers"),
    [("allfail_load", {"done": 0, "planned": 20_000}), ("missing_class", {"done": 0}), ("load_hdr", {})],
)
def test_ycsbs_silent_failures_are_invalid_and_so_is_the_run_after(load, recording, numbers):
    shutil.copy(TESTS / f"samples/recorded/ycsb-0.17/{recording}.stdout", load / "ycsb.out")
    verdict, found = judged(load)
    assert verdict == "invalid" and numbers.items() <= found["load-short"].items()
    assert judged(load, 2) == ("invalid", {"load-invalid": {}})


@pytest.mark.parametrize("name", ["record.json", "ycsb.out", "INSERT.hdr", "verify.out"])
def test_a_lost_or_cut_file_is_never_valid(load, name):
    whole = (load / name).read_bytes()
    (load / name).write_bytes(whole[: len(whole) // 2])
    assert judged(load)[0] == "invalid"
    (load / name).unlink()
    assert judged(load)[0] == "invalid"


def test_a_key_missing_from_the_read_back(load):
    (load / "verify.out").write_text('{"checked":1000,"missing":1,"wrong":0,"errors":0,"first_bad":"user19999"}\n')
    verdict, found = judged(load)
    assert verdict == "invalid" and found["load-damaged"]["first_bad"] == "user19999"


def test_a_load_that_mostly_stalls_is_seen_to():
    rates = pd.Series(([10_000.0] * 20 + [50.0] * 80) * 10, index=range(1, 1001))
    assert steadiness(rates).stalled_share == pytest.approx(0.8, abs=0.01)


def edit_run(load, **changes):
    manifest = json.loads((load.parents[2] / "manifest.json").read_text())
    for key, value in changes.items():
        manifest["phases"][2][key] = manifest["phases"][2][key] | value if isinstance(value, dict) else value
    (load.parents[2] / "manifest.json").write_text(json.dumps(manifest))
    return load.parents[1] / "003-lmdb-run/localhost"


def test_a_time_limit_excuses_a_short_count_but_not_a_lost_thread(load):
    log = edit_run(load, operations=10**6, properties={"maxexecutiontime": "1"}) / "ycsb.out"
    text = re.sub(r"(RunTime\(ms\), )\d+", r"\g<1>1000", log.read_text())
    log.write_text(re.sub(r"(ops/sec\), )\S+", r"\g<1>20000.0", text))
    assert judged(load, 2) == ("valid", {})
    log.write_text(log.read_text().replace("[CLEANUP], Operations, 4", "[CLEANUP], Operations, 3"))
    assert judged(load, 2) == ("invalid", {"threads-lost": {"ended": 3, "threads": 4, "said": ""}})


def test_a_warm_up_that_failed(load):
    (edit_run(load, warmup_reads=20_000) / "warmup.out").write_text("[READ], Return=ERROR, 20000\n")
    assert judged(load, 2) == ("suspect", {"warm-up-short": {"done": 0, "planned": 20_000}})


def test_cpu_that_no_listed_process_accounts_for(load):
    def hide(record):
        record["visible_cpu_s"] = 1.5
        record["marks"]["start"]["host_user_s"], record["marks"]["end"]["host_user_s"] = 100, 105.5

    edit_record(load, hide)
    assert judged(load)[1]["unseen-cpu-use"]["cpu_s"] == 4


def test_the_burst_after_a_stall_is_not_smeared_into_it():
    counts = [100, 2000, 2000, 0, 0, 8000, 2000]
    log = pd.DataFrame(
        {"client": 0, "start": [0, 0.3, 1.3, 2.3, 3.3, 4.3, 5.3], "length_s": [0.3] + [1] * 6, "count": counts}
    )
    assert throughput({"READ": SimpleNamespace(intervals=log)}, 0, 6.4).round().tolist() == counts[1:]


@pytest.mark.parametrize(("file_system", "warned"), [("xfs", False), ("btrfs", True), ("zfs", True), ("nfs4", True)])
def test_a_file_system_that_writes_on_the_servers_behalf(load, file_system, warned):
    results = open_results(load.parents[2])
    results.manifest.phases[0].setup["localhost"]["file_system"] = file_system
    noted = findings(results.phases[0], notes=True).get("file-system-miscounts")
    assert noted == ({"file_system": file_system} if warned else None)


def test_sizes_are_unknown_on_a_file_system_that_compresses(load):
    results = open_results(load.parents[2])
    results.manifest.phases[0].setup["localhost"] |= {"file_system": "btrfs", "mount_options": "rw,compress=zstd:1"}
    phase = results.phases[0]
    assert phase["disk_bytes"] is phase["write_bytes"] is phase["space_amplification"] is None
    assert phase["verdict"] == "valid" and phase["server_cpu_s"] > 0


@pytest.mark.parametrize(("recovered_s", "hinted"), [(0, True), (3, False)])
def test_a_stall_that_lasts_to_the_end_gets_the_systems_hint(load, recovered_s, hinted):
    results = open_results(load.parents[2])
    measured, rates = results.measurements[0], [5000.0] * 30 + [100.0] * 3 + [5000.0] * recovered_s
    measured.system.slowdown_hint = "Try fewer threads."
    measured.throughput = pd.Series(rates, index=range(1, len(rates) + 1))
    ((code, stall),) = findings(measured.summary).items()
    assert (code, stall["length_s"], stall["hint"]) == ("stall", 3, "Try fewer threads." * hinted)


@pytest.mark.parametrize(("threads", "hinted"), [(1, False), (12, True)])
@pytest.mark.parametrize("hint", ["Try --set threads=1.", Hint(says="Try one thread.", unless={"threads": "1"})])
def test_a_hint_that_was_followed_is_not_repeated(load, hint, threads, hinted):
    measured = open_results(load.parents[2]).measurements[0]
    measured.system.slowdown_hint, measured.phase.engine["threads"] = hint, threads
    measured.throughput = pd.Series([5000.0] * 30 + [100.0] * 3, index=range(1, 34))
    assert bool(findings(measured.summary)["stall"]["hint"]) == hinted


def test_a_stall_is_measured_and_is_no_lasting_fall():
    found = steadiness(pd.Series([100.0] * 50 + [0.0] * 10 + [100.0] * 41, index=range(1, 102)))
    assert (found.longest_stall_s, found.longest_stall_at_s, found.stalled_share) == (10, 50, 0.1)
    assert found.fell_at_s is None and found.lowest_over_peak == 0


def test_a_run_after_an_invalid_one_is_suspect(tmp_path):
    saved = Saved(tmp_path / "results")
    saved.clone(LMDB_RUN, 1000, turn=2)
    assert open_results(saved.save()).phases[-1]["verdict"] == "valid"
    saved.invalidate(LMDB_RUN)
    second = open_results(saved.folder).phases[-1]
    assert second["verdict"] == "suspect" and findings(second) == {"earlier-run-invalid": {"run": LMDB_RUN}}


def logged(counts, lengths):
    starts = pd.Series([0, *lengths[:-1]]).cumsum()
    return pd.DataFrame({"client": 0, "start": starts, "length_s": lengths, "count": counts})


@pytest.mark.parametrize(
    ("count", "rates"), [(500, [500, 0, 0, 0, 0]), (5000, [1000] * 5)], ids=["paused", "only the logger was late"]
)
def test_a_long_interval_is_spread_only_if_the_operations_went_on(count, rates):
    log = logged([1000, 1000, count, 1000, 1000], [1, 1, 5, 1, 1])
    assert throughput({"READ": SimpleNamespace(intervals=log)}, 0, 9).tolist() == [1000, 1000, *rates, 1000, 1000]


def with_a_pause(load, sampled=True):
    """The load, had it logged an interval of 5 s. The agent's samples go on meanwhile, or stop too."""
    measured = open_results(load.parents[2]).measurements[0]
    log = logged([4000, 4000, 4000, 4000, 4000], [1, 1, 5, 1, 1])
    log = log.assign(start=log["start"] + measured.began, p99_us=500, max_us=[900, 900, 4e6, 900, 900])
    measured.histograms["INSERT"] = dataclasses.replace(measured.histograms["INSERT"], intervals=log)
    measured.runtime_s = 9
    seconds = [second for second in range(10) if sampled or not 2 < second < 7]
    files = measured.hosts[0]
    files.samples = files.samples.iloc[[-1] * len(seconds)].assign(time=[measured.began + s for s in seconds])
    files.samples.index = range(len(seconds))
    return measured


@pytest.mark.parametrize(
    ("via", "sampled", "collecting_ms", "code"),
    [
        ("kvnode", True, 10, "client-paused"),
        ("kvnode", True, 4400, "client-paused"),
        ("kvnode", False, 10, "whole-host-paused"),
        ("in-process", False, 10, "whole-host-paused"),
        ("in-process", True, 4400, None),
    ],
)
def test_a_pause_of_the_jvm_is_the_systems_only_if_the_store_is_in_it(load, via, sampled, collecting_ms, code):
    out = load / "ycsb.out"
    out.write_text(re.sub(r"(TOTAL_GC_TIME\], Time\(ms\), )\d+", rf"\g<1>{collecting_ms}", out.read_text()))
    measured = with_a_pause(load, sampled)
    measured.system.via = via
    found = findings(measured.summary)
    stall = found["outside-stall" if code else "stall"]
    assert (stall["length_s"], stall["start_s"]) == (4, 3) and ("outside-stall" in found) == bool(code)
    assert measured.summary.verdict == ("suspect" if code else "valid")
    if code:
        assert (found[code]["length_s"], found[code]["start_s"]) == pytest.approx((4, 3), abs=0.05)
        assert found[code]["what"].numbers == {"hosts": ["localhost"], "collecting": collecting_ms > 4000}


@pytest.mark.parametrize(("length_ms", "verdict"), [(900, "suspect"), (110, "valid")])
def test_a_pause_that_the_client_timed_counts_though_no_status_line_was_late(load, length_ms, verdict):
    measured = open_results(load.parents[2]).measurements[0]
    (load / "pauses.csv").write_text(f"ended_ms,length_ms\n{measured.began * 1000 + 1100:.0f},{length_ms}\n")
    measured.runtime_s = 3
    assert [round(each.length_s, 2) for each in measured.interruptions] == [0.9] * (verdict == "suspect")
    assert measured.summary.verdict == verdict, measured.summary.reasons


def test_a_late_first_status_line_adds_no_seconds_to_the_end(load):
    measured = open_results(load.parents[2]).measurements[0]
    zero = measured.hosts[0].record["ycsb_began"] - 3
    log = logged([4000] * 5, [1] * 5)
    log = log.assign(start=log["start"] + zero + 3, p99_us=500, max_us=900)
    measured.histograms["INSERT"] = dataclasses.replace(measured.histograms["INSERT"], intervals=log)
    measured.runtime_s = 8
    assert measured.began == pytest.approx(zero) and measured.throughput.iloc[-5:].round().tolist() == [4000] * 5


def summary_of(load, rates, interruptions=()):
    measured = open_results(load.parents[2]).measurements[0]
    measured.system.slowdown_hint = "Try fewer threads."
    measured.throughput = pd.Series(rates, index=range(1, len(rates) + 1), dtype=float)
    measured.interruptions = list(interruptions)
    return measured.summary


def test_a_collapse_that_recovers_gets_a_reason_and_the_hint(load):
    rates = [25_000] * 60 + [2800] * 10 + [20_000] + [2800] * 11 + [25_000] * 40
    hinted = {"length_s": 22, "start_s": 60, "hint": "Try fewer threads."}
    assert findings(summary_of(load, rates)) == {"collapse": {"from_ops_s": 25_000, "to_ops_s": 2800, **hinted}}
    assert summary_of(load, rates).reasons == [
        "Collapse in throughput: from 25,000 to 2,800 ops/s, for 22 s from 60 s on. Try fewer threads."
    ]
    ((code, stall),) = findings(summary_of(load, [25_000] * 60 + [500] * 22 + [25_000] * 40)).items()
    assert code == "stall" and hinted.items() <= stall.items()
    assert not findings(summary_of(load, [2800] * 22 + [25_000] * 60))  # a cold start


def test_the_systems_own_stall_is_told_from_a_longer_one_of_the_link(load):
    rates = [5000] * 10 + [0] * 3 + [5000] * 27 + [0] * 20
    summary = summary_of(load, rates, [Interruption("link-silent", ("a", "b"), 40, 60)])
    assert list(findings(summary)) == ["link-silent", "stall", "outside-stall"]
    _, ours, theirs = summary.reasons
    assert ours == "Stalled for 3 s from 10 s on, and for 5.1% of the time in all."
    assert theirs == (
        "Stalled for 20 s from 40 s on, when the link between a and b was silent: that stall is not the system's."
    )


def unwritten(record):
    record["marks"]["settled"]["server_write_bytes"] = record["marks"]["start"]["server_write_bytes"] + 4096


@pytest.mark.parametrize(
    ("change", "code", "withheld"),
    [
        (grow("server_cpu_s", 60), "cpu-too-high", "cpu_us_per_op"),
        (grow("server_cpu_s", -60), "cpu-went-down", "server_cpu_s"),
        (unwritten, "writes-too-low", "write_amplification"),
        (lambda r: r.update(disk_bytes=24576), "space-too-low", "space_amplification"),
    ],
)
def test_an_impossible_figure_is_withheld(load, change, code, withheld):
    edit_record(load.parents[1] / "002-leveldb-load/localhost", change)
    phase = open_results(load.parents[2]).phases[1]
    assert phase["verdict"] == "suspect" and phase["findings"][0]["code"] == code and phase[withheld] is None
    sizes = {"writes-too-low": {"written": 4096, "payload": 80e6}, "space-too-low": {"held": 24576, "payload": 80e6}}
    assert sizes.get(code, {}).items() <= findings(phase)[code].items()


def test_the_best_possible_compression_is_believed(load):
    edit_record(load.parents[1] / "002-leveldb-load/localhost", lambda record: record.update(disk_bytes=32e6))
    assert judged(load, 1) == ("valid", {})


def test_latencies_that_the_threads_had_no_time_for(load):
    edit_record(load.parents[1] / "002-leveldb-load/localhost", grow("time", -1))
    numbers = {"waited_s": 4.6, "threads": 4, "elapsed_s": 0.7}
    assert judged(load, 1)[1]["latencies-too-long"] == pytest.approx(numbers, abs=0.05)


def late_write(load, iowait_s):
    """Rewrites the samples as if the server had written 128 KB, 31 s after YCSB's end."""
    record = json.loads((load / "record.json").read_text())
    end, rows = record["marks"]["end"], []
    for second in range(1, 37):
        written = end["server_write_bytes"] + 131072 * (second >= 31)
        waited = end["host_iowait_s"] + iowait_s * second
        rows.append(end | {"time": end["time"] + second, "server_write_bytes": written, "host_iowait_s": waited})
    pd.DataFrame(rows).to_csv(load / "samples.csv", index=False)
    record["settle"].update(quiet=rows[30], flush_s=0.1, last_flush_s=0)
    record["marks"]["settled"] = rows[-1]
    (load / "record.json").write_text(json.dumps(record))
    return open_results(load.parents[2]).phases[0]


def test_stored_results_are_not_charged_for_the_quiet_before_a_late_write(load):
    phase = late_write(load, iowait_s=0)
    assert phase["settle_s"] == pytest.approx(2) and round(findings(phase, notes=True)["work-resumed"]["idle_s"]) == 29
    assert late_write(load, iowait_s=1)["settle_s"] == pytest.approx(31)  # that may have been one long fsync


def test_a_collector_pass_that_was_not_seen_is_not_claimed(load):
    measured = open_results(load.parents[2]).measurements[0]
    measured.system.via, measured.system.background_period_s = "hyperdex", 30
    notes = findings(measured.summary, notes=True)
    assert notes["before-collector"]["period_s"] == 90 and round(notes["collector-unseen"]["watched_s"]) == 5


def test_a_last_batch_that_fails_makes_a_load_invalid_though_every_insert_was_counted(tmp_path):
    saved = Saved(tmp_path / "r")
    saved.manifest.phase(LMDB_LOAD).properties["writebatch"] = "1000"
    assert open_results(saved.save()).phases[0]["verdict"] == "valid"
    log = saved.file(LMDB_LOAD, "ycsb.out")
    log.write_text(log.read_text().replace("[CLEANUP], Operations, 4", "[CLEANUP], Operations, 3"))
    load = open_results(saved.folder).phases[0]
    assert load["verdict"] == "invalid" and findings(load) == {"threads-lost": {"ended": 3, "threads": 4, "said": ""}}
