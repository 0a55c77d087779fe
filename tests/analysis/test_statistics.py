import numpy as np
import pytest
from scipy import stats

from ycsb_testbed.analysis.figures.sequential import critical_t
from ycsb_testbed.analysis.figures.statistics import Samples, supported


def ratio_of(a, b):
    return Samples(a, b).ratio(comparisons=1)


@pytest.mark.parametrize(
    ("repeats", "spreads"),
    [((2, 2), (0.1, 0.1)), ((3, 3), (0.1, 0.1)), ((3, 3), (0.03, 0.2)), ((5, 3), (0.2, 0.1)), ((10, 10), (0.3, 0.3))],
)
def test_the_interval_covers_the_true_ratio(repeats, spreads):
    rng = np.random.default_rng(1)
    a, b = (rng.lognormal(-(s**2) / 2, s, (2000, n)) for n, s in zip(repeats, spreads, strict=True))
    intervals = [ratio_of(*pair).interval for pair in zip((2 * a).tolist(), b.tolist(), strict=True)]
    assert 0.93 <= np.mean([low <= 2 <= high for low, high in intervals]) <= 0.985


def test_a_difference_is_clear_only_when_the_interval_excludes_one():
    assert ratio_of([200, 210, 190], [100, 105, 95]).clear is True
    assert ratio_of([100, 120, 90], [100, 105, 95]).clear is False
    assert ratio_of([5, 5], [5, 5]).clear is False


def test_swapping_the_sides_gives_the_reciprocal():
    a, b = [3, 4, 6], [1, 2]
    assert ratio_of(a, b).interval == pytest.approx([1 / bound for bound in reversed(ratio_of(b, a).interval)])


def test_a_single_repeat_has_no_interval():
    ratio = ratio_of([6], [2, 4])
    assert (ratio.value, ratio.interval, ratio.clear) == (2, None, None)


@pytest.mark.parametrize(("a", "b"), [([], [1]), ([1], [0, 0]), ([float("nan")], [1])])
def test_no_ratio_is_made_up(a, b):
    assert ratio_of(a, b) is None


@pytest.mark.parametrize(("count", "error"), [(3, 0.05), (10, 0.05), (100, 0.05), (30, 0.05 / 21)])
def test_the_boundary_is_where_the_likelihood_ratio_of_t_reaches_one_over_the_error(count, error):
    """Under a normal prior on the effect, t is Student's on a wider scale."""
    t, scales = critical_t(count, error), np.sqrt(1 + count * np.array([0.15, 4, 400]))
    mixed = np.dot([0.85, 0.1, 0.05], stats.t.pdf(t, count - 1, scale=scales))
    assert mixed / stats.t.pdf(t, count - 1) == pytest.approx(1 / error)


def test_rounds_with_a_zero_have_no_interval_and_no_clear_difference():
    ratio = Samples([0, *[9] * 20], [1] * 21, is_paired=True).ratio(1)
    assert (ratio.value, ratio.interval, ratio.clear) == (pytest.approx(180 / 21), None, False)


@pytest.mark.parametrize(("percentile", "least"), [(50, 2), (95, 20), (99, 100), (99.9, 1000), (99.99, 10_000)])
def test_a_percentile_needs_a_sample_beyond_it(percentile, least):
    assert supported(percentile, least)
    assert not supported(percentile, least - 1)
