"""Figures with a row for each site or variable."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np

from raysel.metrics.interval import UNDEFINED
from raysel.report.canvas import (
    BLUE,
    GREY,
    PALE,
    PALETTE,
    RED,
    Picture,
    key_entry,
    label_axes,
    label_rows,
    room_for,
)
from raysel.report.wording import interval, metric_name, short
from raysel.study.result.stored import StoredResult
from raysel.validation.external import LARGE_SHIFT, External

MOST_ROWS, ROW = 50, 0.23  # inches


def sites(result: StoredResult) -> Picture:
    """The winner on each site when fitted without it, largest site first."""
    shown = sorted(result.sites, key=lambda site: -site.n_samples)[:MOST_ROWS]
    names = [f"{short(site.site, 30)} ({site.n_samples:,})" for site in shown] + ["All sites"]
    estimates = [site.performance for site in shown] + [result.new_site or UNDEFINED]
    left, height, rows = room_for(names), ROW * len(names) + 0.1, np.arange(len(names))
    picture = Picture((left + 6.2, height + 0.7))
    axes = picture.panel(left, 0.55, 4, height)
    values, low, high = np.array(
        [(estimate.value, estimate.low, estimate.high) for estimate in estimates]
    ).T
    chance = result.outcome_type.chance
    axes.axvline(chance, color=GREY, linestyle=":")
    axes.hlines(rows, low, high, [BLUE] * len(shown) + [RED], linewidth=1.2)
    sizes = np.array([site.n_samples for site in shown])
    axes.scatter(
        values[:-1], rows[:-1], 10 + 60 * sizes / sizes.max(), BLUE, marker="s", clip_on=False
    )
    axes.plot(values[-1], rows[-1], "D", color=RED, markersize=7, clip_on=False)
    axes.set_xlim(max(axes.get_xlim()[0], 0 if chance else -np.inf), min(axes.get_xlim()[1], 1))
    for row, estimate in enumerate(estimates):
        axes.text(1.04, row, interval(estimate), transform=axes.get_yaxis_transform(), va="center")
    label_rows(axes, names)
    axes.locator_params(axis="x", nbins=5)
    label_axes(axes, f"{metric_name(result)} on the site left out")
    return picture


def shifts(cohorts: Sequence[External]) -> Picture:
    variables = list(
        dict.fromkeys(variable.name for cohort in cohorts for variable in cohort.shifts)
    )
    names = [short(name) for name in variables]
    left, height = room_for(names), max(ROW * len(names) + 0.1, ROW * len(cohorts))
    labels = [short(cohort.name, 30) for cohort in cohorts]
    picture = Picture((left + 4.7 + room_for(labels), height + 0.7))
    axes = picture.panel(left, 0.55, 4, height)
    axes.axvspan(-LARGE_SHIFT, LARGE_SHIFT, color=PALE, linewidth=0)
    axes.axvline(0, color=GREY, linestyle=":")
    largest = max(abs(variable.shift) for cohort in cohorts for variable in cohort.shifts)
    edge, key = min(max(1.15 * largest, 1), 4), []
    for cohort, label, colour, marker in zip(cohorts, labels, cycle(PALETTE), cycle("osD^v")):
        values = np.array([variable.shift for variable in cohort.shifts]).clip(-edge, edge)
        rows = [variables.index(variable.name) for variable in cohort.shifts]
        axes.plot(values, rows, marker, color=colour, markersize=5, clip_on=False)
        key.append(key_entry(label, color=colour, marker=marker, ls=""))
    axes.set_xlim(-edge, edge)
    axes.locator_params(axis="x", nbins=6)
    label_rows(axes, names)
    label_axes(axes, "Shift from training, in standard deviations")
    axes.legend(handles=key, loc="upper left", bbox_to_anchor=(1.01, 1), borderaxespad=0)
    return picture
