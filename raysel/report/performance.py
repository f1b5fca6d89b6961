"""The report's tables of how well the winner predicts."""

import math
from collections.abc import Iterator

from raysel.metrics.interval import UNDEFINED
from raysel.report.blocks import Block, PageTable, Text, table_of
from raysel.report.presentation import presentation_of
from raysel.report.wording import (
    capitalised,
    form_for,
    interval,
    listed,
    metric_name,
    number,
)
from raysel.study.result.stored import StoredResult
from raysel.validation.predicted import Predicted
from raysel.validation.predicting import winners_row

ESTIMATE = "Estimate (95% interval)"


def performance_tables(result: StoredResult, predicted: Predicted) -> Iterator[Block]:
    metric, row = metric_name(result), winners_row(result, predicted)
    within = " within sites" if result.pooled else ""
    rows = [(capitalised(metric) + within, interval(result.performance))]
    if result.pooled:
        rows.append((f"{capitalised(metric)}, across sites too", interval(result.pooled)))
    presentation = presentation_of(result)
    rows += presentation.performance_rows(predicted, row)
    note = (
        f"The {metric} is the answer's. The other figures are from the trials' test patients"
        f"{presentation.performance_note}. They are not corrected for the choice of method."
    )
    if result.pooled:
        note = f"{note} {presentation.across_sites_note}".strip()
    yield PageTable("performance", "Performance on held-out patients", ("<", ESTIMATE), rows, note)
    yield from presentation.performance_blocks(predicted)


def clinical_table(result: StoredResult) -> PageTable:
    models = {
        "Clinical variables only": result.clinical_only,
        "Features only": result.features_only,
        "Both": result.performance,
    }
    rows = [(name, interval(estimate or UNDEFINED)) for name, estimate in models.items()]
    rows.append(("Added by the features", interval(result.added_value or UNDEFINED, "+z.3f")))
    note = (
        f"The clinical variables are {listed(result.clinical)}. All models met the same trials. "
        "For features only, the method chose afresh. The added value is paired by trial, and "
        "allows for the choice of features and of method."
    )
    header = ("<Model", f"{capitalised(metric_name(result))} (95% interval)")
    return PageTable("added_value", "What the features add", header, rows, note, marked=[3])


def site_blocks(result: StoredResult) -> Iterator[Block]:
    sites = result.sites
    cases = presentation_of(result).site_cases
    columns = {
        "<Site": [site.site for site in sites],
        "Rows": [f"{site.n_samples:,}" for site in sites],
        **({cases: [f"{site.n_positive:,}" for site in sites]} if cases else {}),
        f"{capitalised(metric_name(result))} (95% interval)": [
            interval(s.performance) for s in sites
        ],
    }
    note = "A site whose patients do not differ in outcome has no figure."
    if errors := [site.error for site in sites if not math.isnan(site.error)]:
        form = form_for(sum(errors) / len(errors))
        columns["Mean absolute error"] = [number(site.error, form) for site in sites]
        columns["Offset"] = [number(site.offset, f"+{form}") for site in sites]
        note += (
            " The error and the offset, which is predicted less observed, are in the outcome's own "
            "units. R² overlooks the offset, and is low wherever a site's patients hardly differ."
        )
    yield table_of("sites", "Each site, left out in turn", columns, note)
    marks = result.site_marks
    if marks and not math.isnan(marks.before):
        after = "They were not harmonised; --harmonize combat does that."
        if not math.isnan(marks.after):
            after = f"After ComBat it is {marks.after:.3f}."
        if marks.after > marks.before:
            after += (
                " It can rise when the sites' patients differ, as in tumour size. ComBat takes "
                "that for the scanner and moves each feature alone, so their combinations mark the "
                "site. Giving such variables with --clinical or --adjust lessens that."
            )
        yield Text(
            "How well the features give the site away: a model of all of them tells the sites "
            "apart "
            f"with a held-out macro AUC of {marks.before:.3f}, where 0.5 is not at all. {after}"
        )
