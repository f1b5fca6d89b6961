"""Which rows belong to one patient."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from raysel.arrays import Ints
from raysel.data.combine.aligned import AlignedTable
from raysel.data.combine.join import Joined
from raysel.data.combine.keys import repeats
from raysel.data.io.cells import Texts, are_dates, folded
from raysel.data.patients import ids
from raysel.data.patients.groups import linked, numbered
from raysel.data.patients.repeats import Found, RepeatSearch
from raysel.data.reading import Reading
from raysel.data.schema.named import Named, Place
from raysel.data.schema.schema import Role
from raysel.data.values.units import holds_quantities
from raysel.data.wording import counted
from raysel.data.words.vocabulary import name_words
from raysel.errors import InputError


@dataclass(frozen=True, eq=False)
class PatientGroups:
    keys: Mapping[str, Texts]  # the columns whose equal values tie rows together
    columns: frozenset[Place]
    found: Found | None  # what the data showed beyond those
    named_by_user: bool

    @property
    def grouped_by(self) -> tuple[str, ...]:
        return (*self.keys, *([self.found.what] if self.found else []))

    def of(self, rows: Ints) -> Ints:
        groupings = [np.arange(len(rows)), *(numbered(texts[rows]) for texts in self.keys.values())]
        if self.found:
            groupings.append(numbered(self.found.groups[rows].tolist()))
        return linked(groupings)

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
        if self.found:
            notes.append(
                f"Rows with {self.found.what} look like one patient's, and are never split up. "
                "--group COLUMN or --group none overrules this."
            )
        return notes

    def checks(self) -> list[str]:
        if not (self.found and self.found.could_be_sites):
            return []
        return [
            f"Rows with {self.found.what} were taken as one subject's, which leaves "
            f"{counted(int(self.found.groups.max()) + 1, 'subject')}. If these are centres or "
            "categories, say so with --site or --feature, or add --group none."
        ]


def find_patients(joined: Joined, reading: Reading, named: Named) -> PatientGroups:
    group = named.variables.get(Role.GROUP)
    is_settled = group is not None or reading.group == "none"
    named_by_user = is_settled or bool(reading.id)
    keys = {} if group is None else {group.name: group.texts}
    columns = set()
    for part in joined.all_tables:
        for column in _grouping_columns(part, guess=not named_by_user):
            texts = part.text(column)
            # An anonymiser may have given everyone one id; the user's own choice then stands.
            if len(set(texts) - {""}) > (2 if named_by_user else 0):
                keys.setdefault(part.table.names[column], texts)
                columns.add((part, column))
    keys = {name: np.array(list(map(folded, texts)), dtype=object) for name, texts in keys.items()}
    found = None if is_settled else _from_the_data(joined, reading, named, keys)
    columns |= set(found.columns if found else ())
    return PatientGroups(keys, frozenset(columns), found, named_by_user)


def _grouping_columns(part: AlignedTable, guess: bool) -> list[int]:
    columns = [column for column, kind in part.kinds.items() if kind == ids.IdKind.PATIENT]
    if guess and not columns:  # such as dog_id beside lesion_id
        columns = [
            column
            for column in part.kinds
            if ids.may_be_patient(part.table, column)
            and not ids.ROW_NAME.fullmatch(name_words(part.table.names[column]))
        ]
    return columns if part.key is None else [part.key, *columns]


def _from_the_data(
    joined: Joined, reading: Reading, named: Named, keys: Mapping[str, Texts]
) -> Found | None:
    outcome = named.variables.get(Role.OUTCOME)
    outcomes = np.full(len(joined), "", dtype=object) if outcome is None else outcome.texts
    with_a_role = [place for place, own in named.columns.items() if own.role is not Role.SET_ASIDE]
    search = RepeatSearch(joined, outcomes, {*with_a_role, *named.forced})
    plain = [
        (part, column)
        for part in joined.all_tables
        for column, kind in part.kinds.items()
        if kind == ids.IdKind.PATIENT or (reading.id and column == part.key)
    ]
    if any(repeats(part.text(column)) for part, column in plain):
        return None
    if plain or reading.id:
        return search.by_stem([(part, at) for part, at in plain if at in part.table.words])
    labels = [
        (part, column)
        for part in joined.all_tables
        for column in sorted({*part.table.words, *_with_fractions(part)})
        if _may_hold_stems(part, column) and (part, column) not in named.forced
    ]
    if found := search.by_stem(labels):
        return found
    # One id that two rows share by mistake does not show that all repeats are known.
    if any(len(set(texts)) < 0.9 * len(texts) for texts in keys.values()):
        return None
    return search.by_column() or search.by_closeness()


def _with_fractions(part: AlignedTable) -> list[int]:
    """Ids such as 309.1."""
    return [column for column in part.kinds if not part.table.whole[column]]


def _may_hold_stems(part: AlignedTable, column: int) -> bool:
    """Ids, and paths or names of files."""
    if column in part.kinds or column in part.matched_on:
        return True
    texts = part.text(column)
    is_label = all(text and " " not in text and text[0] not in "([{" for text in texts[:20])
    is_varied = len(set(texts)) > len(texts) / 2
    return is_label and is_varied and not (are_dates(texts) or holds_quantities(texts))
