"""One subject's regional time series, as DPABI, AFNI, C-PAC, XCP-D and raysel extract write it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from raysel.arrays import Floats
from raysel.data.imaging.rows import Row, read_rows
from raysel.errors import InputError

MISSING = {"", "n/a", "na", "nan", "#n/a"}
ROWS_HINT = "If each row is a region, add --regions-in-rows."


class Series(NamedTuple):
    values: Floats  # time x region; NaN is missing
    header: tuple[str, ...] | None


def read_series(path: Path, regions_in_rows: bool = False) -> Series:
    cells = _grid(read_rows(path), path)
    if regions_in_rows:
        cells = cells.T
    header = None
    if _starts_with_header(cells):
        header, cells = np.array([cell.lstrip("# ") for cell in cells[0]]), cells[1:]
    keep = np.array([not _is_index(column) for column in cells.T])
    if header is not None:
        keep[0] &= header[0] != ""  # the row names of pandas and R
    if not any(cells[:, -1]) and (header is None or not header[-1]):
        keep[-1] = False  # each line ends with a delimiter
    if header is not None and not all(header[keep]):
        raise InputError(f"{path} must start with numbers, or with a name for every region.")
    if not len(cells) or not keep.any():
        raise InputError(f"{path} holds no series.")
    values = _numbers(cells[:, keep], path, "" if regions_in_rows else f" {ROWS_HINT}")
    if header is None:
        return Series(values, None)
    names = tuple(_label(name) or name for name in header[keep].tolist())
    # pandas numbers columns without a name from 0. Those are no atlas's labels.
    return Series(values, None if names == tuple(map(str, range(len(names)))) else names)


def _grid(rows: list[Row], path: Path) -> np.ndarray:
    """The cells as a rectangle. A comment just above it, and as wide, is its header."""
    first = next(index for index, row in enumerate(rows) if not row.is_comment)
    body = [row for row in rows[first:] if not row.is_comment]
    width = len(body[0].cells)
    if uneven := next((row for row in body if len(row.cells) != width), None):
        raise InputError(
            f"{path}: line {uneven.line} has {len(uneven.cells)} cells, "
            f"but line {body[0].line} has {width}."
        )
    above = [cell for cell in rows[first - 1].cells if cell != "#"] if first else []
    header = [[f"#{cell}" for cell in above]] if len(above) == width else []
    return np.array(header + [row.cells for row in body], dtype=object)


def _starts_with_header(cells: np.ndarray) -> bool:
    filled = [cell for cell in cells[0] if cell.lower() not in MISSING]
    if 2 * sum(_number(cell) is None for cell in filled) > len(filled):
        return True
    # Distinct whole numbers above fractions are labels.
    below = [cell for cell in cells[1:3].flat if "." in cell]
    if not all(map(str.isdecimal, filled)):
        below = [cell for cell in below if (_number(cell) or 0) % 1]
    return bool(len(set(filled)) == len(filled) > 1 and all(map(_label, filled)) and below)


def _label(cell: str) -> str | None:
    """The whole number that a cell holds, however it is written."""
    number = _number(cell)
    return str(int(number)) if number is not None and number >= 0 and number.is_integer() else None


def _is_index(column: np.ndarray) -> bool:
    """Whether the column rises in equal steps, as a frame number or a time does."""
    if len(column) < 4 or None in (start := [_number(cell) for cell in column[:3]]):
        return False
    first, second, third = np.array(start).tolist()
    step = second - first
    return bool(
        step > 0
        and abs(third - second - step) < 1e-6 * step
        and np.allclose(np.diff(np.array([_number(cell) for cell in column], float)), step, atol=0)
    )


def _number(cell: str) -> float | None:
    try:
        return float(cell)
    except ValueError:
        return np.nan if cell.lower() in MISSING else None


def _numbers(cells: np.ndarray, path: Path, hint: str) -> Floats:
    numbers = [_number(cell) for cell in cells.flat]
    if None in numbers:
        point, region = divmod(numbers.index(None), cells.shape[1])
        cell = cells[point, region]
        advice = " Write numbers with a decimal point and no commas." if "," in cell else hint
        raise InputError(
            f"{path}: {cell!r} (time point {point + 1}, region {region + 1}) is no number.{advice}"
        )
    values = np.array(numbers).reshape(cells.shape)
    return np.where(np.isfinite(values), values, np.nan)
