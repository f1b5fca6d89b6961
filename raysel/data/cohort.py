"""New patients, in the columns that a frozen model needs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from raysel.arrays import Flags, Floats, Ints
from raysel.data.combine.aligned import AlignedTable, Place
from raysel.data.combine.gather import as_it_is, gather
from raysel.data.combine.join import Joined
from raysel.data.encoding import Encoding
from raysel.data.findings import Code, Finding, found
from raysel.data.given import as_column, is_plain_array
from raysel.data.io.cells import Texts, as_levels
from raysel.data.io.frames import table_from_memory
from raysel.data.matrix import MatrixColumn, matrix
from raysel.data.outcome.classes import class_codes
from raysel.data.outcome.intervals import with_intervals_joined
from raysel.data.outcome.times import times_and_events
from raysel.data.patients.resolve import find_patients
from raysel.data.reading import Reading
from raysel.data.schema.named import Named, find_named
from raysel.data.schema.schema import Column
from raysel.data.sentences import sentences
from raysel.data.values.cells import cell_findings, with_cells_read
from raysel.data.values.trained import differences, in_trainings_words
from raysel.data.wording import counted
from raysel.errors import InputError
from raysel.outcome_kinds import OutcomeForm

UNUSED_SETTINGS = ("clinical", "adjust", "feature", "drop")
Values = Mapping[Code, tuple[str, Any]]  # a name, and a value for each row


@dataclass(frozen=True)
class Needs:
    """What a model asks of a table. Each field is that of the Dataset on which it was fitted."""

    features: Sequence[str]
    covariates: Sequence[str] = ()
    encoding: Encoding = field(default_factory=Encoding)
    classes: Sequence[str] = ()
    read_as: OutcomeForm = "classes"
    site_column: str | None = None
    target: str = ""


@dataclass(frozen=True, eq=False)
class Cohort:
    X: Floats  # rows x the model's features
    covariates: Floats  # rows x the model's covariates
    ids: tuple[str, ...]  # row numbers from 1 if there is no id column
    index: Any  # a DataFrame's own labels for these rows; None for files and arrays
    groups: Ints
    # None without a target. Each row's place in the classes, or -1; else its value or time, or NaN.
    y: Any
    event: Flags | None = None
    sites: tuple[str, ...] | None = None  # "" where a row has none
    notes: tuple[str, ...] = ()
    refused: Flags | bool = False  # rows with a covariate that the model cannot speak for
    fills_blanks: bool = False  # whether a row with none of the features is only a row with gaps

    @property
    def has_outcome(self) -> Flags:
        return np.asarray(self.y >= 0 if self.y.dtype.kind == "i" else ~np.isnan(self.y))

    @property
    def blank(self) -> Flags:
        """Rows with no prediction: those refused, and those that a failed extraction left empty."""
        needs_a_feature = self.X.shape[1] > 0 and not self.fills_blanks
        return np.asarray(np.isnan(self.X).all(axis=1) & needs_a_feature | self.refused)


def load_cohort(
    source: Any,
    reading: Reading,
    needs: Needs,
    values: Values | None = None,
    fills_blanks: bool = False,
) -> Cohort:
    """Read `source`, a DataFrame or an array, or else the tables that `reading` names."""
    guess = not is_plain_array(source)
    long = {"long": reading.long or needs.encoding.long}
    reading = reading.model_copy(update=dict.fromkeys(UNUSED_SETTINGS, ()) | long)
    if guess:
        table = None if source is None else table_from_memory(source)
        columns = [needs.encoding.column_of(name) for name in (*needs.features, *needs.covariates)]
        written = gather(reading, table, columns, keep_rows=source is not None)
    else:
        written = as_it_is(table_from_memory(source))
        reading = reading.model_copy(update={"missing": (*reading.missing, "none")})
    if not reading.site and needs.site_column and written.copies(needs.site_column):
        reading = reading.model_copy(update={"site": needs.site_column})
    joined = _as_in_training(written, reading, needs)
    places = _places(joined, needs)
    findings = [*joined.findings, *cell_findings(places.items())]
    for name, place in places.items():
        findings += differences(name, place, needs.encoding.coding_of(name))
    rows = np.arange(len(joined))
    X, covariates = (
        matrix([_term(name, places, needs.encoding) for name in names], rows)
        for names in (needs.features, needs.covariates)
    )

    first = joined.tables[0]
    given = {
        code: as_column(column, name, source, first)
        for code, (name, column) in (values or {}).items()
    }
    named = replace(find_named(joined, reading, given), forced=frozenset(places.values()))
    groups = find_patients(joined, reading, named, guess).of(rows)
    y, event, outcome_findings = _outcome(written, named, reading, needs, groups)
    site = named.variables.get(Code.SITE)
    ids = tuple(map(str, first.rows + 1) if first.key is None else first.text(first.key))
    index = None
    if isinstance(source, pd.DataFrame):
        was_turned = first.table.transposed is None
        index = pd.Index(ids) if was_turned else source.index[first.rows]
    sites = tuple(as_levels(site.texts)) if site else None
    cohort = Cohort(X, covariates, ids, index, groups, y, event, sites, fills_blanks=fills_blanks)
    findings += [*outcome_findings, *_gaps(cohort, joined.row_names(), needs)]
    notes = [sentences(findings, use) for use in ("note", "private", "check")]
    return replace(cohort, notes=sum(notes, ()))


def _as_in_training(joined: Joined, reading: Reading, needs: Needs) -> Joined:
    """Training's codings count here too, though few rows could not show them."""
    encoding = needs.encoding
    codings = {place: encoding.coding_of(name) for name, place in _places(joined, needs).items()}
    name, trained = reading.target, needs.target
    if needs.read_as == "survival":  # times are read later
        name, trained = reading.event, encoding.event_column or ""
    for aligned, column in joined.copies(name) if name else ():
        is_same = aligned.table.find(trained) == column
        labels = tuple(encoding.event_coding or needs.classes)
        coding = encoding.coding_of(trained if is_same else "")
        codings[aligned, column] = coding._replace(levels=labels)

    def read(aligned: AlignedTable) -> AlignedTable:
        known = {at: coding for (source, at), coding in codings.items() if source is aligned}
        return with_cells_read(in_trainings_words(aligned, known), known, reading.missing, known)

    outcomes = joined.labels and read(joined.labels)
    return replace(joined, tables=list(map(read, joined.tables)), labels=outcomes)


def _places(joined: Joined, needs: Needs) -> dict[str, Place]:
    column_of = needs.encoding.column_of
    places = {name: _feature_place(joined, name) for name in map(column_of, needs.features)}
    for name in map(column_of, needs.covariates):
        places[name] = next(iter(joined.copies(name)), None)
    if missing := [repr(name) for name, place in places.items() if place is None]:
        files = ", ".join(aligned.table.source for aligned in joined.all_tables)
        raise InputError(f"The model needs columns that are not in {files}: {', '.join(missing)}.")
    return {name: place for name, place in places.items() if place}


def _feature_place(joined: Joined, name: str) -> Place | None:
    for aligned in joined.tables:
        if name in aligned.names:
            return aligned, aligned.names.index(name)
    places = [(one, at) for one in joined.tables if (at := one.table.find(name)) is not None]
    if len(places) > 1:
        files = " and ".join(aligned.table.source for aligned, _ in places)
        raise InputError(
            f"The model needs one column {name!r}, but {files} each have one. If they hold "
            "different patients, add --stack."
        )
    return places[0] if places else None


def _term(name: str, places: Mapping[str, Place], encoding: Encoding) -> MatrixColumn:
    column = encoding.column_of(name)
    aligned, position = places[column]
    if name not in encoding.indicators:
        aligned.table.refuse_words(position, aligned.rows)
        return MatrixColumn(Column(column, aligned, position))
    levels = encoding.coding_of(column).levels
    return MatrixColumn(
        Column(column, aligned, position, levels=levels), encoding.indicators[name][1]
    )


def _gaps(cohort: Cohort, row_names: Texts, needs: Needs) -> Iterator[Finding]:
    blank = cohort.blank
    if blank.any():
        yield found(Code.NO_PREDICTION, count=int(blank.sum()), ids=list(row_names[blank]))
    counts = np.isnan(np.hstack([cohort.X, cohort.covariates])[~blank]).sum(axis=0)
    gaps = zip((*needs.features, *needs.covariates), counts, strict=True)
    if lacking := [f"{name} ({counted(count, 'row')})" for name, count in gaps if count]:
        yield found(Code.GAPS, described=lacking)


def _outcome(
    written: Joined, named: Named, reading: Reading, needs: Needs, patients: Ints
) -> tuple[Any, Flags | None, list[Finding]]:
    target, event = named.variables.get(Code.OUTCOME), named.variables.get(Code.EVENT)
    if needs.read_as == "survival" and (target is None) != (event is None):
        raise InputError("To judge a survival model, give the time with --target, and --event.")
    if target is None:
        return None, None, []
    if reading.positive is not None and needs.read_as not in ("classes", "survival"):
        raise InputError(
            "--positive is for two classes or for an event, and this model has neither."
        )
    y: Any
    events, findings = None, []
    if needs.read_as == "survival":
        survival = times_and_events(written, named, reading, needs.encoding)
        unknown = np.isnan(survival.times)
        survival = with_intervals_joined(survival, written, target.name, patients)
        y, events, findings = survival.times, survival.events, list(survival.findings)
    elif needs.classes:
        y = class_codes(target, needs.classes, reading.positive)
        unknown = y < 0
    else:
        y = target.numbers()
        unknown = np.isnan(y)
    if unknown.any():
        code = Code.NO_KNOWN_CLASS if needs.classes else Code.NO_NEW_OUTCOME
        findings.append(found(code, count=int(unknown.sum())))
    return y, events, findings
