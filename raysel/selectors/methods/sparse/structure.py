"""Which columns belong together: by the user's word, by PyRadiomics' names, or by correlation."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from raysel.arrays import Ints, Singles
from raysel.errors import InputError
from raysel.kernels.grouping import follow_leaders
from raysel.models.training import TrainingSet
from raysel.selectors.method import ranked

Structure = Literal["auto", "names", "correlation"] | Mapping[str, str | int | Sequence[str | int]]

RADIOMIC = re.compile(r"(.*)_(shape(?:2D)?|firstorder|glcm|glrlm|glszm|gldm|ngtdm)_(.+)", re.I)
BLOCK = 2048  # the most columns that are correlated at once
BRANCH, GROUP = 0.5, 0.7  # the absolute correlations with a leader that join a column to it
MOST_LINKS = 5


def tree_of(training: TrainingSet, structure: Structure) -> Ints:
    """Levels x columns, finest first: each column's node, named by one of its columns."""
    if isinstance(structure, Mapping):
        return _levels(list(_given(training, structure)))
    if parts := _radiomic_parts(training, structure):
        return _levels([block[:2] for block in parts])
    levels = np.empty((2, training.Z.shape[1]), dtype=np.int64)
    for columns, closeness in _correlated_blocks(training):
        everyone, branches, groups = np.zeros((3, len(columns)), dtype=np.int64)
        follow_leaders(closeness, BRANCH, everyone, branches)
        follow_leaders(closeness, GROUP, branches, groups)
        levels[:, columns] = columns[groups], columns[branches]
    return levels


def edges_of(training: TrainingSet, structure: Structure) -> Ints:
    """Edges x 2: the pairs of columns that are linked."""
    if isinstance(structure, Mapping):
        places = {name: place for place, name in enumerate(training.names)}
        linked = enumerate(_given(training, structure))
        pairs = {(a, places[name]) for a, names in linked for name in names if name in places}
        unique = sorted({(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]})
        return np.array(unique, dtype=np.int64).reshape(-1, 2)
    if parts := _radiomic_parts(training, structure):
        # Each feature is linked to the same feature of the image type before.
        alike = _levels([block[1:] for block in parts])[0]
        order = np.argsort(alike, kind="stable")
        return np.column_stack([order[:-1], order[1:]]).compress(np.diff(alike[order]) == 0, axis=0)
    blocks = _correlated_blocks(training)
    return np.vstack([columns[_mutually_closest(closeness)] for columns, closeness in blocks])


def _given(training: TrainingSet, structure: Mapping[str, Any]) -> Iterator[tuple[Any, ...]]:
    if structure.keys().isdisjoint(training.names):
        raise InputError(f"structure names no column. The first is called {training.names[0]!r}.")
    for name in training.names:
        value = structure.get(name, ())
        yield tuple(value) if isinstance(value, list | tuple) else (value,)


def _radiomic_parts(training: TrainingSet, structure: str) -> list[tuple[str, ...]]:
    """Each column's image type, feature class and feature. Empty if names are not to be used."""
    if structure == "correlation":
        return []
    parts = _parsed(training.names)
    named = sum(map(bool, parts))
    if structure == "names" and not named:
        raise InputError(
            "structure=names needs PyRadiomics' names, such as original_glcm_Contrast."
        )
    return parts if structure == "names" or 2 * named >= len(parts) else []


@lru_cache(maxsize=2)  # every trial has the same names
def _parsed(names: tuple[str, ...]) -> list[tuple[str, ...]]:
    return [match.groups() if match else () for match in map(RADIOMIC.fullmatch, names)]


def _levels(paths: list[tuple[Any, ...]]) -> Ints:
    """From each column's path, root first. Past the end of its path, a column stands alone."""
    levels = []
    for depth in range(max(*map(len, paths), 1), 0, -1):
        firsts: dict[tuple[Any, ...], int] = {}
        numbered_paths = enumerate(paths)
        levels.append(
            [firsts.setdefault(p[:depth], j) if len(p) >= depth else j for j, p in numbered_paths]
        )
    return np.array(levels, dtype=np.int64)


def _correlated_blocks(training: TrainingSet) -> Iterator[tuple[Ints, Singles]]:
    """Columns by falling strength, which keeps near-copies in one block, and their |r|."""
    n, d = training.Z.shape
    strengths = np.linalg.norm(training.outcome.residuals.T @ training.Z, axis=0)
    order = ranked(strengths / max(strengths.max(), 1e-300)).order
    for start in range(0, d, BLOCK):
        columns = order[start : start + BLOCK]
        Z = np.multiply(training.Z.take(columns, axis=1), n**-0.5, dtype=np.float32)
        closeness = Z.T @ Z
        yield columns, np.abs(closeness, out=closeness)


def _mutually_closest(closeness: Singles) -> Ints:
    """Close pairs in which each is among the other's MOST_LINKS closest."""
    rank = max(len(closeness) - MOST_LINKS - 1, 0)  # a column is its own closest
    # With room for rounding, so that equal columns get equal links.
    bars = np.maximum(np.partition(closeness, rank, axis=1)[:, rank] - 1e-6, GROUP)
    a, b = np.divmod(np.flatnonzero(closeness >= bars[:, None]), len(closeness))
    return np.column_stack([a, b]).compress((a < b) & (closeness[a, b] >= bars[b]), axis=0)
