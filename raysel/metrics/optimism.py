"""The optimism of choosing a winner, after the bootstrap correction of Tsamardinos et al. (2018).

Patients are redrawn, the winner is chosen again on those drawn, and it is scored on the others.
A patient's weight moves a method's mean by his or her influence on it, so nothing is refitted.
"""

from collections.abc import Callable

import numpy as np

from raysel.arrays import Floats, Ints

DRAWS = 500

Choice = Callable[[Floats], Ints]  # from draws x methods, the winner of each draw


def performance_optimism(
    means: Floats, influences: Floats, choose: Choice, random: np.random.Generator
) -> float:
    """By how much the winner's mean overstates the choice. `influences` is methods x patients."""
    patients = influences.shape[1]
    picks = random.integers(patients, size=(DRAWS, patients))
    counts = np.array([np.bincount(drawn, minlength=patients) for drawn in picks], dtype=np.float64)
    left_out = (counts == 0) / np.maximum((counts == 0).mean(axis=1, keepdims=True), 1e-9)
    winners = choose(means + counts @ influences.T)
    outside = means + left_out @ influences.T
    # Against the real winner on the same patients, which cancels the bootstrap's own noise.
    losses = outside[:, choose(means[None])[0]] - outside[np.arange(DRAWS), winners]
    return max(float(losses.mean()), 0.0)


def stability_optimism(
    stabilities: Floats, errors: Floats, choose: Choice, random: np.random.Generator
) -> float:
    """By how much choosing on stabilities with these standard errors raises the winner's."""
    noise = random.normal(size=(DRAWS, len(errors))) * np.nan_to_num(errors)
    winners = choose(stabilities + noise)
    gains = noise[np.arange(DRAWS), winners] - noise[:, choose(stabilities[None])[0]]
    return max(float(gains.mean()), 0.0)
