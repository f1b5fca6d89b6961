"""What holds for every kind of outcome, and each one's metric."""

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import mannwhitneyu, norm
from sklearn.metrics import balanced_accuracy_score, mean_absolute_error, r2_score, roc_auc_score

from raysel.metrics.auc import delong
from tests.tables import KINDS, standardised, with_outcome


def decisions_for(X, outcome):
    noise = np.random.default_rng(0).normal(size=(len(X), outcome.width))
    return standardised(outcome.residuals) + noise


@pytest.mark.parametrize("kind", KINDS)
def test_influences_are_what_leaving_a_row_out_changes(kind):
    X, outcome = with_outcome(kind, 300)
    decisions, rows = decisions_for(X, outcome), np.arange(300)
    [value], [influences] = outcome.scores(decisions[None])
    kept = [np.delete(rows, row) for row in rows]
    changes = value - np.array([outcome.take(k).scores(decisions[None, k])[0][0] for k in kept])
    assert influences.sum() == pytest.approx(0, abs=1e-12)
    assert influences == pytest.approx(changes, rel=0.1, abs=0.1 * changes.std())


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_that_knows_nothing_scores_chance(kind):
    _, outcome = with_outcome(kind)
    train, test = np.arange(80), np.arange(80, 120)
    nothing = np.zeros((1, 120, outcome.width))
    nothing += outcome.take(train).intercepts(nothing[:, train])
    assert outcome.held_out(train, test).scores(nothing[:, test])[0] == pytest.approx(
        outcome.chance
    )


def test_two_classes():
    X, outcome = with_outcome("classes")
    scores, rows = X[:, 0].round(), np.arange(120)
    [value], [influences] = outcome.scores(scores[None, :, None])
    assert value == pytest.approx(roc_auc_score(outcome.y, scores))
    margin = delong(scores, outcome.y, rows).high - value
    assert 1.96 * np.sqrt(influences @ influences) == pytest.approx(margin, rel=0.02)
    test = mannwhitneyu(*(X[outcome.y == c, 0] for c in (1, 0)), use_continuity=False)
    z = outcome.evidence(outcome.scores(X[None, :, :1])[0], rows)
    assert 2 * norm.sf(z) == pytest.approx(test.pvalue)


def test_several_classes():
    X, outcome = with_outcome("multiclass")
    decisions = decisions_for(X, outcome)
    expected = roc_auc_score(outcome.y, softmax(decisions, axis=1), multi_class="ovr")
    assert outcome.scores(decisions[None])[0] == pytest.approx(expected)
    balanced = balanced_accuracy_score(outcome.y, decisions.argmax(axis=1))
    assert outcome.details(decisions[None])["balanced_accuracy"] == pytest.approx(balanced)


def test_continuous():
    X, outcome = with_outcome("continuous")
    decisions = decisions_for(X, outcome)
    assert outcome.scores(decisions[None])[0] == pytest.approx(r2_score(outcome.y, decisions))
    details = outcome.details(decisions[None])
    assert details["mae"] == pytest.approx(mean_absolute_error(outcome.y, decisions))
    assert details["correlation"] == pytest.approx(np.corrcoef(outcome.y, decisions[:, 0])[0, 1])
