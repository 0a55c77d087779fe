import random

import pytest

from ycsb_testbed.model.limits import Limit
from ycsb_testbed.planning.capacity_search import MOST_THREADS, Search, StepOutcome


def searched(top, holds, fewest=10, spare_cpu=False):
    """On a fake system. `top` gives its speed for some threads, and `holds` judges a step."""
    outcomes = []
    while step := (search := Search(4, fewest, 1, outcomes)).next_step:
        assert len(outcomes) < 60
        rate = min(step.target_ops_s or 1e9, top(step.threads))
        misses = [] if not step.target_ops_s or holds(step) else ["too slow"]
        outcomes.append(StepOutcome(step=step, achieved_ops_s=rate, misses=misses, has_spare_cpu=spare_cpu))
    return search


def test_the_answer_is_within_five_percent_in_about_eight_steps():
    chance, counts = random.Random(1), []
    for _ in range(500):
        top = 10 ** chance.uniform(2.5, 6)
        truth = top * chance.uniform(0.2, 1.1)
        search = searched(lambda _, top=top: top, lambda step, truth=truth: step.target_ops_s <= truth)
        assert truth / 1.05 <= search.held_ops_s <= truth < search.missed_ops_s <= 1.05 * search.held_ops_s
        last = search.outcomes[-1].step
        assert search.ending == "found" and (last.target_ops_s, last.is_long) == (search.held_ops_s, True)
        counts.append(len(search.outcomes) - 1)
    assert max(counts) <= 10 and sum(counts) / len(counts) <= 8


def test_a_backlog_that_only_a_long_step_shows_lowers_the_answer():
    search = searched(lambda _: 10_000, lambda step: step.target_ops_s <= (5000 if step.is_long else 9000))
    assert 5000 / 1.05 <= search.held_ops_s <= 5000


def test_whatever_noise_does_the_search_ends_and_its_answer_held_for_long():
    chance = random.Random(2)
    for _ in range(500):
        search = searched(lambda _: 5000, lambda step: step.target_ops_s < 6000 and chance.random() < 0.6)
        confirmed = [each.step.target_ops_s for each in search.outcomes if each.held and each.step.is_long]
        assert search.ending == "none-holds" or search.held_ops_s in confirmed
        assert search.ending == "none-holds" or search.held_ops_s < search.missed_ops_s


def test_when_nothing_holds_it_goes_down_to_the_lowest_rate_that_has_enough_samples():
    search = searched(lambda _: 100_000, lambda step: False, fewest=16)
    assert (search.ending, search.held_ops_s, search.missed_ops_s) == ("none-holds", None, 16)
    assert len(search.outcomes) <= 7


def test_a_system_too_slow_for_the_percentile_gets_no_answer():
    search = searched(lambda _: 100, lambda step: True, fewest=125)
    assert (search.ending, len(search.outcomes)) == ("too-short", 1)


@pytest.mark.parametrize(("saturates_at", "threads"), [(1, 4), (16, 16), (40, 64), (10_000, MOST_THREADS)])
def test_threads_are_added_while_they_limit_the_rate(saturates_at, threads):
    def top(count):
        return 100 * min(count, saturates_at)

    search = searched(top, lambda step: step.target_ops_s <= top(step.threads), spare_cpu=True)
    assert search.outcomes[-1].step.threads == threads and search.held_ops_s >= top(threads) / 1.05
    assert search.lacks_threads == (threads == MOST_THREADS)


def test_a_broken_step_ends_the_search_without_an_answer():
    outcomes = searched(lambda _: 1000, lambda step: step.target_ops_s <= 900).outcomes[:3]
    step = Search(4, 10, 1, outcomes).next_step
    search = Search(4, 10, 1, [*outcomes, StepOutcome(step=step, achieved_ops_s=0, is_broken=True)])
    assert (search.ending, search.next_step) == ("failed", None)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("READ.p99=2ms", "READ.p99=2ms"),
        (" read.P99.90 <= 1500 us", "READ.p99.9=1.5ms"),
        ("update.p999=0.5s", "UPDATE.p99.9=500ms"),
        ("readmodifywrite.p100=2000ms", "READ-MODIFY-WRITE.max=2s"),
        ("Scan.max<80µs", "SCAN.max=80us"),
    ],
)
def test_limits_as_people_type_them(typed, meant):
    assert str(Limit.parse(typed)) == meant and Limit.parse(meant) == Limit.parse(typed)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("READ.p99=2", "us, ms or s"),
        ("READ.p99=1,5ms", "not a limit"),
        ("RAED.p99=2ms", "Did you mean READ"),
        ("READ.p101=2ms", "at most 100"),
        ("READ.p99=0ms", "under 1us"),
    ],
)
def test_a_bad_limit_is_explained(typed, cause):
    with pytest.raises(ValueError, match=cause):
        Limit.parse(typed)
