"""The sections of a result. Each is made in one place; a study that lacks one has its defaults."""

import math
from typing import Any

import pandas as pd
from pydantic import Field, InstanceOf

from raysel.metrics.interval import UNDEFINED
from raysel.models.frozen import Model
from raysel.study.planning.problem import MethodParts
from raysel.study.result.entries import (
    Comparison,
    Description,
    Effect,
    Estimate,
    Number,
    PathStep,
    RankedMember,
    Record,
    RetestSummary,
    SignatureFeature,
    SiteMarks,
    SiteResult,
    Size,
)
from raysel.study.result.fingerprints import Fingerprints
from raysel.study.result.verdict import Verdict


class StudyInput(Record):
    name: str
    outcome: str  # its kind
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
    cohort: Description | None = None
    clinical: list[str] = []
    adjusted_for: list[str] = []
    covariate_columns: dict[str, str] = {}  # the table's column for each of those two
    complete_rows: int | None = None  # with every covariate: for the added value and confirmation
    tested_rows: int | None = None  # with every adjusting variable: those that trials test on
    columns_read: int
    columns: dict[str, Any] = {}  # what each column was taken for, and why
    set_aside: dict[str, str]
    retest: RetestSummary | None = None
    missing_values: int
    train_rows: float  # in the mean trial
    test_rows: float
    notes: list[str]
    checks: list[str] = []  # what the answer asks the user to check
    configuration: dict[str, Any]
    data_hash: str
    versions: dict[str, str]


class Performance(Record):
    """Corrected for the choice of a winner."""

    performance: Estimate = UNDEFINED
    permutation_p: float | None = None
    shuffles: int = 0  # of the outcome: those asked for, or those that few events called for


class Winner(Record):
    best: str | None = None  # None if every method is excluded or failed
    paper_pick: str | None = None  # the method with the largest performance x stability
    features: list[str] = []
    stability: Estimate = UNDEFINED
    shuffled_stability: Number = math.nan
    signature: list[SignatureFeature] = []
    signature_groups: list[str] = []
    sizes: list[Size] = []
    comparisons: list[Comparison] = []  # the most accurate alternative first
    path: list[PathStep] = []
    regions: list[RankedMember] = []
    genes: list[RankedMember] = []
    model: InstanceOf[Model] | None = Field(default=None, exclude=True)
    fingerprints: InstanceOf[Fingerprints] | None = Field(default=None, exclude=True)


class Effects(Record):
    effects: list[Effect] = []  # the features, and then the clinical variables
    proportional_hazards_p: Number = math.nan  # of the model's risk score


class AddedValue(Record):
    clinical_only: Estimate | None = None
    clinical_method: str | None = None  # its row of the summary
    features_only: Estimate | None = None
    added_value: Estimate | None = None
    clinical_model: InstanceOf[Model] | None = Field(default=None, exclude=True)


class SiteFigures(Record):
    pooled: Estimate | None = None  # comparing patients of different sites too
    new_site: Estimate | None = None  # the sites left out in turn, weighed as in `performance`
    site_marks: SiteMarks | None = None
    sites: list[SiteResult] = []


class Claims(Record):
    verdict: Verdict = Verdict.NO_SIGNAL
    signal: bool = (
        False  # the verdict is a signature; before format 3, the performance beats chance
    )
    confirmed: list[str] = []
    signal_p: Number = (
        1.0  # of the verdict, for a job's false discovery rate; 1 without a signature
    )


class MethodTables(Record):
    method_parts: dict[str, MethodParts]  # by the method's name
    summary: InstanceOf[pd.DataFrame] = Field(exclude=True)
    frequencies: InstanceOf[pd.DataFrame] = Field(exclude=True)
    records: Any = Field(exclude=True)  # an Arrow table
