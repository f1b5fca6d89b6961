"""Is the answer honest? Whole studies on cohorts of a known truth, for every kind of outcome.

python jobs/benchmarks/calibration.py claims power models --real RADIOMICS.csv
python jobs/benchmarks/calibration.py shuffled --tables FOLDER --kinds survival
python jobs/benchmarks/calibration.py coverage log_volume --runs 100 --real RADIOMICS.csv

The radiomics table needs 500 rows, PyRadiomics' volume, and a column `site`.
"""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import cohorts
import hard_cases
import numpy as np
import pandas as pd
from hard_cases import ROWS, covariates
from scipy.stats import zscore

from raysel.resampling.splits import Splitter

real = cache(cohorts.real)


def blocks(random, rows):
    """Twenty blocks of ten correlated features, and the factor behind each."""
    hidden = random.normal(size=(rows, 20))
    return 0.7**0.5 * hidden.repeat(10, axis=1) + 0.3**0.5 * random.normal(size=(rows, 200)), hidden


def split(data, rows):
    return (cohorts.rows_of(data, own) for own in np.split(np.arange(len(data.y)), [rows]))


def false_claims(case, arguments, kind, random, study):
    """A confirmation counts even where the verdict would keep it from being made."""
    old, new = split(
        *case(kind, hard_cases.drawn(arguments.real, random, arguments.columns), random)
    )
    result = study(old)
    found = {
        "adds" if old.clinical else "signal": result.signal,
        "confirmed": any(f.adjusted_p <= 0.05 for f in result.signature),
    }
    if old.clinical:
        found["adds externally"] = cohorts.validated(result, new).validation.adds
        found["gain is clear"] = result.added_value.low > 0
    else:
        found["headline"] = result.performance.value
    if kind == "survival":
        found["hazards"] = result.proportional_hazards_p < 0.05
    return found


def shuffled(arguments, kind, random, study):
    paths = cohorts.files(arguments.tables)
    data = real(paths[random.integers(len(paths))], kind)
    splitter = Splitter(cohorts.outcome_of(data), data.groups, random.integers(2**31))
    outcome = splitter.shuffled(1).outcome
    result = study(replace(data, y=outcome.y, event=getattr(outcome, "event", None)))
    return {
        "headline": result.performance.value,
        "signal": result.signal,
        "confirmed": bool(result.confirmed),
        "best of any method": result.summary[result.metric].max(),
    }


def coverage(arguments, kind, random, study):
    """The truth is the frozen model's performance on 10,000 fresh patients."""
    rows, strength, offset = map(
        random.choice, ([60, 100, 200, 300], [0.4, 0.8, 1.5, 3], [0, -0.7])
    )
    X, hidden = blocks(random, rows + 10_000)
    risk = strength * hidden[:, :4] @ [1, 0.8, 0.6, 0.4] + offset
    old, new = split(cohorts.simulated(kind, X, risk, random), rows)
    result = study(old)
    found, truth = result.performance, performance_on(result, new)
    return {
        "headline minus truth": found.value - truth,
        "covers": found.low <= truth <= found.high,
        "truth is lower": truth < found.low,
        "width": found.high - found.low,
    }


def performance_on(result, data):
    return cohorts.outcome_of(data).scores(cohorts.decisions(result, data)[None])[0][0]


def planted(arguments, kind, random, study):
    """Three of 1,000 features have log odds of 1.5 a standard deviation, in 200 patients."""
    X, columns = random.normal(size=(200, 1000)), random.choice(1000, 3, replace=False)
    result = study(cohorts.simulated(kind, X, 1.5 * X[:, columns].sum(axis=1), random))
    true = {f"x{column}" for column in columns}
    return {
        "confirmed": len(true & {*result.confirmed}) / 3,
        "any false": not true >= {*result.confirmed},
    }


def _with_marker(kind, X, confounder, rows, random, study, **given):
    """The marker is as strong as the confounder, at log odds of 1.25."""
    X[:, 100] = random.normal(size=len(X))
    risk = 1.25 * (confounder + X[:, 100])
    old, new = split(cohorts.simulated(kind, X, risk, random, **given), rows)
    result = study(old)
    found = {
        "adds" if old.clinical else "signal": result.signal,
        "confirmed": "x100" in result.confirmed,
        "any false": bool({*result.confirmed} - {"x100"}),
    }
    if old.clinical:
        found["adds externally"] = cohorts.validated(result, new).validation.adds
        found["gain is clear"] = result.added_value.low > 0
    return found


def marker(arguments, kind, random, study, gaps=0, role="clinical"):
    """In 170 patients, 20 of 200 features echo age."""
    X, age = blocks(random, 470)[0], random.normal(size=470)
    X[:, :20] = X[:, :20] / 2 + age[:, None]
    given = {role: covariates(age=hard_cases.with_gaps(age, gaps, random))}
    return _with_marker(kind, X, age, 170, random, study, **given)


def diffuse(arguments, kind, random, study):
    """Ten features of log odds 0.5 each, beside age: seldom is one of them confirmed."""
    X, age = random.normal(size=(500, 50)), random.normal(size=500)
    risk, given = age + X[:, :10].sum(axis=1) / 2, covariates(age=age)
    old, _ = split(cohorts.simulated(kind, X, risk, random, clinical=given), ROWS)
    result = study(old)
    return {"adds": result.signal, "gain is clear": result.added_value.low > 0}


def marker_and_volume(arguments, kind, random, study):
    X, volume, _ = hard_cases.drawn(arguments.real, random, arguments.columns)
    given = covariates(volume=volume)
    return _with_marker(kind, X, zscore(np.log(volume)), ROWS, random, study, clinical=given)


def useless_clinical(arguments, kind, random, study):
    """What four useless clinical variables cost a study of 100 to 300, on 3,000 fresh patients."""
    rows, strength = random.choice([100, 200, 300]), random.choice([0.5, 1, 1.5])
    X, hidden = blocks(random, rows + 3000)
    data = cohorts.simulated(kind, X, strength * hidden[:, :3] @ [1, 0.8, 0.6], random)
    useless = covariates(
        age=random.normal(60, 10, len(X)),
        sex=random.integers(2, size=len(X)),
        stage=random.integers(1, 5, len(X)),
        creatinine=hard_cases.with_gaps(random.lognormal(4.4, 0.3, len(X)), 0.1, random),
    )
    without, beside = (
        performance_on(study(old), new)
        for old, new in (split(data, rows), split(replace(data, clinical=useless), rows))
    )
    return {"cost": without - beside}


def site_levels(arguments, kind, random, study):
    """Five sites of 60 shift the outcome and every feature. One block has a real effect.

    The gap is that between predicted and observed at the worst site: in risk, or in the outcome's
    standard deviations. On fresh patients, the luck of the study's own 60 is in it too.
    """
    (X, hidden), site = blocks(random, 5300), np.arange(5300) % 5
    X = X * random.uniform(0.7, 1.4, (5, 200))[site] + random.normal(size=(5, 200))[site]
    given = {"sites": tuple(f"site {number}" for number in site), "site_column": "site"}
    data = cohorts.simulated(kind, X, 0.75 * (site - 2) + hidden[:, 0], random, **given)
    old, new = split(data, 300)
    result = study(old, harmonize=random.choice([None, "combat"]))
    own, fresh = (_site_gaps(cohorts.validated(result, rows).predicted) for rows in (old, new))
    return {"signal": result.signal, "worst gap": own.max(), "mean fresh gap": fresh.mean()}


def _site_gaps(predicted):
    outcome, gaps = predicted.outcome, []
    for site in np.unique(outcome.sites):
        rows = np.flatnonzero(outcome.sites == site)
        if outcome.kind == "survival":
            observed = predicted.observed_risk(rows).value
        elif outcome.kind == "multiclass":
            observed = np.bincount(outcome.y[rows], minlength=outcome.width) / len(rows)
        else:
            observed = outcome.y[rows].mean()
        gaps.append(np.abs(predicted.expected[rows].mean(axis=0) - observed).max())
    return np.array(gaps) / (outcome.y.std() if outcome.precise else 1)


GROUPS = {
    "claims": {name: partial(false_claims, case) for name, case in hard_cases.CASES.items()},
    "power": {
        "planted": planted,
        "marker": marker,
        "diffuse": diffuse,
        "marker_and_volume": marker_and_volume,
        "marker_with_gaps": partial(marker, gaps=0.3),
        "adjusted_with_marker": partial(marker, gaps=0.3, role="adjust"),
    },
    "models": {"useless_clinical": useless_clinical, "site_levels": site_levels},
}
PARTS = {"shuffled": shuffled, "coverage": coverage}
PARTS |= {name: part for group in GROUPS.values() for name, part in group.items()}


def one_run(name, arguments, kind, seed):
    study = partial(cohorts.study, seed=seed, **cohorts.study_settings(arguments))
    random = np.random.default_rng([seed, *name.encode()])
    return PARTS[name](arguments, kind, random, study)


def main():
    parser = cohorts.parser(__doc__)
    parser.add_argument("parts", nargs="+", choices=[*GROUPS, *PARTS])
    parser.add_argument("--kinds", nargs="+", choices=cohorts.KINDS, default=cohorts.KINDS)
    parser.add_argument("--real", type=Path, help="the radiomics table of the hard cases")
    parser.add_argument("--columns", type=int, default=hard_cases.COLUMNS, help="drawn from it")
    parser.add_argument("--tables", nargs="+", type=Path, help="those to shuffle")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.real:
        hard_cases.table(arguments.real)  # once, before the workers are forked
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.runs)
    for name in (name for word in arguments.parts for name in GROUPS.get(word, [word])):
        means = {
            kind: cohorts.each(partial(one_run, name, arguments, kind), seeds, arguments.workers)
            .astype(float)
            .mean()
            for kind in arguments.kinds
        }
        print(f"\n{name}, {len(seeds)} runs\n{pd.DataFrame(means).round(3)}", flush=True)


if __name__ == "__main__":
    main()
