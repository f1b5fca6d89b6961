"""Which figures a result has, drawn in one style."""

from collections.abc import Callable
from functools import cached_property

from raysel.errors import InputError
from raysel.report.canvas import Picture, styled
from raysel.report.curves import curves
from raysel.report.decision_graph import decision_graph
from raysel.report.features import frequency_map, region_gene_map, search_path, signature
from raysel.report.forests import sites
from raysel.report.nomogram import has_nomogram, nomogram
from raysel.report.risk_groups import kaplan_meier
from raysel.report.sizes import sizes
from raysel.report.tree import single_tree, tree
from raysel.study.result.stored import StoredResult
from raysel.validation.predicted import Predicted, held_out


class Figures:
    def __init__(self, result: StoredResult) -> None:
        self.result = result
        needs: dict[Callable[..., Picture], object] = {
            decision_graph: True,
            signature: result.signature,
            frequency_map: len(result.frequencies),
            sizes: result.sizes[1:],
            curves: result.model,
            kaplan_meier: result.model and result.outcome == "survival",
            nomogram: has_nomogram(result),
            sites: result.sites,
            search_path: result.path,
            tree: result.has_signature and single_tree(result),
            region_gene_map: result.regions,
        }
        self.available = {figure.__name__: figure for figure, present in needs.items() if present}

    @cached_property
    def predicted(self) -> Predicted:
        """The winner's held-out predictions, which are slow to calibrate in a large cohort."""
        return held_out(self.result)

    def draw(self, name: str) -> Picture:
        figure = self.available[name]
        if figure in (curves, kaplan_meier):
            return figure(self.result, self.predicted)
        return figure(self.result)


def draw(result: StoredResult, name: str) -> Picture:
    figures = Figures(result)
    if name not in figures.available:
        names = ", ".join(figures.available)
        raise InputError(f"This result has no figure {name!r}. It has: {names}.")
    with styled():
        return figures.draw(name)
