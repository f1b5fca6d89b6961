"""The columns that the user named, and the roles that this gives them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from raysel.arrays import Floats
from raysel.data.combine.aligned import AlignedTable
from raysel.data.combine.join import Joined
from raysel.data.io.cells import Texts, as_labels, folded
from raysel.data.reading import Reading
from raysel.data.schema.schema import Column, Role
from raysel.errors import InputError, suggestion

Place = tuple[AlignedTable, int]
DROPPED = "dropped on request"


@dataclass(frozen=True, eq=False)
class Variable:
    """A column with a role of its own, in the joined rows. Copies fill each other's gaps."""

    name: str
    places: Sequence[Place]
    texts: Texts

    def numbers(self) -> Floats:
        numbers = np.full(len(self.texts), np.nan)
        for part, column in self.places:
            part.table.refuse_words(column, part.rows)
            own = part.table.block(part.rows, np.array([column]))[:, 0]
            numbers = np.where(np.isnan(numbers), own, numbers)
        return numbers

    def share_of_numbers(self) -> float:
        part, column = self.places[0]
        numbers = np.isfinite(part.table.numbers[part.rows, column]).sum()
        return float(numbers / max(1, (part.text(column) != "").sum()))


@dataclass(frozen=True, eq=False)
class Named:
    variables: Mapping[Role, Variable]  # the outcome, event, group and site
    clinical: Sequence[Place]
    adjust: Sequence[Place]
    columns: Mapping[Place, Column]  # all that the above, an id or --drop keeps from the features
    forced: frozenset[Place]  # by --feature


def role_names(reading: Reading) -> dict[Role, str]:
    """The column that the settings name for each role."""
    group = None if reading.group == "none" else reading.group
    roles = (Role.OUTCOME, Role.EVENT, Role.GROUP, Role.SITE)
    names = (reading.target, reading.event, group, reading.site)
    return {role: name for role, name in zip(roles, names, strict=True) if name}


def find_named(joined: Joined, reading: Reading, given: Mapping[Role, AlignedTable]) -> Named:
    """`given` holds what a Python caller passed as values, each as a table of one column."""
    columns: dict[Place, Column] = {}

    def assign(places: Sequence[Place], role: Role, reason: str) -> None:
        for part, at in places:
            columns.setdefault((part, at), Column(part.names[at], part, at, role, reason))

    variables = {
        role: Variable(part.names[0], [(part, 0)], part.text(0)) for role, part in given.items()
    }
    for role, name in role_names(reading).items():
        if role not in given:
            variables[role] = find_variable(joined, name, role)
        assign(copies(joined, name), role, role.value)
    if Role.OUTCOME in given and reading.target:
        variables[Role.OUTCOME] = replace(variables[Role.OUTCOME], name=reading.target)

    covariates: dict[str, list[Place]] = {"clinical": [], "adjust": []}
    for flag, places in covariates.items():
        by_name: dict[str, Place] = {}
        for part, at in _matching(joined.all_tables, getattr(reading, flag), flag):
            name = part.table.names[at]
            if (taken := columns.get((part, at))) and taken.role in (Role.OUTCOME, Role.EVENT):
                raise InputError(f"--{flag} cannot take {name!r}: it is the {taken.role}.")
            by_name.setdefault(folded(name), (part, at))
            assign(
                [(part, at)], Role.COVARIATE, "clinical" if flag == "clinical" else "adjusted for"
            )
        places += by_name.values()
    for part in joined.all_tables:
        assign([(part, at) for at in part.matched_on], Role.ID, "id")
    forced = frozenset(_matching(joined.tables, reading.feature, "feature"))
    dropped = _matching(joined.tables, reading.drop, "drop")
    assign([place for place in dropped if place not in forced], Role.SET_ASIDE, DROPPED)
    for place in forced & columns.keys():
        if (taken := columns[place]).name in reading.feature:
            raise InputError(f"--feature cannot take {taken.name!r}: it is the {taken.role}.")
    return Named(variables, covariates["clinical"], covariates["adjust"], columns, forced)


def copies(joined: Joined, name: str) -> list[Place]:
    """Every column of this name, the labels file's first."""
    return [
        (part, column)
        for part in joined.all_tables
        for column in (part.table.find(name), part.table.positions.get(f"{name} (2)"))
        if column is not None
    ]


def find_variable(joined: Joined, name: str, role: Role) -> Variable:
    """The labels file overrules the feature tables. Other copies must agree."""
    places = copies(joined, name)
    if not places:
        raise joined.no_column(name, role)
    places = [place for place in places if place[0] is joined.labels] or places
    spell = as_labels if role in (Role.OUTCOME, Role.EVENT) else np.asarray
    first, column = places[0]
    texts = spell(first.text(column))
    for part, at in places[1:]:
        other = spell(part.text(at))
        for row, pair in enumerate(zip(texts, other, strict=True)):
            if all(pair) and folded(pair[0]) != folded(pair[1]):
                raise InputError(
                    f"Two columns {name!r} disagree: {joined.row_names()[row]} is {pair[0]!r} in "
                    f"{first.table.source} and {pair[1]!r} in {part.table.source}."
                    + ("" if part is first else " If the files hold different rows, add --stack.")
                )
        texts = np.where(texts == "", other, texts)
    return Variable(first.table.names[column], places, texts)


def _matching(parts: Sequence[AlignedTable], patterns: Sequence[str], flag: str) -> Iterator[Place]:
    for pattern in patterns:
        found = [(part, column) for part in parts for column in part.matching(pattern)]
        if not found:
            hint = suggestion(pattern, (name for part in parts for name in part.names))
            raise InputError(f"--{flag} {pattern!r} matches no column.{hint}")
        yield from found
