"""A finished study. Its plain fields are result.json; the others have files of their own."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any

import pandas as pd
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, InstanceOf, model_serializer

from raysel.data.dataset import OutcomeKind
from raysel.errors import InputError
from raysel.metrics.interval import Interval
from raysel.models.frozen import Model
from raysel.outcomes import outcome_class
from raysel.outcomes.base import Outcome
from raysel.study.result.fingerprints import Fingerprints
from raysel.study.result.verdict import Verdict

FORMAT = 3


def _restored(value: Any) -> Any:
    """JSON has no NaN, and stores null for it."""
    if isinstance(value, dict):
        return {key: _restored(item) for key, item in value.items()}
    return math.nan if value is None else value


Number = Annotated[float, BeforeValidator(_restored)]
Estimate = Annotated[Interval, BeforeValidator(_restored)]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class SignatureFeature(Record):
    name: str
    frequency: float
    near_copies: list[str]
    joint_frequency: float  # of trials that chose it or a near-copy
    auc: Number = math.nan  # of the feature alone, on all rows, for two classes
    cohens_d: Number = math.nan  # of its clipped values, for two classes
    correlation: Number = math.nan  # of its ranks with the outcome, or with the hazard
    adjusted_p: Number  # of it or a near-copy, corrected for all features offered
    percentiles: list[list[Number]]  # the 5th, 25th, 50th, 75th and 95th, by `signature_groups`
    icc: float | None = None  # between the repeat readings, if there were any


class Effect(Record):
    """The log odds, log hazard or outcome that a step adds: a standard deviation, or a code's."""

    name: str
    step: float  # in the variable's own units
    alone: Estimate  # within sites, and given the clinical variables
    joint: Estimate  # given the other features too; undefined if the events are too few
    proportional_hazards_p: Number
    curved: bool = False  # the model has a curve of it, so `alone` is only its average trend


class Characteristic(Record):
    """A variable in each group of a Description."""

    name: str
    known: list[int]  # rows with a value
    codes: list[int]  # its two values, if it is a code such as 0 and 1, or 1 and 2
    counts: list[int]  # rows with the higher code
    percentiles: list[list[Number]]  # if not: the 5th, 25th, 50th, 75th and 95th


class Description(Record):
    groups: list[str]  # all rows first
    rows: list[int]
    patients: list[int]
    follow_up: Number  # its median
    characteristics: list[Characteristic]

    @property
    def codes(self) -> dict[str, list[int]]:
        return {own.name: own.codes for own in self.characteristics}


class Size(Record):
    """The winning method at one size, before the correction for choosing."""

    n_features: float
    chosen: bool
    performance: Estimate
    difference: Estimate  # this size's minus the chosen one's
    stability: Number


class Comparison(Record):
    method: str
    difference: Estimate  # the winner's performance minus this method's
    p: Number
    stability_difference: Number
    stability_p: Number

    @property
    def lead(self) -> Interval:
        """This method's performance minus the winner's."""
        return Interval(-self.difference.value, -self.difference.high, -self.difference.low)


class SiteResult(Record):
    site: str
    n_samples: int
    n_positive: int  # patients of the positive class, or with an event
    performance: Estimate
    error: Number = math.nan  # for a continuous outcome: the mean absolute error
    offset: Number = math.nan  # and the mean of predicted less observed

    @property
    def auc(self) -> Interval:
        return self.performance


class SiteMarks(Record):
    """The held-out macro AUC with which all features tell the sites apart."""

    before: Number
    after: Number  # harmonising


class PathStep(Record):
    stage: str
    features: list[str]
    inner_score: float


class RankedPart(Record):
    """A brain region or a gene, with its most often chosen pair."""

    name: str
    frequency: float  # of trials that chose any of its pairs
    share: float  # of all the pairs chosen
    best_pair: str
    adjusted_p: Number  # the smallest among its chosen pairs


class StoredResult(Record):
    format: int = FORMAT
    name: str
    outcome: OutcomeKind
    metric: str  # auc, c_index or r2
    n_samples: int
    n_patients: int
    events: int  # the patients with an event, or in the smallest class, or else all
    n_features: int
    target: str
    event: str | None = None
    classes: dict[str, int]  # negative, then positive, if there are two
    positive: str | None
    horizon: float | None = None  # the time of the time-dependent AUC
    best: str | None  # None if every method is excluded or failed
    paper_pick: str | None = None  # the method with the largest performance x stability
    features: list[str] = []
    confirmed: list[str] = []
    performance: Estimate
    verdict: Verdict
    signal: bool  # the verdict is a signature; before format 3, the performance beats chance
    stability: Estimate
    shuffled_stability: Number = math.nan
    permutation_p: float | None = None
    shuffles: int = 0  # of the outcome: those asked for, or those that few events called for
    signature: list[SignatureFeature] = []
    signature_groups: list[str] = []
    effects: list[Effect] = []  # the features, and then the clinical variables
    proportional_hazards_p: Number = math.nan  # of the model's risk score
    cohort: Description | None = None
    sizes: list[Size] = []
    comparisons: list[Comparison] = []  # the most accurate alternative first
    clinical: list[str] = []
    adjusted_for: list[str] = []
    clinical_only: Estimate | None = None
    clinical_method: str | None = None  # its row of the summary
    complete_rows: int | None = None  # with every covariate: for the added value and confirmation
    tested_rows: int | None = None  # with every adjusting variable: those that trials test on
    features_only: Estimate | None = None
    added_value: Estimate | None = None
    pooled: Estimate | None = None  # with sites: comparing patients of different sites too
    new_site: Estimate | None = None  # the sites left out in turn, weighed as in `performance`
    site_marks: SiteMarks | None = None
    path: list[PathStep] = []
    sites: list[SiteResult] = []
    regions: list[RankedPart] = []
    genes: list[RankedPart] = []
    columns_read: int
    columns: dict[str, Any] = {}  # what each column was taken for, and why
    set_aside: dict[str, str]
    missing_values: int
    train_rows: float  # in the mean trial
    test_rows: float
    notes: list[str]
    checks: list[str] = []  # what the answer asks the user to check
    configuration: dict[str, Any]
    data_hash: str
    versions: dict[str, str]
    seconds: Number = math.nan  # from the first trial to the answer, in the run that finished it

    summary: InstanceOf[pd.DataFrame] = Field(exclude=True)
    frequencies: InstanceOf[pd.DataFrame] = Field(exclude=True)
    records: Any = Field(exclude=True)  # an Arrow table
    model: InstanceOf[Model] | None = Field(None, exclude=True)
    clinical_model: InstanceOf[Model] | None = Field(None, exclude=True)
    fingerprints: InstanceOf[Fingerprints] | None = Field(None, exclude=True)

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
