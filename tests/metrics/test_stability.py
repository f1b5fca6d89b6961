import numpy as np
import pytest
from scipy.stats import norm

import raysel
from raysel.metrics.stability import correlation_aware_stability
from tests.tables import standardised

ROWS = ["11100000", "11010000", "11100000", "10101000", "11000000", "01110001"]
EXAMPLE = np.array([[bit == "1" for bit in row] for row in ROWS])


def test_the_authors_example():
    found = raysel.stability(EXAMPLE)
    assert (found.value, found.low, found.high) == pytest.approx((0.36, 0.1094043767, 0.6105956233))
    assert raysel.stability(EXAMPLE[:, EXAMPLE.any(axis=0)], 8).low == pytest.approx(found.low)


def test_the_ends_of_the_scale():
    assert raysel.stability([[1, 0, 0]] * 4).value == 1
    assert np.isnan(raysel.stability(np.ones((3, 4))).value)
    assert abs(raysel.stability(np.random.default_rng(0).random((300, 50)) < 0.2).value) < 0.01
    with pytest.raises(ValueError, match="true-or-false"):
        raysel.stability([[0, 2], [1, 0]])


def test_the_test_between_two_methods():
    steady, example = raysel.stability([[1, 0, 0]] * 4), raysel.stability(EXAMPLE)
    assert raysel.stability_test(steady, example) == pytest.approx(
        2 * norm.sf(0.64 / 0.0163474787**0.5)
    )
    assert raysel.stability_test(steady, steady) == 1


def test_correlation_aware_stability_follows_its_formula():
    ranks = standardised(np.random.default_rng(0).normal(size=(200, 8)))
    assert correlation_aware_stability(1.0 * EXAMPLE, ranks, 8) == pytest.approx(0.36)
    ranks[:, 3] = -ranks[:, 2]
    copies, chosen = np.abs(np.corrcoef(ranks.T)) > 0.9, 1.0 * EXAMPLE
    chance = np.mean([z @ copies @ z for z in chosen]) - 3 * 3 / 7
    expected = 1 - np.trace(copies @ np.cov(chosen.T)) / chance
    assert correlation_aware_stability(chosen, ranks, 7) == pytest.approx(expected)


def test_choosing_whole_blocks_at_random_scores_zero():
    random = np.random.default_rng(0)
    ranks = standardised(random.normal(size=(200, 10))).repeat(5, axis=1)
    chosen = np.eye(10)[random.integers(10, size=500)].repeat(5, axis=1)
    assert correlation_aware_stability(chosen, ranks, 10) == pytest.approx(0, abs=0.01)
