"""What two classes and several have in common."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.outcomes.base import Outcome


class Categorical(Outcome):
    """`y` is each row's place in the classes."""

    has_classes = True
    recorded_as = "test_labels"

    @property
    def labels(self) -> Ints:
        return np.asarray(self.y)

    @property
    def can_train(self) -> bool:
        return bool(np.count_nonzero(np.bincount(self.y)) >= max(self.width, 2))

    def recorded(self) -> dict[str, Any]:
        return {self.recorded_as: self.y.astype(np.int8)}

    def display_groups(self, classes: Sequence[str]) -> tuple[Ints, list[str]]:
        return self.labels, list(classes)

    def balanced(self, counts: Floats) -> Floats:
        return np.asarray(counts / np.maximum(np.bincount(self.y, counts), 1)[self.y])
