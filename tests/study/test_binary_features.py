"""Few values make exact ties and zero slopes, which rounding must not decide."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import raysel

y = np.arange(30) % 2


def mutations(seed):
    return (np.random.default_rng(seed).random((30, 8)) < 0.15) * 1.0


def trials(X):
    return raysel.compare(X, y, methods="f_score", n_features=7, trials=10, backend="serial").trials


def test_tied_patients_count_as_half_a_pair():
    for seed in range(8):
        for trial in trials(mutations(seed)).itertuples():
            expected = roc_auc_score(y[trial.test_rows], np.round(trial.test_scores, 10))
            assert trial.auc == pytest.approx(expected)


def test_predictions_do_not_depend_on_the_coding():
    for seed in range(8):
        plain, recoded = (trials(X) for X in (mutations(seed), mutations(seed) * 3.7 + 1))
        assert np.stack(plain.test_scores) == pytest.approx(np.stack(recoded.test_scores), abs=1e-8)
