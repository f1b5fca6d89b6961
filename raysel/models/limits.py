"""The values of a clinical or adjusting variable that a model can speak for.

Features are clipped, and differ between scanners. These are neither, so a value far outside the
training patients' is in another unit or coding, and would give a confident and wrong prediction.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from raysel.arrays import Flags, Floats

FAR = 10  # standard deviations, or times smaller
FEWEST_FOR_A_MEDIAN = 10
NO_LIMIT = 1e300  # JSON has no infinity
TIMES_SMALLER = 5  # than any training value
CODES = ([0, 1], [1, 2])
NARROW = 30  # a positive variable that spans less than this factor does not come near 0


def limits_of(values: Floats) -> tuple[float, float]:
    """Wide enough for every training value. A yes or no allows no third value."""
    known = values[~np.isnan(values)]
    if len(np.unique(known)) < 2:  # it has no weight
        return -NO_LIMIT, NO_LIMIT
    if np.unique(known).tolist() in CODES:
        return float(known.min()), float(known.max())
    reach = max(FAR * known.std(), 3 * np.ptp(known))
    # Rounded, so that they give no patient's value away.
    digits = 1 - math.floor(math.log10(reach))
    low, high = (round(float(known.mean() + way * reach), digits) for way in (-1, 1))
    is_score = not (known % 1).any() and known.min() <= TIMES_SMALLER  # which may well be 0
    if 0 < np.quantile(known, 0.975) < NARROW * known.min() and not is_score:
        low = max(low, float(f"{known.min() / TIMES_SMALLER:.1g}"))
    return low, high


def implausible_rows(
    limits: Mapping[str, tuple[float, float]], names: Sequence[str], covariates: Floats
) -> tuple[Flags, list[str]]:
    """The rows that get no prediction, and a sentence for each variable that is the cause."""
    refused, reasons = np.zeros(len(covariates), dtype=bool), []
    for name, values in zip(names, covariates.T, strict=True):
        low, high = limits[name]
        outside, known = (values < low) | (values > high), ~np.isnan(values)
        if not outside.any():
            continue
        example = np.median(values[outside])
        is_common = known.sum() >= FEWEST_FOR_A_MEDIAN and outside.sum() > known.sum() / 4
        if is_common and not (low in values and high in values):  # as a yes or no with a third
            outside = known  # the whole column is in another unit
        refused |= outside
        reasons.append(
            f"Check the units or the coding of {name}: it has values such as {example:.3g}, where "
            f"the model takes {low:.3g} to {high:.3g}. So {outside.sum():,} of the "
            f"{len(values):,} rows get no prediction."
        )
    return refused, reasons
