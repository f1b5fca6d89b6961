"""Long tables, as Olink and qPCR software write them: a row for each sample and feature."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from raysel.arrays import Flags, Ints
from raysel.data.findings import Code, found
from raysel.data.io.cells import Texts, are_dates, as_levels, folded, label_number
from raysel.data.io.table import Table, check_size, clean_names, words_by_column
from raysel.data.numbering import counts_from_one
from raysel.data.patients.groups import crossed, numbered
from raysel.data.patients.ids import IdKind, id_columns
from raysel.data.reading import Reading
from raysel.data.values.missing import outlying_codes
from raysel.data.wording import some
from raysel.data.words import ids
from raysel.data.words.vocabulary import VOCABULARY
from raysel.errors import InputError

NAME_WORDS, INSTRUMENT_WORDS, GENERAL_WORDS = (
    VOCABULARY["layouts"][key].split() for key in ("long_name", "long_reading", "long_value")
)
VALUE_WORDS = [*INSTRUMENT_WORDS, *GENERAL_WORDS]
OCCASION = re.compile(r"(\w+ )?(time|date|day|week|month|tissue|condition|treatment)s?( \w+)?")
MOST_COLUMNS = 40
FEWEST_SAMPLES = 4
FEWEST_NAMED, FEWEST_UNNAMED = 2, 6  # features, if their column's name is plain or is not
LEAST_FILLED = 0.5  # of the grid of samples and features
MOST_REPLICATES = 4  # on average
AS_FILLED = 0.8  # of the grid as it was, once a column has divided its samples


class Grid(NamedTuple):
    name_column: int
    samples: Ints  # each row's sample
    features: Ints  # and its feature


def widened(table: Table, reading: Reading, needed: Sequence[str] = ()) -> Table:
    """A row for each sample and a column for each feature, if it is a long table.

    `needed` are a frozen model's columns.
    """
    if reading.long == ("none",) or table.transposed is None:
        return table
    if reading.long:
        return _as_asked(table, reading)
    if len(table.names) > MOST_COLUMNS or (needed and table.positions.keys() >= set(needed)):
        return table
    roles = {table.find(name) for name in (reading.target, reading.event, reading.site) if name}
    for name_column, is_plain in _name_columns(table, needed):
        grid = _grid(table, name_column, reading, 1 if needed else FEWEST_SAMPLES)
        if name_column in roles or grid is None or not (varying := _varying(table, grid)):
            continue
        named = [at for word in VALUE_WORDS for at in varying if _letters(table, at) == word]
        is_an_export = bool(named) and _letters(table, named[0]) in INSTRUMENT_WORDS
        # More measurements side by side than names: such as a row before and after a treatment.
        if len(varying) > len(table.profile[name_column].values) and not is_an_export:
            continue
        if len(varying) == 1 or (is_plain and named):
            return _pivoted(table, grid, (named or varying)[0], reading)
        if is_plain:
            name, values = table.names[name_column], [table.names[at] for at in varying]
            raise InputError(
                f"{table.source} has a row for each sample and {name}, and the values may be in "
                f"{some(map(repr, values))}. Name one, as in --long {f'{name},{values[0]}'!r}. "
                "To study the rows as they are, add --long none."
            )
    return table


def _as_asked(table: Table, reading: Reading) -> Table:
    if len(reading.long) != 2:
        raise InputError("--long takes the column of names and that of values, as in Assay,NPX.")
    name_column, value_column = map(table.find, reading.long)
    if name_column is None or value_column is None:
        return table
    grid = _grid(table, name_column, reading, fewest=1, least_filled=0)
    if grid is None:
        raise InputError(f"No column of {table.source} names the samples. Name it with --id.")
    return _pivoted(table, grid, value_column, reading)


def _name_columns(table: Table, needed: Sequence[str]) -> Iterator[tuple[int, bool]]:
    """The text columns that may name features, and whether that is plain."""
    texts = [at for at in table.words if table.profile[at].is_text]
    if needed:
        yield from ((at, True) for at in texts if not table.profile[at].values.isdisjoint(needed))
        return
    named = [at for word in NAME_WORDS for at in texts if _letters(table, at) == word]
    yield from ((at, True) for at in named if len(table.profile[at].values) >= FEWEST_NAMED)
    for at in texts:
        profile = table.profile[at]
        names_rows = ids.ROW_NAME.fullmatch(profile.wording) or ids.names_site(profile.name)
        are_many = len(profile.values) >= FEWEST_UNNAMED
        if are_many and at not in named and not names_rows and profile.is_label:
            yield at, False


def _grid(
    table: Table,
    name_column: int,
    reading: Reading,
    fewest: int,
    least_filled: float = LEAST_FILLED,
) -> Grid | None:
    """The finest id of which most values meet most features, with what else tells rows apart."""
    feature_names = _as_written(table, name_column)
    features, names = numbered(feature_names), len(set(feature_names) - {""})
    if len(table) < fewest * names * least_filled or not names:
        return None
    grids = []
    for column in sorted(_sample_columns(table, reading) - {name_column}):
        samples = numbered(table.text(column))
        is_known = (table.text(column) != "") & (feature_names != "")
        count, cells = _counts(samples, features, is_known)
        if count < fewest or cells < max(least_filled * count * names, count + 1):
            continue
        if cells < is_known.sum():
            samples = _by_occasion(table, reading, Grid(name_column, samples, features), is_known)
            cells = _counts(samples, features, is_known)[1]
        if is_known.sum() <= MOST_REPLICATES * cells:
            grids.append((cells, Grid(name_column, np.where(is_known, samples, -1), features)))
    return max(grids, key=lambda each: each[0])[1] if grids else None


def _sample_columns(table: Table, reading: Reading) -> set[int]:
    """None, if each row is another patient's."""
    if reading.id and (named := table.find(reading.id)) is not None:
        return {named}
    kinds, profile = id_columns(table), table.profile
    patients = [profile[column] for column, kind in kinds.items() if kind is IdKind.PATIENT]
    if any(len(patient.values) == len(table) for patient in patients):
        return set()
    columns = {*kinds, *(at for at in profile.coded if _letters(table, at) == "samplename")}
    is_label = profile[0].is_label if profile[0].is_text else counts_from_one(profile[0].numbers)
    return columns | {0} if is_label else columns


def _counts(samples: Ints, features: Ints, rows: Flags) -> tuple[int, int]:
    """The samples in these rows, and the cells of the grid that they fill."""
    return len(set(samples[rows].tolist())), len(set(crossed(samples, features)[rows].tolist()))


def _by_occasion(table: Table, reading: Reading, grid: Grid, rows: Flags) -> Ints:
    """Rows of two visits, dates or outcomes are no replicates, and become two samples."""
    roles = {folded(name) for name in (reading.target, reading.event) if name}
    samples = grid.samples
    for column in set(range(len(table.names))) - {grid.name_column}:
        profile = table.profile[column]
        is_named = ids.ROW_NAME.fullmatch(profile.wording) or OCCASION.fullmatch(profile.wording)
        is_plain = is_named or folded(profile.name) in roles or are_dates(profile.texts)
        if not (is_plain or profile.is_text):
            continue
        divided = crossed(samples, np.unique(profile.texts, return_inverse=True)[1])
        (count, cells), (new_count, new_cells) = (
            _counts(codes, grid.features, rows) for codes in (samples, divided)
        )
        # Each visit has most of the features, and each well only one.
        if new_cells > cells and (is_plain or new_cells / new_count >= AS_FILLED * cells / count):
            samples = divided
    return samples


def _as_written(table: Table, column: int) -> Texts:
    """Among the names of features, Na is sodium and no gap."""
    written = [cell.strip() if isinstance(cell, str) else "" for cell in table.cells(column)]
    texts = table.text(column)
    return np.where(texts == "", np.array(written, dtype=object), texts)


def _varying(table: Table, grid: Grid) -> list[int]:
    """The columns of numbers that belong neither to a sample nor to a feature."""
    known = grid.samples >= 0
    is_one_sample = len(set(grid.samples[known].tolist())) == 1
    return [
        column
        for column in range(len(table.names))
        if not (table.profile[column].is_text or table.profile.row_numbers[column])
        and not _is_constant(table, column, grid.samples, known)
        and (is_one_sample or not _is_constant(table, column, grid.features, known))
    ]


def _is_constant(table: Table, column: int, groups: Ints, rows: Flags) -> bool:
    texts = as_levels(table.text(column)) if table.profile[column].is_text else table.text(column)
    rows = rows & (texts != "")
    return len(set(zip(groups[rows], texts[rows], strict=True))) == len(set(groups[rows]))


def _pivoted(table: Table, grid: Grid, value_column: int, reading: Reading) -> Table:
    is_known = grid.samples >= 0
    rows = np.flatnonzero(is_known)
    samples, features = (numbered(codes[rows].tolist()) for codes in (grid.samples, grid.features))
    shape = int(samples.max()) + 1, int(features.max()) + 1
    check_size(table.source, *shape)

    values = table.block(rows, np.array([value_column]))[:, 0]
    codes = [code for _, code, _ in outlying_codes(table, [value_column])]
    codes += [code for item in reading.missing if (code := label_number(item)) is not None]
    is_code = np.isin(values, codes)
    is_number = ~np.isnan(values) & ~is_code
    sums, counts = np.zeros(shape), np.zeros(shape)
    np.add.at(sums, (samples[is_number], features[is_number]), values[is_number])
    np.add.at(counts, (samples[is_number], features[is_number]), 1)
    numbers = np.where(counts > 0, sums / counts.clip(1), np.nan)
    # A code, or a word such as Undetermined, stands where no replicate gave a number.
    is_code &= counts[samples, features] == 0
    numbers[samples[is_code], features[is_code]] = values[is_code]
    written = np.full(shape, "", dtype=object)
    is_word = table.words.get(value_column, np.zeros(len(table), dtype=bool))[rows]
    written[samples[is_word], features[is_word]] = table.text(value_column)[rows[is_word]]
    words = (written != "") & (counts == 0)

    about_samples = [
        column
        for column in range(len(table.names))
        if column not in (grid.name_column, value_column)
        and _is_constant(table, column, grid.samples, is_known)
        and (shape[0] == 1 or len(table.profile[column].values) > 1)
    ]
    described = _first_filled(table, about_samples, rows, samples)
    names = _as_written(table, grid.name_column)[rows[np.unique(features, return_index=True)[1]]]
    start = len(about_samples)

    def cells(column: int) -> Iterable[object]:
        if column < start:
            return described.cells(about_samples[column])
        at = column - start
        return np.where(words[:, at], written[:, at], numbers[:, at])

    name, value = table.names[grid.name_column], table.names[value_column]
    findings = [*table.findings, found(Code.WIDENED, name=name, value=value, features=len(names))]
    if unread := [table.names[at] for at in _varying(table, grid) if at != value_column]:
        findings.append(found(Code.UNREAD_VALUES, *unread))
    if replicated := int((counts > 1).sum()):
        findings.append(found(Code.REPLICATES, count=replicated))
    kept = dict(enumerate(about_samples))
    return replace(
        described,
        names=clean_names([*(table.names[column] for column in about_samples), *names]),
        numbers=np.hstack([described.numbers[:, about_samples], numbers]),
        words={at: described.words[old] for at, old in kept.items() if old in described.words}
        | words_by_column(words, range(start, start + len(names))),
        cells=cells,
        index_columns=[at for at, old in kept.items() if old in table.index_columns],
        findings=findings,
        metadata={at: table.metadata[old] for at, old in kept.items() if old in table.metadata},
        codings={at: table.codings[old] for at, old in kept.items() if old in table.codings},
        transposed=None,
    )


def _first_filled(table: Table, columns: Sequence[int], rows: Ints, samples: Ints) -> Table:
    """A row for each sample, with what any of its rows says in these columns."""
    first_rows = rows[np.unique(samples, return_index=True)[1]]
    taken = np.repeat(first_rows[:, None], len(table.names), axis=1)
    for column in columns:
        filled = table.text(column)[rows] != ""
        taken[samples[filled], column] = rows[filled]
    return table.take(taken)


def _letters(table: Table, column: int) -> str:
    """A column's name without its spaces and marks, as the word lists have it."""
    return table.profile[column].wording.replace(" ", "")
