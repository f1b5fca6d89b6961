"""ROC, calibration and decision curves, from the winner's held-out predictions."""

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.metrics.validation import calibration_curve, net_benefit, roc
from raysel.outcomes.classes import LogOdds
from raysel.report.canvas import BLUE, GREY, ORANGE, Picture
from raysel.resampling.patients import Patients
from raysel.study.result import Result

FOLDS = 5


def curves(result: Result) -> Picture:
    own = result.records.filter(np.array(result.records["method"]) == result.best).to_pandas()
    patients, y, scores = (
        np.concatenate(own[f"test_{c}"].tolist()) for c in ("patients", "labels", "scores")
    )
    y = y.astype(np.int64)
    probabilities = _cross_calibrated(scores, y, patients, result.n_samples)
    picture = Picture((10, 3.4))
    left, middle, right = (picture.panel(0.6 + 3.35 * n, 0.5, 2.55, 2.55) for n in range(3))
    square = {"xlim": (0, 1), "ylim": (0, 1), "xticks": [0, 0.5, 1], "yticks": [0, 0.5, 1]}

    grid = np.linspace(0, 1, 101)
    trials = zip(own["test_scores"], own["test_labels"], strict=True)
    rates = np.array([np.interp(grid, *roc(*trial)) for trial in trials])
    low, high = np.percentile(rates, (10, 90), axis=0)
    left.fill_between(grid, low, high, color="#b5d5ea", linewidth=0, label="80% of trials")
    left.plot(grid, rates.mean(axis=0), color=BLUE, label="mean")
    left.set(xlabel="1 - specificity", ylabel="Sensitivity", **square)
    left.legend(loc="lower right")

    middle.plot(*np.transpose(calibration_curve(probabilities, y, 8)), "o-", color=BLUE)
    middle.set(xlabel="Predicted probability", ylabel="Observed share", **square)
    for axes in (left, middle):
        axes.plot([0, 1], [0, 1], ":", color=GREY)

    thresholds, prevalence = grid[2:-2:2], y.mean()
    right.plot(thresholds, net_benefit(probabilities, y, thresholds), color=BLUE, label="model")
    everyone = net_benefit(np.ones(len(y)), y, thresholds)
    right.plot(thresholds, everyone, "--", color=ORANGE, label="treat all")
    right.axhline(0, color=GREY, linestyle=":", label="treat none")
    right.set(xlabel="Threshold probability", ylabel="Net benefit", xlim=(0, 1), xticks=[0, 0.5, 1])
    right.set_ylim(-0.1 * prevalence, 1.35 * prevalence)
    right.legend(loc="upper right")
    for axes, title in ((left, "ROC"), (middle, "Calibration"), (right, "Decision curve")):
        axes.set_title(title, y=1.01)
    return picture


def _cross_calibrated(scores: Floats, y: Ints, patients: Ints, n_samples: int) -> Floats:
    """Probabilities from a calibration that was fitted on other patients."""
    folds = Patients(y, patients).dealt(FOLDS, np.random.default_rng(0))
    probabilities = np.empty(len(y))
    for fold in np.unique(folds):
        link = LogOdds.fit(scores[folds != fold], y[folds != fold], n_samples)
        probabilities[folds == fold] = link.probabilities(scores[folds == fold])
    return probabilities
