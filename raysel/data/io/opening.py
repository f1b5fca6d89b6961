"""A source's bytes: from a disk, from a URL, or as they were sent to this worker."""

import io
from collections.abc import Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from raysel.errors import InputError, suggestion

MAX_BYTES = 4_000_000_000
# Workers may share neither the driver's disk nor its keys.
SENT: ContextVar[Mapping[str, Any] | None] = ContextVar("sent", default=None)


def as_stored(source: str) -> bytes:
    """Not yet unpacked."""
    try:
        with opened(source) as file:
            content: bytes = file.read()
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror or error}.") from None
    return content


def opened(source: str) -> Any:
    if sent := SENT.get():
        return io.BytesIO(sent[source])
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
    check_bytes(source, path.stat().st_size)
    return path.open("rb")


def check_bytes(source: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{source} is over the limit of {MAX_BYTES / 1e9:g} GB, uncompressed.")
