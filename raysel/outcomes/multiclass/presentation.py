"""Several classes in the report."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from raysel.outcomes.multiclass.validation import ClassFigures, MulticlassValidation, class_figures
from raysel.report.blocks import Block, PageTable
from raysel.report.presentation import Cite, Curves
from raysel.report.shared_presentations import ClassesPresentation
from raysel.report.wording import interval
from raysel.validation.external import External
from raysel.validation.predicted import Predicted

if TYPE_CHECKING:
    from raysel.report.canvas import Picture


class MulticlassPresentation(ClassesPresentation):
    linear_model = "shrunk linear discriminant analysis"
    curves_title = "Confusion matrix and ROC curves"
    external_methods = "Each class was scored against the rest."

    def task(self, ending: str = "") -> str:
        return f"tell{ending} the {len(self.result.classes)} classes of {self.result.target} apart"

    def measures_methods(self, cite: Cite) -> Iterable[str]:
        yield (
            "Discrimination was measured by the macro AUC, the mean of each class's area under the "
            "ROC curve against the rest."
        )

    def link_methods(self) -> str:
        return "Probabilities came from a softmax calibrated on the held-out scores."

    def model_output(self) -> str:
        return (
            "The model gives each class a probability, in proportion to exp(score). raysel predict "
            "calls the class as if all were equally common."
        )

    def performance_blocks(self, predicted: Predicted) -> Iterable[Block]:
        figures = class_figures(predicted, list(self.result.classes))
        yield _classes_table("classes", "Each class against the rest", figures)

    def held_out_curves_note(self) -> Iterable[str]:
        yield from super().held_out_curves_note()
        yield "Each row of the matrix sums to 100%."

    def draw_curves(self, curves: Curves) -> Picture:
        from raysel.outcomes.multiclass.figures import confusion_and_rocs

        return confusion_and_rocs(curves.predicted, list(self.result.classes))

    def cohort_blocks(self, cohort: External, place: int) -> Iterable[Block]:
        found = cohort.validation
        assert isinstance(found, MulticlassValidation)
        yield _classes_table(f"classes_{place}", f"Each class in {cohort.name}", found.classes)


def _classes_table(name: str, title: str, figures: Mapping[str, ClassFigures]) -> PageTable:
    header = ("<Class", "AUC", "Sensitivity", "Specificity", "Positive predictive value")
    rows = [
        (
            label,
            *map(
                interval, (of_class.auc, of_class.sensitivity, of_class.specificity, of_class.ppv)
            ),
        )
        for label, of_class in figures.items()
    ]
    return PageTable(name, title, header, rows, "With 95% intervals.")
