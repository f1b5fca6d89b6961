"""What a cell's text means: a number, a missing value or a word."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from raysel.arrays import Flags, Floats
from raysel.spreadsheet import unescaped

Texts = NDArray[np.object_]  # one str a row; "" is missing

EXCEL_ERRORS = "#n/a #div/0! #value! #ref! #name? #num! #null! #spill! #calc! #nv #wert! #zahl!"
MISSING = frozenset(
    {"", "not available", *EXCEL_ERRORS.split(), "#na", "na", "n/a", "n.a.", "n.a", "<na>"}
    | {"nan", "nat", "null", "(null)", "\\n", "missing", "unknown", "?", "."}
    | {"not reported", "'--", "[not available]", "[not applicable]", "[not evaluated]"}
    | {"[unknown]", "[pending]", "[discrepancy]", "[completed]", "[not reported]"}
    | {"k.a.", "k. a.", "n/d", "s/d", "н/д", "缺失", "不详", "未知", "不明", "欠損", "결측"}
)
DASHES = frozenset({"-", "--", "---", "\N{EN DASH}", "\N{EM DASH}"})
INFINITIES = {sign + word for sign in ("", "+", "-") for word in ("inf", "infinity", "∞")}
STROKES = {"/", "\\", "_", "*", "`", "'", "..", "...", "\N{HORIZONTAL ELLIPSIS}"}
# Missing among numbers, but a value among words. LIFEx writes "private" for what it withholds.
NO_NUMBER = MISSING | DASHES | INFINITIES | STROKES | {"none", "nil", "private", "-nan"}
NO_NAME = NO_NUMBER | {"nd", "n.d.", "undetermined"}  # of a column or a class, beside numbers
RESPELLINGS = (
    ("\N{MINUS SIGN}", "-"),
    (r"^'", ""),
    (r"^\(?([^()]+?)[+-](?:0|0\.0|[\d.]+e-\d\d+)j\)?$", r"\1"),  # PyRadiomics' complex numbers
    (r"^(?:np\.float\d+|array)\((.+)\)$", r"\1"),
    (r"^\[+\s*([^\[\]\s,]+)\s*\]+$", r"\1"),  # a list or an array of one number
    (r"^(?:tensor\(([^(),]+)\)|\(([^(),]+),\))$", r"\1\2"),
    (r"^true$", "1"),
    (r"^false$", "0"),
    (r"[\s\x{a0}\x{202f}]*%$", "e-2"),
)
FULL_WIDTH = r"^[\x{ff0b}-\x{ff19}\d.,+-]+$"  # digits, as East Asian keyboards type them
SPACERS = r" '\x{a0}\x{202f}\x{2009}\x{2019}"
AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
PERCENTAGE = re.compile(r"[+-]?[\d.,]+\s*%")
BRACKETED = re.compile(r"\(\s*[\d.,]+\s*\)")  # an accountant's negative number, or not
QUANTITY = re.compile(
    r"(?P<before>[$€£]?)\s*(?P<number>[+\N{MINUS SIGN}-]?[.,]?\d[\d.,]*(?:[eE][+-]?\d+)?)"
    r"(?P<space>\s*)(?P<unit>(?:[^\W\d_]|[°$€£])[\w/^°.]*)?"
)
LABEL_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.I)
PLUSES = re.compile(r"\d?\++")  # beside these, a dash is the negative grade
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d\d){1,2}|\d\d?:\d\d(:\d\d)?"
    rf"|\d\d?[-. ]*{MONTH}[-, ]*\d*|{MONTH}[- ]\d+,?)([ T].*)?",
    re.I,
)
BATCH_CELLS = 50_000


class Parsed(NamedTuple):
    numbers: Floats  # rows x columns; NaN where there is no number
    words: Flags  # cells that are neither a number nor missing
    has_comma: bool  # whether any cell looks like a number with a comma in it
    percentages: Flags | None = None


def parse_numbers(columns: Sequence[pa.ChunkedArray]) -> Parsed:
    """Read text columns with the decimal mark that the column, or else the table, bears out.

    A cell such as 1,234 that nothing explains counts as a word.
    """
    point = _parse(columns, ".", ",")
    if not point.has_comma:
        return point
    comma = _parse(columns, ",", ".")
    votes = point.words.sum(axis=0) - comma.words.sum(axis=0)
    votes[votes == 0] = votes.sum()
    doubtful = (np.abs(point.numbers - comma.numbers) > 0) & (votes == 0)
    by_point, by_comma = np.abs(point.numbers), np.abs(comma.numbers)
    separated = np.where(votes > 0, by_comma > by_point, by_point > by_comma)
    np.copyto(point.numbers, comma.numbers, where=votes > 0)
    np.copyto(point.words, comma.words, where=votes > 0)
    # A lone 1,250 among small numbers may as well be a slip of the finger.
    small = ~((np.abs(point.numbers) >= 100) & ~separated).any(axis=0)
    doubtful |= separated & small & (separated.mean(axis=0) <= 0.1)
    point.numbers[doubtful], point.words[doubtful] = np.nan, True
    return point


def parse_texts(texts: Sequence[str]) -> Parsed:
    """As `parse_numbers`, for one column."""
    return parse_numbers([pa.chunked_array([texts], pa.string())])


def as_texts(cells: Iterable[object], known: Iterable[str] = ()) -> Texts:
    """Ids or labels: trimmed, with 7.0 as 7 and every missing value as ''.

    `known` are the values that the column had in training.
    """
    texts = ["" if cell is None else str(cell).strip() for cell in cells]
    distinct = set(texts)
    missing = MISSING if any(map(PLUSES.fullmatch, {*distinct, *known})) else MISSING | DASHES
    clean = {
        text: "" if text.lower() in missing else re.sub(r"^(-?\d+)\.0$", r"\1", unescaped(text))
        for text in distinct
    }
    return np.array([clean[text] for text in texts], dtype=object)


def are_dates(texts: Texts) -> bool:
    return bool(sum(bool(DATE.fullmatch(text)) for text in texts) > (texts != "").sum() / 2)


def folded(text: str) -> str:
    """The same for texts that differ only in case, spaces, Unicode form or a final full stop."""
    return "".join(normalize("NFKC", text).casefold().split()).removesuffix(".")


def as_levels(texts: Texts) -> Texts:
    """Labels that differ only in case or spaces, all in their commonest spelling."""
    counts = Counter(texts)
    commonest: dict[str, str] = {}
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        commonest.setdefault(folded(text), " ".join(text.split()))
    spelling = {text: commonest[folded(text)] for text in counts}
    return np.array([spelling[text] for text in texts], dtype=object)


def as_labels(texts: Texts) -> Texts:
    """One spelling for each class: 1.0 is 1, and ' ad' is 'AD'."""
    numbers = {text: label_number(text) for text in set(texts) if text.lower() not in NO_NAME}
    if len(numbers) < 2 or None in numbers.values():
        return as_levels(texts)
    spelling = {text: f"{number:.15g}" for text, number in numbers.items()}
    return np.array([spelling.get(text, "") for text in texts], dtype=object)


def label_number(label: str) -> float | None:
    return float(label.replace(",", ".")) + 0.0 if LABEL_NUMBER.fullmatch(label) else None


def same_label(label: str, other: str) -> bool:
    number = label_number(label)
    return folded(label) == folded(other) or (number is not None and number == label_number(other))


def _parse(columns: Sequence[pa.ChunkedArray], decimal: str, thousands: str) -> Parsed:
    """Many columns go through Arrow as one array, as a call a column would dominate the time."""
    rows = len(columns[0]) if columns else 0
    numbers = np.empty((len(columns), rows))
    words = np.zeros(numbers.shape, dtype=bool)
    step = max(1, BATCH_CELLS // max(rows, 1))

    def parse_batch(start: int) -> bool:
        batch = slice(start, start + step)
        cells = pa.concat_arrays([chunk for column in columns[batch] for chunk in column.chunks])
        parsed = parse_cells(cells, decimal, thousands)
        numbers[batch], words[batch] = (part.reshape(-1, rows) for part in parsed[:2])
        if parsed.percentages is not None:
            # 79 beside 76% must not be a hundred times as much.
            marked = parsed.percentages.reshape(-1, rows)
            marked &= ((numbers[batch] > 1) & ~marked).any(axis=1, keepdims=True)
            numbers[batch][marked], words[batch][marked] = np.nan, True
        return parsed.has_comma

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        commas = list(pool.map(parse_batch, range(0, len(columns) if rows else 0, step)))
    return Parsed(numbers.T, words.T, any(commas))


def parse_cells(cells: pa.Array, decimal: str, thousands: str) -> Parsed:
    """Tries the cheapest reading first."""
    no_words = np.zeros(len(cells), dtype=bool)
    if (plain := _cast(cells, decimal)) is not None:
        return Parsed(plain, no_words, False)
    cells = pc.ascii_lower(pc.utf8_trim_whitespace(cells))
    cells = pc.if_else(pc.is_in(cells, pa.array(NO_NUMBER)), None, cells)
    if (plain := _cast(cells, decimal)) is not None:
        return Parsed(plain, no_words, False)

    percentages = np.array(pc.match_substring_regex(cells, r"\d\W*%$").fill_null(False))
    odd = pc.match_substring_regex(cells, r"[^\d.,e+-]").fill_null(False)
    respelled = cells.filter(odd)
    is_full_width = pc.match_substring_regex(respelled, FULL_WIDTH)
    respelled = pc.if_else(is_full_width, pc.utf8_normalize(respelled, "NFKC"), respelled)
    for pattern, replacement in RESPELLINGS:
        respelled = pc.replace_substring_regex(respelled, pattern, replacement)
    cells = pc.replace_with_mask(cells, odd, respelled)
    spacer = f"[{thousands}{SPACERS}]"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{spacer}\d{{3}})+)"
    number = rf"^[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[+-]?\d+)?$"
    words = pc.invert(pc.match_substring_regex(cells, number)).fill_null(False)
    digits = pc.replace_substring_regex(pc.if_else(words, None, cells), spacer, "")
    numbers = pc.replace_substring(digits, decimal, ".").cast(pa.float64())
    has_comma = pc.any(pc.match_substring_regex(cells, r"^[^(\[{a-z]*\d,\d")).as_py()
    return Parsed(np.asarray(numbers), np.asarray(words), bool(has_comma), percentages)


def _cast(cells: pa.Array, decimal: str) -> Floats | None:
    if decimal != ".":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, decimal, ".")
    try:
        cells[:100].cast(pa.float64())  # Arrow is slow to fail on many cells
        return np.asarray(cells.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
