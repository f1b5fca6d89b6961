"""Which rows belong to one patient."""

import numpy as np

from raysel.arrays import Ints
from raysel.data.cells import Texts, folded
from raysel.data.ids import Kind
from raysel.data.join import Joined
from raysel.data.leaks import linked, numbered
from raysel.data.reading import Reading


def patient_keys(joined: Joined, reading: Reading, groups: Texts | None) -> dict[str, Texts]:
    """Every column whose equal values tie rows together, by name."""
    keys = {}
    if groups is not None:
        keys[reading.group or "groups"] = groups
    chosen = bool(reading.id) or groups is not None
    for part in joined.all_parts:
        columns = [column for column, kind in part.kinds.items() if kind == Kind.PATIENT]
        for column in dict.fromkeys([*columns, *([] if part.key is None else [part.key])]):
            texts = part.text(column)
            # An anonymiser may have given everyone one id; the user's own choice then stands.
            if not (chosen and len(set(texts)) == 1):
                keys.setdefault(part.table.names[column], texts)
    return {name: np.array([folded(text) for text in keys[name]], dtype=object) for name in keys}


def patients_of(keys: dict[str, Texts], rows: Ints) -> Ints:
    return linked([np.arange(len(rows)), *(numbered(texts[rows]) for texts in keys.values())])
