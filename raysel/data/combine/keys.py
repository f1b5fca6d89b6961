"""The columns by which the rows of two tables are matched."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from raysel.data.combine.aligned import AlignedTable
from raysel.data.io.cells import Texts, are_dates, folded
from raysel.data.patients.ids import FEWEST_PATIENTS, LEADING_COLUMNS, IdKind
from raysel.data.profile import MAX_LEVELS
from raysel.data.words import ids
from raysel.errors import InputError


class KeyMatch(NamedTuple):
    """How well two columns serve as a key. An earlier field outranks all later ones."""

    is_real: bool  # each file may count its own rows in an ID, which then matches best of all
    numbers_patients: bool  # both count rows, but are called a patient's id
    are_ids_of_one_name: bool
    overlap: int
    have_one_name: bool
    plainness: int


def matching_keys(
    first: AlignedTable, second: AlignedTable, named: str | None
) -> tuple[int, int] | None:
    """The column of each table by which to join them, if any share their values."""
    lefts, rights = key_candidates(first, named), key_candidates(second, named)
    is_named = bool(named) and len(lefts) == len(rights) == 1
    matches = {
        (a, b): match
        for (a, left), (b, right) in product(lefts.items(), rights.items())
        if (match := _match(first, a, left, second, b, right, is_named))
    }
    if not matches:
        return None
    top = max(matches.values())
    best = [pair for pair, match in matches.items() if match == top]
    if not top.have_one_name and len({(*first.text(a), *second.text(b)) for a, b in best}) > 1:
        raise InputError(
            f"{first.table.source} and {second.table.source} can be matched in several ways. "
            "Name the id column with --id."
        )
    return best[0]


def _match(
    first: AlignedTable,
    a: int,
    left: set[str],
    second: AlignedTable,
    b: int,
    right: set[str],
    is_named: bool,
) -> KeyMatch | None:
    kinds = first.kinds.get(a, IdKind.UNLABELLED), second.kinds.get(b, IdKind.UNLABELLED)
    are_ids = is_named or max(kinds) <= IdKind.ID
    overlap = len(left & right)
    mostly_match = overlap > min(len(left), len(right)) / 2
    if not (mostly_match or (are_ids and overlap)):
        return None
    are_patients = mostly_match and max(kinds) == IdKind.PATIENT
    are_labels = (a in first.kinds and b in second.kinds) or (
        a in first.table.words and not are_dates(first.text(a))
    )
    name_rows = are_labels and overlap > min(len(first.rows), len(second.rows)) / 2
    count_rows = first.table.profile.counters[a] and second.table.profile.counters[b]
    is_real = not count_rows and (are_patients or name_rows)
    one_name = first.table.profile[a].wording == second.table.profile[b].wording
    return KeyMatch(
        is_real, are_patients and not is_real, are_ids and one_name, overlap, one_name, -sum(kinds)
    )


def key_candidates(aligned: AlignedTable, named: str | None) -> dict[int, set[str]]:
    """The columns that could be a key, with their values."""
    table, profile = aligned.table, aligned.table.profile
    if named and (column := table.find(named)) is not None:
        return {column: set(aligned.text(column)) - {""}}
    labels = {*aligned.kinds, *table.words}
    columns = [at for at in labels if at == aligned.key or profile[at].is_varied]
    # Beside a plain id, other numbers are measurements that may match by chance.
    if aligned.key is None or aligned.kinds.get(aligned.key, IdKind.ID) > IdKind.ID:
        leading = np.flatnonzero((profile.whole & ~profile.counters)[:LEADING_COLUMNS]).tolist()
        for column in set(leading) - labels:
            distinct = len(profile[column].values)
            all_differ = distinct == len(table) and distinct >= FEWEST_PATIENTS
            if all_differ or (column == 0 and distinct > MAX_LEVELS):
                columns.append(column)
    return {column: set(aligned.text(column)) - {""} for column in sorted(columns)}


def repeats(keys: Texts) -> bool:
    filled = keys[keys != ""]
    return len(set(filled)) < len(filled)


def rows_by_key(keys: Texts) -> dict[str, list[int]]:
    rows: dict[str, list[int]] = {}
    for row, key in enumerate(keys):
        if key:
            rows.setdefault(key, []).append(row)
    return rows


def with_row_keys(
    matched: Sequence[AlignedTable], second: AlignedTable, left: Texts, right: Texts
) -> tuple[Texts, Texts]:
    """Extend repeated ids by what both sides say of a row, such as its lesion or visit."""
    if not (repeats(left) or repeats(right)):
        return left, right
    profile = second.table.profile
    shared = _shared_row_columns(matched, second)
    for first, a, b in sorted(shared, key=lambda columns: profile.counters[columns[2]]):
        # A patient's only row serves all the others, unless it says that it is about one of them.
        is_key = b in second.kinds or ids.ROW_KEY.fullmatch(profile[b].wording)
        sides_that_must_repeat = 1 if is_key and not profile.counters[b] else 2
        if repeats(left) + repeats(right) < sides_that_must_repeat:
            continue
        longer = extended(left, first.text(a)), extended(right, second.text(b))
        # Not so the paths of the images, or a visit that is the outcome's and not the scan's.
        if len({*longer[0]} & {*longer[1]}) > len({*left} & {*right}) / 2:
            left, right = longer
            first.matched_on.add(a)
            second.matched_on.add(b)
    return left, right


def _shared_row_columns(
    matched: Sequence[AlignedTable], second: AlignedTable
) -> Iterator[tuple[AlignedTable, int, int]]:
    earlier = {
        wording: (aligned, column)
        for aligned in matched[::-1]
        for wording, column in row_columns(aligned)
    }
    return ((*earlier[wording], b) for wording, b in row_columns(second) if wording in earlier)


def row_columns(aligned: AlignedTable) -> Iterator[tuple[str, int]]:
    """The columns beside the id that may tell a patient's rows apart, by their names' words."""
    profile = aligned.table.profile
    for column in profile.coded:
        wording = profile[column].wording
        if column != aligned.key and (column in aligned.kinds or ids.ROW_NAME.fullmatch(wording)):
            yield wording, column


def extended(keys: Texts, by: Texts) -> Texts:
    return np.where(keys == "", "", keys + " / " + by)


def check_same_patients(first: AlignedTable, key: int, second: AlignedTable) -> None:
    """Refuse rows that were matched on running numbers, if they name different patients."""
    if first.kinds.get(key) == IdKind.PATIENT or not first.table.profile.row_numbers[key]:
        return
    for kind in (IdKind.PATIENT, IdKind.NAME):
        lefts = [at for at, its_kind in first.kinds.items() if its_kind == kind and at != key]
        rights = [at for at, its in second.kinds.items() if its == kind and at != second.key]
        for a, b in product(lefts, rights):
            for left, right in zip(first.text(a), second.text(b), strict=True):
                if left and right and folded(left) != folded(right):
                    raise InputError(
                        f"Matched on {first.names[key]!r}, {left!r} of {first.file} would be "
                        f"{right!r} of {second.file}. Name the id column with --id."
                    )
