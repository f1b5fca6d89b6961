"""Whether a table has its features in rows, as expression matrices do."""

from collections.abc import Sequence
from dataclasses import replace

from raysel.data.findings import Code, found
from raysel.data.io.cells import folded
from raysel.data.io.table import Table
from raysel.data.patients.ids import FEWEST_PATIENTS, id_columns
from raysel.data.words.vocabulary import Words, name_words

FEATURE_CORNER, LABEL_ROW = Words("layouts", "feature_corner"), Words("layouts", "label_row")
FEWEST_SHARED = 4  # ids


def upright(
    table: Table, asked: bool | None, wanted: Sequence[str], others: Sequence[Table] = ()
) -> Table:
    """The table with a row for each patient. `wanted` are columns that one table must have."""
    if table.transposed is None or asked is False:
        return table
    has_wanted = any(table.find(name) is not None for name in wanted)
    if asked:  # but not the clinical table beside the matrix
        turn = not (has_wanted and others)
    else:
        turn = not has_wanted and _lies_sideways(table, wanted, others)
    if not turn:
        return table
    turned = table.transposed()
    turned = replace(turned, findings=[*table.findings, *turned.findings])
    return turned if asked else turned.noting(found(Code.TURNED))


def _lies_sideways(table: Table, wanted: Sequence[str], others: Sequence[Table]) -> bool:
    column, patients = table.sideways_columns()
    if not patients:
        return False
    header = {table.names[at] for at in patients}
    if _are_ids_of(others, header):
        return True
    if not table.profile[column].is_text:
        return False
    names = table.text(column)
    # Another matrix has the same genes down its side, but a table of outcomes does not.
    if _are_ids_of([other for other in others if not _is_matrix(other)], set(names)):
        return False
    if len(set(names)) < len(names) / 2:  # a category, which may share a word with the outcome
        return False
    has_wanted = not set(map(folded, names)).isdisjoint(map(folded, wanted))
    return _has_corner(table) or has_wanted or names[0].lower() in LABEL_ROW


def _is_matrix(table: Table) -> bool:
    return _has_corner(table) and len(table.sideways_columns()[1]) >= FEWEST_PATIENTS


def _has_corner(table: Table) -> bool:
    corner = table.names[table.sideways_columns()[0]]
    return name_words(corner).replace(" ", "") in FEATURE_CORNER


def _are_ids_of(tables: Sequence[Table], names: set[str]) -> bool:
    for table in tables:
        for column in {*id_columns(table), *table.words, 0}:
            known = set(table.text(column))
            shared = len(names & known)
            if shared >= FEWEST_SHARED and shared > min(len(names), len(known)) / 2:
                return True
    return False
