"""A model of several classes on new patients."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from raysel.arrays import Ints
from raysel.metrics.auc import score_interval
from raysel.metrics.concordance import Pairs
from raysel.metrics.interval import UNDEFINED, Interval, variance_over_patients
from raysel.metrics.validation import Calls, Measure, Validation, calls, point
from raysel.outcomes.baselines import log_shares
from raysel.validation.predicted import Predicted
from raysel.validation.validator import Validator


@dataclass(frozen=True, kw_only=True)
class ClassFigures(Calls):
    """One class against the rest."""

    auc: Interval


@dataclass(frozen=True, kw_only=True)
class MulticlassValidation(Validation):
    balanced_accuracy: float
    accuracy: float
    brier: float  # summed over the classes
    classes: dict[str, ClassFigures]
    confusion: list[list[int]]  # a row for each true class, a column for each called one

    @property
    def auc(self) -> Interval:
        return self.performance

    def measures(self) -> list[Measure]:
        return [
            Measure("balanced_accuracy", "Balanced accuracy", point(self.balanced_accuracy)),
            Measure("accuracy", "Accuracy", point(self.accuracy)),
            Measure("brier", "Brier score", point(self.brier)),
        ]

    def class_estimates(self) -> list[tuple[str, str, Interval]]:
        return [
            (key, label, estimate)
            for label, figures in self.classes.items()
            for key, estimate in vars(figures).items()
        ]


class MulticlassValidator(Validator):
    def validation(self, predicted: Predicted) -> Validation:
        classes, details = self.model.classes, predicted.details()
        errors = predicted.expected - np.eye(len(classes))[predicted.outcome.y]
        return MulticlassValidation(
            balanced_accuracy=details["balanced_accuracy"],
            accuracy=details["accuracy"],
            brier=float(np.square(errors).sum(axis=1).mean()),
            classes=class_figures(predicted, classes),
            confusion=confusion(predicted).tolist(),
            **self.shared_figures(predicted),
        )


def class_figures(predicted: Predicted, names: Sequence[str]) -> dict[str, ClassFigures]:
    y, groups, logs = predicted.outcome.y, predicted.groups, log_shares(predicted.decisions)
    figures = {}
    for place, name in enumerate(names):
        member, auc = y == place, UNDEFINED
        pairs = Pairs.of_classes(member, predicted.strata)
        [value], [influences] = pairs.concordance(logs.T[[place]])
        if not math.isnan(value):
            patients = [len(np.unique(groups[rows])) for rows in (member, ~member)]
            auc = score_interval(float(value), patients, variance_over_patients(influences, groups))
        called = predicted.shifted.argmax(axis=1) == place
        figures[name] = ClassFigures(auc=auc, **vars(calls(called, member, groups)))
    return figures


def confusion(predicted: Predicted) -> Ints:
    count = predicted.outcome.width
    cells = predicted.outcome.y * count + predicted.shifted.argmax(axis=1)
    return np.bincount(cells, minlength=count**2).reshape(count, count)
