"""Lists, completion, help and the wording of bad values."""

import json
import re

import pytest
import typer.main
from typer.testing import CliRunner

from ycsb_testbed.cli import app
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.settings import general_settings
from ycsb_testbed.planning.study import read_study

COMMANDS = [[name] for name in typer.main.get_command(app).commands if name != "cloud"]
COMMANDS += [["cloud", "up"], ["cloud", "down"]]


def invoke(*words, **environment):
    return CliRunner().invoke(app, words, prog_name="testbed", env={"COLUMNS": "200", **environment})


@pytest.mark.parametrize(
    ("what", "entry"),
    [
        ("systems", {"name": "hyperleveldb", "needs": "--prefix"}),
        ("settings", {"name": "quiet_window_s", "default": "5", "systems": ["all"]}),
        ("settings", {"name": "appendfsync", "default": "no", "systems": ["redis"]}),
        ("workloads", {"name": "workloadc", "about": "YCSB's core workload C: reads only."}),
        ("studies", {"name": "symas-2013-08", "experiments": ["10m-4k", "100m-4k"]}),
    ],
)
def test_list(what, entry):
    rows = json.loads(invoke("list", what, "--format", "json").stdout)[what]
    assert [row for row in rows if row | entry == row]
    assert entry["name"] in invoke("list", what).stdout


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("lo", "load"),
        ("load 1m --systems lmdb,wi", "lmdb,wiredtiger"),
        ("study write", "write-scaling"),
        ("run 1m --set write_b", "write_buffer"),
    ],
)
def test_completion(typed, offered):
    shell = {"COMP_WORDS": f"testbed {typed}", "COMP_CWORD": str(len(typed.split()))}
    assert invoke(_TESTBED_COMPLETE="complete_bash", **shell).stdout.split() == [offered]


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_help_has_an_example_and_no_type_names(command):
    text = invoke(*command, "--help").stdout
    assert f"Example: testbed {' '.join(command)}" in text
    assert not re.search(r"<(str|int|float|path|bool)\b|\b(TEXT|INTEGER|FLOAT)\b", text), text


def test_an_option_that_a_command_does_not_use_is_a_usage_error(tmp_path):
    assert "--threads" in invoke("run", "--help").stdout and "--threads" not in invoke("resume", "--help").stdout
    for flag, value in (("--threads", "8"), ("-p", "a=b")):
        done = invoke("resume", flag, value, "--results", str(tmp_path / "none"))
        assert done.exit_code == 2 and re.search(f"No such option:? '?{flag}", done.stderr)


@pytest.mark.parametrize(
    ("key", "value", "said"),
    [
        ("port", "x", "it must be a whole number."),
        ("port", "70000", "it must be at most 65,535."),
        ("own_disk", "maybe", "it must be true or false."),
        ("quiet_window_s", "0", "it must be more than 0."),
        ("read_ahead_kb", "3", "it must be a multiple of 4."),
    ],
)
def test_a_bad_setting_says_what_is_good(key, value, said):
    with pytest.raises(Refusal, match=f"^Setting {key}={value}: {said}$"):
        general_settings({key: value})


def test_a_bad_study_file_says_what_is_good(tmp_path):
    (tmp_path / "study.yml").write_text("repeats: 0\ndepartures: none\n")
    with pytest.raises(Refusal) as refusal:
        read_study(str(tmp_path / "study.yml"))
    endings = [line.split(": ", 1)[1] for line in str(refusal.value).splitlines()]
    assert endings == [
        "repeats: it must be at least 1.",
        "departures: it must be a list, such as [a, b].",
        "experiments: it is missing.",
    ]
