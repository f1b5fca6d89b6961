"""Each site's own level of the outcome, for a model whose weights were fitted within sites."""

import numpy as np

from raysel.arrays import Floats, Ints

PRIOR_ROWS = 2  # a site is pulled towards all sites, as if this many usual rows were among its own
MOST_STEPS = 500


def sums_by(values: Floats, codes: Ints) -> Floats:
    """Codes x columns."""
    return np.column_stack([np.bincount(codes, column) for column in values.T])


def pulled(observed: Floats, expected: Floats, sites: Ints) -> Floats:
    """Each site's sums of `observed`, moved a little towards those `expected` with no baseline."""
    sizes = np.bincount(sites)[:, None]
    site_sums, usual = (sums_by(values, sites) for values in (observed, expected))
    return np.asarray((sizes * site_sums + PRIOR_ROWS * usual) / (sizes + PRIOR_ROWS))


def log_shares(decisions: Floats) -> Floats:
    """The logarithm of the softmax, along the last axis."""
    shifted = decisions - decisions.max(axis=-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True)))


def site_log_shares(y: Ints, sites: Ints, classes: int) -> Floats:
    """Rows x classes: how common each class is at the row's site."""
    members = np.eye(classes)[y]
    counts = pulled(members, np.broadcast_to(members.mean(axis=0), members.shape), sites)
    return log_shares(np.log(counts + 1e-9))[sites]


def class_intercepts(scores: Floats, y: Ints, sites: Ints) -> tuple[Floats, Floats]:
    """What makes the softmax of `scores` right on average: for all rows, and more for each site."""
    members, everyone = np.eye(scores.shape[1])[y], np.zeros_like(sites)
    [overall] = _matched(scores, members.sum(axis=0, keepdims=True), everyone)
    wanted = pulled(members, np.exp(log_shares(scores + overall)), sites)
    return overall, _matched(scores + overall, wanted, sites)


def _matched(scores: Floats, wanted: Floats, sites: Ints) -> Floats:
    """By iterative proportional fitting."""
    intercepts = np.zeros(wanted.shape)
    for _ in range(MOST_STEPS):
        expected = sums_by(np.exp(log_shares(scores + intercepts[sites])), sites)
        steps = np.log((wanted + 1e-6) / (expected + 1e-6))
        intercepts += steps
        if np.abs(steps).max() < 1e-5:
            break
    return np.asarray(intercepts - intercepts.mean(axis=1, keepdims=True))
