"""Figures across a job's studies."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from raysel.arrays import Floats
from raysel.metrics.mean_ranks import MeanRanks
from raysel.report.canvas import (
    BLUE,
    GREY,
    PALE,
    Picture,
    key_entry,
    label_axes,
    label_columns,
    label_rows,
    room_for,
)
from raysel.report.wording import capitalised, interval, short
from raysel.study.result.digest import Digest

ROW, CELL = 0.23, 0.19  # inches


def forest(digests: Sequence[Digest]) -> Picture:
    """Studies of one metric, a row each."""
    names, rows = [short(digest.name, 44) for digest in digests], np.arange(len(digests))
    left, height = room_for(names), ROW * len(names) + 0.1
    picture = Picture((left + 6.3, height + 1))
    axes = picture.panel(left, 0.55, 4, height)
    values, low, high, colours = _estimates(digests)
    axes.axvline(digests[0].chance, color=GREY, linestyle=":")
    axes.hlines(rows, low, high, colours, linewidth=1.2)
    axes.scatter(values, rows, 22, colours, marker="s", zorder=3)
    axes.set_xlim(*_span(digests[0].chance, low, high))
    for row, digest in enumerate(digests):
        beside = axes.get_yaxis_transform()
        axes.text(1.04, row, interval(digest.performance), transform=beside, va="center")
    label_rows(axes, names)
    axes.locator_params(axis="x", nbins=5)
    label_axes(axes, f"{capitalised(digests[0].metric_name)} to expect")
    _key(axes)
    return picture


def all_studies(digests: Sequence[Digest]) -> Picture:
    """Too many to name: from the best to the worst."""
    known = (digest for digest in digests if not math.isnan(digest.performance.value))
    ordered = sorted(known, key=lambda digest: -digest.performance.value)
    picture = Picture((8.4, 3.7))
    axes = picture.panel(0.8, 0.55, 7.4, 2.8)
    values, low, high, colours = _estimates(ordered)
    places = np.arange(1, len(ordered) + 1)
    axes.vlines(places, low, high, colours, linewidth=min(500 / len(places), 1.2), alpha=0.6)
    axes.plot(places, values, color="black", linewidth=1)
    axes.axhline(digests[0].chance, color="black", linestyle=":", linewidth=1)
    axes.set(xlim=(0, len(places) + 1), ylim=_span(digests[0].chance, low, high))
    label_axes(axes, "Studies, best first", f"{capitalised(digests[0].metric_name)} to expect")
    _key(axes)
    return picture


def ranks_figure(methods: Sequence[str], found: MeanRanks) -> Picture:
    order = np.argsort(found.ranks, kind="stable")
    names, ranks = [short(methods[place], 44) for place in order], found.ranks[order]
    left, height = room_for(names), ROW * len(names) + 0.1
    picture = Picture((left + 4.4, height + 0.7))
    axes = picture.panel(left, 0.55, 4, height)
    axes.axvspan(ranks[0], ranks[0] + found.critical_difference, color=PALE, linewidth=0)
    axes.hlines(range(len(names)), 1, ranks, "#ddd", linewidth=0.8)
    axes.plot(ranks, range(len(names)), "o", color=BLUE, clip_on=False)
    axes.set_xlim(1, len(names))
    label_rows(axes, names)
    label_axes(axes, "Mean rank; 1 is best")
    return picture


def methods_map(methods: Sequence[str], studies: Sequence[str], behind: Floats) -> Picture:
    """`behind` is studies x methods: how far each method is from the study's best."""
    rows, columns = [short(name, 40) for name in studies], [short(name, 32) for name in methods]
    left, bottom = room_for(rows), room_for(columns)
    width, height = max(CELL * len(columns), 1), CELL * len(rows)
    picture = Picture((left + width + 1.4, bottom + max(height, 2) + 0.2))
    axes = picture.panel(left, bottom, width, height)
    most = max(float(np.quantile(behind, 0.95)), 0.01)
    shades: dict[str, Any] = {"cmap": "Blues_r", "vmin": 0, "vmax": most}
    shades |= {"aspect": "auto", "interpolation": "none"}
    axes.imshow(behind, **shades)
    label_rows(axes, rows)
    label_columns(axes, columns)
    scale = picture.panel(left + width + 0.25, bottom, 0.15, 2)
    scale.imshow(np.linspace(0, most, 50)[:, None], extent=(0, 1, most, 0), **shades)
    scale.set(xticks=[])
    scale.locator_params(axis="y", nbins=3)
    scale.yaxis.tick_right()
    scale.text(4.6, 0.5, "Behind the best", rotation=90, va="center", transform=scale.transAxes)
    return picture


def _estimates(digests: Sequence[Digest]) -> tuple[Floats, Floats, Floats, list[str]]:
    estimates = [digest.performance for digest in digests]
    values, low, high = np.array([(e.value, e.low, e.high) for e in estimates]).reshape(-1, 3).T
    return values, low, high, [BLUE if digest.has_signature else "#aaa" for digest in digests]


def _span(chance: float, low: Floats, high: Floats) -> tuple[float, float]:
    """Far below chance, it does not matter how far."""
    reach = 1 - chance
    lowest = max(float(np.fmin.reduce(low, initial=chance)), chance - reach)
    return lowest - 0.03 * reach, float(np.fmax.reduce(high, initial=chance)) + 0.03 * reach


def _key(axes: Axes) -> None:
    key = [key_entry("signature", color=BLUE, lw=3), key_entry("none", color="#aaa", lw=3)]
    axes.legend(handles=key, loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0.2)
