"""Training rows as methods see them, and what methods have already worked out on them."""

from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.backends.base import Backend
from raysel.kernels.columns import reorder_rows
from raysel.selectors.moments import Moments

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

# Once it has freed a block this large, glibc reuses the memory of smaller ones. Until then it
# returns each to the system, and faulting it back in costs more than most methods do.
np.empty(30_000_000, dtype=np.uint8)


class Sample:
    """Standardised columns, none constant, with the rows in an order of their own.

    That order depends on neither the order given nor a column's sign or scale. So ties between
    neighbours and seeded draws of rows do not either.
    """

    def __init__(
        self,
        values: Callable[[], Floats],
        moments: Moments,
        y: Ints,
        groups: Ints,
        seed: int,
        backend: Backend | None = None,
    ) -> None:
        """`values` makes the columns, and is not called if `moments` are all that methods need."""
        self._given = values, y, groups
        self.moments = moments
        self.seed = seed
        self.backend = backend  # set only where a method may spread its own work
        self.memo: dict[Any, Any] = {}

    @cached_property
    def _ordered(self) -> tuple[Floats, Ints, Ints]:
        values, y, groups = self._given
        Z = values()
        order = np.lexsort((y, np.einsum("ij,ij->i", Z, Z).round(7)))
        y, groups = y[order], groups[order]
        reorder_rows(Z, order)
        return Z, y, groups

    @property
    def Z(self) -> Floats:
        return self._ordered[0]

    @property
    def y(self) -> Ints:
        """Classes, numbered from 0."""
        return self._ordered[1]

    @property
    def groups(self) -> Ints:
        return self._ordered[2]

    def upright(self) -> Floats:
        """Z with signs of its own, for methods whose random draws would see a column's sign."""
        first = (np.abs(self.Z) > 1e-6).argmax(axis=0)
        return np.asarray(self.Z * np.sign(self.Z[first, np.arange(len(first))]))

    def take(self, columns: Ints) -> "Sample":
        """These columns, which must be in rising order. Equal choices share one Sample."""
        key = columns.tobytes()
        if key not in self.memo:
            Z, moments = self.Z.take(columns, axis=1), self.moments.take(columns)
            rest = self.y, self.groups, self.seed, self.backend
            self.memo[key] = Sample(lambda: Z, moments, *rest)
        narrower: Sample = self.memo[key]
        return narrower


def once(
    function: Callable[Concatenate[Sample, Arguments], Value],
) -> Callable[Concatenate[Sample, Arguments], Value]:
    """Work a thing out once a sample, whichever method asks first."""

    @wraps(function)
    def remembered(sample: Sample, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Value:
        key = (function, args, *kwargs.items())
        if key not in sample.memo:
            sample.memo[key] = function(sample, *args, **kwargs)
        value: Value = sample.memo[key]
        return value

    return remembered
