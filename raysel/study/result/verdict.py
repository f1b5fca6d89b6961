"""What a study may claim. It is decided here, and every output reads it."""

import math
from enum import StrEnum
from typing import NamedTuple

from raysel.metrics.interval import Interval


class Verdict(StrEnum):
    SIGNATURE = "signature"
    NO_SIGNAL = "no signal"
    ADDS_NOTHING = "adds nothing"  # the model predicts, but not clearly through its features
    UNTESTED = "untested"  # too few patients have every clinical value to tell


class Support(NamedTuple):
    beats_chance: bool
    added_value: Interval | None  # None without clinical variables
    any_confirmed: bool = False  # given every covariate
    beyond_covariates: bool = True  # the model predicts more than any function of them would


def verdict_of(support: Support) -> Verdict:
    """Features add to clinical variables if their gain is clear, or positive and confirmed.

    A gain in AUC is slow to become clear. A feature that is confirmed given the clinical variables
    settles the same question with far fewer patients.
    """
    beats_chance, gain, any_confirmed, beyond_covariates = support
    if not beats_chance:
        return Verdict.NO_SIGNAL
    if gain is None:
        return Verdict.SIGNATURE if any_confirmed or beyond_covariates else Verdict.NO_SIGNAL
    if math.isnan(gain.value):
        return Verdict.UNTESTED
    adds = (gain.value > 0 and any_confirmed) or (gain.low > 0 and beyond_covariates)
    return Verdict.SIGNATURE if adds else Verdict.ADDS_NOTHING
