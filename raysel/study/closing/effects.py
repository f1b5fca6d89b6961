"""Each variable's odds ratio, hazard ratio or slope, from plain unshrunk models of all rows."""

from typing import Any

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.metrics.interval import UNDEFINED, Interval
from raysel.metrics.regression import Cox, Estimates, fit_least_squares, fit_logistic
from raysel.metrics.validation import LARGEST_LOG_ERROR
from raysel.models.equations import variables
from raysel.models.frozen import Model
from raysel.outcomes.base import Outcome
from raysel.outcomes.survival.outcome import Survival
from raysel.preprocessing.scaling import NO_COLUMNS
from raysel.study.closing.description import codes_in
from raysel.study.closing.signature import MOST_DESCRIBED
from raysel.study.planning.plan import Plan
from raysel.study.result.stored import Effect
from raysel.study.trials.fold import FinalFit

EVENTS_A_VARIABLE = 10  # with fewer, a joint model without shrinkage is mostly noise


def about_effects(plan: Plan, final: FinalFit, model: Model) -> dict[str, Any]:
    """Within sites and given the clinical variables. Several classes have no one ratio."""
    outcome, inputs = plan.problem.splitter.outcome, plan.problem.inputs
    count = len(model.features)
    if outcome.width > 1 or count > MOST_DESCRIBED:
        return {}
    rows, recipe = np.arange(len(outcome)), final.recipe
    Z = np.hstack([recipe.features(inputs, rows), recipe.clinical_values(inputs, rows)])
    terms = variables(model)
    plain = recipe.clinical[: len(model.clinical)]
    raw = np.hstack([inputs.X[:, recipe.columns], inputs.covariates[:, plain]])
    codes = zip(terms, map(codes_in, raw.T), strict=True)
    steps = [own[1] - own[0] if own else term.unit for term, own in codes]
    Z[:, : len(terms)] *= [term.unit / step for term, step in zip(terms, steps, strict=True)]
    fitter, clinical = Fitter(outcome, plan.dataset.groups), range(count, Z.shape[1])
    enough = outcome.events(plan.dataset.groups) >= EVENTS_A_VARIABLE * len(terms)
    joint = fitter.fit(Z) if enough and count > 1 else None
    effects = []
    for place, term in enumerate(terms):
        # Beside its own curves, a variable's straight line would mean nothing.
        covariate = recipe.clinical[[place - count]] if place >= count else NO_COLUMNS
        curves = count + np.flatnonzero(np.isin(recipe.clinical, recipe.terms_of(covariate)[1]))
        design = Z[:, [place, *(other for other in clinical if other not in (place, *curves))]]
        alone, curved = fitter.fit(design), len(curves) > 0
        effects.append(
            Effect(
                name=term.name,
                step=steps[place],
                alone=fitter.interval(alone, 0),
                joint=fitter.interval(joint, place) if joint and not curved else UNDEFINED,
                proportional_hazards_p=fitter.proportional_hazards_p(design, alone),
                curved=curved,
            )
        )
    score = final.decisions / (final.decisions.std() or 1)
    overall = fitter.proportional_hazards_p(score, fitter.fit(score))
    return {"effects": effects, "proportional_hazards_p": overall}


class Fitter:
    """The usual regression for an outcome, with a baseline for each site."""

    def __init__(self, outcome: Outcome, groups: Ints) -> None:
        self.outcome, self.groups, self.cox = outcome, groups, None
        if isinstance(outcome, Survival):
            self.cox = Cox(outcome.y, outcome.event, outcome.sites)
        self.intercepts = np.eye(outcome.sites.max() + 1)[outcome.sites]

    def fit(self, design: Floats) -> Estimates:
        if self.cox:
            return self.cox.fit(design, self.groups)
        fit = fit_least_squares if self.outcome.precise else fit_logistic
        return fit(np.hstack([design, self.intercepts]), self.outcome.y, self.groups)

    def interval(self, estimates: Estimates, place: int) -> Interval:
        unit = self.outcome.y.std() if self.outcome.precise else 1
        return estimates.interval(place, LARGEST_LOG_ERROR * unit)

    def proportional_hazards_p(self, design: Floats, estimates: Estimates) -> float:
        if self.cox is None or estimates.errors[0] > LARGEST_LOG_ERROR:
            return np.nan
        return self.cox.proportional_hazards_p(design, estimates.coefficients, self.groups)
