"""`--until`. Except in the last test, a fake stands for the hosts, with a real run's files and new runtimes."""

import json
import random
import shutil
from collections import Counter
from unittest.mock import Mock

import pytest

from plans import HOST, SSD, load_planner, planned, rough_duration_s, then_run_planner
from saved_results import LEVELDB_LOAD, LEVELDB_RUN, LMDB_LOAD, LMDB_RUN, V1, Saved, command
from ycsb_testbed.analysis import results as analysis
from ycsb_testbed.analysis.for_plans import RoundsReader, state_of_load
from ycsb_testbed.cli.outcome import tell
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest, read_manifest
from ycsb_testbed.model.until import Until
from ycsb_testbed.planning import rounds
from ycsb_testbed.planning.job_spec import JobPlan
from ycsb_testbed.planning.plan import Planner
from ycsb_testbed.planning.request import Goal, Options, RunRequest
from ycsb_testbed.planning.rerun import plan_again
from ycsb_testbed.planning.rounds import RoundsSoFar, Series
from ycsb_testbed.planning.runs import plan_runs
from ycsb_testbed.running import carry_out
from ycsb_testbed.running.admit import Admitted

READS = {"readproportion": "1", "updateproportion": "0"}
SYSTEMS = ("lmdb", "leveldb", "sqlite")
RUN_S = 10


class FakeHosts(Saved):
    """LevelDB takes a tenth longer than LMDB. The machine drifts from round to round, and each run takes 10 s."""

    def __init__(self, folder):
        super().__init__(folder)
        self.setups = {phase.id: phase.setup for phase in self.manifest.phases}
        self.now, self.noise, self.done, self.fault_of, self.chance = 0, 0.01, [], lambda run: None, random.Random(1)

    def plan(self, restores=True, **until):
        self.keep(LMDB_LOAD, LEVELDB_LOAD, LMDB_RUN, LEVELDB_RUN)
        for run in self.manifest.phases[2:]:
            run.state, run.until, run.restores = "planned", Until(seed=7, **until), restores
        self.save()

    def start(self): ...

    def close(self): ...

    def carry_out(self, cancel):
        self.manifest = read_manifest(self.folder)
        for run in self.manifest.in_state("started"):
            shutil.copytree(V1 / "phases" / run.planned_as, self.folder / "phases" / run.id)
            run.setup = self.setups[run.planned_as]
            drift = random.Random(run.round).uniform(1, 1.5)
            ms = {"lmdb": 10_000, "leveldb": 11_000}[run.system] * drift * self.chance.gauss(1, self.noise)
            self.set_runtime(run.id, round(ms))
            if code := self.fault_of(run):
                self.set_record(run.id, cause="it ended", cause_code=code)
            if code == "stopped":
                cancel.set()
            run.state, self.now = "collected", self.now + RUN_S
            self.done.append((run.round, run.system))
        self.save()

    def drive(self, goal=None):
        """Returns what was said."""
        self.manifest = read_manifest(self.folder)
        rounds.drop_interrupted_round(self.manifest)
        if goal:
            rounds.change_goal(self.manifest, goal)
        node, user = Mock(**{"agent.status.return_value": {"jobs": []}}), Mock()
        admitted = Admitted(self.save(), self.manifest, [node], [], None)
        execution = carry_out.Execution(admitted, user, state_of_load, None, None, RoundsReader())
        execution._stop = Mock()
        execution.run(Mock())
        self.manifest = read_manifest(self.folder)
        return [call.args[0] for call in user.say.call_args_list]

    def ratio(self):
        found = analysis.open_results(self.folder).summary()["ratios"]
        (ratio,) = (each for each in found if (each["phase"], each["figure"]) == ("run", "goodput_ops_s"))
        return ratio

    def status(self):
        return tell(self.folder, [LMDB_RUN, LEVELDB_RUN])


@pytest.fixture
def hosts(tmp_path, monkeypatch):
    fake = FakeHosts(tmp_path / "results")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.setattr(carry_out, "PhasesPlaybook", lambda *_: fake)
    monkeypatch.setattr(carry_out, "to_provide", lambda *_: {})
    monkeypatch.setattr(carry_out, "time", Mock(monotonic=lambda: fake.now))
    return fake


def test_rounds_end_at_the_precision_and_analyse_each_phase_once(hosts, monkeypatch):
    analysed, summarize = Counter(), analysis._summarize
    monkeypatch.setattr(analysis, "_summarize", lambda each: analysed.update([each.phase.id]) or summarize(each))
    hosts.plan(precision=0.02)
    *lines, end = hosts.drive()
    assert {count for name, count in analysed.items() if "run" in name} == {1}
    ratio = hosts.ratio()
    low, high = ratio["interval"]
    assert low < 1 / 1.1 < high and high / low <= 1.02**2
    assert len(lines) == ratio["rounds"] == len(hosts.done) / 2 and f"({low:.3f} to {high:.3f})" in lines[-1]
    assert end.startswith("Done") and not hosts.manifest.in_state("planned")
    assert sorted(hosts.done) == [(n, system) for n in range(1, len(lines) + 1) for system in ("leveldb", "lmdb")]


def test_a_spent_budget_names_one_that_settles_it(hosts):
    hosts.plan(precision=0.015, budget_s=13 * RUN_S)
    end = hosts.drive()[-1]
    assert len(hosts.done) == 12 and "budget is spent" in end and hosts.status() == 0
    assert hosts.drive(Goal(budget_s=13 * RUN_S))[-1] == end and len(hosts.done) == 12
    minutes = int(end.rpartition("--budget ")[2].removesuffix("m"))
    assert hosts.drive(Goal(budget_s=60 * minutes))[-1].startswith("Done")
    assert hosts.ratio()["rounds"] == len(hosts.done) / 2 > 6
    assert hosts.status() == 0
    assert (hosts.folder / "report.html").read_text().count(f"the first of {len(hosts.done) // 2} rounds") == 2


def test_an_interrupted_round_is_left_and_does_not_fail_the_rest(hosts):
    hosts.plan(precision=0.0001, budget_s=7 * RUN_S)
    hosts.fault_of = lambda run: "stopped" if len(hosts.done) == 2 else None
    hosts.drive()
    hosts.now += 86_400
    hosts.drive()
    assert [number for number, _ in hosts.done] == [1, 1, 2, 3, 3, 4, 4]
    assert hosts.ratio()["rounds"] == 3 and hosts.status() == 0


def test_a_system_that_keeps_failing_ends_the_rounds_until_they_are_resumed(hosts):
    hosts.plan(precision=0.02)
    hosts.fault_of = lambda run: "system-failed" if run.system == "leveldb" and run.round > 1 else None
    assert "leveldb gives no valid run" in hosts.drive()[-1]
    assert len(hosts.done) == 6 and hosts.status() == 1
    hosts.fault_of = lambda run: None
    assert hosts.drive(Goal(precision=0.5))[-1].startswith("Done")


def test_rounds_stop_at_the_limit_on_phases(hosts, monkeypatch):
    monkeypatch.setattr(rounds, "MOST_PHASES", 9)
    hosts.plan(precision=0.0001)
    assert "limit" in hosts.drive()[-1] and len(hosts.manifest.phases) == 8


def add_rounds(manifest, count, pause_s=None):
    (series,) = rounds.all_series(manifest)
    for _ in range(count):
        Series(manifest, series.stand_ins[0]).add_round(RoundsSoFar(pause_s=pause_s))
    for phase in manifest.phases:
        phase.state = "planned" if phase.stands_for_rounds else "collected"
    return Series(manifest, series.stand_ins[0])


def run_on(manifest, until=None, **options):
    planner = Planner(manifest, Options(**options))
    plan_runs(planner, RunRequest(planner.options, 1000, until=until), lambda load: {})


def test_the_order_is_random_and_a_rerun_has_the_same():
    original = then_run_planner(
        1000, 1000, systems=SYSTEMS, until=Until(precision=0.02, seed=1), baseline="SQLite"
    ).manifest
    series = add_rounds(original, 60, pause_s=0)
    series.end()
    order = [run.system for run in series.runs]
    assert len({tuple(order[start : start + 3]) for start in range(0, 180, 3)}) == 6

    again = Manifest(id="y", created="", testbed_version="", hosts=[HOST], systems=original.systems)
    plan_again(Planner(again, Options()), original)
    assert (len(again.phases), again.baseline, again.precision) == (6, "sqlite", 0.02)
    assert [run.system for run in add_rounds(again, 60).runs] == order


@pytest.mark.parametrize(("properties", "on_copies"), [({}, True), (READS, False)])
def test_no_round_writes_to_a_loaded_database(properties, on_copies):
    manifest = then_run_planner(1000, 1000, until=Until(precision=0.02), properties=properties).manifest
    assert rough_duration_s(manifest, manifest.phases[2:], SSD) == pytest.approx(30 * 60)
    series = add_rounds(manifest, 2)
    assert {bool(JobPlan(manifest, run, HOST).order("", {})["spec"]["copy_of"]) for run in series.runs} == {on_copies}
    assert series.end() == [] and not any(phase.discard for phase in manifest.phases)


@pytest.mark.parametrize(
    ("setting", "pause_s", "window_s"), [(5, None, 5), (5, 0, 0.5), (5, 1, 2), (5, 4, 5), (20, 0, 20)]
)
def test_later_rounds_wait_out_the_pauses_that_were_seen(setting, pause_s, window_s):
    manifest = then_run_planner(
        1000, 1000, until=Until(precision=0.02), settings={"quiet_window_s": str(setting)}
    ).manifest
    run = add_rounds(manifest, 1, pause_s).runs[0]
    assert JobPlan(manifest, run, HOST).order("", {})["spec"]["settings"]["quiet_window_s"] == window_s


def test_rounds_need_equal_data():
    manifest = load_planner(systems=SYSTEMS).manifest
    run_on(manifest, systems=["lmdb"], properties=READS)
    run_on(manifest, Until(precision=0.02))
    series = add_rounds(manifest, 1)
    assert len({(run.turn, run.name) for run in series.runs}) == 1
    series.end()
    run_on(manifest, systems=["lmdb"])
    with pytest.raises(Refusal, match="has changed the data"):
        rounds.change_goal(manifest, Goal(budget_s=9999))
    with pytest.raises(Refusal, match="equal data"):
        run_on(manifest, Until(precision=0.02))


def study(tmp_path, phases, top=""):
    (tmp_path / "s.yml").write_text(f"{top}\nexperiments: [{{name: e, phases: [{{load: 1k}}, {phases}]}}]")
    return planned(tmp_path / "s.yml", miniature=False)


def test_a_study_keeps_its_databases_until_the_last_round(tmp_path):
    manifest = study(tmp_path, "{duration: 5s, until: 1.5%, baseline: leveldb}", "budget: 10m\nuntil: 5%\nrepeats: 3")
    assert [phase.kind for phase in manifest.phases] == ["load", "load", "run", "run"]
    series = add_rounds(manifest, 3)
    assert (series.until.precision, series.until.budget_s, manifest.baseline) == (0.015, 600, "leveldb")
    assert not any(phase.discard for phase in manifest.in_state("collected"))
    series.end()
    assert [phase.round for phase in manifest.phases if phase.discard] == [3, 3]
    with pytest.raises(Refusal, match="removes its databases"):
        rounds.change_goal(manifest, Goal(budget_s=9999))


@pytest.mark.parametrize(
    ("phases", "top", "said"),
    [
        ("{run: 1k, until: 0.02}", "", "not a precision"),
        ("{crash: kill, until: 2%}", "", "the first phase is"),
        ("{run: 1k, until: 2%, without: lmdb}", "", "only leveldb"),
        ("{run: 1k, baseline: lmdb}", "baseline: leveldb", "one baseline"),
        ("{run: 1k}", "baseline: rocksdb", "baseline must be"),
        ("{run: 1k}, {run: 2k}", "until: 2%", "would not find what it writes"),
    ],
)
def test_a_study_is_refused(tmp_path, phases, top, said):
    with pytest.raises(Refusal, match=said):
        study(tmp_path, phases, top)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("run 1k --until 2", "not a precision"),
        ("run 1k --until 0%", "not a precision"),
        ("run 1k --budget 5m", "needs --until"),
        ("run 1k --until 2% --repeats 3", "Leave --repeats out"),
        ("load 1k --until 2%", "--then-run"),
    ],
)
def test_a_command_is_refused(tmp_path, words, said):
    refused = command(*words.split(), cwd=tmp_path)
    assert refused.returncode == 2 and said in refused.stderr


def test_real_rounds_on_copies_go_on_with_a_larger_budget(bed):
    bed.run(
        "load",
        "1k",
        "--then-run",
        "2k",
        "--systems",
        "a=lmdb,b=lmdb",
        "--until",
        "0.001%",
        "--budget",
        "1s",
        "--baseline",
        "b",
    )
    said = bed.run(
        "resume", "--budget", f"{round(2.2 * sum(run.took_s for run in read_manifest(bed.results).phases[2:])) + 1}s"
    ).stderr
    summary = bed.summary()
    ratio = next(each for each in summary["ratios"] if each["phase"] == "run")
    assert ratio["baseline"] == "b" and ratio["rounds"] >= 2 and f"Round {ratio['rounds']}," in said
    assert {phase["verdict"] for phase in summary["phases"]} <= {"valid", "suspect"}
    for label in "ab":
        marker = json.loads((bed.folder / "the data" / label / ".ycsb-testbed").read_text())
        assert len(marker["phases"]) == 1  # the load, and no run
