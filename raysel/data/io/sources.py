"""From a path, a URI or an example's name to a table."""

import bz2
import gzip
import io
import lzma
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from csv import Error as CsvError
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pyarrow as pa

from raysel.data.io import statistical
from raysel.data.io.delimited import DELIMITERS, read_delimited
from raysel.data.io.examples import read_example
from raysel.data.io.frames import table_from_arrow
from raysel.data.io.header import HEAD_ROWS
from raysel.data.io.opening import SENT, check_bytes, opened
from raysel.data.io.table import Table, check_size
from raysel.data.reading import Sheet
from raysel.errors import InputError

HELD_UNMEASURED = 300_000_000
WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
DAMAGED = (OSError, EOFError, CsvError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def read_table(
    source: str, sheet: Sheet, wanted: str | None = None, encoding: str | None = None
) -> Table:
    """`wanted` names a column by which to find the right sheet and the header."""
    if source.startswith("example:"):
        return read_example(source)
    try:
        table = _parsed(_content(source), source, sheet, wanted, encoding)
    except MemoryError:
        raise InputError(f"{source} does not fit in this machine's memory.") from None
    except (*DAMAGED, pa.ArrowException) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {source}: {reason}.") from None
    if not len(table):
        raise InputError(f"{source} has no rows below its header.")
    return table


def _parsed(
    data: bytes, source: str, sheet: Sheet, wanted: str | None, encoding: str | None
) -> Table:
    if data.startswith(b"PAR1"):
        from pyarrow.parquet import ParquetFile

        file = ParquetFile(pa.BufferReader(data))
        check_size(source, file.metadata.num_rows, file.metadata.num_columns)
        return table_from_arrow(file.read(), source)
    if data.startswith(b"ARROW1"):
        from pyarrow.dataset import IpcFileFormat

        # Rows are counted from the metadata, so nothing is unpacked before the check.
        stored = IpcFileFormat().make_fragment(pa.py_buffer(data))
        check_size(source, stored.count_rows(), len(stored.physical_schema))
        return table_from_arrow(pa.ipc.open_file(data).read_all(), source)
    if data.startswith(WORKBOOK_STARTS):
        from raysel.data.io.excel import read_workbook

        return read_workbook(data, source, sheet, wanted)
    if data.startswith(b"MATLAB ") and b"MAT-file" in data[:32]:
        from raysel.data.io.matlab import read_matlab

        return read_matlab(data, source, sheet)
    if kind := statistical.format_of(data, source):
        return statistical.read_statistical(data, source, kind, encoding)
    return read_delimited(data, source, wanted, encoding)


def _only_member(file: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(io.BytesIO(file.read()))
    names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
    names = [name for name in names if not name.endswith("/")]
    if len(names) != 1:
        raise OSError(f"the archive holds {len(names)} files, not one")
    return archive.open(names[0])


UNPACKERS: dict[str, Callable[[Any], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
    ".zst": lambda file: pa.CompressedInputStream(file, "zstd"),
}


def _content(source: str) -> bytes:
    """A large file is measured before it is held, so that one over a limit costs no memory."""
    path = Path(source)
    is_plain_file = path.suffix.lower() not in UNPACKERS and os.path.isfile(path)
    if is_plain_file and not SENT.get() and path.stat().st_size <= HELD_UNMEASURED:
        return path.read_bytes()
    content = io.BytesIO()
    size = lines = width = 0
    for block in _blocks(source):
        width = width or _width(block)
        size += len(block)
        check_bytes(source, size)
        if size <= HELD_UNMEASURED:
            content.write(block)
            continue
        if content.tell():
            lines, content = content.getvalue().count(b"\n"), io.BytesIO()
        lines += block.count(b"\n")
        check_size(source, lines - HEAD_ROWS, width, so_far=True)
    if size > HELD_UNMEASURED:
        content.writelines(_blocks(source))
    return content.getvalue()


def _blocks(source: str) -> Iterator[bytes]:
    unpack = UNPACKERS.get(PurePosixPath(source).suffix.lower(), lambda file: file)
    with opened(source) as file:
        stream = unpack(file)
        while block := stream.read(1 << 22):
            yield block


def _width(block: bytes) -> int:
    """The cells in a typical line of a text file."""
    lines = block.split(b"\n", HEAD_ROWS)[:HEAD_ROWS]
    middle = lines[(len(lines) - 1) // 2]
    return 1 + max(middle.count(mark.encode()) for mark in DELIMITERS)
