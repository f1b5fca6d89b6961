"""Signs of repeated patients in the data, when no column's name gives them away.

A candidate is a way to group the rows: by a stem of their ids, by a column, or by closeness.
It is believed if its groups behave as one patient's rows do: they are alike in their
measurements, or share their outcome, far more than chance allows.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.data.combine.affixes import TOKEN
from raysel.data.combine.aligned import AlignedTable, Place
from raysel.data.combine.join import Joined
from raysel.data.findings import Code, Finding, found
from raysel.data.io.cells import Texts, as_levels
from raysel.data.patients.grouping import FEWEST_GROUPS, MOST, Grouping
from raysel.data.patients.groups import numbered
from raysel.data.patients.ids import FEWEST_PATIENTS, LEADING_COLUMNS, may_be_patient
from raysel.data.patients.similarity import Likeness, Similarity
from raysel.data.profile import MAX_LEVELS
from raysel.data.words import ids

TINY, SMALL, MEDIUM = 4, 6, 12  # rows a group, on average; larger groups may as well be sites
# Rows are alike if their nearest neighbour is in their group so often, and so many times chance.
FEWEST_HITS, LEAST_SHARE, ALIKE, VERY_ALIKE = 8, 0.2, 3, 5
CLOSE = 0.35  # of strangers' distance; scanners make a hospital's patients alike too, but less so
LEAST_RECURRENCE = 3  # rows for each ending of the ids, if those name visits or sides
DIGITS_OF_A_NAME, DIGITS_OF_A_NUMBER = 3, 4  # in a hospital's own id of a patient
LEAST_JUMPS = 0.2  # of the groups, for their order to be no sorting
MOST_TOKENS, MOST_ENDINGS = 24, 3
DIGIT, SERIAL_NUMBER = re.compile(r"\d"), re.compile(r"\d{3}")


class Repeats(NamedTuple):
    sign: Finding
    groups: Ints
    columns: tuple[Place, ...] = ()  # ids, and so no features
    may_be_sites: bool = False


class RepeatSearch:
    def __init__(
        self, joined: Joined, outcomes: Texts, taken: Collection[Place], sites: Sequence[Texts]
    ) -> None:
        """`taken` are the columns that have another role, and `sites` those that name centres."""
        self.joined, self.outcomes, self.taken, self.sites = joined, outcomes, taken, sites

    def by_stem(self, columns: Collection[Place]) -> Repeats | None:
        """The coarsest part of an id or a path that marks patients, as 309 does in 309_1."""
        believed = [
            (place, stems, grouping)
            for place in columns
            for stems, rests, is_start in _stems(place[0].text(place[1]))
            if (grouping := Grouping(numbered(stems), self.outcomes)).is_possible
            and self._is_patient_stem(grouping, stems, rests, is_start)
            and not self.are_strangers(grouping)
        ]
        if not believed:
            return None
        place, stems, grouping = min(
            believed, key=lambda stem: (not stem[2].shares_outcome, len(stem[2].sizes))
        )
        spelled_out = [
            (aligned, column)
            for aligned, column, other in self._repeating
            if np.array_equal(other.groups, grouping.groups)
            and all(text in stem for text, stem in zip(aligned.text(column), stems, strict=True))
        ]
        sign = found(Code.SAME_STEM, place[0].table.names[place[1]])
        return Repeats(sign, grouping.groups, (place, *spelled_out), not grouping.shares_outcome)

    def by_column(self) -> Repeats | None:
        """The column whose repeated values best mark patients."""
        believed = [
            (aligned, column, grouping)
            for aligned, column, grouping in self._repeating
            if self._is_patient_column(aligned, column, grouping)
            and not self.are_strangers(grouping)
        ]
        if not believed:
            return None
        aligned, column, grouping = max(believed, key=lambda each: self._strength(each[2]))
        are_large = grouping.mean_size > MEDIUM or not grouping.are_many
        sign = found(Code.SAME_VALUE, aligned.table.names[column])
        may_be_sites = are_large or not grouping.shares_outcome
        return Repeats(sign, grouping.groups, ((aligned, column),), may_be_sites)

    def by_closeness(self) -> Repeats | None:
        if (groups := self._similarity.clusters()) is None:
            return None
        grouping = Grouping(groups, self.outcomes)
        if not (grouping.is_possible and grouping.is_balanced) or self.are_strangers(grouping):
            return None
        are_few_each = np.median(grouping.sizes[groups]) <= TINY and grouping.are_many
        if are_few_each or grouping.shares_outcome:
            return Repeats(found(Code.CLOSE_ROWS), groups, may_be_sites=not are_few_each)
        return None

    def are_strangers(self, grouping: Grouping) -> bool:
        """Whether its groups hold both sexes, or are the centres that the table names."""
        if any(map(grouping.mixes, self._sexes)):
            return True
        are_sites = any(grouping.is_nearly(numbered(sites)) for sites in self.sites)
        return are_sites and not grouping.shares_outcome

    def are_alike(self, grouping: Grouping) -> bool:
        likeness = self._likeness(grouping)
        if grouping.mean_size <= MEDIUM and grouping.are_many:
            return _is_alike(likeness, VERY_ALIKE)
        # Few or large groups, as of animals with many rows each, or else of a category.
        is_no_category = grouping.shares_outcome or len(grouping.sizes) >= FEWEST_PATIENTS
        is_mostly_alike = _is_alike(likeness, ALIKE) and likeness.share >= 0.5
        return is_mostly_alike and grouping.is_balanced and is_no_category

    def _strength(self, grouping: Grouping) -> tuple[bool, float]:
        times_chance = self._likeness(grouping).times_chance
        return grouping.shares_outcome, max(times_chance, len(grouping.sizes))

    def _is_patient_stem(
        self, grouping: Grouping, stems: Texts, rests: Texts, is_start: bool
    ) -> bool:
        """The larger the groups, the more it takes to tell patients from hospitals."""
        if all(stem.split(" ")[0] in ids.SITE and stem.count(" ") < 2 for stem in stems):
            return False
        size = grouping.mean_size
        # A visit or a side recurs from patient to patient. A hospital's own numbers mostly do not.
        most_rests = min(2 * int(grouping.sizes.max()), len(rests) / LEAST_RECURRENCE)
        rest_recurs = len(set(rests)) <= most_rests
        is_numbered = np.mean([stem[-1:].isdigit() for stem in stems]) > 0.5
        is_number_and_visit = bool(is_numbered and rest_recurs)
        # But 07-001 is the first patient of centre 7, however few that centre has.
        is_enrolment = any(map(SERIAL_NUMBER.search, rests))
        is_plain = is_number_and_visit and not is_enrolment
        if is_plain and is_start and size <= SMALL and grouping.are_many:
            return True
        if grouping.shares_outcome and size <= SMALL and (rest_recurs or grouping.is_balanced):
            return True
        if not _is_alike(self._likeness(grouping), ALIKE):
            return False
        if size <= TINY and not (is_enrolment and grouping.mixes(self.outcomes)):
            return True
        if grouping.shares_outcome and (is_number_and_visit or grouping.are_many):
            return True
        is_close = self._similarity.closeness(grouping.groups) < CLOSE
        return is_close and (grouping.shares_outcome or is_number_and_visit)

    def _is_patient_column(self, aligned: AlignedTable, column: int, grouping: Grouping) -> bool:
        table = aligned.table
        is_text = column in table.words
        is_leading = column < LEADING_COLUMNS or column in table.index_columns
        repeats_often = grouping.mostly_repeats or grouping.repeats >= FEWEST_PATIENTS
        if not (is_text or is_leading or repeats_often):
            return False  # a few ties in a measurement, as filling its gaps leaves them
        values = aligned.numbers(column)
        if self.are_alike(grouping) and (is_text or not self._similarity.follows(values)):
            return True
        # Rows that are not alike can still be laid out as patients are.
        if not (grouping.is_balanced and len(grouping.sizes) >= FEWEST_PATIENTS):
            return False
        digits = min(len(DIGIT.findall(text)) for text in set(aligned.text(column)) - {""})
        if is_text:
            return _is_laid_out_as_names(grouping, is_long=digits >= DIGITS_OF_A_NAME)
        return _is_laid_out_as_numbers(grouping, values, is_long=digits >= DIGITS_OF_A_NUMBER)

    def _likeness(self, grouping: Grouping) -> Likeness:
        return self._similarity.likeness(grouping.groups)

    @cached_property
    def _similarity(self) -> Similarity:
        candidates = [(aligned, column) for aligned, column, _ in self._repeating]
        return Similarity(self.joined.tables, [*self.taken, *candidates])

    @cached_property
    def _sexes(self) -> list[Texts]:
        return [
            as_levels(aligned.text(column))
            for aligned in self.joined.all_tables
            for column in aligned.table.profile.coded
            if ids.SEX.among(aligned.table.profile[column].wording.split())
            and len(aligned.table.profile[column].values) <= MAX_LEVELS
        ]

    @cached_property
    def _repeating(self) -> list[tuple[AlignedTable, int, Grouping]]:
        """The columns that repeat as a patient's id would: text, or codes near either edge."""
        repeating = []
        for aligned in self.joined.all_tables:
            table = aligned.table
            whole = np.flatnonzero(table.profile.whole).tolist()
            edges = [*whole[:LEADING_COLUMNS], *whole[-LEADING_COLUMNS // 2 :]]
            for column in dict.fromkeys([*table.index_columns, *table.words, *edges]):
                texts = aligned.text(column)
                grouping = Grouping(numbered(texts), self.outcomes)
                if (
                    grouping.is_possible
                    and (texts != "").mean() >= MOST
                    and (aligned, column) not in self.taken
                    and not table.coding(column).unit
                    and may_be_patient(table, column, fewest=FEWEST_GROUPS)
                    and table.profile[column].is_label
                ):
                    repeating.append((aligned, column, grouping))
        return repeating


def _is_laid_out_as_names(grouping: Grouping, is_long: bool) -> bool:
    is_designed = grouping.mean_size <= MEDIUM or grouping.is_regular
    return grouping.shares_outcome and is_designed and (grouping.is_arranged or is_long)


def _is_laid_out_as_numbers(grouping: Grouping, values: Floats, is_long: bool) -> bool:
    """`is_long` says that each has as many digits as a hospital's patient number."""
    if grouping.mean_size > MEDIUM:
        return False
    # A table that is sorted by a measurement has runs too, but they only rise or only fall.
    steps, fewest_jumps = np.diff(values), LEAST_JUMPS * len(grouping.sizes)
    is_unsorted = min((steps > 0).sum(), (steps < 0).sum()) > fewest_jumps
    if grouping.is_in_runs and is_unsorted and grouping.mostly_repeats:
        return grouping.mean_size <= SMALL or grouping.shares_outcome
    if not (grouping.shares_outcome and (grouping.is_arranged or is_long)):
        return False
    # A measurement that tells the outcome shares it with the next value as well.
    by_value = grouping.outcomes[np.argsort(values)]
    outcome_jumps = (by_value[1:] != by_value[:-1]).sum() > fewest_jumps
    return outcome_jumps or grouping.is_regular or (is_long and grouping.mostly_repeats)


def _is_alike(likeness: Likeness, times_chance: float) -> bool:
    are_enough = likeness.hits >= FEWEST_HITS and likeness.share >= LEAST_SHARE
    return are_enough and likeness.times_chance >= times_chance


def _stems(texts: Texts) -> Iterator[tuple[Texts, Texts, bool]]:
    """Each way to cut ids in two: the stem, the rest, and whether the stem is their start."""
    tokens = [TOKEN.findall(text.lower())[-MOST_TOKENS:] for text in texts]
    longest = max(map(len, tokens))
    seen = {numbered(texts).tobytes()}
    ends = (*range(1, longest), *range(-1, -min(longest, MOST_ENDINGS + 1), -1))
    cuts = [slice(0, end) for end in ends] + [slice(at, at + 1) for at in range(1, longest)]
    for cut in cuts:
        stems = np.array([" ".join(parts[cut]) for parts in tokens], dtype=object)
        # A cut that takes 309 from 309_1 takes only the J from J3295_1, so it goes on to a number.
        unnumbered = [row for row, stem in enumerate(stems) if stem and not DIGIT.search(stem)]
        for row in unnumbered if len(unnumbered) < len(stems) / 2 else ():
            stems[row] = re.sub(r"(?<=\d) .*", "", " ".join(tokens[row][cut.start :]))
        if (partition := numbered(stems).tobytes()) not in seen:
            seen.add(partition)
            rests = [" ".join(parts[: cut.start] + parts[cut.stop :]) for parts in tokens]
            yield stems, np.array(rests, dtype=object), cut.start == 0
