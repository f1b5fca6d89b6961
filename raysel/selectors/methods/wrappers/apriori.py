from itertools import combinations, product
from typing import Annotated, Literal

import numpy as np
from annotated_types import Interval

from raysel.arrays import Floats, Ints
from raysel.errors import InputError
from raysel.models.subsets import InnerValidation, Subset, SubsetScorer
from raysel.models.svm import Weights
from raysel.models.training import TrainingSet
from raysel.selectors.method import Count, Positive, SearchStep, Selection, parameters
from raysel.selectors.methods.wrappers.search import Search, Spread, found, lasso_pool

Level = dict[Subset, float]  # best first
MIXES = [mix for mix in product((1, 0), repeat=3) if any(mix)]
BATCH = 32  # candidates in one unit of work


@parameters
class KernelAprioriMethod(Search):
    title = "multi-kernel SVM-Apriori"
    summary = "multi-kernel SVM search that grows subsets level by level"
    citation = (
        "Hu et al. (2024). Feature detection based on imaging and genetic data using multi-kernel"
        " support vector machine-Apriori model. Mathematics 12(5):684. doi:10.3390/math12050684."
    )

    C: Positive = 0.5
    pool: Count | None = 12
    subsample: Count | None = None
    min_support: Annotated[float, Interval(ge=0, le=1)] | None = None
    beam: Count = 20
    finalists: Count = 2
    validation: InnerValidation = "holdout"
    weights: Weights | Literal["tune"] = (1, 1, 1)

    def select(self, training: TrainingSet) -> Selection:
        Z = training.Z
        pool = self._pool(Z, training)
        rows = (Z[:, pool], training.outcome, training.groups)
        weights = self._tuned(rows[0], training) if self.weights == "tune" else self.weights
        scorer = SubsetScorer(*rows, self.scoring(self.validation, weights), training.seed)
        spread = Spread(training.backend, SubsetScorer.__call__, scorer)

        singles = _supports(spread, [(column,) for column in range(len(pool))])
        levels, evaluations = self._levels(spread, singles)
        finalists = [subset for level in levels for subset in list(level)[: self.finalists]]
        last = SubsetScorer(*rows, self.scoring("loo", weights), training.seed)
        final = _supports(Spread(training.backend, SubsetScorer.__call__, last), finalists, batch=1)
        chosen = next(iter(final))

        path = [
            SearchStep(f"level {len(subset)}", subset, level[subset])
            for level in levels
            for subset in list(level)[: self.finalists]
        ]
        path.append(SearchStep("leave-one-out", chosen, final[chosen]))
        merits = np.array([singles[(column,)] for column in range(len(pool))])
        details = {"n_evaluations": evaluations, "weights": weights}
        return found(Z.shape[1], pool, merits, chosen, path, **details)

    def _pool(self, Z: Floats, training: TrainingSet) -> Ints:
        columns = np.arange(Z.shape[1])
        if self.subsample:
            columns = np.sort(
                np.random.default_rng(training.seed).permutation(columns)[: self.subsample]
            )
            Z = Z.take(columns, axis=1)
        return columns[lasso_pool(Z, training.outcome, self.pool)] if self.pool else columns

    def _tuned(self, Z: Floats, training: TrainingSet) -> Weights:
        """The one of the seven kernel mixes that cross-validates best on LASSO's features."""
        Z = Z[:, lasso_pool(np.ascontiguousarray(Z), training.outcome, self.size)]

        def score(mix: Weights) -> float:
            scoring = self.scoring("kfold", mix)
            scorer = SubsetScorer(Z, training.outcome, training.groups, scoring, training.seed)
            return float(scorer([tuple(range(Z.shape[1]))])[0])

        return max(((a, b, c) for a, b, c in MIXES), key=score)

    def _levels(self, spread: Spread, singles: Level) -> tuple[list[Level], int]:
        threshold = -1.0 if self.min_support is None else self.min_support
        supports, evaluations = singles, len(singles)
        levels: list[Level] = []
        while frequent := [subset for subset in supports if supports[subset] > threshold]:
            level = {subset: supports[subset] for subset in frequent[: self.beam]}
            levels.append(level)
            if len(levels) == self.size:
                break
            infrequent = supports.keys() - frequent
            threshold = round(sum(level.values()) / len(level), 12)
            supports = _supports(spread, joined(list(level), infrequent))
            evaluations += len(supports)
        if not levels:
            raise InputError(
                f"No single feature has a support above min_support={self.min_support}: the best "
                f"is {max(singles.values()):.3f}. Lower it, or leave it out."
            )
        return levels, evaluations


def joined(level: list[Subset], infrequent: set[Subset]) -> list[Subset]:
    """Unions one feature larger than the level's sets, less those with an infrequent subset."""
    size = len(level[0])
    unions = {tuple(sorted({*a, *b})) for a, b in combinations(level, 2)}
    return sorted(
        union
        for union in unions
        if len(union) == size + 1 and infrequent.isdisjoint(combinations(union, size))
    )


def _supports(spread: Spread, subsets: list[Subset], batch: int = BATCH) -> Level:
    batches = [subsets[start : start + batch] for start in range(0, len(subsets), batch)]
    scores = [score for batch_scores in spread(batches) for score in batch_scores.tolist()]
    return dict(sorted(zip(subsets, scores, strict=True), key=lambda item: -item[1]))
