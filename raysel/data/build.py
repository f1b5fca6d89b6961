"""Step 3, build: from a schema to the Dataset that it describes. Nothing is decided here."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from raysel.data.dataset import Covariates, Dataset
from raysel.data.encoding import PLAIN_NUMBERS
from raysel.data.findings import Code
from raysel.data.io.table import clean_names
from raysel.data.matrix import MatrixColumn, matrix, terms
from raysel.data.schema.schema import MEASURED, OutcomeColumns, Schema, reasons_of


def build(schema: Schema) -> Dataset:
    features = terms(schema.features)
    clinical = terms(schema.clinical, with_reference=True)
    adjust = terms(schema.adjust, with_reference=True)
    names = [term.name for term in features]
    if len(set(names)) < len(names):
        names = clean_names(names)
    named = [*zip(names, features, strict=True), *((term.name, term) for term in clinical + adjust)]
    indicators = {
        name: (term.column.name, term.level) for name, term in named if term.level is not None
    }
    outcome = schema.outcome or OutcomeColumns(
        "classes", "y", schema.rows, np.zeros_like(schema.rows)
    )
    measured = [column for column in schema.columns if column.role in MEASURED]
    codings = {c.name: c.coding for c in (*measured, *schema.clinical, *schema.adjust)}
    codings |= outcome.encoding.codings
    codings = {name: coding for name, coding in codings.items() if coding != PLAIN_NUMBERS}
    widened = [finding.evidence for finding in schema.findings if finding.code is Code.WIDENED]
    long = (widened[0]["name"], widened[0]["value"]) if len(widened) == 1 else ()
    return Dataset(
        X=matrix(features, schema.rows),
        y=outcome.y,
        groups=schema.groups,
        features=tuple(names),
        classes=outcome.classes,
        target=outcome.name,
        kind=outcome.kind,
        event=outcome.event,
        encoding=replace(outcome.encoding, codings=codings, indicators=indicators, long=long),
        sites=schema.sites,
        site_column=schema.site_column,
        suspected_sites=schema.suspected_sites,
        clinical=_covariates(clinical, schema),
        adjust=_covariates(adjust, schema),
        reasons=reasons_of(schema.columns[: schema.columns_read]),
        findings=schema.findings,
        schema=schema.plain(),
        icc=schema.icc,
        columns_read=schema.columns_read,
    )


def _covariates(wanted: Sequence[MatrixColumn], schema: Schema) -> Covariates | None:
    if not wanted:
        return None
    return Covariates(matrix(wanted, schema.rows), tuple(term.name for term in wanted))
