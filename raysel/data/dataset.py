"""What a study works on. NumPy only, so that workers need not import pandas."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from raysel.arrays import Flags, Floats, Ints

OutcomeKind = Literal["classes", "multiclass", "continuous", "survival"]


@dataclass(frozen=True, eq=False)
class Covariates:
    """Clinical or adjusting columns as numbers. Text gives an indicator a value, less one."""

    values: Floats  # rows x names; NaN is missing
    names: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Dataset:
    """One problem, with no statistic fitted to it yet."""

    X: Floats  # rows x features, C order; NaN is missing and nothing is infinite
    y: Any  # each row's place in `classes` (Ints), or its value or time (Floats)
    groups: Ints  # each row's patient, numbered from 0 in order of appearance
    features: tuple[str, ...]
    classes: tuple[str, ...]  # negative then positive if there are two; none without classes
    target: str = "y"
    kind: OutcomeKind = "classes"
    event: Flags | None = None  # for survival: true if the time is an event's
    event_column: str | None = None
    # Each value of the event column -> whether it is an event, so a new cohort is read alike.
    event_coding: Mapping[str, bool] = field(default_factory=dict)
    sites: tuple[str, ...] | None = None  # each row's site
    site_column: str | None = None
    # Column -> each row's value, for columns that name a centre or scanner when no site was given.
    suspected_sites: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    clinical: Covariates | None = None
    adjust: Covariates | None = None
    # Indicator, of a feature or a covariate -> (the text column, the value that it marks).
    indicators: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    # Text column -> every value that it held, by which a new cohort's coding is checked.
    levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # Column -> the codes that were read as missing in it, and the unit that its numbers had.
    missing_codes: Mapping[str, tuple[float | str, ...]] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    # Column -> why it is no feature, in a few words that columns of a kind share.
    set_aside: Mapping[str, str] = field(default_factory=dict)
    schema: Mapping[str, Any] = field(default_factory=dict)  # as JSON, for the run folder
    icc: Mapping[str, float] = field(default_factory=dict)  # of each feature that --retest covers
    columns_read: int = 0
    notes: tuple[str, ...] = ()  # sentences fit for the report: counts, never ids
    private_notes: tuple[str, ...] = ()  # may name patients, so for the terminal alone
    checks: tuple[str, ...] = ()  # what the answer itself asks the user to check

    def column_of(self, variable: str) -> str:
        """The table's column that a feature or a covariate came from."""
        return self.indicators[variable][0] if variable in self.indicators else variable
