"""The one way from files or arrays to Datasets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from raysel.arrays import Ints
from raysel.data import leaks
from raysel.data.cells import Texts, as_levels, as_texts
from raysel.data.columns import Feature, choose_features, drop_columns, fill
from raysel.data.dataset import Dataset
from raysel.data.frames import table_from_memory
from raysel.data.join import Joined, join, read_tables
from raysel.data.outcome import as_labels, contrasts
from raysel.data.patients import Patients
from raysel.data.reading import Reading
from raysel.data.retest import Retest, retests
from raysel.data.sources import EXAMPLE_TARGETS
from raysel.data.table import check_size, clean_names
from raysel.data.wording import counted, some
from raysel.errors import InputError

MIN_PATIENTS = 4  # of each class


def load_datasets(reading: Reading) -> list[Dataset]:
    """A Dataset for each pair of classes."""
    reading = with_example_target(reading)
    datasets = _datasets(join(read_tables(reading), reading), reading)
    # Reading frees a few times the table's size, which the allocators would keep from the workers.
    for pool in (pa.default_memory_pool(), pa.system_memory_pool()):
        pool.release_unused()
    return datasets


def datasets_from_memory(
    X: Any, y: Any, groups: Any, reading: Reading, sites: Any = None
) -> list[Dataset]:
    """As `load_datasets`, for a DataFrame or an array. `y`, `groups` and `sites` go by position."""
    joined = join([table_from_memory(X)], reading)
    rows = joined.parts[0].rows
    given = {
        role: _per_row(values, name, X)[rows]
        for role, name, values in (
            ("outcome", "y", y),
            ("group", "groups", groups),
            ("site", "sites", sites),
        )
        if values is not None
    }
    if y is not None and not reading.target and isinstance(getattr(y, "name", None), str):
        reading = reading.model_copy(update={"target": y.name})
    return _datasets(joined, reading, **given)


def load_unlabelled(reading: Reading) -> Dataset:
    """What the tables offer before an outcome is named. Its `y` and `classes` mean nothing."""
    return _source(join(read_tables(reading), reading), reading).dataset(None)


def with_example_target(reading: Reading) -> Reading:
    target = reading.target or EXAMPLE_TARGETS.get(next(iter(reading.tables), ""))
    return reading.model_copy(update={"target": target})


def _per_row(values: Any, name: str, X: Any) -> Texts:
    rows = X.shape[0] if hasattr(X, "shape") else len(X)
    array = np.asarray(values, dtype=object)
    if array.shape not in ((rows,), (rows, 1)):
        raise InputError(
            f"{name} needs a value for each of {rows} rows; it has shape {array.shape}."
        )
    if isinstance(X, pd.DataFrame) and isinstance(values, pd.Series | pd.DataFrame):
        own = values.index
        if not own.equals(X.index) and set(own) == set(X.index):
            raise InputError(
                f"{name} has the index of X in another order. Pass {name}.loc[X.index] to match "
                f"by index, or {name}.to_numpy() to match by position."
            )
    return as_texts(array.ravel())


def _datasets(joined: Joined, reading: Reading, **given: Texts) -> list[Dataset]:
    if not reading.target and "outcome" not in given:
        raise InputError("Name the outcome column with --target.")
    source = _source(joined, reading, **given)
    return [source.dataset(pair) for pair in contrasts(source.labels, source.target, reading)]


@dataclass(frozen=True)
class Source:
    """What the Datasets of all pairs of classes are cut from."""

    joined: Joined
    reading: Reading
    target: str
    labels: Texts
    patients: Patients
    sites: Texts | None
    retests: list[Retest]

    def dataset(self, classes: tuple[str, str] | None) -> Dataset:
        rows = np.arange(len(self.joined))
        if classes:
            rows = rows[(self.labels == classes[0]) | (self.labels == classes[1])]
        dataset = self._of_rows(rows, classes)
        # A failed extraction leaves a row with an id and an outcome, and nothing else.
        blank = np.isnan(dataset.X[:, 0])
        blank[blank] = np.isnan(dataset.X[blank]).all(axis=1)
        if blank.any() and len(dataset.features) > 2:
            dataset = self._of_rows(rows[~blank], classes)
            dataset = self._noting(dataset, rows[blank], "no feature values")
        if classes:
            dataset = self._noting(dataset, np.flatnonzero(self.labels == ""), "no outcome")
        return dataset

    def _noting(self, dataset: Dataset, rows: Ints, lack: str) -> Dataset:
        if not len(rows):
            return dataset
        names = some(dict.fromkeys(self.joined.row_names()[rows]))
        return replace(
            dataset,
            notes=(*dataset.notes, f"Left out {counted(len(rows), 'row')} with {lack}."),
            private_notes=(*dataset.private_notes, f"With {lack}: {names}."),
        )

    def _of_rows(self, rows: Ints, classes: tuple[str, str] | None) -> Dataset:
        parts, notes = self.joined.parts, list(self.joined.notes)
        y = (self.labels[rows] == (classes[1] if classes else None)).astype(np.int64)
        patients = self.patients.of(rows)
        notes += self.patients.notes(rows)
        self._check_classes(classes, y, patients)

        chosen = []
        set_aside: dict[str, str] = {}
        for part in parts:
            features, reasons = choose_features(
                part, part.rows[rows], y if classes else None, patients
            )
            chosen.append(features)
            set_aside |= {
                part.names[at]: reasons[at] for at in sorted(reasons) if reasons[at] != "outcome"
            }
        if self.retests and any(chosen):
            notes += self._drop_unreliable(chosen, set_aside)
        features = [feature for own in chosen for feature in own]
        if not features:
            reasons_given = some(f"{name} ({reason})" for name, reason in set_aside.items())
            raise InputError(f"No column can be a feature. Set aside: {reasons_given or 'none'}.")

        check_size("The joined table", len(rows), len(features))
        X = np.empty((len(rows), len(features)))
        start, indicators, levels = 0, {}, {}
        names = [feature.name for feature in features]
        if len(set(names)) < len(names):
            names = clean_names(names)
        for part, own in zip(parts, chosen, strict=True):
            fill(X[:, start : start + len(own)], part.table, part.rows[rows], own)
            for at, (_, column, level, values) in enumerate(own, start):
                if level is not None:
                    indicators[names[at]] = (part.names[column], level)
                    levels[part.names[column]] = values
            start += len(own)

        groups = leaks.linked([patients, leaks.repeated_rows(X)])
        if copies := int(patients.max() - groups.max()):
            notes.append(f"Exact copies of other rows stay with them: {counted(copies, 'case')}.")
            self._check_classes(classes, y, groups)
        return Dataset(
            X=X,
            y=y,
            groups=groups,
            features=tuple(names),
            classes=classes or ("", ""),
            target=self.target,
            sites=self._sites(rows),
            indicators=indicators,
            levels=levels,
            set_aside=set_aside,
            columns_read=sum(len(part.names) for part in parts),
            notes=tuple(notes),
            private_notes=tuple(self.joined.private_notes),
        )

    def _check_classes(self, classes: tuple[str, str] | None, y: Ints, patients: Ints) -> None:
        for label, name in enumerate(classes or ()):
            count, rows = len(set(patients[y == label].tolist())), int((y == label).sum())
            if count >= MIN_PATIENTS:
                continue
            hint = ""
            if rows >= MIN_PATIENTS:
                by = some(map(repr, self.patients.keys)) or "being exact copies"
                hint = f" Its {rows} rows are grouped by {by}; --id names another patient column."
            elif len(set(self.labels) - {""}) > 2:
                hint = " Correct the label, or choose the classes to compare with --classes."
            raise InputError(
                f"The class {name!r} of {self.target!r} has {counted(count, 'patient')}; "
                f"a study needs at least {MIN_PATIENTS} in each.{hint}"
            )

    def _sites(self, rows: Ints) -> tuple[str, ...] | None:
        if self.sites is None:
            return None
        if len(lacking := rows[self.sites[rows] == ""]):
            raise InputError(f"The site is missing for {some(self.joined.row_names()[lacking])}.")
        return tuple(self.sites[rows])

    def _drop_unreliable(
        self, chosen: Sequence[list[Feature]], set_aside: dict[str, str]
    ) -> list[str]:
        notes, least, untested = [], self.reading.min_icc, sum(map(len, chosen))
        for retest in self.retests:
            agreement = retest.agreement(self.joined.parts, chosen)
            low = {n: f"ICC under {least:g}" for n in agreement if not agreement[n] >= least}
            set_aside |= low
            untested -= len(agreement)
            for own in chosen:
                own[:] = [feature for feature in own if feature.name not in low]
            notes.append(
                f"In {len(retest.readings)} readings of {retest.patients} cases, {len(low):,} of "
                f"{counted(len(agreement), 'feature')} had an ICC(2,1) under {least:g}: dropped."
            )
        if untested > 0:
            notes.append(
                f"Kept untested, as the readings lack them: {counted(untested, 'feature')}."
            )
        return notes


def _source(joined: Joined, reading: Reading, **given: Texts) -> Source:
    for role, name in (
        ("outcome", reading.target),
        ("group", reading.group),
        ("site", reading.site),
    ):
        if name and role in given:
            joined.hide(name, role)
        elif name:
            given[role] = joined.column(name, role)
    drop_columns(joined.parts, reading.drop)
    spelled = [
        p.table.names[at] for p in joined.all_parts for at in p.roles if p.roles[at] == "outcome"
    ]
    return Source(
        joined,
        reading,
        target=spelled[0] if spelled else reading.target or "y",
        labels=as_labels(given.get("outcome", np.full(len(joined), "", dtype=object))),
        patients=Patients(joined, reading, given.get("group")),
        sites=as_levels(given["site"]) if "site" in given else None,
        retests=retests(reading, joined.parts),
    )
