"""A study's report and an external validation, beside a careful user's script for each.

The script draws the same kinds of figures in the same formats, and writes its tables as HTML and
CSV. It writes no prose, and is handed the study's results. Both sides are warm, on one core.
"""

from functools import partial
from itertools import count, product

import cohorts
import matplotlib as mpl
import numpy as np
import pandas as pd
from common import cpu_seconds, simulated, standardised
from matplotlib.figure import Figure
from scipy.special import expit, logit
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, confusion_matrix, roc_auc_score, roc_curve

import raysel
from raysel.backends.threads import one_thread
from raysel.report.external_page import write_validation
from raysel.report.page import write_report
from raysel.study.external import external
from raysel.study.predicted import held_out

KINDS, PATIENTS, COLUMNS = ("classes", "survival"), (100, 20_000), 100
DRAWS = 1000


class Page:
    def __init__(self, folder):
        self.folder, self.parts = folder, []

    def figure(self, figure, name):
        with mpl.rc_context({"svg.fonttype": "none"}):
            figure.savefig(self.folder / f"{name}.svg")
        self.parts.append((self.folder / f"{name}.svg").read_text())

    def table(self, frame, name):
        frame.to_csv(self.folder / f"{name}.csv")
        self.parts.append(frame.to_html(float_format="{:.3f}".format))

    def write(self):
        (self.folder / "report.html").write_text("\n".join(self.parts))


def subplots(width, height, columns=1, **options):
    figure = Figure((width, height), layout="tight")  # the quicker of the automatic layouts
    return figure, figure.subplots(1, columns, **options)


def kaplan_meier(rows, outcome="event"):
    """Times, and the curve with its band."""
    from sksurv.nonparametric import kaplan_meier_estimator

    times, curve, band = kaplan_meier_estimator(rows[outcome], rows["y"], conf_type="log-log")
    return times, np.vstack([curve, band])


def wilson(hits, total):
    return hits / total, *binomtest(hits, total).proportion_ci(method="wilson")


def observed_risk(rows, horizon):
    if horizon is None:
        return wilson(int(rows["y"].sum()), len(rows))
    times, curves = kaplan_meier(rows)
    return 1 - curves[[0, 2, 1], max(times.searchsorted(horizon, "right") - 1, 0)]


def with_status(rows, horizon):
    """Who is a case, and for survival the weights that make up for censoring."""
    if horizon is None:
        return rows.assign(case=rows["y"] == 1, weight=1.0)
    case = rows["event"] & (rows["y"] <= horizon)
    times, curves = kaplan_meier(rows.assign(censored=~rows["event"]), "censored")
    followed = curves[0, times.searchsorted(rows["y"].clip(upper=horizon), "right") - 1]
    return rows.assign(case=case, weight=(case | (rows["y"] > horizon)) / followed)


def curves(rows, horizon):
    figure, (roc, calibration, decision) = subplots(10.2, 3.5, 3)
    case, weight, risk = (rows[name].to_numpy() for name in ("case", "weight", "risk"))
    roc.plot(*roc_curve(case, risk, sample_weight=weight)[:2], [0, 1], [0, 1], ":")
    roc.set(title="ROC", xlabel="1 - specificity", ylabel="Sensitivity")
    bins = rows.groupby(pd.qcut(risk, np.clip(len(rows) // 30, 3, 10), duplicates="drop"))
    seen, low, high = np.array([observed_risk(own, horizon) for _, own in bins]).T
    calibration.errorbar(bins["risk"].mean(), seen, np.abs([seen - low, high - seen]), fmt="o")
    calibration.plot([0, 1], [0, 1], ":")
    counts, edges = np.histogram(risk, 40, (0, 1))
    calibration.stairs(0.16 * counts / counts.max() - 0.2, edges, baseline=-0.2, fill=True)
    calibration.set(title="Calibration", xlabel="Predicted probability", ylabel="Observed share")
    thresholds = np.linspace(0.01, 0.97, 49)
    odds, true, false = thresholds / (1 - thresholds), weight * case, weight * ~case
    treated = risk >= thresholds[:, None]
    decision.plot(thresholds, (treated @ true - treated @ false * odds) / len(rows), label="model")
    decision.plot(thresholds, true.mean() - false.mean() * odds, "--", label="treat all")
    decision.axhline(0, linestyle=":", label="treat none")
    decision.set(title="Decision curve", xlabel="Threshold probability", ylabel="Net benefit")
    decision.set_ylim(-0.1 * true.mean(), 1.35 * true.mean())
    decision.legend()
    return figure


def risk_groups(rows, high):
    """The figure, and the log-rank p."""
    from statsmodels.duration.survfunc import survdiff

    figure, axes = subplots(6.6, 4.5)
    below, ticks = axes.get_xaxis_transform(), np.linspace(0, rows["y"].max(), 6)
    for name, own, line in (("low risk", rows[~high], -0.25), ("high risk", rows[high], -0.33)):
        times, (curve, low, top) = kaplan_meier(own)
        every = slice(None, None, 1 + len(times) // 400)
        axes.step(times[every], curve[every], where="post", label=name)
        axes.fill_between(times[every], low[every], top[every], step="post", alpha=0.13)
        if len(censored := own["y"][~own["event"]]) <= 400:
            axes.plot(censored, curve[times.searchsorted(censored)], "|")
        for tick in ticks:
            axes.text(tick, line, (own["y"] >= tick).sum(), transform=below, ha="center")
    p = survdiff(rows["y"], rows["event"], high)[1]
    axes.set(xlabel="Time", ylabel="Share without an event", xticks=ticks)
    axes.legend(title=f"Log-rank p = {p:.2g}")
    return figure, p


def calls(rows):
    tn, fp, fn, tp = confusion_matrix(rows["case"], rows["score"] > 0).ravel().tolist()
    shares = {"sensitivity": (tp, fn), "specificity": (tn, fp), "ppv": (tp, fp), "npv": (tn, fn)}
    return {name: wilson(right, right + wrong) for name, (right, wrong) in shares.items()}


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


def decision_graph(result):
    figure, axes = subplots(9.6, 6.2)
    summary, metric = result.summary.dropna(subset="score"), result.metric
    families = summary["method"].str.extract(r"(\w+)")[0]
    for family, own in summary.groupby(families):
        axes.plot(own["stability"], own[metric], "o", label=family)
    for row in summary.head(14).to_dict("records"):
        axes.annotate(row["method"], (row["stability"], row[metric]), size=8)
    ordered, best = summary.sort_values("stability", ascending=False), result.row()
    front = ordered[ordered[metric] == ordered[metric].cummax()]
    axes.plot(front["stability"], front[metric], "--", label="Pareto front")
    axes.plot(best["stability"], best[metric], "o", ms=19, mfc="none", label="winner")
    axes.hlines(best[metric], best["stability_low"], best["stability_high"])
    axes.vlines(best["stability"], best[f"{metric}_low"], best[f"{metric}_high"])
    axes.set(title=f"Winner: {result.best}", xlabel="Stability", ylabel=metric)
    axes.legend(loc="upper left", bbox_to_anchor=(1.04, 1))
    return figure


def signature(result, training, groups):
    figure, (bars, boxes) = subplots(7.5, 1.5 + 0.3 * len(result.features), 2, sharey=True)
    rows, values = np.arange(len(result.features)), training[result.features]
    for group, own in ((values - values.mean()) / values.std()).groupby(groups):
        boxes.boxplot(
            own,
            positions=rows + 0.36 * group - 0.18,
            whis=(5, 95),
            showfliers=False,
            showcaps=False,
            manage_ticks=False,
            orientation="horizontal",
            label=str(group),
        )
    bars.barh(rows, [own.joint_frequency for own in result.signature], label="with near-copies")
    bars.barh(rows, [own.frequency for own in result.signature], label="alone")
    bars.set(xlabel="Share of trials that chose it", yticks=rows, yticklabels=result.features)
    bars.legend()
    boxes.legend()
    return figure


def frequency_map(result):
    summary = result.summary.dropna(subset="stability")
    shares = result.frequencies.pivot(index="feature", columns="method", values="frequency")
    shares = shares[summary["method"][summary["twin_of"] == ""].head(30)].fillna(0)
    shares = shares.loc[shares.sum(axis=1).nlargest(30).index]
    figure, axes = subplots(3 + 0.19 * shares.shape[1], 3 + 0.19 * len(shares))
    image = axes.imshow(shares, cmap="Blues", aspect="auto", interpolation="none")
    axes.set_xticks(range(shares.shape[1]), shares.columns, rotation=90)
    axes.set_yticks(range(len(shares)), shares.index)
    figure.colorbar(image, label="Share of trials")
    return figure


def sizes(result):
    figure, axes = subplots(7.9, 3.3)
    counts = [size.n_features for size in result.sizes]
    found = pd.DataFrame(vars(size.performance) for size in result.sizes)
    axes.plot(counts, found["value"], "o-", label=result.best)
    axes.fill_between(counts, found["low"], found["high"], alpha=0.2, label="95% interval")
    axes.axhline(result.row("all_features")[result.metric], linestyle=":", label="all features")
    axes.set(xlabel="Number of features", ylabel=result.metric)
    axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1))
    return figure


def nomogram(result, training):
    ends = training[result.features].quantile([0.025, 0.975])
    spans = np.abs([own.alone.value for own in result.effects]) * ends.diff().iloc[1]
    rulers = {"Points": (1, 0, 100)}
    rulers |= {name: (spans[name] / spans.max(), *ends[name]) for name in ends}
    rulers |= {"Total points": (1, 0, 100 * spans.sum() / spans.max()), "Risk": (1, 0, 1)}
    figure = Figure((8, 0.3 + 0.36 * len(rulers)))
    axes = figure.add_axes((0.15, 0.05, 0.8, 0.85))
    for row, (name, (length, low, high)) in enumerate(rulers.items()):
        places = np.linspace(0, 1, round(2 + 5 * length))
        axes.plot(length * places, np.full(len(places), -row), "k-|")
        axes.text(-0.03, -row, name, ha="right")
        for place in places:
            axes.text(length * place, 0.2 - row, f"{low + place * (high - low):.2g}", ha="center")
    axes.set_axis_off()
    return figure


def careful_report(result, training, tested, folder):
    """`tested` holds the winner's predictions in every trial, already calibrated."""
    page, horizon = Page(folder), result.horizon
    rows, groups = with_status(tested, horizon), training["y" if horizon is None else "event"]
    graph = decision_graph(result)
    page.figure(graph, "decision_graph")
    graph.savefig(folder / "decision_graph.png", dpi=130)
    page.figure(signature(result, training, groups), "signature")
    page.figure(frequency_map(result), "frequency_map")
    page.figure(sizes(result), "sizes")
    page.figure(nomogram(result, training), "nomogram")
    page.figure(curves(rows, horizon), "curves")
    if horizon is None:
        page.table(pd.DataFrame(calls(rows)).T, "performance")
    else:
        patients = rows.groupby("patient").agg({"y": "first", "event": "first", "score": "mean"})
        high = patients["score"] > patients["score"].median()
        page.figure(risk_groups(patients, high)[0], "kaplan_meier")
    for name in ("signature", "effects", "comparisons"):
        page.table(pd.json_normalize([own.model_dump() for own in getattr(result, name)]), name)
    page.table(result.summary.select_dtypes("number").filter(regex="^(?!.*_(low|high))"), "methods")
    page.table(training[result.features].groupby(groups).quantile([0.25, 0.5, 0.75]).T, "cohort")
    page.write()


def frame(outcome, **columns):
    event = getattr(outcome, "event", None)
    return pd.DataFrame(columns | {"y": outcome.y} | ({} if event is None else {"event": event}))


def studied(kind, patients):
    """A study's result and table, and a table of as many new patients."""
    X = simulated("", 2 * patients, COLUMNS).X
    risk = standardised(X)[:, 1:6] @ [1.5, -1.2, 1, 0.8, 0.6]
    data = cohorts.simulated(kind, X, risk, np.random.default_rng(0))
    table = frame(data, **dict(zip(data.features, X.T, strict=True)))
    event = "event" if kind == "survival" else None
    result = raysel.compare(table[:patients], "y", event=event, backend="serial")
    return result, table[:patients], table[patients:]


def validation(result, path, folder):
    cohort = result.read([path], target=result.target, event=result.event)
    write_validation(result, [external("new", result, result.model, cohort)], folder)


def compared(kind, patients, folder):
    size, numbers = f"{kind}, {patients:,} patients", count()
    result, training, new = studied(kind, patients)

    def timed(work, *arguments):
        def in_a_new_folder():
            (out := folder / f"{kind} {patients} {next(numbers)}").mkdir()
            work(*arguments, out)

        return cpu_seconds(in_a_new_folder, 2)

    found = held_out(result)
    columns = {"score": found.decisions[:, 0], "risk": found.expected, "patient": found.groups}
    theirs = timed(careful_report, result, training, frame(found.outcome, **columns))
    yield "the report", size, timed(write_report, result), "careful script", theirs

    new.to_csv(path := folder / "new.csv", index=False)
    own = timed(validation, result, path)
    predict = frozen(training, result.features, result.horizon)
    trained = training[result.features].describe()
    theirs = timed(careful_validation, path, predict, trained, result.horizon)
    yield "a validation", size, own, "careful script, with no bootstrap", theirs
    # Every draw costs the same, and for a large cohort a thousand take many minutes.
    draws = max(10_000 // patients, 2)
    interval = cpu_seconds(partial(bootstrap, predict(new), draws)) * DRAWS / draws
    yield "a validation", size, own, "careful script", theirs + interval


def measure(folder):
    with one_thread():
        for kind, patients in product(KINDS, PATIENTS):
            yield from compared(kind, patients, folder)
