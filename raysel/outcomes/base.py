"""What a study, a model and a selector may ask of an outcome.

Decisions are rows x columns: one column, or one for each of several classes. A stack of them has
a further axis in front. The defaults here are those of least squares.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from raysel.arrays import Floats, Ints, Singles
from raysel.data.dataset import Dataset
from raysel.kernels.descent import descend_squares
from raysel.kernels.shrinkage import signed_ridges
from raysel.metrics.interval import Z95, Interval, variance_over_patients
from raysel.outcome_kinds import class_of
from raysel.outcomes.regression import Regression

FEWEST_PATIENTS, FEWEST_CASES = 30, 8  # among the rows with no gap, to claim anything of them
OPPOSED_Z = 3.0  # the standard errors by which a weight must oppose its feature's own direction


@dataclass(frozen=True)
class Link(ABC):
    """From a model's decisions to what `predict` shows. Its fields are plain numbers.

    Sites are numbered as in training. A higher number is a new site, which gets the level of all
    the training patients.
    """

    # Sites x width: what each site adds to its rows' decisions. Empty for a study without sites.
    baselines: Floats = field(default_factory=lambda: np.empty(0), kw_only=True)

    # Held-out predictions get a link that was fitted on other patients, even without sites.
    is_cross_fitted: ClassVar[bool] = False

    def with_baselines(self, decisions: Floats, sites: Ints) -> Floats:
        """The decisions as the other methods take them."""
        table = np.append(self.baselines, np.zeros(decisions.shape[1]))
        return decisions + table.reshape(-1, decisions.shape[1]).take(sites, axis=0, mode="clip")

    @abstractmethod
    def columns(self, decisions: Floats, sites: Ints, classes: Sequence[str]) -> dict[str, Any]: ...

    @property
    def threshold(self) -> float:
        raise AttributeError("Only a model of two classes has a threshold.")

    def expected(self, decisions: Floats, sites: Ints, horizon: float | None) -> Floats:
        """What is compared with the outcome: a value, or probabilities."""
        return decisions[:, 0]

    @abstractmethod
    def scale(self, classes: Sequence[str], target: str) -> list[tuple[str, float, float]]:
        """For each column of decisions: what a formula gives, and its slope and intercept."""

    def at_times(self, times: Sequence[float]) -> Self:
        """The same link, predicting at these times if the outcome has any."""
        return self


class Penalties(NamedTuple):
    """A step of the elastic net. Columns whose gradient passes `bar` are tried."""

    bar: float
    lasso: float
    ridge: float
    tolerance: float


class Descent(NamedTuple):
    """The state of an elastic net, with a row for each fold."""

    coefficients: Floats
    residuals: Floats
    fitted: Floats


@dataclass(frozen=True, eq=False)
class Outcome(ABC):
    """The outcome of some rows. Rows are only ever compared within a site."""

    y: Any  # each row's class, value or time
    sites: Ints  # all 0 if there is one
    offset: Floats | None = field(default=None, kw_only=True)  # the clinical model's decisions

    kind: ClassVar[str]
    wording: ClassVar[str]  # completes "does not support ..."
    metric: ClassVar[str]  # a column's name
    metric_name: ClassVar[str]
    chance: ClassVar[float] = 0.5
    link: ClassVar[type[Link]]
    detail_names: ClassVar[dict[str, str]] = {}  # the further metrics: each one's column and name
    halves: ClassVar[tuple[str, str]] = ("lower half", "upper half")  # by their residuals
    recorded_as: ClassVar[str] = "test_values"  # y's column in trials.parquet
    has_classes: ClassVar[bool] = False
    shrinkage: ClassVar[float] = 80  # the default model's prior, as a number of patients
    feature_cost: ClassVar[float] = 0.0045  # of the way from chance to perfect, to pay for each
    is_regression: ClassVar[bool] = False  # a measurement: little noise, and the scale counts

    @classmethod
    def of(cls, dataset: Dataset, sites: Ints, times: Sequence[float] = ()) -> Self:
        return cls(dataset.y, sites)

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Ints) -> Self:
        values = {item.name: getattr(self, item.name) for item in fields(self)}
        arrays = {name: v[rows] for name, v in values.items() if isinstance(v, np.ndarray)}
        return replace(self, **arrays)

    def held_out(self, train: Ints, test: Ints) -> Self:
        """The test rows, with whatever their metrics need to know of the training rows."""
        return self.take(test)

    def pooled(self) -> Self:
        return replace(self, sites=np.zeros_like(self.sites))

    @property
    def labels(self) -> Ints:
        """What splits are stratified by, numbered from 0."""
        return np.zeros(len(self), dtype=np.int64)

    @property
    def width(self) -> int:
        """The number of columns of decisions."""
        return 1

    @property
    def can_train(self) -> bool:
        return bool(self.y.min() < self.y.max())

    def as_target(self) -> Any:
        """As scikit-learn's estimators take it."""
        return self.y.copy()

    def recorded(self) -> dict[str, Any]:
        """The columns that trials.parquet holds beside each test row."""
        return {self.recorded_as: self.y}

    def events(self, groups: Ints) -> int:
        """How many patients carry the information: those of the rarest label."""
        return min(self.patients_by_label(groups))

    def cases(self, groups: Ints) -> int:
        """How many patients the whole metric rests on."""
        return self.events(groups)

    def can_be_tested(self, groups: Ints, table_rows: int) -> bool:
        """Whether these rows, if they are only part of the table's, are enough for a claim."""
        if len(self) == table_rows:
            return True
        enough = len(np.unique(groups)) >= FEWEST_PATIENTS and self.cases(groups) >= FEWEST_CASES
        return enough and self.can_train

    def patients_by_label(self, groups: Ints) -> list[int]:
        return [len(np.unique(groups[self.labels == label])) for label in np.unique(self.labels)]

    # Describing.

    @property
    def horizon(self) -> float | None:
        """The time at which predictions are judged, if the outcome has times."""
        return None

    @property
    def median_follow_up(self) -> float:
        return math.nan

    def label_names(self, classes: Sequence[str]) -> Sequence[str]:
        """The columns of the cohort's table."""
        return classes

    def positive_class(self, classes: Sequence[str]) -> str | None:
        return None

    def positive_patients(self, groups: Ints) -> int:
        return len(np.unique(groups[self.labels == 1]))

    def display_groups(self, classes: Sequence[str]) -> tuple[Ints, list[str]]:
        """The groups in which features are shown: each row's, and their names."""
        residuals = self.pooled().residuals[:, 0]
        return (residuals > np.median(residuals)).astype(np.int64), list(self.halves)

    def separation(self, values: Floats, clipped: Floats) -> tuple[float, float]:
        """One feature's AUC, and Cohen's d of its clipped values, if there are two groups."""
        return math.nan, math.nan

    def error_and_offset(self, decisions: Floats) -> tuple[float, float]:
        """The mean absolute error and the mean error, where decisions are in y's own units."""
        return math.nan, math.nan

    def regression(self, groups: Ints) -> Regression | None:
        """The plain model that gives each variable's effect, if there is one."""
        return None

    # Fitting.

    def tree_targets(self) -> Floats:
        return self.residuals / max(self.residuals.std(), 1e-300)

    def balanced(self, counts: Floats) -> Floats:
        """Rows' weights, scaled so that classes weigh equally."""
        return counts

    @property
    def information_rows(self) -> float:
        """The penalty that would halve a standardised column's weight."""
        return len(self)

    def within_sites(self, values: Floats) -> Floats:
        """Columns less their site's mean."""
        means = self._site_members @ values
        centred: Floats = values - (means if len(means) == 1 else means[self.sites])
        return centred

    @cached_property
    def _site_members(self) -> Floats:
        members = self.sites == np.arange(self.sites.max(initial=0) + 1)[:, None]
        return np.asarray(members / np.maximum(members.sum(axis=1, keepdims=True), 1))

    @cached_property
    def residuals(self) -> Floats:
        """What the site and the offset leave to explain, in the units of decisions."""
        return self.within_sites(self._response() - (0 if self.offset is None else self.offset))

    def _response(self) -> Floats:
        return np.asarray(self.y[:, None], dtype=np.float64)

    def linear_fits(self, Z: Floats, penalties: Floats, subsets: Ints, signed: int) -> Floats:
        """Subsets x Z's columns x width: ridge weights for each subset, which is padded with -1.

        The first `signed` columns keep their own direction, unless they clearly oppose it.
        """
        centred, target = self.within_sites(Z), self.residuals[:, 0]
        weights = np.zeros((len(subsets), Z.shape[1]))
        gram, slopes = centred.T @ centred, target @ centred
        signed_ridges(gram, slopes, penalties, subsets, signed, self._opposing, weights)
        return weights[:, :, None]

    @cached_property
    def _opposing(self) -> float:
        return OPPOSED_Z**2 * float(np.vdot(self.residuals, self.residuals)) / len(self)

    @abstractmethod
    def intercepts(self, decisions: Floats) -> Floats:
        """Stack x width: what to add to a stack of these rows' decisions."""

    def association(self, Z: Floats) -> Floats:
        """Each standardised column's F statistic against the outcome."""
        target = self.residuals[:, 0]
        explained = (target @ Z) ** 2 / (len(Z) * (target @ target))
        return np.asarray((len(Z) - 2) * explained / np.maximum(1 - explained, 1e-20))

    def start_descent(self, masks: Floats, column: int) -> tuple[Floats, Floats]:
        """Each fold's residuals and fitted values with no feature, for one column of decisions."""
        target = self.residuals[:, column] / self.residuals[:, column].std()
        means = (masks @ target / masks.sum(axis=1))[:, None]
        return masks * (target - means), means - target  # so `fitted` holds the errors

    def descend(
        self, features: Singles, masks: Floats, gradients: Singles, step: Penalties, state: Descent
    ) -> None:
        descend_squares(features, masks, gradients, *step, *state)

    def held_out_loss(self, masks: Floats, state: Descent) -> float:
        """Of an elastic net, on the rows that each fold leaves out."""
        left_out = 1 - masks
        errors = np.vecdot(state.fitted**2, left_out) / left_out.sum(axis=1)
        return float(errors.sum()) / len(errors)

    @abstractmethod
    def fit_link(self, decisions: Floats, held_out: Outcome, held_out_decisions: Floats) -> Link:
        """Given the final model's decisions for these rows, and all trials' for their test rows.

        With sites, the slope is fitted within them, and each gets its baseline.
        """

    # Scoring.

    @abstractmethod
    def scores(self, decisions: Floats) -> tuple[Floats, Floats]:
        """For a stack of decisions: each one's metric, and each row's influence on it."""

    @property
    @abstractmethod
    def weight(self) -> float:
        """How much these rows count in a metric that is taken within sites."""

    def details(self, decisions: Floats) -> dict[str, Floats]:
        """For a stack of decisions, the metrics of `detail_names`."""
        return {}

    @abstractmethod
    def evidence(self, values: Floats, groups: Ints) -> Floats:
        """By how many standard errors these values of the metric lie above chance."""

    @abstractmethod
    def interval(
        self, value: float, variance: float, groups: Ints, quantile: float = Z95
    ) -> Interval:
        """The 95% interval of an estimate of the metric from these rows."""

    def measured(self, decisions: Floats, groups: Ints) -> Interval:
        """One fixed model's metric, with an interval that takes a patient's rows together."""
        [value], [influences] = self.scores(decisions[None])
        if np.isnan(value) or len(np.unique(groups)) < 2:
            return Interval(float(value), np.nan, np.nan)
        return self.interval(float(value), variance_over_patients(influences, groups), groups)


def outcome_class(kind: str) -> type[Outcome]:
    found: type[Outcome] = class_of(kind, "outcome")
    return found
