"""From joined tables to one schema for each problem."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from raysel.arrays import Flags, Ints
from raysel.data.combine.aligned import AlignedTable
from raysel.data.combine.join import Joined
from raysel.data.matrix import matrix, terms
from raysel.data.outcome.find import check_enough, find_outcomes
from raysel.data.patients.groups import linked, numbered, repeated_rows
from raysel.data.patients.resolve import PatientGroups, find_patients
from raysel.data.reading import Reading
from raysel.data.schema import sites
from raysel.data.schema.checks import column_checks, covariate_checks
from raysel.data.schema.columns import SITE, judge_columns, usable_levels
from raysel.data.schema.named import Named, Place, find_named
from raysel.data.schema.retest import Retest, retests, unreliable
from raysel.data.schema.schema import Column, OutcomeColumns, Role, Schema
from raysel.data.schema.view import View
from raysel.data.values.missing import value_notes, with_gaps
from raysel.data.wording import counted, some
from raysel.errors import InputError

IN_USE = (Role.FEATURE, Role.COVARIATE, Role.OUTCOME, Role.EVENT)
FIRST_LOOK = 16  # columns


def infer(joined: Joined, reading: Reading, given: Mapping[Role, AlignedTable]) -> list[Schema]:
    """A schema for each outcome, or one with none. `given` are a Python caller's own values."""
    joined, given = _with_gaps(joined, reading, given)
    named = find_named(joined, reading, given)
    outcomes: Sequence[OutcomeColumns | None] = [None]
    if target := named.variables.get(Role.OUTCOME):
        names = [name for part in joined.all_tables for name in part.table.names]
        outcomes = find_outcomes(target, named.variables.get(Role.EVENT), reading, names)
    patients = find_patients(joined, reading, named)
    shared = Inference(joined, reading, named, patients, retests(reading, joined.tables))
    return [shared.schema(outcome) for outcome in outcomes]


def _with_gaps(
    joined: Joined, reading: Reading, given: Mapping[Role, AlignedTable]
) -> tuple[Joined, dict[Role, AlignedTable]]:
    """Missing codes are read wherever a value is measured: not in ids, sites or unread columns."""
    for name, _, _ in (item.rpartition("=") for item in reading.missing):
        if name not in ("", "<", ">") and not any(
            part.matching(name) for part in joined.all_tables
        ):
            raise joined.no_column(name, "--missing")
    named = find_named(joined, reading, given).columns

    def read(part: AlignedTable) -> AlignedTable:
        roles = {at: column.role for (own, at), column in named.items() if own is part}
        measured = {at for at, role in roles.items() if role in IN_USE}
        if part is not joined.labels:
            measured |= set(range(len(part.names))) - roles.keys() - part.kinds.keys()
        return with_gaps(part, reading.missing, measured)

    labels = joined.labels and read(joined.labels)
    return replace(joined, tables=list(map(read, joined.tables)), labels=labels), {
        role: with_gaps(part, reading.missing, [0] if role in IN_USE else [])
        for role, part in given.items()
    }


@dataclass(frozen=True)
class Inference:
    """What holds for all problems that the tables pose."""

    joined: Joined
    reading: Reading
    named: Named
    patients: PatientGroups
    retests: list[Retest]

    def schema(self, outcome: OutcomeColumns | None) -> Schema:
        rows = np.arange(len(self.joined)) if outcome is None else outcome.rows
        schema = self._of_rows(rows, outcome)
        # A failed extraction leaves a row with an id and an outcome, and nothing else.
        blank = _blank_rows(schema)
        if blank.any():
            schema = self._of_rows(rows[~blank], outcome and outcome.within(~blank))
            schema = self._noting(schema, rows[blank], "no feature values")
        if outcome is not None:
            unknown = self.named.variables[Role.OUTCOME].texts == ""
            if not outcome.classes:
                unknown = ~np.isin(np.arange(len(self.joined)), rows)
            schema = self._noting(schema, np.flatnonzero(unknown), "no outcome")
        return schema

    def _of_rows(self, rows: Ints, outcome: OutcomeColumns | None) -> Schema:
        patients = self.patients.of(rows)
        notes = [*self.joined.notes, *self.patients.notes(rows)]
        checks = [*(outcome.checks if outcome else ()), *self.patients.checks()]
        self._check_enough(outcome, patients)
        views = {
            part: View(part, part.rows[rows], outcome, patients) for part in self.joined.all_tables
        }
        site = self.named.variables.get(Role.SITE)
        row_sites = None
        if site is not None:
            row_sites = sites.checked_sites(site, rows, outcome, patients, self.joined.row_names())
        clinical = tuple(_covariate(views, place, "--clinical") for place in self.named.clinical)
        adjust = tuple(_covariate(views, place, "--adjust") for place in self.named.adjust)

        read: list[Column] = []
        for part in self.joined.tables:
            judged = self._judged(views[part])
            checks += column_checks(views[part], judged)
            read += judged
        read, icc, retest_notes = self._retested(read)
        features, set_aside = _features_and_the_rest(read)
        columns = _with_levels_of([*adjust, *clinical], [*read, *self._other_columns()])
        for column in columns:
            if column.role is Role.COVARIATE:
                checks += covariate_checks(views[column.part], column)
        notes += retest_notes + value_notes([own for own in columns if own.role in IN_USE])

        groups = linked([patients, _exact_copies(features, rows)])
        if copies := int(patients.max() - groups.max()):
            notes.append(f"Exact copies of other rows stay with them: {counted(copies, 'case')}.")
            self._check_enough(outcome, groups)
        suspects = [] if site else [column for column in columns if column.reason == SITE]
        return Schema(
            rows=rows,
            outcome=outcome,
            groups=groups,
            grouped_by=self.patients.grouped_by,
            columns=tuple(columns),
            columns_read=len(read),
            clinical=clinical,
            adjust=adjust,
            sites=row_sites,
            site_column=site.name if site and site.places[0][0] in views else None,
            suspected_sites={
                own.name: sites.suspected(views[own.part].texts(own.position)) for own in suspects
            },
            set_aside=set_aside,
            icc=icc,
            notes=tuple(notes),
            private_notes=tuple(self.joined.private_notes),
            checks=tuple(checks),
        )

    def _retested(self, columns: list[Column]) -> tuple[list[Column], dict[str, float], list[str]]:
        """The columns with unreliable features set aside, the others' ICCs, and notes."""
        features = [column for column in columns if column.role is Role.FEATURE]
        least = self.reading.min_icc
        low, icc, notes = unreliable(features, self.retests if features else [], least)
        reason = f"ICC under {least:g}"
        columns = [
            column._replace(role=Role.SET_ASIDE, reason=reason) if column.name in low else column
            for column in columns
        ]
        return columns, icc, notes

    def _other_columns(self) -> list[Column]:
        """What is used of the labels file, and what a Python caller passed as values."""
        labels, parts = self.joined.labels, self.joined.all_tables
        return [
            *(column for column in self.named.columns.values() if column.part is labels),
            *(
                Column(variable.name, *variable.places[0], role)
                for role, variable in self.named.variables.items()
                if variable.places[0][0] not in parts
            ),
        ]

    def _judged(self, view: View) -> list[Column]:
        part = view.part
        taken = {
            at: Column(part.names[at], part, at, Role.ID, "id")
            for own, at in self.patients.columns - self.named.forced
            if own is part
        }
        taken |= {at: column for (own, at), column in self.named.columns.items() if own is part}
        return judge_columns(view, taken, {at for own, at in self.named.forced if own is part})

    def _check_enough(self, outcome: OutcomeColumns | None, patients: Ints) -> None:
        if outcome is not None:
            more = len(set(self.named.variables[Role.OUTCOME].texts) - {""}) > 2
            check_enough(outcome, patients, self.patients.grouped_by, more)

    def _noting(self, schema: Schema, rows: Ints, lack: str) -> Schema:
        if not len(rows):
            return schema
        names = some(dict.fromkeys(self.joined.row_names()[rows]))
        return replace(
            schema,
            notes=(*schema.notes, f"Left out {counted(len(rows), 'row')} with {lack}."),
            private_notes=(*schema.private_notes, f"With {lack}: {names}."),
        )


def _features_and_the_rest(columns: Sequence[Column]) -> tuple[list[Column], dict[str, str]]:
    features = [column for column in columns if column.role is Role.FEATURE]
    used = (Role.FEATURE, Role.OUTCOME, Role.EVENT)
    set_aside = {column.name: column.reason for column in columns if column.role not in used}
    if not features:
        reasons = some(f"{name} ({reason})" for name, reason in set_aside.items())
        raise InputError(f"No column can be a feature. Set aside: {reasons or 'none'}.")
    return features, set_aside


def _with_levels_of(covariates: Sequence[Column], columns: Sequence[Column]) -> list[Column]:
    by_place = {(own.part, own.position): own for own in covariates}
    return [
        by_place.get((column.part, column.position), column)._replace(reason=column.reason)
        if column.role is Role.COVARIATE
        else column
        for column in columns
    ]


def _covariate(views: Mapping[AlignedTable, View], place: Place, flag: str) -> Column:
    part, position = place
    view, name = views[part], part.table.names[position]
    if position in part.kinds or position in part.matched_on:
        raise InputError(f"{flag} cannot take {name!r}: it is an id.")
    levels = usable_levels(view, position, flag)
    values = view.values(position)
    if len(distinct := set(values[~np.isnan(values)])) < 2:
        problem = "has one value throughout" if distinct else "is empty"
        raise InputError(f"{flag} cannot take {name!r}: it {problem} in the rows of this study.")
    return Column(name, part, position, Role.COVARIATE, levels=levels)


def _blank_rows(schema: Schema) -> Flags:
    """Rows with none of the features. Among one or two features, that is an ordinary gap."""
    first = terms(schema.features[:3])
    blank: Flags = np.isnan(matrix(first, schema.rows)).sum(axis=1) >= max(3, len(first))
    if blank.any():
        blank[blank] = np.isnan(matrix(terms(schema.features), schema.rows[blank])).all(axis=1)
    return blank


def _exact_copies(features: Sequence[Column], rows: Ints) -> Ints:
    first = matrix(terms(features[:FIRST_LOOK]), rows)
    if numbered(row.tobytes() for row in first).max() == len(rows) - 1:
        return np.arange(len(rows))
    return repeated_rows(matrix(terms(features), rows))
