"""Release builds, with the real libraries."""

import subprocess
import sys

import pytest

from bed import believed
from native import release_prefix
from ycsb_testbed.collect.assertions import assertions_in
from ycsb_testbed.model.manifest import read_manifest

pytestmark = pytest.mark.slow


def loaded_with(*libraries):
    program = "import ctypes, sys; [ctypes.CDLL(name) for name in sys.argv[1:]]; print(flush=True); sys.stdin.read()"
    command = [sys.executable, "-c", program, *libraries]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        return {name.partition(".")[0]: has for name, has in assertions_in([process.pid]).items()}


def test_assertions_are_found_in_the_library_that_is_loaded():
    debian = loaded_with(*(f"lib{name}.so" for name in ("rocksdb", "leveldb", "sqlite3", "wiredtiger", "lmdb")))
    assert debian == {"librocksdb": True, "libleveldb": True, "libsqlite3": False, "libwiredtiger": False}
    released = loaded_with(*(release_prefix(name) / f"lib/lib{name}.so" for name in ("rocksdb", "leveldb")))
    assert released == {"librocksdb": False, "libleveldb": False}


def test_an_unknown_version_is_refused_with_those_that_exist(bed):
    said = bed.refused("load", "1k", "--systems", "rocksdb@11.80")
    assert "no usable release 11.80" in said and "11.8.1" in said and "6.13" not in said


def test_a_node_gets_its_release_from_a_controller_that_has_no_way_out_either(remote):
    remote.run("load", "1k", "--systems", "leveldb,debian=leveldb@system")
    assert [(phase["title"], phase["assertions"], believed(phase)) for phase in remote.phases()] == [
        ("LevelDB (kvnode)", False, True),
        ("debian: LevelDB (kvnode) with assertions", True, True),
    ]
    release = read_manifest(remote.results).systems["leveldb"].release
    assert release.version == "1.23" and release.build in (remote.results / "report.html").read_text()
    assert "Could not get the release" in remote.refused("load", "1k", "--systems", "leveldb@0.1")


@pytest.mark.thorough
def test_the_plain_playbooks_take_a_version_and_a_release_with_assertions_is_labelled(bed):
    bed.set_variables(testbed_systems="leveldb@1.22")
    bed.playbook("provision")
    for kind in ("load", "run"):
        bed.playbook(kind, testbed_count="1k")
        bed.playbook("settle")
    bed.playbook("collect")
    assert [phase["title"] for phase in bed.phases()] == ["LevelDB 1.22 (kvnode) with assertions"] * 2
