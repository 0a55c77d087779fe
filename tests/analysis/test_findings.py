"""Findings as data: their codes, their JSON, their sentences, and the causes in exit records."""

import ast
import json
import re
from pathlib import Path
from typing import get_args

import pytest

from saved_results import LMDB_LOAD, LMDB_RUN, Saved, findings
from ycsb_testbed import analysis
from ycsb_testbed.analysis.facts import fact, invalid, suspect
from ycsb_testbed.analysis.figures.accounts import Cause, Resource
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.analysis.wording.comparison_facts import COMPARISON_FACTS
from ycsb_testbed.analysis.wording.findings import FINDINGS
from ycsb_testbed.analysis.wording.phase_facts import PHASE_FACTS
from ycsb_testbed.analysis.wording.say import say
from ycsb_testbed.model.capacity_and_crash import Crash

SEVERITIES = ("invalid", "suspect", "caution", "note")
INTERRUPTIONS = {"link-silent", "server-frozen", "client-paused", "whole-host-paused"}
NAMED_BY_JUDGES = {f"limited-by-{each}" for each in get_args(Resource)} | {f"from-{each}" for each in get_args(Cause)}


def calls_of(*makers):
    """Those in the analysis whose code is spelt out."""
    trees = [ast.parse(path.read_text()) for path in Path(analysis.__file__).parent.rglob("*.py")]
    calls = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call)]
    return [call for call in calls if getattr(call.func, "id", "") in makers and isinstance(call.args[0], ast.Constant)]


@pytest.mark.parametrize(("makers", "templates"), [(SEVERITIES, FINDINGS), (["fact"], PHASE_FACTS | COMPARISON_FACTS)])
def test_each_code_has_a_sentence_that_needs_only_its_numbers(makers, templates):
    calls = calls_of(*makers)
    unspelt = INTERRUPTIONS | (NAMED_BY_JUDGES if makers == ["fact"] else set())
    assert {call.args[0].value for call in calls} | unspelt == templates.keys()
    for call in calls:
        given, template = {keyword.arg for keyword in call.keywords}, templates[call.args[0].value]
        assert None in given or set(re.findall(r"{(\w+)", template)) <= given, ast.unparse(call)


def test_a_code_has_one_meaning():
    assert not PHASE_FACTS.keys() & COMPARISON_FACTS.keys()
    severities = {(call.args[0].value, call.func.id) for call in calls_of(*SEVERITIES)}
    assert len(severities) == len(dict(severities))


@pytest.mark.parametrize(
    ("found", "sentence"),
    [
        (invalid("run-short", done=5, planned=2000, said=""), "The run is short: it did 5 of 2,000 operations."),
        (
            invalid("summary-missing", host="a", said="no {class} | found"),
            'YCSB on a left no whole summary. YCSB said: "no {class} | found".',
        ),
        (suspect("swapping", host="a", bytes=1 << 30), "On a, the host swapped 1 GiB."),
        (
            suspect(
                "other-process",
                host="a",
                name="cron",
                pid=7,
                unit="cron.service",
                is_user_unit=False,
                took=[fact("cpu-time", cpu_s=9, cores=0.5)],
                from_s=1,
                to_s=19,
            ),
            "On a, cron (pid 7, unit cron.service) took 9.0 s of CPU (50% of a core) between 1 s and 19 s.",
        ),
        (fact("no-cause", seen=[]), "no cause stands out"),
    ],
)
def test_sentences(found, sentence):
    assert say(found) == sentence


@pytest.fixture
def saved(tmp_path):
    return Saved(tmp_path / "results")


def test_the_json_has_the_findings_that_its_reasons_and_warnings_are_made_of(saved):
    saved.set_record(LMDB_RUN, restless=True, notes=["it rained"])
    phase = json.loads(json.dumps(open_results(saved.folder).phases[2]))
    first, second = phase["findings"][:2]
    assert first == {"code": "not-settled-before", "severity": "suspect", "message": phase["reasons"][0], "numbers": {}}
    assert (second["code"], second["severity"], second["message"]) == ("agent-note", "note", phase["warnings"][0])
    assert len(phase["findings"]) == len(phase["reasons"] + phase["warnings"])


@pytest.mark.parametrize(
    ("record", "code"),
    [
        ({"cause": "stopped on request"}, "stopped"),
        ({"cause": "localhost: stopped on request"}, "stopped"),
        ({"cause": "the agent on b went away: it was killed"}, "peer-lost"),
        ({"cause": "the server exited with status 1"}, "system-failed"),
        ({"cause": "the node restarted"}, "other"),
        ({"cause": "in other words", "cause_code": "stopped", "cause_host": "localhost"}, "stopped"),
        ({"cause": "the server said: stopped on request", "cause_code": "disk-full", "cause_host": None}, "disk-full"),
    ],
)
def test_a_cause_goes_by_its_code_and_only_in_old_results_by_its_sentence(saved, record, code):
    saved.set_record(LMDB_LOAD, **record)
    measured = open_results(saved.folder).measurements[0]
    numbers = findings(measured.summary)["cut-short"]
    assert (numbers["cause_code"], numbers["host"]) == (code, "localhost")
    assert numbers["cause"] == record["cause"].removeprefix("localhost: ")
    assert measured.was_stopped == (code == "stopped")


@pytest.mark.parametrize(
    ("code", "host", "verdict"),
    [("system-failed", "localhost", "valid"), ("system-failed", "b", "invalid"), ("peer-lost", "localhost", "invalid")],
)
def test_only_the_systems_own_failure_to_reopen_is_the_result_of_a_crash(saved, code, host, verdict):
    crash = saved.clone(LMDB_RUN, 1000, kind="crash", crash=Crash(kind="kill"), turn=2, restores=True)
    saved.set_record(crash, crash={"at_s": 1, "acknowledged": 9, "restart_s": 0.1})
    saved.set_record(crash, cause="it would not open", cause_code=code, cause_host=host)
    summary = open_results(saved.save()).summary()
    assert summary["phases"][-1]["verdict"] == verdict
    assert [each["message"] for each in summary["crashes"]] == ["it would not open"] * (verdict == "valid")
