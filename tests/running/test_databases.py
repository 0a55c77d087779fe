"""No database is lost unannounced, and none that is whole is refused."""

import json
import os
import pty
import shutil
import signal
import subprocess

import pytest

from bed import REPOSITORY, believed, needs_root, state_of, until
from ycsb_testbed.collect import storage
from ycsb_testbed.collect.calls import Agent
from ycsb_testbed.running.databases import databases_on

SMALL = ("-p", "fieldlength=100")
STUDY = "experiments: [{name: e, properties: {fieldlength: 100}, phases: [{load: 500}]}]"


def marker(bed, system="lmdb", workdir="the data"):
    return bed.folder / workdir / system / ".ycsb-testbed"


def load_of(bed, **where):
    return json.loads(marker(bed, **where).read_text())["load"]


def at_a_terminal(bed, answer, *arguments):
    ours, theirs = pty.openpty()
    command = [bed.program, *arguments, "-i", bed.inventory]
    streams = {"stdin": theirs, "stdout": subprocess.DEVNULL, "stderr": theirs}
    with subprocess.Popen(command, cwd=bed.folder, env=bed.environment, **streams) as process:
        os.close(theirs)
        os.write(ours, answer.encode())
        shown = b""
        try:
            while block := os.read(ours, 4096):
                shown += block
        except OSError:  # how Linux ends a terminal
            os.close(ours)
    return process.returncode, shown.decode()


def test_clean_removes_the_databases_of_its_results_and_no_others(bed):
    bed.run("load", "500", *SMALL, "--results", "old", "--systems", "lmdb,leveldb")
    bed.run("load", "500", *SMALL, "--results", "new")
    bed.run("load", "500", *SMALL, "--results", "apart", "--workdir", "elsewhere")
    assert "not a results folder" in bed.refused("clean", "--results", "absent")
    assert "is in" in bed.refused("clean", "--results", "new", "--workdir", "elsewhere")
    for flag, blank in (("--systems", ","), ("--systems", ""), ("--workdir", "")):
        assert f"{flag} names nothing" in bed.refused("clean", flag, blank)
    for blank in (",", " ", [""]):
        assert "names no system" in bed.playbook("teardown", status=2, testbed_remove=blank)
    assert "not a results folder" in bed.playbook("teardown", status=2, testbed_remove="all", testbed_results="absent")
    make = ["make", "-f", REPOSITORY / "src/ycsb_testbed/aliases.mk", "clean", f"INVENTORY={bed.inventory}"]
    assert "--systems names nothing" in bed.finish(bed.spawn(*make, "SYSTEMS="), 2).stderr
    assert "Would remove" in bed.run("clean", "--results", "old", "--dry-run").stdout
    everything = [marker(bed, workdir="elsewhere"), marker(bed, "leveldb"), marker(bed)]
    assert all(path.exists() for path in everything)

    bed.finish(bed.spawn(*make, "RESULTS=apart"))
    assert [path.exists() for path in everything] == [False, True, True]
    bed.run("clean", "--results", "old")
    assert [path.exists() for path in everything] == [False, False, True]


def test_what_a_load_replaces_is_said_and_asked_about(bed):
    bed.run("load", "500", *SMALL, "--results", "first")
    (bed.folder / "study.yml").write_text(STUDY)
    for command in (("load", "1k"), ("study", "study.yml")):
        said = bed.run(*command, "--dry-run").stdout
        assert f"Would replace {marker(bed).parent} on localhost" in said and "500 records" in said
        assert f"results in {bed.folder / 'first'}" in said
    assert "Would replace" not in bed.run("load", "1k", "--dry-run", "--systems", "leveldb").stdout

    status, shown = at_a_terminal(bed, "", "load", "500", *SMALL)
    assert status == 0 and "This will replace" in shown and "[y/N]" not in shown

    def took_days():
        marker(bed).write_text(json.dumps(json.loads(marker(bed).read_text()) | {"load_s": 3 * 86400}))
        return load_of(bed)

    precious = took_days()
    for command in (("load", "500"), ("clean",)):
        status, shown = at_a_terminal(bed, "\n", *command)
        assert status == 2 and "loaded in 72.0 h" in shown and load_of(bed) == precious
    assert at_a_terminal(bed, "y\n", "load", "500", *SMALL)[0] == 0 and load_of(bed) != precious
    precious = took_days()
    assert "This will replace" in bed.run("load", "500", *SMALL).stderr  # a script is not asked
    assert load_of(bed) != precious and believed(bed.phases()[0])
    assert [path.name for path in marker(bed).parents[1].iterdir()] == ["lmdb"]


def test_a_load_whose_agent_was_killed_is_not_described_by_its_plan(tmp_path):
    storage.begin_load(tmp_path / "lmdb", "e/1", "results", records=1000)
    (tmp_path / "lmdb/db/data.mdb").write_text("half of them")
    [database] = databases_on("node", Agent(), str(tmp_path))
    assert "a load of 1,000 records that did not finish" in str(database) and database.costly


def test_a_load_whose_inserts_failed_is_not_listed_as_loaded(bed):
    bed.run("load", "2k", "--set", "map_size=1M", status=1)
    said = bed.run("clean", "--dry-run").stdout
    assert "a load of 2,000 records that failed or was stopped" in said and "loaded in" not in said


@pytest.mark.thorough
def test_resuming_an_older_experiment_says_what_it_replaces(bed, cache):
    controller = bed.start("load", "60k", *SMALL, "-p", "target=2000", "--systems", "lmdb,leveldb", "--results", "old")
    until(lambda: state_of(cache, "localhost")["done"])
    controller.send_signal(signal.SIGINT)
    bed.finish(controller, 1)
    stopped = bed.run("clean", "--results", "old", "--dry-run").stdout
    assert "a load of 60,000 records that failed or was stopped after" in stopped and "loaded in" not in stopped
    bed.run("load", "500", *SMALL, "--systems", "leveldb")
    said = bed.run("resume", "--results", "old", "--dry-run").stdout
    assert f"Would replace {marker(bed, 'leveldb').parent}" in said and said.count("Would replace") == 1


OF_THE_CLIENT = {
    "YCSB exited with status 1": ("--set", "java_options=-Xmx1x"),
    "ClassNotFoundException: testbed.Absent": ("--systems", "lmdb.yml"),
    "YCSB made 0 of its 4 inserts": ("-p", "resp.server=redis"),
}
OF_THE_SERVER = {"map_size must be": ("--set", "own_disk=true", "--set", "map_size=4096")}


@pytest.mark.parametrize(
    "mistakes", [OF_THE_CLIENT, pytest.param(OF_THE_SERVER, marks=needs_root)], ids=["client", "server"]
)
def test_a_load_that_cannot_start_keeps_the_earlier_one(bed, mistakes):
    (bed.folder / "lmdb.yml").write_text("like: lmdb\ntitle: Misspelt\nbinding: testbed.Absent\n")
    bed.run("load", "500", *SMALL, "--results", "first")
    for words, mistake in mistakes.items():
        said = bed.run("load", "500", *SMALL, *mistake, status=1).stderr
        assert "a trial of the load failed" in said and words in said and "The earlier database is kept" in said
        assert list(bed.results.glob("phases/*/*/trial-server.command"))
        assert [path.name for path in marker(bed).parents[1].iterdir()] == ["lmdb"]
    bed.run("run", "500", "--results", "first")
    assert believed(bed.phases(bed.folder / "first")[1])


@pytest.mark.thorough
def test_a_trial_that_fails_on_the_client_keeps_the_data_nodes_database(remote):
    remote.run("load", "500", *SMALL, "--results", "first")
    said = remote.run("load", "500", "--set", "java_options=-Xmx1x", status=1).stderr
    assert "The earlier database is kept" in said
    remote.run("run", "500", "--results", "first")


def stopped_while_settling(bed, cache):
    controller = bed.start("load", "2k", *SMALL, "--set", "quiet_window_s=600")
    until(lambda: state_of(cache, "localhost")["stage"] == "settling")
    controller.send_signal(signal.SIGINT)
    bed.finish(controller, 1)


def test_a_load_stopped_while_it_settles_is_checked_and_run_on(bed, cache):
    stopped_while_settling(bed, cache)
    bed_settings = ("--set", "quiet_window_s=0.5")
    assert at_a_terminal(bed, "n\n", "run", "1k", *bed_settings)[0] == 2
    assert "will first settle it and read it back" in bed.run("run", "1k", *bed_settings).stderr
    bed.run("run", "1k", *bed_settings)
    load, first, second = bed.phases()
    assert load["verdict"] == "invalid" and believed(first) and believed(second)
    checks = [json.loads(path.read_text()) for path in bed.results.glob("phases/*run/*/verify.out")]
    assert [(check["checked"], check["missing"]) for check in checks] == [(1000, 0)]


def test_a_database_that_fails_its_check_is_not_measured(bed, cache):
    stopped_while_settling(bed, cache)
    (marker(bed).parent / "db/data.mdb").unlink()
    said = bed.run("run", "1k", "--set", "quiet_window_s=0.5", status=1).stderr
    assert "the database is not whole" in said and "1,000 were missing" in said
    assert bed.phases()[1]["operations"] is None


@pytest.mark.thorough
def test_a_lost_histogram_and_a_run_that_never_began_spoil_no_later_run(bed):
    bed.run("load", "1k", *SMALL)
    next(bed.results.glob("phases/*/*/INSERT.hdr")).unlink()
    bed.run("run", "1k", "--set", "java_options=-Xmx1x", status=1)
    bed.run("run", "1k")
    load, died, run = bed.phases()
    assert load["verdict"] == died["verdict"] == "invalid" and believed(run), run["reasons"]


def test_the_plain_run_takes_the_lock_and_refuses_an_invalid_load(bed, cache):
    controller = bed.start("load", "100k", *SMALL, "-p", "target=1000")
    until(lambda: state_of(cache, "localhost")["done"])
    assert "is still driving" in bed.playbook("run", status=2, testbed_count="1k")
    controller.kill()
    assert "still running" in bed.playbook("run", status=2, testbed_count="1k")
    bed.playbook("teardown")
    assert "The load of lmdb is invalid" in bed.playbook("run", status=2, testbed_count="1k")
    assert len(bed.phases()) == 1


@pytest.mark.thorough
def test_a_run_sees_what_a_copy_of_its_folder_did(bed, cache):
    bed.run("load", "1k", *SMALL, "--results", "one")
    for copy in ("two", "three"):
        shutil.copytree(bed.folder / "one", bed.folder / copy)
    reader = bed.start("run", "100k", "-P", "workloadc", "-p", "target=1000", "--results", "three")
    until(lambda: state_of(cache, "localhost")["done"])
    assert "from another copy of its results folder" in bed.refused("run", "1k", "--results", "one")
    reader.send_signal(signal.SIGINT)
    bed.finish(reader, 1)
    for copy in ("one", "two"):
        bed.run("run", "1k", "-P", "workloadd", "--results", copy)
    first, second = (bed.phases(bed.folder / copy)[1] for copy in ("one", "two"))
    assert believed(first) and first["space_amplification"]
    assert second["verdict"] == "suspect" and second["space_amplification"] is None
    assert "002-lmdb-run of another copy" in second["reasons"][0] and "overwritten" not in second["reasons"][0]
