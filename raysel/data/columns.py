"""Which columns become features, and why the others do not."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import translate
from typing import NamedTuple

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.data import ids, leaks
from raysel.data.cells import AMBIGUOUS, PERCENTAGE, Texts, are_dates, as_levels, as_texts, folded
from raysel.data.part import Part
from raysel.data.table import UNNAMED, Table
from raysel.errors import InputError, suggestion

DIAGNOSTICS = re.compile(r"(?<![a-z])(diagnostics|general_info)[_.]")
LIFEX_DIVIDER = "FEATURE RESULTS"
LIFEX_METADATA = ("INFO_", "PARAMS_", "CHECK_")
PLINK_HEADER = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"]
DATE_NAME = re.compile(r"(?:(?<![A-Za-z])(?i:date|dob|datetime|timestamp)|Date)(?![a-z])")
GRADE = re.compile(r"\d[a-d+]", re.I)
LONGEST_LEVEL = 60
BLOCK_CELLS = 1 << 19


class Feature(NamedTuple):
    name: str
    column: int
    level: str | None = None  # the value that an indicator marks
    levels: tuple[str, ...] = ()  # every value of its column


def drop_columns(parts: Sequence[Part], patterns: Sequence[str]) -> None:
    """Give the columns that --drop names their reason. A pattern must match something."""
    for pattern in patterns:
        literal = re.escape(pattern) + r"\Z"
        matches = re.compile(f"{literal}|{translate(pattern)}", re.I).match
        found = [
            (part, column)
            for part in parts
            for column, names in enumerate(zip(part.names, part.table.names, strict=True))
            if any(map(matches, names))
        ]
        if not found:
            hint = suggestion(pattern, (name for part in parts for name in part.names))
            raise InputError(f"--drop {pattern!r} matches no column.{hint}")
        for part, column in found:
            part.roles.setdefault(column, "dropped on request")


def choose_features(
    part: Part, rows: Ints, y: Ints | None, patients: Ints
) -> tuple[list[Feature], dict[int, str]]:
    """The features that these rows of a table offer, and the reason for each other column."""
    table = part.table
    reasons = dict(_reasons_by_name(part)) | part.roles
    filled = np.isfinite(table.numbers)[rows]
    for column, words in table.words.items():
        filled[:, column] |= words[rows] if column in reasons else table.text(column)[rows] != ""
    counts = filled.sum(axis=0)
    suspects = leaks.may_name_rows(table, rows, patients)
    flagged = {"empty": counts == 0, "mostly empty": counts < len(rows) / 2}
    if y is not None:
        suspects |= leaks.may_give_outcome(table, rows, y)
        in_positive = filled[y == 1].sum(axis=0)
        flagged["filled in for one class only"] = (in_positive == 0) | (in_positive == counts)
    flagged["row number"] = part.row_numbers
    for reason, flags in flagged.items():
        for column in np.flatnonzero(flags).tolist():
            reasons.setdefault(column, reason)

    levels: dict[int, tuple[str, ...]] = {}
    for column in sorted({*np.flatnonzero(suspects).tolist(), *table.words} - reasons.keys()):
        values = table.block(rows, np.array([column]))[:, 0]
        if column in table.words and table.words[column][rows].any():
            texts = as_levels(table.text(column)[rows])
            found = sorted(set(texts) - {""})
            if reason := _unfit_text(part, column, rows, texts, found):
                reasons[column] = reason
                continue
            levels[column] = tuple(found)
            values = np.where(texts == "", np.nan, leaks.numbered(texts))
        if y is not None and leaks.gives_outcome(values, y):
            reasons[column] = "recodes the outcome"
        elif leaks.names_rows(values, patients):
            reasons[column] = "names a row within its patient"

    features = []
    for column, name in enumerate(part.names):
        if column in levels and column not in reasons:
            own = levels[column]
            marked = own if len(own) > 2 else own[1:]
            features += [Feature(f"{name}={level}", column, level, own) for level in marked]
        elif column not in reasons:
            features.append(Feature(name, column))
    return features, reasons


def fill(out: Floats, table: Table, rows: Ints, features: Sequence[Feature]) -> None:
    """Write the features' values, a few rows at a time so that no second copy is held."""
    columns = np.array([feature.column for feature in features], dtype=np.int64)
    step = max(1, BLOCK_CELLS // max(1, len(columns)))
    for start in range(0, len(rows), step):
        out[start : start + step] = table.block(rows[start : start + step], columns)
    for at, (_, column, level, levels) in enumerate(features):
        if level is not None:
            texts = as_texts(table.cells(column), levels)[rows]
            keys = [folded(text) if text else None for text in texts]
            known = set(map(folded, levels)) or set(keys) - {None}
            out[:, at] = [key == folded(level) if key in known else np.nan for key in keys]


def _reasons_by_name(part: Part) -> Iterator[tuple[int, str]]:
    """Where a column has several reasons, the last one counts."""
    table = part.table
    yield from dict.fromkeys(table.index_columns, "index").items()
    is_lifex = LIFEX_DIVIDER in table.positions or "INFO_PatientName" in table.positions
    for column, name in enumerate(table.names):
        coded = table.whole[column]
        if UNNAMED.fullmatch(name) or (coded and column < 3 and ids.is_index_name(name)):
            numbered = coded and np.isfinite(table.numbers[:, column]).all()
            yield column, "row number" if numbered else "no name"
        elif coded and DATE_NAME.search(name):
            yield column, "date"
        if column in part.kinds:
            yield column, "id"
        if ("diagnostics" in name or "general_info" in name) and DIAGNOSTICS.search(name):
            yield column, "PyRadiomics diagnostics"
        elif is_lifex and name.startswith(LIFEX_METADATA):
            yield column, "LIFEx metadata"
    if LIFEX_DIVIDER in table.positions:
        first = table.positions.get("INFORMATIONS", 0)
        yield from (
            (at, "LIFEx metadata") for at in range(first, table.positions[LIFEX_DIVIDER] + 1)
        )
    if table.names[:6] == PLINK_HEADER:
        yield from ((at, "PLINK sample field") for at in range(6))


def _unfit_text(part: Part, column: int, rows: Ints, texts: Texts, levels: list[str]) -> str:
    """Why a column with words in it gives no indicators, if so."""
    table = part.table
    words = texts[table.words[column][rows]]
    few = len(levels) <= min(ids.MAX_LEVELS, max(2, len(rows) / 2))
    if are_dates(texts):
        return "date"
    numbers = table.numbers[rows, column]
    numbers = numbers[np.isfinite(numbers)]
    # Many different numbers beside a word or two are measurements, however often the words occur.
    numeric = len(numbers) >= len(words) or len(set(numbers)) > 3 * len(set(words))
    numeric |= all(AMBIGUOUS.fullmatch(word) or PERCENTAGE.fullmatch(word) for word in words)
    if numeric and not (few and all(map(GRADE.fullmatch, words))):
        table.refuse_words(column, rows, f", or add --drop {part.names[column]!r}")
    if len(levels) == 1:
        return "one value throughout"
    return "" if few and max(map(len, levels)) <= LONGEST_LEVEL else "free text"
