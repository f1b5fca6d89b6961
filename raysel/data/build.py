"""Step 3, build: from a schema to the Dataset that it describes. Nothing is decided here."""

from collections.abc import Sequence

import numpy as np

from raysel.data.dataset import Covariates, Dataset
from raysel.data.io.table import clean_names
from raysel.data.matrix import MatrixColumn, matrix, terms
from raysel.data.schema.schema import OutcomeColumns, Role, Schema


def build(schema: Schema) -> Dataset:
    features = terms(schema.features)
    clinical = terms(schema.clinical, with_reference=True)
    adjust = terms(schema.adjust, with_reference=True)
    names = [term.name for term in features]
    if len(set(names)) < len(names):
        names = clean_names(names)
    named = [*zip(names, features, strict=True), *((own.name, own) for own in clinical + adjust)]
    indicators = {name: term for name, term in named if term.level is not None}
    used = [column for column in schema.columns if column.role is not Role.SET_ASIDE]
    outcome = schema.outcome or OutcomeColumns(
        "classes", "y", schema.rows, np.zeros_like(schema.rows)
    )
    return Dataset(
        X=matrix(features, schema.rows),
        y=outcome.y,
        groups=schema.groups,
        features=tuple(names),
        classes=outcome.classes,
        target=outcome.name,
        kind=outcome.kind,
        event=outcome.event,
        event_column=outcome.event_name,
        event_coding=outcome.event_coding,
        sites=schema.sites,
        site_column=schema.site_column,
        suspected_sites=schema.suspected_sites,
        clinical=_covariates(clinical, schema),
        adjust=_covariates(adjust, schema),
        indicators={name: (own.column.name, str(own.level)) for name, own in indicators.items()},
        levels={term.column.name: term.column.levels for term in indicators.values()},
        missing_codes={
            own.name: own.missing_codes for own in used if own.missing_codes is not None
        },
        units={column.name: column.unit for column in used if column.unit},
        set_aside=schema.set_aside,
        schema=schema.plain(),
        icc=schema.icc,
        columns_read=schema.columns_read,
        notes=schema.notes,
        private_notes=schema.private_notes,
        checks=schema.checks,
    )


def _covariates(wanted: Sequence[MatrixColumn], schema: Schema) -> Covariates | None:
    if not wanted:
        return None
    return Covariates(matrix(wanted, schema.rows), tuple(term.name for term in wanted))
