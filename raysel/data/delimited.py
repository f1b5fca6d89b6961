"""CSV, TSV and their kin."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from charset_normalizer import from_bytes

from raysel.data.grid import HEAD_ROWS, find_header, table_from_grid, table_from_rows
from raysel.data.table import Table, check_size
from raysel.errors import InputError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
DELIMITERS = "\t;,|"
BLOCK_BYTES = 1 << 29  # Arrow pays for every column in every block, so few blocks are best
SMALL_BYTES = 1 << 20


def decoded(data: bytes) -> str | None:
    matches = from_bytes(data, cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False)
    # Not the library's best guess, which takes some valid UTF-8 for Windows-1252.
    match = min(matches, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    return None if match is None else str(match)


def read_delimited(data: bytes, source: str, wanted: str | None) -> Table:
    text = decoded(data)
    if text is None or "\0" in text[:4096]:
        raise InputError(f"{source} is not a table in UTF-8, UTF-16 or Windows-1252 text.")
    data = text.encode()
    del text
    delimiter = _delimiter(data)
    head = list(islice(_rows(data, delimiter), HEAD_ROWS))
    start = find_header(head, source, wanted) + 1
    widths = Counter(len(row) for row in head[start:] if len(row) > 1)
    width = widths.most_common(1)[0][0] if widths else len(head[start - 1])
    check_size(source, data.count(b"\n") - HEAD_ROWS, width)
    if len(data) > SMALL_BYTES and (columns := _regular_columns(data, delimiter, start, width)):
        header = _fitted_header(head[start - 1], head[start:], width)
        lines = np.arange(len(columns[0])) + start + 1
        return table_from_grid(header, columns, lines, source)
    rows = list(_rows(data, delimiter))
    rows[start - 1] = _fitted_header(rows[start - 1], rows[start:], width)
    return table_from_rows(_squared(rows, start, delimiter, source), start, source)


def _rows(data: bytes, delimiter: str) -> Iterator[list[str]]:
    text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")
    return csv.reader(text, delimiter=delimiter, skipinitialspace=True)


def _delimiter(data: bytes) -> str:
    """The one that gives the most rows the same width. csv.Sniffer trips on decimal commas."""

    def fit(delimiter: str) -> tuple[int, int]:
        try:
            widths = Counter(len(row) for row in islice(_rows(data, delimiter), HEAD_ROWS) if row)
        except csv.Error:
            return 0, 0
        return max(((rows, width) for width, rows in widths.items() if width > 1), default=(0, 0))

    fits = {delimiter: fit(delimiter) for delimiter in DELIMITERS}
    best = max(fits, key=fits.__getitem__)
    return " " if fits[best][0] < 2 <= fit(" ")[0] else best


def _regular_columns(data: bytes, delimiter: str, start: int, width: int) -> list[pa.ChunkedArray]:
    """The fast way through a large file, if all its rows are of one width."""
    names = [str(column) for column in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=names, skip_rows_after_names=start, block_size=BLOCK_BYTES
            ),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return []
    has_line_break = pc.any(pc.match_substring(table.columns[-1], "\n")).as_py()
    return [] if has_line_break else list(table.columns)


def _fitted_header(header: list[str], body: list[list[str]], width: int) -> list[str]:
    """R's write.table gives its row names no place in the header."""
    if len(header) == width - 1 and any(len(row) == width and row[-1].strip() for row in body):
        return ["", *header]
    return header if any(header[width:]) else (header + [""] * width)[:width]


def _squared(rows: list[list[str]], start: int, delimiter: str, source: str) -> list[list[str]]:
    """Rows of the header's width. A row that may have lost or gained a cell is refused."""
    header = rows[start - 1]
    width = len(header)
    named = max(at for at, name in enumerate(header) if name.strip()) + 1
    squared = [[""] * width] * (start - 1) + [header]
    for line, row in enumerate(rows[start:], start + 1):
        if not row or (len(row) < named and row[0].startswith("#")):
            row = [""]
        if "\n" in row[-1] and row[-1].count(delimiter) >= width - 1:
            raise InputError(f"{source}, row {line}: a quote is opened and not closed.")
        if (len(row) < named and any(row[1:])) or any(map(str.strip, row[width:])):
            raise InputError(
                f"{source}, row {line}: {len(row)} cells, but the header has {width}. "
                "Look there for a missing or extra separator."
            )
        squared.append((row + [""] * width)[:width])
    return squared
