"""Finding repeated patients from the data, when no column's name gives them away.

A candidate is a way to group the rows: by a stem of their ids, by a column, or by closeness.
It is believed if its groups behave as one patient's rows do: they are alike in their
measurements, or share their outcome, far more than chance allows.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.data.combine.aligned import AlignedTable
from raysel.data.combine.join import Joined
from raysel.data.io.cells import Texts, are_dates
from raysel.data.io.table import MAX_LEVELS
from raysel.data.patients import ids
from raysel.data.patients.groups import numbered
from raysel.data.patients.similarity import Likeness, Similarity
from raysel.data.schema.named import Place
from raysel.data.values.units import holds_quantities

FEWEST_GROUPS = 6
TINY, SMALL, MEDIUM = 4, 6, 12  # rows a group, on average; larger groups may as well be sites
TOKEN = re.compile(r"\d+|[^\W\d_]+")
DIGIT = re.compile(r"\d")
SERIAL_NUMBER = re.compile(r"\d{3}")
MOST_TOKENS = 24


class Found(NamedTuple):
    what: str  # completes "Rows with ...", and names no patient
    groups: Ints
    columns: tuple[Place, ...] = ()  # ids, and so no features
    could_be_sites: bool = False


@dataclass(frozen=True, eq=False)
class Grouping:
    groups: Ints
    outcomes: Texts

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.groups)

    @property
    def mean_size(self) -> float:
        """Of the groups that repeat: a few hospitals among many single rows are no small groups."""
        return float(self.sizes[self.sizes > 1].mean())

    @property
    def repeats(self) -> int:
        return int((self.sizes > 1).sum())

    @property
    def are_many(self) -> bool:
        """Whether there are more groups than a category has values."""
        return len(self.sizes) > MAX_LEVELS

    @property
    def is_possible(self) -> bool:
        return FEWEST_GROUPS <= len(self.sizes) < len(self.groups)

    @property
    def is_balanced(self) -> bool:
        return bool(self.sizes.max() <= 4 * np.median(self.sizes))

    @property
    def is_regular(self) -> bool:
        """Whether most groups have one size, as in a design and never in a measurement."""
        return bool(np.bincount(self.sizes)[2:].max() >= 0.8 * len(self.sizes))

    @property
    def mostly_repeats(self) -> bool:
        return bool(self.sizes[self.sizes > 1].sum() >= 0.8 * len(self.groups))

    @property
    def is_in_runs(self) -> bool:
        return int(np.count_nonzero(np.diff(self.groups))) == len(self.sizes) - 1

    @property
    def is_arranged(self) -> bool:
        """Whether a patient's rows are together, or all come in one order for each visit."""
        is_in_rounds = self.mostly_repeats and (np.diff(self.groups) == 1).mean() > 0.8
        return self.is_in_runs or bool(is_in_rounds)

    @cached_property
    def shares_outcome(self) -> bool:
        known = self.outcomes != ""
        groups, outcomes = self.groups[known], numbered(self.outcomes[known])
        if not known.any():
            return False
        shares = np.bincount(outcomes) / len(outcomes)
        sizes = np.bincount(groups)
        count = np.count_nonzero(sizes)
        mixed = len(set(zip(groups.tolist(), outcomes.tolist(), strict=True))) - count
        are_the_classes = len(shares) <= MAX_LEVELS and count < 2 * len(shares) + 2
        if mixed > (sizes > 1).sum() / 50 or are_the_classes:
            return False
        log_chance = sum(np.log((shares**size).sum() + 1e-300) for size in sizes[sizes > 1])
        return bool(log_chance < np.log(1e-5))


class RepeatSearch:
    def __init__(self, joined: Joined, outcomes: Texts, taken: Collection[Place]) -> None:
        """`taken` are the columns that have another role."""
        self.joined, self.outcomes, self.taken = joined, outcomes, taken

    def by_stem(self, columns: Collection[Place]) -> Found | None:
        """The coarsest part of an id or a path that marks patients, as 309 does in 309_1."""
        found = []
        for part, column in columns:
            for stems, rests, is_start in _stems(part.text(column)):
                grouping = Grouping(numbered(stems), self.outcomes)
                if grouping.is_possible and self._is_patient_stem(grouping, stems, rests, is_start):
                    rank = not grouping.shares_outcome, len(grouping.sizes)
                    found.append((rank, (part, column), stems, grouping))
        if not found:
            return None
        _, place, stems, grouping = min(found, key=lambda each: each[0])
        name = place[0].table.names[place[1]]
        spelled_out = [
            (part, column)
            for part, column, own in self._repeating
            if np.array_equal(own.groups, grouping.groups)
            and all(text in stem for text, stem in zip(part.text(column), stems, strict=True))
        ]
        return Found(f"the same stem of {name}", grouping.groups, (place, *spelled_out))

    def by_column(self) -> Found | None:
        """The column whose repeated values best mark patients."""
        found = [own for own in self._repeating if self._is_patient_column(*own)]
        if not found:
            return None

        def strength(own: tuple[AlignedTable, int, Grouping]) -> tuple[bool, float]:
            return own[2].shares_outcome, max(
                self._likeness(own[2]).times_chance, len(own[2].sizes)
            )

        part, column, grouping = max(found, key=strength)
        are_large = grouping.mean_size > MEDIUM or not grouping.are_many
        what = f"the same {part.table.names[column]}"
        return Found(what, grouping.groups, ((part, column),), could_be_sites=are_large)

    def by_closeness(self) -> Found | None:
        if (groups := self._similarity.clusters()) is None:
            return None
        grouping = Grouping(groups, self.outcomes)
        if not (grouping.is_possible and grouping.is_balanced):
            return None
        are_few_each = np.median(grouping.sizes[groups]) <= TINY and grouping.are_many
        if are_few_each or grouping.shares_outcome:
            return Found("nearly the same measurements", groups, could_be_sites=not are_few_each)
        return None

    def _is_patient_stem(
        self, grouping: Grouping, stems: Texts, rests: Texts, is_start: bool
    ) -> bool:
        """The larger the groups, the more it takes to tell patients from hospitals."""
        size = grouping.mean_size
        # A visit or a side recurs from patient to patient. A hospital's own numbers mostly do not.
        rest_recurs = len(set(rests)) <= min(2 * grouping.sizes.max(), len(rests) / 3)
        is_numbered = np.mean([stem[-1:].isdigit() for stem in stems]) > 0.5
        is_number_and_visit = bool(is_numbered and rest_recurs)
        # But 07-001 is the first patient of centre 7, however few that centre has.
        is_plain = is_number_and_visit and not any(map(SERIAL_NUMBER.search, rests))
        if is_plain and is_start and size <= SMALL and grouping.are_many:
            return True
        if grouping.shares_outcome and size <= SMALL and (rest_recurs or grouping.is_balanced):
            return True
        if not _is_alike(self._likeness(grouping), times=3):
            return False
        if size <= TINY or (grouping.shares_outcome and (is_number_and_visit or grouping.are_many)):
            return True
        # Scanners make a hospital's patients alike too, but not this much.
        is_close = self._similarity.closeness(grouping.groups) < 0.35
        return is_close and (grouping.shares_outcome or is_number_and_visit)

    def _is_patient_column(self, part: AlignedTable, column: int, grouping: Grouping) -> bool:
        is_text = column in part.table.words
        values = part.table.numbers[part.rows, column].astype(np.float64)
        is_leading = column < ids.LEADING_COLUMNS or column in part.table.index_columns
        if not (is_text or is_leading or grouping.mostly_repeats or grouping.repeats >= 8):
            return False  # a few ties in a measurement, as filling its gaps leaves them
        if self._are_alike(grouping) and (is_text or not self._similarity.follows(values)):
            return True
        # Rows that are not alike can still be laid out as patients are.
        if not (grouping.is_balanced and len(grouping.sizes) >= 8):
            return False
        fewest_digits = min(len(DIGIT.findall(text)) for text in set(part.text(column)) - {""})
        if is_text:
            return _is_laid_out_as_names(grouping, is_long=fewest_digits >= 3)
        return _is_laid_out_as_numbers(grouping, values, is_long=fewest_digits >= 4)

    def _are_alike(self, grouping: Grouping) -> bool:
        likeness = self._likeness(grouping)
        if grouping.mean_size <= MEDIUM and grouping.are_many:
            return _is_alike(likeness, times=5)
        # Few or large groups, as of animals with many rows each, or else of a category.
        is_no_category = grouping.shares_outcome or len(grouping.sizes) >= 8
        is_mostly_alike = _is_alike(likeness, times=3) and likeness.share >= 0.5
        return is_mostly_alike and grouping.is_balanced and is_no_category

    def _likeness(self, grouping: Grouping) -> Likeness:
        return self._similarity.likeness(grouping.groups)

    @cached_property
    def _similarity(self) -> Similarity:
        candidates = [(part, column) for part, column, _ in self._repeating]
        return Similarity(self.joined, [*self.taken, *candidates])

    @cached_property
    def _repeating(self) -> list[tuple[AlignedTable, int, Grouping]]:
        """The columns that repeat as a patient's id would: text, or codes near either edge."""
        found = []
        for part in self.joined.all_tables:
            table = part.table
            whole = np.flatnonzero(table.whole).tolist()
            edges = [*whole[: ids.LEADING_COLUMNS], *whole[-ids.LEADING_COLUMNS // 2 :]]
            for column in dict.fromkeys([*table.index_columns, *table.words, *edges]):
                texts = part.text(column)
                grouping = Grouping(numbered(texts), self.outcomes)
                if (
                    grouping.is_possible
                    and (texts != "").mean() >= 0.8
                    and (part, column) not in self.taken
                    and column not in table.units
                    and ids.may_be_patient(table, column, fewest=FEWEST_GROUPS)
                    and not (are_dates(texts) or holds_quantities(texts))
                ):
                    found.append((part, column, grouping))
        return found


def _is_laid_out_as_names(grouping: Grouping, is_long: bool) -> bool:
    is_designed = grouping.mean_size <= MEDIUM or grouping.is_regular
    return grouping.shares_outcome and is_designed and (grouping.is_arranged or is_long)


def _is_laid_out_as_numbers(grouping: Grouping, values: Floats, is_long: bool) -> bool:
    """`is_long` says that each has as many digits as a hospital's patient number."""
    if grouping.mean_size > MEDIUM:
        return False
    # A table that is sorted by a measurement has runs too, but they only rise or only fall.
    steps = np.diff(values)
    is_unsorted = min((steps > 0).sum(), (steps < 0).sum()) > len(grouping.sizes) / 5
    if grouping.is_in_runs and is_unsorted and grouping.mostly_repeats:
        return grouping.mean_size <= SMALL or grouping.shares_outcome
    if not (grouping.shares_outcome and (grouping.is_arranged or is_long)):
        return False
    # A measurement that tells the outcome shares it with the next value as well.
    by_value = grouping.outcomes[np.argsort(values)]
    outcome_jumps = (by_value[1:] != by_value[:-1]).sum() > len(grouping.sizes) / 5
    return outcome_jumps or grouping.is_regular or (is_long and grouping.mostly_repeats)


def _is_alike(likeness: Likeness, times: float) -> bool:
    return likeness.hits >= 8 and likeness.share >= 0.2 and likeness.times_chance >= times


def _stems(texts: Texts) -> Iterator[tuple[Texts, Texts, bool]]:
    """Each way to cut ids in two: the stem, the rest, and whether the stem is their start."""
    tokens = [TOKEN.findall(text.lower())[-MOST_TOKENS:] for text in texts]
    longest = max(map(len, tokens))
    seen = {numbered(texts).tobytes()}
    cuts = [slice(0, end) for end in (*range(1, longest), *range(-1, -min(longest, 4), -1))]
    cuts += [slice(start, start + 1) for start in range(1, longest)]
    for cut in cuts:
        stems = np.array([" ".join(own[cut]) for own in tokens], dtype=object)
        # A cut that takes 309 from 309_1 takes only the J from J3295_1, so it goes on to a number.
        unnumbered = [row for row, stem in enumerate(stems) if stem and not DIGIT.search(stem)]
        for row in unnumbered if len(unnumbered) < len(stems) / 2 else ():
            stems[row] = re.sub(r"(?<=\d) .*", "", " ".join(tokens[row][cut.start :]))
        if (partition := numbered(stems).tobytes()) not in seen:
            seen.add(partition)
            rests = [" ".join(own[: cut.start] + own[cut.stop :]) for own in tokens]
            yield stems, np.array(rests, dtype=object), cut.start == 0
