"""A study's report, in order: the answer, the signature, its performance, and the methods."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from raysel.report import comparison, performance, signature
from raysel.report.answer import added_value, answer, caveats, signature_heading
from raysel.report.blocks import Banner, Block, Figure, Hyperlink, References, Section, Text
from raysel.report.canvas import Picture, styled
from raysel.report.checklists import checklists
from raysel.report.cohort import cohort_section
from raysel.report.figures import Figures
from raysel.report.methods_text import MethodsText
from raysel.report.page import write_page
from raysel.report.presentation import presentation_of
from raysel.report.wording import metric_name
from raysel.study.result.stored import StoredResult


def write_report(result: StoredResult, folder: Path, back: Hyperlink | None = None) -> None:
    """`back` leads to the page of all its job's studies."""
    with styled():
        page, text = StudyPage(result), MethodsText(result)
        verdict = Banner(answer(result), result.has_signature)
        sections: dict[str, Iterable[Block]] = {
            "The answer": [verdict, *map(Text, caveats(result))],
            signature_heading(result): page.signature(),
            "Performance": page.performance(),
            "Clinical variables": page.clinical(),
            "Sites": page.sites(),
            "Comparison of methods": page.comparison(),
            "The cohort": cohort_section(result),
            "Methods, for a paper": [*map(Text, text.paragraphs), References(text.references)],
            "Checklists": [
                *checklists(result, text),
                Text(f"Data hash (SHA-256): {result.data_hash}"),
            ],
        }
        made = [Section(title, list(blocks)) for title, blocks in sections.items()]
        write_page(result.name, made, folder, back)
        graph = page.pictures["decision_graph"]
        graph.savefig(folder / "decision_graph.png", dpi=130, pil_kwargs={"compress_level": 2})


class StudyPage:
    def __init__(self, result: StoredResult) -> None:
        self.result, self.metric = result, metric_name(result)
        self.figures = Figures(result)
        self.pictures: dict[str, Picture] = {}

    def figure(self, name: str, title: str, note: str) -> Iterator[Figure]:
        """Nothing, if the result has no such figure."""
        if name in self.figures.available:
            self.pictures[name] = self.figures.draw(name)
            yield Figure(name, title, note, self.pictures[name])

    def signature(self) -> Iterator[Block]:
        result = self.result
        if not result.model:
            return
        if not result.has_signature:
            yield Text("These features are no reliable signature, so no formula is given.")
        yield signature.features_table(result)
        yield from self.figure(
            "signature",
            "How often each feature was chosen, and its values",
            "Boxes show the quartiles and the median, and whiskers the 5th and 95th percentiles. "
            "An arrow marks a whisker that was cut. Values are as they were read.",
        )
        if result.has_signature:
            yield from signature.model_blocks(result)
            yield from self._model_figures()
        yield from self.figure(
            "sizes",
            "Performance against the number of features",
            "The ring need not be on the highest point. A further feature must add enough, and a "
            "very short signature, which often looks good by luck, must be clearly better.",
        )
        yield from self.figure(
            "search_path",
            "The path of the search on all rows",
            "Its inner scores guided it, and do not estimate performance.",
        )
        if result.regions:
            title = "How often each region-gene pair was chosen"
            yield from self.figure("region_gene_map", title, "")
            yield from signature.region_and_gene_tables(result)

    def _model_figures(self) -> Iterator[Figure]:
        corrected = self.result.adjusted_for or self.result.configuration.get("harmonize")
        yield from self.figure(
            "nomogram",
            "Nomogram",
            "Read each variable's points on the top ruler, add them, and read the prediction below "
            "the total."
            + (" Features must first be corrected as the formula says." if corrected else "")
            + (" Take the scale of the patient's site." if self.result.sites else ""),
        )
        yield from self.figure(
            "tree",
            "The decision tree",
            "Percentages are shares of the training rows in a leaf, with both classes weighed "
            "equally.",
        )

    def performance(self) -> Iterator[Block]:
        result = self.result
        if not result.model:
            return
        yield from performance.performance_tables(result, self.figures.predicted)
        for name, title, note, _ in self.figures.held_out.values():
            yield from self.figure(name, title, note)
        if result.has_signature:
            yield from presentation_of(result).assumption_checks()

    def clinical(self) -> Iterator[Block]:
        if self.result.clinical_only:
            yield from map(Text, added_value(self.result))
            yield performance.clinical_table(self.result)

    def sites(self) -> Iterator[Block]:
        if self.result.sites:
            yield from self.figure(
                "sites",
                "Leaving one site out",
                f"{self.result.best} chose its features and was fitted without each site in turn. "
                "Brackets give a site's rows, and lines 95% intervals. The figure for all sites "
                "weighs them as the answer does, and its interval follows their number and spread.",
            )
            yield from performance.site_blocks(self.result)

    def comparison(self) -> Iterator[Block]:
        result = self.result
        yield from self.figure(
            "decision_graph",
            "The decision graph",
            "A point is a method at its chosen size. The paper's pick has the largest "
            f"{self.metric} "
            "x stability (Gu et al. 2022). No method beats one on the Pareto front in both.",
        )
        yield comparison.methods_table(result)
        if result.comparisons:
            yield comparison.tests_table(result)
        if "frequency_map" in self.figures.available:
            yield from self.figure("frequency_map", "Who chose what", "Twins are shown once.")
            yield comparison.details_table(result)
