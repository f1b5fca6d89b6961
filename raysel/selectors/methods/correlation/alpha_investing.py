from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from raysel.arrays import Floats
from raysel.models.training import TrainingSet
from raysel.outcome_kinds import EVERY_OUTCOME
from raysel.selectors.method import Method, Selection, Share, parameters, ranked

BLOCK = 128  # columns that are tested at once, up to the first that passes
MOST_ACCEPTED = 200


@parameters
class AlphaInvestingMethod(Method):
    title = "alpha-investing"
    summary = "tests the features in turn, spending a budget of false discoveries"
    citation = (
        "Zhou J, Foster DP, Stine RA, Ungar LH (2006). Streamwise feature selection. Journal of "
        "Machine Learning Research 7:1861-1885."
    )

    wealth: Share = 0.5
    payout: Share = 0.5

    outcomes = EVERY_OUTCOME
    nested = True
    sizes_itself = True

    def select(self, training: TrainingSet) -> Selection:
        n, d = training.Z.shape
        model = ForwardModel(np.empty((n, 0)), _orthonormal(training.outcome.residuals))
        p_values, accepted = np.ones(d), np.zeros(d, dtype=bool)
        wealth, start, room = self.wealth, 0, min(n // 2, MOST_ACCEPTED)
        while start < d:
            block = model.p_values(training.Z[:, start : start + BLOCK])
            # Test i bids a share 1 / 2i of the wealth, which it loses if it fails.
            shares = 0.5 / np.arange(start + 1, start + len(block) + 1)
            left = wealth * np.cumprod(1 - shares)
            passed = (block < left / (1 - shares) * shares) & (room > 0)
            last = int(passed.argmax()) if passed.any() else len(block) - 1
            p_values[start : start + last + 1], wealth = block[: last + 1], left[last]
            if passed[last]:
                accepted[start + last], wealth, room = True, wealth + self.payout, room - 1
                model = model.with_column(training.Z[:, start + last])
            start += last + 1
        evidence = -np.log(np.maximum(p_values, 1e-300))
        scores = np.where(accepted, evidence, -p_values)
        return ranked(scores, max(int(accepted.sum()), 1))


class ForwardModel(NamedTuple):
    """Orthonormal bases of the columns accepted, and of what they leave of the outcome."""

    basis: Floats
    unexplained: Floats

    def p_values(self, Z: Floats) -> Floats:
        """The partial F test of adding each column."""
        n, width = self.unexplained.shape
        freedom = n - 1 - self.basis.shape[1] - width
        if not width or freedom < 1:
            return np.ones(Z.shape[1])
        new = n - np.square(self.basis.T @ Z).sum(axis=0)
        useful = np.square(self.unexplained.T @ Z).sum(axis=0)
        share = np.where(new > 1e-8 * n, useful / np.maximum(new, 1e-8), 0)
        return np.asarray(betainc(freedom / 2, width / 2, np.maximum(1 - share, 0)))

    def with_column(self, column: Floats) -> ForwardModel:
        new = column - self.basis @ (column @ self.basis)
        new /= np.linalg.norm(new)
        left = self.unexplained - np.outer(new, new @ self.unexplained)
        return ForwardModel(np.column_stack([self.basis, new]), _orthonormal(left, scale=1))


def _orthonormal(columns: Floats, scale: float | None = None) -> Floats:
    """Directions that are nothing beside `scale`, or else beside the longest, are left out."""
    vectors, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return np.asarray(vectors[:, lengths > 1e-7 * (scale or lengths[0])])
