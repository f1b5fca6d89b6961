"""Fitted models as plain numbers, which JSON can hold and which run no stored code.

Each turns standardised rows into decisions. For two classes, above 0 is the positive one.
"""

import pickle
from base64 import b64decode
from dataclasses import dataclass
from typing import Any

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.errors import InputError


@dataclass(frozen=True)
class Linear:
    coefficients: Floats  # with a column a class, if there are several
    intercept: Any

    @classmethod
    def of(cls, coefficients: Floats, intercepts: Floats) -> Linear:
        if len(intercepts) == 1:
            return cls(coefficients[:, 0], float(intercepts[0]))
        return cls(coefficients, intercepts)

    def decide(self, Z: Floats) -> Floats:
        return np.asarray(Z @ self.coefficients + self.intercept)


@dataclass(frozen=True)
class Polynomial:
    coefficients: Floats
    intercept: Any
    pairs: Ints  # the two columns of each product
    pair_coefficients: Floats

    def decide(self, Z: Floats) -> Floats:
        products = Z[:, self.pairs[:, 0]] * Z[:, self.pairs[:, 1]]
        return np.asarray(
            Z @ self.coefficients + products @ self.pair_coefficients + self.intercept
        )


@dataclass(frozen=True)
class GaussianSum:
    """Bumps about training rows in the features, and a linear model of the clinical variables."""

    centres: Any
    coefficients: Floats
    clinical_coefficients: Floats
    intercepts: Floats

    def decide(self, Z: Floats) -> Floats:
        features, clinical = np.hsplit(Z, [self.centres.shape[1]])
        weights = self.clinical_coefficients.reshape(-1, len(self.intercepts))
        bumps = gaussian_kernel(features, self.centres) @ self.coefficients
        return np.asarray(bumps + clinical @ weights + self.intercepts)


@dataclass(frozen=True)
class KernelMachine:
    support: Floats
    coefficients: Floats
    intercept: float
    mix: Floats

    def decide(self, Z: Floats) -> Floats:
        return np.asarray(
            kernel_matrix(Z, self.support, self.mix) @ self.coefficients + self.intercept
        )


@dataclass(frozen=True)
class Trees:
    """The nodes of all trees, end to end. A leaf is its own left and right child."""

    roots: Ints
    left: Ints  # taken when the feature is at most the threshold
    right: Ints
    feature: Ints
    threshold: Floats
    positive_share: Floats

    def decide(self, Z: Floats) -> Floats:
        nodes, rows = np.tile(self.roots, (len(Z), 1)), np.arange(len(Z))[:, None]
        single = Z.astype(np.float32)  # as the trees were grown
        for _ in self.left:
            if (self.left[nodes] == nodes).all():
                break
            low = single[rows, self.feature[nodes]] <= self.threshold[nodes]
            nodes = np.where(low, self.left[nodes], self.right[nodes])
        return np.asarray(self.positive_share[nodes].mean(axis=1) - 0.5, dtype=np.float64)


@dataclass(frozen=True)
class Gaussians:
    means: Floats  # a row a class
    variances: Floats

    def decide(self, Z: Floats) -> Floats:
        misfit = ((Z[:, None] - self.means) ** 2 / self.variances + np.log(self.variances)).sum(2)
        return np.asarray((misfit[:, 0] - misfit[:, 1]) / 2)


@dataclass(frozen=True)
class Network:
    hidden: Floats
    hidden_intercepts: Floats
    output: Floats
    intercept: float

    def decide(self, Z: Floats) -> Floats:
        return (
            np.maximum(Z @ self.hidden + self.hidden_intercepts, 0) @ self.output + self.intercept
        )


@dataclass(frozen=True)
class Densities:
    """The log ratio of the classes' kernel density estimates."""

    negatives: Floats
    positives: Floats
    width: float

    def decide(self, Z: Floats) -> Floats:
        def log_density(points: Floats) -> Floats:
            closeness = (Z @ points.T - (points**2).sum(axis=1) / 2) / self.width**2
            return np.asarray(np.logaddexp.reduce(closeness, axis=1) - np.log(len(points)))

        return log_density(self.positives) - log_density(self.negatives)


@dataclass(frozen=True)
class Pickled:
    """A user's own estimator. Opening a pickle runs its code, so that waits until it is trusted."""

    pickle: str  # in base 64
    width: int

    def trusted(self) -> Pickled:
        return TrustedPickle(self.pickle, self.width)

    def decide(self, Z: Floats) -> Floats:
        raise InputError(
            "This model holds a user's own classifier as a pickle, which runs code when opened. If "
            "you trust its source, pass --trust, or trust=True to raysel.load."
        )


class TrustedPickle(Pickled):
    def decide(self, Z: Floats) -> Floats:
        return decisions_of(pickle.loads(b64decode(self.pickle)), Z, self.width)


def decisions_of(model: Any, X: Floats, width: int) -> Floats:
    """A fitted scikit-learn estimator's output, as rows x the outcome's width."""
    if hasattr(model, "decision_function"):
        values = model.decision_function(X)
    elif not hasattr(model, "predict_proba"):
        values = model.predict(X) if width == 1 else np.eye(width)[model.predict(X)]
    elif width == 1:
        values = model.predict_proba(X)[:, 1] - 0.5
    else:
        values = np.log(model.predict_proba(X) + 0.01)
    return np.array(values, dtype=np.float64).reshape(len(X), -1)


Predictor = (
    Linear
    | Polynomial
    | GaussianSum
    | KernelMachine
    | Trees
    | Gaussians
    | Network
    | Densities
    | Pickled
)
PREDICTORS: dict[str, type[Predictor]] = {
    "linear": Linear,
    "polynomial": Polynomial,
    "gaussian_sum": GaussianSum,
    "kernel_machine": KernelMachine,
    "trees": Trees,
    "gaussians": Gaussians,
    "network": Network,
    "densities": Densities,
    "pickled": Pickled,
}


def kernel_matrix(A: Floats, B: Floats, mix: Floats) -> Any:
    from raysel.kernels.svm import gram

    out = np.empty((len(A), len(B)), dtype=np.float32)
    gram(A.T.astype(np.float32, order="C"), B.T.astype(np.float32, order="C"), mix, out)
    return out


def gaussian_kernel(A: Any, B: Any) -> Floats:
    """exp(-mean squared difference / 2) between rows. Single precision halves the time."""
    A, B = (np.asarray(points, dtype=np.float32) for points in (A, B))
    exponents = (A @ B.T).astype(np.float64)
    halves = np.einsum("ij,ij->i", A, A) / 2
    exponents -= halves[:, None]
    exponents -= halves if B is A else np.einsum("ij,ij->i", B, B) / 2
    exponents /= A.shape[1]
    return np.asarray(np.exp(exponents, out=exponents))
