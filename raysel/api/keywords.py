"""The settings as keywords, for editors and type checkers. A test holds them to `Settings`."""

from collections.abc import Sequence
from os import PathLike
from typing import Any, Literal, Protocol, TypedDict

from raysel.outcome_kinds import OutcomeForm

File = str | PathLike[str]
Files = File | Sequence[File]
Columns = str | Sequence[str]


class HasParameters(Protocol):
    def get_params(self, deep: bool = ...) -> dict[str, Any]: ...


class Selects(Protocol):
    def select(self, training: Any, /) -> Any: ...


MethodLike = str | HasParameters | Selects
ClassifierLike = str | HasParameters


class SearchKeywords(TypedDict, total=False):
    # What to read.
    target: Columns
    labels: File
    outcome: OutcomeForm
    follow_up: Columns
    positive: str | int | bool | Sequence[str | int]
    classes: str | Sequence[str | int]
    id: str
    group: str
    site: str
    clinical: Columns
    adjust: Columns
    feature: Columns
    drop: Columns
    missing: str | float | Sequence[str | float]
    encoding: str
    transpose: bool
    long: Columns
    stack: bool
    sheet: str
    retest: Files
    min_icc: float
    # What decides the numbers.
    references: MethodLike | Sequence[MethodLike]
    n_features: int | str | Sequence[int]
    keep: int
    classifier: ClassifierLike | Sequence[ClassifierLike]
    rule: Literal["evidence", "product"]
    harmonize: Literal["combat"] | None
    times: float | Sequence[float]
    trials: int | None
    resampling: Literal["split", "bootstrap", "kfold", "site"]
    folds: int
    cv: object
    train_size: float
    test_sets: int
    seed: int
    time_limit: float | str
    permutations: int
    # Where it runs and is stored.
    backend: Literal["serial", "local", "ray"]
    address: str
    workers: int | None
    out: File | None
    tracking: bool
    tracking_uri: str
    track_training_rows: bool
    experiment: str
    name: str


class Keywords(SearchKeywords, total=False):
    methods: MethodLike | Sequence[MethodLike]
