"""RocksDB's OPTIONS files as people have them, through the planner, the real kvnode and its log."""

import random
import re
import shutil
import time

import pytest

from native import connect, kvnode, kvnode_binary, run
from plans import load_planner
from reader_samples import SAMPLES
from saved_results import LEVELDB_LOAD, Saved, findings
from ycsb_testbed.analysis.read.engines.events import log_lines
from ycsb_testbed.analysis.read.engines.rocksdb import read_rocksdb
from ycsb_testbed.analysis.results import open_results

FILES = SAMPLES / "rocksdb_options"


def events_of_a_load(folder, *settings):
    """3,000 values of 1,000 random bytes."""
    values = random.Random(1)
    with kvnode("rocksdb", folder, *settings) as server, connect(server) as client:
        for number in range(3000):
            client("INSERT", f"user{number}", "field0", values.randbytes(1000))
    return read_rocksdb(log_lines(folder / "LOG", opened=time.time(), zero=0))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["blob-bytes-a.ini", "quiet-log-a.ini", "rolled-log-a.ini"])
def test_every_flushed_byte_is_counted(name, tmp_path):
    events = events_of_a_load(tmp_path, f"options_file={FILES / name}")
    assert events.is_whole
    # Up to two write buffers are left unflushed.
    assert 3e6 - 2 * 262144 < sum(work.written_bytes for work in events.flushes) < 3.2e6


@pytest.mark.slow
@pytest.mark.parametrize("option", ["info_log_level=WARN_LEVEL", "max_log_file_size=30000"])
def test_a_log_that_an_option_cut_down_gives_null_with_the_reason(option, tmp_path):
    assert not events_of_a_load(tmp_path / "db", "write_buffer=262144", f"option.{option}").is_whole
    saved = Saved(tmp_path / "results")
    saved.keep(LEVELDB_LOAD)
    saved.manifest.systems["leveldb"].description.engine_readers = ["rocksdb"]
    saved.manifest.phases[0].checksums = {}
    shutil.copy(tmp_path / "db/LOG", saved.file(LEVELDB_LOAD, "engine.log"))
    (phase,) = open_results(saved.save()).phases
    assert phase["engine"] is None
    assert "engine-log-partial" in findings(phase, notes=True)


@pytest.mark.slow
def test_an_option_of_another_version_is_refused_with_both_versions(tmp_path):
    with kvnode("rocksdb", tmp_path / "db") as server:
        installed = re.search(r"engine rocksdb (\S+)", server.log)[1]
    # The sample's own option is known to the newer versions.
    (tmp_path / "o").write_text((FILES / "newer-options-a.ini").read_text().replace("record_count", "what_is_to_come"))
    done = run(kvnode_binary("rocksdb"), "--check", tmp_path / "new", "--set", f"options_file={tmp_path / 'o'}")
    assert done.returncode == 1 and "compaction_verify_what_is_to_come" in done.stderr
    assert f"from RocksDB 8.9.1, and this is {installed}. Remove that option" in done.stderr


def warnings_of(path):
    return load_planner(systems=["rocksdb"], settings={"options_file": str(path)}).warnings


def test_the_families_that_are_left_out_are_named():
    (warning,) = warnings_of(FILES / "many-families-a.ini")
    assert "Only the default column family" in warning and "and not orders." in warning


@pytest.mark.parametrize(
    ("default", "compresses"),
    [
        ("compression = kLZ4Compression", True),
        ("compression=kNoCompression # not kZSTD", False),
        ("# compression=kNoCompression", True),
        ("compression=kZSTD\ncompression_per_level=kNoCompression:kNoCompression", False),
        ("compression=kNoCompression\ncompression_per_level=kNoCompression:kZSTD", True),
        ("compression=kNoCompression\nblob_compression_type=kZSTD", True),
    ],
)
def test_the_compression_warning_follows_the_default_family(default, compresses, tmp_path):
    text = (FILES / "many-families-a.ini").read_text().replace("compression=kNoCompression", default)
    (tmp_path / "o").write_text(text)
    assert any("compresses" in warning for warning in warnings_of(tmp_path / "o")) == compresses
