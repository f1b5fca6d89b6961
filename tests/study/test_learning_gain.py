"""What raises the upper end of the interval to expect."""

import numpy as np
import pytest

from raysel.study.correction.headline import learning_gain


def test_the_learning_gain_is_what_least_squares_gains_on_new_patients():
    random, weights = np.random.default_rng(0), np.full(8, 0.35)
    total = weights @ weights + 1
    estimated, real = [], []
    for _ in range(400):
        X = random.normal(size=(200, 8))
        y = X @ weights + random.normal(size=200)
        in_a_trial, on_all = (np.linalg.lstsq(X[:rows], y[:rows])[0] for rows in (140, 200))
        # For independent standard features, R² on new patients follows from the weights' error.
        held_out, final = (
            1 - (1 + np.square(fit - weights).sum()) / total for fit in (in_a_trial, on_all)
        )
        fitted = 1 - np.mean((y - X @ on_all) ** 2) / total
        estimated.append((fitted, held_out))
        real.append(final - held_out)
    gain = learning_gain(*np.mean(estimated, axis=0), test_ratio=60 / 140)
    assert gain == pytest.approx(np.mean(real), rel=0.15)
    assert learning_gain(0.7, 0.75, 60 / 140) == 0
