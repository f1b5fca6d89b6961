"""A linear or quadratic model, written out in its features' own units."""

from typing import NamedTuple

import numpy as np

from raysel.arrays import Floats
from raysel.models.frozen import Model
from raysel.models.predictors import Linear, Polynomial
from raysel.preprocessing.adjustment import Adjustment
from raysel.preprocessing.clipping import Clipping
from raysel.preprocessing.scaling import Scaling


class Variable(NamedTuple):
    """The predictor sees (clip(value, low, high) - centre) / unit, after any correction."""

    name: str
    centre: float
    unit: float
    low: float
    high: float


class Equation(NamedTuple):
    quantity: str  # such as "log odds of class sick"
    constant: float
    weights: Floats  # for one of each variable's own units
    products: dict[tuple[int, int], float]  # for two variables, each less its centre


def variables(model: Model) -> list[Variable]:
    """The features, and then the clinical variables."""
    recipe = model.recipe
    centre, unit = recipe.scaling.mean, recipe.scaling.deviation
    low, high = np.full(len(centre), -np.inf), np.full(len(centre), np.inf)
    for step in recipe.later_steps:
        if isinstance(step, Clipping):
            low, high = centre + unit * step.low, centre + unit * step.high
        if isinstance(step, Clipping | Scaling):
            centre, unit = centre + unit * step.mean, unit * step.deviation
    scaling = recipe.covariate_scaling.take(recipe.clinical)
    features = zip(model.features, centre, unit, low, high, strict=True)
    clinical = zip(model.clinical, scaling.mean, scaling.deviation, strict=True)
    return [Variable(*own) for own in features] + [Variable(*c, -np.inf, np.inf) for c in clinical]


def equations(model: Model) -> list[Equation]:
    """One for each column of decisions; none if the model is no formula."""
    predictor, found = model.predictor, []
    if not isinstance(predictor, Linear | Polynomial):
        return []
    centres, units = np.array([(v.centre, v.unit) for v in variables(model)]).T
    scales = model.link.scale(model.classes, model.target)
    for column, (quantity, slope, shift) in enumerate(scales):
        weights = slope * predictor.coefficients.reshape(len(units), -1)[:, column] / units
        constant = slope * np.ravel(predictor.intercept)[column] + shift - weights @ centres
        products = {}
        if isinstance(predictor, Polynomial):
            own = predictor.pair_coefficients.reshape(len(predictor.pairs), -1)[:, column]
            for (a, b), weight in zip(predictor.pairs.tolist(), own, strict=True):
                products[a, b] = slope * weight / (units[a] * units[b])
        found.append(Equation(quantity, float(constant), weights, products))
    return found


def formula(model: Model, digits: int = 8) -> str | None:
    def signed(value: float) -> str:
        return f"{'-' if value < 0 else '+'} {abs(value):.{digits}g}"

    def written(variable: Variable) -> str:
        name, _, _, low, high = variable
        whole_range = np.isinf(low) or (
            name in model.indicators and np.allclose([low, high], [0, 1])
        )
        return name if whole_range else f"clip({name}, {low:.{digits}g}, {high:.{digits}g})"

    terms, lines = variables(model), []
    for quantity, constant, weights, products in equations(model):
        lines.append(f"{quantity} = {constant:.{digits}g}")
        lines += [f"  {signed(w)} * {written(v)}" for w, v in zip(weights, terms, strict=True)]
        for pair, weight in products.items():
            factors = (f"({written(terms[at])} {signed(-terms[at].centre)})" for at in pair)
            lines.append(f"  {signed(weight)} * {' * '.join(factors)}")
    if not lines:
        return None

    if model.harmonizes:
        lines.append("where each feature is first harmonised by the ComBat estimates in model.json")
    covariates = model.recipe.covariate_scaling
    for step in model.recipe.later_steps:
        if isinstance(step, Adjustment):
            slopes = step.slopes * model.recipe.scaling.deviation / covariates.deviation[:, None]
            for name, own in zip(model.features, slopes.T, strict=True):
                parts = [
                    f"{signed(-own[at])} * ({model.covariates[at]} {signed(-covariates.mean[at])})"
                    for at in np.flatnonzero(own)
                ]
                lines.append(f"where {name} stands for {name} {' '.join(parts)}")
    return "\n".join(lines)
