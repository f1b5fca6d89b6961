"""Performance against the number of features, for the winning method."""

from raysel.report.answer import metric_name
from raysel.report.canvas import BLUE, GREY, ORANGE, RED, Picture, short
from raysel.study.result import Result


def sizes(result: Result) -> Picture:
    picture = Picture((7.6, 3.5))
    axes = picture.panel(0.75, 0.55, 4.4, 2.6)
    counts = [size.n_features for size in result.sizes]
    values = [size.performance for size in result.sizes]
    low, high = [value.low for value in values], [value.high for value in values]
    axes.fill_between(counts, low, high, color="#dcebf5", linewidth=0, label="95% interval")
    axes.plot(
        counts, [v.value for v in values], "o-", color=BLUE, label=short(result.best or "", 24)
    )
    chosen = next(size for size in result.sizes if size.chosen)
    ring = {"marker": "o", "ms": 14, "mfc": "none", "mec": RED, "mew": 1.8, "ls": ""}
    axes.plot(chosen.n_features, chosen.performance.value, label="chosen", **ring)  # type: ignore[arg-type]
    for name, colour, style in (("all_features", GREY, ":"), ("lasso_cv", ORANGE, "--")):
        if name in [comparison.method for comparison in result.comparisons]:
            row = result.row(name)
            label = f"{name} ({row['n_features']:,.0f} features)"
            axes.axhline(row[result.metric], color=colour, linestyle=style, label=label)
    axes.set(xlabel="Number of features", ylabel=f"Mean held-out {metric_name(result)}")
    axes.set_xticks(sorted({round(count) for count in counts}))
    axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1))
    return picture
