"""Writing tables and series, whole or not at all."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from raysel.arrays import Floats
from raysel.data.imaging.signals import EXTRACTED
from raysel.errors import InputError
from raysel.spreadsheet import write_csv

ID_COLUMN = "ID"
TABLE_SUFFIXES = (".parquet", ".csv")


class OutputTable(NamedTuple):
    subjects: list[str]
    columns: list[str]
    values: Floats  # subject x column; NaN is missing


def check_table_path(path: Path, inputs: Iterable[Path | None]) -> None:
    if path.suffix.lower() not in TABLE_SUFFIXES or path.is_dir():
        raise InputError(f"--out must be a .parquet or .csv file, not {path}.")
    if path.exists() and any(file and file.exists() and file.samefile(path) for file in inputs):
        raise InputError(f"{path} is an input. Choose another --out.")


def check_series_folder(path: Path) -> None:
    if path.suffix.lower() in TABLE_SUFFIXES:
        raise InputError(f"4D images give a file for each subject: --out must be a folder: {path}")
    if path.exists() and (path.is_file() or any(path.iterdir())):
        raise InputError(f"{path} is in use. --out must be a new or empty folder.")


def write_table(table: OutputTable, path: Path) -> None:
    with _staged(path) as staged:
        if path.suffix.lower() == ".csv":
            frame = pd.DataFrame(table.values, columns=table.columns, copy=False)
            frame.insert(0, ID_COLUMN, table.subjects)
            write_csv(frame, staged)
        else:
            arrays = [pa.array(table.subjects), *map(pa.array, table.values.T)]
            # Dictionaries, statistics and compression cost much for each column and save nothing.
            pq.write_table(
                pa.table(arrays, names=[ID_COLUMN, *table.columns]),
                staged,
                use_dictionary=False,
                write_statistics=False,
                compression="none",
                store_schema=False,
            )


def write_series(series: Mapping[str, Floats], regions: Sequence[str], folder: Path) -> None:
    with _staged(folder) as staged:
        staged.mkdir()
        for subject, values in series.items():
            frame = pd.DataFrame(values, columns=list(regions))
            if frame.isna().all(axis=1).any():  # an empty line would not count as a time point
                frame = frame.astype(object).fillna("n/a")
            write_csv(frame, staged / EXTRACTED.format(id=subject))


@contextmanager
def _staged(path: Path) -> Iterator[Path]:
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".raysel-") as folder:
        staged = Path(folder, path.name)
        yield staged
        staged.replace(path)
