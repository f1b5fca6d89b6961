"""Excel and OpenDocument workbooks."""

import io
from contextlib import nullcontext, suppress

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from raysel.data.io.cells import folded
from raysel.data.io.grid import NoHeader, table_from_rows
from raysel.data.io.header import HEAD_ROWS, read_header
from raysel.data.io.table import Table, check_size
from raysel.data.reading import Sheet
from raysel.errors import InputError


def read_workbook(data: bytes, source: str, sheet: Sheet, wanted: str | None) -> Table:
    """The named sheet, or the only one with a table, or the only one with the `wanted` column."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        named = [name for name in book.sheet_names if folded(name) == folded(sheet.name or "")]
        tables = _tables(book, named, source, wanted)
        if sheet.binding:
            settled = bool(named or (sheet.name and len(book.sheet_names) > 1))
        else:
            settled = any(not wanted or table.find(wanted) is not None for table in tables)
        if not settled:
            visible = [
                s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible
            ]
            tables = _tables(book, visible, source, wanted)
    except CalamineError as error:
        raise InputError(f"Cannot read the workbook {source}: {error}") from None
    if len(tables) != 1:
        problem = f"no table in a sheet {sheet.name!r}" if settled else "no one obvious table"
        sheets = ", ".join(map(repr, book.sheet_names))
        raise InputError(f"{source} has {problem}. Choose with --sheet from {sheets}.")
    return tables[0]


def _tables(
    book: CalamineWorkbook, names: list[str], source: str, wanted: str | None
) -> list[Table]:
    tables = []
    for name in names:
        if rows := _rows(book, name, source):
            with suppress(NoHeader) if len(names) > 1 else nullcontext():  # a sheet of scribbles
                header, start = read_header(rows[:HEAD_ROWS], source, wanted)
                tables.append(table_from_rows(header, rows[start:], start, source))
    if len(tables) > 1:
        tables = [table for table in tables if len(table) and len(table.names) > 1]
    if len(tables) > 1 and wanted:
        tables = [table for table in tables if table.find(wanted) is not None]
    return tables


def _rows(book: CalamineWorkbook, name: str, source: str) -> list[list[str]]:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # in OpenDocument
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    check_size(source, sheet.total_height, sheet.total_width)
    rows = [[_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    # A patient's id or outcome is often merged down over that patient's rows.
    for (top, left), (bottom, right) in merged:
        if left == right and rows and left < len(rows[0]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows if any(cell.strip() for row in rows for cell in row) else []


def _text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
