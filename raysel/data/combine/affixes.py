"""Ids that one file writes longer than another: sub-007 and 007, or a barcode and its patient."""

import re
from collections.abc import Iterator, Set
from itertools import product, takewhile
from typing import NamedTuple

import numpy as np

from raysel.data.combine.aligned import AlignedTable
from raysel.data.combine.keys import key_candidates
from raysel.data.findings import Code, Finding, found
from raysel.data.io.cells import Texts

Tokens = tuple[str, ...]

TOKEN = re.compile(r"\d+|[^\W\d_]+")
FEWEST_MATCHES = 4


class AffixMatch(NamedTuple):
    columns: tuple[int, int]
    keys: tuple[Texts, Texts]  # each row's id, in the shorter spelling
    finding: Finding
    matched: int  # ids


def match_without_affix(
    first: AlignedTable, second: AlignedTable, named: str | None
) -> AffixMatch | None:
    """The id columns that agree best once the longer ids are cut down to the shorter."""
    sides = first, second
    matches = []
    for pair in product(*(_id_columns(aligned, named) for aligned in sides)):
        keys = [aligned.text(column) for aligned, column in zip(sides, pair, strict=True)]
        for long, short in ((0, 1), (1, 0)):
            for affix, cut in _cuts(set(keys[long]) - {""}, set(keys[short]) - {""}):
                shortened = np.array([cut.get(key, key) for key in keys[long]], dtype=object)
                example = min(cut)
                finding = found(
                    Code.MATCHED_WITHOUT_AFFIX,
                    file=sides[long].file,
                    affix=affix,
                    long=example,
                    short=cut[example],
                )
                both = (shortened, keys[1]) if long == 0 else (keys[0], shortened)
                matches.append(AffixMatch((pair[0], pair[1]), both, finding, len({*cut.values()})))
    return max(matches, key=lambda match: match.matched, default=None)


def _id_columns(aligned: AlignedTable, named: str | None) -> list[int]:
    candidates = key_candidates(aligned, named)
    return [column for column in candidates if column in aligned.kinds or column == aligned.key]


def _cuts(longer: Set[str], shorter: Set[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """What is cut off, and the short id of each long one, if most ids are matched so.

    A prefix must be the same in all. Endings may differ, as a patient's samples' do.
    """
    by_tokens = {_tokens(key): key for key in shorter}
    if len(by_tokens) < len(shorter) or not longer:
        return
    tokens = {key: _tokens(key) for key in longer}
    shared_start = sum(1 for _ in takewhile(_all_equal, zip(*tokens.values(), strict=False)))
    for start in range(shared_start + 1):
        cut, has_ending = {}, False
        for key, parts in tokens.items():
            ends = range(len(parts), start, -1)
            if end := next((end for end in ends if parts[start:end] in by_tokens), None):
                cut[key] = by_tokens[parts[start:end]]
                has_ending |= end < len(parts)
        matched = len(set(cut.values()))
        # 1_5 and 1_6 may be a hospital's patients, and 1 a row's number.
        is_bare = has_ending and all(key.isdecimal() for key in shorter) and matched < len(cut) / 2
        if (
            matched >= FEWEST_MATCHES
            and matched > min(len(longer), len(shorter)) / 2
            and not is_bare
        ):
            affixes = [name for name, has in (("prefix", start), ("ending", has_ending)) if has]
            yield " and ".join(affixes) or "punctuation and letter case", cut


def _tokens(key: str) -> Tokens:
    return tuple(TOKEN.findall(key.casefold()))


def _all_equal(tokens: Tokens) -> bool:
    return len(set(tokens)) == 1
