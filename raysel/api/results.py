"""Results as users hold them: they show themselves, draw their plots and predict."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from raysel.data.cohort import Cohort
from raysel.data.findings import Code
from raysel.data.reading import Reading
from raysel.errors import InputError
from raysel.models.frozen import Model
from raysel.outcomes.targets import is_survival, outcome_of_target
from raysel.report.answer import answer, caveats
from raysel.study.planning.settings import Design, validated
from raysel.study.result.digest import Digest, digest_of, studies_table, with_q_values
from raysel.study.result.stored import StoredResult

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_HELD = 64  # of a folder's results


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

    def plot(self, name: str = "decision_graph") -> Figure:
        """One of the report's figures, by the name of its SVG file."""
        from raysel.report.figures import draw

        return draw(self, name)

    def predict(self, table: Any, times: Any = (), **reading: Any) -> pd.DataFrame:
        """A row for each row of a DataFrame, an array or files. A DataFrame's index is kept.

        `times` are those at which to predict survival, if not the study's.
        """
        wanted = validated(Design, {"times": times}).times
        return self.frozen_model().predictions(noted(self.read(table, **reading)), wanted)

    def evaluate(self, table: Any, target: Any = None, event: Any = None, **reading: Any) -> Any:
        """The frozen model on new patients. `target` and `event` name a column, or hold values.

        Returns the Validation of the outcome's kind: it has `metric`, `performance`, the same as
        `auc`, `c_index` or `r2`, and that kind's further figures.
        """
        from raysel.report.external_text import warnings
        from raysel.validation.external import external

        if is_survival(target):
            outcome: Any = outcome_of_target(target)
            target, event = outcome.y, outcome.event
            if event.any():  # whatever marked an event in training
                reading["positive"] = True
        reading["target"] = self.target if target is None else target
        if self.event:
            reading["event"] = self.event if event is None else event
        cohort = external("", self, self.frozen_model(), noted(self.read(table, **reading)))
        for sentence in warnings(self, cohort):
            logging.getLogger("raysel").warning(sentence)
        return cohort.validation

    def read(self, table: Any, sites: Any = None, **reading: Any) -> Cohort:
        """`sites` names their column, or holds them."""
        reading |= {} if sites is None else {"site": sites}
        roles = {
            "target": (Code.OUTCOME, self.target),
            "event": (Code.EVENT, self.event or "event"),
            "site": (Code.SITE, "sites"),
        }
        values = {
            code: (name, _in_rows_of(table, reading.pop(setting)))
            for setting, (code, name) in roles.items()
            if not isinstance(reading.get(setting), str | None)
        }
        if not names_files(table):
            return self.frozen_model().read(table, validated(Reading, reading), values)
        if values:
            raise InputError("With files, target, event and sites must name columns.")
        return self.frozen_model().read(None, validated(Reading, reading | {"tables": table}))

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
    """Several studies by name, such as one for each outcome. Over 64 are read when asked for.

    Attributes
    ----------
    failed : dict
        Why each study that is not among them could not be run.
    """

    def __init__(
        self,
        names: Iterable[str],
        opened: Callable[[str], Result],
        failed: Mapping[str, str],
        digests: Sequence[Digest] = (),
    ) -> None:
        self._names, self._opened = dict.fromkeys(names), lru_cache(MOST_HELD)(opened)
        self.failed, self._digests = dict(failed), digests
        if len(self) <= MOST_HELD:  # so that they outlast their folder
            list(self.values())

    def __getitem__(self, name: str) -> Result:
        if name not in self._names:
            raise KeyError(name)
        return self._opened(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __reduce__(self) -> tuple[Any, ...]:
        results = dict(self)
        return Results, (list(results), results.__getitem__, self.failed, self._digests)

    @property
    def digests(self) -> Sequence[Digest]:
        if not self._digests:
            self._digests = with_q_values(list(map(digest_of, self.values())))
        return self._digests

    @property
    def summary(self) -> pd.DataFrame:
        """A row a study. Its `verdict` allows for their number, by its `q_value`."""
        return studies_table(self.digests, self.failed)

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


def _in_rows_of(table: Any, values: Any) -> Any:
    """A Series with a DataFrame's index is matched by that, and anything else by position."""
    have_indexes = isinstance(table, pd.DataFrame) and isinstance(values, pd.Series)
    if have_indexes and values.index.is_unique and set(values.index) == set(table.index):
        values = values.loc[table.index]
    return np.asarray(values, dtype=object)


def noted(cohort: Cohort) -> Cohort:
    for note in cohort.notes:
        logging.getLogger("raysel").warning(note)
    return cohort
