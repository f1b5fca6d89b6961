"""Which rows belong to one patient."""

from collections.abc import Mapping

import numpy as np

from raysel.arrays import Ints
from raysel.data import ids
from raysel.data.cells import Texts, folded
from raysel.data.join import Joined
from raysel.data.keys import repeats
from raysel.data.leaks import linked, numbered
from raysel.data.lookalikes import lookalike_column
from raysel.data.part import Part
from raysel.data.reading import Reading
from raysel.data.wording import counted
from raysel.errors import InputError


class Patients:
    """The columns whose equal values tie rows together."""

    def __init__(self, joined: Joined, reading: Reading, groups: Texts | None) -> None:
        self.named_by_user = bool(reading.id) or groups is not None
        keys = {} if groups is None else {reading.group or "groups": groups}
        for part in joined.all_parts:
            for column in _grouping_columns(part, guess=not self.named_by_user):
                texts = part.text(column)
                # An anonymiser may have given everyone one id; the user's own choice then stands.
                if len(set(texts) - {""}) > (2 if self.named_by_user else 0):
                    keys.setdefault(part.table.names[column], texts)
        known = any(ids.Kind.PATIENT in part.kinds.values() for part in joined.all_parts)
        known |= self.named_by_user or any(map(repeats, keys.values()))
        if not known and (found := lookalike_column(joined)):
            part, column = found
            keys[part.table.names[column]] = part.text(column)
            part.roles[column] = "id"
        self.keys: Mapping[str, Texts] = {
            name: np.array(list(map(folded, texts)), dtype=object) for name, texts in keys.items()
        }

    def of(self, rows: Ints) -> Ints:
        keys = (numbered(texts[rows]) for texts in self.keys.values())
        return linked([np.arange(len(rows)), *keys])

    def notes(self, rows: Ints) -> list[str]:
        notes = []
        for name, texts in self.keys.items():
            if repeats(texts[rows]):
                notes.append(f"Rows with the same {name} are never split up.")
            if lacking := int((texts[rows] == "").sum()):
                notes.append(f"{name} is empty in {counted(lacking, 'row')}.")
            # An id written only on a patient's first row would let the other rows leak.
            if lacking > len(rows) / 5 and not self.named_by_user:
                raise InputError(
                    f"{name!r} is empty in {lacking} of {len(rows)} rows, so their patients are "
                    "unknown. Fill it in, or name the id column with --id."
                )
        return notes


def _grouping_columns(part: Part, guess: bool) -> list[int]:
    columns = [column for column, kind in part.kinds.items() if kind == ids.Kind.PATIENT]
    if guess and not columns:  # such as dog_id beside lesion_id
        columns = [
            column
            for column in part.kinds
            if ids.may_be_patient(part.table, column)
            and not ids.ROW_NAME.fullmatch(ids.name_words(part.table.names[column]))
        ]
    return columns if part.key is None else [part.key, *columns]
