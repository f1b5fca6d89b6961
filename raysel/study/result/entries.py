"""The rows of a result's lists: a feature, a size, a site and so on."""

import math
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict

from raysel.metrics.interval import Interval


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
        return {variable.name: variable.codes for variable in self.characteristics}


class RetestSummary(Record):
    dropped: int  # features, for a low ICC
    notes: list[str]  # a sentence for each set of readings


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


class RankedMember(Record):
    """A brain region or a gene, with its most often chosen pair."""

    name: str
    frequency: float  # of trials that chose any of its pairs
    share: float  # of all the pairs chosen
    best_pair: str
    adjusted_p: Number  # the smallest among its chosen pairs
