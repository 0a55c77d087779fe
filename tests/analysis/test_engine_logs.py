"""The expected counts and bytes were summed from the same logs with awk."""

from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest

from saved_results import LEVELDB_LOAD, V1, Saved
from ycsb_testbed.analysis.read.engines.events import log_lines
from ycsb_testbed.analysis.read.engines.leveldb import read_fork, read_leveldb
from ycsb_testbed.analysis.read.engines.rocksdb import read_rocksdb
from ycsb_testbed.analysis.read.spans import Span, covered_s
from ycsb_testbed.analysis.results import open_results
from ycsb_testbed.model.systems import describe

LOGS = Path(__file__).parents[1] / "samples/recorded/engines"


def lines(name, zero, hours_east=0, path=None):
    """Times are counted from `zero`, as the log writes it."""
    at = datetime.fromisoformat(zero).replace(tzinfo=UTC).timestamp() - hours_east * 3600
    return log_lines(path or LOGS / f"{name}.LOG", opened=at - 20, zero=at)


def totals(works):
    return len(works), sum(work.written_bytes for work in works)


def holds(spans, start_s, end_s):
    return pytest.approx((start_s, end_s), abs=1e-5) in spans


@pytest.mark.parametrize("hours_east", [0, 5.75, -8])
def test_leveldb_in_any_time_zone(hours_east):
    events = read_leveldb(lines("leveldb", "2026-12-25 11:42", hours_east))
    assert totals(events.flushes) == (47, 196_675_962)
    assert totals(events.compactions) == (45, 510_771_659)
    assert events.levels[-1][1] == [1, 38, 57, 0, 0, 0, 0]
    assert holds(events.stops, -1.610857, -1.605591)  # for the memtable
    assert holds(events.stops, 4.800406, 4.968314)  # for level 0
    # Level 0 had 2 files at 2.15 s, so the sixth flush after that made 8.
    assert holds(events.slowdowns, 2.574153, 4.949984)
    # With no overwrites, compactions write about what they read.
    assert sum(size for _, size in events.compaction_inputs) == pytest.approx(510e6, rel=0.02)


def test_flushes_that_skip_level_0_are_no_slowdown(tmp_path):
    texts = [f"Level-0 table #{n}: {end}" for n in range(12) for end in ("started", "100 bytes OK")]
    texts += ["Moved #3 to level-3 100 bytes OK: files[ 0 0 11 1 0 0 0 ]", "Delete type=2 #99"]
    log = tmp_path / "LOG"
    log.write_text("".join(f"2026/01/01-00:00:{n:02}.000000 7f {text}\n" for n, text in enumerate(texts)))
    events = read_leveldb(lines("", "2026-01-01", path=log))
    assert (len(events.flushes), events.slowdowns) == (12, [])
    assert events.compaction_inputs == [(25, None)]  # a table of an earlier phase


def test_a_fork_tells_its_work_but_not_its_stalls():
    events = read_fork(lines("hyperleveldb", "2026-12-25 12:01"))
    assert totals(events.flushes) == (31, 2_053_364_557)
    assert totals(events.compactions) == (26, 5_837_384_851)
    assert events.compactions[0].span.start_s == pytest.approx(41.736035)
    assert events.stops is None and events.slowdowns is None


def test_rocksdb():
    events = read_rocksdb(lines("rocksdb", "2026-12-26 19:29"))
    assert len(events.flushes) == 44
    assert totals(events.compactions) == (6, 87_000_304)
    assert sum(size for _, size in events.compaction_inputs) == 124_461_806
    # A compaction ends at 9.162185 s, but warns again. Only the flush lets the writers go on.
    assert holds(events.stops, 9.156505, 9.162364)


@pytest.mark.parametrize(("name", "reader"), [("leveldb", read_leveldb), ("rocksdb", read_rocksdb)])
def test_a_log_may_end_anywhere(name, reader, tmp_path):
    text = (LOGS / f"{name}.LOG").read_bytes()[:6000]
    for length in np.random.default_rng(1).integers(0, len(text), 20):
        (tmp_path / "LOG").write_bytes(text[:length] + b"\0\xff")
        events = reader(lines("", "2026-12-25", path=tmp_path / "LOG"))
        assert all(work.span.start_s <= work.span.end_s for work in events.flushes)


def test_overlapping_spans_count_once():
    spans = [Span(2.5, 4), Span(0.25, 0.5), Span(3, 3.5), Span(-2, -1)]
    assert covered_s(spans, np.arange(6.0)).tolist() == [0.25, 0, 0.5, 1, 0]


def test_format_version_1_gets_what_its_files_support():
    lmdb, leveldb, *_ = open_results(V1).phases
    assert leveldb["engine"]["flushes"] == 1 and leveldb["engine"]["write_stall_s"] == 0
    assert lmdb["engine"]["free_pages"] == lmdb["mdb_stat"]["free_pages"] and lmdb["engine"]["major_faults"] is None
    assert leveldb["machine"] is None and leveldb["engine_latency"] is None
    assert leveldb["bottleneck"]["resource"] == "unknown" and leveldb["episodes"] == []


def test_a_lost_log_gives_no_account_and_not_zeros(tmp_path):
    saved = Saved(tmp_path / "results")
    saved.file(LEVELDB_LOAD, "engine.log").unlink()
    phase = open_results(saved.folder).phases[1]
    assert (phase["verdict"], phase["engine"]) == ("valid", None)


def test_another_engine_does_not_inherit_a_reader(tmp_path):
    (tmp_path / "same.yml").write_text("like: leveldb\ntitle: Same")
    (tmp_path / "other.yml").write_text("like: leveldb\ntitle: Other\nrole_variables: {engine: rocksdb}")
    assert [describe(tmp_path / f"{name}.yml").engine_readers for name in ("same", "other")] == [["leveldb"], []]
