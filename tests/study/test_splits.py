from dataclasses import replace

import numpy as np
import pytest

from raysel.outcomes.targets import outcome_of_target
from raysel.resampling.splits import Splitter
from tests.tables import KINDS, with_outcome


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("resampling", ["split", "bootstrap"])
def test_splits_and_shuffles_of_awkward_cohorts(seed, resampling):
    random = np.random.default_rng(seed)
    groups = np.arange(12).repeat(random.integers(1, 4, 12))
    y = (groups < 4).astype(np.int64)
    if seed % 2:  # some positive patients have negative rows too
        y[np.append(False, np.diff(groups) == 0) & (random.random(len(y)) < 0.5)] = 0
    real = Splitter(outcome_of_target(y), groups, seed, resampling, random.choice([0.1, 0.7, 0.9]))
    shuffled = real.shuffled(1)
    assert [*map(len, shuffled.patients.strata)] == [*map(len, real.patients.strata)]
    for splitter in (real, shuffled):
        for trial in range(10):
            train, test, _ = splitter.trial(trial)
            assert not set(groups[train]) & set(groups[test])
            assert set(train) | set(test) == set(range(len(y)))
            assert set(splitter.outcome.y[train]) == set(splitter.outcome.y[test]) == {0, 1}


def test_one_mixed_patient_does_not_stop_patients_of_different_sizes_from_exchanging():
    groups = np.arange(40).repeat(np.arange(40) + 5)
    y = groups % 2
    y[0] = 1
    real = Splitter(outcome_of_target(y), groups, 0, "split", 0.7)
    kept = [(real.shuffled(number).outcome.y == y).mean() for number in range(1, 40)]
    assert np.mean(kept) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("kind", KINDS)
def test_shuffles_and_splits_stay_within_sites(kind):
    _, outcome = with_outcome(kind, 90)
    outcome = replace(outcome, sites=np.arange(90) // 30)
    real = Splitter(outcome, np.arange(90), 0)
    shuffled = real.shuffled(1).outcome
    assert not np.array_equal(shuffled.y, outcome.y)
    for site in range(3):
        pairs = [
            sorted(zip(o.y[o.sites == site], o.labels[o.sites == site], strict=True))
            for o in (outcome, shuffled)
        ]
        assert pairs[0] == pairs[1]
        assert np.count_nonzero(outcome.sites[real.trial(0).test] == site) == pytest.approx(
            9, abs=1
        )


def test_each_repeat_of_k_folds_tests_every_patient_once():
    groups = np.arange(30).repeat(2)
    splitter = Splitter(outcome_of_target(groups % 2), groups, 0, "kfold", folds=3)
    tests = [splitter.trial(number).test for number in range(6)]
    assert sorted(np.concatenate(tests[:3])) == sorted(np.concatenate(tests[3:])) == [*range(60)]
    assert not np.array_equal(tests[0], tests[3])
    assert all(
        set(np.bincount(groups[rows])) <= {0, 2} and (groups[rows] % 2).sum() == 10
        for rows in tests
    )
