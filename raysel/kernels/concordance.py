"""How often positives outscore negatives."""

import numpy as np

from raysel.arrays import Floats, Ints, Singles
from raysel.kernels.jit import INTS, VECTOR, array, kernel


@kernel(VECTOR, INTS)
def auc(scores: Floats, y: Ints) -> float:
    """The area under the ROC curve, with ties as halves. NaN if a class is absent."""
    twice_won, positives = 0, 0
    for i in range(len(y)):
        if y[i] == 1:
            positives += 1
            score = scores[i]
            for j in range(len(y)):
                twice_won += (y[j] == 0) * (np.int64(score > scores[j]) + (score >= scores[j]))
    return twice_won / (2.0 * positives * (len(y) - positives))


@kernel(VECTOR, INTS, INTS, INTS, array("float32", 2, True))
def add_wins(scores: Floats, y: Ints, place: Ints, ends: Ints, wins: Singles) -> None:
    """Add each trial's positive x negative outcomes to `wins`.

    Trials lie end to end, up to `ends`. `place` is each row's number within its class.
    """
    negatives, columns = np.empty(len(y)), np.empty(len(y), np.int64)
    start = 0
    for end in ends:
        count = 0
        for j in range(start, end):
            if y[j] == 0:
                negatives[count], columns[count] = scores[j], place[j]
                count += 1
        for i in range(start, end):
            if y[i] == 1:
                row, score = wins[place[i]], scores[i]
                for j in range(count):
                    won = np.float32(score > negatives[j]) + np.float32(score >= negatives[j])
                    row[np.uint64(columns[j])] += np.float32(0.5) * won
        start = end
