"""Performance against the number of features, for the winning method."""

from raysel.report.canvas import BLUE, GREY, ORANGE, PALE, RING, Picture, key_entry, label_axes
from raysel.report.wording import counted, metric_name, short
from raysel.study.result.stored import StoredResult


def sizes(result: StoredResult) -> Picture:
    picture = Picture((7.9, 3.3))
    axes = picture.panel(0.8, 0.55, 4.4, 2.6)
    counts = [size.n_features for size in result.sizes]
    values = [size.performance for size in result.sizes]
    low, high = [value.low for value in values], [value.high for value in values]
    axes.fill_between(counts, low, high, color=PALE, linewidth=0)
    axes.plot(counts, [value.value for value in values], "o-", color=BLUE, clip_on=False)
    chosen = next(size for size in result.sizes if size.chosen)
    axes.plot(chosen.n_features, chosen.performance.value, clip_on=False, **RING)
    key = [
        key_entry(short(result.best or "", 28), color=BLUE, marker="o"),
        key_entry("95% interval", color=PALE, lw=8),
        key_entry("chosen", **RING | {"ms": 11}),
    ]
    for name, colour, style in (("all_features", GREY, ":"), ("lasso_cv", ORANGE, "--")):
        if name in [comparison.method for comparison in result.comparisons]:
            row = result.row(name)
            axes.axhline(row[result.metric], color=colour, linestyle=style, clip_on=False)
            label = f"{name} ({counted(row['n_features'], 'feature')})"
            key.append(key_entry(label, color=colour, ls=style))
    axes.set_ylim(top=min(axes.get_ylim()[1], 1))
    axes.set_xticks(sorted({round(count) for count in counts}))
    axes.locator_params(axis="y", nbins=5)
    label_axes(axes, "Number of features", f"Mean {metric_name(result)} in the trials")
    axes.legend(handles=key, loc="upper left", bbox_to_anchor=(1.01, 1))
    return picture
