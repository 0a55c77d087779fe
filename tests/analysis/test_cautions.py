"""What must be said beside a comparison is said in every form of it."""

import html
import json
import os
import shutil
import subprocess
import sys

import openpyxl
import pytest

from reader_samples import RECORDED
from saved_results import LEVELDB_LOAD, LEVELDB_RUN, LMDB_LOAD, LMDB_RUN, V1, Saved, each_fact, facts, numbers
from ycsb_testbed.analysis.compare.answers import sweep_facts
from ycsb_testbed.analysis.compare.cautions import group_cautions, pacing
from ycsb_testbed.analysis.figures.target import kept_up
from ycsb_testbed.analysis.render.charts import Bars, Plot
from ycsb_testbed.analysis.render.comparison import comparison_sections
from ycsb_testbed.analysis.render.document import Items
from ycsb_testbed.analysis.render.opening import Opening
from ycsb_testbed.analysis.render.outline import outline
from ycsb_testbed.analysis.render.report import write_report
from ycsb_testbed.analysis.render.summary import as_markdown, summary_sections
from ycsb_testbed.analysis.render.tables import group_table
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.analysis.wording.comparison import compare
from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.analysis.wording.say import say
from ycsb_testbed.cli import console
from ycsb_testbed.cli.tables import for_terminal
from ycsb_testbed.planning.study import read_study
from ycsb_testbed.planning.uneven_settings import uneven_keys

LMDB, LEVELDB = "LMDB (kvnode)", "LevelDB (kvnode)"


@pytest.fixture
def saved(tmp_path):
    return Saved(tmp_path / "results")


def blocks(saved, *kinds):
    return [block for _, block in outline(open_results(saved.save())).walk() if isinstance(block, kinds)]


def rows(saved):
    return [row for table in blocks(saved, Table) for row in table.rows]


def sync_lmdb(saved):
    for phase in saved.manifest.phases:
        phase.engine["sync"] = phase.system == "lmdb"


def aim_at(saved, target):
    for phase in saved.manifest.phases:
        phase.properties["target"] = str(target)


def pass_off(saved, **sources):
    """The stored descriptions stay as they were, so only today's shipped ones can give the words."""
    for name, source in sources.items():
        saved.manifest.systems[name].source = source


def read_ahead_off(saved):
    pass_off(saved, leveldb="rocksdb")
    for phase in saved.manifest.phases:
        phase.settings.read_ahead_kb = 512


def as_hyperdex(saved):
    pass_off(saved, lmdb="hyperdex-lmdb", leveldb="hyperdex-hyperleveldb")


# Planning and the systems' descriptions supply some of the words, so a code alone would not tell these apart.
CASES = [
    (sync_lmdb, "uneven-setting", "sync differs: true on LMDB (kvnode), false on LevelDB (kvnode)."),
    (lambda saved: aim_at(saved, 40_000), "missed-target", LEVELDB),
    (read_ahead_off, "uneven-setting", "LevelDB (kvnode) turns read-ahead off"),
    (lambda saved: pass_off(saved, lmdb="chronicle-map"), "caveat", "its space is what it preallocates"),
    (as_hyperdex, "caveat", "LMDB (kvnode) and LevelDB (kvnode): the two HyperDex daemons do unequal work"),
]


def of_the_first_topic(saved):
    return next(iter(Opening(open_results(saved.save())).cautions.values()))


def cautions(saved, code, about):
    return [each for each in of_the_first_topic(saved) if each.code == code and about in say(each)]


@pytest.mark.parametrize(("spoil", "code", "about"), CASES)
def test_every_form_says_it(saved, spoil, code, about, capsys):
    saved.keep(LMDB_LOAD, LEVELDB_LOAD)
    spoil(saved)
    (caution,) = cautions(saved, code, about)
    results = open_results(saved.folder)
    console.show(*for_terminal(summary_sections(results)))
    page = write_report(results)
    sheet = openpyxl.load_workbook(page.with_suffix(".xlsx"))["Report"]
    summary = json.loads(json.dumps(results.summary()))
    forms = {
        "terminal": capsys.readouterr().out,
        "markdown": as_markdown(results).replace("\\", ""),
        "notes": " ".join(summary["notes"]),
        "cautions": " ".join(c["text"] for c in summary["cautions"] if c["group"] == "Load of 20,000 records"),
        "page": html.unescape(page.read_text()),
        "workbook": " ".join(str(row[0]) for row in sheet.values),
        "compare": " ".join(map(str, comparison_sections(compare(open_results(V1), results)))),
    }
    # A comparison takes each system's pace by itself.
    in_compare = say(next(pacing([results.groups[0].systems["leveldb"]]), caution))
    assert [
        name for name, text in forms.items() if (in_compare if name == "compare" else say(caution)) not in text
    ] == []


@pytest.mark.parametrize(("spoil", "code", "about"), CASES)
def test_a_sweeps_answer_says_it_once(saved, spoil, code, about):
    saved.sweep("fieldlength", {100: ([2000], [1000]), 4000: ([1500], [1000])})
    spoil(saved)
    assert len(cautions(saved, code.replace("target", "a-target"), about)) == 1


@pytest.mark.parametrize("is_sweep", [False, True])
def test_the_opening_itself_names_unlike_settings(saved, is_sweep):
    if is_sweep:
        saved.sweep("fieldlength", {100: ([2000], [1000]), 4000: ([1500], [1000])})
    assert "differ" not in Opening(open_results(saved.save())).sentences[-1]
    sync_lmdb(saved)
    assert "the systems differ in durability and sync" in Opening(open_results(saved.save())).sentences[-1]


def with_a_third(saved):
    """A twin of LMDB, slower than it and faster than LevelDB."""
    saved.manifest.systems["twin"] = twin = saved.manifest.systems["lmdb"].model_copy(deep=True)
    twin.description = twin.description.model_copy(update={"title": "Twin"})
    ids = []
    for place in [{"experiment": "sweep", "sweep": {"fieldlength": size}} for size in ("100", "4000")]:
        ids += [*saved.repeats([1000], [3000], **place), saved.clone(LMDB_LOAD, 2000, system="twin", **place)]
    saved.keep(*ids)


def are_unlike(saved, *names):
    """By the first sentence that sets the two against each other."""
    for sentence in sweep_facts(Opening(open_results(saved.save())).sweeps[0]):
        if any({each.numbers.get("first"), each.numbers.get("second")} == set(names) for each in each_fact(sentence)):
            return "not-alike" in facts(sentence)
    raise AssertionError(f"{names} are not compared")


@pytest.mark.parametrize("odd", ["twin", "leveldb"])
def test_what_is_said_of_a_pair_does_not_depend_on_a_third(saved, odd):
    with_a_third(saved)
    for phase in saved.manifest.phases:
        phase.engine["sync"] = phase.system == odd
    assert [are_unlike(saved, LMDB, LEVELDB), are_unlike(saved, "Twin", LEVELDB)] == [odd == "leveldb", True]


def uneven(saved, *systems):
    return uneven_keys(saved.manifest, [next(p for p in saved.manifest.phases if p.system == each) for each in systems])


def test_a_setting_that_reaches_neither_of_a_pair_leaves_it_alike(saved):
    with_a_third(saved)
    saved.manifest.given_settings["write_buffer"] = "4M"
    assert (uneven(saved, "lmdb", "twin"), uneven(saved, "lmdb", "leveldb")) == ([], ["write_buffer"])


def test_two_systems_that_both_turn_read_ahead_off_are_alike(saved):
    with_a_third(saved)
    for phase in saved.manifest.phases:
        phase.settings = phase.settings.model_copy(update={"read_ahead_kb": 128})
        phase.engine |= {"readahead": False} if phase.system != "leveldb" else {}
    assert (uneven(saved, "lmdb", "twin"), uneven(saved, "lmdb", "leveldb")) == ([], ["readahead", "read_ahead_kb"])


def test_results_at_their_defaults_have_no_caution():
    summary = open_results(V1).summary()
    assert summary["cautions"] == []
    assert {(p["target_ops_s"], p["kept_up"], p["uses_read_ahead"]) for p in summary["phases"]} == {(None, None, True)}


def test_each_system_is_said_to_have_kept_up_or_not(saved):
    aim_at(saved, 23_900)
    results = open_results(saved.save())
    assert [(p["target_ops_s"], p["kept_up"]) for p in results.phases[2:]] == [(23_900, True), (23_900, False)]
    assert ["Kept up with 23,900 ops/s", "yes", "no"] in group_table(results.groups[1]).rows
    run = of_the_first_topic(saved)
    assert numbers(facts(run)["missed-target"]["misses"], "missed", "system") == [[LEVELDB]]
    assert numbers(run, "miss", "rate", "target", "repeated") == [[20_000, 23_900, False]]
    assert numbers(run, "kept-target", "systems", "all_did") == [[[LMDB], False]]


def test_a_sweep_of_targets_says_where_each_system_fell_behind(saved):
    saved.sweep("target", {2000: ([10_010, 10_020], [10_010, 10_020]), 4000: ([5010, 5020], [5010, 8000])})
    for phase in saved.manifest.phases:
        phase.properties |= phase.sweep
    assert facts(of_the_first_topic(saved))["missed-a-target"] == {"systems": [LEVELDB]}
    assert ["4000", "yes", "in 1 of 2"] in rows(saved)


@pytest.mark.parametrize(
    ("target", "runtime_ms", "answer"),
    [(10_000, 2090, True), (10_000, 2110, False), (20, 1_009_000, True), (20, 1_011_000, False)],
)
def test_a_long_phase_may_end_less_late_than_a_short_one(saved, target, runtime_ms, answer):
    aim_at(saved, target)
    saved.set_runtime(LMDB_RUN, runtime_ms)
    assert kept_up(open_results(saved.save()).measurements[2]) is answer


def test_time_spent_opening_a_store_is_no_missed_target(saved):
    aim_at(saved, 10_000)
    for run in (LMDB_RUN, LEVELDB_RUN):
        saved.set_runtime(run, 4000)
    shutil.copy(saved.file(LMDB_RUN, "READ.hdr"), saved.file(LMDB_RUN, "Intended-READ.hdr"))
    shutil.copy(RECORDED / "both_stall_Intended-READ.hdr", saved.file(LEVELDB_RUN, "Intended-READ.hdr"))
    assert [phase["kept_up"] for phase in open_results(saved.save()).phases[2:]] == [True, False]


def test_the_report_gives_each_system_its_own_read_ahead(saved):
    saved.manifest.study = read_study("symas-2013-08").model_dump(mode="json") | {"changed": []}
    for phase in saved.manifest.phases:
        phase.experiment = "10m-4k"
    saved.manifest.phase(LMDB_RUN).engine["readahead"] = saved.manifest.phase(LMDB_LOAD).engine["readahead"] = False
    assert ["Read-ahead", "off in the engine", "512 KiB"] in rows(saved)
    departures = " ".join(open_results(saved.folder).departures)
    assert "LevelDB (kvnode) uses the device's read-ahead. LMDB (kvnode) turns read-ahead off" in departures
    assert "Caution: The setting readahead=false reaches only LMDB (kvnode)." in blocks(saved, Items)[0].lines[0]


def test_read_ahead_that_nobody_set_is_said_once_the_disk_is_read(saved):
    pass_off(saved, leveldb="rocksdb")
    results = open_results(saved.save())
    assert results.summary()["cautions"] == []
    results.measurements[2].summary.read_bytes_per_op = 130_000
    run = results.groups[1]
    (caution,) = group_cautions(run)
    assert caution.code == "read-ahead-differs"
    assert results.summary()["cautions"] == [{"group": run.title, "text": say(caution)}]


@pytest.mark.parametrize("is_sweep", [False, True])
def test_a_figures_caveat_is_under_its_charts_alone(saved, is_sweep):
    if is_sweep:
        saved.sweep("fieldlength", {100: ([2000], [1000]), 4000: ([1500], [1000])})
    pass_off(saved, lmdb="chronicle-map")
    titles = {chart.title for chart in blocks(saved, Bars, Plot) if "preallocates" in chart.note}
    assert titles == {"Space amplification", *["Space overhead"] * is_sweep}


def test_the_set_up_says_that_a_listed_block_cache_does_nothing(saved):
    assert sum("LevelDB (kvnode): block_cache does nothing" in text for text in blocks(saved, str)) == 1


def built(saved, phase_ids, *components, library="a", files="a"):
    for phase in map(saved.manifest.phase, phase_ids):
        setup = phase.setup["localhost"]
        setup["binaries"] |= {f"libpart{n}.so": "a" * 64 for n in range(9)} | {"libpart3.so": library * 64}
        setup["build"] = {
            "components": [{"name": name, "commit": f"{name}-commit", "patches": []} for name in components],
            "files": {f"include/{n}.h": files * 64 for n in range(130)},
        }


def test_the_set_up_names_components_and_sums_up_the_hashes(saved):
    built(saved, [LMDB_LOAD, LMDB_RUN], "engine", "server")
    built(saved, [LEVELDB_LOAD, LEVELDB_RUN], "server", "other")
    facts = [row for row in rows(saved) if row[0].startswith(("build", "SHA-256", "other binaries"))]
    assert len(facts) == 14
    assert facts.count(["build components server commit", "server-commit"]) == 2
    assert ["SHA-256 of libleveldb.so", "9019fb5bc37f"] in facts
    assert dict(facts)["build files"].startswith("130 in all")


def test_compare_pairs_components_by_name_and_sees_each_changed_library(saved, tmp_path):
    other = Saved(tmp_path / "other")
    built(saved, [LMDB_LOAD], "engine", "server")
    built(other, [LMDB_LOAD], "added", "server", "engine", library="b", files="b")
    comparison = compare(open_results(saved.save()), open_results(other.save()))
    assert len(comparison.pairs[0].setup_differences) == 132
    tables = [part for part in comparison_sections(comparison) if isinstance(part, Table)]
    assert [table.rows for table in tables if table.title == "Its set-up differs"] == [
        [
            ["data node binaries libpart3.so", "a" * 12, "b" * 12],
            ["data node build components added commit", "\N{EN DASH}", "added-commit"],
            ["build files that differ (--format json lists them)", "130 files", "130 files"],
        ]
    ]


@pytest.mark.slow
def test_a_read_only_folder_is_read_and_its_report_goes_elsewhere(saved, tmp_path):
    def command(*words):
        obeying_modes = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
        program = [*obeying_modes, sys.executable, "-m", "ycsb_testbed"]
        return subprocess.run([*program, *words], capture_output=True, text=True)

    saved.keep(LMDB_LOAD)
    subprocess.run(["chmod", "-R", "a-w", saved.save()], check=True)
    refused = command("report", saved.folder)
    assert refused.returncode == 2
    assert "read-only" in refused.stderr and "--output DIR" in refused.stderr and "Errno" not in refused.stderr
    assert command("summary", saved.folder).returncode == command("compare", V1, saved.folder).returncode == 0
    assert command("report", saved.folder, "--output", tmp_path / "new").returncode == 0
    assert sorted(path.name for path in (tmp_path / "new").iterdir()) == ["report.html", "report.xlsx"]
