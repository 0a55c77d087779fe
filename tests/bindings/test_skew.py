"""What the real YCSB asks of a fake binding, against the workload's parameters and `check-workload`."""

import json
import math
import statistics
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import pytest

from native import QUICK_JVM, bindings, driver_classes, succeed
from ycsb_testbed.planning.workload_check import check_workload
from ycsb_testbed.ycsb.field_lengths import parse_histogram
from ycsb_testbed.ycsb.popularity import share_of_the_hottest
from ycsb_testbed.ycsb.workload import dump_properties

pytestmark = pytest.mark.slow
RECORDS, OPERATIONS = 1000, 40_000
READS = {
    **{"recordcount": RECORDS, "operationcount": OPERATIONS, "readproportion": 1, "updateproportion": 0},
    **{"fieldcount": 1, "fieldlength": 10, "insertorder": "ordered", "zeropadding": 9, "seed": 1},
}
ZIPFIAN = READS | {"requestdistribution": "zipfian"}
DIGITS = "-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz"


class Request(NamedTuple):
    operation: str
    key: str
    size: int
    fields: str


@pytest.fixture
def threads(tmp_path):
    """Gives each thread's requests."""

    def run(properties, flag="-t"):
        given = {key: str(value) for key, value in properties.items() if value is not None}
        (tmp_path / "given").write_text(dump_properties(given | {"workload": "testbed.CheckedWorkload"}))
        java = ["java", *QUICK_JVM, "-cp", f"{bindings(None)}/lib/*:{driver_classes()}", "testbed.Ycsb"]
        succeed(*java, "-db", "Recorder", "-P", "given", flag, cwd=tmp_path, input="")
        found = []
        for file in tmp_path.glob("*.requests"):
            rows = (line.split("\t") for line in file.read_text().splitlines())
            found.append([Request(name, key, int(size), fields) for name, key, size, fields in rows])
            file.unlink()
        return sorted(found)

    return run


def numbers(requests):
    return [int(each.key.removeprefix("user")) for each in requests]


def hottest(drawn, keys):
    return sum(count for _, count in Counter(drawn).most_common(keys)) / len(drawn)


def zipfian_share(first, items, constant):
    return sum(k**-constant for k in range(1, first + 1)) / sum(k**-constant for k in range(1, items + 1))


def test_a_seed_fixes_each_threads_requests(threads):
    mix = {"updateproportion": 1, "scanproportion": 1, "readmodifywriteproportion": 1, "threadcount": 4}
    lengths = {"fieldcount": 3, "readallfields": "false", "fieldlengthdistribution": "uniform"}
    given = ZIPFIAN | mix | lengths | {"operationcount": 2000}
    first = threads(given)
    assert threads(given) == first and len({tuple(each) for each in first}) == 4
    for other in ({"seed": 2}, {"seed.stream": "0,1,0"}):
        assert not any(each in first for each in threads(given | other))


def test_other_threads_inserts_do_not_shift_a_threads_requests(threads):
    given = ZIPFIAN | {"insertproportion": 1, "threadcount": 4, "operationcount": 8000}
    first, second = (sorted([each.operation for each in own] for own in threads(given)) for _ in range(2))
    assert first == second


def test_a_seed_fixes_each_loaded_record_and_its_bytes_are_counted(threads, tmp_path):
    given = READS | {"fieldlengthdistribution": "zipfian", "fieldlength": 500, "payload.file": "payload"}
    (alone,), several = threads(given, "-load"), threads(given | {"threadcount": 4}, "-load")
    assert sorted(each for own in several for each in own) == alone and len({each.size for each in alone}) > 100
    assert json.loads((tmp_path / "payload").read_text())["written_bytes"] == sum(each.size for each in alone)


def test_a_warm_up_reads_the_hot_keys_but_not_the_runs_own(threads):
    given = ZIPFIAN | {"zipfianconstant": 1.2, "hotsetperiod": 500, "operationcount": 500, "warmup.reads": 2000}
    (requests,) = threads(given)
    warming, timed = numbers(requests[:2000]), numbers(requests[2000:])
    assert statistics.mode(warming) == statistics.mode(warming[1500:]) == statistics.mode(timed)
    assert sum(a == b for a, b in zip(warming, timed, strict=False)) < 100
    assert numbers(threads(given | {"warmup.reads": None})[0]) == timed


def gap(ours, theirs):
    """The greatest between their cumulative distributions."""
    surplus = Counter({value: n / len(ours) for value, n in Counter(ours).items()})
    surplus.subtract({value: n / len(theirs) for value, n in Counter(theirs).items()})
    so_far = 0
    return max(abs(so_far := so_far + surplus[value]) for value in sorted(surplus))


@pytest.mark.parametrize(
    ("keys", "fields", "scans"),
    [
        ("zipfian", "histogram", "zipfian"),
        ("latest", "zipfian", "uniform"),
        ("hotspot", "uniform", "uniform"),
        ("exponential", "uniform", "zipfian"),
    ],
)
def test_a_seed_leaves_ycsbs_distributions_as_they_are(keys, fields, scans, threads, tmp_path):
    (tmp_path / "hist.txt").write_text(parse_histogram("BlockSize 2\n0 1\n1 0\n2 2\n3 1", "").for_ycsb())
    drawn = {"requestdistribution": keys, "fieldlengthdistribution": fields, "scanlengthdistribution": scans}
    given = READS | drawn | {"readproportion": 0, "updateproportion": 1, "scanproportion": 1}
    (ours,), (theirs,) = threads(given), threads(given | {"seed": None})
    assert gap(numbers(ours), numbers(theirs)) < 0.025
    for operation in ("update", "scan"):
        assert gap(*([each.size for each in side if each.operation == operation] for side in (ours, theirs))) < 0.035
    assert hottest(numbers(theirs), 10) == pytest.approx(share_of_the_hottest(given, RECORDS), abs=0.03)


@pytest.mark.parametrize(("constant", "scale"), [(0.5, 1), (1, 1), (1.3, 1), (1.1, 50)])
def test_a_zipfian_constant_gives_each_rank_its_share_and_a_miniature_the_full_sizes(constant, scale, threads):
    given = ZIPFIAN | {"zipfianconstant": constant, "hotsetkeys": "adjacent", "miniature.scale": scale}
    drawn = numbers(threads(given)[0])
    assert max(drawn) < RECORDS
    for keys in (1, 2, 10, 100, 500):
        expected = zipfian_share(keys * scale, RECORDS * scale, constant)
        assert sum(key < keys for key in drawn) / len(drawn) == pytest.approx(expected, abs=0.01)


def test_hot_keys_are_scattered_and_stay_hot_as_records_are_added(threads):
    (requests,) = threads(ZIPFIAN | {"zipfianconstant": 0.9, "insertproportion": 0.1})
    reads = numbers(each for each in requests if each.operation == "read")
    early, late = ([key for key, _ in Counter(part).most_common(3)] for part in (reads[:10_000], reads[-10_000:]))
    assert early == late and max(early) - min(early) > 50
    assert len(set(range(RECORDS)) - set(reads)) < 30
    assert sum(key >= RECORDS for key in reads[-10_000:]) / 10_000 == pytest.approx(
        1 - zipfian_share(RECORDS, 4150, 0.9), abs=0.02
    )


def test_a_hot_set_of_neighbours_moves(threads):
    hotspot = {"requestdistribution": "hotspot", "hotspotdatafraction": 0.02, "hotspotopnfraction": 0.9}
    drawn = numbers(threads(READS | hotspot | {"hotsetperiod": 10_000})[0])
    periods = [drawn[start : start + 10_000] for start in range(0, OPERATIONS, 10_000)]
    hot_sets = [sorted(key for key, _ in Counter(period).most_common(20)) for period in periods]
    assert [keys[-1] - keys[0] for keys in hot_sets] == [19] * 4 and len(set().union(*hot_sets)) == 80
    assert [hottest(period, 20) for period in periods] == pytest.approx([0.9] * 4, abs=0.015)


def preset(name, records, operations, threads):
    checked = check_workload(Path(name), records)
    (requests,) = threads(checked["properties"] | {"recordcount": records, "operationcount": operations, "seed": 1})
    mix = {name: n / operations for name, n in Counter(each.operation for each in requests).items()}
    return checked["outlook"], requests, mix


@pytest.mark.parametrize(
    ("name", "reads", "key_bytes", "value_bytes", "alpha"),
    [("twitter-cluster12", 0.2, 44, 1030, 0.3048), ("twitter-cluster52", 0.93 / 0.99, 20, 273, 1.2117)],
)
def test_twitters_clusters(name, reads, key_bytes, value_bytes, alpha, threads):
    outlook, requests, mix = preset(name, RECORDS, OPERATIONS, threads)
    assert mix == pytest.approx({"read": reads, "update": 1 - reads}, abs=0.01)
    assert {(len(each.key), each.size) for each in requests} == {(key_bytes, 0), (key_bytes, value_bytes)}
    share = zipfian_share(10, RECORDS, alpha)
    assert hottest([each.key for each in requests], 10) == pytest.approx(share, rel=0.08)
    assert outlook["hottest_percent_share"] == pytest.approx(share, rel=0.001)


def test_zippydb(threads):
    outlook, requests, mix = preset("zippydb", 6000, 200_000, threads)
    assert mix == pytest.approx({"read": 0.83, "update": 0.14, "scan": 0.03}, abs=0.005)
    assert {len(each.key) for each in requests} == {48}
    for operation, shown, k, sigma in (
        ("update", "field_bytes", 0.2615, 25.45),
        ("scan", "scan_records", 2.517, 14.236),
    ):
        sizes = [each.size for each in requests if each.operation == operation]
        for longest in (1, 10, 100, 500):
            expected = 1 - (1 + k * longest / sigma) ** (-1 / k)
            assert sum(size <= longest for size in sizes) / len(sizes) == pytest.approx(expected, abs=0.02)
        error = statistics.stdev(sizes) / math.sqrt(len(sizes))
        assert statistics.fmean(sizes) == pytest.approx(outlook[shown]["mean"], abs=4 * error)
        assert statistics.median(sizes) == pytest.approx(outlook[shown]["median"], rel=0.12)
    drawn = [sum(DIGITS.index(c) << 6 * n for n, c in enumerate(each.key[:-4:-1])) for each in requests]
    weights = [14.18 * math.exp(-2.917 * x) + 0.0164 * math.exp(-0.08082 * x) for x in range(1, 31)]
    ranges = Counter(number // 200 for number in drawn).most_common()
    assert [n / len(drawn) for _, n in ranges] == pytest.approx([w / sum(weights) for w in weights], abs=0.003)
    # db_bench gives the first x items a x^b, and folds the rest onto the range's keys.
    first = 0.002312 * 10**0.3467
    in_the_hottest = [number for number in drawn if number // 200 == ranges[0][0]]
    assert hottest(in_the_hottest, 10) == pytest.approx(first + 10 / 200, rel=0.1)
    assert hottest(drawn, 60) == pytest.approx(outlook["hottest_percent_share"], rel=0.08)
