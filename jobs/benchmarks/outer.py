"""The whole procedure on 75% of the patients, scored on the rest, beside what users have today.

python jobs/benchmarks/outer.py FOLDER_OR_FILE... --kind classes --untuned Dong2022 csf
"""

import warnings
from functools import cache, partial
from pathlib import Path

import cohorts
import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.feature_selection import f_classif
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LassoCV, LogisticRegression
from sklearn.model_selection import GroupKFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import raysel
from raysel.resampling.splits import Splitter

real = cache(cohorts.real)


def lasso_cv(Z, train, _):
    folds = (
        GroupKFold(5)
        if train.kind == "continuous"
        else StratifiedKFold(5, shuffle=True, random_state=0)
    )
    cv = list(folds.split(Z, train.y, train.groups))
    model = LassoCV(alphas=30, eps=0.05, cv=cv, tol=1e-3).fit(Z, train.y)
    return np.flatnonzero(model.coef_), model.predict


def f_score_logistic(Z, train, size):
    columns = np.argsort(-np.nan_to_num(f_classif(Z, train.y)[0]))[:size]
    model = LogisticRegression(max_iter=1000, class_weight="balanced").fit(Z[:, columns], train.y)
    return columns, lambda new: model.decision_function(new[:, columns])


def refitted_cox(Z, train, columns):
    from sksurv.linear_model import CoxPHSurvivalAnalysis

    model = CoxPHSurvivalAnalysis(alpha=1.0).fit(
        Z[:, columns], cohorts.outcome_of(train).as_target()
    )
    return columns, lambda new: model.predict(new[:, columns])


def lasso_cox(Z, train, _):
    from sksurv.linear_model import CoxnetSurvivalAnalysis

    net = CoxnetSurvivalAnalysis(l1_ratio=1.0, n_alphas=60, alpha_min_ratio=0.2)
    path = np.abs(net.fit(Z, cohorts.outcome_of(train).as_target()).coef_.T)
    first = next((weights for weights in path if np.count_nonzero(weights) >= 10), path[-1])
    return refitted_cox(Z, train, np.argsort(-first)[: min(10, np.count_nonzero(first))])


def univariate_cox(size, Z, train, _):
    return refitted_cox(Z, train, np.argsort(-cohorts.outcome_of(train).association(Z))[:size])


PEERS = {
    "classes": {"LassoCV": lasso_cv},
    "continuous": {"LassoCV": lasso_cv},
    "multiclass": {"F score, logistic": f_score_logistic},
    "survival": {
        "LASSO-Cox, 10": lasso_cox,
        "univariate Cox, 5": partial(univariate_cox, 5),
        "univariate Cox, 10": partial(univariate_cox, 10),
    },
}


def one_split(arguments, item):
    warnings.simplefilter("ignore")
    path, number = item
    data = real(path, arguments.kind)
    outcome = cohorts.outcome_of(data)
    split = Splitter(outcome, data.groups, 2027, train_size=0.75).trial(number)
    train, test = cohorts.rows_of(data, split.train), cohorts.rows_of(data, split.test)
    result = cohorts.study(train, seed=number, **cohorts.study_settings(arguments))
    ours = np.array([data.features.index(name) for name in result.features])
    answers = {"raysel": (ours, cohorts.decisions(result, test))}

    scaling = make_pipeline(
        SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler()
    )
    Z = np.ascontiguousarray(scaling.fit_transform(train.X))
    for name, peer in PEERS[data.kind].items():
        columns, predict = peer(Z, train, len(ours))
        answers[name] = columns, predict(scaling.transform(test.X)).reshape(len(test.X), -1)

    rows, tested = [], outcome.take(split.test)
    for name, (columns, decisions) in answers.items():
        value = tested.scores(decisions[None])[0][0]
        if data.kind == "multiclass":
            value = tested.details(decisions[None])["balanced_accuracy"][0]
        rho = (
            np.atleast_2d(np.corrcoef(rankdata(Z[:, columns], axis=0).T)) if len(columns) else [[0]]
        )
        rows.append(
            {
                "table": cohorts.table_name(path),
                "procedure": name,
                "performance": value,
                "features": len(columns),
                "near-copies": (np.triu(np.abs(rho), 1) >= 0.9).any(axis=0).sum(),
                "chosen": np.isin(np.arange(len(data.features)), columns),
                "left the lead": name == "raysel"
                and not result.best.startswith("stable_signature"),
            }
        )
    return {"rows": rows}


def main():
    parser = cohorts.parser(__doc__)
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--kind", choices=cohorts.KINDS, default="classes")
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--untuned", nargs="*", default=[], help="tables to report apart")
    arguments = parser.parse_args()
    items = [(path, n) for path in cohorts.files(arguments.tables) for n in range(arguments.splits)]
    rows = pd.DataFrame(
        cohorts.each(partial(one_split, arguments), items, arguments.workers)["rows"].sum()
    )
    by_table = rows.groupby(["table", "procedure"])
    means = by_table.mean(numeric_only=True)
    means["stability"] = by_table["chosen"].agg(lambda own: raysel.stability(own.tolist()).value)
    print(means[["performance", "features", "stability"]].unstack().round(3).to_string())
    untuned = means.index.get_level_values("table").isin(arguments.untuned)
    for title, own in (("All", means), ("Tuned on", means[~untuned]), ("Untuned", means[untuned])):
        print(f"\n{title}\n{own.groupby('procedure').mean().round(3).to_string()}")


if __name__ == "__main__":
    main()
