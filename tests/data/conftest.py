import numpy as np
import pandas as pd
import pytest

from raysel.data.load import load_datasets
from raysel.data.reading import Reading


@pytest.fixture
def cohort():
    """24 patients, sorted by class as real tables often are."""
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "PatientID": [f"{number:03d}" for number in range(1, 25)],
            "Größe": random.normal(1500, 900, 24).round(2),
            "skew": random.normal(size=24).round(3),
            "voxels": random.integers(500, 90_000, 24),
            "diagnosis": ["AD"] * 12 + ["HC"] * 12,
        }
    )


@pytest.fixture
def save(tmp_path):
    """Write a frame, text or bytes, and give the path."""

    def write(content, name="table.csv"):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    return write


@pytest.fixture
def load(save):
    """The one Dataset of some paths, frames or file contents."""

    def read(*tables, target="diagnosis", **settings):
        is_path = [
            isinstance(table, str) and table.count("\n") + table.count("\r") == 0 and table != ""
            for table in tables
        ]
        paths = [
            table if is_path[at] else save(table, f"table{at}.csv")
            for at, table in enumerate(tables)
        ]
        (dataset,) = load_datasets(Reading(tables=paths, target=target, **settings))
        return dataset

    return read
