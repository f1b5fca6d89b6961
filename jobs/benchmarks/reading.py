"""Reading a wide CSV file into a Dataset, beside pandas' and pyarrow's plain readers.

Times are processor time, summed over threads. Run alone, it also times arrays in memory.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow.csv

from raysel.data.load import datasets_from_memory, load_datasets
from raysel.data.reading import Reading

SHAPES = ((1000, 2000), (1000, 20_000))
ARRAYS = ((100, 100), (250, 1000), (10_000, 300), (100_000, 300))
PEERS = {"pandas.read_csv": pd.read_csv, "pyarrow.csv.read_csv": pyarrow.csv.read_csv}


def measure(folder: Path) -> Iterator[tuple[str, str, float, str, float]]:
    """Task, size, raysel's seconds, the faster peer and its seconds."""
    for rows, columns in SHAPES:
        path = folder / f"table-{rows}x{columns}.csv"
        _write_table(path, rows, columns)
        own, *others = _seconds([partial(read, path) for read in (_load, *PEERS.values())])
        seconds, peer = min(zip(others, PEERS, strict=True))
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


def _seconds(works: list[Callable[[], object]], repeats: int = 4) -> list[float]:
    """The best time of each. They take turns, so that all meet the same machine."""
    times = np.empty((repeats, len(works)))
    for repeat, at in np.ndindex(times.shape):
        start = time.process_time()
        works[at]()
        times[repeat, at] = time.process_time() - start
    return times.min(axis=0).tolist()


def main() -> None:
    with TemporaryDirectory() as folder:
        for _, size, own, peer, seconds in measure(Path(folder)):
            print(f"CSV file, {size}: {own:.2f} s, {own / seconds:.2f} times {peer}", flush=True)
    for rows, columns in ARRAYS:
        X, y = np.random.default_rng(0).normal(size=(rows, columns)), np.arange(rows) % 2
        (own,) = _seconds([partial(datasets_from_memory, X, y, None, Reading())], repeats=2)
        print(f"Array, {rows:,} x {columns:,}: {1000 * own:,.0f} ms")


if __name__ == "__main__":
    main()
