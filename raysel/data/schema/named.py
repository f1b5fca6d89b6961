"""The columns that the user named, and the roles that this gives them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from raysel.arrays import Floats
from raysel.data.combine.aligned import AlignedTable, Place
from raysel.data.combine.join import Joined
from raysel.data.findings import Code
from raysel.data.io.cells import Texts, as_labels, folded, same_label
from raysel.data.reading import Reading
from raysel.data.schema.schema import role_of
from raysel.errors import InputError, suggestion

Given = Mapping[Code, AlignedTable]  # a Python caller's values, each as a table of one column


@dataclass(frozen=True, eq=False)
class Variable:
    """A column with a role of its own, in the joined rows. Copies fill each other's gaps."""

    name: str
    places: Sequence[Place]
    texts: Texts

    @property
    def value_labels(self) -> Mapping[str, str]:
        aligned, column = self.places[0]
        return aligned.table.coding(column).value_labels or {}

    def label_of(self, value: str) -> str:
        """What the column shows for a value that the user named, perhaps by the file's code."""
        labels = self.value_labels
        if any(same_label(value, label) for label in labels.values()):
            return value
        return next((label for code, label in labels.items() if same_label(value, code)), value)

    def numbers(self) -> Floats:
        numbers = np.full(len(self.texts), np.nan)
        for aligned, column in self.places:
            aligned.table.refuse_words(column, aligned.rows)
            numbers = np.where(np.isnan(numbers), aligned.numbers(column), numbers)
        return numbers


@dataclass(frozen=True, eq=False)
class Named:
    variables: Mapping[Code, Variable]  # the outcome, event, group and site
    follow_up: Sequence[Variable]
    clinical: Sequence[Place]
    adjust: Sequence[Place]
    codes: Mapping[Place, Code]  # all that the above, an id or --drop keeps from the features
    forced: frozenset[Place]  # by --feature


def find_named(joined: Joined, reading: Reading, given: Given) -> Named:
    codes: dict[Place, Code] = {}
    variables = {
        code: Variable(aligned.names[0], [(aligned, 0)], aligned.text(0))
        for code, aligned in given.items()
    }
    names = {
        Code.OUTCOME: reading.target,
        Code.EVENT: reading.event,
        Code.GROUP: None if reading.group == "none" else reading.group,
        Code.SITE: reading.site,
    }
    for code, name in names.items():
        if name:
            variables[code] = variables.get(code) or find_variable(joined, name, code)
            codes = dict.fromkeys(joined.copies(name), code) | codes
    follow_up = [find_variable(joined, name, Code.FOLLOW_UP) for name in reading.follow_up]
    for name in reading.follow_up:
        codes = dict.fromkeys(joined.copies(name), Code.FOLLOW_UP) | codes
    if Code.OUTCOME in given and reading.target:
        variables[Code.OUTCOME] = replace(variables[Code.OUTCOME], name=reading.target)

    clinical = _covariates(joined, reading.clinical, "clinical", Code.CLINICAL, codes)
    adjust = _covariates(joined, reading.adjust, "adjust", Code.ADJUSTED_FOR, codes)
    for aligned in joined.all_tables:
        codes = {(aligned, column): Code.ID for column in aligned.matched_on} | codes
    forced = frozenset(_matching(joined.tables, reading.feature, "feature"))
    dropped = set(_matching(joined.tables, reading.drop, "drop")) - forced
    codes = dict.fromkeys(dropped, Code.DROPPED) | codes
    for aligned, column in forced & codes.keys():
        if (name := aligned.names[column]) in reading.feature:
            role = role_of(codes[aligned, column])
            raise InputError(f"--feature cannot take {name!r}: it is the {role}.")
    return Named(variables, follow_up, clinical, adjust, codes, forced)


def find_variable(joined: Joined, name: str, code: Code) -> Variable:
    """The labels file overrules the feature tables. Other copies must agree."""
    places = joined.copies(name)
    if not places:
        raise joined.no_column(name, code.replace("_", "-"))
    places = [place for place in places if place[0] is joined.labels] or places
    spell = as_labels if code in (Code.OUTCOME, Code.EVENT) else np.asarray
    first, column = places[0]
    texts = spell(first.text(column))
    for aligned, at in places[1:]:
        other = spell(aligned.text(at))
        for row, pair in enumerate(zip(texts, other, strict=True)):
            if all(pair) and folded(pair[0]) != folded(pair[1]):
                way_on = (
                    "" if aligned is first else " If the files hold different rows, add --stack."
                )
                raise InputError(
                    f"Two columns {name!r} disagree: {joined.row_names()[row]} is {pair[0]!r} in "
                    f"{first.table.source} and {pair[1]!r} in {aligned.table.source}.{way_on}"
                )
        texts = np.where(texts == "", other, texts)
    return Variable(first.table.names[column], places, texts)


def _covariates(
    joined: Joined, patterns: Sequence[str], flag: str, code: Code, codes: dict[Place, Code]
) -> list[Place]:
    """One place for each name. Every copy is entered in `codes`."""
    by_name: dict[str, Place] = {}
    for aligned, column in _matching(joined.all_tables, patterns, flag):
        name = aligned.table.names[column]
        if (taken := codes.setdefault((aligned, column), code)) in (Code.OUTCOME, Code.EVENT):
            raise InputError(f"--{flag} cannot take {name!r}: it is the {taken}.")
        by_name.setdefault(folded(name), (aligned, column))
    return list(by_name.values())


def _matching(
    tables: Sequence[AlignedTable], patterns: Sequence[str], flag: str
) -> Iterator[Place]:
    for pattern in patterns:
        places = [(aligned, column) for aligned in tables for column in aligned.matching(pattern)]
        if not places:
            hint = suggestion(pattern, (name for aligned in tables for name in aligned.names))
            raise InputError(f"--{flag} {pattern!r} matches no column.{hint}")
        yield from places
