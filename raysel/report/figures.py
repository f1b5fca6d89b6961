"""Which figures a result has, drawn in one style."""

import warnings
from collections.abc import Callable
from pathlib import Path

from matplotlib import rc_context

from raysel.errors import InputError
from raysel.report.canvas import STYLE, Picture
from raysel.report.curves import curves
from raysel.report.decision_graph import decision_graph
from raysel.report.features import frequency_map, region_gene_map, search_path, signature
from raysel.report.sizes import sizes
from raysel.report.tree import single_tree, tree
from raysel.study.result import Result


def available(result: Result) -> dict[str, Callable[[Result], Picture]]:
    needs: dict[Callable[[Result], Picture], object] = {
        decision_graph: True,
        signature: result.signature,
        frequency_map: len(result.frequencies),
        sizes: result.sizes[1:],
        curves: result.best and result.outcome == "classes",
        search_path: result.path,
        tree: single_tree(result),
        region_gene_map: result.regions,
    }
    return {figure.__name__: figure for figure, present in needs.items() if present}


def draw(result: Result, name: str) -> Picture:
    if name not in (figures := available(result)):
        raise InputError(f"This result has no figure {name!r}. It has: {', '.join(figures)}.")
    with rc_context(STYLE):
        return figures[name](result)


def save_figures(result: Result, folder: Path) -> dict[str, bytes]:
    """Write figures/*.svg and decision_graph.png, and return each SVG by name."""
    (folder / "figures").mkdir()
    with rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a browser has its own fonts
        for name, figure in available(result).items():
            picture = figure(result)
            picture.savefig(folder / "figures" / f"{name}.svg", metadata={"Date": None})
            if figure is decision_graph:
                picture.savefig(folder / f"{name}.png", dpi=130, pil_kwargs={"compress_level": 2})
    return {path.stem: path.read_bytes() for path in (folder / "figures").iterdir()}
