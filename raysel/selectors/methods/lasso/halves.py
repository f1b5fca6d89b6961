"""Complementary halves of the patients, as Shah and Samworth (2013) draw them."""

import numpy as np

from raysel.arrays import Flags
from raysel.models.training import TrainingSet
from raysel.resampling.patients import Patients


def halves(training: TrainingSet, pairs: int, random: np.random.Generator) -> Flags:
    """A row for each half, true for the training rows in it."""
    patients = Patients(training.outcome.labels, training.groups)
    patients.need_two_of_each_class()
    firsts = [patients.split(0.5, random) for _ in range(pairs)]
    return np.array([half for first in firsts for half in (first, ~first)])
