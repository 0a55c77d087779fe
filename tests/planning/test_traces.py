"""Reading a trace, and planning its load and runs."""

import shutil
from pathlib import Path

import pytest

from plans import HOST, load_planner, then_run_planner
from reader_samples import SAMPLES
from ycsb_testbed.analysis.render.parse import workload_sections
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.planning.job_spec import JobPlan
from ycsb_testbed.planning.plan import Planner
from ycsb_testbed.planning.request import Options, RunRequest
from ycsb_testbed.planning.runs import plan_runs
from ycsb_testbed.planning.traces import ALL
from ycsb_testbed.planning.workload_check import check_workload
from ycsb_testbed.ycsb.trace_rows import Action, read_rows

PLAIN = SAMPLES / "traces/plain.csv"
TRACE = {"trace": str(PLAIN), "threadcount": "2"}


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def run_on(manifest, operations=5, repeats=1, **options):
    planner = Planner(manifest, Options(**options))
    plan_runs(planner, RunRequest(planner.options, operations, repeats=repeats), lambda load: {})
    return planner


def test_twitters_format_may_have_commas_in_its_keys():
    assert list(read_rows(SAMPLES / "traces/twitter.txt")) == [
        (Action.READ, "nz:u:a1", 100),
        (Action.READ, "nz:u:b,2", 0),
        (Action.WRITE, "nz:u:b,2", 250),
        (Action.WRITE, "nz:u:c3", 30),
        (Action.DELETE, "nz:u:a1", 0),
    ]


@pytest.mark.parametrize(
    "text",
    [
        'key,op,size\n"a,b",get\n\nc,set,7',
        '\ufeff# from the proxy\r\n"Time";"Operation";"Key";"Key size";"Value size"\r\n'
        "1;GET;a,b;3;\r\n;;;;\r\n2;Put; c ;1;7\r\n",
        "op\tkey\tbytes\nread\ta,b\t0\nupdate\tc\t7.0\n",
    ],
)
def test_a_csv_as_people_save_it(text, tmp_path):
    (tmp_path / "t").write_text(text)
    assert list(read_rows(tmp_path / "t")) == [(Action.READ, "a,b", 0), (Action.WRITE, "c", 7)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has no requests"),
        ("op,key,size\nget,a,\n", "gives no value a size"),
        ("get,a,1\n", "line 1 is neither a header"),
        ("op,key,size,key\n", "line 1 has the column key twice"),
        ("\nop,key,size\nget,a,1\n\ndelte,a,1\n", "line 5: 'delte' is not an operation. Did you mean delete"),
        ("op,key,size\nset,a,\n", "line 2: the size is ''"),
        ("op,key,size\nset,a,1.5k\n", "line 2: the size is '1.5k'"),
        ("op,key,size\nset,a,1,000\n", "line 2 cannot be read: it has more columns"),
        ("op,key,size\nscan,a,0\n", "line 2: .*records in digits, from 1"),
        ('op,key,size\nset,"a,1\n', "line 2 cannot be read"),
        ("op,key,size\nget,é,1\n", "line 2: the key must be"),
        (f"op,key,size\nget,{'k' * 251},1\n", "line 2: the key must be"),
        ("0,a,1,5,1,get,0\n1,a,1,5\n", "line 2 is too short"),
        ("0,a,1,5,1,get,0\n1,a,1,-5,1,set,0\n", "line 2: the size is '-5'"),
    ],
)
def test_a_bad_trace_is_refused_and_leaves_nothing(text, cause, tmp_path):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(Refusal, match=f"t.csv.*{cause}"):
        load_planner(properties={"trace": str(tmp_path / "t.csv")})
    assert list(tmp_path.glob("cache/*/traces/*")) == []


def test_check_workload_shows_a_trace_beside_its_file(tmp_path):
    shutil.copy(PLAIN, tmp_path)
    (tmp_path / "w").write_text("trace=plain.csv\nthreadcount=2\n")
    checked = check_workload(tmp_path / "w")
    assert checked["message"] is None
    ninths = {"read": 3, "update": 1, "insert": 2, "scan": 1, "delete": 2}
    assert checked["effective_mix"] == pytest.approx({name: n / 9 for name, n in ninths.items()})
    # photo:2 has the size of its first write, and photo:4 the mean of the others.
    assert (checked["outlook"]["records"], checked["outlook"]["loaded_bytes"]) == (3, 100 + 200 + 1100)
    assert checked["outlook"]["hottest_percent_share"] == 5 / 9
    assert (
        list(workload_sections(checked))[-1]
        == "Growth: the trace's 9 requests leave 3 records, with 3.16 KiB of values"
    )


def test_all_of_a_trace_is_loaded_and_replayed_on_a_copy():
    planner = then_run_planner(ALL, ALL, systems=["lmdb"], properties=TRACE, repeats=2)
    load, first, second = planner.manifest.phases
    assert (load.records, load.operations, first.records, first.operations, planner.warnings) == (3, 3, 3, 9, [])
    assert first.restores and (second.turn, second.repeat) == (first.turn, 2) and first.name == "trace plain, restored"
    files = JobPlan(planner.manifest, first, HOST).order(Path(), {})["files"]
    assert all("trace.folder=/c/traces/" in files[f"out/{name}.properties"] for name in ("ycsb", "verify-writes"))


def test_other_counts_and_properties_are_warned_of():
    planner = load_planner(properties=TRACE | {"fieldlength": "5"})
    assert [each.split(",")[0] for each in planner.warnings] == [
        "fieldlength is ignored: the trace gives the requests.",
        "The load of the trace has the 3 keys that it reads",
    ]
    assert run_on(planner.manifest, 10).warnings == ["The trace has 9 requests, so the run begins it again."]


def test_what_a_trace_cannot_do_is_refused(tmp_path):
    with pytest.raises(Refusal, match="A trace needs a load of its own keys"):
        run_on(load_planner().manifest, properties=TRACE)
    for other in ({"files": [Path("workloadc")]}, {"properties": {"trace": str(SAMPLES / "traces/twitter.txt")}}):
        with pytest.raises(Refusal, match="The load has the keys of the trace plain-"):
            run_on(load_planner(properties=TRACE).manifest, **other)
    with pytest.raises(Refusal, match="a trace cannot be scaled"):
        then_run_planner(ALL, ALL, properties=TRACE, scale=2)
    with pytest.raises(Refusal, match="could write over its own keys"):
        load_planner(systems=["external-redis"], properties=TRACE, settings={"server": "127.0.0.1:1"})
    with pytest.raises(Refusal, match="'all' is a count only for a trace"):
        load_planner(ALL, needs_a_trace=True)
    manifest = load_planner(properties=TRACE).manifest
    shutil.rmtree(tmp_path / "cache")
    with pytest.raises(Refusal, match="Give it with -p trace=FILE"):
        run_on(manifest)
    assert run_on(manifest, properties=TRACE).manifest.phases[-1].operations == 5
