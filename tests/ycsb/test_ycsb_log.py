import json
import random
import re

import pytest

from reader_samples import RECORDED, SAMPLES, assert_holds, expected_in, mangled
from ycsb_testbed.ycsb import log as ycsb_log
from ycsb_testbed.ycsb.log import parse_ycsb_log, read_ycsb_log

EXPECTED = expected_in("ycsb")
SOUND = [name for name, entry in EXPECTED.items() if entry["outcome"] != "reject"]


def sample(name):
    return (SAMPLES / "ycsb" / name).read_text()


def parse(text):
    return parse_ycsb_log(text.splitlines(keepends=True))


def recorded(name):
    return read_ycsb_log(*sorted(RECORDED.glob(f"{name}.std*")))


def summary(runtime_ms, **returns_of):
    """What YCSB 0.17 prints for a run phase with these return codes."""
    done = sum(sum(returns.values()) for returns in returns_of.values())
    rate = 1000 * done / runtime_ms
    rows = [("OVERALL", "RunTime(ms)", runtime_ms), ("OVERALL", "Throughput(ops/sec)", rate)]
    figures = ("Average", "Min", "Max", "95thPercentile", "99thPercentile")
    labels = [f"{figure}Latency(us)" for figure in figures]
    for name, returns in returns_of.items():
        good = returns.get("OK", 0) + returns.get("BATCHED_OK", 0)
        for block, count in ((f"{name}-FAILED", sum(returns.values()) - good), (name, good)):
            if count or block == name:
                rows.append((block, "Operations", count))
                rows += zip([block] * 5, labels, (50.5, 10, 900, 70, 80), strict=True)
        rows += [(name, f"Return={code}", count) for code, count in returns.items()]
    return "".join(f"[{name}], {label}, {value}\n" for name, label, value in rows)


def status(*points):
    return "".join(" {} sec: {} operations; 5 current ops/sec; \n".format(*p) for p in points)


@pytest.mark.parametrize("name", EXPECTED)
def test_every_dialect_gives_its_expected_values(name):
    assert_holds(read_ycsb_log(SAMPLES / "ycsb" / name), EXPECTED[name])


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.rstrip(),
        lambda text: text + "\n[me@laptop ycsb]$ ",
        lambda text: text.replace(", ", ",\xa0").replace("\n", "  \n\n"),
        lambda text: re.sub(r"(?m)^(.+)$", "2025-01-20T11:00:30Z \x1b[32m\\1\x1b[0m", text),
        lambda text: text.replace("\n", '\n[main] INFO pool, size, 3\n{"level": "info"}\n'),
    ],
    ids=["windows", "no last line end", "prompt", "web page", "CI log", "noise"],
)
def test_a_resaved_log_reads_like_the_clean_one(resave, tmp_path):
    for name in SOUND:
        text = sample(name)
        if "json" in name and "INFO" in resave(text):
            continue  # nothing can write into the middle of an exported object
        (tmp_path / name).write_bytes(resave(text).encode())
        assert read_ycsb_log(tmp_path / name) == parse(text), name


def test_json_may_be_on_one_line_with_its_keys_in_any_order():
    text = sample("jsonarray-a.txt")
    rows = [dict(reversed(row.items())) for row in json.loads(text)]
    assert parse(json.dumps(rows)) == parse(json.dumps(rows, indent=1)) == parse(text)


@pytest.mark.parametrize(
    ("name", "outcome", "cause"),
    [
        ("allfail_load", "reject", "4 of 4 INSERT operations failed"),
        ("allfail_run", "reject", "31965 of 31965 READ operations failed"),
        ("integrity_corrupt", "reject", "corrupt data in 793 of 793 reads"),
        ("missing_class", "reject", "ClassNotFoundException: NoSuch"),
        ("sigterm", "reject", "did not finish"),
        ("init_throws_one_thread", "warn", "Only 3 of 4 threads finished"),
        ("run_both_target_stall", "warn", "no operation finished for 2 s, from 4 s"),
        ("load_hdr", "ok", ""),
        ("locale_de", "ok", ""),
    ],
)
def test_real_runs_that_all_exited_with_zero(name, outcome, cause):
    result = recorded(name)
    assert (result["outcome"], len(result["runs"])) == (outcome, 1)
    assert cause in (result["message"] or "")


def test_stderr_adds_the_settings_and_status_to_stdout():
    (run,) = recorded("run_hdr")["runs"]
    (alone,) = read_ycsb_log(RECORDED / "run_hdr.stdout")["runs"]
    assert (run["phase"], run["threads"], run["version"]) == ("run", 4, "0.17.0")
    assert run["properties"]["mode"] == "sleep"
    assert run["status"][:2] == [[0, 588, None], [1, 5045, 4457]]
    updates = {"p50_us": 284, "p999_us": 12191, "returns": {"OK": 7915}}
    assert_holds(run["operations"]["UPDATE"], updates)
    assert alone["operations"] == run["operations"]
    assert (alone["phase"], alone["threads"]) == (None, None)


def test_an_old_version_prints_its_banner_on_the_other_stream():
    (run,) = read_ycsb_log(*sorted(SAMPLES.glob("recorded/hyperdex/ycsb-0.1.4-run.*")))["runs"]
    assert (run["outcome"], run["version"], len(run["status"])) == ("ok", "0.1", 2)
    assert run["operations"]["READ"]["returns"] == {"OK": 79893}


def test_status_lines_printed_to_both_streams_count_once():
    text = sample("v014-timeseries-a.txt")
    stderr = "".join(re.findall(r".* sec: .*\n", text))
    doubled = re.sub(r".* sec: .*\n", r"\g<0>\g<0>", text)
    assert parse(stderr + text) == parse(doubled) == parse(text)


@pytest.mark.parametrize(
    "name",
    ["hdr_and_histogram", "hdr_and_raw", "timeseries", "verbose_trackjvm", "json"],
)
def test_other_measurement_types_count_each_operation_once(name):
    (run,) = read_ycsb_log(RECORDED / f"{name}.log")["runs"]
    assert (run["outcome"], run["operations"].keys()) == ("ok", {"READ", "UPDATE"})
    listed = sum(entry["count"] for entry in run["operations"].values())
    twice = run["auxiliary"]["READ-MODIFY-WRITE"]["count"]
    assert listed - twice == int(run["properties"]["operationcount"])
    assert run["operations"]["READ"]["percentile_resolution_us"] is None
    assert "USED_MEM_MB" not in run["auxiliary"]


def test_a_percentile_beyond_the_buckets_is_null_and_a_warning():
    result = read_ycsb_log(RECORDED / "histogram_overflow.log")
    assert (result["outcome"], result["runs"][0]["operations"]["READ"]["p99_us"]) == ("warn", None)
    assert "beyond the last histogram bucket" in result["message"]


def test_a_run_that_never_started_gives_its_cause():
    result = read_ycsb_log(RECORDED / "unknown_distribution.log")
    assert (result["outcome"], result["runs"]) == ("reject", [])
    assert 'Unknown request distribution "zipf"' in result["message"]


def test_failures_decide_the_outcome():
    rng = random.Random(1)
    for _ in range(200):
        names = rng.sample(["READ", "SCAN", "DELETE"], 2)
        counts = {name: rng.randint(1, 10 ** rng.randint(1, 8)) for name in names}
        failed = {name: rng.choice([0, 0, 1, n // 2, n // 2 + 1, n]) for name, n in counts.items()}
        ok = {name: rng.choice(["OK", "BATCHED_OK"]) for name in names}
        returns = {name: {ok[name]: counts[name] - n, "NOT_FOUND": n} for name, n in failed.items()}
        (run,) = parse(summary(rng.randint(1, 10**8), **returns))["runs"]
        operations = {name: {"count": counts[name], "failed": failed[name]} for name in names}
        assert_holds(run, {"operations": operations})
        mostly = any(2 * failed[name] > counts[name] for name in counts)
        assert run["outcome"] == ("reject" if mostly else "warn" if any(failed.values()) else "ok")


@pytest.mark.parametrize("name", [name for name in SOUND if name != "appended-a.txt"])
def test_a_cut_never_changes_a_figure_unnoticed(name):
    def figures(run):
        operations = {name: {**e, "series_points": None} for name, e in run["operations"].items()}
        return run["runtime_ms"], run["throughput_ops_s"], operations

    text = sample(name)
    (whole,) = parse(text)["runs"]
    cuts = random.Random(2).sample(range(len(text)), 25 if len(text) > 5000 else 120)
    for cut in [*cuts, *range(len(text) - 12, len(text))]:
        result = parse(text[:cut])
        if result["outcome"] != "reject":
            (run,) = result["runs"]
            assert figures(run) == figures(whole), text[:cut][-80:]
            for other, entry in run["auxiliary"].items():
                assert entry == whole["auxiliary"][other]


@pytest.mark.parametrize(
    ("name", "last_words"),
    [
        ("v017-a.txt", "[UPDATE], Return=OK, 404"),
        ("v017-a.txt", "[UPDATE], Return=OK, 4040\n"),
        ("v017-a.txt", "[CLEANUP], 99thPercentileLatency(us), 84"),
        ("v018-a.txt", "[Intended-READ], 99thPercentileLatency(us), 1484799\n"),
        ("v018-a.txt", "[UPDATE], Return=OK, 1931\n"),
        ("log4j-a.txt", "[READ], Return=OK, 4766\n"),
        ("log4j-a.txt", "[UPDATE], Return=OK, 1234\n[CLEA"),
        ("v014-timeseries-a.txt", "[UPDATE], 2000, 4138.4"),
        ("v014-histogram-a.txt", "[INSERT], 999, 0\n"),
        ("json-a.txt", '"value" : 52'),
        ("goycsb-a.txt", "Count: 4999"),
    ],
)
def test_a_cut_log_is_rejected_as_such(name, last_words):
    text = sample(name)
    result = parse(text[: text.rindex(last_words) + len(last_words)])
    assert result["outcome"] == "reject"
    assert "cut short" in result["message"]


def test_runs_in_one_file_read_as_they_do_apart():
    rng = random.Random(3)
    banner = re.compile("Command line|properties [*]")
    with_banner = [name for name in EXPECTED if banner.search(sample(name))]
    for _ in range(25):
        texts = [sample(name).rstrip() + "\n" for name in rng.sample(with_banner, 3)]
        apart = [run for text in texts for run in parse(text)["runs"]]
        assert parse("".join(texts))["runs"] == apart


def test_damage_never_raises_or_leaves_invalid_json():
    rng = random.Random(4)
    texts = [text for text in map(sample, EXPECTED) if len(text) < 5000]
    for _ in range(600):
        result = json.loads(json.dumps(parse(mangled(rng.choice(texts), rng)), allow_nan=False))
        assert result["outcome"] == "ok" or result["message"]


def test_a_decimal_comma_is_read_unless_it_could_group_thousands():
    text = summary(1000, READ={"OK": 10})
    assert parse(text.replace("50.5", "50,5")) == parse(text)
    ambiguous = parse(text.replace("50.5", "50,500"))
    assert "Line 4: [READ] AverageLatency(us) is '50,500'" in ambiguous["message"]


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ([(0, 0), (1, 0), (2, 90), (3, 100), (4, 100)], ""),
        ([(0, 0), (10, 50), (20, 50), (30, 50), (40, 100)], "for 20 s, from 10 s"),
        ([(0, 0), (10, 0), (20, 100)], "for 10 s, from 0 s"),
        ([(0, 0), (10, 50), (4, 100)], "clock moved"),
        ([(0, 0), (10, 500)], "from another run"),
    ],
)
def test_what_status_lines_reveal(points, cause):
    result = parse(status(*points) + summary(40_000, READ={"OK": 100}))
    assert result["outcome"] == ("warn" if cause else "ok")
    assert cause in (result["message"] or "")


def test_a_gap_in_a_time_series_is_a_stall():
    text = re.sub(r"\[\w+\], (8000|10000), .*\n", "", sample("v014-timeseries-a.txt"))
    assert "for 4 s, from 8 s" in parse(text)["message"]


def test_newer_go_ycsb_has_error_and_total_rows():
    percentiles = "50th(us): 5, 95th(us): 20, 99th(us): 30, 99.99th(us): 90"
    rest = f"OPS: 1.0, Avg(us): 9, Min(us): 1, Max(us): 90, {percentiles}"
    counts = {"READ  ": 700, "READ_ERROR": 50, "TOTAL ": 950, "UPDATE": 250}
    rows = [f"{name} - Takes(s): 62.5, Count: {count}, {rest}\n" for name, count in counts.items()]
    (run,) = parse("".join(["Run finished, takes 1m2.5s\n", *rows]))["runs"]
    operations = {"READ": {"count": 750, "failed": 50, "p50_us": 5}, "UPDATE": {"count": 250}}
    overall = {"outcome": "warn", "runtime_ms": 62500, "throughput_ops_s": 16}
    assert_holds(run, {**overall, "operations": operations})
    assert "cut short" in parse("".join(["Run finished, takes 1m2.5s\n", *rows[:-1]]))["message"]


def test_secrets_are_masked():
    flags = "-p db.passwd=two hidden words -p url=redis://me:hid/den@host"
    thrown = "java.sql.SQLException: bad password=hidden\n"
    text = sample("mixed-a.txt").replace("-s -p", f"{flags} -s -p")
    text = text.replace("Starting test.\n", f"Starting test.\n{thrown}")
    go = sample("goycsb-a.txt").replace('"workload"', '"mysql.password"="hidden"\n"workload"')
    assert not re.search("not-a-real-secret|hid/?den", json.dumps([parse(text), parse(go)]))


def test_unusable_files_are_rejected_with_the_cause(tmp_path):
    wide, huge = tmp_path / "wide", tmp_path / "huge"
    wide.write_text(sample("v017-a.txt"), encoding="utf-16")
    with huge.open("wb") as file:
        file.truncate((ycsb_log.LIMIT_MIB << 20) + 1)
    causes = {wide: "UTF-16", huge: "limit of 4,096 MiB", tmp_path / "absent": "Cannot read"}
    for path, cause in causes.items():
        result = read_ycsb_log(path)
        assert (result["outcome"], result["runs"]) == ("reject", [])
        assert cause in result["message"]
