"""Columns whose values give the outcome away.

Each rule takes a fast look at a few rows of every column, and reads in full only the suspects.
"""

from collections.abc import Iterator
from math import lgamma

import numpy as np

from raysel.arrays import Flags, Floats, Ints
from raysel.data.io.table import MAX_LEVELS
from raysel.data.patients.groups import distinct_counts, midranks, spread
from raysel.data.schema.view import View

RECODES, NEARLY_RECODES = "recodes the outcome", "nearly equals the outcome"
FOLLOW_UP = "known only after follow-up"
SAMPLE_ROWS = 24  # of each class
MOST_RATINGS, FEWEST_RATED, MOST_WRONG = 6, 30, 0.05
ASSAY_COLUMNS = 100  # so many columns with the same few values are genotypes or the like


def by_value(view: View, candidates: Flags) -> Iterator[tuple[int, str]]:
    outcome = view.outcome
    if outcome is None:
        return
    if outcome.classes:
        yield from _recodes_of_classes(view, candidates, outcome.y)
        return
    yield from _copies(view, candidates, np.arange(len(view.rows)), outcome.y)
    if outcome.event is not None:
        yield from _recodes_of_classes(view, candidates, outcome.event.astype(np.int64))
        # Being alive at two years follows the time only in those who died.
        yield from _copies(view, candidates, np.flatnonzero(outcome.event), outcome.y)
        yield from _other_endpoints(view, candidates, outcome.y, outcome.event)


def recode(values: Floats, y: Ints) -> str | None:
    """Whether a column has a few values that tell the class in all rows, or in nearly all."""
    known = ~np.isnan(values)
    levels, codes = np.unique(values[known], return_inverse=True)
    if not 2 <= len(levels) <= min(MAX_LEVELS, known.sum() / 4):
        return None
    counts = np.zeros((len(levels), y.max() + 1))
    np.add.at(counts, (codes, y[known]), 1)
    if np.count_nonzero(counts.sum(axis=0)) < 2:
        return None
    wrong = counts.copy()
    wrong[np.arange(len(levels)), counts.argmax(axis=1)] = 0
    merges_classes = (np.count_nonzero(counts, axis=0) == 1).all()
    if not wrong.any() or merges_classes:
        return RECODES
    is_rating = len(levels) <= max(MOST_RATINGS, y.max() + 1) and known.sum() >= FEWEST_RATED
    fits_each_class = (wrong.sum(axis=0) <= 3 * MOST_WRONG * counts.sum(axis=0)).all()
    is_near = is_rating and fits_each_class and wrong.sum() <= MOST_WRONG * known.sum()
    return NEARLY_RECODES if is_near else None


def perfect_measurements(view: View, candidates: Flags) -> list[int]:
    """Those that alone put every class apart, or that rank the patients as the outcome does."""
    if (outcome := view.outcome) is None:
        return []
    y = outcome.y
    if not outcome.classes:
        suspects = np.flatnonzero(candidates & _rises_with(view, np.arange(len(y)), y, slack=4))
        return [at for at in suspects.tolist() if _rank_correlation(view.values(at), y) >= 0.95]
    classes = [np.flatnonzero(y == label) for label in range(len(outcome.classes))]
    first_look = _are_apart([view.sample(rows[:SAMPLE_ROWS]) for rows in classes], gaps_count=True)
    columns = np.flatnonzero(candidates & first_look)
    apart = _are_apart([view.table.block(view.rows[rows], columns) for rows in classes])
    return [int(column) for column in columns[apart]]


def _are_apart(blocks: list[Floats], gaps_count: bool = False) -> Flags:
    lows = np.sort([np.fmin.reduce(block) for block in blocks], axis=0)
    highs = np.sort([np.fmax.reduce(block) for block in blocks], axis=0)
    apart: Flags = (highs[:-1] < lows[1:]).all(axis=0) | (gaps_count & np.isnan(lows[-1]))
    return apart


def _recodes_of_classes(view: View, candidates: Flags, y: Ints) -> Iterator[tuple[int, str]]:
    samples = [view.sample(np.flatnonzero(y == label)[:SAMPLE_ROWS]) for label in np.unique(y)]
    together = np.vstack(samples)
    suspects = candidates & (distinct_counts(together) <= MAX_LEVELS)
    assay = _assay_columns(together, suspects)
    # One genotype in thousands may well tell two classes apart. Only a plain copy is no feature.
    one_value_each = np.all([distinct_counts(sample[:, assay]) == 1 for sample in samples], axis=0)
    suspects[assay] = one_value_each
    for column in np.flatnonzero(suspects).tolist():
        reason = recode(view.values(column), y)
        if (reason and not assay[column]) or (
            reason == RECODES and len(set(view.table.text(column)) - {""}) == len(samples)
        ):
            yield column, reason


def _assay_columns(sample: Floats, coarse: Flags) -> Flags:
    assay = coarse & ~np.isnan(sample).all(axis=0)
    if assay.sum() >= ASSAY_COLUMNS:
        block = sample[:, assay]
        values, counts = np.unique(block[~np.isnan(block)], return_counts=True)
        commonest = values[np.argsort(-counts)[:5]]
        alphabet = [own for own in commonest if (block == own).any(axis=0).mean() > 0.1]
        assay[assay] = (np.isin(block, alphabet) | np.isnan(block)).all(axis=0)
    return assay if assay.sum() >= ASSAY_COLUMNS else np.zeros_like(assay)


def _copies(view: View, candidates: Flags, rows: Ints, y: Floats) -> Iterator[tuple[int, str]]:
    """The outcome in another unit, rounded, or cut into groups."""
    suspects = _rises_with(view, rows, y, slack=3)
    suspects[list(view.table.words)] = True
    for column in np.flatnonzero(candidates & suspects).tolist():
        values = view.values(column)[rows]
        known = ~np.isnan(values)
        values, outcome = values[known], y[rows][known]
        _, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
        log_orders = lgamma(len(values) + 1) - sum(lgamma(size + 1) for size in sizes)
        if view.has_words(column):
            values = (np.bincount(codes, outcome) / sizes)[codes]
            log_orders -= lgamma(len(sizes) + 1)
        if log_orders < np.log(1e7):  # chance could put so few in order
            continue
        in_order = any(
            (np.diff(outcome[np.lexsort((outcome, sign * values))]) >= 0).all() for sign in (1, -1)
        )
        is_copy = (values == outcome).mean() >= 0.9 or _rank_correlation(values, outcome) >= 0.999
        if in_order or is_copy:
            yield column, RECODES


def _other_endpoints(
    view: View, candidates: Flags, times: Floats, event: Flags
) -> Iterator[tuple[int, str]]:
    """A time to progression equals the time to death wherever nothing came first."""
    rows = spread(len(times), 2 * SAMPLE_ROWS)
    sample = view.sample(rows)
    suspects = candidates & ((sample == times[rows, None]).mean(axis=0) >= 0.1)
    for column in np.flatnonzero(suspects).tolist():
        other = view.values(column)
        same, earlier, later = other == times, other < times, other > times
        is_one_sided = min(earlier.sum(), later.sum()) <= 0.05 * len(times)
        if len(set(times[same])) < 8 or not is_one_sided:
            continue
        yield column, FOLLOW_UP
        if min(earlier.sum(), (same & ~event).sum()) < 8:
            continue
        # Its event is what those who ended earlier all have, and the censored mostly lack.
        for flag in np.flatnonzero(candidates & (distinct_counts(sample) <= 2)).tolist():
            marks = view.values(flag)
            has_mark = marks == np.median(marks[earlier])
            if has_mark[earlier].mean() >= 0.95 and has_mark[same & ~event].mean() <= 0.1:
                yield flag, FOLLOW_UP


def _rises_with(view: View, rows: Ints, y: Floats, slack: int) -> Flags:
    """The columns that go one way as the outcome rises, but for `slack` pairs of rows."""
    in_order = rows[np.argsort(y[rows])][spread(len(rows), 2 * SAMPLE_ROWS)]
    sample, lag = view.sample(in_order), max(1, len(in_order) // 4)
    ups, downs = (
        (sample[lag:] > sample[:-lag]).sum(axis=0),
        (sample[lag:] < sample[:-lag]).sum(axis=0),
    )
    one_way: Flags = (np.minimum(ups, downs) <= slack) & (np.maximum(ups, downs) > slack)
    return one_way


def _rank_correlation(values: Floats, y: Floats) -> float:
    known = ~np.isnan(values)
    a, b = midranks(values[known]), midranks(y[known])
    return abs(float(np.corrcoef(a, b)[0, 1])) if len(a) >= 8 and a.std() and b.std() else 0.0
