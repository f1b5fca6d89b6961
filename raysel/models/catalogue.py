"""The names that `--classifier` takes."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from raysel.models.classifiers import CLASSIFIERS, Classifier
from raysel.models.kernel_ridge import KernelRidge
from raysel.models.learner import Learner
from raysel.models.linear import Ridge, Shrunk
from raysel.models.quadratic import Quadratic

AUTOMATIC = "auto"
FOR_EVERY_OUTCOME: dict[str, Callable[..., Learner]] = {
    "shrunk": Shrunk,
    "quadratic": Quadratic,
    "kernel_ridge": KernelRidge,
    "ridge": Ridge,
}
SUMMARIES = {
    AUTOMATIC: "shrunk; quadratic after a search; kernel_ridge for all_features",
    **{name: str(maker.__doc__) for name, maker in (FOR_EVERY_OUTCOME | CLASSIFIERS).items()},
}


def options_of(name: str) -> list[str]:
    if name in CLASSIFIERS:
        return list(inspect.signature(CLASSIFIERS[name]).parameters)[1:]
    return list(inspect.signature(FOR_EVERY_OUTCOME[name]).parameters)


def learner_named(name: str, options: dict[str, Any]) -> Learner:
    if name in CLASSIFIERS:
        return Classifier(partial(CLASSIFIERS[name], **options))
    return FOR_EVERY_OUTCOME[name](**options)
