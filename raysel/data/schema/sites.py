"""Each row's centre or scanner."""

import numpy as np

from raysel.arrays import Ints
from raysel.data.io.cells import Texts, as_levels
from raysel.data.patients.groups import numbered
from raysel.data.schema.named import Variable
from raysel.data.schema.schema import OutcomeColumns
from raysel.data.wording import some
from raysel.data.words import ids
from raysel.data.words.vocabulary import name_words
from raysel.errors import InputError


def checked_sites(
    site: Variable, rows: Ints, outcome: OutcomeColumns | None, patients: Ints, row_names: Texts
) -> tuple[str, ...]:
    """Sites' names are stored with a run, so they must not be patients'."""
    sites = as_levels(site.texts)[rows]
    if (sites == "").any():
        raise InputError(f"The site is missing for {some(row_names[rows][sites == ''])}.")
    codes = numbered(sites)
    count = int(codes.max()) + 1
    if count == 1:
        raise InputError(
            f"--site needs two sites or more, and {site.name!r} is {sites[0]!r} in every row of "
            "this study. Leave --site out."
        )
    is_id = bool(ids.PATIENT_ID.fullmatch(name_words(site.name))) and count > 2
    # --group may name the site as well, to keep whole sites together.
    if not (ids.names_site(site.name) and count <= len(rows) / 2):
        is_id |= count > max(2, (patients.max() + 1) / 2)
    if is_id:
        raise InputError(
            f"--site {site.name!r} names patients, not sites: it has {count} values in "
            f"{len(rows)} rows. Name a patient column with --id or --group."
        )
    if outcome is not None:
        has_one_outcome = len(set(zip(codes, outcome.y, strict=True))) == count
        if has_one_outcome or site.name in (outcome.name, outcome.event_name):
            raise InputError(
                f"The site is the outcome: within each {site.name!r}, all rows have the same "
                f"{outcome.name!r}. No study can tell the outcome from the site."
            )
    return tuple(sites)


def suspected(texts: Texts) -> tuple[str, ...]:
    return tuple(np.where(texts == "", "(not given)", texts))
