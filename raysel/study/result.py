"""A finished study. Its plain fields are result.json; the others have files of their own."""

import math
from functools import cached_property
from typing import Annotated, Any

import pandas as pd
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, InstanceOf

from raysel.errors import InputError
from raysel.metrics.interval import Interval
from raysel.study.model import Model

FORMAT = 1


def _restored(value: Any) -> Any:
    """JSON has no NaN, and stores null for it."""
    if isinstance(value, dict):
        return {key: _restored(item) for key, item in value.items()}
    return math.nan if value is None else value


Number = Annotated[float, BeforeValidator(_restored)]
Estimate = Annotated[Interval, BeforeValidator(_restored)]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class SignatureFeature(Part):
    name: str
    frequency: float
    near_copies: list[str]
    joint_frequency: float  # of trials that chose it or a near-copy
    auc: Number  # of the feature alone, on all rows
    cohens_d: Number
    adjusted_p: Number
    percentiles: list[list[Number]]  # the 5th, 25th, 50th, 75th and 95th, for each class


class Comparison(Part):
    method: str
    auc_difference: float  # the winner's minus this method's
    auc_p: Number
    stability_difference: Number
    stability_p: Number


class SiteResult(Part):
    site: str
    n_samples: int
    n_positive: int
    auc: Estimate


class PathStep(Part):
    stage: str
    features: list[str]
    inner_score: float


class RankedPart(Part):
    """A brain region or a gene, with its most often chosen pair."""

    name: str
    frequency: float  # of trials that chose any of its pairs
    share: float  # of all the pairs chosen
    best_pair: str
    adjusted_p: Number  # the smallest among its chosen pairs


class Result(Part):
    format: int = FORMAT
    name: str
    n_samples: int
    n_patients: int
    events: int  # the patients in the smaller class
    n_features: int
    target: str
    classes: dict[str, int]  # negative, then positive
    positive: str
    best: str | None  # None if every method is excluded or failed
    features: list[str] = []
    auc: Estimate
    signal: bool
    stability: Estimate
    shuffled_stability: Number = math.nan
    permutation_p: float | None = None
    signature: list[SignatureFeature] = []
    comparisons: list[Comparison] = []
    path: list[PathStep] = []
    sites: list[SiteResult] = []
    regions: list[RankedPart] = []
    genes: list[RankedPart] = []
    columns_read: int
    set_aside: dict[str, str]
    missing_values: int
    train_rows: float  # in the mean trial
    test_rows: float
    notes: list[str]
    configuration: dict[str, Any]
    data_hash: str
    versions: dict[str, str]

    summary: InstanceOf[pd.DataFrame] = Field(exclude=True)
    frequencies: InstanceOf[pd.DataFrame] = Field(exclude=True)
    records: Any = Field(exclude=True)  # an Arrow table
    model: InstanceOf[Model] | None = Field(None, exclude=True)

    @cached_property
    def trials(self) -> pd.DataFrame:
        """The records: a row for each method and trial."""
        frame: pd.DataFrame = self.records.to_pandas()
        return frame

    @property
    def contenders(self) -> int:
        """How many methods the winner was chosen among."""
        return int(self.summary.dropna(subset="auc")["status"].ne("reference").sum())

    def row(self, method: str | None = None) -> dict[str, Any]:
        """A method's row of the summary; the winner's by default."""
        names = list(self.summary["method"])
        if (method or self.best) not in names:
            raise InputError(
                f"There is no method {method or self.best!r} among {', '.join(names)}."
            )
        return dict(self.summary.iloc[names.index(method or self.best)])
