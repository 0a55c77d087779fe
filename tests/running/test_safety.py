"""With the real engines: what is somebody else's stays as it is, and a copy behaves like its load."""

import os
import shutil

import pytest

from bed import believed, needs_root
from native import connect, kvnode, redis, succeed
from ycsb_testbed.collect import restore
from ycsb_testbed.collect.alarm import Alarm

SMALL = ("-p", "fieldlength=100")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_load_and_the_users_files_are_left_alone(bed, tmp_path):
    home = bed.folder / "the data/old"
    bed.run("load", "500", *SMALL, "--systems", "old=rocksdb")
    loaded = contents(home / "db")
    (home / "notes").write_text("mine")
    assert "the load had compression=False" in bed.refused("run", "1k", "-P", "workloadc", "--set", "compression=true")
    assert "has the same label" in bed.refused("load", "1k", "--systems", "old=external-redis", "--set", "server=a:1")
    aside = [shutil.copytree(home, home.with_suffix(suffix)) for suffix in (".copy", ".trial")]
    assert "old.copy holds a database that was moved" in bed.refused("run", "1k", "--restore")
    assert "old.trial holds a database that was moved" in bed.refused("load", "1k", "--systems", "old=lmdb")

    with kvnode("wiredtiger", tmp_path / "theirs"):
        pass
    theirs, log = contents(tmp_path / "theirs"), f'option.log=(enabled=true,path="{tmp_path}/theirs")'
    assert "log.path" in bed.refused("load", "1k", "--systems", "wiredtiger", "--set", log, "--dry-run")
    assert contents(tmp_path / "theirs") == theirs and contents(home / "db") == loaded

    assert "stays: notes" in bed.run("clean").stderr
    assert (home / "notes").exists() and not (home / "db").exists()
    assert all(contents(folder / "db") == loaded for folder in aside)


@pytest.mark.slow
def test_an_options_file_does_not_lead_rocksdb_to_its_own_folders(tmp_path):
    with kvnode("rocksdb", tmp_path / "theirs", f"option.wal_dir={tmp_path}/log"):
        file = max((tmp_path / "theirs").glob("OPTIONS-*"))
    log = contents(tmp_path / "log")
    with kvnode("rocksdb", tmp_path / "ours", f"options_file={file}"):
        assert list((tmp_path / "ours").glob("*.log"))
    assert log and contents(tmp_path / "log") == log


def test_a_running_redis_keeps_its_keys(bed, tmp_path):
    with redis(tmp_path) as server, connect(server) as ask:
        on_it = ("--systems", "external-redis", "--set", f"server=127.0.0.1:{server.port}", "-p", "insertorder=ordered")
        ask("hset", "user2", "field0", "mine")  # between the keys of an even sample of 100,000
        assert "already holds the key user2." in bed.run("load", "300k", *on_it, status=1).stderr
        ask("rename", "user2", "user510")
        ask("config", "set", "maxmemory-policy", "allkeys-random", "maxmemory", "3mb")
        assert "could evict some of its 1 other keys" in bed.run("load", "500", *on_it, status=1).stderr
        ask("config", "set", "maxmemory", "0")

        bed.run("load", "500", *SMALL, *on_it, "--results", "first")
        said = bed.run("run", "1k", "-P", "workloadd", "--results", "first", status=1).stderr
        assert "could write over the key user510" in said
        assert (ask("dbsize"), ask("hgetall", "user510")) == (501, [b"field0", b"mine"])

        bed.run("load", "500", *SMALL, *on_it, "--set", "replace=true", "--workdir", "elsewhere", "--results", "second")
        bed.run("run", "500", "-P", "workloadc", "--results", "second")
        assert believed(bed.phases(bed.folder / "second")[1])
        said = bed.run("run", "500", "-P", "workloadc", "--results", "first", status=1).stderr
        assert "no longer holds this load" in said


@pytest.fixture
def xfs(tmp_path):
    image, folder = tmp_path / "image", tmp_path / "xfs"
    folder.mkdir()
    succeed("truncate", "--size", "2G", image)
    succeed("mkfs.xfs", "-q", "-m", "reflink=1", image)
    succeed("mount", "-o", "loop", image, folder)
    yield folder
    succeed("umount", folder)
    image.unlink()


def extents(path):
    return succeed("filefrag", "-sv", path)


@needs_root
def test_a_copy_on_xfs_has_the_loads_allocation_in_blocks_of_its_own(xfs, bed):
    with (xfs / "load").open("wb") as file:
        os.posix_fallocate(file.fileno(), 8 << 20, 4 << 20)
        for place in range(0, 16 << 20, 16 << 10):  # more extents than one request returns
            os.pwrite(file.fileno(), bytes(4096) if place % 3 else os.urandom(4096), place)
        file.truncate(32 << 20)
    succeed("fallocate", "--keep-size", "--offset", "32M", "--length", "1M", xfs / "load")
    restore.copy(xfs / "load", xfs / "copy", Alarm())
    assert (xfs / "copy").read_bytes() == (xfs / "load").read_bytes() and "shared" not in extents(xfs / "copy")
    assert (xfs / "copy").stat().st_blocks == pytest.approx((xfs / "load").stat().st_blocks, rel=0.01)

    bed.set_variables(testbed_workdir=str(xfs))
    bed.run("load", "4k", "--systems", "sqlite")
    for how in (["--restore"], []):
        bed.run("run", "1k", "-P", "workloada", "-p", "requestdistribution=uniform", *how)
    _, on_the_copy, on_the_load = (phase["space_amplification"] for phase in bed.phases())
    assert on_the_copy == pytest.approx(on_the_load, rel=0.05)
