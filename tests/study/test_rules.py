"""Who wins, and what is taken off for having won."""

import numpy as np
import pytest

import raysel
from raysel.metrics.optimism import performance_optimism, stability_optimism
from raysel.study.trials.rules import RULES, Contest
from tests.tables import cohort


def winner(
    performance, stability, sizes=None, family=None, leads=(), redundant=(), rule="evidence"
):
    count = len(performance)
    places = np.arange(count)
    contest = Contest(
        chance=0.5,
        feature_cost=0.0045,
        size=np.array(sizes or [10] * count),
        row=places,
        family=np.array(family or places),
        leads=np.isin(places, leads),
        redundant=np.isin(places, redundant),
        errors=0.02 * (1 - np.eye(count)),
    )
    return RULES[rule].choose(contest, np.array([performance]), np.array([stability])).item()


def test_the_lead_is_left_only_on_evidence():
    assert winner([0.80, 0.83], [0.3, 0.9], leads=[0]) == 0
    assert winner([0.80, 0.86], [0.9, 0.3], leads=[0]) == 1
    assert winner([0.80, 0.86], [0.9, 0.3], leads=[0], redundant=[1]) == 0


def test_stability_decides_only_between_the_accurate():
    figures = [0.88, 0.875, 0.73], [0.3, 0.5, 0.95]
    assert winner(*figures) == 1
    assert winner(*figures, rule="product") == 2


def test_a_feature_must_pay_for_its_place():
    sizes = {"sizes": [3, 10, 20], "family": [0, 0, 0]}
    assert winner([0.90, 0.905, 0.91], [0.5] * 3, **sizes) == 1
    assert winner([0.80, 0.81, 0.87], [0.5] * 3, **sizes) == 2
    assert winner([0.90, 0.87, 0.87], [0.5] * 3, sizes=[1, 5, 10], family=[0, 0, 0]) == 0
    assert winner([0.80, 0.90, 0.91], [0.5] * 3, **sizes) == 1


@pytest.mark.parametrize("gap", [0, 0.1])
def test_the_luck_of_winning_is_what_fresh_patients_would_take_back(gap):
    """Each method's score is a mean over patients, so the truth is known."""
    random, truths = np.random.default_rng(0), np.append(0.5 + gap, np.full(29, 0.5))
    raw, corrected = [], []
    for _ in range(150):
        scores = truths[:, None] + random.normal(0, 0.3, size=(30, 80))
        means = scores.mean(axis=1)
        influences = (scores - means[:, None]) / 80
        luck = performance_optimism(means, influences, lambda draws: draws.argmax(axis=1), random)
        raw.append(means.max() - truths[means.argmax()])
        corrected.append(raw[-1] - luck)
    assert np.mean(raw) > (0.06 if gap == 0 else 0.005)
    assert -0.03 < np.mean(corrected) < 0.01


def test_the_luck_of_the_most_stable_of_equals():
    luck = stability_optimism(
        np.full(10, 0.5), np.full(10, 0.02), lambda d: d.argmax(axis=1), np.random.default_rng(0)
    )
    assert luck == pytest.approx(1.539 * 0.02, rel=0.1)  # the expected largest of ten normals


def test_more_methods_and_sizes_leave_the_answer_alone():
    table, outcome = cohort("classes", 150)
    settings = {"trials": 20, "backend": "serial"} | outcome
    plain = raysel.compare(table, **settings)
    more = raysel.compare(
        table, methods="grid,stable_signature,mrmr,jmi", n_features="3,5,10", **settings
    )
    assert (plain.best, more.best) == ("stable_signature", "stable_signature@3")
    assert set(plain.features) == set(more.features) == set(plain.confirmed) == {"f0", "f1", "f2"}


def test_the_papers_rule_and_its_pick():
    table, outcome = cohort("classes", effect=0.6)
    ours, papers = (
        raysel.compare(table, rule=rule, trials=10, backend="serial", **outcome)
        for rule in ("evidence", "product")
    )
    ranking = papers.summary.query("status == 'ok'")
    assert ranking["score"].is_monotonic_decreasing
    assert ours.paper_pick == papers.best == ranking["method"].iloc[0]
