"""How predictions compare with outcomes: a row of panels for each kind of outcome."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from raysel.arrays import Ints
from raysel.metrics.interval import Interval
from raysel.metrics.survival import risk_by
from raysel.metrics.validation import net_benefit, patients_among, risk_bins, roc_within, wilson
from raysel.outcomes.baselines import log_shares
from raysel.outcomes.survival.outcome import Survival
from raysel.report.canvas import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PALETTE,
    Picture,
    key_entry,
    label_axes,
    label_columns,
    label_rows,
    room_for,
    title,
)
from raysel.report.wording import form_for, interval, number, short
from raysel.study.result.stored import StoredResult
from raysel.validation.predicted import Predicted, held_out, winners_row
from raysel.validation.validator import class_figures, confusion

SQUARE: dict[str, Any] = {"xlim": (0, 1), "xticks": [0, 0.5, 1], "yticks": [0, 0.5, 1]}
HISTOGRAM = 0.2  # its height, below the calibration's zero
MOST_POINTS = 1500
CURVES = {
    "classes": "ROC, calibration and decision curves",
    "survival": "ROC, calibration and decision curves, for an event by the horizon",
    "multiclass": "Confusion matrix and ROC curves",
    "continuous": "Predicted against observed",
}
RISK_PANELS = (
    "Calibration shows equal groups of patients with 95% intervals, above a histogram of the "
    "probabilities. The model is of use at thresholds where its net benefit is the highest."
)
ROC_WITHIN_SITES = (
    "A ROC curve is the mean of the sites' own, each at its own thresholds. With small sites it "
    "starts above zero, so read no sensitivity from it."
)


def curves(result: StoredResult, predicted: Predicted) -> Picture:
    """From the winner's held-out predictions."""
    clinical = held_out(result, result.clinical_method) if result.clinical_method else None
    return panels(result, predicted, clinical, result.performance, winners_row(result, predicted))


def panels(
    result: StoredResult,
    predicted: Predicted,
    clinical: Predicted | None,
    performance: Interval,
    details: dict[str, Any],
) -> Picture:
    """`details` holds the outcome's further metrics."""
    if result.outcome == "multiclass":
        return _several_classes(predicted, list(result.classes))
    if result.outcome == "continuous":
        figures = (
            f"R² {interval(performance)}\n"
            f"Mean absolute error {number(details['mae'], form_for(details['mae']))}\n"
            f"Correlation {number(details['correlation'])}"
        )
        return _predicted_against_observed(predicted, result.target, figures)
    if isinstance(outcome := predicted.outcome, Survival):
        area = f"AUC {number(details['time_auc'])}"
        return _risks(predicted, clinical, area, f" at {outcome.horizon:g}")
    return _risks(predicted, clinical, f"AUC {interval(performance)}", "")


def _risks(predicted: Predicted, clinical: Predicted | None, area: str, when: str) -> Picture:
    picture = Picture((10.2, 3.5))
    left, middle, right = (picture.panel(0.7 + 3.4 * n, 0.55, 2.55, 2.55) for n in range(3))
    for axes, name in ((left, "ROC"), (middle, "Calibration"), (right, "Decision curve")):
        title(axes, name + when)
    _roc_frame(left)
    if predicted.has_cases_and_controls:
        for own, colour in ((clinical, GREEN), (predicted, BLUE)):
            if own:
                rates = roc_within(own.decisions[:, 0], *own.status, own.strata)
                left.plot(*rates, color=colour, clip_on=False)
    if clinical:
        left.text(0.99, 0.09, "clinical only", ha="right", color=GREEN)
    left.text(0.99, 0.02, f"model: {area}" if clinical else area, ha="right", color=BLUE)
    _calibration(middle, predicted)
    _decision_curve(right, predicted, clinical)
    return picture


def _roc_frame(axes: Axes) -> None:
    axes.plot([0, 1], [0, 1], ":", color=GREY)
    axes.set(ylim=(0, 1), **SQUARE)
    label_axes(axes, "1 - specificity", "Sensitivity", 0.38)


def _calibration(axes: Axes, predicted: Predicted) -> None:
    bins = risk_bins(predicted.expected, predicted.n_patients)
    means = [predicted.expected[rows].mean() for rows in bins]
    observed = [observed_risk(predicted, rows) for rows in bins]
    axes.plot([0, 1], [0, 1], ":", color=GREY)
    axes.vlines(means, [own.low for own in observed], [own.high for own in observed], BLUE, lw=1)
    axes.plot(means, [own.value for own in observed], "o", color=BLUE, ms=5, clip_on=False)
    counts, edges = np.histogram(predicted.expected, 40, (0, 1))
    heights = 0.8 * HISTOGRAM * counts / counts.max() - HISTOGRAM
    axes.stairs(heights, edges, baseline=-HISTOGRAM, fill=True, color="#aaa")
    axes.set(ylim=(-HISTOGRAM, 1), **SQUARE)
    label_axes(axes, "Predicted probability", "Observed share", 0.38)


def observed_risk(predicted: Predicted, rows: Ints) -> Interval:
    outcome, patients = predicted.outcome, patients_among(rows, predicted.groups)
    if isinstance(outcome, Survival):
        return risk_by(outcome.horizon, outcome.y[rows], outcome.event[rows], len(rows) / patients)
    return wilson(outcome.y[rows] == 1, patients)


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


def _predicted_against_observed(predicted: Predicted, target: str, figures: str) -> Picture:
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


def _several_classes(predicted: Predicted, classes: Sequence[str]) -> Picture:
    names = [short(name, 20) for name in classes]
    margin, side = room_for(names) + 0.25, max(2.55, 0.4 * len(names))
    bottom = max(margin, 0.55)
    picture = Picture((2 * margin + 2 * side + 2.2, bottom + side + 0.35))
    matrix = picture.panel(margin, bottom, side, side)
    counts = confusion(predicted)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    matrix.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
    for (row, column), share in np.ndenumerate(shares):
        text = f"{share:.0%}" if predicted.trials.any() else f"{counts[row, column]:,}"
        colour = "white" if share > 0.55 else "black"
        matrix.text(column, row, text, ha="center", va="center", color=colour)
    label_rows(matrix, names)
    label_columns(matrix, names)
    title(matrix, "Confusion matrix")
    matrix.text(0.5, (0.08 - bottom) / side, "Called", transform=matrix.transAxes, ha="center")
    beside = (0.08 - margin) / side
    matrix.text(beside, 0.5, "True", transform=matrix.transAxes, rotation=90, va="center")

    axes = picture.panel(margin + side + 0.9, bottom, side, side)
    _roc_frame(axes)
    title(axes, "ROC of each class against the rest")
    logs, key = log_shares(predicted.decisions), []
    figures = zip(class_figures(predicted, classes).values(), cycle(PALETTE))
    for place, (own, colour) in enumerate(figures):
        if not np.isnan(own.auc.value):
            member, style = (
                1 * (predicted.outcome.y == place),
                "-" if place < len(PALETTE) else "--",
            )
            rates = roc_within(logs[:, place], member, np.ones(len(member)), predicted.strata)
            axes.plot(*rates, color=colour, linestyle=style, clip_on=False)
            key.append(key_entry(f"{names[place]}: {own.auc.value:.3f}", color=colour, ls=style))
    axes.legend(handles=key, loc="upper left", bbox_to_anchor=(1.01, 1), title="AUC")
    return picture
