"""How alike rows are in their measurements."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.data.combine.join import Joined
from raysel.data.patients.groups import are_calls, linked, midranks, spread
from raysel.data.schema.named import Place

MOST_COLUMNS, MOST_PROBES, MOST_DISTANCES = 256, 400, 10_000_000
FEWEST_COLUMNS = 10  # in fewer, strangers come close by chance
MOST_ROWS_IN_A_CLUSTER = 30


class Likeness(NamedTuple):
    """How often a row's nearest neighbour is in its own group."""

    hits: int
    share: float  # of the rows that have company in their group
    times_chance: float


class Similarity:
    """Squared distances between rows' ranks, from some rows (the probes) to all."""

    def __init__(self, joined: Joined, without: Collection[Place]) -> None:
        self.ranks = np.array(list(_ranks(joined, without))).reshape(-1, len(joined)).T
        self.probes = spread(len(joined), max(1, min(MOST_PROBES, MOST_DISTANCES // len(joined))))
        self.distances = self._distances(self.probes)

    def likeness(self, groups: Ints) -> Likeness:
        company = np.bincount(groups)[groups[self.probes]] - 1
        if self.ranks.shape[1] < 3 or not company.any():
            return Likeness(0, 0, 0)
        hits = int((groups[self.distances.argmin(axis=1)] == groups[self.probes]).sum())
        return Likeness(hits, hits / (company > 0).sum(), hits * (len(groups) - 1) / company.sum())

    def closeness(self, groups: Ints) -> float:
        """The typical distance within a group, as a share of that between strangers."""
        same = groups[self.probes, None] == groups
        within = self.distances[same & np.isfinite(self.distances)]
        return float(np.median(within) / max(np.median(self.distances[~same]), 1e-12))

    def follows(self, values: Floats) -> bool:
        """Rows with one voxel count are alike, but so are those with nearly that count."""
        rank = np.unique(values, return_inverse=True)[1]
        same = rank[self.probes, None] == rank
        stranger = np.where(same, np.inf, self.distances).argmin(axis=1)
        near = np.abs(rank[self.probes] - rank[stranger]) <= (2 if rank.max() > 20 else 1)
        return bool(self.likeness(rank).hits < 2 * near.sum())

    def clusters(self) -> Ints | None:
        """Groups of rows far closer to each other than to any other, if many rows are in one."""
        rows, columns = self.ranks.shape
        most = min(MOST_ROWS_IN_A_CLUSTER, rows // 5)
        if columns < FEWEST_COLUMNS or most < 2 or are_calls(self.ranks):
            return None
        nearest = np.sort(np.partition(self.distances, most, axis=1)[:, : most + 1], axis=1)
        everyone = self.distances[np.isfinite(self.distances)]
        if not everyone.var():
            return None
        # In d dimensions, the next squared distance is r times as large with chance r^(-d/2).
        dimensions = 2 * everyone.mean() ** 2 / everyone.var()
        jumps = np.diff(np.log(nearest + 1e-3 * everyone.mean()), axis=1)
        found = np.flatnonzero(jumps.max(axis=1) > max(0.35, 10 / dimensions))
        if len(found) < max(10, len(self.probes) / 4):
            return None
        last = jumps[found].argmax(axis=1)
        inside, outside = np.median(nearest[found, last]), np.median(nearest[found, last + 1])
        limit = (inside + outside) / 2
        groups = np.arange(rows)
        for start in range(0, rows, len(self.probes)):
            some = np.arange(start, min(rows, start + len(self.probes)))
            distances = self._distances(some)
            # A row that has close company does not reach out to a stranger who is just in range.
            reach = np.minimum(limit, 1.25 * distances.min(axis=1).clip(inside))
            for row, is_close in zip(some, distances <= reach[:, None], strict=True):
                if len(others := set(groups[is_close].tolist()) - {groups[row]}):
                    groups[np.isin(groups, list(others))] = groups[row]
        groups = linked([groups])
        return groups if np.bincount(groups).max() <= 2 * most else None

    def _distances(self, rows: Ints) -> Floats:
        lengths = (self.ranks**2).sum(axis=1)
        distances: Floats = lengths[rows, None] + lengths - 2 * self.ranks[rows] @ self.ranks.T
        distances[np.arange(len(rows)), rows] = np.inf
        return distances.clip(0)


def _ranks(joined: Joined, without: Collection[Place]) -> Iterator[Floats]:
    random = np.random.default_rng(0)
    for part in joined.tables:
        table = part.table
        unfit = {
            *table.words,
            *table.metadata,
            *part.kinds,
            *(at for p, at in without if p is part),
        }
        measured = np.flatnonzero(~part.row_numbers)
        measured = measured[~np.isin(measured, list(unfit))]
        block = table.block(part.rows, measured[spread(len(measured), MOST_COLUMNS)])
        shares_missing = np.isnan(block).mean(axis=0)
        varies = np.fmin.reduce(block) < np.fmax.reduce(block)
        for column in np.flatnonzero(varies & (shares_missing < 0.5)):
            values = block[:, column]
            if shares_missing[column]:
                # Shared gaps must not make rows alike, so each takes a value of its column's.
                gaps = np.isnan(values)
                values[gaps] = random.choice(values[~gaps], gaps.sum())
            yield midranks(values) / len(values)
