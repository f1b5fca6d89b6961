"""A small table for each kind of outcome, which needs no download."""

import numpy as np
import pandas as pd

from raysel.data.findings import Code, found
from raysel.data.io.frames import table_from_memory
from raysel.data.io.table import Table
from raysel.errors import InputError

# The settings that each example needs no flag for.
EXAMPLES = {
    "example:breast_cancer": {"target": "diagnosis"},
    "example:wine": {"target": "cultivar"},
    "example:diabetes": {"target": "progression"},
    "example:survival": {"target": "months", "event": "died"},
}


def read_example(source: str) -> Table:
    if source not in EXAMPLES:
        raise InputError(f"There is no {source}. The examples are {', '.join(EXAMPLES)}.")
    if source == "example:survival":
        return table_from_memory(_simulated_survival(), source).noting(found(Code.SIMULATED))
    from sklearn import datasets

    if source == "example:diabetes":
        bunch = datasets.load_diabetes(as_frame=True, scaled=False)
        outcome = bunch.target
    else:
        bunch = getattr(datasets, source.replace("example:", "load_"))(as_frame=True)
        outcome = bunch.target_names[bunch.target]
    return table_from_memory(bunch.data.assign(**{EXAMPLES[source]["target"]: outcome}), source)


def _simulated_survival(patients: int = 240, markers: int = 60) -> pd.DataFrame:
    random = np.random.RandomState(0)  # its stream is the same in every NumPy
    values = random.normal(size=(patients, markers))
    age = random.normal(64, 9, patients).round()
    log_hazard = values[:, :4] @ [0.7, -0.6, 0.5, 0.4] + 0.03 * (age - 64)
    death = 48 * (random.exponential(size=patients) / np.exp(log_hazard)) ** (1 / 1.2)
    last_visit = random.uniform(24, 96, patients)
    columns = {
        "months": np.minimum(death, last_visit).round(1) + 0.1,
        "died": (death <= last_visit).astype(int),
        "age": age,
        "sex": random.choice(["F", "M"], patients),
    }
    names = [f"marker_{number:02d}" for number in range(1, markers + 1)]
    return pd.DataFrame(columns | dict(zip(names, values.round(3).T, strict=True)))
