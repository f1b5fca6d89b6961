"""What a method is: its parameters, and a way to choose columns from a training set."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Annotated, Any, ClassVar, dataclass_transform, get_type_hints

import numpy as np
from annotated_types import Ge, Gt, Lt

from raysel.arrays import Floats, Ints
from raysel.errors import InputError
from raysel.kernels.subsets import falling_keys
from raysel.models.training import TrainingSet

DEFAULT_SIZE = 10
AUTO_SIZES = (1, 2, 3, 5, 7, 10, 15, 20)  # those that a study tries, unless it is given its own
MOST_PAIRED_ROWS = 3000  # a method that compares all pairs of rows sees a sample of this many
CLASSES = ("classes", "multiclass")

Count = Annotated[int, Ge(1)]
Positive = Annotated[float, Gt(0)]
Share = Annotated[float, Gt(0), Lt(1)]
Seed = Annotated[int, Ge(0)] | None


@dataclass(frozen=True)
class SearchStep:
    """A subset that a search kept on its way. `score` is the search's own, and optimistic."""

    stage: str
    columns: tuple[int, ...]
    score: float


@dataclass(frozen=True)
class Selection:
    scores: Floats  # higher is better
    order: Ints  # every column, best first
    most: int  # how many of them the method stands by
    path: tuple[SearchStep, ...] = ()
    diagnostics: dict[str, Any] = field(default_factory=dict)  # an estimator's extra attributes


def ranked(scores: Floats, most: int | None = None, **details: Any) -> Selection:
    """Order by score. Scores within rounding noise tie and go to the lower index; NaN goes last."""
    order, bits = np.empty(len(scores), dtype=np.int64), len(scores).bit_length()
    falling_keys(np.arcsinh(scores, dtype=np.float64), bits, order)
    order.sort()  # several times faster than a stable argsort
    order &= (1 << bits) - 1
    return Selection(scores, order, len(scores) if most is None else most, **details)


@dataclass_transform(eq_default=False)
def parameters[Class: type](cls: Class) -> Class:
    """Annotated attributes become the constructor's arguments, as scikit-learn expects them."""
    dataclass(eq=False, repr=False)(cls)
    return cls


@parameters
class Method:
    n_features: Count | None = None  # if None, a study's size, or else DEFAULT_SIZE

    title: ClassVar[str] = ""  # its name within a sentence of a paper's methods section
    summary: ClassVar[str] = ""  # a line for `raysel methods`
    citation: ClassVar[str] = ""
    supervised: ClassVar[bool] = True
    outcomes: ClassVar[Collection[str]] = ("classes",)  # those that it supports, if supervised
    nested: ClassVar[bool] = False  # true saves work, if one ranking serves every size
    sizes_itself: ClassVar[bool] = False  # it settles how many to keep, up to any n_features
    pairwise: ClassVar[bool] = False  # it compares all pairs of rows
    spreads: ClassVar[bool] = False  # one fit can use a back end

    @property
    def size(self) -> int:
        return self.n_features or DEFAULT_SIZE

    def select(self, training: TrainingSet) -> Selection:
        raise NotImplementedError

    def run(self, training: TrainingSet) -> Selection:
        return self.select(training.at_most(MOST_PAIRED_ROWS) if self.pairwise else training)

    def kept(self, selection: Selection) -> Ints:
        """The columns that this method keeps, best first."""
        return selection.order[: min(selection.most, self.size)]

    def supports(self, kind: str) -> bool:
        return not self.supervised or kind in self.outcomes

    def values(self) -> dict[str, Any]:
        return {item.name: getattr(self, item.name) for item in fields(self)}

    def check(self) -> None:
        """Hold each parameter to its annotation."""
        from pydantic import ValidationError

        cls: type = type(self)
        for name, value in self.values().items():
            if value is getattr(cls, name, None):
                continue
            plain = value.item() if isinstance(value, np.generic) else value
            try:
                _validator(cls, name).validate_python(
                    tuple(plain) if isinstance(plain, list) else plain, strict=True
                )
            except ValidationError as error:
                reason = error.errors()[0]["msg"]
                owner = cls.__name__.removesuffix("Method")
                raise InputError(f"{owner}: {name} cannot be {value!r}. {reason}.") from None


class PathMethod(Method):
    """One that passes every smaller size on its way to a size, or every larger one."""

    def select_each(self, training: TrainingSet, sizes: Sequence[int]) -> list[Selection]:
        """For rising sizes. What a size keeps may not depend on which others are asked for."""
        raise NotImplementedError

    def select(self, training: TrainingSet) -> Selection:
        key = (type(self), repr(self.values() | {"n_features": None}))
        known: dict[int, Selection] = training.memo.setdefault(key, {})
        if self.size not in known:
            # A second size shows that a study is trying several, so the rest are made in one go.
            sizes = sorted({self.size, *AUTO_SIZES} - known.keys()) if known else [self.size]
            known.update(zip(sizes, self.select_each(training, sizes), strict=True))
        return known[self.size]


@cache
def _validator(cls: type, name: str) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(get_type_hints(cls, include_extras=True)[name])
