"""Records whose fields vary in length, and the histogram file that may give those lengths."""

import json
import shutil
import statistics
from collections import Counter
from pathlib import Path

import pytest

from native import QUICK_JVM, bindings, succeed
from plans import HOST, load_planner, planned
from reader_samples import SAMPLES
from saved_results import LMDB_LOAD, Saved
from ycsb_testbed.analysis.render.report import write_report
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.planning.job_spec import JobPlan
from ycsb_testbed.planning.plan import Planner
from ycsb_testbed.planning.request import Options, RunRequest
from ycsb_testbed.planning.runs import plan_runs
from ycsb_testbed.planning.shape import field_length_words, template_values
from ycsb_testbed.planning.workload_check import check_workload
from ycsb_testbed.ycsb.field_lengths import parse_histogram, zipfian_mean

SIZES = "BlockSize\t1000\n0\t0\n1\t3\n2\t0\n3\t1\n"  # three of 2,000 bytes to one of 4,000
WORDS = "2000 to 4000 bytes a field (histogram photo-sizes-"


@pytest.fixture
def workload(tmp_path):
    (tmp_path / "photo-sizes.tsv").write_text(SIZES)
    return Path(shutil.copy(SAMPLES / "field/length-histogram-a.properties", tmp_path))


def run_on(manifest, **options):
    planner = Planner(manifest, Options(**options))
    plan_runs(planner, RunRequest(planner.options, 100), lambda load: {})
    return manifest.phases[-1]


def test_a_histogram_beside_its_workload_reaches_the_load_and_later_runs(workload):
    planner = load_planner(files=[workload])
    manifest = planner.manifest
    assert workload.with_name("photo-sizes.tsv") in planner.files
    run_on(manifest, files=[workload])
    workload.with_name("photo-sizes.tsv").unlink()
    run_on(manifest)
    run_on(manifest, files=[Path("workloadc")])
    for phase in manifest.phases:
        files = JobPlan(manifest, phase, HOST).order(Path(), {})["files"]
        name = phase.properties["fieldlengthhistogram"]
        assert f"fieldlengthhistogram={name}\n" in files["out/ycsb.properties"]
        assert files[f"out/{name}"] == parse_histogram(SIZES, "").for_ycsb()
        assert field_length_words(manifest, phase) == f"{WORDS}{name[-6:]}), 2500 on average"


def test_a_run_cannot_change_the_histogram(workload):
    manifest = load_planner(files=[workload]).manifest
    workload.with_name("photo-sizes.tsv").write_text(SIZES + "4\t1\n")
    with pytest.raises(Refusal, match="but the load had photo-sizes-"):
        run_on(manifest, files=[workload])


def test_a_load_of_an_earlier_release_keeps_its_path():
    manifest = load_planner().manifest
    manifest.phases[0].properties |= {"fieldlengthdistribution": "histogram", "fieldlengthhistogram": "/on/node"}
    assert field_length_words(manifest, run_on(manifest)) == "fields of varying length (histogram /on/node)"


def test_the_current_folder_serves_too_unless_that_is_ambiguous(workload, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    Path("hist.txt").write_text("BlockSize 7\n0 1\n")
    (load,) = load_planner(properties={"fieldlengthdistribution": "histogram"}).manifest.phases
    assert load.properties["fieldlength"] == "7"
    Path("hist.txt").rename("photo-sizes.tsv")
    with pytest.raises(Refusal, match="Give its whole path"):
        load_planner(files=[workload])


def test_a_study_finds_it_beside_itself_and_cannot_sweep_the_length(workload):
    study = workload.with_name("s.yml")
    lengths = "properties: {fieldlengthdistribution: histogram, fieldlengthhistogram: photo-sizes.tsv}\n"
    study.write_text(lengths + "experiments: [{name: a, phases: [load: 1k, run: 1k]}]")
    assert {phase.properties["fieldlength"] for phase in planned(study, miniature=False).phases} == {"4000"}
    study.write_text(lengths + "experiments: [{name: a, sweep: {fieldlength: [1, 2]}, phases: [load: 1k]}]")
    with pytest.raises(Refusal, match="Leave fieldlength out"):
        planned(study, miniature=False)


def test_a_missing_histogram_is_refused():
    with pytest.raises(Refusal, match=r"line 6: .* not at \S+/field/photo-sizes.tsv"):
        load_planner(files=[SAMPLES / "field/length-histogram-a.properties"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "needs a BlockSize"),
        ("0\t5\n", "line 1 must be BlockSize"),
        ("BlockSize\t4k\n0\t5\n", "line 1 must be BlockSize"),
        ("BlockSize\t0\n0\t5\n", "BlockSize above 0"),
        ("BlockSize\t10\n0\t0\n", "a count above 0"),
        ("BlockSize\t10\n0\t5\n4096\t5\n", "line 3 must be 1"),
        ("BlockSize\t10\n0\t1,000\n", "line 2 must be 0"),
        ("BlockSize\t10\n0\t0.5\n", "line 2 must be 0"),
        ("BlockSize\t10\n0\t2000000000\n1\t2000000000\n", "more than 2147483647"),
    ],
)
def test_a_malformed_histogram_is_refused(workload, text, cause):
    workload.with_name("photo-sizes.tsv").write_text(text)
    with pytest.raises(Refusal, match=f"photo-sizes.tsv.*{cause}"):
        load_planner(files=[workload])
    assert check_workload(workload)["outcome"] == "reject"


def test_a_histogram_as_typed_by_hand():
    typed = "# photos\r\nblocksize 1000\r\n\r\n 0  0\r\n1\t3 # most\r\n2 0\r\n3 1"
    assert parse_histogram(typed, "").lengths == {2000: 3, 4000: 1}


@pytest.mark.parametrize("separator", ",;")
def test_a_histogram_as_a_spreadsheet_saves_it(separator):
    saved = SIZES.replace("BlockSize", '"BlockSize"').replace("\t", separator) + separator
    assert parse_histogram(saved, "") == parse_histogram(SIZES, "")


def test_estimates_go_by_the_mean(workload):
    def record_bytes(**options):
        manifest = load_planner(**options).manifest
        return template_values(manifest, manifest.phases[0])["record_bytes"]

    assert record_bytes(files=[workload]) == 10 * 2500
    assert record_bytes(properties={"fieldlengthdistribution": "uniform", "minfieldlength": "2000"}) == 3000


@pytest.mark.parametrize(
    ("drawn", "words"),
    [
        ("constant", "100 bytes a field"),
        ("uniform", "1 to 100 bytes a field (uniform), 50.5 on average"),
        ("zipfian", "1 to 100 bytes a field (zipfian), 18.9 on average"),
        ("histogram", "fields of varying length (histogram)"),
    ],
)
def test_the_report_describes_the_records(drawn, words, tmp_path):
    saved = Saved(tmp_path / "results")
    saved.keep(LMDB_LOAD)
    saved.manifest.phases[0].properties |= {"fieldlength": "100", "fieldlengthdistribution": drawn}
    assert f"; {words}" in write_report(open_results(saved.save())).read_text()


def drawn_by_ycsb(**properties):
    """BasicDB prints each record."""
    properties |= {"workload": "site.ycsb.workloads.CoreWorkload", "recordcount": 1000, "fieldcount": 20}
    flags = [word for key, value in properties.items() for word in ("-p", f"{key}={value}")]
    printed = succeed("java", *QUICK_JVM, "-cp", f"{bindings('')}/lib/*", "site.ycsb.Client", "-load", *flags)
    records = [line.partition("[")[2][:-2] for line in printed.split("\n") if line.startswith("INSERT")]
    return [len(field.partition("=")[2]) for record in records for field in record.split(" field")[1:]]


@pytest.mark.slow
@pytest.mark.parametrize("counts", [[1], [0, 3, 0, 1], [1, 1]])
def test_ycsb_draws_just_what_the_histogram_says(counts, tmp_path):
    histogram = parse_histogram("BlockSize 10\n" + "".join(f"{at} {n}\n" for at, n in enumerate(counts)), "")
    (tmp_path / "h").write_text(histogram.for_ycsb())
    drawn = Counter(drawn_by_ycsb(fieldlengthdistribution="histogram", fieldlengthhistogram=tmp_path / "h"))
    assert drawn == pytest.approx({size: 20_000 * n / sum(counts) for size, n in histogram.lengths.items()}, rel=0.08)


@pytest.mark.slow
@pytest.mark.parametrize(("shortest", "longest"), [(1, 2), (1, 100), (500, 3000)])
def test_the_zipfian_mean_is_ycsbs(shortest, longest):
    drawn = drawn_by_ycsb(fieldlengthdistribution="zipfian", minfieldlength=shortest, fieldlength=longest)
    error = statistics.stdev(drawn) / len(drawn) ** 0.5
    assert statistics.fmean(drawn) == pytest.approx(zipfian_mean(shortest, longest), abs=5 * error)


def test_a_histogram_is_loaded_run_and_rerun_without_its_file(bed):
    (bed.folder / "photo sizes.tsv").write_text(SIZES)
    lengths = ["-p", "fieldlengthdistribution=histogram", "-p", "fieldlengthhistogram=photo sizes.tsv"]
    bed.run("load", "2k", *lengths, "--results", "first")
    (bed.folder / "photo sizes.tsv").unlink()
    bed.run("run", "1k", "--results", "first", "-P", "workloada")
    bed.run("rerun", "first", "--results", "second")
    for folder in (bed.folder / "first", bed.folder / "second"):
        assert (folder / "inputs/photo sizes.tsv").read_text() == SIZES
        assert WORDS in (folder / "report.html").read_text()
        load, run = bed.phases(folder)
        assert "invalid" not in (load["verdict"], run["verdict"])
        counted = json.loads((folder / "phases" / load["id"] / "localhost/payload.json").read_text())["written_bytes"]
        assert load["payload_stored_bytes"] == counted == pytest.approx(2000 * 2500, rel=0.05)
        assert load["disk_bytes"] > load["payload_stored_bytes"]
    assert "2,000 records, loaded in" in bed.run("clean", "--results", "second", "--dry-run").stdout
