"""What the report asks of a kind of outcome. The defaults suit a number that is predicted as such.

The terminal and MLflow use these words too, so Matplotlib is imported only to draw.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from raysel.arrays import Floats
from raysel.metrics.interval import Interval
from raysel.models.frozen import Model
from raysel.outcome_kinds import class_of
from raysel.report.blocks import Block
from raysel.report.wording import counted, interval, metric_name, number
from raysel.study.result.stored import StoredResult
from raysel.validation.external import External
from raysel.validation.predicted import Predicted
from raysel.validation.predicting import held_out, winners_row

if TYPE_CHECKING:
    from raysel.report.canvas import Picture

Cite = Callable[[str], str]  # from a source's key to its mark in the text


class HeldOutFigure(NamedTuple):
    name: str
    title: str
    note: str
    draw: Callable[[Predicted], Picture]


class Curves(NamedTuple):
    """What the first figure of a study or a cohort shows."""

    predicted: Predicted
    clinical: Predicted | None  # by the clinical variables alone
    performance: Interval
    details: Mapping[str, Any]  # the outcome's further metrics


class Scale(NamedTuple):
    """A nomogram's ruler of predictions."""

    name: str
    scores: Floats  # the formula's value at each label
    labels: list[str]


class Presentation:
    linear_model: ClassVar[str] = "ridge regression"
    regression: ClassVar[str] = "linear"  # that of the table of effects
    effects_are_ratios: ClassVar[bool] = False
    counted_for_effects: ClassVar[str] = "patients"
    stratified_by: ClassVar[str] = ""
    method_titles: ClassVar[Mapping[str, str]] = {}  # where a method takes another form
    site_cases: ClassVar[str] = ""  # the heading of each site's count of cases
    performance_note: ClassVar[str] = ""  # completes "... from the trials' test patients"
    across_sites_note: ClassVar[str] = ""
    imbalance: ClassVar[str] = ""
    curves_title: ClassVar[str] = "Predicted against observed"
    predictions: ClassVar[str] = "values"  # completes "The predicted ..."
    calibration_note: ClassVar[str] = ""
    external_methods: ClassVar[str] = ""
    reversal_hint: ClassVar[str] = ""

    def __init__(self, result: StoredResult) -> None:
        self.result = result

    @property
    def model(self) -> Model:
        assert self.result.model
        return self.result.model

    # Sentences.

    def task(self, ending: str = "") -> str:
        """What a model does. `ending` is its verb's, as the s of "predicts"."""
        return f"predict{ending} {self.result.target}"

    def outcome_in_words(self) -> str:
        return self.result.target

    def outcome_columns(self) -> str:
        return f"The column {self.result.target}."

    def sample_size(self) -> str:
        return f"There were {counted(self.result.events, 'patient')}"

    def group_name(self, group: str) -> str:
        """Of a column of the cohort's table, or of a box of a feature's values."""
        return group

    def measures_methods(self, cite: Cite) -> Iterable[str]:
        return [f"Performance was measured by the {metric_name(self.result)}."]

    def link_methods(self) -> str:
        return ""

    def checks_methods(self, cite: Cite) -> Iterable[str]:
        return ()

    # The model.

    def effects_title(self) -> str:
        return f"Change in {self.result.target}"

    def model_output(self) -> str:
        return f"The model predicts {self.result.target} in its own units."

    def model_blocks(self) -> Iterable[Block]:
        return ()

    def prediction_scales(self, site: int, round_values: Floats) -> Iterable[Scale]:
        """`round_values` span what the formula can give."""
        labels = [f"{value:z.6g}" for value in round_values]
        return [Scale(f"Predicted {self.result.target}", round_values, labels)]

    # Held-out performance.

    def detail_label(self, name: str) -> str:
        return self.result.outcome_type.detail_names[name]

    def detail_format(self, name: str, typical: float) -> str:
        return "z.3f"

    def performance_rows(
        self, predicted: Predicted, row: Mapping[str, Any]
    ) -> Iterable[tuple[str, str]]:
        """`row` is the winner's of the summary."""
        return [
            (self.detail_label(name), number(row[name], self.detail_format(name, row[name])))
            for name in self.result.outcome_type.detail_names
        ]

    def performance_blocks(self, predicted: Predicted) -> Iterable[Block]:
        return ()

    def held_out_figures(self) -> list[HeldOutFigure]:
        note = " ".join(self.held_out_curves_note())
        return [HeldOutFigure("curves", self.curves_title, note, self._held_out_curves)]

    def held_out_curves_note(self) -> Iterable[str]:
        yield "Each point is a row, as predicted by the first trial that held it out."
        yield "The figures are the table's."

    def assumption_checks(self) -> Iterable[Block]:
        return ()

    def draw_curves(self, curves: Curves) -> Picture:
        from raysel.report.curves import predicted_against_observed

        lines = [f"{metric_name(self.result)} {interval(curves.performance)}"]
        for name in self.result.outcome_type.detail_names:
            if (value := curves.details.get(name)) is not None:
                shown = number(value, self.detail_format(name, value))
                lines.append(f"{self.detail_label(name)} {shown}")
        return predicted_against_observed(curves.predicted, self.result.target, "\n".join(lines))

    def _held_out_curves(self, predicted: Predicted) -> Picture:
        result = self.result
        clinical = held_out(result, result.clinical_method) if result.clinical_method else None
        details = winners_row(result, predicted)
        return self.draw_curves(Curves(predicted, clinical, result.performance, details))

    # An external cohort.

    def cohort_cases(self, cohort: External) -> str:
        """Follows its number of patients."""
        return ""

    def worse_than_chance(self) -> str:
        return (
            "That is worse than chance, as if the outcome were coded the other way round. "
            f"Check it{self.reversal_hint}."
        )

    def cohort_warnings(self, cohort: External) -> Iterable[str]:
        return ()

    def cohort_curves_note(self, cohort: External) -> str:
        return ""

    def cohort_blocks(self, cohort: External, place: int) -> Iterable[Block]:
        """`place` tells its files from the other cohorts'."""
        return ()


def presentation_of(result: StoredResult) -> Presentation:
    presentation: Presentation = class_of(result.outcome, "presentation")(result)
    return presentation
