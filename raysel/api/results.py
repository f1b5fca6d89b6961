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
from raysel.models.frozen import Model
from raysel.outcomes.targets import is_survival, outcome_of_target
from raysel.report.answer import answer, caveats
from raysel.study.result import StoredResult
from raysel.study.settings import Design, validated

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Result(StoredResult):
    """A finished study: its answer, its tables and figures, and its frozen model.

    Attributes
    ----------
    best : str or None
        The winning method.
    features, confirmed : list of str
        The signature, best first, and those of it that pass the error control.
    performance, stability : Interval
        Each has `value`, `low` and `high`, corrected for the choice of a winner. `metric` names the
        first. For classes it is `auc` too.
    verdict : str
        What the study may claim: "signature", "no signal", or with `clinical` "adds nothing" or
        "untested".
    signal : bool
        Whether the verdict is "signature". A folder of format 2 keeps what it stored.
    added_value : Interval or None
        With `clinical`: what the features add to the clinical variables.
    summary, frequencies, trials : DataFrame
        A row for each method; for each method and feature; for each method and trial.
    """

    @classmethod
    def of(cls, result: StoredResult) -> Self:
        return cls.model_construct(**{name: getattr(result, name) for name in cls.model_fields})

    def plot(self, name: str = "decision_graph") -> "Figure":
        """One of the report's figures, by the name of its SVG file."""
        from raysel.report.figures import draw

        return draw(self, name)

    def predict(self, table: Any, times: Any = (), **reading: Any) -> pd.DataFrame:
        """A row for each row of a DataFrame, an array or files. A DataFrame's index is kept.

        `times` are those at which to predict survival, if not the study's.
        """
        wanted = validated(Design, {"times": times}).times
        return self.frozen_model().predictions(_noted(self.read(table, **reading)), wanted)

    def evaluate(self, table: Any, target: Any = None, event: Any = None, **reading: Any) -> Any:
        """The frozen model on new patients. `target` and `event` name a column, or hold values.

        Returns the Validation of the outcome's kind: it has `metric`, `performance`, the same as
        `auc`, `c_index` or `r2`, and that kind's further figures.
        """
        from raysel.report.external_text import warnings
        from raysel.study.external import external

        if is_survival(target):
            outcome: Any = outcome_of_target(target)
            target, event = outcome.y, outcome.event
            if event.any():  # whatever marked an event in training
                reading["positive"] = True
        by_position = not isinstance(table, pd.DataFrame)
        for role, name, given in (("target", self.target, target), ("event", self.event, event)):
            if name and given is not None and not isinstance(given, str):
                table, given = _with_column(table, name, given, by_position), None
            if name:
                reading[role] = given or name
        cohort = external("", self, self.frozen_model(), _noted(self.read(table, **reading)))
        for sentence in warnings(self, cohort):
            logging.getLogger("raysel").warning(sentence)
        return cohort.validation

    def read(self, table: Any, sites: Any = None, **reading: Any) -> Cohort:
        """`sites` names their column, or holds them."""
        if sites is not None and not isinstance(sites, str):
            by_position = not isinstance(table, pd.DataFrame)
            table, sites = _with_column(table, "site", sites, by_position), "site"
        reading |= {"site": sites} if sites else {}
        files = {"tables": table} if names_files(table) else {}
        return self.frozen_model().read(
            None if files else table, validated(Reading, reading | files)
        )

    def frozen_model(self) -> Model:
        if self.model is None:
            raise InputError("This run has no model: every method was excluded or failed.")
        return self.model

    def _shown(self) -> pd.DataFrame:
        figures = [self.metric, "stability", "score", "n_features"]
        return self.summary[["method", "status", *figures, "twin_of", "reason"]]

    def __repr__(self) -> str:
        table = self._shown().to_string(index=False, float_format="{:.3f}".format)
        return "\n".join([*answer(self), *caveats(self), "", table])

    __str__ = __repr__

    def _repr_html_(self) -> str:
        from html import escape

        table = self._shown().to_html(index=False, float_format="{:.3f}".format)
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
                result.metric: result.performance.value,
                f"{result.metric}_low": result.performance.low,
                f"{result.metric}_high": result.performance.high,
                "verdict": result.verdict.value,
                "signal": result.has_signature,
                "stability": result.stability.value,
                "n_samples": result.n_samples,
                "positive": result.positive,
                "features": "; ".join(own.name for own in result.signature if result.has_signature),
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


def _with_column(table: Any, name: str, values: Any, by_position: bool) -> pd.DataFrame:
    frame = table if isinstance(table, pd.DataFrame) else pd.DataFrame(table).add_prefix("x")
    if by_position or not isinstance(values, pd.Series) or set(values.index) != set(frame.index):
        values = np.asarray(values)
    return frame.assign(**{name: values})


def _noted(cohort: Cohort) -> Cohort:
    for note in cohort.notes:
        logging.getLogger("raysel").warning(note)
    return cohort
