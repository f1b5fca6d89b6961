"""The SVM's settings, in the form that its compiled solver takes."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.errors import InputError

Weights = tuple[float, float, float]
ClassWeight = Literal["balanced"] | None


@dataclass(frozen=True)
class Svm:
    weights: Weights = (0, 0, 1)  # of the linear, cubic and Gaussian kernels
    gamma: float | None = None  # one over the number of features if None
    C: float = 1.0
    class_weight: ClassWeight = "balanced"

    def mix(self) -> Floats:
        weights = np.array(self.weights, dtype=np.float64)
        if weights.shape != (3,) or weights.min() < 0 or not weights.any():
            raise InputError(f"Kernel weights must be three numbers, none negative: {self.weights}")
        return np.append(weights / weights.sum(), self.gamma or 0)

    def costs(self, y: Ints) -> Floats:
        """Each row's C, negative for the negative class."""
        weights = balanced_weights(y) if self.class_weight else 1.0
        return np.asarray(self.C * (2.0 * y - 1) * weights)


def balanced_weights(y: Ints) -> Floats:
    return np.asarray(len(y) / (2 * np.bincount(y))[y])
