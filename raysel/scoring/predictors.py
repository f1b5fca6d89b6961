"""Fitted classifiers as plain numbers, which JSON can hold and which run no stored code.

Each turns standardised rows into decisions: above 0 is the positive class.
"""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from raysel.arrays import Floats, Ints


@dataclass(frozen=True)
class Linear:
    coefficients: Floats
    intercept: float

    def decide(self, Z: Floats) -> Floats:
        return Z @ self.coefficients + self.intercept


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


Predictor = Linear | KernelMachine | Trees | Gaussians | Network | Densities
KINDS: dict[str, type[Predictor]] = {
    "linear": Linear,
    "kernel_machine": KernelMachine,
    "trees": Trees,
    "gaussians": Gaussians,
    "network": Network,
    "densities": Densities,
}


def kernel_matrix(A: Floats, B: Floats, mix: Floats) -> Any:
    from raysel.kernels.svm import gram

    out = np.empty((len(A), len(B)), dtype=np.float32)
    gram(A.T.astype(np.float32, order="C"), B.T.astype(np.float32, order="C"), mix, out)
    return out


def to_plain(predictor: Predictor) -> dict[str, Any]:
    kind = next(name for name, cls in KINDS.items() if isinstance(predictor, cls))
    names = [item.name for item in fields(predictor)]
    return {"kind": kind} | {name: np.asarray(getattr(predictor, name)).tolist() for name in names}


def from_plain(plain: dict[str, Any]) -> Predictor:
    cls = KINDS[plain["kind"]]
    values: list[Any] = [plain[item.name] for item in fields(cls)]
    return cls(*[np.array(value) if isinstance(value, list) else value for value in values])  # type: ignore[arg-type]
