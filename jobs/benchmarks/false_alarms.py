"""How often the reader sees a fault in a simulated table that has none, and how often it finds
repeated patients that are there.

In an ordinary table every row is another patient, every column is a feature, and nothing is
missing, so each merge, set-aside, missing code or refusal is a false alarm.
"""

import argparse
import logging
from collections import Counter

import numpy as np
import pandas as pd

from raysel.data.load import datasets_from_memory
from raysel.data.reading import Reading
from raysel.errors import InputError

ROWS, COLUMNS = (30, 60, 120, 300), (12, 40, 300)
ALARMS = ("merges", "set-asides", "missing codes", "refusals")
SIGNS = ("a stem of the id", "a number of unknown name", "closeness alone")


def gaussian(random, rows, columns):
    return random.normal(size=(rows, columns))


def low_rank(random, rows, columns):
    rank = random.integers(1, 6)
    X = random.normal(size=(rows, rank)) @ random.normal(size=(rank, columns))
    return X + random.choice([0, 0.05, 0.3]) * random.normal(size=X.shape)


def site_shifted(random, rows, columns):
    sites = np.sort(random.integers(random.integers(2, 3 + rows // 15), size=rows))
    shifts = random.normal(size=(sites.max() + 1, columns)) * random.choice([0.5, 1, 3])
    return gaussian(random, rows, columns) + shifts[sites]


def clustered(random, rows, columns):
    centres = random.normal(size=(random.integers(2, 6), columns)) * 5
    return gaussian(random, rows, columns) + centres[random.integers(len(centres), size=rows)]


def discretised(random, rows, columns):
    X = low_rank(random, rows, columns) + gaussian(random, rows, columns)
    return np.round(X * random.choice([0.3, 1, 3, 10]))


def few_columns(random, rows, columns):
    return gaussian(random, rows, random.integers(1, 6)).round(random.choice([0, 1, 2, 6]))


def genotypes(random, rows, columns):
    """Few haplotypes, as within one gene, so that strangers can be equal."""
    frequencies = random.uniform(0.05, 0.5, columns)
    haplotypes = random.random((random.choice([8, 30, 500]), columns)) < frequencies
    shares = random.dirichlet(np.full(len(haplotypes), 0.7))
    copies = haplotypes[random.choice(len(haplotypes), (2, rows), p=shares)]
    return (copies ^ (random.random(copies.shape) < 0.002)).sum(axis=0)


def counts(random, rows, columns):
    means = np.exp(random.normal(3, 2.5, columns) + random.normal(0, 0.3, (rows, 1)))
    return random.negative_binomial(2, 2 / (2 + means))


def heavy_tailed(random, rows, columns):
    return np.exp(2 * low_rank(random, rows, columns) + gaussian(random, rows, columns))


def ranks(random, rows, columns):
    return gaussian(random, rows, columns).argsort(axis=0) + 1


def clinical(random, rows, columns):
    """Whole numbers and categories first, sorted by one of them, with ids of several kinds."""
    frame = pd.DataFrame(
        {
            "age": random.normal(62, 11, rows).round(),
            "weight": random.normal(78, 14, rows).round(),
            "platelets": random.lognormal(5.5, 0.35, rows).round(),
            "voxels": random.lognormal(8, 1, rows).round(),
            "nodes": random.poisson(2, rows),
            "sex": random.choice(["F", "M"], rows),
            "stage": random.choice(["I", "II", "III", "IV"], rows),
        }
    ).join(pd.DataFrame(low_rank(random, rows, columns)).add_prefix("f"))
    frame = frame.sort_values(random.choice(frame.columns[:5]), ignore_index=True)
    hospitals = np.sort(random.integers(1, random.integers(3, 4 + rows // 15), rows))
    within = pd.Series(hospitals).groupby(hospitals).cumcount() + 1
    forms = ("P_{2}", "LUNG1-{2:03d}", "{0:02d}-{1:03d}", "H{0}_{1}", "{0:03d}_S_{2:04d}")
    form = random.choice(forms)
    frame.insert(
        0, "ID", list(map(form.format, hospitals, within, range(1, rows + 1), strict=True))
    )
    return frame


ORDINARY = (
    gaussian,
    low_rank,
    site_shifted,
    clustered,
    discretised,
    few_columns,
    genotypes,
    counts,
    heavy_tailed,
    ranks,
    clinical,
)


def outcome(random, X):
    """Two classes, a measurement or survival, which a few of the features tell in part."""
    numbers = pd.DataFrame(X).select_dtypes("number").iloc[:, :3].rank(pct=True).to_numpy()
    score = 2 * numbers.sum(axis=1) + random.normal(size=len(numbers))
    kind = random.choice(["classes", "classes", "continuous", "survival"])
    if kind == "classes":
        return (score > np.median(score)).astype(int), None
    if kind == "continuous":
        return score, None
    return np.exp(-score) * random.exponential(size=len(score)), random.random(len(score)) < 0.7


def false_alarms(make, seed):
    random = np.random.default_rng(seed)
    X = make(random, random.choice(ROWS), random.choice(COLUMNS))
    y, event = outcome(random, X)
    if isinstance(X, np.ndarray) and random.random() < 0.3:  # as when sorted by class
        order = np.argsort(y, kind="stable")
        X, y, event = X[order], y[order], None if event is None else event[order]
    try:
        (data,) = datasets_from_memory(X, y, None, Reading(), event=event)
    except InputError:
        return ["refusals"]
    has_codes = any(coding.missing_codes for coding in data.encoding.codings.values())
    raised = data.groups.max() + 1 < len(X), data.set_aside.keys() - {"ID"}, has_codes
    return [alarm for alarm, is_raised in zip(ALARMS, raised, strict=False) if is_raised]


def finds_repeats(sign, seed):
    """Whether no patient is split, and whether none is merged with another either.

    Patients have 2 to 5 rows each, whose features have an ICC of 0.8 and no signal.
    """
    random = np.random.default_rng(seed)
    patients, each = random.choice([20, 40, 100]), random.integers(2, 6)
    patient = np.repeat(np.arange(patients), each)
    X = gaussian(random, patients, random.choice(COLUMNS[1:]))[patient]
    frame = pd.DataFrame(X + 0.5 * random.normal(size=X.shape)).add_prefix("f")
    numbers = (random.choice(9000, patients, replace=False) + 1000)[patient]
    if sign == "a stem of the id":
        frame.insert(0, "Probe_ID", [f"{n}_{row % each}" for row, n in enumerate(numbers)])
    elif sign == "a number of unknown name":
        frame.insert(0, "Akte", numbers)
    order = random.permutation(len(frame))
    frame = frame.iloc[order].reset_index(drop=True)
    (data,) = datasets_from_memory(frame, patient[order] % 2, None, Reading())
    none_split = len(set(zip(data.groups, patient[order], strict=True))) == patients
    return none_split, none_split and data.groups.max() + 1 == patients


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=200, help="of each kind")
    seeds = range(parser.parse_args().tables)
    logging.getLogger("raysel").setLevel(logging.ERROR)
    print(
        f"| Ordinary tables | Tables | With {' | With '.join(ALARMS)} |\n|---|--:|--:|--:|--:|--:|"
    )
    for make in ORDINARY:
        found = Counter(alarm for seed in seeds for alarm in false_alarms(make, seed))
        cells = (make.__name__.replace("_", " "), len(seeds), *(found[own] for own in ALARMS))
        print("", *cells, "", sep=" | ", flush=True)
    print("\n| Repeated patients, shown by | Tables | None split | All right |\n|---|--:|--:|--:|")
    for sign in SIGNS:
        found = np.sum([finds_repeats(sign, seed) for seed in seeds], axis=0)
        print("", sign, len(seeds), *found, "", sep=" | ")


if __name__ == "__main__":
    main()
