"""A frozen decision tree, with its thresholds in the features' own units."""

from raysel.models.equations import term_variables, variables
from raysel.models.predictors import Trees
from raysel.report.canvas import GREY, Picture, room_for
from raysel.report.wording import short
from raysel.study.result.stored import StoredResult

DEPTH = 5


def single_tree(result: StoredResult) -> Trees | None:
    predictor = result.model and result.model.predictor
    return predictor if isinstance(predictor, Trees) and len(predictor.roots) == 1 else None


def tree(result: StoredResult) -> Picture:
    """Drawn as an outline, since names too long for a box fit on a line."""
    model, nodes = result.model, single_tree(result)
    assert model and nodes
    lines: list[tuple[int, int, str, str]] = []  # depth, the parent's line, text, colour

    def add(node: int, depth: int, parent: int, branch: str) -> None:
        share, feature, line = nodes.positive_share[node], nodes.feature[node], len(lines)
        leaf, positive = nodes.left[node] == node, int(share > 0.5)
        if leaf or depth == DEPTH:
            text = f"{short(model.classes[positive], 30)} ({max(share, 1 - share):.0%})"
            colour = "#f7dca3" if positive else "#b5d5ea"
            lines.append((depth, parent, branch + text + ", splits further" * (not leaf), colour))
            return
        variable = [*variables(model), *term_variables(model)][feature]
        cut = nodes.threshold[node] * variable.unit + variable.centre
        lines.append((depth, parent, f"{branch}{short(variable.name)} ≤ {cut:.5g}?", "white"))
        add(nodes.left[node], depth + 1, line, "yes: ")
        add(nodes.right[node], depth + 1, line, "no: ")

    add(0, 0, 0, "")
    width, height = (
        max(0.4 * d + room_for([text]) for d, _, text, _ in lines) + 0.2,
        0.32 * len(lines),
    )
    picture = Picture((width, height + 0.1))
    axes = picture.panel(0, 0.05, width, height)
    axes.set(xlim=(-0.15, width - 0.15), ylim=(len(lines) - 0.5, -0.5))
    axes.set_axis_off()
    for line, (depth, parent, text, colour) in enumerate(lines):
        x = 0.4 * depth
        if depth:
            axes.plot([x - 0.3, x - 0.3, x], [parent, line, line], color=GREY, linewidth=1)
        axes.text(x, line, text, va="center", bbox={"boxstyle": "round", "fc": colour, "ec": GREY})
    return picture
