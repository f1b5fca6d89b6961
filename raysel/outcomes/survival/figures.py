"""Kaplan-Meier curves of a low-risk and a high-risk group."""

import numpy as np
from matplotlib.ticker import MaxNLocator

from raysel.arrays import Flags
from raysel.metrics import survival
from raysel.outcomes.survival.outcome import Survival
from raysel.report.canvas import BLUE, RED, Picture, label_axes
from raysel.report.wording import capitalised, interval, short
from raysel.study.result.stored import StoredResult
from raysel.validation.predicted import Predicted

MOST_STEPS = 400


def held_out_risk_groups(result: StoredResult, predicted: Predicted) -> Picture:
    """Each patient's risk is the mean over the trials that held him or her out.

    Those trials were fitted to the other patients' outcomes, so no log-rank test holds here.
    """
    _, first, patient = np.unique(predicted.groups, return_index=True, return_inverse=True)
    risks = np.bincount(patient, predicted.decisions[:, 0]) / np.bincount(patient)
    outcome = predicted.outcome.take(first)
    assert isinstance(outcome, Survival)
    heading = f"C index {interval(result.performance)}"
    return risk_groups(outcome, risks > np.median(risks), result.target, heading)


def risk_groups(outcome: Survival, high: Flags, target: str, heading: str | None) -> Picture:
    picture = Picture((6.6, 4.5))
    axes = picture.panel(1.2, 1.3, 5, 3)
    end = float(outcome.y.max()) or 1.0
    ticks = [tick for tick in MaxNLocator(6).tick_values(0, end) if 0 <= tick <= end]
    below = axes.get_xaxis_transform()
    axes.text(-0.22 * end, -0.23, "Number at risk", transform=below, weight="bold")
    groups = (("low risk", ~high, BLUE, -0.31), ("high risk", high, RED, -0.39))
    for name, rows, colour, line in groups:
        time, event = outcome.y[rows], outcome.event[rows]
        axes.text(-0.22 * end, line, name, transform=below, color=colour)
        for tick in ticks:
            axes.text(tick, line, f"{(time >= tick).sum():,}", transform=below, ha="center")
        if not rows.any():
            continue
        curve = survival.kaplan_meier(time, event)
        steps = np.array([0, *curve.times[:: -(-len(curve.times) // MOST_STEPS)], time.max()])
        lower, upper = (bound.at(steps) for bound in survival.greenwood_band(time, event))
        axes.fill_between(steps, lower, upper, step="post", color=colour, alpha=0.13, linewidth=0)
        axes.step(steps, curve.at(steps), where="post", color=colour, label=name)
        if len(censored := time[~event]) <= MOST_STEPS:
            axes.plot(censored, curve.at(censored), "|", color=colour, markersize=5)
    axes.set(xlim=(0, end), xticks=ticks, ylim=(0, 1.02), yticks=[0, 0.25, 0.5, 0.75, 1])
    label_axes(axes, capitalised(short(target, 40)), "Share without an event")
    ends_low = survival.kaplan_meier(outcome.y, outcome.event).values[-1] < 0.35
    axes.legend(title=heading, loc="upper right" if ends_low else "lower left")
    return picture
