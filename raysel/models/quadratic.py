"""The default model of a search, which may find features that predict only together."""

from dataclasses import dataclass, replace

import numpy as np

from raysel.arrays import Ints
from raysel.models.learner import Fit, Learner
from raysel.models.linear import fit_weights
from raysel.models.predictors import Linear, Polynomial
from raysel.models.training import TrainingSet
from raysel.preprocessing.clipping import fit_clipping

CLEAR_Z = 3.0  # by which a product must explain what the linear model leaves
MOST_PAIRED = 30  # the first features, among which products are looked for


@dataclass(frozen=True)
class Quadratic(Learner):
    """the shrunk model, with those squares and products of features that clearly add to it"""

    needs_features = True

    def fit(self, training: TrainingSet, columns: Ints) -> Fit:
        outcome, count = training.outcome, len(columns)
        features = training.Z.T[columns]
        clipping = fit_clipping(features)
        first = fit_weights(training, features.T, outcome.shrinkage, robust=True)
        fitted = np.hstack([features.T, training.rows.clinical]) @ first.coefficients[0]

        pairs = np.transpose(np.triu_indices(min(count, MOST_PAIRED)))
        products = features[pairs[:, 0]] * features[pairs[:, 1]]
        left = replace(outcome, offset=fitted).residuals
        # A sandwich z, since products have long tails.
        parts = outcome.within_sites(products.T)[:, :, None] * left[:, None]
        z = np.abs(parts.sum(axis=0)) / np.sqrt(np.square(parts).sum(axis=0) + 1e-300)
        strongest = np.argsort(-z.max(axis=1), kind="stable")[:count]
        clear = np.sort(strongest[z.max(axis=1)[strongest] > CLEAR_Z])
        if not len(clear):
            return Fit(Linear.of(first.coefficients[0], first.intercepts[0]), clipping)

        # Products overlap with their factors, so no direction is imposed, and little shrinkage.
        terms = np.vstack([features, products[clear]]).T
        [weights], [intercepts] = fit_weights(training, terms, outcome.shrinkage / 4, False)
        of_products = np.arange(count, terms.shape[1])
        linear = Linear.of(np.delete(weights, of_products, axis=0), intercepts)
        product_weights = weights[of_products].reshape(len(clear), *linear.coefficients.shape[1:])
        predictor = Polynomial(linear.coefficients, linear.intercept, pairs[clear], product_weights)
        return Fit(predictor, clipping)
