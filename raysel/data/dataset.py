"""What a study works on. NumPy only, so that workers need not import pandas."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from raysel.arrays import Flags, Floats, Ints
from raysel.data.encoding import Encoding
from raysel.data.findings import Code, Finding
from raysel.data.sentences import sentences, worded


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
    kind: str = "classes"
    event: Flags | None = None  # for survival: true if the time is an event's
    encoding: Encoding = field(default_factory=Encoding)
    sites: tuple[str, ...] | None = None  # each row's site
    site_column: str | None = None
    # Column -> each row's value, for columns that name a centre or scanner when no site was given.
    suspected_sites: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    clinical: Covariates | None = None
    adjust: Covariates | None = None
    # Column -> why it is no feature. The outcome's own columns are not among them.
    reasons: Mapping[str, Finding] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()  # all else that the reader found out
    schema: Mapping[str, Any] = field(default_factory=dict)  # as JSON, for the run folder
    icc: Mapping[str, float] = field(default_factory=dict)  # of each feature that --retest covers
    columns_read: int = 0

    @property
    def set_aside(self) -> dict[str, str]:
        return self.set_aside_except(())

    def set_aside_except(self, codes: Collection[Code]) -> dict[str, str]:
        """Column -> why it is no feature, in a few words that columns of a kind share."""
        reasons = self.reasons.items()
        return {name: worded(why, "reason") for name, why in reasons if why.code not in codes}

    @property
    def notes(self) -> tuple[str, ...]:
        """Fit for the report: counts, never ids."""
        return sentences(self.findings, "note")

    @property
    def private_notes(self) -> tuple[str, ...]:
        """These may name patients, so they are for the terminal alone."""
        return sentences(self.findings, "private")

    @property
    def checks(self) -> tuple[str, ...]:
        """What the answer itself asks the user to check."""
        return sentences(self.findings, "check")
