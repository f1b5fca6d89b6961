"""Text files as rows of cells: series, gene lists and region names have no fixed delimiter."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

from raysel.data.io.delimited import decoded
from raysel.errors import InputError

COMMENT = re.compile(r"\s*#(?!N/A|[A-Z/0]+[!?])")  # a spreadsheet's #DIV/0! is a cell


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def is_comment(self) -> bool:
        return bool(COMMENT.match(self.cells[0]))


def read_text(path: Path) -> str:
    try:
        text, _ = decoded(path.read_bytes()) or ("\0", "")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if "\0" in text:
        raise InputError(f"{path} is not a text file.")
    return text


def read_rows(path: Path) -> list[Row]:
    """The rows that are not blank, split at tabs, semicolons, commas or else spaces."""
    lines = read_text(path).splitlines()
    data = [line for line in lines if line.strip() and not COMMENT.match(line)]
    if not data:
        raise InputError(f"{path} is empty.")
    typical = data[len(data) // 2].strip()
    delimiter = next((mark for mark in "\t;," if mark in typical), " ")
    rows = []
    for number, line in enumerate(lines, start=1):
        spaced = " ".join(line.split()) if delimiter == " " else line
        try:
            cells = next(csv.reader([spaced], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"{path}, line {number}: {error}.") from None
        if any(cells := [cell.strip() for cell in cells]):
            rows.append(Row(number, cells))
    if all(row.is_comment for row in rows):
        raise InputError(f"{path} is empty.")
    return rows
