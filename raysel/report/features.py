"""Figures of the features that were chosen."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from raysel.arrays import Floats
from raysel.data.imaging.pairs import split_pair
from raysel.report.canvas import (
    BLUE,
    GREY,
    ORANGE,
    PALE,
    PALETTE,
    Picture,
    key_entry,
    label_axes,
    label_columns,
    label_rows,
    room_for,
)
from raysel.report.presentation import presentation_of
from raysel.report.wording import short
from raysel.study.result.stored import StoredResult

MOST = 30  # rows or columns of one figure
CELL = 0.19  # inches


def signature(result: StoredResult) -> Picture:
    features, groups = result.signature[:MOST], result.signature_groups
    names, rows = [short(feature.name) for feature in features], np.arange(len(features))
    left, height = room_for(names), max(0.3, 0.11 * len(groups)) * len(features) + 0.1
    picture = Picture((left + 6.4, height + 0.75 + 0.2 * max(-(-len(groups) // 2), 3)))
    above: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0.2}

    bars = picture.panel(left, 0.55, 2.3, height)
    thick: dict[str, Any] = {"linewidth": 12, "capstyle": "butt"}
    bars.hlines(rows, 0, [f.joint_frequency for f in features], PALE, **thick)
    colours = [BLUE if result.is_confirmed(feature.name) else GREY for feature in features]
    bars.hlines(rows, 0, [feature.frequency for feature in features], colours, **thick)
    bars.set(xlim=(0, 1), xticks=[0, 0.5, 1])
    label_axes(bars, "Share of trials that chose it")
    label_rows(bars, names)
    meanings = {BLUE: "confirmed", GREY: "not confirmed" if result.format > 1 else "alone"}
    shown = {colour: text for colour, text in meanings.items() if colour in colours}
    key = [key_entry(text, color=colour, lw=6) for colour, text in shown.items()]
    bars.legend(handles=[*key, key_entry("with near-copies", color=PALE, lw=6)], **above)

    boxes = picture.panel(left + 2.7, 0.55, 3.3, height)
    scaled, key = _on_own_scales(np.array([feature.percentiles for feature in features])), []
    for label, (name, colour) in enumerate(zip(groups, cycle(PALETTE))):
        at, quantiles = rows + 0.72 * ((label + 0.5) / len(groups) - 0.5), scaled[:, label].T
        boxes.hlines(at, quantiles[0].clip(0, 1), quantiles[4].clip(0, 1), colour, linewidth=1)
        boxes.hlines(at, quantiles[1], quantiles[3], colour, linewidth=5.5)
        boxes.plot(quantiles[2], at, "|", color="black", markersize=6)
        for cut, edge, arrow in ((quantiles[0] < 0, 0, "<"), (quantiles[4] > 1, 1, ">")):
            if cut.any():
                boxes.plot(np.full(cut.sum(), edge), at[cut], arrow, color=colour, markersize=4)
        text = presentation_of(result).group_name(name)
        key.append(key_entry(short(text, 40 if len(groups) < 4 else 18), color=colour, lw=6))
    boxes.set(xlim=(-0.03, 1.03), xticks=[], yticks=[], ylim=bars.get_ylim())
    label_axes(boxes, "Low to high, each on its own scale")
    boxes.legend(handles=key, ncols=1 if len(groups) < 4 else 2, **above)
    return picture


def _on_own_scales(percentiles: Floats) -> Floats:
    """Each feature from 0 to 1. A far whisker ends outside, so that it cannot flatten the boxes."""
    ends = [percentiles[:, :, at, None] for at in (0, 1, 3, 4)]
    lowest, low = (np.fmin.reduce(percentile, axis=1, keepdims=True) for percentile in ends[:2])
    high, highest = (np.fmax.reduce(percentile, axis=1, keepdims=True) for percentile in ends[2:])
    reach = np.where(high > low, high - low, np.inf)
    start, end = np.maximum(lowest, low - reach), np.minimum(highest, high + reach)
    return np.asarray((percentiles - start) / np.where(end > start, end - start, 1))


def frequency_map(result: StoredResult) -> Picture:
    summary = result.summary.dropna(subset=[result.metric])
    selects = summary["stability"].notna() | (summary["method"] == result.best)
    own_choice = (summary["twin_of"] == "") | (summary["method"] == result.best)
    methods = summary[selects & own_choice if selects.any() else own_choice].head(MOST)
    shares = result.frequencies.pivot(index="feature", columns="method", values="frequency")
    shares = shares.reindex(columns=methods["method"]).fillna(0)
    popular = shares.sum(axis=1).sort_values(ascending=False, kind="stable").index
    features = list(dict.fromkeys([*result.features[: MOST // 2], *popular]))[:MOST]
    return _map(shares.reindex(features, fill_value=0))


def region_gene_map(result: StoredResult) -> Picture:
    winners = result.frequencies[result.frequencies["method"] == result.best]
    shares = {
        split_pair(name): share
        for name, share in zip(winners["feature"], winners["frequency"], strict=True)
    }
    regions, genes = (
        [member.name for member in members[:MOST]] for members in (result.regions, result.genes)
    )
    cells = [[shares.get((region, gene), 0) for gene in genes] for region in regions]
    return _map(pd.DataFrame(cells, regions, genes))


def _map(shares: pd.DataFrame) -> Picture:
    rows, columns = [short(n) for n in shares.index], [short(n, 32) for n in shares.columns]
    left, bottom = room_for(rows), room_for(columns)
    width, height = CELL * len(columns), CELL * len(rows)
    picture = Picture((left + width + 1.3, bottom + max(height, 2) + 0.2))
    axes = picture.panel(left, bottom, width, height)
    shades: dict[str, Any] = {"cmap": "Blues", "vmin": 0, "vmax": 1}
    shades |= {"aspect": "auto", "interpolation": "none"}
    axes.imshow(shares, **shades)
    label_rows(axes, rows)
    label_columns(axes, columns)
    scale = picture.panel(left + width + 0.25, bottom, 0.15, 2)
    scale.imshow(np.linspace(0, 1, 50)[:, None], extent=(0, 1, 1, 0), **shades)
    scale.set(xticks=[], yticks=[0, 0.5, 1], ylim=(0, 1))
    scale.yaxis.tick_right()
    scale.text(4, 0.5, "Share of trials", rotation=90, va="center")
    return picture


def search_path(result: StoredResult) -> Picture:
    """A row a step: the features that it holds, and the search's own score of them."""
    features = list(
        dict.fromkeys([*result.features, *(f for s in result.path for f in s.features)])
    )
    names, stages = [short(name) for name in features], [step.stage for step in result.path]
    left, bottom = room_for(names), room_for(stages)
    width, height = max(0.35 * len(stages), 2.5), 0.22 * len(names) + 0.1
    picture = Picture((left + width + 0.3, bottom + height + 1.8))
    grid = picture.panel(left, bottom, width, height)
    for number, step in enumerate(result.path):
        rows = sorted(features.index(name) for name in step.features)
        colour = ORANGE if step is result.path[-1] else BLUE
        grid.plot([number] * len(rows), rows, "o-", color=colour)
    label_rows(grid, names)
    label_columns(grid, stages)
    scores = picture.panel(left, bottom + height + 0.2, width, 1.3)
    scores.plot([step.inner_score for step in result.path], "o", color="black", markersize=4)
    scores.set(xlim=grid.get_xlim(), xticks=[], ylabel="Inner score")
    scores.margins(y=0.15)
    scores.set_title("Inner scores are optimistic", loc="left")
    return picture
