"""The one list of fitted steps, which a trial, an estimator and a frozen model all apply."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.preprocessing.adjustment import Adjustment, fit_adjustment, fit_clipped_adjustment
from raysel.preprocessing.clipping import NO_FENCE, Clipping, Fence, fit_fence
from raysel.preprocessing.combat import Harmonization, fit_harmonization
from raysel.preprocessing.covariates import Terms, fit_covariate_scaling, fit_terms
from raysel.preprocessing.moments import Moments
from raysel.preprocessing.scaling import NO_COLUMNS, Scaling, fit_scaling, rescale
from raysel.preprocessing.step import Context, FittedStep

STEPS: dict[str, type[FittedStep]] = {
    "scaling": Scaling,
    "fence": Fence,
    "combat": Harmonization,
    "adjustment": Adjustment,
    "clipping": Clipping,
}


class Inputs(NamedTuple):
    """Rows as they were read."""

    X: Floats
    covariates: Floats
    sites: Ints

    @classmethod
    def of(cls, X: Floats) -> Inputs:
        return cls(X, np.empty((len(X), 0)), np.zeros(len(X), dtype=np.int64))


@dataclass(frozen=True, eq=False)
class Preparation:
    """What a recipe is to do. Covariates are given as columns of the inputs' covariates."""

    to_fill: Ints = field(default_factory=NO_COLUMNS.copy)  # features that may have a gap
    clinical: Ints = field(default_factory=NO_COLUMNS.copy)
    confounders: Ints = field(default_factory=NO_COLUMNS.copy)
    harmonize: bool = False
    fence: bool = True  # before harmonising or adjusting
    flexible: bool = True  # with the covariates' curves and gaps, and not by plain least squares


@dataclass(frozen=True, eq=False)
class Recipe:
    columns: Ints  # of the inputs' X
    scaling: Scaling
    later_steps: tuple[FittedStep, ...]
    covariate_scaling: Scaling
    clinical: Ints  # the columns of the context that follow the features into the model
    terms: Terms = field(default_factory=Terms)  # which follow the covariates in the context

    def take(self, positions: Ints) -> Recipe:
        return replace(
            self,
            columns=self.columns[positions],
            scaling=self.scaling.take(positions),
            later_steps=tuple(step.take(positions) for step in self.later_steps),
        )

    def then(self, *steps: FittedStep) -> Recipe:
        return replace(self, later_steps=(*self.later_steps, *steps))

    def units(self) -> tuple[Floats, Floats]:
        """What 0 and a step of 1 are, after all steps, in each feature's own units."""
        centre, unit = self.scaling.mean, self.scaling.deviation
        for step in self.later_steps:
            if isinstance(step, Scaling | Clipping):
                centre, unit = centre + unit * step.mean, unit * step.deviation
        return centre, unit

    def context(self, inputs: Inputs, rows: Ints) -> Context:
        every = np.arange(inputs.covariates.shape[1])
        covariates = self.covariate_scaling.gather(inputs.covariates, rows, every)
        if len(self.terms):
            covariates = np.hstack([covariates, self.terms.apply(inputs.covariates[rows])])
        return Context(inputs.sites[rows], covariates)

    def terms_of(self, covariates: Ints) -> tuple[Ints, Ints]:
        """These covariates' marks of gaps, and their curves, as columns of the context."""
        terms = np.flatnonzero(np.isin(self.terms.covariates, covariates))
        marks = np.array([self.terms.marks_gaps(term) for term in terms.tolist()], np.bool_)
        first = len(self.covariate_scaling.fill)
        return first + terms[marks], first + terms[~marks]

    def features(self, inputs: Inputs, rows: Ints) -> Floats:
        Z = self.scaling.gather(inputs.X, rows, self.columns)
        if self.later_steps:
            context = self.context(inputs, rows)
            for step in self.later_steps:
                Z = step.apply(Z, context)
        return Z

    def clinical_values(self, inputs: Inputs, rows: Ints) -> Floats:
        return self.context(inputs, rows).covariates.take(self.clinical, axis=1)


class Prepared(NamedTuple):
    recipe: Recipe
    values: Callable[[], Floats]  # of the training rows; many methods need only their moments
    moments: Moments


def fit_recipe(inputs: Inputs, rows: Ints, labels: Ints, wanted: Preparation) -> Prepared:
    """`labels` only sort the moments: no step sees them."""
    columns, scaling, moments = fit_scaling(inputs.X, rows, labels, wanted.to_fill)
    covariate_scaling = fit_covariate_scaling(inputs.covariates[rows])
    terms = (
        fit_terms(inputs.covariates[rows], covariate_scaling.fill) if wanted.flexible else Terms()
    )
    recipe = Recipe(columns, scaling, (), covariate_scaling, wanted.clinical, terms)
    if not (wanted.harmonize or len(wanted.confounders)):
        return Prepared(recipe, partial(recipe.features, inputs, rows), moments)

    Z, context = recipe.features(inputs, rows), recipe.context(inputs, rows)
    steps: list[FittedStep] = []
    spared = np.zeros(Z.shape[1], dtype=bool)
    if wanted.fence:
        steps.append(fence := fit_fence(Z))
        # Moving a feature that is mostly one value would give each site a value of its own.
        Z, spared = fence.apply(Z, context), fence.high > NO_FENCE / 2
    if wanted.harmonize:
        steps.append(fit_harmonization(Z, context, spared))
        Z = steps[-1].apply(Z, context)
    if len(wanted.confounders):
        confounders = np.concatenate([wanted.confounders, *recipe.terms_of(wanted.confounders)])
        if wanted.flexible:
            adjusting = fit_clipped_adjustment(Z, context, confounders)
        else:
            adjusting = [fit_adjustment(Z, context, confounders)]
        for step in adjusting:
            steps.append(step)
            Z = step.apply(Z, context)
    varying, again, moments = rescale(Z, labels)
    values = partial(again.gather, Z, np.arange(len(Z)), varying)
    return Prepared(recipe.then(*steps).take(varying).then(again), values, moments)
