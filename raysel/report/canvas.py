"""What all figures share: their colours, their text, and margins that fit their labels."""

import re
from collections.abc import Iterable
from io import BytesIO
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart under colour blindness.
BLUE, ORANGE, GREEN, PINK, RED, GREY = "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#777"
PALETTE = (BLUE, ORANGE, GREEN, PINK, RED, GREY)
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "text.parse_math": False,  # a $ in a name is a $
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "raysel",
}
CHARACTER = 0.072  # inches, on the generous side


class Picture(Figure):
    """Shows itself in a notebook, without pyplot."""

    def _repr_png_(self) -> bytes:
        self.savefig(buffer := BytesIO(), format="png")
        return buffer.getvalue()

    def panel(self, left: float, bottom: float, width: float, height: float) -> Axes:
        """Axes placed in inches. Measuring text for an automatic layout would triple the time."""
        across, up = self.get_size_inches()
        return self.add_axes((left / across, bottom / up, width / across, height / up))


def short(name: str, most: int = 60) -> str:
    """The name on one line, cut in the middle: radiomics names differ at both ends."""
    name = re.sub(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]", " ", name)
    return name if len(name) <= most else f"{name[: most // 2 - 1]}…{name[-(most // 2) :]}"


def room_for(labels: Iterable[str]) -> float:
    return 0.25 + CHARACTER * max(map(len, labels), default=0)


def label_rows(axes: Axes, labels: list[str]) -> None:
    """Rows 0, 1, ... from the top, named on the left. Plain text is cheaper than ticks."""
    axes.set(ylim=(len(labels) - 0.5, -0.5), yticks=[])
    for row, label in enumerate(labels):
        _at_edge(axes, label, (0, row), ("axes fraction", "data"), (-4, 0), ha="right", va="center")


def label_columns(axes: Axes, labels: list[str]) -> None:
    axes.set(xlim=(-0.5, len(labels) - 0.5), xticks=[])
    for column, label in enumerate(labels):
        place = (column, 0), ("data", "axes fraction"), (0, -4)
        _at_edge(axes, label, *place, ha="center", va="top", rotation=90)


def _at_edge(axes: Axes, label: str, xy: Any, system: Any, offset: Any, **style: Any) -> None:
    axes.annotate(label, xy, offset, system, "offset points", annotation_clip=False, **style)
