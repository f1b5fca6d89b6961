"""Performance against stability, a point a method."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import textalloc
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from raysel.arrays import Floats
from raysel.metrics.interval import Interval
from raysel.report.canvas import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    RED,
    RING,
    Picture,
    key_entry,
    label_axes,
)
from raysel.report.wording import metric_name, short
from raysel.selectors import SUPERVISED, UNSUPERVISED
from raysel.study.planning.candidates import CLINICAL_ONLY
from raysel.study.result.stored import StoredResult
from raysel.study.trials.rules import LEAD

MOST_LABELS = 14
Look = dict[str, Any]
Line = tuple[Floats, Floats]

COLOURS, MARKERS = (BLUE, ORANGE, GREEN, PINK), "os^v<>"
OWN_LOOKS: dict[str, Look] = {
    LEAD: {"marker": "*", "ms": 13, "color": "black"},
    "lasso": {"marker": "D", "ms": 7, "color": "black"},
    "lasso_cv": {"marker": "d", "ms": 8, "color": "black"},
}
OTHER: Look = {"marker": "P", "ms": 7, "color": "#555"}
PAPERS: Look = {"marker": "s", "ms": 21, "mfc": "none", "mec": BLUE, "mew": 1.2, "ls": ""}
WINNER: Look = RING | {"ms": 19}
LEVELS: dict[str, Look] = {
    "chance": {"color": GREY, "ls": ":"},
    "all_features": {"color": GREY, "ls": "-."},
    CLINICAL_ONLY: {"color": GREEN, "ls": "-."},
}
FRONT: Look = {"color": RED, "ls": "--", "lw": 1}
PRODUCT: Look = {"color": "#9dc3e0", "lw": 1}
INTERVALS: Look = {"color": "#888", "lw": 0.9}


class Point(NamedTuple):
    names: list[str]  # twins share a point
    stability: Interval
    performance: Interval
    competed: bool
    pair: str  # the paper's label, such as S1U2
    base: str


def decision_graph(result: StoredResult) -> Picture:
    picture = Picture((9.6, 6.2))
    axes = picture.panel(0.8, 0.55, 6.6, 5.2)
    label_axes(axes, "Stability", f"Mean {metric_name(result)} in the trials", 0.52)
    verdict = (
        f"Winner: {short(result.best or '')}" if result.has_signature else "No reliable signature"
    )
    axes.set_title(verdict, loc="left", fontweight="bold", y=1.03)
    points = _points(result)
    if not points:
        axes.text(0.5, 0.5, "No method has both a performance and a stability.", ha="center")
        return picture
    picks = [
        (p, WINNER, "winner" if result.has_signature else "top method")
        for p in points
        if result.best in p.names
    ]
    picks += [(p, PAPERS, "the paper's pick") for p in points if result.paper_pick in p.names]
    picked, levels = [point for point, _, _ in picks], _levels(result)
    axes.set_xlim(_limits([p.stability for p in points], [p.stability for p in picked], []))
    axes.set_ylim(_limits([p.performance for p in points], [p.performance for p in picked], levels))
    axes.locator_params(nbins=6)
    bottom, top = axes.get_ylim()
    if bottom < result.outcome_type.chance < top:
        levels["chance"] = result.outcome_type.chance

    front = _pareto_front(points)
    guides: list[tuple[str, Look, Line]] = [
        (name, LEVELS[name], (np.array(axes.get_xlim()), np.full(2, level)))
        for name, level in levels.items()
    ]
    guides += [("95% intervals", INTERVALS, line) for point in picked for line in _cross(point)]
    if front[1:]:
        guides.append(("Pareto front", FRONT, _places(front)))
    for point in points:
        positive = point.stability.value > 0 and point.performance.value > 0
        if positive and result.paper_pick in point.names:
            heights = np.linspace(max(bottom, 0.2 * point.performance.value), top, 8)
            product = point.stability.value * point.performance.value
            guides.append(("its product", PRODUCT, (product / heights, heights)))
    _label(axes, points, picked, front, [line for _, _, line in guides])
    for _, look, line in guides:
        axes.add_line(Line2D(*line, zorder=1, **look))
    _draw_points(axes, points)
    for point, look, _ in picks:
        axes.add_line(Line2D(*_places([point]), zorder=4, clip_on=False, **look))

    key = [key_entry(name, **look | {"ms": 11}) for _, look, name in picks]
    lines = {name: look for name, look, _ in guides}
    if "its product" in lines:
        key.append(key_entry("its product", **lines.pop("its product")))
    key += [*_key(points), *(key_entry(name, **look) for name, look in lines.items())]
    axes.legend(handles=key, loc="upper left", bbox_to_anchor=(1.04, 1), borderaxespad=0)
    return picture


def _points(result: StoredResult) -> list[Point]:
    """Best first."""
    points: dict[tuple[str, float], Point] = {}
    for row in result.summary.dropna(subset=["score"]).to_dict("records"):
        stability, performance = (
            Interval(row[name], row[f"{name}_low"], row[f"{name}_high"])
            for name in ("stability", result.metric)
        )
        parts = result.method_parts[row["method"]]
        point = Point([], stability, performance, row["status"] == "ok", parts.pair, parts.base)
        twins = row["twin_of"] or row["method"], round(performance.value, 9)
        points.setdefault(twins, point).names.append(row["method"])
    return list(points.values())


def _levels(result: StoredResult) -> dict[str, float]:
    """The references that choose nothing have no stability, and are lines."""
    known = result.summary.dropna(subset=[result.metric]).set_index("method")[result.metric]
    return {name: float(known[name]) for name in LEVELS if name in known.index}


def _places(points: list[Point]) -> Line:
    x, y = np.array([(point.stability.value, point.performance.value) for point in points]).T
    return x, y


def _cross(point: Point) -> list[Line]:
    across, up = point.stability, point.performance
    return [
        (np.array([across.low, across.high]), np.full(2, up.value)),
        (np.full(2, across.value), np.array([up.low, up.high])),
    ]


def _limits(every: list[Interval], whole: list[Interval], levels: Any) -> tuple[float, float]:
    """Room for every value, and for the intervals that are drawn. Nothing lies above 1."""
    ends = [estimate.value for estimate in every] + [
        end for guide in whole for end in (guide.low, guide.high)
    ]
    ends += dict(levels).values()
    low, high = np.nanmin(ends), np.nanmax(ends)
    margin = max(0.09 * (high - low), 0.005)
    return low - margin, min(high + margin, 1)


def _pareto_front(points: list[Point]) -> list[Point]:
    front: list[Point] = []
    for point in sorted(points, key=lambda p: (-p.stability.value, -p.performance.value)):
        if point.competed and (not front or point.performance.value > front[-1].performance.value):
            front.append(point)
    return front


def _look(point: Point) -> Look:
    look = OWN_LOOKS.get(point.base, OTHER)
    if pair := point.pair:
        look = {"marker": MARKERS[int(pair[3]) - 1], "ms": 7, "color": COLOURS[int(pair[1]) - 1]}
    return look | {"ls": "", "mfc": look["color"] if point.competed else "white"}


def _draw_points(axes: Axes, points: list[Point]) -> None:
    alike = defaultdict(list)
    for point in reversed(points):
        alike[tuple(_look(point).items())].append(point)
    for look, alike_points in alike.items():
        axes.add_line(Line2D(*_places(alike_points), zorder=3, clip_on=False, **dict(look)))


def _label(
    axes: Axes, points: list[Point], picked: list[Point], front: list[Point], lines: list[Line]
) -> None:
    """Name the points that matter most, where there is room. The key explains the others."""

    def urgency(point: Point) -> tuple[bool, ...]:
        return point in picked, point.base in OWN_LOOKS, point in front, not point.pair

    named = sorted(points, key=urgency, reverse=True)[:MOST_LABELS]
    (x, y), (every_x, every_y) = _places(named), _places(points)
    pixels = axes.figure.dpi / 72
    axes.set_visible(False)  # textalloc first draws the figure, which is slow
    textalloc.allocate(
        axes,
        x,
        y,
        [short(p.names[0], 34) + (" and twins" if p.names[1:] else "") for p in named],
        x_scatter=every_x,
        y_scatter=every_y,
        scatter_sizes=[pixels * (10 if point in picked else 3) for point in points],
        text_scatter_sizes=[pixels * (7 if point in picked else 0) for point in named],
        x_lines=[line[0] for line in lines] or None,
        y_lines=[line[1] for line in lines] or None,
        textsize=8,
        margin=0.005,
        max_distance=0.16,
        nbr_candidates=250,
        draw_all=False,
        avoid_label_lines_overlap=True,
        linecolor="#444",
        linewidth=0.5,
    )
    axes.set_visible(True)


def _key(points: list[Point]) -> list[Line2D]:
    families, pairs = {point.base for point in points}, [p.pair for p in points if p.pair]
    key = [key_entry(name, ls="", **look) for name, look in OWN_LOOKS.items() if name in families]
    for number, (name, colour) in enumerate(zip(SUPERVISED, COLOURS, strict=True), start=1):
        if any(pair[1] == str(number) for pair in pairs):
            key.append(key_entry(f"{name}+…", color=colour, lw=6))
    for number, (name, marker) in enumerate(zip(UNSUPERVISED, MARKERS, strict=True), start=1):
        if any(pair[3] == str(number) for pair in pairs):
            key.append(key_entry(f"…+{name}", color=GREY, marker=marker, ls=""))
    if any(not point.pair and point.base not in OWN_LOOKS for point in points):
        key.append(key_entry("other methods", ls="", **OTHER))
    if not all(point.competed for point in points):
        key.append(key_entry("hollow: could not win", marker="o", mfc="white", mec=GREY, ls=""))
    return key
