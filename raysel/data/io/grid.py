"""From a grid of text, as in a CSV file or a sheet, to a table: its header, and its real rows."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from raysel.arrays import Ints
from raysel.data.findings import Code, found
from raysel.data.io.cells import as_texts, folded, parse_numbers, parse_texts
from raysel.data.io.header import NUMBER
from raysel.data.io.table import Table, check_size, clean_names, words_by_column
from raysel.errors import InputError

SLICER_HEADER = ["imagetype", "featureclass", "featurename"]
SUMMARY = re.compile(
    r"(grand )?(totals?|sum|mean|average|median|sd|std|stdev|min|max)( ?\(.*\))?:?", re.I
)


class NoHeader(InputError):
    pass


def table_from_rows(
    header: Sequence[str], body: Sequence[Sequence[str]], start: int, source: str
) -> Table:
    """`start` rows of the file come before the body."""
    columns = _as_columns(list(zip(header, *body, strict=True)), 1)
    return table_from_grid(header, columns, np.arange(len(body)) + start + 1, source)


def table_from_grid(
    header: Sequence[str], columns: Sequence[pa.ChunkedArray], lines: Ints, source: str
) -> Table:
    check_size(source, len(lines), len(columns))
    if [folded(name) for name in header[:3]] == SLICER_HEADER:
        parts = zip(*(column.to_pylist() for column in columns[:3]), strict=True)
        features = ["_".join(filter(None, map(str.strip, part))) for part in parts]
        return replace(
            _turned(features, header[3:], columns[3:], source), metadata={0: Code.SEGMENT}
        )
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
    footers = []
    for row in np.flatnonzero(keep)[::-1]:
        first = columns[int(parsed.words[row].argmax())][row].as_py().strip()
        remark = filled[row] == 1 and len(names) > 2 and " " in first
        if not (remark or (SUMMARY.fullmatch(first) and parsed.words[row].sum() == 1)):
            break
        keep[row] = False
        footers.append(found(Code.FOOTER, line=int(lines[row])))
    rows = slice(None) if keep.all() else keep
    table = Table(
        source,
        names,
        parsed.numbers[rows],
        words_by_column(parsed.words[rows], range(len(names))),
        lambda column: np.array(columns[column].to_pylist(), dtype=object)[rows],
        lines[rows],
        findings=footers,
    )

    def transposed() -> Table:
        name_column, patients = table.sideways_columns()
        features = [name or "" for name in columns[name_column].to_pylist()]
        cells = [columns[column] for column in patients]
        return _turned(features, [header[column] for column in patients], cells, source)

    return replace(table, transposed=transposed)


def _turned(
    features: Sequence[str], ids: Sequence[str], columns: Sequence[pa.ChunkedArray], source: str
) -> Table:
    """The table in which each of these columns is a row."""
    if not columns:
        raise InputError(f"{source} has no column of numbers to turn into a row.")
    cells = pa.concat_arrays([chunk for column in columns for chunk in column.chunks])
    cells = cells.take(np.arange(len(cells)).reshape(len(ids), -1).T.ravel())
    turned = [
        pa.chunked_array([cells.slice(at, len(ids))]) for at in range(0, len(cells), len(ids))
    ]
    lines = np.arange(1, len(ids) + 1)
    table = table_from_grid(["ID", *features], _as_columns([ids]) + turned, lines, source)
    return replace(table, transposed=None)


def _is_data(header: Sequence[str], columns: Sequence[pa.ChunkedArray]) -> bool:
    """Names can be numbers too, such as wavelengths, but then in order or beside a real name."""
    others = [at for at, name in enumerate(header) if not NUMBER.fullmatch(name)]
    if len(others) >= len(header) / 2 or not header[0]:
        return False
    for at in others:
        (name,) = as_texts([header[at]])
        if name and not re.search(r"\d", name) and header[at] not in columns[at].to_pylist():
            return False
    values = parse_texts(header).numbers[:, 0]
    return len(set(np.sign(np.diff(values[~np.isnan(values)])))) > 1


def _as_columns(columns: Sequence[Sequence[str]], start: int = 0) -> list[pa.ChunkedArray]:
    return [pa.chunked_array([column[start:]], pa.string()) for column in columns]
