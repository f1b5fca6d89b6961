"""One split of the rows, and everything that methods have worked out on it."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.backends.base import Backend
from raysel.errors import InputError
from raysel.kernels.subsets import padded
from raysel.models.clinical import helpful_curves
from raysel.models.learner import Learner, TestRows
from raysel.models.linear import Shrunk
from raysel.models.nuisance import has_nuisance, selection_view
from raysel.models.training import Rows, Source, TrainingSet
from raysel.outcomes.base import Outcome
from raysel.preprocessing.recipe import Recipe, fit_recipe
from raysel.preprocessing.scaling import NO_COLUMNS
from raysel.resampling.splits import Split
from raysel.selectors.method import SearchStep, Selection
from raysel.study.planning.problem import Candidate, ChainStage, FinalFit, Problem, TrialResult


class Chosen(NamedTuple):
    subsets: Ints  # of the training set's columns: a padded row for each size, best first
    path: tuple[SearchStep, ...]  # the last search's, in the table's columns


class Offered(NamedTuple):
    """What a stage chooses from."""

    training: TrainingSet
    places: Ints  # of its columns in the fold's training set, and then -1 for padding to find


class Fold:
    def __init__(
        self, problem: Problem, outcome: Outcome, split: Split, backend: Backend | None = None
    ) -> None:
        self.inputs, self.split = problem.inputs, split
        trained_on = outcome.take(split.train)
        if not trained_on.can_train:
            raise InputError("the training rows lack a class, or any difference in outcome")
        self.recipe, values, moments = fit_recipe(
            self.inputs, split.train, trained_on.labels, problem.preparation
        )
        if not len(self.recipe.columns):
            raise InputError("no feature varies on the training rows")
        groups = problem.splitter.groups[split.train]
        context = self.recipe.context(self.inputs, split.train).covariates
        self.recipe = _with_clinical_terms(self.recipe, context, trained_on, groups)
        rows = Rows(trained_on, groups, context.take(self.recipe.clinical, axis=1))
        source = Source(np.array(problem.names, object)[self.recipe.columns], *self.recipe.units())
        self.training = TrainingSet(values, moments, rows, split.seed, backend, source)
        self.view = selection_view(self.training, has_nuisance(rows))
        self.test_clinical = self.recipe.clinical_values(self.inputs, split.test)
        self.test_features: Floats | None = None
        everything = Offered(self.view.training, np.append(self.view.columns, -1))
        self.pools: dict[tuple[object, ...], Offered] = {(): everything}
        self.in_table = np.append(self.recipe.columns, -1)
        self.decided: dict[tuple[object, ...], Floats] = {}

    def attempt(self, candidate: Candidate) -> TrialResult:
        subsets, path = self._choose(candidate)
        key = (id(candidate.learner), subsets.shape, subsets.tobytes())
        if key not in self.decided:
            self.decided[key] = self.decide(candidate.learner, subsets)
        inner_score = path[-1].score if path else math.nan
        return TrialResult(self.in_table[subsets], self.decided[key], inner_score)

    def final(self, candidate: Candidate) -> FinalFit:
        [chosen], path = self._choose(candidate)
        learner, recipe = candidate.learner, self.recipe.take(chosen)
        if not candidate.stages:  # the clinical model, which has no feature to prepare
            learner = Shrunk() if learner.needs_features else learner
            recipe = replace(recipe, later_steps=())
        elif not len(chosen):
            raise InputError("it chose no feature on all rows")
        fit = learner.fit(self.training, chosen)
        rows = self.split.train
        decisions = fit.decide(
            recipe.features(self.inputs, rows), recipe.clinical_values(self.inputs, rows)
        )
        steps = [fit.clipping] if fit.clipping else []
        return FinalFit(recipe.then(*steps), fit.predictor, decisions, path)

    def decide(self, learner: Learner, subsets: Ints) -> Floats:
        test = TestRows(self._test_features, self.test_clinical)
        if subsets.size and min(subsets[:, 0].tolist()) >= 0:
            decisions = learner.decide_each(self.training, subsets, test)
        elif len(subsets) > 1:
            decisions = np.concatenate([self.decide(learner, subset[None]) for subset in subsets])
        else:  # with no feature, what is left is the clinical model, or else chance
            can_fit = self.test_clinical.shape[1] and not learner.needs_features
            decisions = (learner if can_fit else Shrunk()).decide_each(self.training, subsets, test)
        if not np.isfinite(decisions).all():
            raise ArithmeticError("the classifier gave a prediction that is not a number")
        return decisions

    def _test_features(self, columns: Ints) -> Floats:
        if self.test_features is None:
            self.test_features = self.recipe.features(self.inputs, self.split.test)
        return self.test_features.take(columns, axis=1)

    def _choose(self, candidate: Candidate) -> Chosen:
        training, places = self._filtered(candidate.filters)
        subsets, path = [], tuple[SearchStep, ...]()
        for last in candidate.choices:
            if last is None or len(places) == 1:
                subsets.append(NO_COLUMNS)
                continue
            selection = _selection(last, training)
            subsets.append(last.method.kept(selection))
            path = selection.path
        steps = [
            replace(step, columns=tuple(self.in_table[places[[*step.columns]]].tolist()))
            for step in path
        ]
        return Chosen(places[padded(subsets)], tuple(steps))

    def _filtered(self, filters: tuple[ChainStage, ...]) -> Offered:
        key = tuple((stage.key, stage.method.size) for stage in filters)
        if key not in self.pools:
            pool = training, places = self._filtered(filters[:-1])
            if len(places) > 1:
                kept = np.sort(filters[-1].method.kept(_selection(filters[-1], training)))
                pool = Offered(training.take(kept), places[np.concatenate([kept, [-1]])])
            self.pools[key] = pool
        return self.pools[key]


def _with_clinical_terms(recipe: Recipe, context: Floats, outcome: Outcome, groups: Ints) -> Recipe:
    """The model also takes the clinical variables' marks of gaps, and the curves that help."""
    if not len(recipe.clinical):
        return recipe
    marks, curves = recipe.terms_of(recipe.clinical)
    plain = np.concatenate([recipe.clinical, marks])
    helpful = helpful_curves(Rows(outcome, groups, context[:, plain]), context[:, curves])
    return replace(recipe, clinical=np.concatenate([plain, curves[helpful]]))


def _selection(stage: ChainStage, training: TrainingSet) -> Selection:
    if stage.key not in training.memo:
        training.memo[stage.key] = stage.method.run(training)
    selection: Selection = training.memo[stage.key]
    return selection
