"""One validated configuration behind flags, job files and Python keywords."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)

from raysel.data.reading import Reading, Text, comma_separated, listed
from raysel.errors import InputError, suggestion
from raysel.study.planning.execution import Execution

DEFAULT_METHODS = ("grid", "lasso", "stable_signature")
SECONDS_IN = {"s": 1, "m": 60, "min": 60, "h": 3600}


def in_seconds(value: Any) -> Any:
    match = re.fullmatch(r"([\d.]+) *(s|m|min|h)", value) if isinstance(value, str) else None
    return float(match[1]) * SECONDS_IN[match[2]] if match else value


def auto_alone(sizes: tuple[Any, ...]) -> tuple[Any, ...]:
    if "auto" in sizes and len(sizes) > 1:
        raise ValueError("give auto or numbers, not both")
    return sizes


Methods = Annotated[tuple[Any, ...], BeforeValidator(listed)]  # text, or objects
Sizes = Annotated[
    tuple[PositiveInt | Literal["auto"], ...],
    BeforeValidator(comma_separated),
    AfterValidator(auto_alone),
    Field(min_length=1),
]
Times = Annotated[tuple[PositiveFloat, ...], BeforeValidator(comma_separated)]


class Design(BaseModel):
    """The settings that decide a study's numbers."""

    methods: Methods = Field(
        DEFAULT_METHODS,
        min_length=1,
        description="the methods to compare, such as lasso,t_score+pearson (see raysel methods)",
    )
    references: Methods = Field((), description="methods that are shown but cannot win")
    n_features: Sizes = Field(
        ("auto",), description="how many features to choose; auto or 3,5,10 compares sizes"
    )
    keep: PositiveInt | None = Field(None, description="what the first of two selectors keeps")
    classifier: Methods = Field(
        ("auto",),
        min_length=1,
        description="the model, or several: shrunk, ridge, svm, an import path and more",
    )
    rule: Literal["evidence", "product"] = Field(
        "evidence", description="who wins: accuracy first, or the paper's AUC x stability"
    )
    harmonize: Literal["combat"] | None = Field(
        None, description="take each site's shift and spread out of the features; needs --site"
    )
    times: Times = Field((), description="the times at which to predict survival, such as 12,36,60")
    trials: int | None = Field(
        None,
        ge=2,
        le=100_000,
        description="how many times to split the patients; 100, or fewer for over 2,000 patients",
    )
    resampling: Literal["split", "bootstrap", "kfold", "site"] = Field(
        "split", description="how a trial is drawn"
    )
    folds: int = Field(5, ge=2, description="the parts of --resampling kfold")
    cv: Any = None  # a scikit-learn splitter, its splits, or a number of folds
    train_size: float = Field(0.7, ge=0.1, le=0.9, description="the share of patients to train on")
    test_sets: int = Field(1, ge=1, le=5, description="also score this many parts of the test rows")
    seed: int = Field(0, ge=0, description="the seed of every random choice")
    time_limit: Annotated[float, BeforeValidator(in_seconds)] = Field(
        1800, gt=0, le=1e7, description="seconds for one try of a method; 30m and 2h work too"
    )
    permutations: int = Field(
        0, ge=0, le=100_000, description="repeat the study on shuffled labels, for a p-value"
    )

    @property
    def sizes(self) -> list[int]:
        """Those asked for; none if raysel is to choose."""
        return list(dict.fromkeys(size for size in self.n_features if isinstance(size, int)))


class Settings(Execution, Design, Reading):
    """Everything that a user can set."""

    name: Text | None = Field(None, description="the study's name")


def validated[Model: BaseModel](model: type[Model], values: Mapping[str, Any]) -> Model:
    """The model, or one message about the first thing that is wrong."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        key = str(first["loc"][0])
        if first["type"] == "extra_forbidden":
            hint = suggestion("n_features" if key == "k" else key, model.model_fields)
            raise InputError(f"Unknown setting {key!r}.{hint}") from None
        raise InputError(f"{key} cannot be {first['input']!r}. {first['msg']}.") from None


def search_settings(method: Any, settings: Mapping[str, Any]) -> dict[str, Any]:
    """A search is a study of one method, with LASSO beside it."""
    if "methods" in settings:
        raise InputError("A search takes one --method. Put others in --references, or use compare.")
    return {"methods": [method], "references": ["lasso@5", "lasso@10"], **settings}


def identity_of(data_hash: str, configuration: dict[str, Any]) -> dict[str, Any]:
    keys = [*Design.model_fields, "outcome", "own code"]
    identity = {"data": data_hash} | {k: configuration[k] for k in keys if k in configuration}
    for key in ("methods", "references"):  # however they were split between flags
        identity[key] = ",".join(configuration[key]).replace(" ", "")
    return identity
