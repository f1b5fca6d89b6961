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

from raysel.data.findings import Code, found
from raysel.data.io import geo
from raysel.data.io.grid import table_from_grid, table_from_rows
from raysel.data.io.header import HEAD_ROWS, read_header
from raysel.data.io.table import MAX_CELLS, Table, check_size
from raysel.errors import InputError

UNICODE = ["utf_8", "utf_16"]
CODE_PAGES = ["cp1252", "gb18030", "cp1251", "cp949", "cp932", "big5"]
DELIMITERS = "\t;,|"
BLOCK_BYTES = 1 << 29  # Arrow pays for every column in every block, so few blocks are best
SMALL_BYTES = 1 << 20


def decoded(data: bytes, encoding: str | None = None) -> tuple[str, str] | None:
    """The text and its encoding, or None if it is not text in the one named or in a usual one."""
    if encoding:
        try:
            return data.decode(encoding).removeprefix("\N{BYTE ORDER MARK}"), encoding
        except UnicodeError:
            return None
        except LookupError:
            raise InputError(f"--encoding {encoding} is unknown. Try utf-8 or gbk.") from None
    matches = from_bytes(
        data, cp_isolation=UNICODE + CODE_PAGES, threshold=10, preemptive_behaviour=False
    )
    # A few letters among numbers often fit several encodings. The commonest of those is likeliest.
    fitting = {
        name: match
        for match in matches
        for name in match.could_be_from_charset
        if name in UNICODE
        or (match.chaos <= matches[0].chaos and match.coherence >= matches[0].coherence)
    }
    name = next((name for name in (*UNICODE, *CODE_PAGES[:2], *fitting) if name in fitting), None)
    return None if name is None else (str(fitting[name]), name)


def read_delimited(data: bytes, source: str, wanted: str | None, encoding: str | None) -> Table:
    if not encoding and data.isascii() and b"\0" not in data[:4096]:
        return _from_utf_8(data, source, wanted)  # spares a large file two copies
    text, used = decoded(data, encoding) or ("\0", "")
    if "\0" in text[:4096]:
        raise InputError(
            f"{source} is not a table in {encoding or 'a usual encoding or format'}. "
            "If it is text, name its encoding with --encoding."
        )
    data = text.encode()
    del text
    table = _from_utf_8(data, source, wanted)
    is_certain = encoding or used in UNICODE
    return table if is_certain else table.noting(found(Code.GUESSED_ENCODING, encoding=used))


def _from_utf_8(data: bytes, source: str, wanted: str | None) -> Table:
    if data.startswith(geo.START):
        return geo.read_series_matrix(
            data.decode(), source, lambda text: _table(text, source, None)
        )
    return _table(data, source, wanted)


def _table(data: bytes, source: str, wanted: str | None) -> Table:
    delimiter = _delimiter(data)
    head = list(islice(_rows(data, delimiter), HEAD_ROWS))
    header, start = read_header(head, source, wanted)
    widths = Counter(len(row) for row in head[start:] if len(row) > 1)
    width = widths.most_common(1)[0][0] if widths else len(header)
    if len(data) > 2 * MAX_CELLS:  # a smaller file can be read before it is measured
        check_size(source, data.count(b"\n") - HEAD_ROWS, width)
    fitted = _fitted_header(header, head[start:], width)
    if len(data) > SMALL_BYTES and len(fitted) == width:
        columns = _regular_columns(data, delimiter, start, width)
        if columns:
            lines = np.arange(len(columns[0])) + start + 1
            return table_from_grid(fitted, columns, lines, source)
    check_size(source, data.count(b"\n") - HEAD_ROWS, width)
    body = list(islice(_rows(data, delimiter), start, None))
    header = _fitted_header(header, body, width)
    return table_from_rows(header, _squared(header, body, start, delimiter, source), start, source)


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

    fits = {mark: fit(mark) if mark.encode() in data else (0, 0) for mark in DELIMITERS}
    best = max(fits, key=fits.__getitem__)
    return " " if fits[best][0] < 2 <= fit(" ")[0] else best


def _regular_columns(data: bytes, delimiter: str, start: int, width: int) -> list[pa.ChunkedArray]:
    """A fast way through a large file, if all its rows are of one width."""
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


def _squared(
    header: list[str], body: list[list[str]], start: int, delimiter: str, source: str
) -> list[list[str]]:
    """Rows of the header's width. A row that may have lost or gained a cell is refused."""
    width = len(header)
    named = max(at for at, name in enumerate(header) if name.strip()) + 1
    squared = []
    for line, row in enumerate(body, start + 1):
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
