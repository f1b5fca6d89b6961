"""What all figures share: their colours, their text, and margins that fit their labels."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

# Okabe and Ito's colours, which stay apart under colour blindness.
BLUE, ORANGE, GREEN, PINK, RED, GREY = "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#777"
SKY, PALE = "#56B4E9", "#cfe3f1"
PALETTE = (BLUE, ORANGE, GREEN, PINK, RED, SKY, "black", GREY)
RING: dict[str, Any] = {"marker": "o", "ms": 16, "mfc": "none", "mec": RED, "mew": 1.8, "ls": ""}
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
    "axes.formatter.useoffset": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "raysel",
}
CHARACTER = 0.072  # inches, on the generous side
GAP = 4 / 72  # inches, between axes and the names of their rows or columns


class Picture(Figure):
    """Shows itself in a notebook, without pyplot."""

    def _repr_png_(self) -> bytes:
        self.savefig(buffer := BytesIO(), format="png")
        return buffer.getvalue()

    def panel(self, left: float, bottom: float, width: float, height: float) -> Axes:
        """Axes placed in inches. Measuring text for an automatic layout would triple the time."""
        across, up = self.get_size_inches()
        axes = self.add_axes((left / across, bottom / up, width / across, height / up))
        axes.set_title("", y=1.01)  # or Matplotlib measures every tick to place it
        return axes


@contextmanager
def styled() -> Iterator[None]:
    with rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a browser has its own fonts
        yield


def key_entry(label: str, **look: Any) -> Line2D:
    # Matplotlib leaves a label out of a legend if it starts with an underscore.
    return Line2D([], [], label=f" {label}" if label.startswith("_") else label, **look)


def title(axes: Axes, text: str) -> None:
    axes.set_title(text, loc="left", y=1.01)


def label_axes(axes: Axes, across: str, up: str = "", left: float = 0.5) -> None:
    """At fixed places, in inches from the axes, which saves measuring every tick."""
    width, height = np.array(axes.bbox.size) / axes.figure.dpi
    axes.set(xlabel=across, ylabel=up)
    axes.xaxis.set_label_coords(0.5, -0.28 / height)
    axes.yaxis.set_label_coords(-left / width, 0.5)


def room_for(labels: Iterable[str]) -> float:
    return 0.25 + CHARACTER * max(map(len, labels), default=0)


def label_rows(axes: Axes, labels: list[str]) -> None:
    """Rows 0, 1, ... from the top, named on the left. Plain text is cheaper than ticks."""
    axes.set(ylim=(len(labels) - 0.5, -0.5), yticks=[])
    beside = axes.get_yaxis_transform() + ScaledTranslation(-GAP, 0, axes.figure.dpi_scale_trans)
    for row, label in enumerate(labels):
        axes.text(0, row, label, transform=beside, ha="right", va="center")


def label_columns(axes: Axes, labels: list[str]) -> None:
    axes.set(xlim=(-0.5, len(labels) - 0.5), xticks=[])
    below = axes.get_xaxis_transform() + ScaledTranslation(0, -GAP, axes.figure.dpi_scale_trans)
    for column, label in enumerate(labels):
        axes.text(column, 0, label, transform=below, ha="center", va="top", rotation=90)
