"""The formula as rulers: each variable gives points, and their total gives the prediction."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from raysel.arrays import Floats
from raysel.models.equations import Equation, FormulaVariable, equations, variables
from raysel.models.formula import rounded
from raysel.models.frozen import Model
from raysel.report.canvas import BLUE, CHARACTER, Picture, room_for
from raysel.report.presentation import presentation_of
from raysel.report.wording import short
from raysel.study.result.stored import StoredResult

MOST_VARIABLES = 30
MOST_SITES = 25  # with more, only a new site has a scale
WIDTH, ROW = 6.4, 0.36  # inches


class Ruler(NamedTuple):
    name: str
    length: float  # this and the places are shares of the figure's width
    places: Floats
    labels: list[str]  # those that matter most first, since only some may fit
    is_scale: bool = False  # of points or predictions, and not of a variable


class Stretch(NamedTuple):
    """Values of a variable between which its share of the formula only rises, or only falls."""

    name: str
    values: Floats
    added: Floats
    is_curve: bool = False


def has_nomogram(result: StoredResult) -> bool:
    if not (result.has_signature and result.model):
        return False
    found = equations(result.model)
    additive = len(found) == 1 and not found[0].products
    return additive and len(found[0].weights) <= MOST_VARIABLES and found[0].weights.any().item()


def nomogram(result: StoredResult) -> Picture:
    rulers = list(rulers_of(result))
    names = [short(ruler.name, 50) for ruler in rulers]
    left, count = room_for(names) + 0.3, len(rulers)
    picture = Picture((left + WIDTH + 0.5, ROW * count + 0.3))
    across, up = picture.get_size_inches()
    inches, lines = picture.dpi_scale_trans, []
    for row, (ruler, name) in enumerate(zip(rulers, names, strict=True)):
        y = up - ROW * (row + 1)
        colour = BLUE if ruler.is_scale else "black"
        picture.text(0.1 / across, y / up, name, va="center", color=colour)
        lines.append([(left, y), (left + WIDTH * ruler.length, y)])
        taken: list[tuple[float, float]] = []
        for place, label in zip(left + WIDTH * ruler.places, ruler.labels, strict=True):
            half = 0.45 * CHARACTER * len(label) + 0.04
            clear = all(abs(place - other) > half + room for other, room in taken)
            # A ruler too short for two labels has the second beside it.
            beside = not clear and len(ruler.labels) == 2
            if clear or beside:
                taken.append((place, half))
                lines.append([(place, y), (place, y + 0.05)])
                x = taken[0][0] + taken[0][1] + half if beside else place
                picture.text(x / across, (y + 0.08) / up, label, size=8, ha="center", color=colour)
    picture.add_artist(LineCollection(lines, colors="#333", linewidths=0.8, transform=inches))
    return picture


def rulers_of(result: StoredResult) -> Iterator[Ruler]:
    model = result.model
    assert model
    [equation], terms = equations(model), variables(model)
    stretches = [
        list(_stretches(result, equation, term, weight))
        for term, weight in zip(terms, equation.weights, strict=True)
    ]
    added = [np.concatenate([stretch.added for stretch in ways]) for ways in stretches]
    least, spans = np.array(
        [(contributions.min(), np.ptp(contributions)) for contributions in added]
    ).T
    point = spans.max() / 100
    yield Ruler(
        "Points", 1, np.linspace(0, 1, 11), [str(points) for points in range(0, 101, 10)], True
    )
    for term, weight, ways, start in zip(terms, equation.weights, stretches, least, strict=True):
        for name, values, shares, is_curve in ways:
            length = (shares.max() - start) / spans.max()
            if not (is_curve or _codes(result, term)):
                values = _round_values(values[0], values[1], 2 + 5 * length)
                shares = values * weight
            order = np.argsort(shares)
            labels = [f"{value:z.6g}" for value in values[order]]
            if term.name in model.encoding.indicators:
                labels = ["yes" if value else "no" for value in values[order]]
            yield Ruler(name, length, (shares[order] - start) / spans.max(), labels)

    lowest, most = equation.constant + least.sum(), spans.sum() / point
    totals = _round_values(0, most, 10)
    yield Ruler("Total points", 1, totals / most, [f"{total:g}" for total in totals], True)
    for site, where, baseline in _sites(model, equation):
        low = lowest + baseline
        round_values = _round_values(low, low + spans.sum(), 10)
        for name, scores, labels in presentation_of(result).prediction_scales(site, round_values):
            places = (scores - low) / spans.sum()
            inside = np.flatnonzero((places >= 0) & (places <= 1))
            yield Ruler(name + where, 1, places[inside], [labels[at] for at in inside], True)


def _stretches(
    result: StoredResult, equation: Equation, term: FormulaVariable, weight: float
) -> Iterator[Stretch]:
    """One for a straight line. A curve that turns has a ruler for each way."""
    assert result.model
    curves = {
        result.model.covariates[at]: curve for at, curve in equation.covariates.curves.items()
    }
    if term.name not in curves:
        ends = np.array(_range(result, term), dtype=np.float64)
        yield Stretch(term.name, ends, ends * weight)
        return
    knots, curve = curves[term.name]
    values = np.unique([rounded(knot, np.diff(np.unique(knots)).min() * 10) for knot in knots])
    added = weight * values + np.interp(values, knots, curve)
    turns = 1 + np.flatnonzero(np.diff(np.diff(added) > 0))
    for first, last in pairwise([0, *turns, len(values) - 1]):
        span = f", {values[first]:z.6g} to {values[last]:z.6g}" if len(turns) else ""
        yield Stretch(term.name + span, values[first : last + 1], added[first : last + 1], True)


def _sites(model: Model, equation: Equation) -> Iterator[tuple[int, str, float]]:
    """Each site that has scales: its number, the words for it, and its baseline."""
    count = len(equation.baselines)
    for site in range(count if count <= MOST_SITES else 0):
        yield site, f", {short(model.sites[site], 20)}", equation.baselines[site]
    yield -1, ", a new site" if count else "", 0.0


def _codes(result: StoredResult, term: FormulaVariable) -> list[int]:
    assert result.model
    if term.name in result.model.encoding.indicators:
        return [0, 1]
    return result.cohort.codes.get(term.name, []) if result.cohort else []


def _range(result: StoredResult, term: FormulaVariable) -> tuple[float, float]:
    """The range that the model holds it within, or else that of most patients."""
    if codes := _codes(result, term):
        return codes[0], codes[1]
    if np.isfinite(term.low):
        return term.low, term.high
    for known in result.cohort.characteristics if result.cohort else ():
        if known.name == term.name and known.percentiles[0][0] < known.percentiles[0][-1]:
            return known.percentiles[0][0], known.percentiles[0][-1]
    return term.centre - 2 * term.unit, term.centre + 2 * term.unit


def _round_values(low: float, high: float, count: float) -> Floats:
    locator = MaxNLocator(round(count), steps=[1, 2, 5, 10], min_n_ticks=2)
    values, slack = np.asarray(locator.tick_values(low, high)), 1e-9 * (high - low)
    values = np.where(np.abs(values) < slack, 0, values)
    return np.asarray(values[(values >= low - slack) & (values <= high + slack)])
