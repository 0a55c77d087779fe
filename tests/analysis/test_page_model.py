import csv
import random
from collections import OrderedDict
from pathlib import Path

import pytest

from reader_samples import SAMPLES
from ycsb_testbed.analysis.figures.page_model import explain_pages
from ycsb_testbed.analysis.read.mdb_stat import read_mdb_stat
from ycsb_testbed.analysis.wording.say import say

GIB = 1 << 30
KEYS = ("depth", "branch_pages", "leaf_pages", "overflow_pages", "entries")


def stat(*figures):
    return {"page_size": 4096, "databases": {"Main DB": dict(zip(KEYS, figures, strict=True))}}


def published(experiment):
    with (Path(__file__).parents[2] / "workloads" / "published-mdb-stat.csv").open() as file:
        row = next(row for row in csv.DictReader(file) if row["experiment"] == experiment)
    return stat(*(int(row[key]) for key in KEYS))


@pytest.mark.parametrize(
    ("experiment", "records", "leaves_fit", "max_reads", "words"),
    [
        ("10m-4k", 10**7, True, 1, "at most one disk read"),
        ("100m-4k", 10**8, False, 2, "up to 2 disk reads"),
        ("100m-1k", 10**8, False, 1, "leaf pages (316 GiB) do not"),
        ("500m-32b", 5 * 10**8, False, 1, "branch pages (1.66 GiB) fit in 8 GiB"),
    ],
)
def test_the_published_trees_in_8_gb(experiment, records, leaves_fit, max_reads, words):
    model = explain_pages(published(experiment), 8 * GIB, records)
    assert (model.branch.fits, model.leaf.fits, model.max_reads) == (True, leaves_fit, max_reads)
    assert max_reads - 1 < model.expected_reads < max_reads
    assert words in say(model.as_fact)
    assert explain_pages(published(experiment), 8 * GIB, None) == model


def test_reads_fall_from_the_whole_path_to_none_as_memory_grows():
    models = [explain_pages(published("100m-4k"), 1 << bits, 10**8) for bits in range(10, 41)]
    assert (models[0].max_reads, models[-1].max_reads, models[-1].expected_reads) == (6, 0, 0)
    assert [model.expected_reads for model in models] == sorted((m.expected_reads for m in models), reverse=True)
    assert models[-1].as_fact.code == "tree-fits"


def test_a_value_may_take_several_pages():
    assert explain_pages(stat(3, 10, 1000, 300_002, 100_000), 8 << 20, 100_000).max_reads == 3


@pytest.mark.parametrize("room", [300, 2500])
def test_expected_reads_match_a_simulated_cache(room):
    rng, cache, misses = random.Random(1), OrderedDict(), 0
    for lookup in range(-10_000, 30_000):
        key = rng.randrange(4000)
        for page in ("root", ("branch", key // 200), ("leaf", key // 10), ("overflow", key)):
            misses += cache.pop(page, True) and lookup >= 0  # the first lookups warm the cache
            cache[page] = False
            if len(cache) > room:
                cache.popitem(last=False)
    model = explain_pages(stat(3, 21, 400, 4000, 4000), room * 4096, 4000)
    assert model.expected_reads == pytest.approx(misses / 30_000, rel=0.03)


def test_the_leaves_of_acks_take_no_room_from_those_that_lookups_read():
    plain = explain_pages(stat(3, 20, 1000, 0, 4000), 520 * 4096, 4000)
    with_acks = stat(3, 20, 1500, 0, 4000 + 500 * 57)  # a half-full leaf holds 57
    assert plain.expected_reads == pytest.approx(0.5)
    assert explain_pages(with_acks, 520 * 4096, 4000, has_acks=True).expected_reads == pytest.approx(0.5, rel=0.01)
    large = stat(3, 20, 600, 4000, 4000 + 500 * 57)
    assert explain_pages(large, 1120 * 4096, 4000, has_acks=True).expected_reads == pytest.approx(0.75, rel=0.01)


def test_it_needs_a_page_size_and_explains_the_largest_tree():
    assert explain_pages(read_mdb_stat(SAMPLES / "mdb_stat/plain-a.txt"), GIB, None) is None
    assert explain_pages(read_mdb_stat(SAMPLES / "mdb_stat/subdbs-a.txt"), GIB, None).database == "usertable"
