"""The columns that are ids by their name or their place."""

import re
from enum import IntEnum

from raysel.data import numbering
from raysel.data.findings import Code
from raysel.data.io.table import Table
from raysel.data.words import ids

LEADING_COLUMNS = 20  # how far to look for a numeric id that has no telling name
FEWEST_PATIENTS = 8
FEWEST_HOSPITAL_NUMBERS, MOST_ROWS_EACH = 30, 8  # with fewer, or more, they number hospitals
# A column `case` may say yes or no, and one called `dog` may count pets.
MOST_ANSWERS = {ids.PERSON: 2, ids.ANIMAL: 5}
GENE_LETTERS = 3  # PID and RID are also measured things
MOST_INDEX_COLUMNS = 3


class IdKind(IntEnum):
    """What a column identifies, from the surest sign of a patient to the weakest."""

    PATIENT = 0
    ID = 1
    NAME = 2
    OTHER = 3
    UNLABELLED = 4


def id_columns(table: Table) -> dict[int, IdKind]:
    ending_in_id = (at for at, name in enumerate(table.names) if name[-2:].lower() == "id")
    kinds = {
        column: _kind(table, column)
        for column in sorted({*table.profile.coded, *ending_in_id})
        if table.metadata.get(column) is not Code.FILE_NAME
    }
    return {column: kind for column, kind in kinds.items() if kind is not None}


def plainest_id(table: Table, kinds: dict[int, IdKind]) -> int | None:
    """The id that most plainly stands for the patient."""
    ranked = []
    for column, kind in kinds.items():
        distinct = len(table.profile[column].values)
        if distinct and (kind <= IdKind.ID or may_be_patient(table, column)):
            ranked.append((kind, -distinct if kind == IdKind.OTHER else 0, column))
    return min(ranked)[-1] if ranked else None


def may_be_patient(table: Table, column: int, fewest: int = FEWEST_PATIENTS) -> bool:
    """Whether an id of no plain kind is mostly filled in, and is no site or the like."""
    profile = table.profile[column]
    distinct = len(profile.values)
    if distinct < min(fewest, len(table) / 2) or profile.filled <= len(table) / 2:
        return False
    if ids.SHARED.search(profile.wording):
        return False
    # A hospital number may be the patient's or the site's.
    is_hospital = "hospital" in profile.wording or ids.names_site(profile.name)
    are_few = distinct < max(FEWEST_HOSPITAL_NUMBERS, profile.filled / MOST_ROWS_EACH)
    return not (is_hospital and are_few)


def _kind(table: Table, column: int) -> IdKind | None:
    profile, is_whole = table.profile[column], table.profile.whole[column]
    wording = profile.wording
    is_text = bool(column in table.words and table.words[column].mean() > 0.5)
    is_coded = is_text or is_whole
    if wording == "id":  # also a texture feature, the inverse difference, which lies in 0..1
        return IdKind.ID if is_coded or (table.numbers[:, column] > 1).all() else None
    if ids.PATIENT_ID.fullmatch(wording):
        most = next((n for word, n in MOST_ANSWERS.items() if re.fullmatch(word, wording)), 0)
        is_answer = len(set(profile.texts)) <= most < len(table)
        is_gene = len(wording) == GENE_LETTERS and wording.isascii() and not is_coded
        return None if is_answer or is_gene else IdKind.PATIENT
    if not is_coded:
        return None
    if column == 0 and ids.FREESURFER_CORNER.fullmatch(profile.name):
        return IdKind.ID
    if is_text and ids.PATIENT_NAME.fullmatch(wording):
        return IdKind.NAME
    if ids.OTHER_ID.fullmatch(wording):
        return IdKind.OTHER
    return IdKind.UNLABELLED if _is_row_label(table, column, is_text) else None


def _is_row_label(table: Table, column: int, is_text: bool) -> bool:
    """Whether a leading column of any name holds many different names, or counts patients."""
    is_index = column in table.index_columns
    before = table.names[: min(column, MOST_INDEX_COLUMNS)]
    if not (is_index or all(map(ids.UNNAMED.fullmatch, before))):
        return False
    profile = table.profile[column]
    if not is_text:
        values = table.numbers[:, column].astype(float)
        is_index = is_index or ids.is_index_name(profile.name)
        if not (numbering.rises_in_runs if is_index else numbering.counts_patients)(values):
            return False
    return bool(ids.UNNAMED.fullmatch(profile.name) or profile.is_varied) and profile.is_label
