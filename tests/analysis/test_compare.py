import dataclasses
import json
import re
import shutil
from pathlib import Path

import pytest

from saved_results import LEVELDB_LOAD, LEVELDB_RUN, LMDB_LOAD, LMDB_RUN, V1, Saved, command, facts, numbers
from ycsb_testbed.analysis.compare.gate import parse_limit
from ycsb_testbed.analysis.compare.matching import Matching
from ycsb_testbed.analysis.facts import invalid
from ycsb_testbed.analysis.figures.catalog import CORRUPT, LOST, UNOPENED
from ycsb_testbed.analysis.judge import capacity_steps as steps
from ycsb_testbed.analysis.render.comparison import comparison_sections
from ycsb_testbed.analysis.render.opening import Opening
from ycsb_testbed.analysis.render.report import write_report
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.analysis.wording.comparison import compare
from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.analysis.wording.records import as_json
from ycsb_testbed.analysis.wording.say import say
from ycsb_testbed.model.capacity_and_crash import Capacity, Crash
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.units import ABSENT
from ycsb_testbed.planning import capacity
from ycsb_testbed.planning.capacity_search import StepOutcome
from ycsb_testbed.planning.durability import WORDS


@pytest.fixture
def a(tmp_path):
    return Saved(tmp_path / "a")


@pytest.fixture
def b(tmp_path):
    return Saved(tmp_path / "b")


def gate(a, b, percent=5):
    return as_json(compare(open_results(a.save()), open_results(b.save()), percent))


def objections(a, b, *limits):
    """The facts that fail the gate."""
    sides = open_results(a.save()), open_results(b.save())
    found = Matching(*sides, list(map(parse_limit, limits)), only_if_clear=False)
    assert found.outcome == ("failed" if found.failures else "passed")
    return found.failures


def test_the_gate_sets_the_exit_status(a, b):
    b.set_runtime(LEVELDB_RUN, 1250)
    (why,) = objections(a, b, "throughput=19")
    assert why.numbers["title"].endswith("LevelDB (kvnode)")
    assert facts(why)["rate-lower"] == {"is_speed": True, "share": pytest.approx(0.2)}
    failed = command("compare", V1, b.folder, "--fail-if-slower", 19)
    assert failed.returncode == 1
    assert say(why) in failed.stderr
    assert "-20.0%" in failed.stdout
    passed = command("compare", V1, b.folder, "--fail-if-slower", 20, "--format", "json")
    assert (passed.returncode, json.loads(passed.stdout)["passed"]) == (0, True)


def test_faster_passes_and_without_a_gate_slower_does_too(a, b):
    a.set_runtime(LMDB_RUN, 5000)
    assert gate(a, b, 0)["passed"]
    assert gate(b, a, None)["passed"]


DIED = say(invalid("cut-short", host="localhost", stage="stopping", cause="the server died"))


def change(saved, **properties):
    saved.manifest.phase(LMDB_RUN).properties.update(properties)


@pytest.mark.parametrize(
    ("spoil", "code", "expected"),
    [
        (lambda a, b: b.invalidate(LMDB_RUN), "doubted-phase", {"reasons": [DIED]}),
        (lambda a, b: a.invalidate(LMDB_RUN), "figure-lacking", {"name": "throughput"}),
        (lambda a, b: b.invalidate(b.clone(LMDB_LOAD, 800, repeat=2)), "doubted-phase", {"verdict": "invalid"}),
        (lambda a, b: b.keep(LMDB_LOAD, LEVELDB_LOAD, LMDB_RUN), "missing-from-b", {}),
        (lambda a, b: b.clone(LMDB_LOAD, 800, repeat=2, state="planned"), "unfinished", {"side": "B"}),
        (lambda a, b: change(b, threadcount="64"), "workloads-differ", {"keys": ["threads"]}),
        (lambda a, b: change(b, **{"my.batch": "9"}), "workloads-differ", {"keys": ["my.batch"]}),
        (lambda a, b: a.keep(), "nothing-in-common", {}),
    ],
)
def test_the_gate_never_passes_on_what_it_could_not_compare(a, b, spoil, code, expected):
    spoil(a, b)
    assert numbers(objections(a, b, "throughput=99"), code, *expected) == [list(expected.values())]


def test_a_phase_that_only_b_has_is_listed_and_passes(a, b):
    a.keep(LMDB_LOAD, LEVELDB_LOAD)
    comparison = gate(a, b)
    assert (comparison["passed"], len(comparison["only_in_b"])) == (True, 2)


def test_folders_of_one_system_each_are_compared_and_their_set_ups_listed(a, b):
    a.keep(LMDB_LOAD, LMDB_RUN)
    b.keep(LEVELDB_LOAD, LEVELDB_RUN)
    b.manifest.phase(LEVELDB_RUN).setup["localhost"]["kernel"] = "5.10"
    b.set_record(LEVELDB_RUN, earlier_runs=["x/003"])
    run = gate(a, b)["pairs"][1]
    assert (run["systems"], run["changes"][0]["ratio"]) == (["lmdb", "leveldb"], pytest.approx(0.838))
    differences = {d["what"]: (d["a"], d["b"]) for d in run["setup_differences"]}
    assert differences["data node kernel"] == ("7.3.0", "5.10")
    assert differences["database"] == ("freshly loaded", "used by 1 earlier run")
    assert differences["version"][0] == "lmdb 0.9.24"


def test_runs_that_a_time_limit_ended_have_no_time_to_compare(a, b):
    for side in (a, b):
        side.limit_time(LMDB_RUN)
    figures = [{change["figure"] for change in pair["changes"]} for pair in gate(a, b)["pairs"][2:]]
    assert figures[1] - figures[0] == {"until_settled_s"}


def test_repeats_give_an_interval(a, b):
    a.keep(*a.repeats([1000, 1010, 990], [1000, 1200, 800]))
    b.keep(*b.repeats([2000, 2020, 1980], [1000, 1150, 850]))
    lmdb, leveldb = (pair["changes"][0] for pair in gate(a, b)["pairs"])
    assert lmdb["interval"][0] < 0.5 < lmdb["interval"][1] < 0.55
    assert (lmdb["clear"], leveldb["clear"]) == (True, False)


def limited(a, b, *limits, only_if_clear=False):
    sides = open_results(a.save()), open_results(b.save())
    return compare(*sides, None, list(map(parse_limit, limits)), only_if_clear)


def test_a_gate_on_latency_or_cpu(a, b):
    a.keep(LMDB_LOAD, LMDB_RUN)
    b.keep(LEVELDB_LOAD, LEVELDB_RUN)
    old, new = (open_results(side.save()).phases[1]["latency"]["READ"]["p95_us"] for side in (a, b))
    (a, b), rise = ((a, b), new / old - 1) if new > old else ((b, a), old / new - 1)
    low, high = sorted([old, new])
    least, most = 100 * (high / (low + 1) - 1), 100 * ((high + 1) / low - 1)
    (failure,) = objections(a, b, f"read.P95 = {least - 0.1:.2f}%")  # the load has no reads
    assert facts(failure)["figure-higher"] == {"label": "READ p95", "share": pytest.approx(rise)}
    assert limited(a, b, f"READ.p95={most + 0.1:.2f}").passed
    assert limited(a, b, "cpu=5").passed != limited(b, a, "cpu=5").passed


def test_a_limit_on_a_missing_figure_fails(a, b):
    assert facts(objections(a, b, "SCAN.p99=5")) == {"limit-unused": {"name": "SCAN.p99", "operation": "SCAN"}}
    assert facts(objections(a, b, "READ.intended.p99=5")[0])["figure-lacking"] == {"name": "READ.intended.p99"}


def loads(saved, *runtimes_ms):
    saved.keep(*(ids := saved.repeats(runtimes_ms, [])))
    return ids


NOISY = [1000, 1400, 700]


@pytest.mark.parametrize(
    ("before", "after", "plain", "if_clear"),
    [
        ([1000, 1002, 998], [1010, 1012, 1008], "passed", "passed"),
        ([1000, 1002, 998], [1500, 1502, 1498], "failed", "failed"),
        ([1000, 1002, 998], [1020, 1035, 1050], "failed", "inconclusive"),  # clear, but not clearly over the limit
        (NOISY, [1470, 2060, 1030], "failed", "inconclusive"),  # 32% slower
        (NOISY, NOISY, "inconclusive", "inconclusive"),
        (NOISY, [100, 140, 70], "passed", "passed"),
        ([1000], [1020], "passed", "passed"),
        ([1000], [1050], "failed", "failed"),
        (NOISY, [950], "inconclusive", "inconclusive"),  # one run is as noisy as the other side's
        ([1000], NOISY, "inconclusive", "inconclusive"),
        ([1000, 1002, 998], [1001], "passed", "passed"),
    ],
)
def test_only_an_interval_that_is_wholly_within_the_limit_passes(a, b, before, after, plain, if_clear):
    loads(a, *before), loads(b, *after)
    for only_if_clear, outcome in ((False, plain), (True, if_clear)):
        comparison = limited(a, b, "throughput=3", only_if_clear=only_if_clear)
        assert (comparison.outcome, comparison.passed) == (outcome, outcome == "passed")


def test_inconclusive_has_its_own_exit_status_and_a_failure_outranks_it(a, b):
    loads(a, *NOISY)
    ids = loads(b, 1470, 2060, 1030)
    words = ("compare", a.save(), b.save(), "--fail-if-slower", 3, "--only-if-clear")
    done = command(*words)
    assert done.returncode == 3 and "Inconclusive: " in done.stderr and "Passed" not in done.stdout
    b.invalidate(ids[0])
    done = command(*words, "--format", "json")
    assert (done.returncode, json.loads(done.stdout)["outcome"]) == (1, "failed")


@pytest.mark.parametrize(
    ("after", "systems", "outcome"),
    [([1108, 1128, 1088], 1, "failed"), ([1108, 1128, 1088], 2, "inconclusive"), ([1000, 1020, 980], 2, "passed")],
)
def test_a_clear_failure_allows_for_every_phase_and_a_pass_does_not_need_to(a, b, after, systems, outcome):
    steady = [1000, 1020, 980]
    for saved, lmdb_ms in ((a, steady), (b, after)):
        saved.keep(*saved.repeats(lmdb_ms, steady * (systems - 1)))
    assert limited(a, b, "throughput=5", only_if_clear=True).outcome == outcome


DRIFTING = [1000, 1400, 800, 2000, 1200, 900, 1700, 1100]


def slower_by(saved, factor, noise_ms=1):
    return saved.rounds(DRIFTING, [round(ms * factor) + noise_ms * (-1) ** n for n, ms in enumerate(DRIFTING)])


def within(saved, *options):
    return command("compare", saved.save(), "--baseline", "lmdb", *options)


@pytest.mark.parametrize(
    ("factor", "noise_ms", "status", "heading"),
    [(1.01, 1, 0, "Passed"), (1.05, 1, 1, "Failed"), (1, 100, 3, "Inconclusive"), (1.05, 100, 3, "Inconclusive")],
)
def test_the_gate_within_a_folder_pairs_by_round_and_spares_a_single_load(a, factor, noise_ms, status, heading):
    slower_by(a, factor, noise_ms)
    a.set_runtime(LEVELDB_LOAD, 9000)
    done = within(a, "--fail-if-slower", 3, "--format", "md")
    assert (done.returncode, done.stdout.splitlines()[0]) == (status, f"## {heading}: leveldb (B) against lmdb (A)")
    assert "|  | lmdb | leveldb | Change | 95% interval |" in done.stdout
    assert done.stdout.count("one load") == done.stdout.count("not held to the limits") == 1
    run, load = json.loads(within(a, "--fail-if-slower", 3, "--format", "json").stdout)["pairs"]
    assert [(pair["rounds"], pair["exempt"]) for pair in (run, load)] == [(8, False), (None, True)]
    in_summary = open_results(a.folder).summary()["ratios"][2]
    assert run["changes"][0]["interval"] == in_summary["interval"]


def test_a_limit_that_only_a_spared_load_has_fails(a):
    slower_by(a, 1)
    done = within(a, "--fail-if-worse", "INSERT.p99=500")
    assert done.returncode == 1 and "no phase of A has that operation" in done.stderr


def test_a_round_in_which_b_died_fails_the_gate_and_an_interrupted_one_does_not(a):
    ids = slower_by(a, 1)
    a.invalidate(ids[LMDB_RUN][0])
    a.set_record(ids[LEVELDB_RUN][1], cause="it was stopped", cause_code="stopped")
    assert "Valid rounds: 6." in (done := within(a, "--fail-if-slower", 3)).stdout and done.returncode == 0
    a.invalidate(ids[LEVELDB_RUN][2])
    assert within(a, "--fail-if-slower", 3).returncode == 1


def test_two_folders_are_not_paired_by_round(a):
    slower_by(a, 1)
    pairs = compare(open_results(a.save()), open_results(a.folder)).pairs
    assert {pair.rounds for pair in pairs} == {None} and pairs[-1].changes[0].interval[1] > 1.2


def test_text_in_a_comment_stays_text(a):
    for phase in a.manifest.phases:
        phase.experiment = "<b>|@all #1 https://a.example [a](b)"
    said = within(a, "--format", "md").stdout
    assert said.startswith("## leveldb (B) against lmdb (A)")
    assert r"### \<b\>\|@&#8203;all #&#8203;1 https:&#8203;//a.example \[a\](b), Load" in said


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ([V1], "one and --baseline"),
        ([V1, V1, "--baseline", "lmdb"], "one and --baseline"),
        ([V1, "--baseline", "lmbd"], "Choose from: leveldb, lmdb"),
    ],
)
def test_a_wrong_baseline_is_refused(words, said):
    done = command("compare", *words)
    assert done.returncode == 2 and said in done.stderr


def test_a_baseline_needs_a_rival(a):
    a.keep(LMDB_LOAD, LMDB_RUN)
    assert "needs results of two systems" in within(a, "--fail-if-slower", 3).stderr


def test_a_disturbed_baseline_lets_nothing_pass(a, b):
    ids = loads(a, 1000, 1001, 1002)
    loads(b, 1001, 1000, 1002)
    job = {"name": "make", "pid": 7, "from": 0, "to": 1, "disk_bytes": 0, "cpu_s": 9, "heavy_cpu_s": 9}
    outcomes = []
    for phase_id in ids:
        a.set_record(phase_id, neighbours=[job])
        outcomes.append(limited(a, b, "throughput=3").outcome)
    assert outcomes == ["passed", "passed", "inconclusive"]
    assert limited(b, a, "throughput=3").passed


def test_a_baseline_that_died_before_any_operation_lets_no_latency_pass(a, b):
    a.invalidate(LMDB_RUN)
    for log in a.file(LMDB_RUN, "").glob("*.hdr"):
        log.unlink()
    why = objections(a, b, "READ.p99=50")[0]
    assert why.numbers["title"].endswith("LMDB (kvnode)") and facts(why)["figure-lacking"] == {"name": "READ.p99"}


def with_latencies(saved, *latencies_us):
    loads(saved, *[1000] * len(latencies_us))
    results = open_results(saved.save())
    for measured, latency_us in zip(results.measurements, latencies_us, strict=True):
        latency = measured.summary.latency
        latency["INSERT"] = dataclasses.replace(latency["INSERT"], p99_us=latency_us)
    return results


@pytest.mark.parametrize("repeats", [1, 3])
@pytest.mark.parametrize(
    ("before", "after", "outcome"),
    [
        (1, 2, "inconclusive"),  # 1.99 against 2.00
        (2, 2, "inconclusive"),  # 2.00 against 2.99
        (0, 0, "inconclusive"),
        (1, 3, "failed"),
        (0, 5, "failed"),
        (5, 0, "passed"),
        (100, 105, "passed"),
        (100, 500, "failed"),
    ],
)
def test_the_gate_allows_for_whole_microseconds(a, b, repeats, before, after, outcome):
    sides = with_latencies(a, *[before] * repeats), with_latencies(b, *[after] * repeats)
    for only_if_clear in (False, True):
        comparison = compare(*sides, None, [parse_limit("INSERT.p99=10")], only_if_clear)
        assert comparison.outcome == outcome
        assert json.loads(json.dumps(as_json(comparison), allow_nan=False))["outcome"] == outcome


def test_a_noisy_p99_that_is_five_times_worse_does_not_pass(a, b):
    sides = with_latencies(a, 100, 110, 90), with_latencies(b, 100, 1200, 200)
    assert compare(*sides, None, [parse_limit("INSERT.p99=10")], True).outcome == "inconclusive"


@pytest.mark.parametrize(("repeats", "interval"), [(1, ABSENT), (3, "+0.0% to +200.0%, no clear difference")])
def test_one_microsecond_more_is_not_shown_as_a_doubling(a, b, repeats, interval):
    comparison = compare(with_latencies(a, *[1] * repeats), with_latencies(b, *[2] * repeats))
    rows = [row for table in comparison_sections(comparison) if isinstance(table, Table) for row in table.rows]
    assert next(row for row in rows if row[0] == "INSERT p99")[3:] == ["+0.0% to +200.0%", interval]


def crash(saved, lost, kind="power", sync=False, wrong=0, answered=0.1):
    """Adds a crash in which 1,000 writes were acknowledged."""
    phase_id = saved.clone(LMDB_RUN, 1000, kind="crash", crash=Crash(kind=kind), turn=2, restores=True)
    saved.manifest.phase(phase_id).engine["sync"] = sync
    saved.set_record(phase_id, crash={"at_s": 1, "acknowledged": 1000, "restart_s": 0.1})
    found = {"checked": 9, "missing": 0, "wrong": wrong, "errors": 0, "first_bad": None, "stale": lost}
    found |= {"lost_writes": lost, "missing_written": 0, "first_answer_s": answered}
    saved.file(phase_id, "verify-writes.out").write_text(json.dumps(found))
    return phase_id


@pytest.mark.parametrize(
    ("before", "after", "code", "expected"),
    [
        ({"lost": 0}, {"lost": 0}, None, {}),
        ({"lost": 900}, {"lost": 0}, None, {}),
        ({"lost": 990}, {"lost": 1000}, None, {}),
        ({"lost": 0}, {"lost": 1}, "went-from", {"label": LOST.label, "a": "0%", "b": "0.1%"}),
        ({"lost": 0, "sync": True}, {"lost": 900}, "went-from", {"label": LOST.label, "a": "0%"}),
        ({"lost": 10}, {"lost": 900}, "figure-higher", {"label": LOST.label, "share": pytest.approx(89)}),
        ({"lost": 9}, {"lost": 9, "sync": True}, "promise-broken", {"promise": WORDS["flush"]}),
        ({"lost": 9}, {"lost": 9, "wrong": 2}, "went-from", {"label": CORRUPT.label}),
        ({"lost": 9}, {"lost": 0, "answered": None}, "went-from", {"label": UNOPENED.label}),
        ({"lost": 9}, {"lost": 0, "kind": "kill"}, "workloads-differ", {"keys": ["crash"]}),
    ],
)
def test_every_gate_judges_crashes(a, b, before, after, code, expected):
    crash(a, **before), crash(b, **after)
    sides = open_results(a.save()), open_results(b.save())
    for limit in ("throughput=5", "READ.p99=50", "lost=5"):
        found = Matching(*sides, [parse_limit(limit)], only_if_clear=False)
        assert found.outcome == ("failed" if code else "passed")
        assert numbers(found.failures, code, *expected) == [list(expected.values())] * bool(code)


def test_a_crash_that_one_side_lacks(a, b):
    crashed = crash(a, 0)
    assert objections(a, b, "cpu=5")[0].code == "missing-from-b"
    assert objections(b, a, "cpu=5") == []
    assert facts(objections(b, a, "lost=5"))["limit-unused"] == {"name": "lost", "operation": None}
    crash(b, 5)
    a.set_record(crashed, cause="the agent was killed")
    assert facts(objections(a, b, "cpu=5")[0])["figure-lacking"] == {"name": "crash"}


def test_a_step_without_a_whole_second_to_judge_goes_by_its_goodput(a):
    asked = Capacity(limits=("READ.p99=2ms",), lead_in_s=60)
    step = a.clone(LMDB_RUN, 1000, capacity=asked, turn=2, restores=True)
    a.manifest.phase(step).properties["target"] = "0"
    results = open_results(a.save())
    measured = results.measure(results.manifest.phase(step))
    assert steps.judge_step(measured, True).outcome.achieved_ops_s == measured.summary.goodput_ops_s > 0


def search(saved, true_ops_s, monkeypatch):
    """Follows the real search, on a system that holds every rate up to this one. None breaks it."""
    fields = {"capacity": Capacity(limits=("READ.p99=2ms",)), "turn": 2, "restores": True}
    asked = saved.manifest.phase(saved.clone(LMDB_RUN, 1000, **fields))
    asked.properties |= capacity.properties(asked.capacity)
    trials = {}
    while asked in saved.manifest.phases:
        phase = capacity.advance(saved.manifest, asked, list(trials.values()))
        if phase.id not in trials:
            shutil.copytree(saved.folder / "phases" / LMDB_RUN, saved.folder / "phases" / phase.id)
            step = capacity.step_of(phase)
            misses = ["it was late"] * ((step.target_ops_s or 0) > (true_ops_s or 0))
            fate = {"misses": misses, "has_spare_cpu": False, "is_broken": true_ops_s is None}
            trials[phase.id] = StepOutcome(step=step, achieved_ops_s=20_000, **fate)
    results = open_results(saved.save())

    def judge_step(measured, _):
        trial = trials[measured.phase.id]
        return steps.JudgedStep(measured, trial, {}, trial.misses)

    monkeypatch.setattr(steps, "judge_step", judge_step)
    assert len(results.capacity) == 1
    return results


@pytest.mark.parametrize(
    ("before", "after", "limits", "outcome"),
    [
        (10_000, 10_000, ["throughput=5"], "passed"),
        (10_000, 10_000, ["throughput=1"], "inconclusive"),  # finer than the search
        (10_000, 10_000, ["throughput=1", "capacity=10"], "passed"),
        (10_000, 7_000, ["throughput=5"], "failed"),
        (10_000, 7_000, ["READ.p99=10"], "failed"),
        (10_000, 7_000, ["capacity=40"], "passed"),
        (10_000, 0, ["throughput=50"], "failed"),
        (10_000, None, ["throughput=50"], "failed"),
        (None, 10_000, ["throughput=50"], "failed"),
        (0, 10_000, ["throughput=5"], "passed"),
        (0, 0, ["throughput=5"], "inconclusive"),
    ],
)
def test_every_gate_judges_capacity(a, b, monkeypatch, before, after, limits, outcome):
    sides = search(a, before, monkeypatch), search(b, after, monkeypatch)
    found = Matching(*sides, list(map(parse_limit, limits)), only_if_clear=False)
    assert found.outcome == outcome
    assert all(why.numbers["title"].startswith("Capacity at READ.p99=2ms") for why in found.failures + found.undecided)


@pytest.mark.parametrize(
    ("limit", "said"),
    [("cpu", "FIGURE=PERCENT"), ("cpu=nan", "FIGURE=PERCENT"), ("RED.p99=1", "mean READ.p99"), ("READ.p90=1", "p95")],
)
def test_a_bad_limit_is_refused(limit, said):
    with pytest.raises(Refusal, match=said):
        parse_limit(limit)


def test_the_recipe_for_a_gate():
    page = (Path(__file__).parents[2] / "docs/reports.md").read_text()
    options = re.search("testbed compare results/before results/after (--fail-if-worse.*)", page)[1].split()
    done = command("compare", V1, V1, *options)
    assert done.returncode == 0 and "in no phase is READ.p99 more than 10% worse" in done.stdout


def test_crashes_open_with_a_row_for_each_system(a):
    crash(a, 5, "kill"), crash(a, 0, "kill", answered=None)
    results = open_results(a.save())
    opening = Opening(results, results.measurements[-2:])
    (trade_off, table), _ = opening.tables
    assert trade_off.rows[0][-1] == "5 of 1,000; damaged in 1 of 2"
    assert table.rows == [["LMDB (kvnode)", "kill", "2,000", "5", "1 of 2", "\N{EN DASH}", "1 of 2", "200 ms"]]
    assert opening.sentences == [
        "2 of 2 crashes lost writes or damaged the database.",
        "Caution: LMDB (kvnode) broke its promise (survives a kill); LMDB (kvnode) did not reopen.",
    ]
    assert "no read succeeded" in write_report(results, spreadsheet=False).read_text()


@pytest.mark.parametrize(("true_ops_s", "rank", "verdict"), [(9000, "1", "valid"), (None, "\N{EN DASH}", "invalid")])
def test_a_capacity_search_opens_with_its_answer(a, true_ops_s, rank, verdict, monkeypatch):
    results = search(a, true_ops_s, monkeypatch)
    (found,) = results.summary()["capacity"]
    opening = Opening(results, results.questions[0].measurements)
    (table,), _ = opening.tables
    ((*who, held, _, _, said),) = table.rows
    assert (who, said, opening.sentences[0]) == ([rank, "LMDB (kvnode)"], verdict, found["message"])
    assert held == (f"{found['held_ops_s']:,}" if true_ops_s else "no answer")
