import numpy as np
import pytest
from hdrh.histogram import HdrHistogram

from reader_samples import RECORDED
from ycsb_testbed.model.errors import Failure
from ycsb_testbed.ycsb import histograms
from ycsb_testbed.ycsb.histograms import read_histogram_logs
from ycsb_testbed.ycsb.log import read_ycsb_log

START = "#[StartTime: 1700000000.500 (seconds since epoch), Tue]\n"
HEADER = START + '"StartTimestamp","Interval_Length"\n'


def reference(digits=3):
    return HdrHistogram(1, 2**31, digits)


def line(start, histogram):
    return f"{start:.3f},1.000,0.000,{histogram.encode().decode()}\n"


@pytest.mark.parametrize(
    ("log", "stdout", "name"),
    [
        ("load_INSERT", "load_hdr", "INSERT"),
        ("run_READ", "run_hdr", "READ"),
        ("run_UPDATE", "run_hdr", "UPDATE"),
        ("both_stall_READ", "run_both_target_stall", "READ"),
        ("both_stall_Intended-READ", "run_both_target_stall", "Intended-READ"),
    ],
)
def test_figures_equal_ycsbs_own_summary(log, stdout, name):
    (run,) = read_ycsb_log(RECORDED / f"{stdout}.stdout")["runs"]
    printed = (run["operations"] | run["auxiliary"])[name]
    merged = read_histogram_logs([RECORDED / f"{log}.hdr"])
    assert merged.count == printed["count"]
    assert (merged.min_us, merged.max_us) == (printed["min_us"], printed["max_us"])
    assert merged.mean_us == pytest.approx(printed["avg_us"], rel=1e-12)
    for key, percentile in {"p50_us": 50, "p95_us": 95, "p99_us": 99, "p999_us": 99.9}.items():
        assert printed[key] in (None, merged.percentile(percentile))
    assert merged.intervals["count"].sum() == merged.count
    assert not merged.truncated


@pytest.mark.parametrize("batch_bytes", [1, 2000, histograms.BATCH_BYTES])
def test_random_intervals_match_the_reference_library(batch_bytes, tmp_path, monkeypatch):
    monkeypatch.setattr(histograms, "BATCH_BYTES", batch_bytes)
    rng = np.random.default_rng(batch_bytes)
    total, lines, rows = reference(), [HEADER], []
    for second in range(12):
        interval = reference()
        size = 0 if second % 5 == 0 else rng.integers(1, 300)
        drawn = rng.lognormal(6, rng.uniform(0.1, 6), size)
        values = np.sort(np.minimum(drawn, 2**31 - 1).astype(int))
        counts = rng.choice([1, 1, 1, 63, 64, 9000, 2**22], size)
        for value, count in zip(values.tolist(), counts.tolist(), strict=True):
            interval.record_value(value, count)
            total.record_value(value, count)
        lines.append(line(second, interval))
        if size:
            ranks = np.array([50, 99, 100]) * counts.sum() / 100
            at = values[np.searchsorted(counts.cumsum(), ranks)].tolist()
            middles = [interval._hdr_median_equiv_value(value) for value in values.tolist()]
            mean = np.average(middles, weights=counts)
            rows.append([counts.sum(), mean, *map(interval.get_highest_equivalent_value, at)])
        else:
            rows.append([0, *[np.nan] * 4])
    (tmp_path / "log").write_text("".join(lines))
    merged = read_histogram_logs([tmp_path / "log"])
    figures = merged.intervals[["count", "mean_us", "p50_us", "p99_us", "max_us"]]
    np.testing.assert_allclose(figures, rows, rtol=1e-12)
    np.testing.assert_array_equal(merged.intervals["start"], 1700000000.5 + np.arange(12))
    assert merged.counts[: total.counts_len].tolist() == list(total.counts)
    assert merged.percentile(99.9) == total.get_value_at_percentile(99.9)


def test_clients_merge_on_one_clock():
    path = RECORDED / "run_READ.hdr"
    one, two = read_histogram_logs([path]), read_histogram_logs([path, path], [0, -2.5])
    assert (two.count, two.percentile(99)) == (2 * one.count, one.percentile(99))
    first = two.intervals.groupby("client")["start"].min()
    np.testing.assert_allclose(first, [1798198674.185, 1798198671.685], rtol=0, atol=1e-4)


def test_the_tail_stops_where_the_sample_does():
    merged = read_histogram_logs([RECORDED / "run_UPDATE.hdr"])
    tail = merged.tail()
    assert tail == sorted(tail)
    assert (dict(tail)[99], dict(tail)[99.9]) == (5099, 12191)
    assert 1 <= merged.count * (1 - tail[-1][0] / 100) < 1.3


def test_a_cut_last_line_is_left_out_and_flagged(tmp_path):
    *before, last = (RECORDED / "sigterm_READ.hdr").read_text().splitlines(keepends=True)
    for kept in range(1, len(last) - 4, 37):
        (tmp_path / "log").write_text("".join(before) + last[:kept])
        merged = read_histogram_logs([tmp_path / "log"])
        assert (merged.truncated, len(merged.intervals)) == (True, 3)


def test_a_log_without_intervals_has_no_figures(tmp_path):
    (tmp_path / "log").write_text(HEADER)
    merged = read_histogram_logs([tmp_path / "log"])
    assert (merged.count, merged.min_us, merged.mean_us) == (0, None, None)
    assert (merged.tail(), len(merged.intervals)) == ([], 0)
    with pytest.raises(ValueError, match="empty"):
        merged.percentile(99)


@pytest.mark.parametrize(
    "bad",
    [line(0, reference())[:-9] + "\n", line(0, reference(digits=2))],
    ids=["cut", "layout"],
)
def test_a_bad_line_in_the_middle_is_named(bad, tmp_path):
    (tmp_path / "log").write_text(HEADER + bad + line(1, reference()))
    with pytest.raises(Failure, match="line 3"):
        read_histogram_logs([tmp_path / "log"])
