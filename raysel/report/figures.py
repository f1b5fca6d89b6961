"""Which figures a result has, drawn in one style."""

from collections.abc import Callable
from functools import cached_property

from raysel.errors import InputError
from raysel.report.canvas import Picture, styled
from raysel.report.decision_graph import decision_graph
from raysel.report.features import frequency_map, region_gene_map, search_path, signature
from raysel.report.forests import sites
from raysel.report.nomogram import has_nomogram, nomogram
from raysel.report.presentation import presentation_of
from raysel.report.sizes import sizes
from raysel.report.tree import single_tree, tree
from raysel.study.result.stored import StoredResult
from raysel.validation.predicted import Predicted
from raysel.validation.predicting import held_out


class Figures:
    def __init__(self, result: StoredResult) -> None:
        self.result = result
        needs: dict[Callable[[StoredResult], Picture], object] = {
            decision_graph: True,
            signature: result.signature,
            frequency_map: len(result.frequencies),
            sizes: result.sizes[1:],
            nomogram: has_nomogram(result),
            sites: result.sites,
            search_path: result.path,
            tree: result.has_signature and single_tree(result),
            region_gene_map: result.regions,
        }
        self._of_result = {figure.__name__: figure for figure, has in needs.items() if has}
        of_kind = presentation_of(result).held_out_figures() if result.model else []
        self.held_out = {figure.name: figure for figure in of_kind}
        self.available = [*self._of_result, *self.held_out]

    @cached_property
    def predicted(self) -> Predicted:
        """The winner's held-out predictions, which are slow to calibrate in a large cohort."""
        return held_out(self.result)

    def draw(self, name: str) -> Picture:
        if name in self.held_out:
            return self.held_out[name].draw(self.predicted)
        return self._of_result[name](self.result)


def draw(result: StoredResult, name: str) -> Picture:
    figures = Figures(result)
    if name not in figures.available:
        names = ", ".join(figures.available)
        raise InputError(f"This result has no figure {name!r}. It has: {names}.")
    with styled():
        return figures.draw(name)
