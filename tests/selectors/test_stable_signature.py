import numpy as np
from sklearn.datasets import load_diabetes

import raysel
from raysel.selectors import Lasso, StableSignature
from tests.tables import planted


def blocks(seed, n=150, correlation=0.93):
    """Twenty blocks of eight near-copies, in shuffled order. Blocks 0 to 3 carry the signal."""
    random = np.random.default_rng(seed)
    block, hidden = random.permutation(np.arange(160) // 8), random.normal(size=(n, 20))
    X = correlation**0.5 * hidden[:, block] + (1 - correlation) ** 0.5 * random.normal(
        size=(n, 160)
    )
    return X, (hidden[:, :4].sum(axis=1) + random.logistic(size=n) > 0).astype(int), block


def test_it_finds_planted_features_among_correlated_ones():
    found = [set(StableSignature(3).fit(*planted(120, 70, seed)).order_[:3]) for seed in range(10)]
    assert sum(len(chosen & {0, 1, 2}) for chosen in found) >= 28


def test_a_wild_value_does_not_move_its_choice():
    X, y, _ = blocks(0)
    wild = X.copy()
    wild[X.argmax(axis=0), range(X.shape[1])] *= 3
    tame, stretched = (StableSignature(4).fit(table, y).get_support() for table in (X, wild))
    assert (tame == stretched).all()


def test_a_smaller_signature_is_the_start_of_a_larger_one():
    X, y, _ = blocks(1)
    assert (
        StableSignature(3).fit(X, y).order_[:3].tolist()
        == StableSignature(12).fit(X, y).order_[:3].tolist()
    )


def test_of_exact_copies_it_takes_the_first():
    X, y = planted(120, 30)
    assert StableSignature(3).fit(np.hstack([X, X[:, :3]]), y).order_[:3].max() < 30


def test_it_recovers_planted_blocks_as_often_as_lasso():
    def recovered(selector):
        tables = map(blocks, range(20))
        return sum(len({*b[selector.fit(X, y).get_support()]} & {0, 1, 2, 3}) for X, y, b in tables)

    assert recovered(StableSignature(4)) >= recovered(Lasso(4)) > 40


def test_its_stability_comes_from_the_labels():
    X, y, _ = blocks(0, correlation=0.97)
    result = raysel.compare(X, y, methods="stable_signature,lasso", n_features=4, backend="serial")
    assert result.best == "stable_signature"
    assert result.stability.value > 1.25 * result.row("lasso")["stability"]
    random = np.random.default_rng(0)
    choices = [StableSignature(4).fit(X, random.permutation(y)).get_support() for _ in range(30)]
    assert raysel.stability(choices).value < 0.2


def test_it_takes_near_copies_only_when_nothing_else_is_left():
    X, y, block = blocks(0, correlation=0.97)
    assert len(set(block[StableSignature(20).fit(X, y).get_support()])) == 20
    assert StableSignature(25).fit(X, y).get_support().sum() == 25


def test_a_collinear_pair_does_not_lead_a_narrow_table():
    # Least squares gives s1 the largest weight, though it is weak alone and mostly repeats s2.
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    assert set(StableSignature(2).fit(X, y + 0.5).get_feature_names_out()) == {"bmi", "s5"}
