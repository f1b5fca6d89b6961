"""The report's tables of how well the winner predicts."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

from raysel.metrics.interval import UNDEFINED, Interval
from raysel.metrics.validation import calls, point
from raysel.report.blocks import Block, PageTable, Text, table_of
from raysel.report.wording import (
    capitalised,
    form_for,
    interval,
    listed,
    metric_name,
    number,
    p_equals,
)
from raysel.study.result.stored import StoredResult
from raysel.validation.predicted import Predicted, winners_row
from raysel.validation.validator import ClassFigures, class_figures

ESTIMATE = "Estimate (95% interval)"
ACROSS_SITES = (
    "Sensitivity, specificity and predictive values count all sites together, so the sites' own "
    "levels move them."
)


def performance_tables(result: StoredResult, predicted: Predicted) -> Iterator[Block]:
    metric, row = metric_name(result), winners_row(result, predicted)
    within = " within sites" if result.pooled else ""
    rows = [(capitalised(metric) + within, interval(result.performance))]
    if result.pooled:
        rows.append((f"{capitalised(metric)}, across sites too", interval(result.pooled)))
    note = f"The {metric} is the answer's. The other figures are from the trials' test patients"
    if result.outcome == "classes":
        found = calls(predicted.shifted[:, 0] > 0, predicted.outcome.y == 1, predicted.groups)
        # The means over trials, as in the table of methods.
        means = {name: row.get(name, math.nan) for name in ("recall", "specificity", "precision")}
        rows += [
            ("Sensitivity", interval(_about(found.sensitivity, means["recall"]))),
            ("Specificity", interval(_about(found.specificity, means["specificity"]))),
            ("Positive predictive value", interval(_about(found.ppv, means["precision"]))),
            ("Negative predictive value", interval(found.npv)),
            ("Brier score", number(((predicted.expected - predicted.outcome.y) ** 2).mean())),
        ]
        note += ", at the threshold fixed in training, with Wilson's intervals for their number"
    else:
        for name, label in result.outcome_type.detail_names.items():
            when = f" at {result.horizon:g}" if name == "time_auc" else ""
            form = form_for(row[name]) if name == "mae" else "z.3f"
            rows.append((label + when, interval(point(row[name]), form)))
    note += ". They are not corrected for the choice of method."
    if result.pooled and result.classes:
        note += f" {ACROSS_SITES}"
    yield PageTable("performance", "Performance on held-out patients", ("<", ESTIMATE), rows, note)
    if result.outcome == "multiclass":
        figures = class_figures(predicted, list(result.classes))
        yield classes_table("classes", "Each class against the rest", figures)


def classes_table(name: str, title: str, figures: Mapping[str, ClassFigures]) -> PageTable:
    header = ("<Class", "AUC", "Sensitivity", "Specificity", "Positive predictive value")
    rows = [
        (label, *map(interval, (own.auc, own.sensitivity, own.specificity, own.ppv)))
        for label, own in figures.items()
    ]
    return PageTable(name, title, header, rows, "With 95% intervals.")


def proportional_hazards(result: StoredResult) -> Iterator[Text]:
    if math.isnan(p := result.proportional_hazards_p):
        return
    verdict = (
        "changes with time, so its hazard ratio is an average over the follow-up, and predicted "
        "survival is less sure"
        if p < 0.05
        else "does not clearly change with time"
    )
    drifting = [own.name for own in result.effects if own.proportional_hazards_p < 0.05]
    single = (
        f" Of its {len(result.effects)} variables, p is under 0.05 for {listed(drifting)}; chance "
        "alone does that to one in twenty."
    )
    yield Text(
        f"Proportional hazards: the effect of the model's risk score {verdict} (test of the "
        f"Schoenfeld residuals, {p_equals(p)}).{single if drifting else ''}"
    )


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
    cases = {"classes": "Positive", "survival": "Events"}.get(result.outcome)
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


def _about(estimate: Interval, value: float) -> Interval:
    inside = estimate.low <= value <= estimate.high
    return replace(estimate, value=value) if inside else estimate
