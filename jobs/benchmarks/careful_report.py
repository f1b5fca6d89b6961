"""A study's report as a careful user would script it."""

import numpy as np
import pandas as pd
from careful_page import Page, calls, curves, risk_groups, subplots, with_status
from matplotlib.figure import Figure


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
