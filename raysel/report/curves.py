"""How predictions compare with outcomes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from raysel.metrics.validation import net_benefit, risk_bins, roc_within
from raysel.report.canvas import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    Picture,
    label_axes,
    title,
)
from raysel.report.wording import short
from raysel.validation.predicted import Predicted

SQUARE: dict[str, Any] = {"xlim": (0, 1), "xticks": [0, 0.5, 1], "yticks": [0, 0.5, 1]}
HISTOGRAM = 0.2  # its height, below the calibration's zero
MOST_POINTS = 1500


def risk_panels(predicted: Predicted, clinical: Predicted | None, area: str, when: str) -> Picture:
    picture = Picture((10.2, 3.5))
    left, middle, right = (picture.panel(0.7 + 3.4 * n, 0.55, 2.55, 2.55) for n in range(3))
    for axes, name in ((left, "ROC"), (middle, "Calibration"), (right, "Decision curve")):
        title(axes, name + when)
    roc_frame(left)
    if predicted.has_cases_and_controls:
        for model_predictions, colour in ((clinical, GREEN), (predicted, BLUE)):
            if model_predictions:
                rates = roc_within(
                    model_predictions.decisions[:, 0],
                    *model_predictions.status,
                    model_predictions.strata,
                )
                left.plot(*rates, color=colour, clip_on=False)
    if clinical:
        left.text(0.99, 0.09, "clinical only", ha="right", color=GREEN)
    left.text(0.99, 0.02, f"model: {area}" if clinical else area, ha="right", color=BLUE)
    _calibration(middle, predicted)
    _decision_curve(right, predicted, clinical)
    return picture


def roc_frame(axes: Axes) -> None:
    axes.plot([0, 1], [0, 1], ":", color=GREY)
    axes.set(ylim=(0, 1), **SQUARE)
    label_axes(axes, "1 - specificity", "Sensitivity", 0.38)


def _calibration(axes: Axes, predicted: Predicted) -> None:
    bins = risk_bins(predicted.expected, predicted.n_patients)
    means = [predicted.expected[rows].mean() for rows in bins]
    observed = [predicted.observed_risk(rows) for rows in bins]
    axes.plot([0, 1], [0, 1], ":", color=GREY)
    axes.vlines(
        means, [risk.low for risk in observed], [risk.high for risk in observed], BLUE, lw=1
    )
    axes.plot(means, [risk.value for risk in observed], "o", color=BLUE, ms=5, clip_on=False)
    counts, edges = np.histogram(predicted.expected, 40, (0, 1))
    heights = 0.8 * HISTOGRAM * counts / counts.max() - HISTOGRAM
    axes.stairs(heights, edges, baseline=-HISTOGRAM, fill=True, color="#aaa")
    axes.set(ylim=(-HISTOGRAM, 1), **SQUARE)
    label_axes(axes, "Predicted probability", "Observed share", 0.38)


def _decision_curve(axes: Axes, predicted: Predicted, clinical: Predicted | None) -> None:
    case, weights = predicted.status
    thresholds, prevalence = np.linspace(0.01, 0.97, 49), max(float(np.mean(case * weights)), 0.01)
    strategies = [
        ("model", predicted.expected, BLUE, "-"),
        *([("clinical only", clinical.expected, GREEN, "-")] if clinical else []),
        ("treat all", np.ones(len(case)), ORANGE, "--"),
        ("treat none", np.zeros(len(case)), GREY, ":"),
    ]
    for name, risks, colour, style in strategies:
        benefit = net_benefit(risks, case, thresholds, weights)
        axes.plot(thresholds, benefit, color=colour, linestyle=style, label=name)
    axes.set(xlim=(0, 1), xticks=[0, 0.5, 1], ylim=(-0.1 * prevalence, 1.35 * prevalence))
    axes.locator_params(axis="y", nbins=4)
    label_axes(axes, "Threshold probability", "Net benefit", 0.42)
    axes.legend(loc="upper right", ncols=2, handlelength=1.4, columnspacing=1, borderaxespad=0)


def predicted_against_observed(predicted: Predicted, target: str, figures: str) -> Picture:
    picture = Picture((7.4, 4.4))
    axes = picture.panel(0.9, 0.55, 3.6, 3.6)
    # A held-out row is shown once, as the first trial that tested it predicted it.
    rows = np.unique(predicted.rows, return_index=True)[1]
    rows = rows[:: -(-len(rows) // MOST_POINTS)]
    observed, expected = predicted.outcome.y[rows], predicted.expected[rows]
    ends = [min(observed.min(), expected.min()), max(observed.max(), expected.max())]
    axes.plot(ends, ends, ":", color=GREY)
    axes.plot(observed, expected, "o", color=BLUE, ms=4, mew=0, alpha=0.6)
    axes.locator_params(nbins=5)
    label_axes(axes, f"Observed {short(target, 36)}", f"Predicted {short(target, 36)}", 0.6)
    axes.text(1.05, 1, figures, transform=axes.transAxes, va="top", linespacing=1.6)
    return picture
