"""Numbers as they are written with something beside them: 3.2 cm, <0.6, 2a."""

import re
from typing import Literal, NamedTuple
from unicodedata import normalize

from raysel.data.io.cells import BRACKETED, QUANTITY, Texts
from raysel.data.words.vocabulary import VOCABULARY

Side = Literal["below", "above"]

UNITS = {
    spelling: spellings.split()[0]
    for spellings in VOCABULARY["values"]["units"]
    for spelling in spellings.split()
}
DICOM_AGE = re.compile(r"\d{3}[DWMY]")
# A limit, a spread or a remark beside a number: <0.5, 3.2 ± 0.4, 12 (left).
QUALIFIED = re.compile(r"[<>≤≥~]=?\s*[\d.,]+.{0,12}|[+-]?[\d.,]+\s*(±|\+/-|\(|\[|\*).{0,16}")
GRADE = re.compile(r"\d[a-d+]", re.I)
MOSTLY = 0.8  # of a column's words

STATED_LIMIT = re.compile(r"([<>≤≥])=?\s*([+-]?[.,]?\d.*)")
LIMIT_WORDS: dict[Side, re.Pattern[str]] = {
    side: re.compile(VOCABULARY["limits"][side], re.VERBOSE) for side in ("below", "above")
}
DOUBTFUL_WORDS: dict[str, Side] = VOCABULARY["limits"]["doubtful"]


class Limit(NamedTuple):
    side: Side
    number: str | None = None  # as written, if the cell gives it
    is_doubtful: bool = False  # ND may as well mean "not done"


def limit_of(text: str) -> Limit | None:
    """What a cell says of a value outside an assay's range."""
    text = normalize("NFKC", text).lower()
    if stated := STATED_LIMIT.fullmatch(text):
        return Limit("below" if stated[1] in "<≤" else "above", stated[2])
    letters = re.sub(r"[\s._-]", "", text)
    if letters in DOUBTFUL_WORDS:
        return Limit(DOUBTFUL_WORDS[letters], is_doubtful=True)
    return next(
        (Limit(side) for side, form in LIMIT_WORDS.items() if form.fullmatch(letters)), None
    )


def number_and_unit(text: str) -> tuple[str, str] | None:
    if not (match := QUANTITY.fullmatch(text)):
        return None
    number = match["number"]
    unit = normalize("NFKC", match["unit"] or match["before"]).lower().removesuffix(".")
    is_measured = bool(match["space"] or re.search(r"[.,]\d", number)) or "/" in unit
    # 12L and 3d are more often a sample and a grade than litres and days.
    is_known = unit in UNITS and (len(unit) > 1 or unit not in "dghlmstw")
    if unit and (is_measured or is_known or DICOM_AGE.fullmatch(text)):
        return number, UNITS.get(unit, unit)
    return None


def hold_quantities(texts: Texts) -> bool:
    """Whether most cells are a number with something beside it, and so are no names or prose."""
    filled = texts[texts != ""]
    quantities = sum(
        bool(number_and_unit(text) or BRACKETED.fullmatch(text) or QUALIFIED.fullmatch(text))
        for text in filled
    )
    return bool(quantities > MOSTLY * len(filled))


def have_one_ending(texts: Texts) -> bool:
    """Whether all are a number and the same letters, which may be a unit that is not listed."""
    endings = {match and match["unit"] for match in map(QUANTITY.fullmatch, set(texts) - {""})}
    return len(endings) == 1 and None not in endings
