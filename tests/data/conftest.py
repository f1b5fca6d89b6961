import re

import numpy as np
import pandas as pd
import pytest

from raysel.data.load import load_datasets
from raysel.data.reading import Reading
from raysel.errors import InputError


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


@pytest.fixture
def advised(load):
    """The Dataset that results from being refused, and adding the flag as the message spells it."""

    def follow(flag, *tables, **settings):
        with pytest.raises(InputError, match=f"--{flag} ") as refusal:
            load(*tables, **settings)
        advice = re.search(rf"--{flag} '([^']+)'", str(refusal.value))[1]
        return load(*tables, **settings | {flag.replace("-", "_"): advice})

    return follow
