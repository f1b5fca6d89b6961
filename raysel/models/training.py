"""Training rows as methods and models see them, and what has already been worked out on them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Any, Concatenate, NamedTuple

import numpy as np
from numpy.typing import NDArray

from raysel.arrays import Floats, Ints
from raysel.backends.base import Backend
from raysel.kernels.columns import reorder_rows
from raysel.outcomes.base import Outcome
from raysel.preprocessing.moments import Moments

BLOCK_CELLS = 2**15


@dataclass(frozen=True, eq=False)
class Rows:
    """All that is known of the training rows but their features."""

    outcome: Outcome
    groups: Ints
    clinical: Floats  # standardised; no columns if the study has none
    memo: dict[Any, Any] = field(default_factory=dict, init=False)

    def take(self, rows: Ints) -> Rows:
        return Rows(self.outcome.take(rows), self.groups[rows], self.clinical[rows])


class Source(NamedTuple):
    """What standardised columns were in the table."""

    names: Sequence[str] | NDArray[np.object_]
    mean: Floats
    deviation: Floats

    def take(self, columns: Ints) -> Source:
        names = np.asarray(self.names, dtype=object)
        return Source(names[columns], self.mean[columns], self.deviation[columns])


class TrainingSet:
    """Standardised columns, none constant, with the rows in an order of their own.

    That order depends on neither the order given nor a column's sign or scale. So ties between
    neighbours and seeded draws of rows do not either.
    """

    def __init__(
        self,
        values: Callable[[], Floats],
        moments: Moments,
        rows: Rows,
        seed: int,
        backend: Backend | None = None,
        source: Source | None = None,
    ) -> None:
        """`values` makes the columns, and is not called if `moments` are all that methods need."""
        self._given = values, rows
        self._source = source
        self.moments = moments
        # The same columns before the clinical variables were regressed out, if they were.
        self.unadjusted: Callable[[], Floats] | None = None
        self.kind, self.has_classes = rows.outcome.kind, rows.outcome.has_classes
        self.seed = seed
        self.backend = backend  # set only where a method may spread its own work
        self.memo: dict[Any, Any] = {}

    @cached_property
    def _ordered(self) -> tuple[Floats, Rows]:
        values, rows = self._given
        Z = values()
        order = np.lexsort((rows.outcome.y, np.vecdot(Z, Z).round(7)))
        rows = rows.take(order)
        reorder_rows(Z, order)
        return Z, rows

    @property
    def Z(self) -> Floats:
        return self._ordered[0]

    @property
    def rows(self) -> Rows:
        return self._ordered[1]

    @property
    def outcome(self) -> Outcome:
        return self.rows.outcome

    @property
    def y(self) -> Any:
        """Classes numbered from 0, or values, or times."""
        return self.outcome.y

    @property
    def groups(self) -> Ints:
        return self.rows.groups

    @cached_property
    def source(self) -> Source:
        count = self.moments.means.shape[1]
        return self._source or Source(
            [f"x{j}" for j in range(count)], np.zeros(count), np.ones(count)
        )

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.source.names)

    @property
    def deviations(self) -> Floats:
        """Each column's standard deviation, in its own units."""
        return self.source.deviation

    @cached_property
    def raw(self) -> Floats:
        """The columns in their own units, with gaps filled."""
        _, mean, deviation = self.source
        values: Floats = self.Z * deviation + mean
        values[np.abs(values) < 1e-12 * np.abs(mean)] = 0  # or a count of 0 could round below it
        return values

    def upright(self) -> Floats:
        """Z with signs of its own, for methods whose random draws would see a column's sign."""
        first = (np.abs(self.Z) > 1e-6).argmax(axis=0)
        return np.asarray(self.Z * np.sign(self.Z[first, np.arange(len(first))]))

    def take(self, columns: Ints) -> TrainingSet:
        """These columns, which must be in rising order. Equal choices share one training set."""
        key = columns.tobytes()
        if key not in self.memo:
            Z, moments = self.Z.take(columns, axis=1), self.moments.take(columns)
            self.memo[key] = TrainingSet(
                lambda: Z, moments, self.rows, self.seed, self.backend, self.source.take(columns)
            )
        narrower: TrainingSet = self.memo[key]
        return narrower

    def at_most(self, count: int) -> TrainingSet:
        """These rows, or a random `count` of them with the columns centred again."""
        if len(self.groups) <= count:
            return self
        if count not in self.memo:
            kept = drawn_rows(self.outcome.labels, count, self.seed)
            Z = self.Z[kept]
            shift = Z.mean(axis=0)
            Z -= shift
            source = self.source._replace(mean=self.source.mean + shift * self.deviations)
            rows = self.rows.take(kept)
            self.memo[count] = TrainingSet(
                lambda: Z, self.moments, rows, self.seed, self.backend, source
            )
        fewer: TrainingSet = self.memo[count]
        return fewer


def cached_blocks(Z: Floats) -> list[slice]:
    """Runs of columns that stay in the cache while they are turned into rows."""
    width = max(BLOCK_CELLS // len(Z), 8)
    return [slice(start, start + width) for start in range(0, Z.shape[1], width)]


def drawn_rows(labels: Ints, count: int, seed: int) -> Ints:
    """`count` rows, in order. Labels take turns, so that a rare one keeps its rows."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    by_label = shuffled[np.argsort(labels[shuffled], kind="stable")]
    sizes = np.bincount(labels)
    turns = np.arange(len(labels)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return np.sort(by_label[np.argsort(turns, kind="stable")[:count]])


def once[Trained: TrainingSet | Rows, **Arguments, Value](
    function: Callable[Concatenate[Trained, Arguments], Value],
) -> Callable[Concatenate[Trained, Arguments], Value]:
    """Work a thing out once for a training set, or for its rows, whichever method asks first."""

    @wraps(function)
    def remembered(
        training: Trained, /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Value:
        key = (function, args, *kwargs.items())
        if key not in training.memo:
            training.memo[key] = function(training, *args, **kwargs)
        value: Value = training.memo[key]
        return value

    return remembered
