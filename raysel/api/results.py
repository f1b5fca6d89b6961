"""Results as users hold them: they show themselves, draw their plots and predict."""

import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from raysel.data.cohort import Cohort
from raysel.data.reading import Reading
from raysel.errors import InputError
from raysel.metrics.validation import Validation, validation
from raysel.report.answer import answer, caveats
from raysel.study import result as stored
from raysel.study.model import Model
from raysel.study.settings import validated

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHOWN = ["method", "status", "auc", "stability", "score", "n_features", "twin_of", "reason"]


class Result(stored.Result):
    @classmethod
    def of(cls, result: stored.Result) -> Self:
        return cls.model_construct(**{name: getattr(result, name) for name in cls.model_fields})

    def plot(self, name: str = "decision_graph") -> "Figure":
        """One of the report's figures, by the name of its SVG file."""
        from raysel.report.figures import draw

        return draw(self, name)

    def predict(self, table: Any, **reading: Any) -> pd.DataFrame:
        """The id, probability and class of each row of a DataFrame, an array or files."""
        return self.frozen_model().predictions(_noted(self.read(table, **reading)))

    def evaluate(self, table: Any, target: Any = None, **reading: Any) -> Validation:
        """The frozen model on new patients. `target` names their outcome column, or holds it."""
        if target is not None and not isinstance(target, str):
            if not isinstance(table, pd.DataFrame):
                table, target = pd.DataFrame(table).add_prefix("x"), np.asarray(target)
            elif isinstance(target, pd.Series) and set(target.index) != set(table.index):
                target = target.to_numpy()
            table, target = table.assign(**{self.target: target}), None
        return self.validation_on(_noted(self.read(table, target=target or self.target, **reading)))

    def validation_on(self, cohort: Cohort) -> Validation:
        if cohort.y is None:
            raise InputError("Validation needs the outcome column.")
        model, known = self.frozen_model(), (cohort.y >= 0) & ~cohort.blank
        if not known.any():
            raise InputError("No row has both an outcome and any of the model's features.")
        decisions = model.decide(cohort.X[known])
        predicted = model.probabilities(decisions)
        return validation(
            decisions, predicted, model.threshold, cohort.y[known], cohort.groups[known]
        )

    def read(self, table: Any, **reading: Any) -> Cohort:
        files = {"tables": table} if names_files(table) else {}
        return self.frozen_model().read(
            None if files else table, validated(Reading, reading | files)
        )

    def frozen_model(self) -> Model:
        if self.model is None:
            raise InputError("This run has no model: every method was excluded or failed.")
        return self.model

    def __repr__(self) -> str:
        table = self.summary[SHOWN].to_string(index=False, float_format="{:.3f}".format)
        return "\n".join([*answer(self), *caveats(self), "", table])

    __str__ = __repr__

    def _repr_html_(self) -> str:
        from html import escape

        table = self.summary[SHOWN].to_html(index=False, float_format="{:.3f}".format)
        text = " ".join([*answer(self), *caveats(self)])
        return f'<div class="tex2jax_ignore"><p>{escape(text)}</p>{table}</div>'


class Results(Mapping[str, Result]):
    """Several studies by name, such as one for each pair of classes."""

    def __init__(self, results: Mapping[str, Result]) -> None:
        self._results = dict(results)

    def __getitem__(self, name: str) -> Result:
        return self._results[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    @property
    def summary(self) -> pd.DataFrame:
        """A row a study."""
        return pd.DataFrame(
            {
                "study": name,
                "best": result.best or "",
                "auc": result.auc.value,
                "auc_low": result.auc.low,
                "auc_high": result.auc.high,
                "signal": result.signal,
                "stability": result.stability.value,
                "n_samples": result.n_samples,
                "positive": result.positive,
                "features": "; ".join(feature.name for feature in result.signature),
            }
            for name, result in self.items()
        )

    @property
    def methods(self) -> pd.DataFrame:
        """A row for each study and method."""
        summaries = {name: result.summary for name, result in self.items()}
        return pd.concat(summaries, names=["study"]).reset_index("study").reset_index(drop=True)

    def __repr__(self) -> str:
        return self.summary.drop(columns="features").to_string(index=False)

    def _repr_html_(self) -> str:
        return self.summary.to_html(index=False, float_format="{:.3f}".format)


def names_files(table: Any) -> bool:
    first = table[0] if isinstance(table, list | tuple) and table else table
    return isinstance(first, str | Path)


def _noted(cohort: Cohort) -> Cohort:
    for note in cohort.notes:
        logging.getLogger("raysel").warning(note)
    return cohort
