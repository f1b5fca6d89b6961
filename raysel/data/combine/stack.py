"""Files with the same columns and other patients, one below the other."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from raysel.data.combine.aligned import AlignedTable, as_aligned, file_stem, file_tags
from raysel.data.io.cells import Texts, as_labels, folded
from raysel.data.io.frames import table_from_memory
from raysel.data.io.grid import SEGMENT
from raysel.data.io.table import Table
from raysel.data.patients.ids import FILE_NAME
from raysel.data.reading import Reading
from raysel.data.wording import some
from raysel.errors import InputError

FEW_ROWS = 8  # files with fewer could not be a study side by side
FEWEST_TO_CONFIRM = 20  # fewer outcomes may agree by chance


def stacked(tables: Sequence[Table], reading: Reading) -> list[Table]:
    """The tables that are left to join, once those that continue each other are one."""
    if reading.stack is False or len(tables) < 2:
        return list(tables)
    families = _with_the_same_columns(tables, least=0.5 if reading.stack else 0.8)
    if reading.stack and len(families) == len(tables):
        files = some(table.source for table in tables)
        raise InputError(f"--stack needs files with mostly the same columns, and {files} differ.")
    left: list[Table] = []
    for family in families:
        parts = [as_aligned(table, reading) for table in family] if len(family) > 1 else []
        if parts and (reading.stack or _hold_other_rows(parts, reading)):
            left.append(_stack(parts, reading))
        else:
            left += family
    return left


def _with_the_same_columns(tables: Sequence[Table], least: float) -> list[list[Table]]:
    families: list[list[Table]] = []
    for table in tables:
        for family in families:
            shared = len(family[0].positions.keys() & table.positions.keys())
            if shared > least * max(len(family[0].names), len(table.names)):
                family.append(table)
                break
        else:
            families.append([table])
    return families


def _hold_other_rows(parts: list[AlignedTable], reading: Reading) -> bool:
    """Whether files with the same columns are to be stacked, and not joined as CT and MR are."""
    named = {folded(name) for name in (reading.target, reading.site) if name}
    if _file_column(parts) in named or all(len(part.table) < FEW_ROWS for part in parts):
        return True
    first, second = parts[:2]
    outcomes = [_outcomes(part, reading) for part in (first, second)]
    could_be_the_same = len(first.table) == len(second.table) and (
        Counter(outcomes[0]) == Counter(outcomes[1])
    )
    if first.key is None or second.key is None:
        return not could_be_the_same or _ask(parts, "have no ids")
    keys = [_ids(part) for part in parts]
    everyone = Counter(key for own in keys for key in set(own) - {""})
    shared = sum(count > 1 for count in everyone.values())
    if shared <= min(len(set(own)) for own in keys) / 2:
        return True
    if not _number_their_own_rows(parts) or reading.labels or reading.id:
        return False
    # Each file has a patient 1. Only their outcomes can tell whether that is one person.
    said = [
        dict(zip(own, labels, strict=True)) for own, labels in zip(keys, outcomes, strict=False)
    ]
    known = [key for key, outcome in said[0].items() if outcome and said[1].get(key)]
    differ = [key for key in known if said[0][key] != said[1][key]]
    if len(differ) > len(known) / 10 and not could_be_the_same:
        return True
    if differ:
        return _ask(parts, f"each number their rows, but disagree on the outcome of {differ[0]}")
    outcomes_confirm = len(known) >= FEWEST_TO_CONFIRM and len(set(outcomes[0])) > 1
    if outcomes_confirm or set(keys[0]) == set(keys[1]):
        return False
    return _ask(parts, "each number their rows")


def _ask(parts: list[AlignedTable], problem: str) -> bool:
    raise InputError(
        f"{some(part.table.source for part in parts)} have the same columns and {problem}, so "
        "they may hold the same patients or different ones. If different, add --stack. If the "
        "same, they need an id column, and --no-stack."
    )


def _stack(parts: list[AlignedTable], reading: Reading) -> Table:
    tables = [part.table for part in parts]
    sources, sizes = [table.source for table in tables], list(map(len, tables))
    table = Table.one_below_another(tables, f"{len(tables)} stacked files")
    tags = np.repeat(file_tags(sources), sizes)
    added = {_file_column(parts): tags}
    note = f"{len(tables)} files with the same columns are stacked."
    patients = _patients(parts, tags, reading)
    if patients is not None:
        note += " Each file has its own patients, whatever their numbers."
        if (key := parts[0].key) is None:
            added["PatientID"] = patients
        else:
            table = table.with_texts(key, patients)
    elif len({table.names[0] for table in tables}) > 1 and parts[0].key == 0:
        table = table.with_texts(0, np.concatenate([_ids(part) for part in parts]))
    extra = table_from_memory(pd.DataFrame(added))
    table = table.beside(extra, [0], FILE_NAME).beside(extra, range(1, len(added)), "id")
    return replace(table, notes=[*table.notes, note])


def _patients(parts: list[AlignedTable], tags: Texts, reading: Reading) -> Texts | None:
    """New ids, where the files' own would make strangers one patient."""
    if reading.id:
        return None
    keys = [_ids(part) for part in parts]
    are_segments = all(SEGMENT in part.table.metadata.values() for part in parts)
    are_small = all(len(own) < FEW_ROWS for own in keys)
    are_alike = len({frozenset(own) for own in keys}) == 1
    if are_small and (are_segments or are_alike or parts[0].key is None):
        stems = [file_stem(part.table.source) for part in parts]
        return np.repeat(stems, list(map(len, keys))) if len(set(stems)) == len(stems) else tags
    if _number_their_own_rows(parts):
        numbers = np.concatenate(keys)
        return np.array([f"{own} of {tag}" for own, tag in zip(numbers, tags, strict=True)], object)
    return None


def _number_their_own_rows(parts: list[AlignedTable]) -> bool:
    """Whether each file's ids are 1, 2, 3 and so on."""
    for part in parts:
        if part.key is None or part.key in part.table.words:
            return False
        numbers = np.unique(part.table.numbers[:, part.key])
        if not (numbers[0] <= 1 and numbers[-1] <= 1.25 * len(numbers)):
            return False
    return True


def _ids(part: AlignedTable) -> Texts:
    return np.full(len(part.table), "", dtype=object) if part.key is None else part.text(part.key)


def _outcomes(part: AlignedTable, reading: Reading) -> Texts:
    column = part.table.find(reading.target) if reading.target else None
    if column is None:
        return np.full(len(part.table), "", dtype=object)
    return np.array(list(map(folded, as_labels(part.text(column)))), dtype=object)


def _file_column(parts: list[AlignedTable]) -> str:
    return "file" if all(part.table.find("file") is None for part in parts) else "stacked_file"
