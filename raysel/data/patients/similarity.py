"""How alike rows are in their measurements."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.data.combine.aligned import AlignedTable, Place
from raysel.data.patients.groups import linked
from raysel.data.sampling import are_calls, midranks, spread

MOST_COLUMNS, MOST_PROBES, MOST_DISTANCES = 256, 400, 10_000_000
FEWEST_FOR_LIKENESS = 3  # columns
FEWEST_FOR_CLUSTERS = 10  # columns; in fewer, strangers come close by chance
MOST_ROWS_IN_A_CLUSTER, FEWEST_CLUSTERS = 30, 5
FINE_SCALE = 20  # on a scale of more values, those two apart are near too
# The log of the step from a row's close company to the next stranger: at least, and by dimension.
LEAST_JUMP, JUMP_TIMES_DIMENSIONS = 0.35, 10
DISTANCE_FLOOR = 1e-3  # of the mean distance, so that copies have a logarithm
FEWEST_CLUSTERED, LEAST_SHARE_CLUSTERED = 10, 0.25  # of the probes
REACH = 1.25  # times the distance to a row's nearest


class Likeness(NamedTuple):
    """How often a row's nearest neighbour is in its own group."""

    hits: int
    share: float  # of the rows that have company in their group
    times_chance: float


class Similarity:
    """Squared distances between rows' ranks, from some rows (the probes) to all."""

    def __init__(self, tables: Sequence[AlignedTable], without: Collection[Place]) -> None:
        self.ranks = measured_ranks(tables, without)
        rows = len(self.ranks)
        self.probes = spread(rows, max(1, min(MOST_PROBES, MOST_DISTANCES // rows)))
        self.distances = self._distances(self.probes)

    def likeness(self, groups: Ints) -> Likeness:
        company = np.bincount(groups)[groups[self.probes]] - 1
        if self.ranks.shape[1] < FEWEST_FOR_LIKENESS or not company.any():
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
        near = np.abs(rank[self.probes] - rank[stranger]) <= (2 if rank.max() > FINE_SCALE else 1)
        return bool(self.likeness(rank).hits < 2 * near.sum())

    def clusters(self) -> Ints | None:
        """Groups of rows far closer to each other than to any other, if many rows are in one."""
        rows, columns = self.ranks.shape
        most = min(MOST_ROWS_IN_A_CLUSTER, rows // FEWEST_CLUSTERS)
        if columns < FEWEST_FOR_CLUSTERS or most < 2 or are_calls(self.ranks):
            return None
        nearest = np.sort(np.partition(self.distances, most, axis=1)[:, : most + 1], axis=1)
        everyone = self.distances[np.isfinite(self.distances)]
        if not everyone.var():
            return None
        # In d dimensions, the next squared distance is r times as large with chance r^(-d/2).
        dimensions = 2 * everyone.mean() ** 2 / everyone.var()
        jumps = np.diff(np.log(nearest + DISTANCE_FLOOR * everyone.mean()), axis=1)
        found = np.flatnonzero(
            jumps.max(axis=1) > max(LEAST_JUMP, JUMP_TIMES_DIMENSIONS / dimensions)
        )
        if len(found) < max(FEWEST_CLUSTERED, LEAST_SHARE_CLUSTERED * len(self.probes)):
            return None
        last = jumps[found].argmax(axis=1)
        inside, outside = np.median(nearest[found, last]), np.median(nearest[found, last + 1])
        limit = (inside + outside) / 2
        groups = np.arange(rows)
        for start in range(0, rows, len(self.probes)):
            some = np.arange(start, min(rows, start + len(self.probes)))
            distances = self._distances(some)
            # A row that has close company does not reach out to a stranger who is just in range.
            reach = np.minimum(limit, REACH * distances.min(axis=1).clip(inside))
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


def measured_ranks(tables: Sequence[AlignedTable], without: Collection[Place]) -> Floats:
    """Rows x some of the measurements, as ranks from 0 to 1."""
    return np.array(list(_ranks(tables, without))).reshape(-1, len(tables[0].rows)).T


def _ranks(tables: Sequence[AlignedTable], without: Collection[Place]) -> Iterator[Floats]:
    random = np.random.default_rng(0)
    for aligned in tables:
        table = aligned.table
        is_measured = ~table.profile.row_numbers
        is_measured[[*table.words, *table.metadata, *aligned.kinds]] = False
        is_measured[[column for holder, column in without if holder is aligned]] = False
        measured = np.flatnonzero(is_measured)
        block = table.block(aligned.rows, measured[spread(len(measured), MOST_COLUMNS)])
        shares_missing = np.isnan(block).mean(axis=0)
        varies = np.fmin.reduce(block) < np.fmax.reduce(block)
        for column in np.flatnonzero(varies & (shares_missing < 0.5)):
            values = block[:, column]
            if shares_missing[column]:
                # Shared gaps must not make rows alike, so each takes a value of its column's.
                gaps = np.isnan(values)
                values[gaps] = random.choice(values[~gaps], gaps.sum())
            yield midranks(values) / len(values)
