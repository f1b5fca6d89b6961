"""Columns whose values give the outcome away.

Each rule takes a fast look at a few rows of every column, and reads in full only the suspects.
"""

from math import lgamma

import numpy as np

from raysel.arrays import Flags, Floats, Ints
from raysel.data.findings import Code
from raysel.data.profile import MAX_LEVELS
from raysel.data.sampling import distinct_counts, midranks, spread
from raysel.data.schema.view import Findings, View

SAMPLE_ROWS = 24  # of each class
ROWS_A_LEVEL = 4  # on average, so that chance does not give each level one class
MOST_RATINGS, FEWEST_RATED = 6, 30
MOST_WRONG, MOST_WRONG_IN_A_CLASS = 0.05, 0.15
ASSAY_COLUMNS = 100  # so many columns with the same few values are genotypes or the like
ASSAY_VALUES, ASSAY_SHARE = 5, 0.1  # the commonest values, and the columns that must have each
FEWEST_ORDERS = 1e7  # in which the values could stand; chance could put fewer in order
MOSTLY_EQUAL = 0.9
COPY_CORRELATION, PERFECT_CORRELATION = 0.999, 0.95
SLACK = 4  # pairs of rows out of order, at the first look
FEWEST_RANKED = 8


def by_value(view: View) -> Findings:
    outcome = view.outcome
    if outcome is None:
        return
    if outcome.classes:
        yield from _recodes_of_classes(view, outcome.y)
        return
    yield from _copies(view, np.arange(len(view.rows)), outcome.y)
    if outcome.event is not None:
        yield from _recodes_of_classes(view, outcome.event.astype(np.int64))
        # Being alive at two years follows the time only in those who died.
        yield from _copies(view, np.flatnonzero(outcome.event), outcome.y)


def recode(values: Floats, y: Ints) -> Code | None:
    """Whether a column has a few values that tell the class in all rows, or in nearly all."""
    known = ~np.isnan(values)
    levels, codes = np.unique(values[known], return_inverse=True)
    if not 2 <= len(levels) <= min(MAX_LEVELS, known.sum() / ROWS_A_LEVEL):
        return None
    counts = np.zeros((len(levels), y.max() + 1))
    np.add.at(counts, (codes, y[known]), 1)
    if np.count_nonzero(counts.sum(axis=0)) < 2:
        return None
    wrong = counts.copy()
    wrong[np.arange(len(levels)), counts.argmax(axis=1)] = 0
    merges_classes = (np.count_nonzero(counts, axis=0) == 1).all()
    if not wrong.any() or merges_classes:
        return Code.RECODES
    is_rating = len(levels) <= max(MOST_RATINGS, counts.shape[1]) and known.sum() >= FEWEST_RATED
    fits_each_class = (wrong.sum(axis=0) <= MOST_WRONG_IN_A_CLASS * counts.sum(axis=0)).all()
    is_near = is_rating and fits_each_class and wrong.sum() <= MOST_WRONG * known.sum()
    return Code.NEARLY_RECODES if is_near else None


def perfect_measurements(view: View) -> list[int]:
    """Those that alone put every class apart, or that rank the patients as the outcome does."""
    if (outcome := view.outcome) is None:
        return []
    y = outcome.y
    if not outcome.classes:
        suspects = np.flatnonzero(_rises_with(view, np.arange(len(y)), y)).tolist()
        return [
            at for at in suspects if rank_correlation(view.values(at), y) >= PERFECT_CORRELATION
        ]
    classes = [np.flatnonzero(y == label) for label in range(len(outcome.classes))]
    first_look = _are_apart([view.sample(rows[:SAMPLE_ROWS]) for rows in classes], gaps_count=True)
    columns = np.flatnonzero(first_look)
    apart = _are_apart([view.table.block(view.rows[rows], columns) for rows in classes])
    return [int(column) for column in columns[apart]]


def _are_apart(blocks: list[Floats], gaps_count: bool = False) -> Flags:
    lows = np.sort([np.fmin.reduce(block) for block in blocks], axis=0)
    highs = np.sort([np.fmax.reduce(block) for block in blocks], axis=0)
    apart: Flags = (highs[:-1] < lows[1:]).all(axis=0) | (gaps_count & np.isnan(lows[-1]))
    return apart


def _recodes_of_classes(view: View, y: Ints) -> Findings:
    samples = [view.sample(np.flatnonzero(y == label)[:SAMPLE_ROWS]) for label in np.unique(y)]
    together = np.vstack(samples)
    suspects = distinct_counts(together) <= MAX_LEVELS
    assay = _assay_columns(together, suspects)
    # One genotype in thousands may well tell two classes apart. Only a plain copy is no feature.
    one_value_each = np.all([distinct_counts(sample[:, assay]) == 1 for sample in samples], axis=0)
    suspects[assay] = one_value_each
    for column in np.flatnonzero(suspects).tolist():
        code = recode(view.values(column), y)
        if code and assay[column]:
            is_copy = len(view.table.profile[column].values) == len(samples)
            code = code if code is Code.RECODES and is_copy else None
        if code:
            yield view.found(code, column)


def _assay_columns(sample: Floats, coarse: Flags) -> Flags:
    assay = coarse & ~np.isnan(sample).all(axis=0)
    if assay.sum() >= ASSAY_COLUMNS:
        block = sample[:, assay]
        values, counts = np.unique(block[~np.isnan(block)], return_counts=True)
        commonest = values[np.argsort(-counts)[:ASSAY_VALUES]]
        alphabet = [call for call in commonest if (block == call).any(axis=0).mean() > ASSAY_SHARE]
        assay[assay] = (np.isin(block, alphabet) | np.isnan(block)).all(axis=0)
    return assay if assay.sum() >= ASSAY_COLUMNS else np.zeros_like(assay)


def _copies(view: View, rows: Ints, y: Floats) -> Findings:
    """The outcome in another unit, rounded, or cut into groups."""
    suspects = _rises_with(view, rows, y)
    suspects[view.worded] = True
    for column in np.flatnonzero(suspects).tolist():
        values = view.values(column)[rows]
        known = ~np.isnan(values)
        values, outcome = values[known], y[rows][known]
        _, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
        log_orders = lgamma(len(values) + 1) - sum(lgamma(size + 1) for size in sizes)
        if view.has_words(column):
            values = (np.bincount(codes, outcome) / sizes)[codes]
            log_orders -= lgamma(len(sizes) + 1)
        if log_orders < np.log(FEWEST_ORDERS):
            continue
        in_order = any(
            (np.diff(outcome[np.lexsort((outcome, sign * values))]) >= 0).all() for sign in (1, -1)
        )
        is_equal = (values == outcome).mean() >= MOSTLY_EQUAL
        if in_order or is_equal or rank_correlation(values, outcome) >= COPY_CORRELATION:
            yield view.found(Code.RECODES, column)


def _rises_with(view: View, rows: Ints, y: Floats) -> Flags:
    """The columns that go one way as the outcome rises, but for a few pairs of rows."""
    in_order = rows[np.argsort(y[rows])][spread(len(rows), 2 * SAMPLE_ROWS)]
    sample, lag = view.sample(in_order), max(1, len(in_order) // 4)
    ups, downs = (
        (sample[lag:] > sample[:-lag]).sum(axis=0),
        (sample[lag:] < sample[:-lag]).sum(axis=0),
    )
    one_way: Flags = (np.minimum(ups, downs) <= SLACK) & (np.maximum(ups, downs) >= SLACK)
    return one_way


def rank_correlation(values: Floats, y: Floats) -> float:
    known = ~np.isnan(values)
    a, b = midranks(values[known]), midranks(y[known])
    is_defined = len(a) >= FEWEST_RANKED and a.std() and b.std()
    return abs(float(np.corrcoef(a, b)[0, 1])) if is_defined else 0.0
