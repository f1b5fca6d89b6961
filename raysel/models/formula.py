"""A linear or quadratic model, written out in its features' own units."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from raysel.arrays import Floats
from raysel.models.frozen import Model
from raysel.models.predictors import Linear, Polynomial
from raysel.preprocessing.adjustment import Adjustment
from raysel.preprocessing.clipping import Clipping, Fence
from raysel.preprocessing.scaling import Scaling

Rounding = Callable[[float, float], float]  # of a value, given its standard deviation


class FormulaVariable(NamedTuple):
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


def variables(model: Model) -> list[FormulaVariable]:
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
    return [FormulaVariable(*own) for own in features] + [
        FormulaVariable(*c, -np.inf, np.inf) for c in clinical
    ]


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
    """With enough digits to give the model's own predictions."""

    def exact(value: float, _: float = 1) -> float:
        return float(f"{value:.{digits}g}")

    terms, lines = variables(model), []
    written = [_clipped(model, term, exact) for term in terms]
    for quantity, constant, weights, products in equations(model):
        lines.append(f"{quantity} = {exact(constant):.12g}")
        lines += [f"  {_signed(exact(w))} * {own}" for w, own in zip(weights, written, strict=True)]
        for pair, weight in products.items():
            factors = (f"({written[at]} {_signed(exact(-terms[at].centre))})" for at in pair)
            lines.append(f"  {_signed(exact(weight))} * {' * '.join(factors)}")
    return "\n".join([*lines, *_corrections(model, exact)]) if lines else None


def readable_formula(model: Model) -> str | None:
    """For a paper: a weight for each standard deviation, and three digits."""
    terms, lines = variables(model), []
    plain = np.array([term.name in model.indicators for term in terms])
    centres = np.array([rounded(term.centre, term.unit) for term in terms])
    units = np.array([rounded(term.unit, term.unit) for term in terms])
    written = [_clipped(model, term, rounded) for term in terms]
    standardised = [
        f"({own} {_signed(-centre)}) / {unit:.12g}"
        for own, centre, unit in zip(written, centres, units, strict=True)
    ]
    for quantity, constant, weights, products in equations(model):
        shown = np.where(plain, weights, weights * units)
        scale = float(np.abs(shown).max())
        lines.append(f"{quantity} = {rounded(constant + weights @ (centres * ~plain), scale):.12g}")
        for at, weight in enumerate(shown):
            term = written[at] if plain[at] else standardised[at]
            lines.append(f"  {_signed(rounded(weight, scale))} * {term}")
        for (a, b), weight in products.items():
            own = _signed(rounded(weight * units[a] * units[b], scale))
            lines.append(f"  {own} * {standardised[a]} * {standardised[b]}")
    if not lines:
        return None
    return "\n".join([*lines, *_corrections(model, lambda value, _: float(f"{value:.4g}"))])


def rounded(value: float, unit: float) -> float:
    """To the place of the third digit of `unit`."""
    if not (unit > 0 and math.isfinite(value)):
        return value
    return round(float(value), 2 - math.floor(math.log10(unit))) + 0.0


def _signed(value: float) -> str:
    return f"{'-' if value < 0 else '+'} {abs(value):.12g}"


def _clipped(model: Model, variable: FormulaVariable, rounding: Rounding) -> str:
    name, _, unit, low, high = variable
    if np.isinf(low) or (name in model.indicators and np.allclose([low, high], [0, 1])):
        return name
    # Undoing the scaling leaves a trace of rounding where the bound was 0.
    low, high = (rounding(end if abs(end) > 1e-12 * unit else 0, unit) for end in (low, high))
    return f"clip({name}, {low:.12g}, {high:.12g})"


def _corrections(model: Model, rounding: Rounding) -> Iterator[str]:
    if model.harmonizes:
        yield "where each feature is first fenced and harmonised by the estimates in model.json"
    scaling, fenced = model.recipe.scaling, list(model.features)
    covariates = model.recipe.covariate_scaling
    for step in model.recipe.later_steps:
        if isinstance(step, Fence) and not model.harmonizes:
            ends = np.transpose(np.array([step.low, step.high]) * scaling.deviation + scaling.mean)
            fenced = [
                f"clip({name}, {rounding(low, 1):.12g}, {rounding(high, 1):.12g})"
                for name, (low, high) in zip(model.features, ends, strict=True)
            ]
        if isinstance(step, Adjustment):
            slopes = step.slopes * scaling.deviation / covariates.deviation[:, None]
            for name, value, own in zip(model.features, fenced, slopes.T, strict=True):
                parts = [
                    f"{_signed(rounding(-own[at], 1))} * "
                    f"({model.covariates[at]} {_signed(rounding(-covariates.mean[at], 1))})"
                    for at in np.flatnonzero(own)
                ]
                yield f"where {name} stands for {value} {' '.join(parts)}"
