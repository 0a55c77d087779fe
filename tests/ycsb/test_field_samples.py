"""Files as people really have them: wrapped by other tools, or from YCSB's and LMDB's relatives."""

import json
import random
import re
import textwrap

import pytest
import yaml

from reader_samples import SAMPLES, assert_holds, expected_in, mangled
from ycsb_testbed.analysis.read.importing import import_logs
from ycsb_testbed.analysis.read.logs import parse_file
from ycsb_testbed.analysis.read.mdb_stat import parse_mdb_stat
from ycsb_testbed.analysis.render.report import write_report
from ycsb_testbed.analysis.render.summary import as_markdown
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.planning.workload_check import check_workload
from ycsb_testbed.ycsb.log import parse_ycsb_log

FIELD = SAMPLES / "field"
CPP = SAMPLES / "recorded" / "ycsb-cpp"
EXPECTED = expected_in("field")


def sample(name):
    return (FIELD / name).read_text(encoding="utf-8-sig")


def parse(text):
    return parse_ycsb_log(text.splitlines(keepends=True))


def imported(tmp_path, *paths):
    return open_results(import_logs(list(paths), tmp_path / "results", []))


@pytest.mark.parametrize("name", EXPECTED)
def test_each_sample_gives_its_expected_values(name):
    expected = dict(EXPECTED[name])
    result = (check_workload if expected.pop("kind") == "workloads" else parse_file)(FIELD / name)
    assert all(words in result["message"] for words in expected.pop("message_has", []))
    assert not any(words in (result["message"] or "") for words in expected.pop("message_lacks", []))
    assert_holds(result.get("properties", {}), expected.pop("java_properties", {}))
    reported = expected.keys() - {"java_refuses", "proportion_sum", "runs_once_remedied"}
    assert_holds(result, {key: expected[key] for key in reported})


def prefixed(prefix):
    return lambda text: re.sub(r"(?m)^(?!\Z)", prefix, text)


def registered(text):
    return {"changed": True, "stdout": text.rstrip("\n"), "stdout_lines": text.splitlines()}


WRAPPERS = {
    "github": prefixed("2026-02-03T09:15:00.1000000Z "),
    "jenkins": prefixed("[2026-02-03T09:15:00.100Z] [INFO] "),
    "compose": prefixed("ycsb-1  | "),
    "kubelet": prefixed("2026-02-03T09:15:00.1+01:00 stderr F "),
    "journal": prefixed("Feb  3 09:15:00 client1 ycsb.sh[411]: "),
    "mail": prefixed("> > "),
    "ansible lines": lambda text: json.dumps({"out.stdout_lines": text.splitlines()}, indent=4),
    "ansible result": lambda text: json.dumps({"out": registered(text)}, indent=4),
    "ansible -v": lambda text: f"changed: [client1] => {json.dumps(registered(text))}\n",
    "ansible yaml": lambda text: yaml.dump(text.splitlines(), width=9999, default_style="'"),
    "docker": lambda text: "\n".join(json.dumps({"log": line}) for line in text.splitlines(True)),
    "prose": lambda text: f"What is the status of my run?\n```\n{text.rstrip()}```\nIs it slow?",
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize(
    "name",
    [
        "ycsb/v017-a.txt",
        "ycsb/json-a.txt",
        "field/go-batch-a.txt",
        "field/ycsb-cpp-a.txt",
        "field/mdbx-a.txt",
        "mdb_stat/subdbs-a.txt",
    ],
)
def test_wrapping_changes_nothing(name, wrapper, tmp_path):
    thrown = "java.io.IOException: reset\n\tat a.B.c(B.java:1)\n"
    text = (SAMPLES / name).read_text().replace("Starting test.\n", f"Starting test.\n{thrown}")
    (tmp_path / "clean").write_text(text)
    (tmp_path / "wrapped").write_text(WRAPPERS[wrapper](text))
    clean = parse_file(tmp_path / "clean")
    assert clean["outcome"] != "reject"
    assert parse_file(tmp_path / "wrapped") == clean


def test_an_exception_is_known_by_its_stack_behind_any_prefix():
    text = re.sub(r"(?m)^\S+Z ", "client1: ", sample("prefixed-exception-a.txt"))
    thrown = "java.net.SocketTimeoutException: Read timed out"
    assert parse(text)["message"] == f"Java reported {thrown}."


def test_a_command_line_that_powershell_folded_is_joined():
    first, rest = sample("powershell-a.txt").split("\n", 1)
    folded = "\n".join(textwrap.wrap(first, 40, drop_whitespace=False))
    (run,) = parse(f"{folded}\n{rest}")["runs"]
    assert (run["phase"], run["threads"]) == ("run", 2)
    assert run["properties"]["operationcount"] == "15000"


def test_a_message_names_the_line_of_the_file():
    damaged = sample("powershell-a.txt").replace("610.5", "6x0.5")
    assert parse(damaged)["message"].startswith("Line 23:")


@pytest.mark.parametrize("typed", ["36M entries", "36Mb or so", "36Million in all", "3.6E+07"])
def test_a_unit_is_not_taken_for_prose(typed):
    text = sample("prose-heading-a.txt").replace("120000", typed)
    assert parse_mdb_stat(text)["outcome"] == "reject"


def test_a_cut_after_the_heading_of_a_further_database_is_rejected():
    text = (SAMPLES / "mdb_stat/subdbs-a.txt").read_text()
    assert "cut short" in parse_mdb_stat(text[: text.rindex("depth")])["message"]


def test_more_than_a_race_can_lose_is_still_a_cut():
    assert parse(sample("return-race-a.txt").replace("167709", "16770"))["outcome"] == "reject"


def test_go_ycsb_batches_are_counted_in_records():
    text = sample("go-batch-a.txt")
    (run,) = parse(text)["runs"]
    inserts = {"count": 60000, "latency_samples": 1200, "avg_us": 26410}
    assert_holds(run, {"throughput_ops_s": 7500, "operations": {"BATCH_INSERT": inserts}})
    assert "inserted 60000 of 90000" in parse(text.replace('"60000"', '"90000"'))["message"]
    assert "not of records" in parse(text[text.index("Run finished") :])["message"]


def test_go_ycsb_keeps_the_percentiles_within_its_buckets():
    result = parse(sample("go-zero-percentile-a.txt").replace(" 99th(us): 0", " 99th(us): 910000"))
    assert_holds(result["runs"][0]["operations"]["INSERT"], {"p99_us": 910000, "p999_us": None})
    assert "INSERT has no p99.9, p99.99" in result["message"]


def test_ycsb_cpp_counts_a_read_modify_write_once(tmp_path):
    results = imported(tmp_path, CPP / "load-and-workloadf.log")
    counts = [(phase["phase"], phase["operations"], phase["verdict"]) for phase in results.phases]
    assert counts == [("load", 20_000, "valid"), ("run", 400_000, "valid")]
    assert "50% read, 50% readmodifywrite" in write_report(results).read_text()


def test_ycsb_cpp_without_status_lines_has_only_a_throughput(tmp_path):
    results = imported(tmp_path, CPP / "no-status.log")
    for phase, operations in zip(results.phases, (2000, 4000), strict=True):
        assert phase["verdict"] == "suspect"
        assert (phase["operations"], phase["latency"]) == (operations, {})
        assert phase["throughput_ops_s"] == pytest.approx(operations / phase["runtime_s"], rel=1e-4)
    assert "Run it with -s" in write_report(results).read_text()


def test_ycsb_cpp_failures_are_counted():
    failed = "[READ-FAILED: Count=702 Max=9.00 Min=1.00 Avg=2.00] [READ: Count=479000"
    result = parse(sample("ycsb-cpp-a.txt").replace("[READ: Count=479702", failed))
    reads = {"count": 479702, "failed": 702, "latency_samples": 479000}
    assert_holds(result["runs"][0]["operations"]["READ"], reads)
    assert result["outcome"] == "warn"


def test_a_ycsb_cpp_log_with_a_part_missing_is_rejected():
    text = sample("ycsb-cpp-a.txt")
    damaged = [text[:cut] for cut in range(len(text) - 1)]
    damaged += [re.sub(".*Count=.*\n", "", text), re.sub(r"\[UPDATE.*", "", text)]
    assert {parse(text)["outcome"] for text in damaged} == {"reject"}
    thrown = text[: text.index("Run")] + "Caught exception: RocksDB Put: No space left\n"
    assert "YCSB-cpp reported RocksDB Put: No space left" in parse(thrown)["message"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            r"  Dynamic(.*\n){3}",
            "  Fixed datafile: 191582208 bytes, 46773 pages\n",
            {"max_pages": 46773},
        ),
        (r"(?s)Garbage.*(?=Status)", "", {"pages_used": None, "max_pages": 2097152}),
        (
            r"(?s)Environment.*?(Garbage.*)Page Usage.*(?=Status)",
            r"\1  GC: 4210 pages\n",
            {"free_pages": 4210},
        ),
        ("GC: 4210 0.2%", "GC: 256 100.0%", {"free_pages": 256}),
        ("GC: 4210 0.2%", "GC|whole: 4210, 9.0% of backed", {"free_pages": 4210}),
        ("Overflow", "Large/Overflow", {"pages_add_up": True}),
    ],
    ids=["fixed size", "-e", "-f", "percentage", "newer free pages", "newer overflow pages"],
)
def test_other_forms_of_mdbx_stat(old, new, expected):
    stat = parse_mdb_stat(re.sub(old, new, sample("mdbx-a.txt")))
    assert_holds(stat, {"library": "libmdbx", "page_size": 4096, **expected})
    assert stat["databases"]["Main DB"]["entries"] == 900000


def test_an_error_from_mdbx_stat_is_the_message():
    stat = parse_mdb_stat("mdbx_stat: mdbx_env_open() error -30793 MDBX_INVALID: File is not MDBX")
    assert stat["outcome"] == "reject"
    assert "MDBX_INVALID" in stat["message"]


def test_statistics_are_imported_with_the_log_before_them(tmp_path):
    results = imported(tmp_path, FIELD / "ycsb-cpp-a.txt", FIELD / "mdbx-a.txt")
    (phase,) = results.phases
    assert (phase["disk_bytes"], phase["mdb_stat"]["free_pages"]) == (45773 * 4096, 4210)
    assert "| READ min | 910 ns |" in as_markdown(results)
    assert "179 MiB" in write_report(results).read_text()
    with pytest.raises(Refusal, match="straight after the log"):
        imported(tmp_path / "alone", FIELD / "mdbx-a.txt")


def test_a_secret_in_a_wrapped_log_is_not_stored(tmp_path):
    log = tmp_path / "log"
    flags = r"-p db.passwd=open \"sesame -threads"
    log.write_text(sample("quoted-lines-a.txt").replace("-threads", flags))
    results = imported(tmp_path, log)
    stored = b"".join(path.read_bytes() for path in results.folder.rglob("*") if path.is_file())
    assert b"sesame" not in stored


def test_a_log_with_overall_last_is_read_after_the_remedy():
    text = sample("overall-last-a.txt")
    assert "come last" in parse(text * 2)["message"]
    rows = re.sub(r"(?m)^\[\w+\], \d+, .*\n", "", text).splitlines(keepends=True)
    moved = parse("".join(rows[:2] + rows[-4:] + rows[2:-4]))
    runs = EXPECTED["overall-last-a.txt"]["runs_once_remedied"]
    assert_holds(moved, {"outcome": "ok", "runs": runs})


def test_mixed_clients_are_read_after_the_remedy():
    text, runs = sample("mixed-clients-a.txt"), EXPECTED["mixed-clients-a.txt"]["runs_once_remedied"]
    for label, run in zip(("gen1", "gen2"), runs, strict=True):
        own = "".join(re.findall(f"{label}:.*\n", text))
        assert_holds(parse(own), {"outcome": "ok", "runs": [run]})


@pytest.mark.parametrize("label", ["", r"ycsb-\1  | ", r"[pod/ycsb-\1/c] "])
def test_mixed_clients_are_known_under_any_label(label):
    assert "are mixed" in parse(re.sub(r"gen(\d): ", label, sample("mixed-clients-a.txt")))["message"]


def test_a_killed_run_before_a_whole_one_is_no_mixture():
    text = sample("load-goodput-a.txt")
    assert "did not finish" in parse(text[: text.index("[OVERALL]")] + text)["message"]


def test_untimed_operations_that_the_throughput_counts_are_no_counter():
    text = sample("counter-rows-a.txt").replace("3555.5555555555557", str((80_000 + 131_877) / 22.5))
    assert "131877 of 131877 KEY-PICKS operations failed" in parse(text)["message"]


def test_a_load_may_have_lost_only_some_of_its_threads():
    text = sample("load-died-a.txt").replace("[CLEANUP], Operations, 1", "[CLEANUP], Operations, 4")
    assert "1 of its threads may have stopped" in parse(text)["message"]
    retried = sample("load-goodput-a.txt")
    assert "incomplete" not in parse(retried[retried.index("[OVERALL]") :])["message"]


@pytest.mark.parametrize(
    ("flag", "printed", "goodput"), [("-load", "600.0", 600), ("-t", "800.0", 600)], ids=["load", "run"]
)
def test_failed_inserts_are_taken_off_once(flag, printed, goodput, tmp_path):
    (tmp_path / "log").write_text(sample("load-goodput-a.txt").replace("-load", flag).replace("600.0", printed))
    (phase,) = imported(tmp_path, tmp_path / "log").phases
    assert (phase["goodput_ops_s"], phase["operations"], phase["failed"]) == (goodput, 16000, 4000)


def test_each_client_of_a_split_load_is_titled_with_its_share(tmp_path):
    results = imported(tmp_path, FIELD / "split-load-a.txt")
    assert [group.title for group in results.groups] == [
        "Load of 100,000 of 200,000 records (numbers 0 to 99,999)",
        "Load of 100,000 of 200,000 records (numbers 100,000 to 199,999)",
    ]
    assert all("not the whole load's" in phase["warnings"][0] for phase in results.phases)


def test_duplicate_values_are_known_in_a_lone_database():
    text = re.sub(r"(?s)Status of Main DB.*Status of tags", "Status of Main DB", sample("dupsort-a.txt"))
    assert "DUPSORT" in parse_mdb_stat(text)["message"]
    assert "Run mdb_stat -efa" in parse_mdb_stat(text.replace("50000", "2"))["message"]


def test_damage_never_raises(tmp_path):
    rng = random.Random(5)
    texts = [sample(name) for name in EXPECTED]
    for _ in range(1000):
        (tmp_path / "file").write_text(mangled(rng.choice(texts), rng))
        result = json.loads(json.dumps(parse_file(tmp_path / "file"), allow_nan=False))
        assert result["outcome"] == "ok" or result["message"]
