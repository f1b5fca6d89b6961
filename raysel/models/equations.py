"""A linear or quadratic model as numbers in its variables' own units."""

from typing import NamedTuple

import numpy as np

from raysel.arrays import Floats
from raysel.models.fitted import FittedModel
from raysel.models.predictors import Linear, Polynomial
from raysel.preprocessing.clipping import Clipping
from raysel.preprocessing.scaling import Scaling


class FormulaVariable(NamedTuple):
    """The predictor sees (clip(value, low, high) - centre) / unit, after any correction."""

    name: str
    centre: float
    unit: float
    low: float
    high: float


class CovariateTerms(NamedTuple):
    """A weighted sum of the covariates and their terms. Keys are places among the covariates."""

    constant: float
    slopes: Floats  # for one of each covariate's own units above its mean
    curves: dict[int, tuple[Floats, Floats]]  # knots, and what is added at each; 0 at the first
    if_missing: dict[int, float]  # added beside what the gap's fill gives


class Equation(NamedTuple):
    quantity: str  # such as "log odds of class sick"
    constant: float
    weights: Floats  # for one of each variable's own units
    products: dict[tuple[int, int], float]  # for two variables, each less its centre
    covariates: CovariateTerms  # for its curves and gaps; the rest is in the fields above
    baselines: Floats  # of each site


def variables(model: FittedModel) -> list[FormulaVariable]:
    """The features, and then the clinical variables."""
    recipe = model.recipe
    centre, unit = recipe.scaling.mean, recipe.scaling.deviation
    low, high = np.full(len(centre), -np.inf), np.full(len(centre), np.inf)
    for step in recipe.later_steps:
        if isinstance(step, Clipping):
            low, high = centre + unit * step.low, centre + unit * step.high
        if isinstance(step, Clipping | Scaling):
            centre, unit = centre + unit * step.mean, unit * step.deviation
    scaling = recipe.covariate_scaling.take(recipe.clinical[: len(model.clinical)])
    features = zip(model.features, centre, unit, low, high, strict=True)
    clinical = zip(model.clinical, scaling.mean, scaling.deviation, strict=True)
    return [FormulaVariable(*feature_fields) for feature_fields in features] + [
        FormulaVariable(*c, -np.inf, np.inf) for c in clinical
    ]


def term_variables(model: FittedModel) -> list[FormulaVariable]:
    """The curves and marks of gaps that follow `variables` into the predictor."""
    terms, found = model.recipe.terms, []
    for term in model.clinical_terms:
        name = model.covariates[terms.covariates[term]]
        if terms.marks_gaps(term):
            known, unit = terms.values[term, 0], terms.if_missing[term] - terms.values[term, 0]
            found.append(FormulaVariable(f"{name} missing", -known / unit, 1 / unit, 0, 1))
        else:
            found.append(FormulaVariable(f"curve of {name}", 0, 1, -np.inf, np.inf))
    return found


def equations(model: FittedModel) -> list[Equation]:
    """One for each column of decisions; none if the model is no formula."""
    predictor, recipe, found = model.predictor, model.recipe, []
    if not isinstance(predictor, Linear | Polynomial):
        return []
    centres, units = np.array([(v.centre, v.unit) for v in variables(model)]).T
    scales = model.link.scale(model.classes, model.target)
    for column, (quantity, slope, shift) in enumerate(scales):
        coefficients = slope * predictor.coefficients.reshape(-1, len(scales))[:, column]
        of_context = np.zeros(len(model.covariates) + len(recipe.terms))
        of_context[recipe.clinical] = coefficients[len(model.features) :]
        added, weights = covariate_terms(model, of_context), coefficients[: len(units)] / units
        constant = slope * np.ravel(predictor.intercept)[column] + shift
        constant += added.constant - weights @ centres
        products = {}
        if isinstance(predictor, Polynomial):
            pair_weights = predictor.pair_coefficients.reshape(len(predictor.pairs), -1)[:, column]
            for (a, b), weight in zip(predictor.pairs.tolist(), pair_weights, strict=True):
                products[a, b] = slope * weight / (units[a] * units[b])
        baselines = slope * model.link.baselines.reshape(-1, len(scales))[:, column]
        found.append(Equation(quantity, float(constant), weights, products, added, baselines))
    return found


def covariate_terms(model: FittedModel, weights: Floats) -> CovariateTerms:
    """`weights` are of the recipe's context: the standardised covariates, and then their terms."""
    terms, (plain, further) = model.recipe.terms, np.split(weights, [len(model.covariates)])
    constant, curves, if_missing = 0.0, dict[int, tuple[Floats, Floats]](), {}
    for term in np.flatnonzero(further).tolist():
        place, values = int(terms.covariates[term]), further[term] * terms.values[term]
        constant += values[0]
        if terms.marks_gaps(term):
            if_missing[place] = further[term] * terms.if_missing[term] - values[0]
        else:
            earlier = curves[place][1] if place in curves else 0
            curves[place] = terms.knots[term], earlier + values - values[0]
    slopes = plain / model.recipe.covariate_scaling.deviation
    return CovariateTerms(constant, slopes, curves, if_missing)
