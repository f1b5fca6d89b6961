"""AUC against stability, a point a method."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from raysel.arrays import Floats
from raysel.report.answer import metric_name
from raysel.report.canvas import BLUE, GREEN, GREY, ORANGE, PINK, RED, Picture, short
from raysel.selectors import SUPERVISED, UNSUPERVISED
from raysel.study.result import Result

COLOURS, MARKERS = (BLUE, ORANGE, GREEN, PINK), "os^vDP"
MOST_LABELS = 30
Row = dict[Any, Any]


def decision_graph(result: Result) -> Picture:
    picture = Picture((9.6, 6.4))
    axes = picture.panel(0.75, 0.6, 6.7, 5.3)
    axes.set(
        xlabel="Stability (Nogueira)",
        ylabel=f"Mean held-out {metric_name(result)}, before correction",
    )
    verdict = f"Winner: {short(result.best or '')}" if result.signal else "No reliable signature"
    axes.set_title(verdict, loc="left", fontweight="bold", y=1.01)
    rows = _distinct(result)
    if not rows:
        axes.text(0.5, 0.5, "No method has both a performance and a stability.", ha="center")
        return picture
    x, y = (np.array([row[key] for row in rows]) for key in ("stability", "auc"))
    axes.set_xlim(_limits(x, [row[f"stability_{end}"] for row in rows for end in ("low", "high")]))
    axes.set_ylim(_limits(y, [rows[0]["auc_low"], rows[0]["auc_high"]]))
    _equal_products(axes)
    axes.axhline(result.outcome_type.chance, color=GREY, linestyle=":", linewidth=1)
    bounds = {key: [row[key] for row in rows] for key in rows[0]}
    shades = ["#555" if row["method"] == result.best else "#d5d5d5" for row in rows]
    axes.hlines(y, bounds["stability_low"], bounds["stability_high"], shades, linewidth=0.8)
    axes.vlines(x, bounds["auc_low"], bounds["auc_high"], shades, linewidth=0.8)
    front = _pareto_front(rows)
    axes.plot(x[front], y[front], color=RED, linewidth=1.2, linestyle="--")
    for row in rows:
        axes.add_line(Line2D([row["stability"]], [row["auc"]], zorder=3, **_look(row)))
        if row["method"] == result.best:
            axes.add_line(Line2D([row["stability"]], [row["auc"]], zorder=4, **WINNER))
        if result.paper_pick and result.paper_pick in row["methods"]:
            axes.add_line(Line2D([row["stability"]], [row["auc"]], zorder=4, **PAPERS))
    named = sorted(range(len(rows)), key=lambda i: i not in front and bool(rows[i]["label"]))
    _place_labels(axes, np.column_stack([x, y]), {i: rows[i]["text"] for i in named[:MOST_LABELS]})
    axes.legend(handles=_key(rows), loc="upper left", bbox_to_anchor=(1.01, 1))
    return picture


WINNER: Row = {"marker": "o", "ms": 16, "mfc": "none", "mec": RED, "mew": 1.8, "ls": ""}
PAPERS: Row = {"marker": "s", "ms": 20, "mfc": "none", "mec": BLUE, "mew": 1.2, "ls": ""}


def _distinct(result: Result) -> list[Row]:
    """Best first, with twins merged into one point."""
    rows: dict[str, Row] = {}
    names = {result.metric + ending: f"auc{ending}" for ending in ("", "_low", "_high")}
    for row in result.summary.dropna(subset=["score"]).rename(columns=names).to_dict("records"):
        text = row["label"] or short(row["method"], 28)
        first = rows.setdefault(row["twin_of"] or row["method"], row | {"names": [], "methods": []})
        first["methods"].append(row["method"])
        first["names"].append(text)
        first["text"] = "=".join(first["names"][:2]) + "=…" * (len(first["names"]) > 2)
    return list(rows.values())


def _limits(points: Floats, ends: list[float]) -> tuple[float, float]:
    low, high = min(points.min(), *ends), max(points.max(), *ends)
    margin = max(0.08 * (high - low), 0.005)
    return low - margin, high + margin


def _equal_products(axes: Axes) -> None:
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    heights = np.linspace(max(bottom, 0.01), top, 30)
    for product in MaxNLocator(7).tick_values(max(left, 0) * bottom, right * top):
        if product > 0:
            axes.plot(product / heights, heights, color="#bcd3e6", linewidth=0.8, zorder=0)
            if left < product / top < right:
                axes.text(product / top, top, f" {product:.3g}", color="#5b87ab", va="top", size=8)


def _pareto_front(rows: list[Row]) -> list[int]:
    front: list[int] = []
    for i in sorted(range(len(rows)), key=lambda i: (-rows[i]["stability"], -rows[i]["auc"])):
        if rows[i]["status"] == "ok" and (not front or rows[i]["auc"] > rows[front[-1]]["auc"]):
            front.append(i)
    return front


def _look(row: Row) -> Row:
    label = row["label"]
    colour = COLOURS[int(label[1]) - 1] if label else "black"
    marker, size = (MARKERS[int(label[3]) - 1], 7) if label else ("*", 11)
    face = colour if row["status"] == "ok" else "white"
    return {"marker": marker, "ms": size, "mec": colour, "mfc": face, "ls": ""}


def _key(rows: list[Row]) -> list[Line2D]:
    entries: list[tuple[str, Row]] = []
    if any(row["label"] for row in rows):
        for number, (name, colour) in enumerate(zip(SUPERVISED, COLOURS, strict=True), start=1):
            entries.append((f"S{number}  {name}", {"color": colour, "lw": 6}))
        for number, (name, marker) in enumerate(zip(UNSUPERVISED, MARKERS, strict=True), start=1):
            entries.append((f"U{number}  {name}", {"color": GREY, "marker": marker, "ls": ""}))
    if any(row["status"] != "ok" for row in rows):
        hollow = {"marker": "o", "mfc": "white", "mec": GREY, "ls": ""}
        entries.append(("excluded or reference", hollow))
    entries += [
        ("winner", WINNER | {"ms": 11}),
        ("the paper's pick", PAPERS | {"ms": 11}),
        ("Pareto front", {"color": RED, "ls": "--"}),
        ("equal product", {"color": "#bcd3e6"}),
        ("95% intervals", {"color": "#d5d5d5"}),
    ]
    return [Line2D([], [], label=label, **look) for label, look in entries]


def _place_labels(axes: Axes, points: Floats, labels: dict[int, str]) -> None:
    """Put each label at the nearest free spot, with a line back to its point if that is far."""
    to_points = 72 / axes.figure.dpi
    centres = axes.transData.transform(points) * to_points
    corners = axes.bbox.get_points() * to_points
    taken = np.column_stack([centres, np.full((len(centres), 2), 6.0)])  # centres and half sizes
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    for index, text in labels.items():
        half = np.array([2.55 * len(text) + 1, 5.0])
        gaps = np.repeat(np.arange(9, 130, 8), len(angles))
        offsets = np.tile(directions, (len(gaps) // len(angles), 1)) * (half + gaps[:, None])
        spots = centres[index] + offsets
        overlaps = (np.abs(spots[:, None] - taken[:, :2]) < taken[:, 2:] + half).all(axis=2).sum(1)
        outside = ((spots - half < corners[0]) | (spots + half > corners[1] - (0, 10))).any(axis=1)
        best = int(np.argmin(overlaps + 100 * outside))
        taken = np.vstack([taken, [*spots[best], *half]])
        ends = [spots[best], centres[index].clip(spots[best] - half, spots[best] + half)]
        place, edge = axes.transData.inverted().transform(np.array(ends) / to_points)
        axes.text(place[0], place[1], text, size=8, ha="center", va="center", zorder=5)
        line = np.array([points[index], edge]).T
        axes.add_line(Line2D(line[0], line[1], color="#333", linewidth=0.5, zorder=2))
