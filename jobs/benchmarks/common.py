"""Tables and timing for the benchmarks."""

import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from raysel.data.load import load_datasets
from raysel.data.reading import Reading

SHAPES = {"small": (100, 100), "usual": (250, 1000), "wide": (500, 50_000), "tall": (2600, 500)}


class Table(NamedTuple):
    name: str
    X: np.ndarray
    y: np.ndarray

    @property
    def size(self):
        return f"{self.name} {self.X.shape[0]:,} x {self.X.shape[1]:,}"

    def write(self, path):
        frame = pd.DataFrame(self.X).add_prefix("f").assign(outcome=self.y)
        frame.to_parquet(path) if path.suffix == ".parquet" else frame.to_csv(path, index=False)
        return path


def simulated(name, rows, columns, seed=0):
    """Like radiomics: blocks of near-copies, some with heavy tails, and a modest signal."""
    random = np.random.default_rng(seed)
    hidden = random.normal(size=(rows, max(columns // 10, 5)))
    hidden += random.normal(size=(rows, 1)) / 2
    X = hidden[:, random.integers(hidden.shape[1], size=columns)]
    X += random.normal(size=X.shape) * random.uniform(0.1, 1, columns)
    X[:, ::4] = np.exp(X[:, ::4] / 2)
    y = hidden[:, :4] @ [0.8, -0.6, 0.5, 0.4] + random.logistic(size=rows) > 0
    return Table(name, np.ascontiguousarray(X), y.astype(int))


def read(path, target):
    data = load_datasets(Reading(tables=(str(path),), target=target))[0]
    return Table(Path(path).name.split(".")[0], data.X, data.y)


def seconds(work, budget=1.0, warm_up=None, clock=time.perf_counter):
    """The best of as many runs as fit the budget, after a first one that is never counted.

    For slow work, `warm_up` does the same on little data.
    """
    (warm_up or work)()
    times = []
    while sum(times) < budget:
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def cpu_seconds(work, budget=0.1, warm_up=None):
    """For work in this process alone. Other programs on the machine sway it less."""
    return seconds(work, budget, warm_up, time.process_time)


def standardised(X):
    X = X[:, X.std(axis=0) > 0]
    return (X - X.mean(axis=0)) / X.std(axis=0)
