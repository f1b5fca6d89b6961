"""What the two subset searches share: their SVM, their pool, and a way to spread their work."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Ge

from raysel.arrays import Floats, Ints
from raysel.backends.base import Backend
from raysel.errors import InputError
from raysel.models.subsets import InnerValidation, Metric, Scoring, Subset
from raysel.models.svm import ClassWeight, Svm, Weights
from raysel.outcome_kinds import EVERY_OUTCOME
from raysel.outcomes.base import Outcome
from raysel.selectors.method import (
    Method,
    Positive,
    SearchStep,
    Seed,
    Selection,
    parameters,
    ranked,
)
from raysel.selectors.methods.lasso.paths import residual_path


@parameters
class Search(Method):
    metric: Metric = "auc"
    n_parts: Annotated[int, Ge(2)] = 3
    C: Positive = 1.0
    gamma: Positive | None = None
    class_weight: ClassWeight = "balanced"
    estimator: Any = None
    backend: Literal["serial", "local", "ray"] = "serial"
    random_state: Seed = 0

    outcomes = EVERY_OUTCOME
    sizes_itself = True
    pairwise = True
    spreads = True

    def check(self) -> None:
        super().check()
        if not isinstance(weights := self.values()["weights"], str):
            Svm(weights).mix()
        if isinstance(self.estimator, type | str):
            raise InputError(
                f"estimator must be a scikit-learn object, with its (): {self.estimator!r}"
            )

    def scoring(self, validation: InnerValidation, weights: Weights) -> Scoring:
        svm = Svm(weights, self.gamma, self.C, self.class_weight)
        return Scoring(validation, self.metric, self.n_parts, svm, self.estimator)


def lasso_order(Z: Floats, outcome: Outcome, size: int) -> Ints:
    """LASSO's first `size` columns, best first, and then those closest to entering."""
    return ranked(residual_path(Z, outcome.residuals, [size])[0]).order


def lasso_pool(Z: Floats, outcome: Outcome, size: int) -> Ints:
    return lasso_order(Z, outcome, size)[:size]


def found(
    d: int,
    pool: Ints,
    merits: Floats,
    chosen: Subset,
    path: Sequence[SearchStep],
    **diagnostics: Any,
) -> Selection:
    """A search's answer in the training set's columns. `merits`, from -1 to 1, orders the pool."""
    scores = np.full(d, np.nan)
    scores[pool] = merits
    scores[pool[list(chosen)]] += 2
    steps = [replace(step, columns=tuple(pool[list(step.columns)].tolist())) for step in path]
    return ranked(scores, len(chosen), path=tuple(steps), diagnostics=diagnostics)


class Spread:
    """Calls `work(value, item)` for items in order, on the back end if there is one."""

    def __init__(self, backend: Backend | None, work: Callable[[Any, Any], Any], value: Any):
        self.backend, self.work = backend, work
        self.shared = backend.share(value) if backend else value

    def __call__(self, items: Sequence[Any]) -> list[Any]:
        if self.backend is None:
            return [self.work(self.shared, item) for item in items]
        results = {}
        families = ([numbered] for numbered in enumerate(items))
        for outcomes in self.backend.map(partial(_prepare, self.work), self.shared, families):
            for (number, _), status, value, _ in outcomes:
                if status != "ok":
                    raise RuntimeError(value)
                results[number] = value
        return [results[number] for number in range(len(items))]


def _prepare(work: Callable[[Any, Any], Any], value: Any) -> Callable[[Any], Any]:
    return lambda numbered: work(value, numbered[1])
