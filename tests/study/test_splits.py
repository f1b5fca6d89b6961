import numpy as np
import pytest

from raysel.study.splits import Splitter


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("resampling", ["split", "bootstrap"])
def test_splits_and_shuffles_of_awkward_cohorts(seed, resampling):
    random = np.random.default_rng(seed)
    groups = np.arange(12).repeat(random.integers(1, 4, 12))
    y = (groups < 4).astype(np.int64)
    if seed % 2:  # some positive patients have negative rows too
        y[np.append(False, np.diff(groups) == 0) & (random.random(len(y)) < 0.5)] = 0
    real = Splitter(y, groups, seed, resampling, random.choice([0.1, 0.7, 0.9]))
    shuffled = real.shuffled(1)
    assert [*map(len, shuffled.patients.strata)] == [*map(len, real.patients.strata)]
    for splitter in (real, shuffled):
        for trial in range(10):
            train, test, _ = splitter.trial(trial)
            assert not set(groups[train]) & set(groups[test])
            assert set(train) | set(test) == set(range(len(y)))
            assert set(splitter.y[train]) == set(splitter.y[test]) == {0, 1}


def test_one_mixed_patient_does_not_stop_patients_of_different_sizes_from_exchanging():
    groups = np.arange(40).repeat(np.arange(40) + 5)
    y = groups % 2
    y[0] = 1
    real = Splitter(y, groups, 0, "split", 0.7)
    kept = [(real.shuffled(number).y == y).mean() for number in range(1, 40)]
    assert np.mean(kept) == pytest.approx(0.5, abs=0.05)
