"""Real and simulated cohorts of every kind of outcome, and a way to run many studies at once."""

import argparse
import logging
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from raysel.api.results import Result
from raysel.backends.serial import SerialBackend
from raysel.backends.threads import one_thread
from raysel.data.cohort import Cohort
from raysel.data.dataset import Dataset
from raysel.data.load import load_datasets
from raysel.data.reading import Reading
from raysel.outcomes.base import outcome_class
from raysel.study.planning.plan import plan_study
from raysel.study.planning.settings import Settings
from raysel.study.scheduler import Study, run_study
from raysel.validation.external import external

KINDS = ("classes", "multiclass", "continuous", "survival")
TARGETS = ("Target", "Class", "class", "y", "time")
NO_FEATURES = ("clin_", "scanner", "site")
SMALLEST_CLASS = 6


def parser(description):
    made = argparse.ArgumentParser(description=description)
    made.add_argument("--methods", help="if not the default study's")
    made.add_argument("-k", dest="n_features")
    made.add_argument("--trials", type=int)
    made.add_argument("--workers", type=int)
    return made


def study_settings(arguments):
    named = {key: getattr(arguments, key) for key in ("methods", "n_features", "trials")}
    return {key: value for key, value in named.items() if value}


def files(paths):
    return [own for path in paths for own in (sorted(path.iterdir()) if path.is_dir() else [path])]


def table_name(path):
    return Path(path).name.split(".")[0]


def real(path, kind):
    """The outcome is the first of TARGETS that the file has, and with `time` goes `event`."""
    head = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
    target = next(name for name in TARGETS[:: -1 if kind == "survival" else 1] if name in head)
    reading = {"tables": path, "target": target, "outcome": kind}
    reading["drop"] = [name for name in head if name.startswith(NO_FEATURES)]
    if kind == "survival":
        reading["event"] = "event"
    if kind == "multiclass":
        counts = head[target].value_counts()
        reading["classes"] = counts.index[counts >= SMALLEST_CLASS].tolist()
    return load_datasets(Reading(**reading))[0]


def simulated(kind, X, risk, random, **more):
    """An outcome of this kind, whose log odds, value or twice its log hazard follow `risk`."""
    n, classes, event = len(X), (), None
    y = risk + random.logistic(size=n)
    if kind == "classes":
        y, classes = (y > 0).astype(np.int64), ("no", "yes")
    elif kind == "multiclass":
        y, classes = np.digitize(y, [-1, 1]), ("low", "middle", "high")
    elif kind == "survival":
        time, end = np.exp(-risk / 2) * random.exponential(size=n), random.uniform(0.3, 3, n)
        y, event = np.minimum(time, end), time <= end
    names = tuple(f"x{j}" for j in range(X.shape[1]))
    return Dataset(X, y, np.arange(n), names, classes, kind=kind, event=event, **more)


def rows_of(data, rows):
    def covariates(own):
        return own and replace(own, values=own.values[rows])

    return replace(
        data,
        X=data.X[rows],
        y=data.y[rows],
        event=None if data.event is None else data.event[rows],
        groups=pd.factorize(data.groups[rows])[0],
        sites=data.sites and tuple(np.array(data.sites)[rows].tolist()),
        clinical=covariates(data.clinical),
        adjust=covariates(data.adjust),
    )


def outcome_of(data):
    return outcome_class(data.kind).of(data, np.zeros(len(data.y), dtype=np.int64))


def study(data, **settings):
    plan = plan_study("benchmark", data, Settings(**settings))
    return Result.of(run_study(Study(plan), SerialBackend()))


def cohort_for(result, data):
    """Another Dataset with the same columns, as the frozen model takes it."""
    X = data.X.take([data.features.index(name) for name in result.features], axis=1)
    covariates = np.hstack([X[:, :0], *(own.values for own in (data.clinical, data.adjust) if own)])
    return Cohort(X, covariates, (), None, data.groups, data.y, data.event, data.sites)


def decisions(result, data):
    return result.model.decide(cohort_for(result, data))


def validated(result, data):
    return external("", result, result.model, cohort_for(result, data))


def each(work, items, workers):
    """A table of what `work` returns for each item, from as many processes as there are cores."""
    logging.getLogger("raysel").setLevel(logging.ERROR)
    with one_thread(), ProcessPoolExecutor(workers) as pool:
        return pd.DataFrame(pool.map(work, items))
