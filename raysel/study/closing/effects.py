"""Each variable's odds ratio, hazard ratio or slope, from plain unshrunk models of all rows."""

import numpy as np

from raysel.metrics.interval import UNDEFINED
from raysel.models.equations import variables
from raysel.models.frozen import Model
from raysel.preprocessing.scaling import NO_COLUMNS
from raysel.study.closing.description import codes_in
from raysel.study.closing.signature import MOST_DESCRIBED
from raysel.study.planning.plan import Plan
from raysel.study.planning.problem import FinalFit
from raysel.study.result.entries import Effect
from raysel.study.result.sections import Effects

EVENTS_A_VARIABLE = 10  # with fewer, a joint model without shrinkage is mostly noise


def effects_section(plan: Plan, final: FinalFit, model: Model) -> Effects:
    """Within sites and given the clinical variables. Several classes have no one ratio."""
    outcome, inputs = plan.problem.splitter.outcome, plan.problem.inputs
    count = len(model.features)
    fitter = outcome.regression(plan.dataset.groups)
    if fitter is None or count > MOST_DESCRIBED:
        return Effects()
    rows, recipe = np.arange(len(outcome)), final.recipe
    Z = np.hstack([recipe.features(inputs, rows), recipe.clinical_values(inputs, rows)])
    terms = variables(model)
    plain = recipe.clinical[: len(model.clinical)]
    raw = np.hstack([inputs.X[:, recipe.columns], inputs.covariates[:, plain]])
    codes = zip(terms, map(codes_in, raw.T), strict=True)
    steps = [code[1] - code[0] if code else term.unit for term, code in codes]
    Z[:, : len(terms)] *= [term.unit / step for term, step in zip(terms, steps, strict=True)]
    clinical = range(count, Z.shape[1])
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
    return Effects(effects=effects, proportional_hazards_p=overall)
