"""The fastest way through a large text file, if most of its columns hold plain decimal numbers.

Those are converted a few rows at a time, so their text is never held column by column.
"""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raysel.arrays import Flags, Floats
from raysel.data.io.cells import Parsed, parse_cells, parse_numbers

BATCH_BYTES = 1 << 21
KEPT_AS_TEXT = 30  # columns at either edge, where an id such as 309.10 may stand
DECIMAL = re.compile(r"-?(\d*\.\d+([eE][+-]?\d+)?|0|[1-9]\d{0,5})")


class Irregular(Exception):
    """The file needs a more careful reader."""


@dataclass(frozen=True, eq=False)
class DecimalColumns(Sequence[pa.ChunkedArray]):
    """Each column's text. That of a decimal column is written anew when it is asked for."""

    numbers: Floats
    texts: dict[int, pa.ChunkedArray]

    def __len__(self) -> int:
        return int(self.numbers.shape[1])

    def __getitem__(self, at: Any) -> Any:
        at = range(len(self))[at]
        if isinstance(at, range):
            return [self[column] for column in at]
        if at in self.texts:
            return self.texts[at]
        written = pa.array(self.numbers[:, at], from_pandas=True).cast(pa.string())
        return pa.chunked_array([written.fill_null("")])


def read_decimals(
    data: bytes, delimiter: str, start: int, first_rows: Sequence[Sequence[str]]
) -> tuple[DecimalColumns, Parsed] | None:
    """The rows from line `start` on, or None if they are not all plain and of one width."""
    if len(set(map(len, first_rows))) != 1:
        return None
    is_decimal = np.array(
        [any(map(DECIMAL.fullmatch, own)) for own in zip(*first_rows, strict=True)]
    )
    is_decimal[:KEPT_AS_TEXT] = is_decimal[-KEPT_AS_TEXT:] = False
    if is_decimal.mean() < 0.5:
        return None
    try:
        numbers, cells = _read(data, delimiter, start, is_decimal)
    except Irregular:
        return None
    others = np.flatnonzero(~is_decimal)
    places = np.arange(len(cells)).reshape(-1, len(others)).T
    texts = {
        int(at): pa.chunked_array([cells.take(own)]) for at, own in zip(others, places, strict=True)
    }
    parsed = parse_numbers(list(texts.values()))
    if parsed.has_comma:  # then 1.234 may be over a thousand
        return None
    words = np.zeros(numbers.shape, dtype=bool)
    numbers[:, others], words[:, others] = parsed.numbers, parsed.words
    return DecimalColumns(numbers, texts), Parsed(numbers, words, False)


def _read(data: bytes, delimiter: str, start: int, is_decimal: Flags) -> tuple[Floats, pa.Array]:
    """The numbers of the decimal columns, and the other columns' cells, row after row."""
    spans = list(_batches(data, start))
    tops = np.cumsum([0, *(data.count(b"\n", *span) + 1 for span in spans)])
    numbers = np.empty((tops[-1], len(is_decimal)))

    def read_batch(batch: int) -> pa.Array:
        lines = data[slice(*spans[batch])].split(b"\n")
        rows = pc.split_pattern(
            pa.array([line.removesuffix(b"\r") for line in lines], pa.string()), delimiter
        )
        if (np.diff(rows.offsets) != len(is_decimal)).any():
            raise Irregular
        cells, mask = rows.flatten(), np.tile(is_decimal, len(lines))
        parsed = parse_cells(cells.filter(mask), ".", ",")
        if parsed.percentages is not None:  # some cell was neither a plain number nor missing
            raise Irregular
        numbers[tops[batch] : tops[batch + 1]].ravel()[mask] = parsed.numbers
        others = pc.replace_substring_regex(cells.filter(~mask), r'^"([^"]*)"$', r"\1")
        if pc.any(pc.match_substring(others, '"')).as_py():
            raise Irregular
        return others

    pool = ThreadPoolExecutor(pa.cpu_count())
    try:
        return numbers, pa.concat_arrays(list(pool.map(read_batch, range(len(spans)))))
    finally:
        pool.shutdown(cancel_futures=True)


def _batches(data: bytes, start: int) -> Iterator[tuple[int, int]]:
    """Spans of whole lines, without the last line's end."""
    begin, last = 0, len(data)
    for _ in range(start):
        begin = data.find(b"\n", begin) + 1
    while data[last - 1] in b"\r\n":
        last -= 1
    if not 0 < begin < last:
        raise Irregular
    while begin <= last:
        end = data.find(b"\n", begin + BATCH_BYTES, last)
        end = last if end < 0 else end
        yield begin, end
        begin = end + 1
