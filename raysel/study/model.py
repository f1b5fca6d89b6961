"""The frozen model: preprocessing, classifier and calibration, as JSON that runs no code."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.errors import InputError
from raysel.kernels.linear import logistic, sigmoid
from raysel.scoring.predictors import Linear, Predictor, from_plain, to_plain
from raysel.selectors.scaling import medians

if TYPE_CHECKING:
    import pandas as pd

    from raysel.data.cohort import Cohort
    from raysel.data.reading import Reading

FORMAT = 1
FAR = 10  # standard deviations, or times smaller


@dataclass(frozen=True, eq=False)
class Model:
    features: tuple[str, ...]
    indicators: dict[str, tuple[str, str]]
    levels: dict[str, tuple[str, ...]]  # the values that each text column had
    classes: tuple[str, str]  # negative, positive
    fill: Floats
    mean: Floats
    deviation: Floats
    predictor: Predictor
    slope: float  # the log odds are slope x decision + intercept
    intercept: float

    @property
    def threshold(self) -> float:
        """The probability above which a row is called positive."""
        return float(self.probabilities(np.zeros(1))[0])

    def decide(self, X: Floats) -> Floats:
        return self.predictor.decide(self._standardised(X))

    def _standardised(self, X: Floats) -> Floats:
        Z = (np.where(np.isnan(X), self.fill, X) - self.mean) / self.deviation
        return np.ascontiguousarray(Z)

    def probabilities(self, decisions: Floats) -> Floats:
        return sigmoid(self.slope * decisions + self.intercept)

    def read(self, source: Any, reading: "Reading") -> "Cohort":
        """The model's columns, by name, from a DataFrame or else from the reading's files."""
        from raysel.data.cohort import Needs, load_cohort

        needs = Needs(self.features, (), self.indicators, self.levels, self.classes)
        cohort = load_cohort(source, reading, needs)
        same = ["These are the rows that the model was trained on: any AUC is optimistic."]
        notes = same if self.was_trained_on(cohort) else self._shifts(cohort.X)
        return replace(cohort, notes=(*cohort.notes, *notes))

    def was_trained_on(self, cohort: "Cohort") -> bool:
        """Known by their mean and spread, since a model holds no ids."""
        Z = self._standardised(cohort.X[~cohort.blank])
        return len(Z) > 1 and np.allclose([Z.mean(axis=0), Z.std(axis=0) - 1], 0, atol=1e-6)

    def _shifts(self, X: Floats) -> Iterator[str]:
        """Other units cannot be told from another scanner, so they are named and not refused."""
        typical, known = medians(X), ~np.isnan(X).all(axis=0)
        for at in np.flatnonzero(known):
            name, new = self.features[at], typical[at]
            old, deviation = self.fill[at], self.deviation[at]
            rescaled = len(X) >= 10 and abs(new) * FAR < abs(old) > 1.5 * deviation
            if name not in self.indicators and (rescaled or abs(new - old) > FAR * deviation):
                yield f"Check the units of {name}: median {new:.3g} here, {old:.3g} in training."

    def predictions(self, cohort: "Cohort") -> "pd.DataFrame":
        import pandas as pd

        decisions = self.decide(cohort.X)
        called = np.where(decisions > 0, self.classes[1], self.classes[0])
        return pd.DataFrame(
            {
                "id": cohort.ids,
                "probability": np.where(cohort.blank, np.nan, self.probabilities(decisions)),
                "class": np.where(cohort.blank, "", called),
            }
        )

    def formula(self) -> str | None:
        """A linear model's log odds, in the features' own units."""
        if not isinstance(self.predictor, Linear):
            return None
        weights = self.slope * self.predictor.coefficients / self.deviation
        constant = self.slope * self.predictor.intercept + self.intercept - weights @ self.mean
        terms = [
            f"  {'-' if weight < 0 else '+'} {abs(weight):.8g} * {name}"
            for weight, name in zip(weights, self.features, strict=True)
        ]
        return "\n".join([f"log odds of class {self.classes[1]} = {constant:.8g}", *terms])

    def to_json(self) -> str:
        plain = {
            key: getattr(value, "tolist", lambda v=value: v)() for key, value in vars(self).items()
        }
        stored = {"format": FORMAT} | plain | {"predictor": to_plain(self.predictor)}
        return json.dumps(stored, indent=1, allow_nan=False)

    @classmethod
    def from_json(cls, text: str) -> Self:
        stored = json.loads(text)
        check_format(stored, FORMAT, "model")
        return cls(
            tuple(stored["features"]),
            {name: (pair[0], pair[1]) for name, pair in stored["indicators"].items()},
            {name: tuple(values) for name, values in stored["levels"].items()},
            (stored["classes"][0], stored["classes"][1]),
            np.array(stored["fill"]),
            np.array(stored["mean"]),
            np.array(stored["deviation"]),
            from_plain(stored["predictor"]),
            stored["slope"],
            stored["intercept"],
        )


def check_format(stored: dict[str, Any], known: int, what: str) -> None:
    if stored["format"] > known:
        raise InputError(
            f"This {what} has format {stored['format']}, from a newer raysel. Upgrade to open it."
        )


def calibration(decisions: Floats, y: Ints, rows: int) -> tuple[float, float]:
    """Platt's slope and intercept, from held-out decisions that cover `rows` rows many times over.

    The slope stays positive, so that probabilities never reverse the model's ranking.
    """
    positives = y.mean() * rows
    softened = np.where(y == 1, (positives + 1) / (positives + 2), 1 / (rows - positives + 2))
    # One wild feature value gives a wild decision, which would flatten the slope for everyone.
    decisions = decisions.clip(*np.percentile(decisions, (2, 98)))
    # The penalty is too small to matter, unless the decisions are all alike.
    slopes, intercept = logistic(decisions[:, None], softened, np.ones(len(y)), 1e-6)
    if slopes[0] > 1e-3:
        return float(slopes[0]), intercept
    return 1e-3, float(np.log(softened.mean() / (1 - softened.mean())))
