"""What the summary and the report open with."""

import io
import os
import re

import numpy as np
import pytest
from rich.console import Console

from saved_results import LEVELDB_RUN, LMDB_RUN, V1, Saved, command, facts
from ycsb_testbed.analysis.compare.leads import who_won, why_they_lost
from ycsb_testbed.analysis.facts import fact
from ycsb_testbed.analysis.figures.accounts import Bottleneck, EngineAccount, Episode
from ycsb_testbed.analysis.render.opening import Opening
from ycsb_testbed.analysis.render.summary import as_markdown
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.analysis.wording.opening import sentence
from ycsb_testbed.cli import console, outcome
from ycsb_testbed.cli.progress import ProgressDisplay
from ycsb_testbed.planning.study import read_study

LMDB, LEVELDB, ABSENT = "LMDB (kvnode)", "LevelDB (kvnode)", "\N{EN DASH}"
SCREEN = os.terminal_size((100, 40))


@pytest.fixture
def saved(tmp_path):
    return Saved(tmp_path / "results")


def opening(saved):
    return Opening(open_results(saved.save()))


def columns(table, *headings):
    return [[row[table.headings.index(each)] for each in headings] for row in table.rows if len(row) > 1]


def test_runs_come_before_loads_in_one_table_with_three_sentences():
    found = Opening(open_results(V1))
    (table,), rest = found.tables
    assert (found.notice, rest, found.invalid) == ("", [], [])
    assert table.headings == [
        "#",
        "System",
        "ops/s",
        "p50",
        "p99",
        "CPU/op",
        "On disk",
        "Write amp",
        "Survives",
        "Verdict",
    ]
    assert table.rows[0] == ["Run on 20,000 records (latency of READ)"] and table.rows[3] == ["Load of 20,000 records"]
    assert table.rows[1][:5] == ["1", LMDB, "23,866", "61 µs", "816 µs"]
    assert table.rows[4][6:] == ["79.2 MiB", "1.04", "kill", "valid"]
    won, why, distrust = found.sentences
    assert won == f"{LMDB} ran 19.3% faster than {LEVELDB}; it loaded fastest too."
    assert why.endswith(
        "; in the load, it had more server CPU time per operation (47 µs against 22 µs, before settling)."
    )
    assert distrust.startswith("Caution: a single measurement has no interval; a phase lasted only 0.8 s")


def test_repeats_give_intervals(saved):
    saved.keep(*saved.repeats([2000, 2020, 1980], [1000, 1010, 990]))
    found = opening(saved)
    assert columns(found.tables[0][0], "#", "System", "95%") == [["1", LEVELDB, "±2.5%"], ["2", LMDB, "±2.5%"]]
    assert found.sentences[0] == f"{LEVELDB} loaded 2.00 times as fast as {LMDB} (95% interval 1.96 to 2.05)."


def test_noisy_repeats_tie(saved):
    saved.keep(*saved.repeats([900, 1300, 1000], [1000, 1010, 990]))
    found = opening(saved)
    assert columns(found.tables[0][0], "#") == [["1="], ["1="]]
    assert found.sentences[0].startswith(f"No clear winner of the load: {LEVELDB} and {LMDB} tie (95% interval -")


@pytest.mark.parametrize(("target", "said"), [(2000, ", so compare their latencies."), (23_900, "ops/s.")])
def test_a_target_rate_makes_no_winner(saved, target, said):
    for run in (LMDB_RUN, LEVELDB_RUN):
        saved.manifest.phase(run).properties["target"] = str(target)
        saved.set_runtime(run, max(20_000_000 // target, 1000 * (run == LEVELDB_RUN)))
    (won,) = sentence(who_won(open_results(saved.save()).groups[1:]))
    assert f"kept up with the target of {target:,}" in won and won.endswith(said)
    assert won.startswith(f"Only {LMDB} kept") == (target == 23_900)


def test_an_invalid_phase_has_no_rank_and_no_figures_and_says_why(saved):
    saved.invalidate(LEVELDB_RUN)
    saved.set_record(LMDB_RUN, restless=True)
    found = opening(saved)
    assert found.tables[0][0].rows[2] == [ABSENT, LEVELDB, *[ABSENT] * 6, "kill", "invalid"]
    assert found.tables[0][0].rows[1][-1] == "suspect"
    assert found.sentences[0] == f"{LMDB} loaded 1.51 times as fast as {LEVELDB}."
    assert found.sentences[-1].startswith(
        f"Caution: the run of {LEVELDB} is invalid and left out; the run of {LMDB} is suspect (the server"
    )
    assert re.search("Invalid: leveldb run: .*the server died", command("summary", saved.folder).stdout)


def test_the_clients_cpu_time_is_marked(saved):
    saved.manifest.systems["lmdb"].description.via = "in-process"
    (table,), _ = opening(saved).tables
    assert [cell.endswith("*") for (cell,) in columns(table, "CPU/op")] == [True, False] * 2
    assert table.note == "* with the client's CPU time"


def test_settling_that_changes_the_winner_is_named():
    results = open_results(V1)
    assert "settled-sooner" not in facts(Opening(results).cautions["Load of 20,000 records"])
    results.measurements[0].summary.settle_s = 60
    assert f"counted until settled, {LEVELDB} loaded fastest" in Opening(results).sentences[-1]


def test_the_why_names_write_stalls_and_the_cause_of_spikes():
    loads = open_results(V1).groups[0]
    lmdb, leveldb = (each.summary for each in loads.measurements)
    leveldb.bottleneck = Bottleneck("write-stall", fact("unmeasured"))
    leveldb.engine = EngineAccount(write_stall_s=0.54 * leveldb.runtime_s)
    causes = ["write-back"] * 40 + ["unknown"] * 4
    lmdb.episodes = [Episode("spike", n, n + 1, cause, fact("unmeasured"), False) for n, cause in enumerate(causes)]
    assert sentence(why_they_lost([loads])) == [
        f"{LEVELDB} was limited by holding writers back for 54% of the time; "
        f"in its load, {LMDB} had 44 latency spikes, 40 of them from the write-back of dirty pages."
    ]


def test_a_sweep_opens_with_its_points_and_says_where_the_lead_changes(saved):
    saved.sweep("fieldlength", {16000: ([1000], [3000]), 100: ([2000], [1000]), 4000: ([1500], [1000])})
    found = opening(saved)
    (table,), _ = found.tables
    assert table.rows[0] == ["100", "10,000", "20,000"]
    assert found.sentences[0] == f"{LEVELDB} was fastest at 100 to 4000 bytes and {LMDB} was fastest at 16000 bytes."


def test_a_study_says_what_it_is_not_and_has_no_rows_for_experiments_left_out(saved):
    saved.manifest.study = read_study("symas-2013-08").model_dump(mode="json") | {"changed": []}
    for phase in saved.manifest.phases:
        phase.experiment, phase.scale = "10m-4k", 500
        phase.settings.disk_model = "hdd"
    results = open_results(saved.save())
    for said in ("stand in for hyperdex-lmdb", "miniature, at 1/500", "hard disk is a model", "not HyperDex's"):
        assert said in Opening(results).notice
    assert any(claim.id.startswith("100m-4k/") for claim in results.claims)
    for text in (as_markdown(results, everything=False), as_markdown(results)):
        assert "| 10m-4k/run-speed |" in text and "100m-4k/" not in text


@pytest.mark.parametrize("width", [SCREEN.columns, 80])
def test_seven_systems_fit_a_screen_and_each_thing_is_said_once(saved, width, monkeypatch, capsys):
    monkeypatch.setattr(console, "width", lambda: width)
    monkeypatch.setattr(outcome, "write_report", lambda results: "report.html")
    outcome.tell(saved.with_seven(), [phase.id for phase in saved.manifest.phases])
    said = capsys.readouterr()
    assert sum(-(-len(line) // width) or 1 for line in (said.out + said.err).splitlines()) <= SCREEN.lines - 4
    assert said.out.count("suspect\n") == 5 and "5 of 14 phases are suspect (the server did not settle)" in said.out
    assert ("A wider terminal also shows: Survives." in said.out) == (width == 80)
    everything = command("summary", saved.folder, "--all", "--format", "md").stdout
    assert everything.count("The server did not settle before the run began.") == 1


def test_progress_leaves_nothing_on_a_terminal(monkeypatch):
    terminal = Console(file=io.StringIO(), force_terminal=True, force_interactive=True, _environ={})
    monkeypatch.setattr(console, "errors", lambda: terminal)
    display = ProgressDisplay()
    display.start()
    for number in range(14):
        display.announce(f"[{number}/14] a phase")
    display.stop()
    written = terminal.file.getvalue()
    assert "[13/14] a phase" in written and written.count("\n") == written.count("\x1b[1A")  # the cursor goes back up


def test_many_rounds_are_as_short_as_one(saved):
    drift = np.random.default_rng(1).uniform(800, 1200, 30)
    ids = saved.rounds(drift.round().astype(int), (1.03 * drift).round().astype(int))
    for run in ids[LEVELDB_RUN][:20]:
        saved.set_record(run, restless=True)
    found = opening(saved)
    (table,), _ = found.tables
    assert len(table.rows) == 6 and "(30 rounds;" in table.rows[0][0]
    fast, slow, *_ = columns(table, "#", "vs baseline (95%)", "Verdict")
    assert fast == ["1", "baseline", "valid"] and slow[::2] == ["2", "20/30 suspect"] and slow[1].startswith("-2.9% (")
    assert found.sentences[0].startswith(f"{LMDB} ran 3.0% faster than {LEVELDB} (95% interval +")
    assert len(as_markdown(found.results).splitlines()) < len(as_markdown(open_results(V1)).splitlines()) + 15


def test_what_does_not_fit_a_screen_is_counted(saved):
    for turn in range(2, 12):
        for run in (LMDB_RUN, LEVELDB_RUN):
            saved.clone(run, 800 if run == LMDB_RUN else 1600, turn=turn, restores=True)
    said = command("summary", saved.save()).stdout
    assert "Load of 20,000 records" in said and "6 more rows are in the details." in said
    assert f"Of 12 comparisons, {LMDB} won 12." in said
