"""A linear or quadratic model, written out in its features' own units."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from raysel.models.equations import (
    CovariateTerms,
    Equation,
    FormulaVariable,
    covariate_terms,
    equations,
    variables,
)
from raysel.models.fitted import FittedModel
from raysel.preprocessing.adjustment import Adjustment
from raysel.preprocessing.clipping import Fence

Rounding = Callable[[float, float], float]  # of a value, given its standard deviation
EXACT_DIGITS = 10


def formula(model: FittedModel) -> str | None:
    """With enough digits to give the model's own predictions."""

    def exact(value: float, _: float = 1) -> float:
        return float(f"{value:.{EXACT_DIGITS}g}")

    terms, lines = variables(model), []
    written = [_clipped(model, term, exact) for term in terms]
    for equation in equations(model):
        lines.append(f"{equation.quantity} = {exact(equation.constant):.12g}")
        for weight, term in zip(equation.weights, written, strict=True):
            lines.append(f"  {_signed(exact(weight))} * {term}")
        for pair, weight in equation.products.items():
            factors = (f"({written[at]} {_signed(exact(-terms[at].centre))})" for at in pair)
            lines.append(f"  {_signed(exact(weight))} * {' * '.join(factors)}")
        lines += _further_lines(model, equation, exact)
    return "\n".join([*lines, *_corrections(model, exact, True)]) if lines else None


def readable_formula(model: FittedModel) -> str | None:
    """For a paper: a weight for each standard deviation, and three digits."""

    def short(value: float, _: float = 1) -> float:
        return float(f"{value:.4g}")

    terms, lines = variables(model), []
    plain = np.array([term.name in model.encoding.indicators for term in terms])
    centres = np.array([rounded(term.centre, term.unit) for term in terms])
    units = np.array([rounded(term.unit, term.unit) for term in terms])
    written = [_clipped(model, term, rounded) for term in terms]
    standardised = [
        f"({term} {_signed(-centre)}) / {unit:.12g}"
        for term, centre, unit in zip(written, centres, units, strict=True)
    ]
    for equation in equations(model):
        weights = equation.weights
        shown = np.where(plain, weights, weights * units)
        scale = float(np.abs(shown).max())
        constant = equation.constant + weights @ (centres * ~plain)
        lines.append(f"{equation.quantity} = {rounded(constant, scale):.12g}")
        for at, weight in enumerate(shown):
            term = written[at] if plain[at] else standardised[at]
            lines.append(f"  {_signed(rounded(weight, scale))} * {term}")
        for (a, b), weight in equation.products.items():
            product_weight = _signed(rounded(weight * units[a] * units[b], scale))
            lines.append(f"  {product_weight} * {standardised[a]} * {standardised[b]}")
        lines += _further_lines(model, equation, short)
    return "\n".join([*lines, *_corrections(model, short, False)]) if lines else None


def rounded(value: float, unit: float) -> float:
    """To the place of the third digit of `unit`."""
    if not (unit > 0 and math.isfinite(value)):
        return value
    return round(float(value), 2 - math.floor(math.log10(unit))) + 0.0


def _signed(value: float) -> str:
    return f"{'-' if value < 0 else '+'} {abs(value):.12g}"


def _clipped(model: FittedModel, variable: FormulaVariable, rounding: Rounding) -> str:
    name, _, unit, low, high = variable
    if np.isinf(low) or (name in model.encoding.indicators and np.allclose([low, high], [0, 1])):
        return name
    # Undoing the scaling leaves a trace of rounding where the bound was 0.
    low, high = (rounding(end if abs(end) > 1e-12 * unit else 0, unit) for end in (low, high))
    return f"clip({name}, {low:.12g}, {high:.12g})"


def _further_lines(model: FittedModel, equation: Equation, rounding: Rounding) -> Iterator[str]:
    yield from (f"  {segment}" for segment in _segments(model, equation.covariates, rounding))
    yield from _gaps(model, equation.covariates, rounding, "")
    if len(equation.baselines):
        yield "plus the site's baseline, which is 0 at a new site and"
        for site, value in zip(model.sites, equation.baselines, strict=True):
            yield f"  {rounding(value, 1):+.12g} at {site}"


def _segments(model: FittedModel, added: CovariateTerms, rounding: Rounding) -> Iterator[str]:
    """Each curve, as straight pieces that start from 0."""
    for place, (knots, values) in added.curves.items():
        name, unit = model.covariates[place], float(np.ptp(knots))
        ends = [knots[0] + rounding(knot - knots[0], unit) for knot in knots]
        for (low, high), rise in zip(pairwise(ends), np.diff(values), strict=True):
            if high > low:
                piece = f"(clip({name}, {low:.12g}, {high:.12g}) {_signed(-float(low))})"
                yield f"{_signed(rounding(rise / (high - low), 1))} * {piece}"


def _gaps(model: FittedModel, added: CovariateTerms, rounding: Rounding, to: str) -> Iterator[str]:
    fills = model.recipe.covariate_scaling.fill
    columns = [model.encoding.column_of(name) for name in model.covariates]
    for column in dict.fromkeys(columns[place] for place in added.if_missing):
        places = [place for place in added.if_missing if columns[place] == column]
        counts = [
            f"{model.covariates[at]} counts as {rounding(fills[at], 1):.12g}" for at in places
        ]
        extra = rounding(sum(added.if_missing[place] for place in places), 1)
        yield f"if {column} is missing, {', '.join(counts)}, and {extra:+.12g} is added{to}"


def _corrections(model: FittedModel, rounding: Rounding, with_curves: bool) -> Iterator[str]:
    if model.harmonizes:
        yield "where each feature is first fenced and harmonised by the estimates in model.json"
    scaling, fenced = model.recipe.scaling, list(model.features)
    for step in model.recipe.later_steps:
        if isinstance(step, Fence) and not model.harmonizes:
            ends = np.transpose(np.array([step.low, step.high]) * scaling.deviation + scaling.mean)
            fenced = [
                f"clip({name}, {rounding(low, 1):.12g}, {rounding(high, 1):.12g})"
                for name, (low, high) in zip(model.features, ends, strict=True)
            ]
        if isinstance(step, Adjustment):
            parts = [
                covariate_terms(model, -slope_row)
                for slope_row in (step.slopes * scaling.deviation).T
            ]
            if parts[0].curves and not with_curves:
                yield "where each feature is first adjusted by the curves in model.json"
                return
            for name, value, added in zip(model.features, fenced, parts, strict=True):
                yield f"where {name} stands for {value} {' '.join(_sum(model, added, rounding))}"
                yield from _gaps(model, added, rounding, f" to {name}")


def _sum(model: FittedModel, added: CovariateTerms, rounding: Rounding) -> Iterator[str]:
    means = model.recipe.covariate_scaling.mean
    if added.constant:
        yield _signed(rounding(added.constant, 1))
    for place in np.flatnonzero(added.slopes):
        centred = f"({model.covariates[place]} {_signed(rounding(-means[place], 1))})"
        yield f"{_signed(rounding(added.slopes[place], 1))} * {centred}"
    yield from _segments(model, added, rounding)
