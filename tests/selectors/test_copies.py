"""One measurement, stored twice in different units, must not cost a signature a place."""

import numpy as np
from sksurv.util import Surv

from raysel import selectors


def tables():
    """Each alone, and with its five true features stored again."""
    for seed in range(10):
        random = np.random.default_rng(seed)
        X = random.normal(size=(80, 200))
        y = X[:, :5] @ [1, 0.9, 0.8, 0.7, 0.6] + random.normal(size=80)
        yield X, np.hstack([X, X[:, :5] * -2.54]), y


def chosen(selector, X, y):
    return sorted(selector.fit(X, y).get_support(indices=True) % 200)


def test_a_continuous_signature_keeps_its_true_features():
    for X, doubled, y in tables():
        alone, beside = (chosen(selectors.StableSignature(5), own, y) for own in (X, doubled))
        assert set(alone) & set(range(5)) <= set(beside)


def test_the_cox_lasso_chooses_as_without_copies():
    for X, doubled, y in tables():
        y = Surv.from_arrays(np.arange(80) % 4 > 0, np.exp(-y))
        assert chosen(selectors.Lasso(5), X, y) == chosen(selectors.Lasso(5), doubled, y)


def test_lasso_cv_keeps_one_of_two_copies():
    for _, doubled, y in tables():
        kept = chosen(selectors.LassoCV(), doubled, y)
        assert 0 in kept and len(set(kept)) == len(kept)
