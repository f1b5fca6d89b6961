"""From a path, a URI or an example's name to a table."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable
from csv import Error as CsvError
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pyarrow as pa

from raysel.data.delimited import read_delimited
from raysel.data.frames import table_from_arrow, table_from_memory
from raysel.data.reading import Sheet
from raysel.data.table import Table, check_size
from raysel.errors import InputError, suggestion

MAX_BYTES = 4_000_000_000
EXAMPLE_TARGETS = {"example:breast_cancer": "diagnosis", "example:wine": "cultivar"}
WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
DAMAGED = (OSError, EOFError, CsvError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def read_table(source: str, sheet: Sheet, wanted: str | None = None) -> Table:
    """`wanted` names a column by which to find the right sheet and the header."""
    if source.startswith("example:"):
        return _example(source)
    try:
        table = _parsed(_content(source), source, sheet, wanted)
    except (*DAMAGED, pa.ArrowException) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {source}: {reason}.") from None
    if not len(table):
        raise InputError(f"{source} has no rows below its header.")
    return table


def _parsed(data: bytes, source: str, sheet: Sheet, wanted: str | None) -> Table:
    if data.startswith(b"PAR1"):
        from pyarrow.parquet import ParquetFile

        file = ParquetFile(pa.BufferReader(data))
        check_size(source, file.metadata.num_rows, file.metadata.num_columns)
        return table_from_arrow(file.read(), source)
    if data.startswith(b"ARROW1"):
        return table_from_arrow(pa.ipc.open_file(data).read_all(), source)
    if data.startswith(WORKBOOK_STARTS):
        from raysel.data.excel import read_workbook

        return read_workbook(data, source, sheet, wanted)
    return read_delimited(data, source, wanted)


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
    unpack = UNPACKERS.get(PurePosixPath(source).suffix.lower(), lambda file: file)
    content = io.BytesIO()
    with _opened(source) as file:
        stream = unpack(file)
        while block := stream.read(1 << 22):
            content.write(block)
            _check_bytes(source, content.tell())
    return content.getvalue()


def _opened(source: str) -> Any:
    if source.startswith(("http://", "https://")):
        from urllib.request import urlopen

        return urlopen(source, timeout=60)
    if "://" in source:
        from pyarrow.fs import FileSystem

        system, name = FileSystem.from_uri(source)
        return system.open_input_stream(name, compression=None)
    path = Path(source).expanduser()
    if not path.exists():
        nearby = [file.name for file in path.parent.glob("*")]
        # argparse takes the 5 of `-k 3 5` for a table.
        commas = "" if path.suffix else " A flag's values go between commas, as in -k 3,5."
        raise InputError(f"There is no file {source}.{suggestion(path.name, nearby) or commas}")
    _check_bytes(source, path.stat().st_size)
    return path.open("rb")


def _check_bytes(source: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{source} is over the limit of {MAX_BYTES / 1e9:g} GB, uncompressed.")


def _example(source: str) -> Table:
    if source not in EXAMPLE_TARGETS:
        raise InputError(f"There is no {source}. The examples are {', '.join(EXAMPLE_TARGETS)}.")
    from sklearn import datasets

    bunch = getattr(datasets, source.replace("example:", "load_"))(as_frame=True)
    outcome = {EXAMPLE_TARGETS[source]: bunch.target_names[bunch.target]}
    return table_from_memory(bunch.data.assign(**outcome), source)
