"""A finished study. Its plain fields are result.json; the others have files of their own."""

import math
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import chain
from typing import Any, Self

import pandas as pd
from pydantic import model_serializer

from raysel.errors import InputError
from raysel.metrics.interval import Interval
from raysel.outcomes.base import Outcome, outcome_class
from raysel.study.result.entries import Number, Record
from raysel.study.result.sections import (
    AddedValue,
    Claims,
    Effects,
    MethodTables,
    Performance,
    SiteFigures,
    StudyInput,
    Winner,
)
from raysel.study.result.verdict import Verdict

FORMAT = 3


class StoredResult(
    StudyInput, Performance, Winner, Effects, AddedValue, SiteFigures, Claims, MethodTables
):
    """All sections as one, which is how users and result.json have them."""

    format: int = FORMAT
    seconds: Number = math.nan  # from the first trial to the answer, in the run that finished it

    @classmethod
    def of_sections(cls, sections: Iterable[Record], seconds: float) -> Self:
        return cls(**dict(chain.from_iterable(sections)), seconds=seconds)

    @property
    def has_signature(self) -> bool:
        return self.verdict is Verdict.SIGNATURE

    def is_confirmed(self, feature: str) -> bool:
        """A folder of format 2 may list confirmed features though they add nothing."""
        return self.has_signature and feature in self.confirmed

    @property
    def auc(self) -> Interval:
        """The performance, for classes."""
        if self.metric != "auc":
            raise AttributeError(f"This study has no AUC: its `performance` is the {self.metric}.")
        return self.performance

    @model_serializer(mode="wrap")
    def _with_auc(self, plain: Callable[[Any], dict[str, Any]]) -> dict[str, Any]:
        fields = plain(self)
        return fields | {"auc": fields["performance"]} if self.metric == "auc" else fields

    @property
    def outcome_type(self) -> type[Outcome]:
        """Which knows the metric's name, its chance level and the further metrics."""
        return outcome_class(self.outcome)

    @cached_property
    def trials(self) -> pd.DataFrame:
        """The records: a row for each method and trial."""
        frame: pd.DataFrame = self.records.to_pandas()
        return frame

    @property
    def contenders(self) -> int:
        """How many methods the winner was chosen among."""
        return int(self.summary.dropna(subset=self.metric)["status"].ne("reference").sum())

    def row(self, method: str | None = None) -> dict[str, Any]:
        """A method's row of the summary; the winner's by default."""
        names = list(self.summary["method"])
        if (method or self.best) not in names:
            raise InputError(
                f"There is no method {method or self.best!r} among {', '.join(names)}."
            )
        return dict(self.summary.iloc[names.index(method or self.best)])
