"""The columns by which the rows of two tables are matched."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from raysel.data.combine.aligned import AlignedTable
from raysel.data.io.cells import Texts, are_dates, folded
from raysel.data.io.table import MAX_LEVELS
from raysel.data.patients import ids
from raysel.data.wording import some
from raysel.data.words.vocabulary import name_words
from raysel.errors import InputError


def matching_keys(first: AlignedTable, second: AlignedTable, named: str | None) -> tuple[int, int]:
    """The column of each table by which to join them."""
    lefts, rights = _key_candidates(first, named), _key_candidates(second, named)
    scores = {}
    for (a, left), (b, right) in product(lefts.items(), rights.items()):
        kinds = (
            first.kinds.get(a, ids.IdKind.UNLABELLED),
            second.kinds.get(b, ids.IdKind.UNLABELLED),
        )
        same_name = name_words(first.table.names[a]) == name_words(second.table.names[b])
        plain = max(kinds) <= ids.IdKind.ID or (named and len(lefts) == len(rights) == 1)
        overlap = len(left & right)
        mostly = overlap > min(len(left), len(right)) / 2
        if mostly or (plain and overlap):
            # Each file may count its own rows in an ID, which then matches best of all.
            counts = first.counters[a] and second.counters[b]
            patients = mostly and max(kinds) == ids.IdKind.PATIENT
            names_rows = overlap > min(len(first.rows), len(second.rows)) / 2 and (
                (a in first.kinds and b in second.kinds)
                or (a in first.table.words and not are_dates(first.text(a)))
            )
            real = not counts and (patients or names_rows)
            named_alike = bool(plain and same_name)
            score = real, patients and not real, named_alike, overlap, same_name, -sum(kinds)
            scores[a, b] = same_name, score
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
            "same, never by row order: name the column with --id. If features are in rows, add "
            "--transpose; if the files hold different patients, --stack."
        )
    top = max(score for _, score in scores.values())
    best = [pair for pair, (_, score) in scores.items() if score == top]
    if len({(*first.text(a), *second.text(b)) for a, b in best}) > 1 and not all(
        scores[pair][0] for pair in best
    ):
        raise InputError(f"{files} can be matched in several ways. Name the id column with --id.")
    return best[0]


def _key_candidates(part: AlignedTable, named: str | None) -> dict[int, set[str]]:
    table = part.table
    if named and (column := table.find(named)) is not None:
        return {column: set(part.text(column)) - {""}}
    leading = np.flatnonzero((table.whole & ~part.counters)[: ids.LEADING_COLUMNS]).tolist()
    if part.key is not None and part.kinds.get(part.key, 0) <= ids.IdKind.ID:
        leading = []  # beside a plain id, other numbers are measurements that may match by chance
    candidates = {}
    for column in sorted({*part.kinds, *table.words, *leading}):
        texts = table.text(column)
        values = set(texts) - {""}
        if column not in part.kinds and column not in table.words:
            usable = len(values) == len(table) >= 8 or column == 0 < len(values) - MAX_LEVELS
        else:
            usable = column == part.key or ids.is_varied(table, column)
        if usable:
            candidates[column] = set(texts[part.rows]) - {""}
    return candidates


def repeats(keys: Texts) -> bool:
    filled = keys[keys != ""]
    return len(set(filled)) < len(filled)


def rows_by_key(keys: Texts) -> dict[str, list[int]]:
    rows: dict[str, list[int]] = {}
    for row, key in enumerate(keys):
        if key:
            rows.setdefault(key, []).append(row)
    return rows


def with_row_keys(
    matched: Sequence[AlignedTable], second: AlignedTable, left: Texts, right: Texts
) -> tuple[Texts, Texts]:
    """Extend repeated ids by what both sides say of a row, such as its lesion or visit."""
    if not (repeats(left) or repeats(right)):
        return left, right
    shared = _shared_row_columns(matched, second)
    for first, a, b in sorted(shared, key=lambda columns: second.counters[columns[2]]):
        # A patient's only row serves all the others, unless it says that it is about one of them.
        is_key = b in second.kinds or ids.ROW_KEY.fullmatch(name_words(second.table.names[b]))
        sides_that_must_repeat = 1 if is_key and not second.counters[b] else 2
        if repeats(left) + repeats(right) < sides_that_must_repeat:
            continue
        longer = extended(left, first.text(a)), extended(right, second.text(b))
        # Not so the paths of the images, or a visit that is the outcome's and not the scan's.
        if len({*longer[0]} & {*longer[1]}) > len({*left} & {*right}) / 2:
            left, right = longer
            first.matched_on.add(a)
            second.matched_on.add(b)
    return left, right


def _shared_row_columns(
    matched: Sequence[AlignedTable], second: AlignedTable
) -> Iterator[tuple[AlignedTable, int, int]]:
    earlier = {
        words: (part, column) for part in matched[::-1] for words, column in row_columns(part)
    }
    return ((*earlier[words], b) for words, b in row_columns(second) if words in earlier)


def row_columns(part: AlignedTable) -> Iterator[tuple[str, int]]:
    """The columns beside the id that may tell a patient's rows apart, by their names' words."""
    table = part.table
    for column in sorted({*np.flatnonzero(table.whole).tolist(), *table.words} - {part.key}):
        words = name_words(table.names[column])
        if column in part.kinds or ids.ROW_NAME.fullmatch(words):
            yield words, column


def extended(keys: Texts, by: Texts) -> Texts:
    return np.where(keys == "", "", keys + " / " + by)


def check_same_patients(first: AlignedTable, key: int, second: AlignedTable) -> None:
    """Refuse rows that were matched on running numbers, if they name different patients."""
    if first.kinds.get(key) == ids.IdKind.PATIENT or not first.row_numbers[key]:
        return
    for kind in (ids.IdKind.PATIENT, ids.IdKind.NAME):
        own = [
            [column for column in part.kinds if part.kinds[column] == kind and column != used]
            for part, used in ((first, key), (second, second.key))
        ]
        for a, b in product(*own):
            for pair in zip(first.text(a), second.text(b), strict=True):
                if all(pair) and folded(pair[0]) != folded(pair[1]):
                    raise InputError(
                        f"Matched on {first.names[key]!r}, {pair[0]!r} of {first.file} would be "
                        f"{pair[1]!r} of {second.file}. Name the id column with --id."
                    )
