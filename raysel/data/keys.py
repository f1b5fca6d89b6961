"""The columns by which the rows of two tables are matched."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from raysel.data import ids
from raysel.data.cells import Texts, folded
from raysel.data.part import Part
from raysel.data.wording import some
from raysel.errors import InputError


def matching_keys(first: Part, second: Part, named: str | None) -> tuple[int, int]:
    """The column of each table by which to join them."""
    lefts, rights = _key_candidates(first, named), _key_candidates(second, named)
    scores = {}
    for a, left in lefts.items():
        for b, right in rights.items():
            kinds = (
                first.kinds.get(a, ids.Kind.UNLABELLED),
                second.kinds.get(b, ids.Kind.UNLABELLED),
            )
            same_name = ids.name_words(first.table.names[a]) == ids.name_words(
                second.table.names[b]
            )
            plain = max(kinds) <= ids.Kind.ID or (named and len(lefts) == len(rights) == 1)
            overlap = len(left & right)
            mostly = overlap > min(len(left), len(right)) / 2
            if mostly or (plain and overlap):
                # Each file may also count its own rows in an ID, which then matches best of all.
                patients = mostly and max(kinds) == ids.Kind.PATIENT
                named_alike = bool(plain and same_name)
                scores[a, b] = (same_name, (patients, named_alike, overlap, same_name, -sum(kinds)))
    files = f"{first.table.source} and {second.table.source}"
    if not scores:
        seen = " ".join(
            f"{part.file} has no id column."
            if part.key is None
            else f"{part.file} has {part.table.names[part.key]!r} "
            f"({some(part.text(part.key)[:3])})."
            for part in (first, second)
        )
        raise InputError(
            f"{files} share no patient id. {seen} Files are matched on ids that are written the "
            "same, never by row order: name the column with --id."
        )
    top = max(score for _, score in scores.values())
    best = [pair for pair, (_, score) in scores.items() if score == top]
    if len({(*first.text(a), *second.text(b)) for a, b in best}) > 1 and not all(
        scores[pair][0] for pair in best
    ):
        raise InputError(f"{files} can be matched in several ways. Name the id column with --id.")
    return best[0]


def _key_candidates(part: Part, named: str | None) -> dict[int, set[str]]:
    table = part.table
    if named and (column := table.find(named)) is not None:
        return {column: set(part.text(column)) - {""}}
    # Matching row numbers would be a join by position.
    positions = ids.row_numbers(table) & (np.fmin.reduce(table.numbers, axis=0) < len(table))
    leading = np.flatnonzero((table.whole & ~positions)[: ids.LEADING_COLUMNS]).tolist()
    if part.key is not None and part.kinds.get(part.key, 0) <= ids.Kind.ID:
        leading = []  # beside a plain id, other numbers are measurements that may match by chance
    candidates = {}
    for column in sorted({*part.kinds, *table.words, *leading}):
        texts = table.text(column)
        values = set(texts) - {""}
        if column not in part.kinds and column not in table.words:
            usable = len(values) == len(table) >= 8 or column == 0 < len(values) - ids.MAX_LEVELS
        else:
            usable = column == part.key or ids.is_varied(table, column)
        if usable:
            candidates[column] = set(texts[part.rows]) - {""}
    return candidates


def repeats(keys: Texts) -> bool:
    filled = keys[keys != ""]
    return len(set(filled)) < len(filled)


def with_row_keys(
    matched: Sequence[Part], second: Part, left: Texts, right: Texts
) -> tuple[Texts, Texts]:
    """Extend repeated ids by what both sides say of a row, such as its lesion or visit."""
    for b, name in enumerate(second.table.names if repeats(left) or repeats(right) else ()):
        if b == second.key or not (second.table.whole[b] or b in second.table.words):
            continue
        words = ids.name_words(name)
        if b not in second.kinds and not ids.ROW_NAME.fullmatch(words):
            continue
        found = ((part, a) for part in matched if (a := part.table.find(name)) is not None)
        if not (place := next(found, None)):
            continue
        first, a = place
        longer = _extended(left, first.text(a)), _extended(right, second.text(b))
        # A patient's only row serves all the others, unless it says that it is about one of them.
        still_match = len({*longer[0]} & {*longer[1]}) > len({*left} & {*right}) / 2
        if (repeats(left) and repeats(right)) or (ids.ROW_KEY.fullmatch(words) and still_match):
            left, right = longer
            first.roles[a] = second.roles[b] = "id"
    return left, right


def _extended(keys: Texts, by: Texts) -> Texts:
    return np.where(keys == "", "", keys + " / " + by)


def check_same_patients(first: Part, key: int, second: Part) -> None:
    """Refuse rows that were matched on running numbers, if they name different patients."""
    for kind in (ids.Kind.PATIENT, ids.Kind.NAME):
        own = [
            [column for column in part.kinds if part.kinds[column] == kind and column != used]
            for part, used in ((first, key), (second, second.key))
        ]
        if first.kinds.get(key) == ids.Kind.PATIENT or not all(own):
            continue
        for a, b in product(*own) if ids.row_numbers(first.table)[key] else ():
            for pair in zip(first.text(a), second.text(b), strict=True):
                if all(pair) and folded(pair[0]) != folded(pair[1]):
                    raise InputError(
                        f"Matched on {first.names[key]!r}, {pair[0]!r} of {first.file} would be "
                        f"{pair[1]!r} of {second.file}. Name the id column with --id."
                    )
