"""Which columns identify patients or rows."""

import re
from enum import IntEnum

import numpy as np

from raysel.arrays import Flags, Floats
from raysel.data.io.cells import are_dates
from raysel.data.io.table import MAX_LEVELS, UNNAMED, Table
from raysel.data.values.units import holds_quantities
from raysel.data.words.vocabulary import Words, name_words

FILE_NAME = "the file's name"  # why the column that stacking adds is no feature
LEADING_COLUMNS = 20  # how far to look for a numeric id that has no telling name
MOST_COUNTERS = 4
PERSON, ANIMAL, TAG = (Words("ids", name).pattern for name in ("person", "animal", "tag"))
PATIENT_ID = re.compile(
    rf"(\w+ )*(({PERSON}|{ANIMAL}|pat|pt|sub)s? ?({TAG})|mrn)( \d)?|{PERSON}|{ANIMAL}"
    rf"|({PERSON}) ?(id .+|idx|index)|id ?({PERSON})"
    rf"|(id|n[uú]m[eé]ro|c[oó]digo|номер) (d\w+ )?({PERSON})"
    rf"|{Words('ids', 'patient').pattern}"
)
PATIENT_NAME = re.compile(rf"(info )?({PERSON})s? ?name|(full |last |sur)?name")
OTHER_ID = re.compile(
    r"(?!.*glcm)(.+ (id|uid)|id .+)|fid|accession( number| no)?|image|mask|file ?(name)?"
    rf"|(sample|record|study|scan|image|exam|series|serial|hospital|nhs|chart) ?({TAG})|sample"
)
REGION = r"lesion|roi|segment|node|nodule|slice"
REGION_KEY = re.compile(rf"({REGION})( ({TAG}|name))?")
ROW = rf"{REGION}|series|visit|session|scan|time ?point|reader"
ROW_NAME = re.compile(rf"({ROW})( \w+)?")
ROW_KEY = re.compile(rf"({ROW})( ({TAG}|name))?")
SITE, BESIDE_SITE = Words("sites", "site"), Words("sites", "beside")
SHARED = re.compile(r"\b(site|cent(er|re)|scanner|batch|cohort|group|class|label)\b")
ROW_COUNTER = re.compile(
    rf"level 0|row( ?(no|num|number|names?))?|{Words('ids', 'counter').pattern}|"
)
FREESURFER_CORNER = re.compile(r"Measure:\w+|[lr]h\.(aparc|BA)[\w.]+")


class IdKind(IntEnum):
    """What a column identifies, from the surest sign of a patient to the weakest."""

    PATIENT = 0
    ID = 1
    NAME = 2
    OTHER = 3
    UNLABELLED = 4


def id_columns(table: Table) -> dict[int, IdKind]:
    """The columns that are ids by their name or their place."""
    found = {}
    for column, name in enumerate(table.names):
        if table.metadata.get(column) == FILE_NAME:
            continue
        if table.whole[column] or column in table.words or name[-2:].lower() == "id":
            kind = _kind(table, column)
            if kind is not None:
                found[column] = kind
    return found


def patient_column(table: Table, kinds: dict[int, IdKind]) -> int | None:
    """The id that most plainly stands for the patient."""
    ranked = []
    for column, kind in kinds.items():
        distinct = len(set(table.text(column)) - {""})
        if distinct and (kind <= IdKind.ID or may_be_patient(table, column)):
            ranked.append((kind, -distinct if kind == IdKind.OTHER else 0, column))
    return min(ranked)[-1] if ranked else None


def may_be_patient(table: Table, column: int, fewest: int = 8) -> bool:
    """Whether an id of no plain kind is mostly filled in, and is no site or the like."""
    texts = table.text(column)
    filled = texts[texts != ""]
    enough = len(set(filled)) >= min(fewest, len(table) / 2) and len(filled) > len(table) / 2
    words = name_words(table.names[column])
    # A hospital number may be the patient's or the site's.
    is_hospital = "hospital" in words or names_site(table.names[column])
    few = len(set(filled)) < max(30, len(filled) / 8)
    return enough and not (SHARED.search(words) or (is_hospital and few))


def names_site(name: str) -> bool:
    """Whether a name plainly is a centre's or a scanner's: SITE_ID is, and tumor_site is not."""
    words = name_words(name).split()
    return SITE.among(words) and all(word in SITE or word in BESIDE_SITE for word in words)


def is_varied(table: Table, column: int) -> bool:
    """Whether it has too many values to be a category."""
    return len(set(table.text(column)) - {""}) > min(MAX_LEVELS, max(2, len(table) / 2))


def is_index_name(name: str) -> bool:
    return bool(UNNAMED.fullmatch(name)) or (
        len(name) < 12 and bool(ROW_COUNTER.fullmatch(name_words(name)))
    )


def row_numbers(table: Table) -> Flags:
    """Whole numbers that only rise, or nearly always by one, or are a shuffled count."""
    counts = np.zeros(len(table.names), dtype=bool)
    if len(table) < 8:
        return counts
    columns = np.flatnonzero(table.whole)
    head = table.block(np.arange(min(len(table), 64)), columns)
    rising = (np.diff(head[:24], axis=0) <= 0).mean(axis=0) < 0.25
    distinct_head = (np.diff(np.sort(head, axis=0), axis=0) != 0).all(axis=0)
    whole = table.numbers[:, columns[distinct_head]]
    spans = np.fmax.reduce(whole, axis=0).astype(float) - np.fmin.reduce(whole, axis=0)
    rising[distinct_head] |= spans == len(table) - 1
    for column in columns[rising]:
        values = table.numbers[:, column].astype(float)
        values = values[np.isfinite(values)]
        counts[column] = len(values) >= 8 and ((np.diff(values) > 0).all() or counts_rows(values))
    if counts.sum() > MOST_COUNTERS:  # features that were turned into ranks
        counts[counts] = (np.diff(table.numbers[:, counts], axis=0) == 1).mean(axis=0) > 0.8
    return counts


def counts_rows(values: Floats) -> bool:
    """Whether whole numbers nearly always rise by one, or are a shuffled count."""
    values = values[np.isfinite(values)]
    return bool((np.diff(values) == 1).mean() > 0.8 or (np.diff(np.sort(values)) == 1).all())


def _kind(table: Table, column: int) -> IdKind | None:
    name = table.names[column]
    words = name_words(name)
    is_text = column in table.words and table.words[column].mean() > 0.5
    if words == "id":  # also a texture feature, the inverse difference, which lies in 0..1
        values = table.numbers[:, column]
        return IdKind.ID if table.whole[column] or is_text or (values > 1).all() else None
    if PATIENT_ID.fullmatch(words):
        # A column `case` may say yes or no, and one called `dog` may count pets.
        most = 2 if re.fullmatch(PERSON, words) else 5 if re.fullmatch(ANIMAL, words) else 0
        is_flag = len(set(table.text(column))) <= most < len(table)
        is_gene = len(words) == 3 and words.isascii() and not (is_text or table.whole[column])
        return None if is_flag or is_gene else IdKind.PATIENT
    if not (is_text or table.whole[column]):
        return None
    if column == 0 and FREESURFER_CORNER.fullmatch(name):
        return IdKind.ID
    if is_text and PATIENT_NAME.fullmatch(words):
        return IdKind.NAME
    if OTHER_ID.fullmatch(words):
        return IdKind.OTHER
    leads = column in table.index_columns or all(
        map(UNNAMED.fullmatch, table.names[: min(column, 3)])
    )
    is_label = leads and (is_text or _counts_patients(table, column))
    if is_label and (UNNAMED.fullmatch(name) or is_varied(table, column)):
        texts = table.text(column)
        return None if are_dates(texts) or holds_quantities(texts) else IdKind.UNLABELLED
    return None


def _counts_patients(table: Table, column: int) -> bool:
    """1, 1, 2, 2, 2, 3 and so on. A table sorted by age or by a count has gaps or long runs."""
    values = table.numbers[:, column].astype(float)
    steps = np.diff(values)
    if not ((steps >= 0).all() and (steps == 0).any() and (steps > 0).sum() >= MAX_LEVELS):
        return False
    if column in table.index_columns or is_index_name(table.names[column]):
        return True
    runs = np.unique(values, return_counts=True)[1]
    return bool(values[0] % 100 == 1 and steps.max() == 1 and runs.max() <= 3 * np.median(runs))
