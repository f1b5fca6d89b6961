"""Which figures a result has, drawn in one style."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from matplotlib import rc_context

from raysel.errors import InputError
from raysel.report.canvas import STYLE, Picture
from raysel.report.curves import curves
from raysel.report.decision_graph import decision_graph
from raysel.report.features import frequency_map, region_gene_map, search_path, signature
from raysel.report.forests import sites
from raysel.report.nomogram import has_nomogram, nomogram
from raysel.report.risk_groups import kaplan_meier
from raysel.report.sizes import sizes
from raysel.report.tree import single_tree, tree
from raysel.study.result import StoredResult


def available(result: StoredResult) -> dict[str, Callable[[StoredResult], Picture]]:
    needs: dict[Callable[[StoredResult], Picture], object] = {
        decision_graph: True,
        signature: result.signature,
        frequency_map: len(result.frequencies),
        sizes: result.sizes[1:],
        curves: result.model,
        kaplan_meier: result.model and result.outcome == "survival",
        nomogram: has_nomogram(result),
        sites: result.sites,
        search_path: result.path,
        tree: single_tree(result),
        region_gene_map: result.regions,
    }
    return {figure.__name__: figure for figure, present in needs.items() if present}


def draw(result: StoredResult, name: str) -> Picture:
    if name not in (figures := available(result)):
        raise InputError(f"This result has no figure {name!r}. It has: {', '.join(figures)}.")
    with styled():
        return figures[name](result)


@contextmanager
def styled() -> Iterator[None]:
    with rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a browser has its own fonts
        yield
