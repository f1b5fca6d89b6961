"""Figures of the features that were chosen."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from raysel.data.imaging.pairs import split_pair
from raysel.report.canvas import (
    BLUE,
    ORANGE,
    PALETTE,
    Picture,
    label_columns,
    label_rows,
    room_for,
    short,
)
from raysel.study.result import Result

MOST = 30  # rows or columns of one figure
CELL = 0.19  # inches


def signature(result: Result) -> Picture:
    features = result.signature[:MOST]
    names, rows = [short(feature.name) for feature in features], np.arange(len(features))
    left, height = room_for(names), 0.32 * len(features) + 0.1
    picture = Picture((left + 6.2, height + 1.15))
    bars = picture.panel(left, 0.5, 2.3, height)
    for share, colour, caption in (
        ("joint_frequency", "#b5d5ea", "with near-copies"),
        ("frequency", BLUE, "alone"),
    ):
        bars.barh(rows, [getattr(f, share) for f in features], 0.6, color=colour, label=caption)
    bars.set(xlim=(0, 1), xticks=[0, 0.5, 1], xlabel="Share of trials that chose it")
    label_rows(bars, names)
    above: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1)}
    bars.legend(**above)

    boxes = picture.panel(left + 2.7, 0.5, 3.3, height)
    percentiles = np.array([feature.percentiles for feature in features])
    low, high = (f(percentiles, axis=(1, 2), keepdims=True) for f in (np.nanmin, np.nanmax))
    scaled = (percentiles - low) / np.where(high > low, high - low, 1)
    key, groups = [], result.signature_groups
    for label, (name, colour) in enumerate(zip(groups, cycle(PALETTE))):
        at, own = rows + 0.72 * ((label + 0.5) / len(groups) - 0.5), scaled[:, label].T
        boxes.hlines(at, own[0], own[4], colour, linewidth=1)
        boxes.hlines(at, own[1], own[3], colour, linewidth=12 / len(groups))
        boxes.plot(own[2], at, "|", color="black", markersize=7)
        key.append(Line2D([], [], color=colour, linewidth=6, label=f" {short(name, 36)}"))
    boxes.set(xticks=[], xlabel="Low to high, each on its own scale")
    label_rows(boxes, [""] * len(names))
    boxes.legend(handles=key, **above)
    return picture


def frequency_map(result: Result) -> Picture:
    methods = result.summary.dropna(subset=[result.metric]).head(MOST)
    shares = result.frequencies.pivot(index="feature", columns="method", values="frequency")
    shares = shares.reindex(columns=methods["method"]).fillna(0)
    popular = shares.sum(axis=1).sort_values(ascending=False, kind="stable").index
    features = list(dict.fromkeys([*result.features[: MOST // 2], *popular]))[:MOST]
    return _map(shares.reindex(features, fill_value=0))


def region_gene_map(result: Result) -> Picture:
    own = result.frequencies[result.frequencies["method"] == result.best]
    shares = {
        split_pair(name): share
        for name, share in zip(own["feature"], own["frequency"], strict=True)
    }
    regions, genes = (
        [part.name for part in parts[:MOST]] for parts in (result.regions, result.genes)
    )
    cells = [[shares.get((region, gene), 0) for gene in genes] for region in regions]
    return _map(pd.DataFrame(cells, regions, genes))


def _map(shares: pd.DataFrame) -> Picture:
    rows, columns = [short(n) for n in shares.index], [short(n, 32) for n in shares.columns]
    left, bottom = room_for(rows), room_for(columns)
    width, height = CELL * len(columns), CELL * len(rows)
    picture = Picture((left + width + 1.3, bottom + max(height, 2) + 0.2))
    axes = picture.panel(left, bottom, width, height)
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
    label_rows(axes, rows)
    label_columns(axes, columns)
    scale = picture.panel(left + width + 0.25, bottom, 0.15, 2)
    picture.colorbar(image, scale, ticks=[0, 0.5, 1], label="Share of trials")
    return picture


def search_path(result: Result) -> Picture:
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
