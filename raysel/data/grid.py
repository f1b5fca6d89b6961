"""From a grid of text, as in a CSV file or a sheet, to a table: its header, and its real rows."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa

from raysel.arrays import Ints
from raysel.data.cells import as_texts, folded, parse_numbers
from raysel.data.table import Table, check_size, clean_names, words_by_column
from raysel.errors import InputError

HEAD_ROWS = 30
SLICER_HEADER = ["imagetype", "featureclass", "featurename"]
SUMMARY = re.compile(
    r"(grand )?(totals?|sum|mean|average|median|sd|std|stdev|min|max)( ?\(.*\))?:?", re.I
)
NUMBER = re.compile(r"\s*[+-]?[\d.,]+([eE][+-]?\d+)?\s*")


class NoHeader(InputError):
    pass


def find_header(head: Sequence[Sequence[str]], source: str, wanted: str | None) -> int:
    """The first well-filled row that names the `wanted` column, or else that is no title."""
    filled = [sum(map(bool, map(str.strip, row))) for row in head]
    rows = [at for at, count in enumerate(filled) if count and not _is_comment(head[at], filled)]
    if not rows:
        raise InputError(f"{source} is empty.")
    fullest = max(filled[at] for at in rows)
    for at in rows:
        is_full = filled[at] >= max(2, fullest - 1)
        if wanted and is_full and wanted.lower() in map(str.lower, map(str.strip, head[at])):
            return at
    for at, below in pairwise(rows):
        # pandas and R leave the first name empty.
        names = filled[at] + (not head[at][0].strip() and (filled[at] > 1 or len(head[at]) == 2))
        if filled[below] > names and not any(map(NUMBER.fullmatch, head[below])):
            continue
        if names > fullest / 2:
            return at
    return rows[-1]


def table_from_rows(rows: Sequence[Sequence[str]], start: int, source: str) -> Table:
    """`start` is the first row below the header."""
    columns = _as_columns(list(zip(*rows, strict=True)), start)
    return table_from_grid(rows[start - 1], columns, np.arange(start, len(rows)) + 1, source)


def table_from_grid(
    header: Sequence[str], columns: list[pa.ChunkedArray], lines: Ints, source: str
) -> Table:
    check_size(source, len(lines), len(columns))
    if [folded(name) for name in header[:3]] == SLICER_HEADER:
        parts = zip(*(column.to_pylist() for column in columns[:3]), strict=True)
        features = ["_".join(filter(None, map(str.strip, part))) for part in parts]
        cells = zip(*(column.to_pylist() for column in columns[3:]), strict=True)
        columns = _as_columns([header[3:], *cells])
        header, lines = ["ID", *features], np.arange(1, len(header) - 2)
    names = clean_names(header)
    parsed = parse_numbers(columns)
    if _is_data(header, columns):
        raise NoHeader(f"The first row of {source} holds values. Add a row of column names.")
    filled = (parsed.words | ~np.isnan(parsed.numbers)).sum(axis=1)
    keep = filled > 0
    # Files that were appended to each other repeat the header.
    for row in np.flatnonzero(parsed.words[:, -1] & parsed.words[:, 0] | (filled < 2)):
        ends = [*range(min(5, len(names))), -1]
        keep[row] &= any(columns[at][row].as_py() != header[at] for at in ends)
    notes = []
    for row in np.flatnonzero(keep)[::-1]:
        first = columns[int(parsed.words[row].argmax())][row].as_py().strip()
        remark = filled[row] == 1 and len(names) > 2 and " " in first
        if not (remark or (SUMMARY.fullmatch(first) and parsed.words[row].sum() == 1)):
            break
        keep[row] = False
        notes.append(f"Row {lines[row]} is a total or a remark below the table, and is left out.")
    rows = slice(None) if keep.all() else keep
    return Table(
        source,
        names,
        parsed.numbers[rows],
        words_by_column(parsed.words[rows], range(len(names))),
        lambda column: np.array(columns[column].to_pylist(), dtype=object)[rows],
        lines[rows],
        notes=notes,
    )


def _is_data(header: Sequence[str], columns: list[pa.ChunkedArray]) -> bool:
    """Names can be numbers too, such as wavelengths, but then in order or beside a real name."""
    others = [at for at, name in enumerate(header) if not NUMBER.fullmatch(name)]
    if len(others) >= len(header) / 2 or not header[0]:
        return False
    for at in others:
        (name,) = as_texts([header[at]])
        if name and not re.search(r"\d", name) and header[at] not in columns[at].to_pylist():
            return False
    values = parse_numbers(_as_columns([header])).numbers[:, 0]
    return len(set(np.sign(np.diff(values[~np.isnan(values)])))) > 1


def _is_comment(row: Sequence[str], filled: Sequence[int]) -> bool:
    return row[0].startswith(("# ", "##")) and len(row) != max(filled)


def _as_columns(columns: Sequence[Sequence[str]], start: int = 0) -> list[pa.ChunkedArray]:
    return [pa.chunked_array([column[start:]], pa.string()) for column in columns]
