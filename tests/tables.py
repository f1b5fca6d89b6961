"""Small seeded tables."""

import numpy as np
import pandas as pd

from raysel.data.load import load_datasets
from raysel.models.training import Rows, TrainingSet
from raysel.outcomes.targets import outcome_of_target
from raysel.preprocessing.recipe import Inputs, Preparation, fit_recipe
from raysel.study.planning.plan import plans_for


def planted(n=80, d=24, seed=0, effect=1.5):
    """Correlated columns on many scales; the first three differ between the classes."""
    random = np.random.default_rng(seed)
    y = random.permutation(np.arange(n) % 5 < 2).astype(int)
    X = random.normal(size=(n, d)) + 0.6 * random.normal(size=(n, 3)) @ random.normal(size=(3, d))
    X[:, :3] += effect * y[:, None] * X[:, :3].std(axis=0)
    return X * 10 ** random.uniform(-2, 3, d) + random.normal(size=d), y


def standardised(X):
    return (X - X.mean(axis=0)) / X.std(axis=0)


def frame(n=80, d=24, seed=0, effect=1.5):
    X, y = planted(n, d, seed, effect)
    table = pd.DataFrame(X, columns=[f"f{j}" for j in range(d)])
    table.insert(0, "ID", [f"secret{i:03}" for i in range(n)])
    return table.assign(outcome=np.where(y, "sick", "healthy"))


KINDS = ("classes", "multiclass", "continuous", "survival")


def cohort(kind, n=120, d=24, seed=0, effect=1.5, risk=None):
    """A frame whose outcome follows f0, f1 and f2, or else `risk`; and `compare`'s keywords."""
    random = np.random.default_rng(seed)
    Z = random.normal(size=(n, d))
    table = pd.DataFrame(Z * 10 ** random.uniform(-1, 2, d) + 5).add_prefix("f")
    risk = effect * Z[:, :3].sum(axis=1) if risk is None else risk
    noisy = risk + random.logistic(size=n)
    if kind == "survival":
        time, end = 50 * np.exp(-risk / 2) * random.exponential(size=n), random.uniform(20, 200, n)
        table = table.assign(outcome=np.minimum(time, end), died=(time <= end).astype(int))
        return table, {"y": "outcome", "event": "died"}
    if kind == "continuous":
        return table.assign(outcome=noisy), {"y": "outcome"}
    if kind == "classes":
        return table.assign(outcome=np.where(noisy > 0, "sick", "healthy")), {"y": "outcome"}
    classes = pd.qcut(noisy, 3, ["mild", "moderate", "severe"]).astype(str)
    return table.assign(outcome=classes), {"y": "outcome", "outcome": "multiclass"}


def with_target(kind, n=120, d=24, seed=0, effect=1.5):
    """The same as arrays, with `y` as scikit-learn or scikit-survival takes it."""
    table, _ = cohort(kind, n, d, seed, effect)
    X, y = table.filter(regex=r"^f\d").to_numpy(), table["outcome"].to_numpy()
    if kind == "survival":
        y = np.array([*zip(table["died"], y, strict=True)], [("event", bool), ("time", float)])
    return np.ascontiguousarray(X), y


def with_outcome(kind, n=120, d=24, seed=0, effect=1.5):
    X, y = with_target(kind, n, d, seed, effect)
    return X, outcome_of_target(y)


def training_set(X, outcome, clinical=None):
    rows = np.arange(len(X))
    _, values, moments = fit_recipe(Inputs.of(X), rows, outcome.labels, Preparation())
    clinical = np.empty((len(X), 0)) if clinical is None else clinical
    return TrainingSet(values, moments, Rows(outcome, rows, clinical), 0)


def clipped(X, like=None):
    """Held within the 2.5% tails of `like`, and standardised by its clipped values."""
    rising = np.sort(X if like is None else like, axis=0)
    cut = max(int(0.025 * len(rising)), 1)
    low, high = rising[cut], rising[-1 - cut]
    held = rising.clip(low, high)
    return (X.clip(low, high) - held.mean(axis=0)) / held.std(axis=0)


def plans_of(job):
    """Every study of a job, read in this process."""
    studies = map(job.named, job.studies)
    return [plan for settings in studies for plan in plans_for(settings, load_datasets(settings))]
