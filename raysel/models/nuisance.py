"""What is left to choose from once the sites and the clinical variables have had their say."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.models.clinical import clinical_penalties, clinical_weights
from raysel.models.training import Rows, TrainingSet, once
from raysel.outcomes.base import Outcome
from raysel.preprocessing.adjustment import least_squares
from raysel.preprocessing.scaling import rescale


def unexplained_outcome(rows: Rows) -> Outcome:
    """The outcome, whose residuals are then those of the clinical model."""
    if not rows.clinical.shape[1]:
        return rows.outcome
    return replace(rows.outcome, offset=rows.clinical @ clinical_weights(rows))


def unexplained(values: Floats, rows: Rows) -> Floats:
    """Columns less their site's mean, and less what the clinical variables say of them.

    A variable that the model shrinks away is left out: it would only add noise.
    """
    centred = rows.outcome.within_sites(values)
    if rows.clinical.shape[1]:
        kept = clinical_penalties(rows) < rows.outcome.information_rows
        clinical = rows.outcome.within_sites(rows.clinical[:, kept])
        centred -= clinical @ least_squares(clinical, centred)
    return centred


class SelectionView(NamedTuple):
    training: TrainingSet
    columns: Ints  # where its columns lie in the model's training set


def selection_view(training: TrainingSet, nuisance: bool) -> SelectionView:
    """What methods choose from. A feature that marks a site or echoes age has nothing left here."""
    if nuisance:
        return _without_nuisance(training)
    return SelectionView(training, np.arange(training.moments.means.shape[1]))


def has_nuisance(rows: Rows) -> bool:
    return bool(rows.clinical.shape[1] or rows.outcome.sites.any())


@once
def _without_nuisance(training: TrainingSet) -> SelectionView:
    rows = training.rows
    left = unexplained(training.Z, rows)
    varying, scaling, moments = rescale(left, rows.outcome.labels)
    values = partial(scaling.gather, left, np.arange(len(left)), varying)
    rest = Rows(unexplained_outcome(rows), rows.groups, rows.clinical[:, :0])
    source = training.source.take(varying)
    source = source._replace(deviation=source.deviation * scaling.deviation)
    view = TrainingSet(values, moments, rest, training.seed, training.backend, source)
    if rows.clinical.shape[1]:
        Z = training.Z  # holding the training set itself would make a cycle
        view.unadjusted = lambda: Z.take(varying, axis=1)
    return SelectionView(view, varying)
