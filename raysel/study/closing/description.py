"""A cohort in the numbers of a paper's first table. None of them is one patient's own."""

from collections.abc import Mapping, Sequence

import numpy as np

from raysel.arrays import Flags, Floats, Ints
from raysel.outcomes.base import Outcome
from raysel.study.result.entries import Characteristic, Description

PERCENTS = np.array([5, 25, 50, 75, 95])
BLURRED_PATIENTS = 4


def percentiles(values: Floats, patients: Ints) -> list[float]:
    """A percentile would be one patient's value, so four neighbours are averaged."""
    codes = np.unique(patients, return_inverse=True)[1]
    means = np.sort(np.bincount(codes, values) / np.bincount(codes))
    if len(means) < BLURRED_PATIENTS:
        return [np.nan] * len(PERCENTS)
    if len(means) > BLURRED_PATIENTS + 1:  # or one wild value would drag its neighbours along
        means = means.clip(means[1], means[-2])
    blurred = np.convolve(means, np.full(BLURRED_PATIENTS, 1 / BLURRED_PATIENTS), "valid")
    places = PERCENTS / 100 * (len(means) - 1) - (BLURRED_PATIENTS - 1) / 2
    return list(np.interp(places, np.arange(len(blurred)), blurred))


def codes_in(values: Floats) -> list[int]:
    """The two values of a variable such as sex, or nothing."""
    distinct = np.unique(values[~np.isnan(values)])
    if np.isin(distinct, (0, 1)).all():
        return [0, 1]
    is_code = len(distinct) == 2 and not (distinct % 1).any() and np.abs(distinct).max() < 10
    return [int(code) for code in distinct] if is_code else []


def describe(
    outcome: Outcome,
    groups: Ints,
    classes: Sequence[str],
    target: str,
    variables: Mapping[str, Floats],
    codes: Mapping[str, list[int]],
) -> Description:
    """For all rows, and then for each class, or for those with and without an event.

    `codes` has those variables' that are known already.
    """
    names = outcome.label_names(classes)
    members = [np.ones(len(outcome), dtype=bool)]
    members += [outcome.labels == place for place in range(len(names))]
    if not outcome.has_classes:
        variables = {target: outcome.y, **variables}
    return Description(
        groups=["All", *names],
        rows=[int(members_of_group.sum()) for members_of_group in members],
        patients=[len(np.unique(groups[in_group])) for in_group in members],
        follow_up=outcome.median_follow_up,
        characteristics=[
            _characteristic(name, values, codes.get(name, codes_in(values)), members, groups)
            for name, values in variables.items()
        ],
    )


def _characteristic(
    name: str, values: Floats, codes: list[int], members: list[Flags], groups: Ints
) -> Characteristic:
    gaps = np.isnan(values)
    known = [in_group & ~gaps for in_group in members]
    return Characteristic(
        name=name,
        known=[int(in_group.sum()) for in_group in known],
        codes=codes,
        counts=[int((values[in_group] == codes[1]).sum()) for in_group in known] if codes else [],
        percentiles=[]
        if codes
        else [percentiles(values[in_group], groups[in_group]) for in_group in known],
    )
