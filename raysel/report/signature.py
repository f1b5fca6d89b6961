"""The report's account of the chosen features and their model."""

import math
from collections.abc import Iterator

import numpy as np

from raysel.metrics.interval import Interval, exponential
from raysel.metrics.stability import NEAR_COPY
from raysel.models.equations import equations
from raysel.models.formula import readable_formula, rounded
from raysel.report.blocks import Block, Formula, PageTable, Text, table_of
from raysel.report.presentation import presentation_of
from raysel.report.wording import form_for, interval, listed, p_value, those_that_hold
from raysel.study.closing.effects import EVENTS_A_VARIABLE
from raysel.study.result.entries import Effect, SignatureFeature
from raysel.study.result.stored import StoredResult

MOST_COPIES, MOST_MEMBERS = 2, 15


def role(result: StoredResult, feature: SignatureFeature) -> str:
    if not result.has_signature or result.format < 2:
        return ""
    return "confirmed" if feature.name in result.confirmed else "not confirmed"


def features_table(result: StoredResult) -> PageTable:
    features = result.signature
    columns = {
        "<Feature": [feature.name for feature in features],
        "<Evidence": [role(result, feature) for feature in features],
        "Corrected p": [p_value(feature.adjusted_p) for feature in features],
        "Chosen": [f"{feature.frequency:.0%}" for feature in features],
        "With copies": [f"{feature.joint_frequency:.0%}" for feature in features],
        "ICC": ["" if feature.icc is None else f"{feature.icc:.2f}" for feature in features],
        "<Near-copies": [_copies(feature.near_copies) for feature in features],
    }
    note = (
        f"p is corrected for all {result.n_features:,} features. Chosen is the share of trials "
        "that "
        f"took the feature. Near-copies have an absolute Spearman correlation of {NEAR_COPY:g} or "
        "more with it, and can stand in for it; result.json lists them all."
    )
    if result.has_signature:
        note = (
            "A confirmed feature is related to the outcome beyond the luck of being the best of "
            f"many. One that is not confirmed should not be reported as a marker. {note}"
        )
    if len(features) < len(result.features):
        note = f"The first {len(features)} of {len(result.features):,} features. {note}"
    return table_of("signature", "The features, best first", columns, note)


def effects_table(result: StoredResult) -> PageTable:
    assert result.model
    effects, presentation = result.effects, presentation_of(result)
    found, ratios = equations(result.model), presentation.effects_are_ratios
    steps = np.array([effect.step for effect in effects])
    is_additive = len(found) == 1 and not found[0].products
    weights = found[0].weights * steps if is_additive else np.full(len(effects), np.nan)
    largest = np.fmax.reduce([abs(effect.alone.value) for effect in effects])
    form = ".2f" if ratios else form_for(largest)

    def shown(estimate: Interval) -> str:
        return interval(exponential(estimate) if ratios else estimate, form)

    columns = {
        "<Variable": [effect.name for effect in effects],
        "For a rise of": [_rise(result, effect) for effect in effects],
        "Alone (95% interval)": [shown(effect.alone) for effect in effects],
        "With the others (95% interval)": [shown(effect.joint) for effect in effects],
        "In the formula": [
            "a curve" if effect.curved else shown(Interval(weight, math.nan, math.nan))
            for effect, weight in zip(effects, weights, strict=True)
        ],
        "Proportional hazards p": [p_value(effect.proportional_hazards_p) for effect in effects],
    }
    title = presentation.effects_title()
    note = " ".join(_effects_note(result, is_additive))
    return table_of("effects", f"{title}, for one standard deviation", columns, note)


def _rise(result: StoredResult, effect: Effect) -> str:
    assert result.model and result.cohort
    if effect.name in result.model.encoding.indicators:
        return "no to yes"
    if codes := result.cohort.codes[effect.name]:
        return f"{codes[0]} to {codes[1]}"
    return f"{rounded(effect.step, effect.step):.12g}"


def _effects_note(result: StoredResult, is_additive: bool) -> Iterator[str]:
    presentation = presentation_of(result)
    allowed = those_that_hold(
        {
            "the site": result.sites,
            "the clinical variables": result.clinical,
            "a patient's several rows": result.n_samples > result.n_patients,
        }
    )
    yield f"Each interval is from a plain {presentation.regression} regression on all patients."
    if allowed:
        yield f"It allows for {listed(allowed)}."
    yield (
        "It does not allow for the feature's having been chosen on these same patients, so the "
        "estimates are too strong, and an interval can show an effect that is not confirmed."
    )
    if len(result.features) > 1 and all(
        math.isnan(effect.joint.value) for effect in result.effects
    ):
        yield (
            "No joint regression is given, since that needs "
            f"{EVENTS_A_VARIABLE} {presentation.counted_for_effects} "
            "for each variable."
        )
    if any(math.isnan(effect.alone.value) for effect in result.effects):
        flat = ", or that does not vary within any site" if result.sites else ""
        yield f"A dash marks a variable whose estimate runs off to infinity{flat}."
    if result.complete_rows and result.complete_rows < result.n_samples and result.format > 2:
        yield "Rows that lack a clinical value form a group of their own in each regression."
    if any(effect.curved for effect in result.effects):
        yield "For a variable whose effect is a curve, the figure is only its average trend."
    if is_additive:
        yield "The formula's weights share the effect between the features, and are what predicts."


def model_blocks(result: StoredResult) -> Iterator[Block]:
    assert result.model
    if result.effects:
        yield effects_table(result)
    formula = (
        readable_formula(result.model) if len(result.signature) == len(result.features) else None
    )
    if formula is None:
        yield Text("This model is no short formula. model.json holds it, for raysel predict.")
    else:
        clipping = " clip(x, low, high) holds x within those bounds." if "clip(" in formula else ""
        yield Text(f"The formula takes each variable in its own units.{clipping}")
        yield Formula(formula)
    yield Text(model_output(result))
    yield from presentation_of(result).model_blocks()


def model_output(result: StoredResult) -> str:
    assert result.model
    sites = (
        " Each site of the study has its own baseline. A new site gets that of all the study's "
        "patients, so its predictions may all be too high or too low."
    )
    return presentation_of(result).model_output() + (
        sites if len(result.model.link.baselines) else ""
    )


def region_and_gene_tables(result: StoredResult) -> Iterator[PageTable]:
    note = (
        f"p is Mann-Whitney's, Holm-corrected for all {result.n_features:,} pairs. A pair is a "
        "constructed feature: time and SNP order have no physical link."
    )
    for kind, members in (("Region", result.regions), ("Gene", result.genes)):
        header = (f"<{kind}", "Trials", "Share of chosen pairs", "<Most chosen pair", "Smallest p")
        rows = [
            (
                member.name,
                f"{member.frequency:.0%}",
                f"{member.share:.0%}",
                member.best_pair,
                p_value(member.adjusted_p),
            )
            for member in members[:MOST_MEMBERS]
        ]
        yield PageTable(
            f"{kind.lower()}s", f"{kind}s, by how often they were chosen", header, rows, note
        )


def _copies(names: list[str]) -> str:
    more = f" and {len(names) - MOST_COPIES} more" if len(names) > MOST_COPIES else ""
    return ", ".join(names[:MOST_COPIES]) + more
