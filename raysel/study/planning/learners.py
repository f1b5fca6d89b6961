"""From the `classifier` setting to the model that judges each method."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from raysel.errors import InputError
from raysel.models.catalogue import (
    AUTOMATIC,
    FOR_EVERY_OUTCOME,
    SUMMARIES,
    learner_named,
    options_of,
)
from raysel.models.classifiers import Classifier, Labelled
from raysel.models.kernel_ridge import KernelRidge
from raysel.models.learner import Learner
from raysel.models.linear import Shrunk
from raysel.models.quadratic import Quadratic
from raysel.outcomes.base import Outcome
from raysel.selectors.method import Method
from raysel.selectors.methods.univariate.all_features import AllFeaturesMethod
from raysel.study.planning.syntax import Term, built, check_options, numbered, parse, printed

# One object each, so that twins share their fits.
SHRUNK, QUADRATIC, KERNEL_RIDGE = Shrunk(), Quadratic(), KernelRidge()


class Judge(NamedTuple):
    text: str
    name: str
    learner: Learner | None = None  # None leaves the choice to raysel

    def after(self, methods: Sequence[Method]) -> Learner:
        """The model for what these stages choose."""
        if self.learner:
            return self.learner
        if any(method.spreads for method in methods):
            return QUADRATIC
        if methods and all(isinstance(method, AllFeaturesMethod) for method in methods):
            return KERNEL_RIDGE
        return SHRUNK


def judges_for(classifiers: Collection[Any], outcome: Outcome) -> list[Judge]:
    return [
        Judge(term.text, term.name, _learner(term, outcome))
        for term in classifier_terms(classifiers)
    ]


def classifier_terms(classifiers: Collection[Any]) -> Iterator[Term]:
    seen: list[str] = []
    for given in classifiers:
        if not isinstance(given, str):
            yield Term("", {"estimator": given}, numbered(printed(given), seen))
            continue
        for chain in parse(given):
            if len(chain.terms) > 1 or chain.size:
                raise InputError(f"A classifier takes no + or @: {given!r}.")
            yield chain.terms[0]


def _learner(term: Term, outcome: Outcome) -> Learner | None:
    name, options, text = term
    if not name or "." in name:
        return _foreign(built(term) if name else options["estimator"], text, outcome)
    if name not in SUMMARIES:
        raise InputError(
            f"Unknown classifier {text!r}. Choose one of {', '.join(SUMMARIES)}, "
            "or give a scikit-learn class by its import path."
        )
    check_options(name, options, () if name == AUTOMATIC else options_of(name))
    if name == AUTOMATIC:
        return None
    learner = learner_named(name, options)
    if outcome.kind not in learner.outcomes:
        raise InputError(
            f"The classifier {name} does not support {outcome.wording}. "
            f"Choose one of {', '.join(FOR_EVERY_OUTCOME)}, or a scikit-learn estimator."
        )
    try:
        if not all(value > 0 for value in options.values() if isinstance(value, int | float)):
            raise ValueError("its numbers must be above 0")
        if isinstance(learner, Classifier):  # a trial fit finds wrong options, and compiles it here
            rows = np.arange(20)
            learner.function(Labelled(np.cos(rows)[:, None], rows % 2, rows, 0))
        elif not all(isinstance(value, int | float) for value in options.values()):
            raise ValueError("its options are numbers")
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot use the classifier {text}: {error}") from None
    return learner


def _foreign(estimator: Any, text: str, outcome: Outcome) -> Learner:
    from sklearn.base import is_classifier, is_regressor

    from raysel.models.foreign import ForeignLearner

    if isinstance(estimator, type) or not all(hasattr(estimator, a) for a in ("fit", "predict")):
        raise InputError(f"{text} is not a scikit-learn estimator object that predicts.")
    tagged = hasattr(estimator, "__sklearn_tags__")
    unfit, is_unfit = (
        ("regressor", is_regressor) if outcome.has_classes else ("classifier", is_classifier)
    )
    if tagged and is_unfit(estimator):
        raise InputError(f"{text} is a {unfit}, and does not support {outcome.wording}.")
    return ForeignLearner(estimator)
