"""The confusion matrix, and each class's ROC curve."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np

from raysel.metrics.validation import roc_within
from raysel.outcomes.baselines import log_shares
from raysel.outcomes.multiclass.validation import class_figures, confusion
from raysel.report.canvas import (
    PALETTE,
    Picture,
    key_entry,
    label_columns,
    label_rows,
    room_for,
    title,
)
from raysel.report.curves import roc_frame
from raysel.report.wording import short
from raysel.validation.predicted import Predicted


def confusion_and_rocs(predicted: Predicted, classes: Sequence[str]) -> Picture:
    names = [short(name, 20) for name in classes]
    margin, side = room_for(names) + 0.25, max(2.55, 0.4 * len(names))
    bottom = max(margin, 0.55)
    picture = Picture((2 * margin + 2 * side + 2.2, bottom + side + 0.35))
    matrix = picture.panel(margin, bottom, side, side)
    counts = confusion(predicted)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    matrix.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
    for (row, column), share in np.ndenumerate(shares):
        text = f"{share:.0%}" if predicted.trials.any() else f"{counts[row, column]:,}"
        colour = "white" if share > 0.55 else "black"
        matrix.text(column, row, text, ha="center", va="center", color=colour)
    label_rows(matrix, names)
    label_columns(matrix, names)
    title(matrix, "Confusion matrix")
    matrix.text(0.5, (0.08 - bottom) / side, "Called", transform=matrix.transAxes, ha="center")
    beside = (0.08 - margin) / side
    matrix.text(beside, 0.5, "True", transform=matrix.transAxes, rotation=90, va="center")

    axes = picture.panel(margin + side + 0.9, bottom, side, side)
    roc_frame(axes)
    title(axes, "ROC of each class against the rest")
    logs, key = log_shares(predicted.decisions), []
    figures = zip(class_figures(predicted, classes).values(), cycle(PALETTE))
    for place, (figures_of_class, colour) in enumerate(figures):
        if not np.isnan(figures_of_class.auc.value):
            member, style = (
                1 * (predicted.outcome.y == place),
                "-" if place < len(PALETTE) else "--",
            )
            rates = roc_within(logs[:, place], member, np.ones(len(member)), predicted.strata)
            axes.plot(*rates, color=colour, linestyle=style, clip_on=False)
            key.append(
                key_entry(
                    f"{names[place]}: {figures_of_class.auc.value:.3f}", color=colour, ls=style
                )
            )
    axes.legend(handles=key, loc="upper left", bbox_to_anchor=(1.01, 1), title="AUC")
    return picture
