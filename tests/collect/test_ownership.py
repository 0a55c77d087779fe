"""The test-bed removes only what it made."""

import json
import os

import pytest

from ycsb_testbed.collect import storage
from ycsb_testbed.collect.calls import Agent
from ycsb_testbed.collect.errors import Problem
from ycsb_testbed.running.databases import databases_on


def load(home, *during, is_shipped=True):
    storage.begin_load(home, "e/1", "results", records=10)
    for name in ("db/data", *during):
        (home / name).write_text(name)
    storage.end_phase(home, 1, wrote=True, cut_short=False, is_shipped=is_shipped)
    return home


def of_an_earlier_release(home):
    marker = storage.read_marker(home)
    kept = {key: value for key, value in marker.items() if key not in ("folder", "made", "others")}
    (home / storage.MARKER).write_text(json.dumps(kept))
    return home


def files(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("age", [lambda home: home, of_an_earlier_release], ids=["today's", "earlier"])
def test_users_files_and_a_nested_workdir_outlive_loads_and_cleaning(tmp_path, age):
    home = age(load(tmp_path / "lmdb", "written meanwhile"))
    load(home / "nested/lmdb")
    theirs = ["nested/lmdb/.ycsb-testbed", "nested/lmdb/db/data", "written meanwhile"]
    storage.begin_run(home, "e/1", "e/2", "results")
    storage.end_phase(home, 1, wrote=True, cut_short=False, is_shipped=False)
    assert databases_on("node", Agent(), str(tmp_path))[0].others == ["nested", "written meanwhile"]
    for _ in range(2):  # as a study discards and loads again
        storage.remove(age(home))
        assert files(home) == [storage.MARKER, *theirs] and not databases_on("node", Agent(), str(tmp_path))
        load(home)


def test_what_is_put_among_the_engines_files_stops_a_load_and_is_not_cleaned(tmp_path):
    home = load(tmp_path / "lmdb")
    (home / "db/data.backup").write_text("mine")
    storage.begin_run(home, "e/1", "e/2", "results")  # and its agent is killed
    (home / "db/new table").write_text("the engine's")
    with pytest.raises(Problem, match=r"holds db/data\.backup, which"):
        load(home)
    assert (home / "db/data").exists()
    storage.remove(home)
    assert files(home) == ["db/data.backup"]


def test_a_workdir_among_the_files_of_an_earlier_release_is_found(tmp_path):
    home = of_an_earlier_release(load(tmp_path / "lmdb"))
    nested = load(home / "db/deep/lmdb")
    storage.remove(home)
    assert (nested / "db/data").exists() and not (home / "db/data").exists()


def test_what_a_users_own_system_writes_beside_its_data_goes_with_it(tmp_path):
    storage.remove(load(tmp_path / "mine", "journal", is_shipped=False))
    assert not os.listdir(tmp_path)


def test_a_data_folder_that_is_a_link_loses_only_the_link(tmp_path):
    home = load(tmp_path / "lmdb")
    (home / "db").symlink_to((home / "db").rename(tmp_path / "elsewhere"))
    storage.remove(home)
    assert files(tmp_path) == ["elsewhere/data"]


@pytest.mark.parametrize("age", [lambda home: home, of_an_earlier_release], ids=["today's", "earlier"])
@pytest.mark.parametrize("suffix", ["copy", "trial", "coordinator", "kept"])
def test_a_load_that_was_moved_aside_is_never_removed(tmp_path, suffix, age):
    aside = age(load(tmp_path / "lmdb")).rename(tmp_path / f"lmdb.{suffix}")
    with pytest.raises(Problem, match="moved or copied there"):
        storage.make_home(aside)
    storage.remove(aside)
    assert (aside / "db/data").exists() and not databases_on("node", Agent(), str(tmp_path))
    storage.remove(aside.rename(tmp_path / "lmdb"))
    assert not os.listdir(tmp_path)
