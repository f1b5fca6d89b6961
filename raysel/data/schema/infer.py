"""From joined tables to one schema for each problem."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from raysel.arrays import Flags, Ints
from raysel.data.combine.aligned import AlignedTable, Place
from raysel.data.combine.join import Joined
from raysel.data.findings import Code, found
from raysel.data.matrix import matrix, terms
from raysel.data.outcome.find import check_enough, find_outcomes
from raysel.data.patients.copies import repeated_rows
from raysel.data.patients.groups import linked, numbered
from raysel.data.patients.resolve import PatientKeys, find_patients
from raysel.data.reading import Reading
from raysel.data.schema import sites
from raysel.data.schema.checks import column_checks, covariate_checks
from raysel.data.schema.named import Given, Named, find_named
from raysel.data.schema.resolve import DETECTORS, WITHOUT_GUESSING, judged_columns, usable_levels
from raysel.data.schema.retest import Retest, retested, retests
from raysel.data.schema.schema import (
    MEASURED,
    Column,
    OutcomeColumns,
    Schema,
    reasons_of,
    role_of,
)
from raysel.data.schema.view import View
from raysel.data.sentences import worded
from raysel.data.values.cells import cell_findings, with_cells_read
from raysel.data.values.missing import column_and_code
from raysel.data.wording import some
from raysel.errors import InputError

FIRST_LOOK = 16  # columns
FEWEST_FOR_A_BLANK = 3  # among fewer features, a row without any has an ordinary gap


def infer(written: Joined, reading: Reading, given: Given, guess: bool = True) -> list[Schema]:
    """A schema for each outcome, or one with none. Without `guess`, only the flags count."""
    if not guess:
        reading = reading.model_copy(update={"missing": (*reading.missing, "none")})
    joined, given = _with_cells_read(written, reading, given)
    named = find_named(joined, reading, given)
    patients = find_patients(joined, reading, named, guess)
    outcomes: Sequence[OutcomeColumns | None] = [None]
    if Code.OUTCOME in named.variables:
        outcomes = find_outcomes(written, named, reading, patients.of(np.arange(len(joined))))
    shared = Inference(joined, reading, named, patients, retests(reading, joined.tables), guess)
    return [shared.schema(outcome) for outcome in outcomes]


def _with_cells_read(joined: Joined, reading: Reading, given: Given) -> tuple[Joined, Given]:
    """Wherever a value is measured: not in ids, sites or unread columns. Times are read later."""
    for name, _ in map(column_and_code, reading.missing):
        if name and not any(aligned.matching(name) for aligned in joined.all_tables):
            raise joined.no_column(name, "--missing")
    named = find_named(joined, reading, given)
    time = Code.OUTCOME if Code.EVENT in named.variables else None

    def is_measured(code: Code) -> bool:
        return role_of(code) in MEASURED and code is not time

    def read(aligned: AlignedTable) -> AlignedTable:
        codes = _in_table(named.codes, aligned)
        measured = {column for column, code in codes.items() if is_measured(code)}
        if aligned is not joined.labels:
            measured |= set(range(len(aligned.names))) - codes.keys() - aligned.kinds.keys()
        return with_cells_read(aligned, measured, reading.missing)

    labels = joined.labels and read(joined.labels)
    return replace(joined, tables=list(map(read, joined.tables)), labels=labels), {
        code: with_cells_read(aligned, [0] if is_measured(code) else [], reading.missing)
        for code, aligned in given.items()
    }


@dataclass(frozen=True)
class Inference:
    """What holds for all problems that the tables pose."""

    joined: Joined
    reading: Reading
    named: Named
    patients: PatientKeys
    retests: list[Retest]
    guess: bool

    def schema(self, outcome: OutcomeColumns | None) -> Schema:
        rows = np.arange(len(self.joined)) if outcome is None else outcome.rows
        schema = self._of_rows(rows, outcome)
        # A failed extraction leaves a row with an id and an outcome, and nothing else.
        blank = _blank_rows(schema)
        if blank.any():
            schema = self._of_rows(rows[~blank], outcome and outcome.within(~blank))
            schema = self._noting(schema, rows[blank], Code.NO_FEATURES)
        return self._noting(schema, self._without(outcome), Code.NO_OUTCOME) if outcome else schema

    def _of_rows(self, rows: Ints, outcome: OutcomeColumns | None) -> Schema:
        patients = self.patients.of(rows)
        findings = [*self.joined.findings, *(outcome.findings if outcome else ())]
        findings += self.patients.findings(rows)
        self._check_enough(outcome, patients)
        views = {
            aligned: View(aligned, aligned.rows[rows], outcome, patients, self._outcome_in(aligned))
            for aligned in self.joined.all_tables
        }
        site = self.named.variables.get(Code.SITE)
        row_sites = None
        if site is not None:
            row_sites = sites.checked_sites(site, rows, outcome, patients, self.joined.row_names())
        clinical = [self._covariate(views, place, "--clinical") for place in self.named.clinical]
        adjust = [self._covariate(views, place, "--adjust") for place in self.named.adjust]
        covariates = {column.place: column for column in (*adjust, *clinical)}

        read: list[Column] = []
        for aligned in self.joined.tables:
            judged = self._judged(views[aligned])
            findings += column_checks(views[aligned], judged) if self.guess else ()
            read += judged
        read, icc, retest_findings = retested(read, self.retests, self.reading.min_icc)
        features = _features(read)
        columns = [*read, *self._other_columns()]
        if covariates:
            columns = [covariates.get(column.place, column) for column in columns]
        for column in covariates.values():
            findings += covariate_checks(views[column.source], column)
        measured = [column for column in columns if column.role in MEASURED]
        findings += [*retest_findings, *cell_findings((c.name, c.place) for c in measured)]

        groups = linked([patients, _exact_copies(features, rows)])
        if copies := int(patients.max() - groups.max()):
            findings.append(found(Code.EXACT_COPIES, count=copies))
            self._check_enough(outcome, groups)
        suspects = [] if site else [column for column in read if column.code is Code.NAMES_SITE]
        return Schema(
            rows=rows,
            outcome=outcome,
            groups=groups,
            grouped_by=self._grouped_by(),
            columns=tuple(columns),
            columns_read=len(read),
            features=features,
            clinical=tuple(clinical),
            adjust=tuple(adjust),
            sites=row_sites,
            site_column=site.name if site and site.places[0][0] in views else None,
            suspected_sites={
                column.name: sites.suspected(views[column.source].texts(column.position))
                for column in suspects
            },
            icc=icc,
            findings=tuple(findings),
        )

    def _outcome_in(self, aligned: AlignedTable) -> tuple[int, ...]:
        codes = _in_table(self.named.codes, aligned)
        return tuple(at for code in (Code.OUTCOME, Code.EVENT) for at in codes if codes[at] is code)

    def _judged(self, view: View) -> list[Column]:
        aligned, forced = view.source, self.named.forced
        flagged = dict.fromkeys(self.patients.columns - forced, Code.ID)
        for finding in view.outcome.findings if view.outcome else ():
            if finding.code in (Code.TIMES_COMPLETED, Code.INTERVALS_JOINED):
                for name in finding.columns:
                    flagged |= dict.fromkeys(self.joined.copies(name), Code.FOLLOW_UP)
        return judged_columns(
            view,
            _in_table({**flagged, **self.named.codes}, aligned),
            {column for source, column in forced if source is aligned},
            DETECTORS if self.guess else WITHOUT_GUESSING,
        )

    def _other_columns(self) -> list[Column]:
        """What is used of the labels file, and what a Python caller passed as values."""
        codes = {
            place: code
            for place, code in self.named.codes.items()
            if place[0] is self.joined.labels
        }
        others = [(source.names[at], source, at, code) for (source, at), code in codes.items()]
        for code, variable in self.named.variables.items():
            if variable.places[0][0] not in self.joined.all_tables:
                others.append((variable.name, *variable.places[0], code))
        return [Column(name, source, at, found(code, name)) for name, source, at, code in others]

    def _covariate(self, views: Mapping[AlignedTable, View], place: Place, flag: str) -> Column:
        source, position = place
        view, name = views[source], source.table.names[position]
        if position in source.kinds or position in source.matched_on:
            raise InputError(f"{flag} cannot take {name!r}: it is an id.")
        levels = usable_levels(view, position, flag)
        values = view.values(position)
        if len(distinct := set(values[~np.isnan(values)])) < 2:
            problem = "has one value throughout" if distinct else "is empty"
            raise InputError(
                f"{flag} cannot take {name!r}: it {problem} in the rows of this study."
            )
        return Column(name, source, position, found(self.named.codes[place], name), levels)

    def _grouped_by(self) -> tuple[str, ...]:
        repeats = self.patients.repeats
        return (*self.patients.keys, *([worded(repeats.sign, "sign")] if repeats else []))

    def _check_enough(self, outcome: OutcomeColumns | None, patients: Ints) -> None:
        if outcome is not None:
            more = len(set(self.named.variables[Code.OUTCOME].texts) - {""}) > 2
            check_enough(outcome, patients, self._grouped_by(), more)

    def _without(self, outcome: OutcomeColumns) -> Ints:
        """The rows that lack an outcome, and are not merely another class's or a later interval."""
        everyone = np.arange(len(self.joined))
        if outcome.classes:
            return np.flatnonzero(self.named.variables[Code.OUTCOME].texts == "")
        if any(finding.code is Code.INTERVALS_JOINED for finding in outcome.findings):
            patients = self.patients.of(everyone)
            return everyone[~np.isin(patients, patients[outcome.rows])]
        return np.setdiff1d(everyone, outcome.rows)

    def _noting(self, schema: Schema, rows: Ints, code: Code) -> Schema:
        if not len(rows):
            return schema
        ids = list(dict.fromkeys(self.joined.row_names()[rows]))
        return replace(schema, findings=(*schema.findings, found(code, count=len(rows), ids=ids)))


def _in_table(codes: Mapping[Place, Code], aligned: AlignedTable) -> dict[int, Code]:
    return {column: code for (source, column), code in codes.items() if source is aligned}


def _features(columns: Sequence[Column]) -> tuple[Column, ...]:
    if features := tuple(column for column in columns if column.reason is None):
        return features
    reasons = reasons_of(columns).items()
    listed = some(f"{name} ({worded(reason, 'reason')})" for name, reason in reasons)
    raise InputError(f"No column can be a feature. Set aside: {listed or 'none'}.")


def _blank_rows(schema: Schema) -> Flags:
    """Rows with none of the features."""
    first = terms(schema.features[:FEWEST_FOR_A_BLANK])
    gaps = np.isnan(matrix(first, schema.rows)).sum(axis=1)
    blank: Flags = gaps >= max(FEWEST_FOR_A_BLANK, len(first))
    if blank.any():
        blank[blank] = np.isnan(matrix(terms(schema.features), schema.rows[blank])).all(axis=1)
    return blank


def _exact_copies(features: Sequence[Column], rows: Ints) -> Ints:
    first = matrix(terms(features[:FIRST_LOOK]), rows)
    if numbered(row.tobytes() for row in first).max() == len(rows) - 1:
        return np.arange(len(rows))
    return repeated_rows(matrix(terms(features), rows))
