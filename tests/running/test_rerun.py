"""A results folder may be anybody's: `rerun` shows its plan, and asks before that can run anything."""

import io
import sys

import pytest

from plans import HOST
from saved_results import Saved
from ycsb_testbed.cli.terminal import Terminal
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.planning.new_experiment import Defaults, new_manifest
from ycsb_testbed.planning.plan import Planner
from ycsb_testbed.planning.request import Options, RerunRequest
from ycsb_testbed.running.rerun import plan_rerun

NONE = Defaults([], {}, {}, "")


@pytest.fixture(autouse=True)
def nobody_to_ask(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    (tmp_path / "OPTIONS").write_text("[Version]")
    (tmp_path / "mine.yml").write_text("like: lmdb\ntitle: Mine\n")


def loaded(system, **given):
    options = Options(systems=[system], **given)
    manifest = new_manifest(options, [HOST], NONE)
    Planner(manifest, options).loads(1000)
    return manifest


def rerun(original, folder, **given):
    return plan_rerun(RerunRequest(Options(**given), folder, original), [HOST], NONE, Terminal()).manifest


@pytest.mark.parametrize(
    ("system", "given", "shown"),
    [
        ("postgresql", {"settings": {"option.archive_command": "reboot"}}, "option.archive_command=reboot"),
        ("wiredtiger", {"settings": {"option.extensions": "[a.so]"}}, "option.extensions=[a.so]"),
        ("lmdb", {"settings": {"java_options": "-Xmx1g -XX:OnError=a"}}, "java_options=-Xmx1g -XX:OnError=a"),
        ("rocksdb", {"settings": {"options_file": "OPTIONS"}}, "options_file=OPTIONS"),
        ("external", {"settings": {"binding": "a.B", "jars": "a.jar"}}, "binding=a.B"),
        ("lmdb", {"properties": {"measurement.raw.output_file": "a"}}, "measurement.raw.output_file=a"),
        ("lmdb", {"properties": {"a.script": "1"}}, "a.script=1"),
        ("lmdb", {"prefixes": {"lmdb": "/theirs"}}, "--prefix /theirs"),
        ("mine.yml", {}, "not shipped"),
    ],
)
def test_what_can_run_a_program_or_name_a_path_needs_a_yes(tmp_path, capsys, system, given, shown):
    original = loaded(system, **given)
    for dry_run in (False, True):
        with pytest.raises(Refusal, match="add --yes"):
            rerun(original, tmp_path, dry_run=dry_run)
        assert shown in capsys.readouterr().err.partition("These can run a program")[2]
    again = rerun(original, tmp_path, yes=True).phases[0]
    assert again.options == original.phases[0].options and "jars" not in again.engine


def test_a_build_file_and_a_setting_that_waits_for_later_runs_need_a_yes(tmp_path, capsys):
    original = loaded("lmdb", prefixes={"lmdb": "/theirs"})
    original.systems["lmdb"].prefix, original.build_file = None, "/their/builds.yml"
    original.given_settings["java_options"] = "-javaagent:a.jar\n\x1b[2K"
    with pytest.raises(Refusal, match="add --yes"):
        rerun(original, tmp_path)
    said = capsys.readouterr().err
    assert "/their/builds.yml" in said and "-javaagent:a.jar\\n\ufffd" in said


def test_plain_departures_are_shown_and_not_asked_about(tmp_path, capsys):
    settings = {"sync": "true", "option.compression": "kZSTD", "java_options": "-Xmx1g", "option.db_host_id": "a"}
    original = loaded("rocksdb", settings=settings, properties={"fieldlength": "7"})
    rerun(original, tmp_path, settings={"option.db_host_id": "mine"})
    said = capsys.readouterr().err
    assert all(words in said for words in ("sync=true", "option.compression=kZSTD", "-Xmx1g", "-p fieldlength=7"))
    assert not any(key in said for key in ("block_cache", "db_host_id", "warm_client"))
    assert len(rerun(Saved(tmp_path / "old").manifest, tmp_path).phases) == 4
