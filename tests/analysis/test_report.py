import errno
import html
import io
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pytest
from PIL import Image, ImageColor
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from reader_samples import RECORDED
from saved_results import LEVELDB_LOAD, LEVELDB_RUN, LMDB_LOAD, LMDB_RUN, Saved, command, facts, numbers
from ycsb_testbed.analysis.compare.answers import sweep_facts
from ycsb_testbed.analysis.compare.cautions import answer_cautions, sweep_cautions
from ycsb_testbed.analysis.compare.sweeps import find_sweeps
from ycsb_testbed.analysis.facts import suspect
from ycsb_testbed.analysis.render.chart_files import write_figures
from ycsb_testbed.analysis.render.charts import Axis, Bar, Bars, Line, Plot, Strip, Style
from ycsb_testbed.analysis.render.document import Notice, Section
from ycsb_testbed.analysis.render.outline import outline
from ycsb_testbed.analysis.render.page_charts import PageCharts
from ycsb_testbed.analysis.render.report import export_figures, write_report
from ycsb_testbed.analysis.render.thinning import downsample
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.analysis.wording.layout import Table
from ycsb_testbed.analysis.wording.notes import KVNODE_NOTE
from ycsb_testbed.analysis.wording.say import say
from ycsb_testbed.cli import outcome
from ycsb_testbed.collect.facts import sha256
from ycsb_testbed.planning.study import read_study

HOSTILE = '=1+1 </title><script>document.title="x"</script><img src="x.png"> {{ 7 * 7 }} $\\frac$ \x07' + "w" * 80
HOSTILE += " $$x$$ <!--<script>"  # Bokeh's TeX, and what would keep a script from ending
LMDB, LEVELDB = "LMDB (kvnode)", "LevelDB (kvnode)"
QUIET_BROWSER = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)


@pytest.fixture
def saved(tmp_path):
    return Saved(tmp_path / "results")


@pytest.fixture
def study(saved):
    saved.manifest.study = read_study("symas-2013-08").model_dump(mode="json") | {"changed": []}
    for phase in saved.manifest.phases:
        phase.experiment, phase.memory, phase.scale = "10m-4k", 16 << 20, 500
    saved.set_runtime(LEVELDB_LOAD, 6000)
    return saved


@pytest.fixture
def hostile(study):
    study.manifest.systems["leveldb"].description.title = HOSTILE
    study.manifest.systems["lmdb"].description.title = "Sheet1!A1"
    study.manifest.study["title"] = HOSTILE
    study.manifest.hosts[0].labels = {"note": "{=1+1}", "rich": "<r><t>&</r>", "api_token": "hunter2"}
    study.manifest.commands.append("testbed run 1k -p db.password=hunter2")
    study.manifest.phase(LMDB_RUN).settings.java_options = "-Dkeystore.password=hunter2"
    study.set_record(LEVELDB_RUN, cause=HOSTILE)
    return study


@pytest.fixture(scope="module")
def browser():
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in (*QUIET_BROWSER, *["--no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"performance": "ALL", "browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


def blocks(saved, *kinds):
    return [block for _, block in outline(open_results(saved.save())).walk() if isinstance(block, kinds)]


def of_the_sweep(saved):
    (sweep,) = find_sweeps(open_results(saved.save()).groups)
    return [*sweep_facts(sweep), *sweep_cautions(sweep)]


def of_each_group(saved):
    return list(map(answer_cautions, open_results(saved.save()).groups))


def test_the_notice_of_kvnode_is_prominent_only_where_hyperdex_is_in_question(saved, request):
    assert KVNODE_NOTE in html.unescape(write_report(open_results(saved.save()), spreadsheet=False).read_text())
    assert not blocks(saved, Notice)
    assert KVNODE_NOTE in blocks(request.getfixturevalue("study"), Notice)[0].text


def test_an_invalid_phase_is_shown_and_never_compared(saved):
    saved.invalidate(LEVELDB_LOAD)
    assert not [bar for chart in blocks(saved, Bars) for bar in chart.bars if "LevelDB" in bar.name]
    for plot in blocks(saved, Plot):
        assert all("invalid" in line.name and len(plot.lines) == 1 for line in plot.lines if "LevelDB" in line.name)


@pytest.mark.parametrize("lost", ["samples.csv", "record.json", "READ.hdr", "*"])
def test_a_phase_that_lost_files_is_still_reported(saved, lost):
    for path in saved.file(LEVELDB_RUN, "").glob(lost):
        path.unlink()
    assert LEVELDB_RUN in write_report(open_results(saved.folder), spreadsheet=False).read_text()


def test_a_suspect_phase_is_compared_and_flagged(saved):
    saved.set_record(LMDB_RUN, restless=True)
    rows = [row for table in blocks(saved, Table) for row in table.rows]
    assert [LMDB_RUN, "suspect", say(suspect("not-settled-before"))] in rows
    assert blocks(saved, Bars)[0].bars[0].name == "LMDB (kvnode), suspect"


def test_in_process_cpu_is_labelled_and_not_set_against_a_servers(saved):
    saved.manifest.systems["lmdb"].description.via = "in-process"
    assert not [row for table in blocks(saved, Table) for row in table.rows if row[0].startswith("CPU over")]
    cpu = next(chart for chart in blocks(saved, Bars) if "CPU" in chart.title)
    assert [bar.name.endswith("with client") for bar in cpu.bars] == [True, False]


def test_intended_latency_stands_beside_service_latency(saved):
    log = shutil.copy(RECORDED / "both_stall_Intended-READ.hdr", saved.file(LMDB_RUN, "Intended-READ.hdr"))
    # It is another run's log. Without a checksum, its count would be held against this run's.
    saved.manifest.phase(LMDB_RUN).checksums = {"localhost": {log.name: sha256(log)}}
    for run in (LMDB_RUN, LEVELDB_RUN):
        saved.manifest.phase(run).properties["target"] = "2000"
    assert facts(of_each_group(saved)[1])["kept-target"]["target"] == 2000
    rows = [row[0] for table in blocks(saved, Table) for row in table.rows]
    assert rows[rows.index("READ p99") + 1] == "READ intended p99"
    assert "READ intended latency tail" in [plot.title for plot in blocks(saved, Plot)]


def test_a_study_opens_with_its_stand_ins_and_proves_or_denies_its_regime(study):
    assert "LMDB (kvnode) and LevelDB (kvnode) stand in for" in blocks(study, Notice)[0].text
    assert LMDB in facts(of_each_group(study)[1])["hardly-read"]["systems"]
    rows = [row for table in blocks(study, Table) for row in table.rows]
    assert ["Throughput (ops/s)", "6,973", "3,256"] in rows
    assert ["READ p95", "under 1 ms", "2 to 3 ms"] in rows
    assert ["10m-4k/run-speed", "LMDB runs 2.14 times as fast.", "2.14", "1.19"] in [row[:4] for row in rows]
    assert ["Per operation", "1", "0.81", "0.00015"] in rows


def test_a_sweep_of_sizes_says_where_writes_cross_over(saved):
    runtimes = {16000: ([1000], [3000]), 100: ([2000], [1000]), 4000: ([1500], [1000])}
    saved.sweep("fieldlength", runtimes)
    found = of_the_sweep(saved)
    lead, _ = numbers(found, "lead", "at", "first", "family", "factors")
    assert lead == ["100 to 4000 bytes", LEVELDB, "LSM", pytest.approx((1.5, 2))]
    assert numbers(found, "between", "before", "after") == [["4000 bytes", "16000 bytes"]]
    assert facts(found)["crossovers"]["are_writes"]
    rate = blocks(saved, Plot)[0]
    assert (rate.lines[0].x.tolist(), rate.lines[0].y.round().tolist()) == ([100, 4000, 16000], [10000, 13333, 20000])


def test_noise_is_no_crossover(saved):
    saved.sweep("threadcount", {1: ([2000, 2010], [4000, 4010]), 4: ([900, 1300], [1000, 1100])})
    found = facts(of_the_sweep(saved))
    assert (found["no-lead"]["at"], found["crossovers"]["found"]) == ("4 writers", [])


@pytest.mark.parametrize("repeats", [1, 3])
def test_a_target_rate_makes_no_winner_and_no_crossover(saved, repeats):
    slower, faster = [10_010, 10_011, 10_012][:repeats], [10_000, 10_001, 10_002][:repeats]
    saved.sweep("target", {2000: (slower, faster), 2001: (faster, slower)})
    for phase in saved.manifest.phases:
        phase.properties |= phase.sweep
    found = facts(of_the_sweep(saved))
    assert "kept-a-target" in found and found.keys().isdisjoint(["crossovers", "lead", "missed-a-target"])
    assert "No system was clearly fastest at target=2000 to 2001." in blocks(saved, str)


def test_systems_under_other_conditions_get_a_sweep_each(saved):
    saved.sweep("fieldlength", {100: ([2000], [1000]), 4000: ([4000], [5000])})
    for phase in saved.manifest.phases:
        phase.properties["threadcount"] = "8" if phase.system == "lmdb" else "4"
    assert [sweep.title for sweep in find_sweeps(open_results(saved.save()).groups)] == [
        f"sweep, Load by fieldlength ({system})" for system in ("lmdb", "leveldb")
    ]
    rates = [line.y.tolist() for plot in blocks(saved, Plot) if plot.title == "Write rate" for line in plot.lines]
    assert rates[:2] == [[10_000, 5000], [20_000, 4000]]


def test_a_sweep_of_threads_says_that_they_are_each_clients(saved):
    saved.sweep("threadcount", {1: ([2000], [4000]), 4: ([1000], [2000])})
    (sweep,) = find_sweeps(open_results(saved.save()).groups)
    assert sweep.at("4") == "4 writers"
    sweep.points["1"].measurements[0].clients *= 2
    assert sweep.at("4") == "4 writers on each client"


@pytest.mark.parametrize(("runtime_ms", "is_said"), [(6000, False), (12_000, True)])
def test_a_load_of_a_few_seconds_says_nothing_of_a_growing_database(saved, runtime_ms, is_said):
    saved.sweep("threadcount", {1: ([], [runtime_ms]), 4: ([], [runtime_ms])})
    assert all(each.summary.steadiness for each in open_results(saved.save()).measurements)
    assert ("rate-kept" in facts(of_the_sweep(saved))) is is_said
    assert ("Final rate over peak" in [table.title for table in blocks(saved, Table)]) is is_said


def test_runs_that_a_time_limit_ended_are_not_taken_for_equal_work(saved):
    saved.limit_time(LMDB_RUN, LEVELDB_RUN)
    assert ["unequal-work" in facts(cautions) for cautions in of_each_group(saved)] == [False, True]
    assert ["Operations done", "20,000", "20,000"] in [table.rows[0] for table in blocks(saved, Table)]
    assert any(text.startswith("Up to 10,000,000 operations; time limit 2 s;") for text in blocks(saved, str))


@pytest.mark.slow
def test_a_study_of_hundreds_of_phases_gives_a_small_page(saved):
    saved.sweep("mode", {f"m{n}": ([2000 + n], [3000]) for n in range(100)})
    page = write_report(open_results(saved.save()), spreadsheet=False)
    assert page.stat().st_size < 3e6
    assert "mode=m99" in page.read_text()


@pytest.mark.parametrize("seed", range(5))
def test_downsampling_keeps_a_stall_and_a_spike_of_one_second(seed):
    random = np.random.default_rng(seed)
    x, y = np.arange(274_000.0), random.uniform(900, 1100, 274_000)
    stall, spike, gap = random.choice(len(x), 3, replace=False)
    y[[stall, spike, gap]] = 0, 50_000, np.nan
    kept_x, kept_y = downsample(x, y, 400)
    assert len(kept_x) <= 802
    assert (np.diff(kept_x) > 0).all()
    assert (kept_x[kept_y.argmin()], kept_x[kept_y.argmax()]) == (stall, spike)


def data_of(*series):
    """What a page would hold of one chart of these timelines."""
    charts, few = PageCharts(), np.zeros(2)
    lines = [Line("", Style(0), few, few, seconds=seconds) for seconds in series]
    charts.add(Plot("", Axis("", end=max(map(len, series))), Axis(""), lines))
    return charts.data()[0]["lines"]


def test_long_timelines_share_the_room_and_keep_each_second_of_a_stall():
    random = np.random.default_rng(1)
    long = random.uniform(200_000, 600_000, (49, 108_000)).round()
    stalls = random.integers(10, 107_000, len(long))
    for seconds, stall in zip(long, stalls, strict=True):
        seconds[stall : stall + 3], seconds[stall + 500] = 0, np.nan
    short, *lines = data_of(np.arange(100.0, 700), *long)
    assert short["low"] == list(range(100, 700)) and "high" not in short
    assert len(json.dumps(lines, separators=(",", ":"))) < 2.1e6
    for line, seconds, stall in zip(lines, long, stalls, strict=True):
        low, high = (np.array(line[end], dtype=float).repeat(line["lengths"]) for end in ("low", "high"))
        assert ((low <= seconds) & (seconds <= high) | np.isnan(seconds)).all()
        around = slice(stall - 1, stall + 4)
        assert low[around].tolist() == high[around].tolist() == seconds[around].tolist()


def test_a_strip_keeps_the_times_of_a_short_episode_and_the_share_of_steady_work():
    episode = np.zeros(108_000)
    episode[50_001:50_004] = 1
    edges, shares = Strip("", "", Style(0), episode, marks=True).steps(100)
    assert (edges.tolist(), shares.tolist()) == ([0, 50_001, 50_004, 108_000], [0, 1, 0])
    edges, shares = Strip("", "", Style(0), np.tile([1.0, 0, 0, 0], 27_000)).steps(100)
    assert np.average(shares, weights=np.diff(edges)) == pytest.approx(0.25, abs=0.01)


def test_a_bar_of_hundreds_of_rounds_has_few_dots_and_keeps_its_ends():
    one, three, many = (Bar("", Style(0), 0, repeats).dots for repeats in ([1], [3, 1, 2], [*range(500, 0, -1)]))
    assert (one, three) == ([], [1, 2, 3])
    assert (len(many), many[0], many[-1]) == (25, 1, 500)


def visit(browser, page, width):
    size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    browser.get_log("performance")
    browser.get(page.as_uri())


def wait_for(browser, condition):
    return WebDriverWait(browser, 120, 0.1).until(lambda _: condition())


def opened(browser, figure):
    """Its plot, once that is drawn and in view."""
    browser.execute_script(
        "for (let part = arguments[0]; part = part.parentElement.closest('details'); ) part.open = true;"
        "arguments[0].scrollIntoView({block: 'center'})",
        figure,
    )
    return wait_for(browser, lambda: figure.find_element(By.CSS_SELECTOR, ".plot[data-drawn]"))


def of_view(browser, plot, expression):
    return browser.execute_script(f"const view = Bokeh.index[arguments[0].dataset.drawn]; return {expression}", plot)


def pointer_at(browser, plot, x, pixels=0):
    from_middle = of_view(browser, plot, f"view.frame.x_scale.compute({x}) - view.bbox.width / 2")
    return webdriver.ActionChains(browser, 0).move_to_element_with_offset(plot, round(from_middle) + pixels, 0)


def readout_at(browser, plot, x):
    pointer_at(browser, plot, x).perform()
    return browser.find_element(By.ID, "readout").text.splitlines()


def times_drawn_at(browser, plot, height, style):
    """Where a screenshot has the colour at this height."""
    row = round(of_view(browser, plot, f"view.frame.y_scale.compute({height})"))
    pixels = np.array(Image.open(io.BytesIO(plot.screenshot_as_png)).convert("RGB"), dtype=int)[row - 1 : row + 2]
    columns = np.flatnonzero((np.abs(pixels - ImageColor.getrgb(style.colour)).sum(axis=2) < 150).any(axis=0))
    inside = f"{columns.tolist()}.filter(x => view.frame.bbox.contains(x, {row}))"
    return of_view(browser, plot, f"{inside}.map(x => view.frame.x_scale.invert(x))")


@pytest.mark.parametrize(("folder", "width"), [("study", 1200), ("hostile", 390)])
def test_the_page_fits_the_screen_and_fetches_nothing(browser, folder, width, request):
    page = write_report(open_results(request.getfixturevalue(folder).save()), spreadsheet=False)
    visit(browser, page, width)
    browser.execute_script("document.querySelectorAll('details').forEach(part => part.open = true)")
    wait_for(browser, lambda: not browser.find_elements(By.CSS_SELECTOR, ".plot:not([data-drawn])"))
    assert browser.execute_script("const e = document.documentElement; return e.scrollWidth <= e.clientWidth")
    tail = opened(browser, browser.find_element(By.XPATH, "//figure[contains(figcaption, 'INSERT latency tail')]"))
    assert of_view(browser, tail, "view.frame.bbox.width") > 200
    said = readout_at(browser, tail, 100)
    assert said[0] == "99%" and ("<script>" in " ".join(said)) == (folder == "hostile")
    assert ("<script>" in browser.find_element(By.TAG_NAME, "h1").text) == (folder == "hostile")
    assert len(browser.find_elements(By.CSS_SELECTOR, "script, img")) == 2  # the charts' data, and their script
    requests = [e["message"] for e in browser.get_log("performance") if '"Network.requestWillBeSent"' in e["message"]]
    assert [page.as_uri() in message for message in requests if '"url":"data:' not in message] == [True]
    assert [entry for entry in browser.get_log("browser") if entry["level"] != "INFO"] == []
    assert "Copyright (c) Anaconda, Inc., and Bokeh Contributors" in page.read_text()


def test_a_stall_of_3_s_in_30_hours_shows_zoomed_out_and_in(browser, saved):
    saved.keep(LMDB_LOAD, LEVELDB_LOAD)
    results, random, end, stall = open_results(saved.save()), np.random.default_rng(1), 30 * 3600, 17 * 3600 + 61
    for measured, rate in zip(results.measurements, (8000, 20_000), strict=True):  # made-up seconds
        measured.summary.runtime_s = end
        measured.throughput = pd.Series(random.normal(rate, 200, end), index=np.arange(1.0, end + 1))
    results.measurements[0].throughput.iloc[stall : stall + 3] = 0
    visit(browser, write_report(results, spreadsheet=False), 1200)
    figures = browser.find_elements(By.CSS_SELECTOR, ".timeline")
    rate, ends = opened(browser, figures[0]), "[view.model.x_range.start, view.model.x_range.end]"
    whole = of_view(browser, rate, ends)

    assert times_drawn_at(browser, rate, 3000, Style(0))[0] == pytest.approx(stall, abs=300)
    assert any(text.startswith("0 to 8,") for text in readout_at(browser, rate, stall))
    for _ in range(3):
        before = of_view(browser, rate, "view.model.x_range.start")
        held = pointer_at(browser, rate, stall + 1.5, -35).click_and_hold().pause(0.4)
        held.move_by_offset(70, 0).release().perform()
        wait_for(browser, lambda: of_view(browser, rate, "view.model.x_range.start") > before)  # noqa: B023
    start, stop = of_view(browser, rate, ends)
    assert stop - start < 60
    said = readout_at(browser, rate, stall + 2.5)
    assert said[said.index(LMDB) + 1] == "0" and "17:01:03 to 17:01:04" in said
    wait_for(browser, lambda: of_view(browser, rate, "view.has_finished()"))
    at_zero = times_drawn_at(browser, rate, 0, Style(0))
    assert [at_zero[0], at_zero[-1]] == pytest.approx([stall + 0.5, stall + 2.5], abs=0.3)
    assert of_view(browser, opened(browser, figures[-1]), ends) == [start, stop]

    figures[-1].find_element(By.XPATH, ".//button[contains(., 'LevelDB')]").click()
    assert of_view(browser, opened(browser, figures[0]), "view.model.y_range.end") < 10_000
    assert LEVELDB not in readout_at(browser, rate, stall)
    browser.execute_script("arguments[0].dispatchEvent(new MouseEvent('dblclick'))", rate)  # two clicks need timing
    wait_for(browser, lambda: of_view(browser, opened(browser, figures[-1]), ends) == whole)
    assert [entry for entry in browser.get_log("browser") if entry["level"] != "INFO"] == []


def test_the_first_screen_holds_the_scoreboard_of_seven_systems_its_sentences_and_a_chart(browser, saved):
    size = {"width": 1280, "height": 720, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    browser.get(write_report(open_results(saved.with_seven()), spreadsheet=False).as_uri())
    table, chart = (browser.find_element(By.TAG_NAME, name) for name in ("table", "figure"))
    sentences = browser.find_elements(By.CSS_SELECTOR, "#part-1 > p")
    assert (len(table.find_elements(By.TAG_NAME, "tr")), len(sentences)) == (17, 3)
    assert all(0 < part.rect["y"] + part.rect["height"] <= 720 for part in (table, chart, *sentences))
    assert table.rect["x"] + table.rect["width"] <= chart.rect["x"]
    assert not browser.find_elements(By.CSS_SELECTOR, "details[open]")


def test_the_workbook_has_numbers_and_charts_and_no_formula_or_secret(hostile):
    page = write_report(open_results(hostile.save()))
    book = openpyxl.load_workbook(page.with_suffix(".xlsx"))
    assert book.sheetnames == ["Report", "Phases", "Claims", "Charts", "Series"]
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]
    assert {"{=1+1}", "<r><t>&</r> ", HOSTILE.replace("\x07", "\ufffd")} <= {cell.value for cell in cells}
    headings, first, *_ = book["Phases"].values
    assert first[headings.index("runtime_s")] == 0.894
    with zipfile.ZipFile(page.with_suffix(".xlsx")) as archive:
        charts = [ElementTree.fromstring(archive.read(name)) for name in archive.namelist() if "charts/chart" in name]
    assert len(charts) == len(blocks(hostile, Plot, Bars))
    assert all(reference.text.startswith("Series!") for chart in charts for reference in chart.iterfind(".//{*}f"))
    assert "hunter2" not in page.read_text() + " ".join(str(cell.value) for cell in cells)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_opens_the_workbook_with_its_charts(hostile, tmp_path):
    book = write_report(open_results(hostile.save())).with_suffix(".xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", "fods", "--outdir", tmp_path, book], check=True)
    converted = (tmp_path / "report.fods").read_text()
    assert converted.count("<chart:chart ") == len(blocks(hostile, Plot, Bars))
    assert set(re.findall('table:formula="(.*?)"', converted)) <= {"of:=TRUE()", "of:=FALSE()"}


def test_figures_are_exported(hostile):
    hostile.keep(LMDB_LOAD, LEVELDB_LOAD)
    paths = export_figures(open_results(hostile.save()), "svg")
    assert len(paths) == len(blocks(hostile, Plot, Bars))
    assert all(ElementTree.parse(path).getroot().tag.endswith("svg") for path in paths)


def test_a_figure_labels_a_narrow_log_axis_and_only_the_marks_that_fit(tmp_path):
    marks = (100.0, 4000.0, 4100.0, 16_000.0)
    line = Line("", Style(0), np.array(marks), np.array([200.0, 300, 400, 500]))
    plot = Plot("", Axis("", "{:g} B".format, log=True, marks=marks), Axis("", "{:g} us".format, log=True), [line])
    (path,) = write_figures(Section("", [plot]), tmp_path, "svg")
    assert re.findall(r"<!-- (\d+ \w+) -->", path.read_text()) == ["100 B", "4000 B", "16000 B", "100 us", "1000 us"]


def test_the_command_prints_the_paths_of_what_it_wrote(saved):
    saved.keep(LMDB_LOAD)
    page, book, *figures = command("report", saved.save(), "--figures", "png").stdout.splitlines()
    assert [page, book] == [str(saved.folder / name) for name in ("report.html", "report.xlsx")]
    assert {(saved.folder / figure).read_bytes()[:4] for figure in figures} == {b"\x89PNG"}


def test_a_plan_with_nothing_collected_has_a_report(saved):
    for phase in saved.manifest.phases:
        phase.state = "planned"
    assert "4 not yet measured" in write_report(open_results(saved.save())).read_text()


def test_a_command_ends_with_the_report_and_without_the_slow_libraries(saved):
    script = (
        "import pathlib, sys; from ycsb_testbed.cli.outcome import tell; tell(pathlib.Path(sys.argv[1]), []);"
        "print({'scipy', 'matplotlib'} & set(sys.modules))"
    )
    lines = subprocess.check_output([sys.executable, "-c", script, saved.folder], text=True).splitlines()
    assert lines[-2:] == [f"Report: {saved.folder / 'report.html'}", "set()"]


def test_a_full_disk_hides_neither_the_table_nor_the_verdict(saved, monkeypatch, capsys):
    def full(path, content):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    saved.invalidate(LMDB_RUN)
    monkeypatch.setattr("pathlib.Path.write_bytes", full)
    assert (outcome.tell(saved.folder, [LMDB_LOAD]), outcome.tell(saved.folder, [LMDB_RUN])) == (0, 1)
    said = capsys.readouterr()
    assert "ops/s" in said.out
    assert "the server died" in said.err
    assert "No space left" in said.err
    assert not list(saved.folder.glob("*report*"))
