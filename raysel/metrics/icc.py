"""The intraclass correlation of repeat readings."""

import numpy as np

from raysel.arrays import Floats


def icc(readings: Floats) -> Floats:
    """ICC(2,1) of Shrout and Fleiss (1979): absolute agreement of one reading by a random reader.

    `readings` is patients x readers x features. For each feature, only patients with every reading
    count. The result is NaN for a constant feature, or for one with fewer than two such patients.
    """
    k = readings.shape[1]
    complete = np.isfinite(readings).all(axis=1, keepdims=True)
    n = complete.sum(axis=(0, 1))
    with np.errstate(invalid="ignore", divide="ignore"):
        # Shifting by a real value first keeps a constant feature exactly zero.
        values = readings - np.where(complete, readings, -np.inf).max(axis=(0, 1))
        values = np.where(complete, values, 0)
        values = np.where(complete, values - values.sum(axis=(0, 1)) / (n * k), 0)
        patients, readers = values.mean(axis=1, keepdims=True), values.sum(axis=0) / n
        residuals = np.where(complete, values - patients - readers, 0)
        between = k * (patients**2).sum(axis=(0, 1)) / (n - 1)
        bias = n * (readers**2).sum(axis=0) / (k - 1)
        error = (residuals**2).sum(axis=(0, 1)) / ((n - 1) * (k - 1))
        result: Floats = (between - error) / (between + (k - 1) * error + k * (bias - error) / n)
    return result
