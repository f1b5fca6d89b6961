"""The AUC of choosing a winner, after the bootstrap correction of Tsamardinos et al. (2018).

Patients are redrawn, and the winner is chosen again on those drawn. How much worse it does on the
rest is the luck of winning. The held-out predictions at hand serve, so nothing is refitted.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.kernels.concordance import add_wins
from raysel.metrics.auc import score_interval
from raysel.metrics.interval import Interval

# Luck in the training rows also raises a method's stability, which redrawing predictions cannot
# show. On shuffled labels the bootstrap finds two thirds of the optimism.
UNSEEN_LUCK = 1.5
# The model also varies with its training patients. In simulations this factor gives 95% coverage.
TRAINING_VARIANCE = 1.5


class Tested(NamedTuple):
    """The test rows of all trials, end to end."""

    rows: Ints
    ends: Ints


def winner(aucs: Floats, stabilities: Floats) -> Ints:
    """Along the last axis: the best product among AUCs of at least 0.5, or else the best AUC."""
    product = aucs * np.nan_to_num(stabilities, nan=0.0)
    return np.asarray(np.argmax(np.where(aucs >= 0.5, product, aucs - 10), axis=-1))


def corrected_auc(
    scores: Sequence[Floats],
    trial_aucs: Floats,
    stabilities: Floats,
    tested: Tested,
    y: Ints,
    draws: Ints,
    patients: tuple[int, int],
) -> Interval:
    """`scores` and the rows of `trial_aucs` go by method. `draws` holds bootstrap counts of rows.

    `patients` counts those with a negative row and those with a positive one.
    """
    place = np.where(y == 1, np.cumsum(y), np.cumsum(1 - y))[tested.rows] - 1
    weights = np.concatenate([draws, draws == 0], dtype=np.float32)
    positive, negative = weights[:, y == 1], weights[:, y == 0]

    def weighted_wins(held_out: Floats) -> Floats:
        wins = np.zeros((positive.shape[1], negative.shape[1]), dtype=np.float32)
        add_wins(held_out, y[tested.rows], place, tested.ends, wins)
        return np.asarray(np.einsum("bj,bj->b", positive @ wins, negative), dtype=np.float64)

    pairs = weighted_wins(y[tested.rows].astype(np.float64))  # perfect scores win every pair
    usable = (pairs.reshape(2, -1) > 0).all(axis=0)
    redrawn = np.column_stack([weighted_wins(s) for s in scores]) / np.maximum(pairs, 1)[:, None]
    inside, outside = redrawn.round(6).reshape(2, len(draws), -1)[:, usable]

    best = int(winner(trial_aucs.mean(axis=1), stabilities))
    gaps = inside - outside
    # A fixed method's gap is the bootstrap's own noise, which taking it off cancels.
    luck = gaps[np.arange(len(gaps)), winner(inside, stabilities)] - gaps[:, best]
    optimism = UNSEEN_LUCK * max(luck.sum() / max(len(luck), 1), 0)
    few_trials = trial_aucs[best].var(ddof=1) / trial_aucs.shape[1]
    value = max(float(trial_aucs[best].mean() - optimism), 0.0)
    return score_interval(value, patients, TRAINING_VARIANCE, few_trials)
