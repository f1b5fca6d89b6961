"""From the `classifier` setting to the model that judges each method."""

from collections.abc import Sequence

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
from raysel.selectors.all_features import AllFeatures
from raysel.selectors.method import Method
from raysel.study.syntax import check_options, parse


class Learners:
    def __init__(self, text: str, outcome: Outcome) -> None:
        self.named = None if text == AUTOMATIC else _learner(text, outcome)
        self.shrunk = Shrunk()  # one object, so that twins share their fits

    def after(self, methods: Sequence[Method]) -> Learner:
        """The model for what these stages choose."""
        if self.named:
            return self.named
        if any(method.spreads for method in methods):
            return Quadratic()
        if methods and all(isinstance(method, AllFeatures) for method in methods):
            return KernelRidge()
        return self.shrunk


def _learner(text: str, outcome: Outcome) -> Learner:
    chains = parse(text)
    name, options, whole = chains[0].terms[0]
    if name not in SUMMARIES.keys() - {AUTOMATIC} or len(chains) > 1 or len(chains[0].terms) > 1:
        raise InputError(f"Unknown classifier {text!r}. Choose one of {', '.join(SUMMARIES)}.")
    check_options(name, options, options_of(name))
    learner = learner_named(name, options)
    if outcome.kind not in learner.outcomes:
        raise InputError(
            f"The classifier {name} cannot serve {outcome.wording}. "
            f"Choose one of {', '.join(FOR_EVERY_OUTCOME)}."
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
        raise InputError(f"Cannot use the classifier {whole}: {error}") from None
    return learner
