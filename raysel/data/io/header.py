"""Where the names of a grid's columns are: below any titles, in one row or in two."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile, zip_longest

from raysel.data.io.cells import NO_NAME
from raysel.errors import InputError

HEAD_ROWS = 30
NUMBER = re.compile(r"\s*[+-]?[\d.,]+([eE][+-]?\d+)?\s*")


def read_header(
    head: Sequence[Sequence[str]], source: str, wanted: str | None
) -> tuple[list[str], int]:
    """The columns' names, and the first row below them."""
    # cBioPortal describes its columns in several full rows, each of which begins with #.
    described = len(list(takewhile(lambda row: len(row) > 1 and row[0].startswith("#"), head)))
    if 1 < described < len(head) - 1 and not any(map(NUMBER.fullmatch, head[described])):
        return list(head[described]), described + 1
    at = _header_row(head, source, wanted)
    rows = [list(map(str.strip, row)) for row in head]
    if _has_second_row(rows[at:]):
        at += 1
    elif not (at and len(rows[at - 1]) >= len(rows[at]) and sum(map(bool, rows[at - 1])) > 1):
        return list(head[at]), at + 1
    names = _names_from_both(rows[at - 1], rows[at])
    # pandas writes the name of its index in a row of its own.
    below = rows[at + 1] if at + 1 < len(rows) else []
    if len(below) > 2 and below[0] and not any(below[1:]) and not re.search(r"\d", below[0]):
        return [below[0], *names[1:]], at + 2
    return names, at + 1


def _header_row(head: Sequence[Sequence[str]], source: str, wanted: str | None) -> int:
    """The first well-filled row that names the `wanted` column, or else that is no title."""
    filled = [sum(map(bool, map(str.strip, row))) for row in head]
    rows = [at for at, count in enumerate(filled) if count and not _is_comment(head[at], filled)]
    if not rows:
        raise InputError(f"{source} is empty.")
    fullest = max(filled[at] for at in rows)
    full = [at for at in rows if filled[at] >= max(2, fullest - 1)]
    for at in full if wanted else ():
        # Where features are in rows, the outcome is a row's name below the patients' ids.
        is_below_ids = at > full[0] and _names_each(list(head[full[0]][1:]))
        cells = head[at][1:] if is_below_ids else head[at]
        # In a long table, a feature's name stands beside its values, below the header.
        has_numbers = [any(map(NUMBER.fullmatch, head[row])) for row in (full[0], at)]
        if has_numbers == [False, True] and filled[full[0]] >= filled[at]:
            continue
        if str(wanted).lower() in map(str.lower, map(str.strip, cells)):
            return at
    for at, below in pairwise(rows):
        # pandas and R leave the first name empty.
        names = filled[at] + (not head[at][0].strip() and (filled[at] > 1 or len(head[at]) == 2))
        if filled[below] > names and not any(map(NUMBER.fullmatch, head[below])):
            continue
        if names > fullest / 2:
            return at
    return rows[-1]


def _has_second_row(rows: list[list[str]]) -> bool:
    """Whether the row below a header holds words where the rows below that hold numbers."""
    if len(rows) < 3 or rows[0] == rows[1] or any(map(NUMBER.fullmatch, rows[1])):
        return False
    columns = [cells for cells in zip_longest(*rows, fillvalue="") if any(cells)]
    names_over_numbers = sum(
        lower.lower() not in NO_NAME and any(map(NUMBER.fullmatch, body))
        for _, lower, *body in columns
    )
    if not columns[0][1]:  # a patient's row would begin with a value
        return names_over_numbers > 0
    return names_over_numbers > 1 and not _names_each([cells[0] for cells in columns[1:]])


def _names_from_both(upper: list[str], lower: list[str]) -> list[str]:
    """T1 over mean is T1_mean, under each heading whose names would not be distinct without it."""
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    used = [pair for pair in pairs if any(pair)]
    if _names_each([above for above, _ in used]) and not _names_each([below for _, below in used]):
        return [above for above, _ in pairs]  # the lower row holds units or remarks
    # A merged cell is written once, over its first column.
    headings: list[str] = []
    for above, _ in pairs:
        headings.append(above or (headings[-1] if headings else ""))
    counts = Counter(filter(None, lower))
    needed = {heading for heading, name in zip(headings, lower, strict=False) if counts[name] > 1}
    return [
        f"{heading}_{below}" if below and heading and heading in needed else below or above
        for heading, (above, below) in zip(headings, pairs, strict=True)
    ]


def _names_each(names: list[str]) -> bool:
    return all(names) and len(set(names)) == len(names)


def _is_comment(row: Sequence[str], filled: Sequence[int]) -> bool:
    return row[0].startswith(("# ", "##")) and len(row) != max(filled)
