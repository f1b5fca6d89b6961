"""An external validation as a careful user would script it."""

import numpy as np
import pandas as pd
from careful_page import Page, calls, curves, observed_risk, risk_groups, subplots, with_status
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score


def first_weight(fitted):
    return np.asarray(fitted.params)[0], *np.asarray(fitted.conf_int())[0]


def two_class_figures(rows):
    from statsmodels.discrete.discrete_model import Logit

    y, log_odds, ones = rows["y"], logit(rows["risk"]), np.ones(len(rows))
    return calls(rows) | {
        "brier": [brier_score_loss(y, rows["risk"])],
        "mean observed": [y.mean()],
        "intercept": first_weight(Logit(y, ones, offset=log_odds).fit(disp=False)),
        "slope": first_weight(Logit(y, np.column_stack([log_odds, ones])).fit(disp=False)),
    }


def survival_figures(rows, high, horizon):
    from sksurv.metrics import concordance_index_ipcw
    from sksurv.util import Surv
    from statsmodels.duration.hazard_regression import PHReg

    def cox(column):
        return first_weight(PHReg(rows["y"], column.to_numpy(float)[:, None], rows["event"]).fit())

    y = Surv.from_dataframe("event", "y", rows)
    return {
        "uno_c": concordance_index_ipcw(y, y, rows["score"], rows["y"].quantile(0.99))[:1],
        "time_auc": [roc_auc_score(rows["case"], rows["score"], sample_weight=rows["weight"])],
        "brier": [(rows["weight"] * (rows["case"] - rows["risk"]) ** 2).mean()],
        "observed": observed_risk(rows, horizon),
        "hazard_ratio": np.exp(cox(high)),
        "slope": cox(rows["score"]),
    }


def concordance(rows):
    """AUC or Harrell's C, as a function of the places of the rows to measure."""
    from sksurv.metrics import concordance_index_censored

    y, score = rows["y"].to_numpy(), rows["score"].to_numpy()
    if "event" not in rows:
        return lambda at: roc_auc_score(y[at], score[at])
    event = rows["event"].to_numpy()
    return lambda at: concordance_index_censored(event[at], y[at], score[at])[0]


def bootstrap(rows, draws):
    random, measure = np.random.default_rng(0), concordance(rows)
    values = [measure(random.integers(len(rows), size=len(rows))) for _ in range(draws)]
    return np.percentile(values, [2.5, 97.5])


def frozen(training, features, horizon):
    """A user's own model: a function from a table to its scores and risks."""
    from sksurv.linear_model import CoxPHSurvivalAnalysis
    from sksurv.util import Surv

    if horizon is None:
        model = LogisticRegression().fit(training[features], training["y"])
        score, risk = model.decision_function, expit
    else:
        few = training.head(1000)
        model = CoxPHSurvivalAnalysis().fit(few[features], Surv.from_dataframe("event", "y", few))
        score, baseline = model.predict, model.baseline_survival_(horizon)

        def risk(scores):
            return 1 - baseline ** np.exp(scores)

    return lambda rows: rows.assign(score=score(rows[features]), risk=lambda own: risk(own.score))


def careful_validation(path, predict, trained, horizon, folder):
    """All but the bootstrap, which is timed apart. `trained` describes the training features."""
    features, page = list(trained), Page(folder)
    outcome = {"y": float} | ({} if horizon is None else {"event": bool})
    rows = pd.read_csv(path, usecols=[*features, *outcome], dtype=outcome)
    rows = with_status(predict(rows), horizon)
    figures = {"performance": [concordance(rows)(slice(None))], "predicted": [rows["risk"].mean()]}
    page.figure(curves(rows, horizon), "curves")
    if horizon is None:
        figures |= two_class_figures(rows)
    else:
        high = rows["score"] > rows["score"].median()
        figure, p = risk_groups(rows, high)
        page.figure(figure, "kaplan_meier")
        figures |= survival_figures(rows, high, horizon) | {"log_rank_p": [p]}
    page.table(pd.DataFrame(map(list, figures.values()), list(figures)), "performance")
    described = rows[features].describe()
    page.table(pd.concat([trained, described]).T, "cohort")
    shifts = (described.loc["50%"] - trained.loc["50%"]) / trained.loc["std"]
    beyond = (rows[features] < trained.loc["min"]) | (rows[features] > trained.loc["max"])
    page.table(pd.DataFrame({"shift": shifts, "clipped": beyond.mean()}), "shifts")
    figure, axes = subplots(7, 0.8 + 0.23 * len(features))
    axes.axvspan(-0.5, 0.5, alpha=0.2)
    axes.plot(shifts, features, "o", label="cohort")
    axes.set_xlabel("Shift from training, in standard deviations")
    axes.legend()
    page.figure(figure, "shifts")
    page.write()
    return rows
