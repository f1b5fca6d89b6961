"""Untidy cohorts in which no feature tells anything that the covariates and sites do not.

Each case takes real rows and simulates their outcome. It gives a cohort, whose first `rows` rows
make the study and the others its external cohort.
"""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import cohorts
import numpy as np
import pandas as pd
from scipy.stats import rankdata, zscore

from raysel.data.dataset import Covariates, Dataset

ROWS, EXTERNAL_ROWS, COLUMNS, ECHOES = 200, 300, 200, 20


class Case(NamedTuple):
    data: Dataset
    rows: int = ROWS


class Real(NamedTuple):
    """Some rows and columns of a radiomics table."""

    X: np.ndarray
    volume: np.ndarray
    sites: np.ndarray


@cache
def table(path):
    frame = pd.read_csv(path)
    X = frame.drop(columns=["y", "id"], errors="ignore").select_dtypes("number")
    volume = X.filter(regex="shape_(Mesh)?Volume$").iloc[:, 0]
    X = X.loc[:, (X.nunique() > 1) & (X.notna().mean() > 0.5)]
    return Real(X.to_numpy(), volume.to_numpy(), frame["site"].to_numpy(str))


def drawn(path, random, columns=COLUMNS):
    X, volume, sites = table(path)
    rows = random.permutation(len(X))[: ROWS + EXTERNAL_ROWS]
    kept = np.sort(random.permutation(X.shape[1])[:columns])
    return Real(np.ascontiguousarray(X[np.ix_(rows, kept)]), volume[rows], sites[rows])


def covariates(**columns):
    return Covariates(np.column_stack(list(columns.values())).astype(float), tuple(columns))


def echoing(X, values, random):
    """Twenty features follow `values`, each with the skewed noise of a real one."""
    X, columns = X.copy(), random.permutation(X.shape[1])[:ECHOES]
    noise = zscore(rankdata(np.nan_to_num(X[:, columns]), axis=0) ** 2, axis=0)
    X[:, columns] = zscore(values)[:, None] + np.nan_to_num(noise) / 2
    return X


def with_gaps(values, shares, random):
    return np.where(random.random(len(values)) < shares, np.nan, values)


def noise(kind, real, random):
    return Case(cohorts.simulated(kind, real.X, np.zeros(len(real.X)), random))


def sparse_counts(kind, real, random):
    """Mostly zeros, with ties and a fifth missing; a skewed outcome."""
    X = random.poisson(random.uniform(0.02, 1, real.X.shape[1]), real.X.shape).astype(float)
    X[random.random(X.shape) < 0.2] = np.nan
    data = cohorts.simulated(kind, X, np.full(len(X), -1.5), random)
    return Case(replace(data, y=np.exp(data.y / 2)) if kind == "continuous" else data)


def log_volume(kind, real, random, role="clinical"):
    risk, given = 1.5 * zscore(np.log(real.volume)), {role: covariates(volume=real.volume)}
    return Case(cohorts.simulated(kind, real.X, risk, random, **given))


def u_shaped_age(kind, real, random, role="clinical"):
    age = random.normal(size=len(real.X))
    X, given = echoing(real.X, age**2, random), {role: covariates(age=60 + 10 * age)}
    return Case(cohorts.simulated(kind, X, 1.5 * zscore(age**2), random, **given))


def weight_over_height(kind, real, random):
    """The outcome and twenty features follow the body mass index; its two parts are given."""
    height, index = random.normal(1.7, 0.1, len(real.X)), random.lognormal(3.25, 0.2, len(real.X))
    given = covariates(height=height, weight=index * height**2)
    X = echoing(real.X, index, random)
    return Case(cohorts.simulated(kind, X, 1.5 * zscore(index), random, clinical=given))


def age_by_sex(kind, real, random):
    """Age harms one sex and protects the other, and twenty features follow that."""
    age, sex = random.normal(size=len(real.X)), random.integers(2, size=len(real.X))
    effect, given = age * (2 * sex - 1), covariates(age=60 + 10 * age, sex=sex)
    X = echoing(real.X, effect, random)
    return Case(cohorts.simulated(kind, X, 1.5 * effect, random, clinical=given))


def step_in_age(kind, real, random):
    """The outcome and twenty features jump at the age of 65."""
    age = random.normal(60, 10, len(real.X))
    effect, given = zscore(1.0 * (age > 65)), covariates(age=age)
    X = echoing(real.X, effect, random)
    return Case(cohorts.simulated(kind, X, 1.5 * effect, random, clinical=given))


def gaps_in_age(kind, real, random, role="clinical"):
    """Over half of the ages are missing."""
    age = random.normal(size=len(real.X))
    given = {role: covariates(age=with_gaps(60 + 10 * age, 0.55, random))}
    return Case(cohorts.simulated(kind, echoing(real.X, age, random), 1.5 * age, random, **given))


def gaps_in_a_category(kind, real, random):
    """A test result is missing in 40% of rows, and more often with a poor outcome."""
    positive = random.random(len(real.X)) < 0.35
    X = echoing(real.X, 1.0 * positive, random)
    data = cohorts.simulated(kind, X, 1.5 * zscore(1.0 * positive), random)
    is_poor = cohorts.outcome_of(data).residuals[:, -1] > 0
    given = covariates(test=with_gaps(positive, 0.25 + 0.3 * is_poor, random))
    return Case(replace(data, clinical=given))


def adjusted_volume(kind, real, random):
    return log_volume(kind, real, random, "adjust")


def adjusted_u_shape(kind, real, random):
    return u_shaped_age(kind, real, random, "adjust")


def adjusted_with_gaps(kind, real, random):
    return gaps_in_age(kind, real, random, "adjust")


def _with_cases(data, count, rows):
    """Only the `count` worst outcomes of the study's rows stay cases, and as many of the others."""
    worst = np.argsort(-cohorts.outcome_of(data).residuals[:, -1], kind="stable")
    cases = np.concatenate([worst[worst < rows][:count], worst[worst >= rows][: 2 * count]])
    is_case = np.isin(np.arange(len(data.y)), cases)
    if data.kind == "survival":
        return replace(data, event=is_case)
    y = np.zeros(len(is_case), dtype=np.int64)
    y[cases] = 1 + np.arange(len(cases)) % (len(data.classes) - 1)
    return replace(data, y=y)


def fewest_cases(kind, real, random):
    """In 150 patients and 40 features: 5 cases, 8 events, or two classes of 5. Or 10 values."""
    data = cohorts.simulated("continuous", real.X[:, :40].copy(), np.zeros(len(real.X)), random)
    if kind == "continuous":
        return Case(data, 10)
    count = {"classes": 5, "multiclass": 10, "survival": 8}[kind]
    like = cohorts.simulated(kind, data.X, data.y, random)
    return Case(_with_cases(like, count, 150), 150)


def few_cases_and_volume(kind, real, random):
    """Twelve cases or events, or 25 values: just too many to be shuffled unasked."""
    data, _ = log_volume(kind, real, random)
    return Case(data, 25) if kind == "continuous" else Case(_with_cases(data, 12, ROWS))


def repeats_and_ties(kind, real, random):
    """Each of 100 patients has one to five like rows. Times and values are coarse."""
    data, _ = log_volume(kind, real, random)
    if not data.classes:
        data = replace(data, y=np.ceil(2 * data.y))
    patients = np.repeat(np.arange(250), random.integers(1, 6, 250))
    data = cohorts.rows_of(data, patients)
    X = data.X * random.lognormal(0, 0.05, data.X.shape)
    return Case(replace(data, X=X), int(np.sum(patients < 100)))


def sites_and_volume(kind, real, random):
    """The table's own sites shift the outcome, and so does log volume."""
    site = np.unique(real.sites, return_inverse=True)[1]
    risk = random.normal(size=site.max() + 1)[site] + 1.5 * zscore(np.log(real.volume))
    given = {"clinical": covariates(volume=real.volume), "sites": tuple(real.sites.tolist())}
    return Case(cohorts.simulated(kind, real.X, risk, random, site_column="site", **given))


def many_small_sites(kind, real, random):
    """Twenty-five sites of eight patients shift the outcome and every feature."""
    site = np.arange(len(real.X)) % 25
    X = real.X * random.lognormal(0, 0.3, (25, real.X.shape[1]))[site]
    given = {"sites": tuple(f"site {number}" for number in site), "site_column": "site"}
    return Case(cohorts.simulated(kind, X, random.normal(size=25)[site], random, **given))


def another_clinical_effect(kind, real, random):
    """Age matters in the study. In the external cohort it protects, and volume matters."""
    age, is_new = random.normal(size=len(real.X)), np.arange(len(real.X)) >= ROWS
    risk = np.where(is_new, 1.5 * zscore(np.log(real.volume)) - age / 2, age)
    given = covariates(age=60 + 10 * age, volume=real.volume)
    return Case(cohorts.simulated(kind, real.X, risk, random, clinical=given))


CASES = {
    case.__name__: case
    for case in (
        *(noise, sparse_counts, fewest_cases, many_small_sites),
        *(log_volume, u_shaped_age, weight_over_height, age_by_sex, step_in_age),
        *(gaps_in_age, gaps_in_a_category),
        *(few_cases_and_volume, repeats_and_ties, sites_and_volume, another_clinical_effect),
        *(adjusted_volume, adjusted_u_shape, adjusted_with_gaps),
    )
}
