"""Reading a wide CSV file into a Dataset, beside pandas' and pyarrow's plain readers."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv

from raysel.data.load import load_datasets
from raysel.data.reading import Reading

SHAPES = ((1000, 2000), (1000, 20_000))
PEERS = {"pandas.read_csv": pd.read_csv, "pyarrow.csv.read_csv": pyarrow.csv.read_csv}


def measure(folder: Path) -> Iterator[tuple[str, str, float, str, float]]:
    """Task, size, raysel's seconds, the faster peer and its seconds."""
    for rows, columns in SHAPES:
        path = folder / f"table-{rows}x{columns}.csv"
        _write_table(path, rows, columns)
        own = _seconds(_load, path)
        seconds, peer = min((_seconds(read, path), name) for name, read in PEERS.items())
        path.unlink()
        yield "read a CSV file", f"{rows:,} x {columns:,}", own, peer, seconds


def _load(path: Path) -> object:
    return load_datasets(Reading(tables=(str(path),), target="outcome"))


def _write_table(path: Path, rows: int, columns: int) -> None:
    random = np.random.default_rng(0)
    values = ",".join(["%.10g"] * columns)
    with path.open("w") as file:
        print("PatientID,outcome", *(f"f{at}" for at in range(columns)), sep=",", file=file)
        for row in range(rows):
            cells = values % tuple(random.normal(size=columns).tolist())
            print(f"P{row:04d}", ("control", "case")[row % 2], cells, sep=",", file=file)


def _seconds(read: Callable[[Path], object], path: Path, repeats: int = 2) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        read(path)
        times.append(time.perf_counter() - start)
    return min(times)
