"""Held-out AUC and stability of methods over a folder of tables, under one standardised ridge.

python jobs/benchmarks/quality.py FOLDER_OR_FILE... --target Target --out quality
"""

import argparse
from pathlib import Path

import pandas as pd
from common import read
from matplotlib.figure import Figure
from scipy.stats import wilcoxon

import raysel
from raysel.metrics.significance import holm

MEASURES = ["auc", "stability", "stability_correlation_aware", "seconds"]


def measured(path, arguments):
    table = read(path, arguments.target)
    settings = {"n_features": arguments.k, "trials": arguments.trials, "seed": arguments.seed}
    # As references, so that no winner is refitted and an AUC under 0.5 excludes nothing.
    result = raysel.compare(
        table.X,
        table.y,
        methods="t_score@1",
        classifier="ridge",
        backend="serial",
        references=[arguments.against, arguments.methods],
        **settings,
    )
    rows = result.summary.query("method != 't_score@1'")
    return rows.assign(table=table.name, seconds=rows["seconds"] / arguments.trials)


def overview(rows, against):
    """Means over tables, and Wilcoxon's paired test against one method, with Holm's correction."""
    means = rows.groupby("method")[MEASURES].mean()
    for measure in ("auc", "stability"):
        wide = rows.pivot(index="table", columns="method", values=measure)
        differences = wide.drop(columns=against).sub(wide[against], axis=0)
        p = differences.apply(lambda column: wilcoxon(column).pvalue if column.any() else 1.0)
        means[f"{measure}_p"] = pd.Series(holm(p.to_numpy()), p.index)
    return means.sort_values("stability", ascending=False)


def plot_frontier(means, path):
    figure = Figure((9, 6.5), layout="constrained")
    axes = figure.subplots()
    front = means[means["auc"] == means["auc"].cummax()]
    axes.plot(front["stability"], front["auc"], "--", color="#D55E00", label="Pareto front")
    axes.scatter(means["stability"], means["auc"], color="#0072B2", zorder=3)
    for number, (name, row) in enumerate(means.sort_values("auc").iterrows()):
        side = 1 if number % 2 else -1  # neighbours in height go to opposite sides
        place = (row["stability"], row["auc"]), (6 * side, -2)
        axes.annotate(
            name, *place, textcoords="offset points", size=7, ha=[0, "left", "right"][side]
        )
    axes.set(xlabel="Mean stability", ylabel="Mean held-out AUC")
    axes.margins(0.2, 0.06)
    axes.legend(loc="upper left")
    figure.savefig(path, dpi=120)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--target", default="Target")
    parser.add_argument("--methods", default="lasso,stable_signature,frequency_iteration,apriori")
    parser.add_argument("--against", default="lasso@10")
    parser.add_argument("-k", default="5,10")
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("quality"))
    arguments = parser.parse_args()
    paths = [p for t in arguments.tables for p in (sorted(t.iterdir()) if t.is_dir() else [t])]
    rows = pd.concat(measured(path, arguments) for path in paths)
    means = overview(rows, arguments.against)
    arguments.out.mkdir(parents=True, exist_ok=True)
    rows[["table", "method", *MEASURES]].to_csv(arguments.out / "tables.csv", index=False)
    means.to_csv(arguments.out / "means.csv")
    plot_frontier(means, arguments.out / "frontier.png")
    print(means.round(4).to_string())


if __name__ == "__main__":
    main()
