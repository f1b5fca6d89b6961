"""Whether files with the same columns hold the same patients."""

from collections import Counter

import numpy as np

from raysel.data.combine.aligned import AlignedTable, as_aligned, file_stem
from raysel.data.findings import Code
from raysel.data.io.cells import Texts, as_labels, folded
from raysel.data.io.table import Table
from raysel.data.numbering import counts_from_one
from raysel.data.patients.namesakes import FEWEST_PAIRS, Namesakes, are_serial, namesakes
from raysel.data.reading import Reading
from raysel.data.wording import some
from raysel.errors import InputError

FEW_ROWS = 8  # files with fewer could not be a study side by side
MOST_TYPING_ERRORS = 0.1  # of the outcomes, if two files hold the same patients


def hold_other_rows(files: list[AlignedTable], reading: Reading) -> bool:
    """Whether they are to be stacked, and not joined as CT and MR are."""
    if all(len(file.table) < FEW_ROWS for file in files):
        return True
    outcomes = [_outcomes(file, reading) for file in files[:2]]
    could_be_the_same = Counter(outcomes[0]) == Counter(outcomes[1])
    if files[0].key is None or files[1].key is None:
        if could_be_the_same:
            raise _unclear(files, "have no ids")
        return True
    keys = [ids_of(file) for file in files]
    everyone = Counter(key for ids in keys for key in set(ids) - {""})
    shared = sum(count > 1 for count in everyone.values())
    if shared <= min(len(set(ids)) for ids in keys) / 2:
        return True
    if not _number_their_rows(files) or reading.labels or reading.id:
        return False

    # Each file has a patient 1. Only their outcomes can tell whether that is one person.
    first, second = (dict(zip(keys[at], outcomes[at], strict=True)) for at in (0, 1))
    known = [key for key, outcome in first.items() if outcome and second.get(key)]
    differ = [key for key in known if first[key] != second[key]]
    if len(differ) > MOST_TYPING_ERRORS * len(known) and not could_be_the_same:
        return True
    if differ:
        raise _unclear(files, f"each number their rows, but disagree on the outcome of {differ[0]}")
    outcomes_confirm = len(known) >= FEWEST_PAIRS and len(set(outcomes[0])) > 1
    if outcomes_confirm or set(keys[0]) == set(keys[1]):
        return False
    raise _unclear(files, "each number their rows")


def ids_apart(
    files: list[AlignedTable], stack: Table, tags: Texts, reading: Reading, are_sites: bool
) -> Texts | None:
    """New ids for the stacked rows, where the files' own would make strangers one patient."""
    key = files[0].key
    is_group = key is not None and folded(stack.names[key]) == folded(reading.group or "")
    if is_group or (reading.id and not are_sites):
        return None
    keys = [ids_of(file) for file in files]
    if not reading.id and _are_one_patient_each(files, keys):
        stems = [file_stem(file.table.source) for file in files]
        return np.repeat(stems, list(map(len, keys))) if len(set(stems)) == len(stems) else tags
    ids = np.concatenate(keys)
    if not all(map(are_serial, keys)):
        return None
    aligned = as_aligned(stack, reading)
    evidence = namesakes(ids, tags, _outcomes(aligned, reading), [aligned])
    # Bare numbers are a file's own unless the data say otherwise; other ids, only if the data do.
    are_bare = _number_their_rows(files) and not reading.id
    if evidence is Namesakes.STRANGERS or (are_bare and evidence is Namesakes.UNCLEAR):
        return np.array([f"{key} of {tag}" for key, tag in zip(ids, tags, strict=True)], object)
    return None


def ids_of(file: AlignedTable) -> Texts:
    return np.full(len(file.table), "", dtype=object) if file.key is None else file.text(file.key)


def _are_one_patient_each(files: list[AlignedTable], keys: list[Texts]) -> bool:
    """Small exports, whose rows are named after a segment or not at all."""
    are_segments = all(Code.SEGMENT in file.table.metadata.values() for file in files)
    are_named_alike = len({frozenset(ids) for ids in keys}) == 1
    are_small = all(len(ids) < FEW_ROWS for ids in keys)
    return are_small and (are_segments or are_named_alike or files[0].key is None)


def _number_their_rows(files: list[AlignedTable]) -> bool:
    return all(
        file.key is not None
        and file.key not in file.table.words
        and counts_from_one(file.table.profile[file.key].numbers)
        for file in files
    )


def _outcomes(file: AlignedTable, reading: Reading) -> Texts:
    column = file.table.find(reading.target) if reading.target else None
    if column is None:
        return np.full(len(file.table), "", dtype=object)
    return np.array(list(map(folded, as_labels(file.text(column)))), dtype=object)


def _unclear(files: list[AlignedTable], problem: str) -> InputError:
    return InputError(
        f"{some(file.table.source for file in files)} have the same columns and {problem}, so "
        "they may hold the same patients or different ones. If different, add --stack. If the "
        "same, they need an id column, and --no-stack."
    )
