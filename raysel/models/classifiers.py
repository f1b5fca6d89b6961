"""Classifiers for two classes. All weigh the classes equally at decision 0."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.kernels import linear
from raysel.models.learner import Fit, Learner
from raysel.models.predictors import (
    Densities,
    Gaussians,
    KernelMachine,
    Linear,
    Network,
    Predictor,
    Trees,
    kernel_matrix,
)
from raysel.models.svm import Svm, Weights, balanced_weights
from raysel.models.training import TrainingSet, drawn_rows
from raysel.outcomes.classes.outcome import TwoClasses
from raysel.resampling.patients import Patients

MOST_PAIRED_ROWS = 5000  # for classifiers that compare all pairs of rows; more are sampled


class Labelled(NamedTuple):
    Z: Floats  # standardised
    y: Ints
    groups: Ints
    seed: int

    def bounded(self) -> Labelled:
        rows = drawn_rows(self.y, MOST_PAIRED_ROWS, self.seed)
        return Labelled(self.Z[rows], self.y[rows], self.groups[rows], self.seed)


@dataclass(frozen=True)
class Classifier(Learner):
    function: Callable[[Labelled], Predictor]

    outcomes = ("classes",)

    def fit(self, training: TrainingSet, columns: Ints) -> Fit:
        Z = np.hstack([training.Z.take(columns, axis=1), training.rows.clinical])
        return Fit(self.function(Labelled(Z, training.y, training.groups, training.seed)))


def logistic(data: Labelled, C: float = 1.0) -> Predictor:
    """logistic regression"""
    return Linear(*linear.logistic(data.Z, data.y.astype(float), balanced_weights(data.y), 1 / C))


def svm(data: Labelled, C: float = 1.0, gamma: float | None = None) -> Predictor:
    """an SVM with a Gaussian kernel"""
    return multikernel(data, (0, 0, 1), C, gamma)


def multikernel(
    data: Labelled, weights: Weights = (1, 1, 1), C: float = 1.0, gamma: float | None = None
) -> Predictor:
    """an SVM with a mix of linear, cubic and Gaussian kernels"""
    from raysel.kernels.svm import TOLERANCE, solve

    data = data.bounded()
    settings, state = Svm(weights, gamma, C), np.empty((4, len(data.y)))
    mix = settings.mix()
    intercept = solve(kernel_matrix(data.Z, data.Z, mix), settings.costs(data.y), TOLERANCE, state)
    used = state[2] != 0
    return KernelMachine(data.Z[used], state[2, used], intercept, mix)


def svm_grid(data: Labelled) -> Predictor:
    """a Gaussian SVM, with C and gamma from a five-fold grid search"""
    from raysel.models.subsets import Scoring, SubsetScorer

    data = data.bounded()
    p, outcome = data.Z.shape[1], TwoClasses(data.y, np.zeros_like(data.y))

    def score(point: tuple[float, float]) -> float:
        scoring = Scoring(svm=Svm(C=point[0], gamma=point[1]))
        scorer = SubsetScorer(data.Z, outcome, data.groups, scoring, data.seed)
        return float(scorer([tuple(range(p))])[0])

    return svm(data, *max(product((0.1, 1, 10, 100), (0.1 / p, 1 / p, 10 / p)), key=score))


def tree(data: Labelled, max_depth: int | None = 4, min_samples_leaf: int = 5) -> Predictor:
    """a decision tree (CART)"""
    from sklearn.tree import DecisionTreeClassifier

    model = DecisionTreeClassifier(
        max_depth=max_depth, min_samples_leaf=min_samples_leaf, random_state=data.seed
    )
    return _trees([model.fit(data.Z, data.y, sample_weight=balanced_weights(data.y))])


def tree_grid(data: Labelled) -> Predictor:
    """a decision tree, with depth and leaf size from a five-fold grid search"""
    from raysel.kernels.concordance import auc

    Z, y, groups, seed = data
    patients = Patients(y, groups)
    patients.need_two_of_each_class()
    fold_of = patients.folds(5, np.random.default_rng(seed))
    tests = [fold_of == number for number in range(fold_of.max() + 1)]

    def score(point: tuple[int, int]) -> float:
        fits = (tree(Labelled(Z[~t], y[~t], groups[~t], seed), *point) for t in tests)
        return sum(auc(fit.decide(Z[t]), y[t]) for fit, t in zip(fits, tests, strict=True))

    return tree(data, *max(product((2, 3, 5), (10, 3)), key=score))


def forest(data: Labelled, n_estimators: int = 100) -> Predictor:
    """a random forest"""
    from sklearn.ensemble import RandomForestClassifier

    model = RandomForestClassifier(n_estimators, class_weight="balanced", random_state=data.seed)
    return _trees(model.fit(data.Z, data.y).estimators_)


def naive_bayes(data: Labelled) -> Predictor:
    """Gaussian naive Bayes"""
    classes = [data.Z[data.y == label] for label in (0, 1)]
    means, variances = zip(*[(Z.mean(axis=0), Z.var(axis=0) + 1e-9) for Z in classes], strict=True)
    return Gaussians(np.array(means), np.array(variances))


def network(data: Labelled, hidden: int = 16, alpha: float = 1.0) -> Predictor:
    """a back-propagation network with one hidden layer"""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    model = MLPClassifier((hidden,), solver="lbfgs", alpha=alpha, random_state=data.seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(data.Z, data.y, sample_weight=balanced_weights(data.y))
    (first, second), (biases, last) = model.coefs_, model.intercepts_
    return Network(first, biases, second[:, 0], float(last[0]))


def pnn(data: Labelled, width: float = 0.5) -> Predictor:
    """a probabilistic neural network"""
    data = data.bounded()
    spread = width * data.Z.shape[1] ** 0.5
    return Densities(data.Z[data.y == 0], data.Z[data.y == 1], spread)


CLASSIFIERS: dict[str, Callable[..., Predictor]] = {
    fit.__name__: fit
    for fit in (
        *(logistic, svm, multikernel, tree),
        *(svm_grid, tree_grid, forest, naive_bayes, network, pnn),
    )
}


def _trees(models: list[Any]) -> Trees:
    roots = np.cumsum([0] + [model.tree_.node_count for model in models[:-1]])
    pieces = []
    for root, model in zip(roots, models, strict=True):
        grown = model.tree_
        leaf, nodes = grown.children_left < 0, np.arange(grown.node_count)
        children = [
            root + np.where(leaf, nodes, c) for c in (grown.children_left, grown.children_right)
        ]
        pieces.append([*children, grown.feature * ~leaf, grown.threshold, grown.value[:, 0, 1]])
    return Trees(roots, *map(np.concatenate, zip(*pieces, strict=True)))
