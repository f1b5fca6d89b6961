"""Is the answer honest? Whole studies on shuffled real tables, and on simulations of a known truth.

python jobs/benchmarks/calibration.py shuffled FOLDER --kind survival
python jobs/benchmarks/calibration.py coverage planted sites clinical --runs 100
"""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import cohorts
import numpy as np

from raysel.data.dataset import Covariates
from raysel.resampling.splits import Splitter

real = cache(cohorts.real)


def blocks(random, rows):
    """Twenty blocks of ten correlated features, and the factor behind each."""
    hidden = random.normal(size=(rows, 20))
    return 0.7**0.5 * hidden.repeat(10, axis=1) + 0.3**0.5 * random.normal(size=(rows, 200)), hidden


def verdict(result):
    return {
        "headline": result.performance.value,
        "signal": result.signal,
        "confirms": bool(result.confirmed),
    }


def shuffled(arguments, random, study):
    paths = cohorts.files(arguments.tables)
    data = real(paths[random.integers(len(paths))], arguments.kind)
    outcome = (
        Splitter(cohorts.outcome_of(data), data.groups, random.integers(2**31)).shuffled(1).outcome
    )
    result = study(replace(data, y=outcome.y, event=getattr(outcome, "event", None)))
    return verdict(result) | {"best of any method": result.summary[result.metric].max()}


def coverage(arguments, random, study):
    """The truth is the frozen model's performance on 10,000 fresh patients."""
    rows, strength, offset = map(
        random.choice, ([60, 100, 200, 300], [0.4, 0.8, 1.5, 3], [0, -0.7])
    )
    X, hidden = blocks(random, rows + 10_000)
    risk = strength * hidden[:, :4] @ [1, 0.8, 0.6, 0.4] + offset
    everyone = cohorts.simulated(arguments.kind, X, risk, random)
    result = study(cohorts.rows_of(everyone, np.arange(rows)))
    fresh = cohorts.rows_of(everyone, np.arange(rows, len(X)))
    [truth], _ = cohorts.outcome_of(fresh).scores(cohorts.decisions(result, fresh)[None])
    found = result.performance
    return {
        "headline minus truth": found.value - truth,
        "covers": found.low <= truth <= found.high,
        "truth is lower": truth < found.low,
        "width": found.high - found.low,
    }


def planted(arguments, random, study):
    """Three of 1,000 features have log odds of 1.5 a standard deviation, in 200 patients."""
    X, columns = random.normal(size=(200, 1000)), random.choice(1000, 3, replace=False)
    result = study(cohorts.simulated(arguments.kind, X, 1.5 * X[:, columns].sum(axis=1), random))
    true = {f"x{column}" for column in columns}
    return {
        "confirmed": len(true & {*result.confirmed}) / 3,
        "any false": not true >= {*result.confirmed},
    }


def sites(arguments, random, study):
    """Five sites shift the outcome and every feature. The real effect is one block's, at 1."""
    X, hidden = blocks(random, 200)
    site = random.integers(5, size=200)
    X = X * random.uniform(0.7, 1.4, (5, 200))[site] + random.normal(size=(5, 200))[site]
    names, found = tuple(f"site {number}" for number in site), {}
    for world, effect in (("site alone", 0), ("real effect", 1)):
        risk = 0.75 * (site - 2) + effect * hidden[:, 0]
        data = cohorts.simulated(arguments.kind, X, risk, random, sites=names)
        for harmonize in (None, "combat"):
            result = study(data, harmonize=harmonize)
            found[f"{world}, {harmonize}: signal"] = result.signal
            found[f"{world}, {harmonize}: headline"] = result.performance.value
    return found


def clinical(arguments, random, study):
    """In 170 patients, 20 of 200 features echo age. The marker is as strong as age, at 1.25."""
    X, _ = blocks(random, 170)
    age, marker = random.normal(size=(2, 170))
    X[:, :20], X[:, 100] = X[:, :20] / 2 + age[:, None], marker
    found, covariates = {}, Covariates(age[:, None], ("age",))
    for world, effect in (("echo", 0), ("marker", 1.25)):
        risk = 1.25 * age + effect * marker
        added = study(
            cohorts.simulated(arguments.kind, X, risk, random, clinical=covariates)
        ).added_value
        found |= {f"{world}: adds value": added.low > 0, f"{world}: difference": added.value}
    return found


PARTS = {part.__name__: part for part in (shuffled, coverage, planted, sites, clinical)}


def one_run(part, arguments, seed):
    study = partial(cohorts.study, seed=seed, **cohorts.study_settings(arguments))
    return part(arguments, np.random.default_rng(seed), study)


def main():
    parser = cohorts.parser(__doc__)
    parser.add_argument(
        "words", nargs="+", help=f"any of {', '.join(PARTS)}; and tables to shuffle"
    )
    parser.add_argument("--kind", choices=cohorts.KINDS, default="classes")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    arguments.tables = [Path(word) for word in arguments.words if word not in PARTS]
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.runs)
    for name in filter(PARTS.__contains__, arguments.words):
        rows = cohorts.each(partial(one_run, PARTS[name], arguments), seeds, arguments.workers)
        figures = rows.astype(float).agg(["mean", "sem"]).T.round(3)
        print(f"\n{name}, {arguments.kind}, {len(rows)} runs\n{figures}", flush=True)


if __name__ == "__main__":
    main()
