"""What is refused before anything changes."""

import json
import socket

import pytest


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("load 2b --systems lmdb,leveldb", ["needs about 16", "is free", "--workdir", "--scale"]),
        ("load 3b", ["2,147,483,647"]),
        ("load 10x", ["not a count"]),
        ("run 1k", ["no load"]),
        ("load 1k --systems levledb", ["Did you mean leveldb?"]),
        ("load 1k --set quiet_windows=1", ["Did you mean quiet_window_s?"]),
        ("load 1k --set map_size=lots", ["map_size=lots", "not a size"]),
        ("load 1k --set java_options=-Dssl.password=hunter22", ["Pass it with -p"]),
        ("load 1k --set read_ahead_kb=4 --workdir /dev/shm/absent", ["no block device"]),
        ("load 1k -p fieldlength=4k", ["-p fieldlength"]),
        ("load 1k -p recordcount=5", ["contradicts"]),
        ("load 1k --systems rocksdb --memory 80M", ["under its floor"]),
        ("load 1k --systems hyperdex-lmdb", ["--prefix hyperdex-lmdb=DIR"]),
        ("load 1k --systems hyperdex-lmdb --prefix hyperdex-lmdb=.", ["bin/replicant is missing", "bin/mdb_stat is"]),
        ("load 1k --systems redis --prefix redis=/opt/patched", ["/opt/patched would not be measured"]),
        ("study value-sizes -p recordcount=5", ["Use --scale"]),
        ("study value-sizes --systems chronicle-map -P workloade -p scanproportion=1", ["cannot scan"]),
        ("study symas-2013-08 --only 10m-4", ["Did you mean 10m-4k?"]),
    ],
)
def test_refusal_names_cause_and_remedy(bed, command, words):
    message = bed.refused(*command.split())
    assert all(word in message for word in words), message
    assert [path.name for path in bed.folder.iterdir()] == ["hosts.yml"]


def test_a_build_that_would_not_be_measured(bed):
    component = {"name": "c", "source": "file:///absent/c.git", "commit": "a" * 40, "commands": "true"}
    (bed.folder / "stack.yml").write_text(json.dumps({"components": [component], "variants": {"redis": ["c"]}}))
    bed.set_variables(testbed_build_file="stack.yml")
    assert "the build file would not be measured" in bed.refused("load", "1k", "--systems", "redis")


def test_a_workdir_must_be_on_the_data_volume(bed):
    bed.set_variables(testbed_volume_device="/dev/absent", testbed_workdir="/dev/shm")
    assert "is not on the data volume" in bed.refused("load", "1k", "--workdir", "bench")
    assert "Peak disk need" in bed.run("load", "1k", "--dry-run", "--workdir", "/dev/shm/absent").stdout
    bed.set_variables(testbed_workdir=None)
    assert "must set its testbed_workdir" in bed.refused("load", "1k", "--workdir", "/dev/shm")


def test_busy_port(bed):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} on 127.0.0.1 is busy" in bed.refused("load", "1k", "--set", f"port={port}")


def test_nothing_of_the_users_is_deleted_or_overwritten(bed):
    precious = bed.folder / "the data/lmdb/thesis.txt"
    precious.parent.mkdir(parents=True)
    precious.write_text("mine")
    assert "no marker" in bed.refused("load", "1k")
    assert "never overwritten" in bed.refused("load", "1k", "--results", precious.parent)
    bed.run("clean")
    assert precious.read_text() == "mine"


@pytest.mark.parametrize(
    ("text", "words"),
    [("[data]\na\n", "'client' is missing"), ("[data]\n[client]\na\n", "'data' is empty"), ("[data\n", "Cannot read")],
)
def test_broken_inventory(bed, text, words):
    bed.inventory = bed.folder / "hosts"
    bed.inventory.write_text(text)
    assert words in bed.refused("load", "1k")


def test_dry_run_changes_nothing_and_warns_of_tmpfs(bed):
    done = bed.run("load", "1k", "--dry-run", "--workdir", "/dev/shm/absent")
    assert "Peak disk need" in done.stdout and "Rough duration" in done.stdout and "tmpfs" in done.stderr
    assert [path.name for path in bed.folder.iterdir()] == ["hosts.yml"]
