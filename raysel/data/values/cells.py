"""Missing codes and detection limits, read alike in training and in new patients."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from raysel.arrays import Flags
from raysel.data.combine.aligned import AlignedTable, Place
from raysel.data.encoding import Coding, MissingCodes
from raysel.data.findings import Code, Finding, found
from raysel.data.values.limits import doubtful_gaps, with_limits
from raysel.data.values.missing import asked_codes, huge_codes, outlying_codes, with_gaps

NEARLY_ALL, MANY = 0.9, 0.2  # shares of rows


def with_cells_read(
    aligned: AlignedTable,
    columns: Collection[int],
    asked: Sequence[str],
    known: Mapping[int, Coding] | None = None,
    censored: Flags | None = None,
) -> AlignedTable:
    """The table with these columns' codes missing, and their limits as numbers.

    `asked` is --missing, and `known` holds the codings of training. For a column of times,
    `censored` marks the joined rows without an event.
    """
    table, known = aligned.table, known or {}
    trained = {at: coding.missing_codes for at, coding in known.items()}
    guessed = {at for at in columns if trained.get(at) != ()} if "none" not in asked else set()
    stand_ins = {at: coding.detection_limits or {} for at, coding in known.items()}
    if censored is not None:  # a time has no detection limit
        stand_ins |= {column: {} for column in columns}

    codes = [(at, trained_codes) for at, trained_codes in trained.items() if trained_codes]
    codes += [*asked_codes(aligned, asked, columns), *huge_codes(table, columns)]
    stated = {(at, code) for at, column_codes in codes for code in column_codes}
    for column, code, may_be_cap in outlying_codes(table, guessed):
        if (column, code) in stated or stand_ins.get(column, {}).get("above") == code:
            continue
        if (
            censored is not None
            and code > 0
            and _closes_follow_up(aligned.numbers(column) == code, censored)
        ):
            aligned = _keeping(aligned, column, code, Code.CENSORED_AT_CODE)
        elif may_be_cap and censored is None:
            aligned = _keeping(aligned, column, code, Code.POSSIBLE_CAP)
        else:
            codes.append((column, (code,)))
    if "none" in asked:  # so that new patients' cells are not guessed at either
        codes += [(column, ()) for column in columns]
    aligned = with_gaps(aligned, _by_column(codes))
    aligned = with_gaps(aligned, _by_column(doubtful_gaps(aligned.table, columns, stand_ins)))
    return with_limits(aligned, columns, stand_ins)


def cell_findings(columns: Iterable[tuple[str, Place]]) -> Iterator[Finding]:
    """What was done to the cells of these named columns, with like remarks together."""
    names: dict[tuple[Code, str], list[str]] = {}
    limit_words: dict[Code, dict[str, None]] = {}
    units = []
    for name, (aligned, column) in columns:
        for code, _, evidence in aligned.remarks.get(column, ()):
            written = evidence["written"]
            if code in (Code.BELOW_LIMIT, Code.ABOVE_LIMIT):
                limit_words.setdefault(code, {}).update(dict.fromkeys(written))
                written = ""
            names.setdefault((code, written), []).append(name)
        if column in aligned.table.codings and (unit := aligned.table.coding(column).unit):
            units.append(f"{name} ({unit})")
    for (code, written), named in names.items():
        words = list(limit_words.get(code, [written]))
        yield found(code, *named, written=words, example=f"{named[0]}={words[0]}")
    if units:
        yield found(Code.UNIT, described=units)


def _closes_follow_up(has_code: Flags, censored: Flags) -> bool:
    return bool(censored[has_code].mean() >= NEARLY_ALL and has_code[censored].mean() >= MANY)


def _keeping(aligned: AlignedTable, column: int, code: float, why: Code) -> AlignedTable:
    """The table, with a number that looks like a code recorded as the top of its column."""
    table, remark = aligned.table, found(why, written=f"{code:.15g}")
    coding = table.coding(column)._replace(detection_limits={"above": code})
    return replace(
        aligned,
        table=table.reread({}, codings={**table.codings, column: coding}),
        remarks={**aligned.remarks, column: (*aligned.remarks.get(column, ()), remark)},
    )


def _by_column(codes: Iterable[tuple[int, MissingCodes]]) -> dict[int, MissingCodes]:
    merged: dict[int, MissingCodes] = {}
    for column, more in codes:
        merged[column] = tuple(dict.fromkeys((*merged.get(column, ()), *more)))
    return merged
