"""The page, curves and tables that a careful user's report and validation share."""

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix, roc_curve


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
