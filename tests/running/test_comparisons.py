"""What the recipes leave out: an OPTIONS file, a running SQL server, copies of a disk, and old results."""

import shutil

import pytest

from bed import REPOSITORY, believed, needs_root
from native import kvnode, postgresql, succeed


@pytest.mark.thorough
def test_an_options_file_that_rocksdb_wrote(bed, tmp_path):
    with kvnode("rocksdb", tmp_path / "theirs", "option.compaction_style=kCompactionStyleUniversal"):
        written = max((tmp_path / "theirs").glob("OPTIONS-*")).read_text()
    (bed.folder / "OPTIONS").write_text(written)
    load = ["load", "2k", "--systems", "rocksdb", "--set", "options_file=OPTIONS"]
    bed.run(*load, "--set", "option.max_background_jobs=3")
    (bed.folder / "OPTIONS").write_text(written.replace("compaction_style=", "compaction_stile="))
    assert "compaction_stile" in bed.refused(*load)

    bed.run("run", "1k")  # with the text that the results kept
    for phase in bed.phases():
        assert phase["engine_options"]["compaction_style"] == "kCompactionStyleUniversal"
        assert phase["engine_options"]["max_background_jobs"] == "3"
        assert "write_buffer" not in phase["settings"]


@pytest.mark.thorough
def test_a_running_sql_server_loses_rows_only_when_told(bed, tmp_path):
    with postgresql(tmp_path / "theirs") as server:
        psql = ["psql", "-XAt", "-h", "127.0.0.1", "-p", server.port, "-U", "postgres", "-c"]
        options = ["--systems", "external-jdbc", "--set", f"url=jdbc:postgresql://127.0.0.1:{server.port}/postgres"]
        options += ["-p", "jdbc.user=postgres", "-p", "jdbc.password=open-sesame"]
        bed.run("load", "2k", *options, "--set", f"pid={server.process.pid}")
        bed.run("run", "1k")
        assert all(believed(phase) and phase["server_cpu_s"] > 0.01 for phase in bed.phases())
        assert not any(b"open-sesame" in path.read_bytes() for path in bed.results.rglob("*") if path.is_file())

        assert "the table usertable has rows" in bed.run("load", "1k", *options, status=1).stderr
        assert succeed(*psql, "SELECT count(*) FROM usertable").split() == ["2000"]
        bed.run("load", "1k", *options, "--set", "replace=true")
        assert succeed(*psql, "SELECT count(*) FROM usertable").split() == ["1000"]
        assert bed.phases()[0]["server_cpu_s"] is None


@needs_root
@pytest.mark.thorough
def test_postgresql_runs_on_copies_of_its_own_disk_within_a_memory_limit(bed):
    bed.run("load", "3k", "--systems", "postgresql", "--set", "own_disk=true", "--set", "cache=8M", "--memory", "128M")
    bed.run("run", "1k", "--restore", "--repeats", "2")
    _, first, second = bed.phases()
    assert believed(first) and believed(second) and first["group"] == second["group"]
    assert [path.name for path in (bed.folder / "the data").iterdir()] == ["postgresql"]


def test_results_of_format_1_are_measured_again(bed):
    old = shutil.copytree(REPOSITORY / "tests/fixtures/results-v1", bed.folder / "old")
    bed.run("rerun", old, "--systems", "lmdb")
    then = [phase for phase in bed.phases(old) if phase["system"] == "lmdb"]
    plan = [[(each["phase"], each["records"], each["operations"]) for each in side] for side in (then, bed.phases())]
    assert plan[0] == plan[1]
    assert all(map(believed, bed.phases()))
