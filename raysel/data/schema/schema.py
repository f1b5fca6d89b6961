"""The schema: all that was inferred about the input, and the one thing that building reads."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, NamedTuple

from raysel.arrays import Flags, Ints
from raysel.data.combine.aligned import AlignedTable
from raysel.data.dataset import OutcomeKind


class Role(StrEnum):
    FEATURE = "feature"
    OUTCOME = "outcome"
    EVENT = "event"
    ID = "id"
    GROUP = "group"
    SITE = "site"
    COVARIATE = "covariate"
    SET_ASIDE = "set aside"


class Column(NamedTuple):
    name: str
    part: AlignedTable
    position: int
    role: Role = Role.FEATURE
    reason: str = ""  # why it is no feature, in a few words that columns of a kind share
    levels: tuple[str, ...] = ()  # its values, if it is used and is text

    @property
    def unit(self) -> str | None:
        return self.part.table.units.get(self.position)

    @property
    def missing_codes(self) -> tuple[float | str, ...] | None:
        return self.part.table.missing_codes.get(self.position)

    def plain(self) -> dict[str, Any]:
        plain: dict[str, Any] = {"name": self.name, "role": self.role.value}
        if self.reason and self.reason != self.role:
            plain["reason"] = self.reason
        if self.levels:
            plain["levels"] = list(self.levels)
        if self.unit:
            plain["unit"] = self.unit
        if self.missing_codes:
            plain["missing_codes"] = list(self.missing_codes)
        return plain


@dataclass(frozen=True, eq=False)
class OutcomeColumns:
    """One problem's outcome, in the rows that have it."""

    kind: OutcomeKind
    name: str
    rows: Ints
    y: Any  # as in Dataset
    classes: tuple[str, ...] = ()
    event: Flags | None = None
    event_name: str | None = None
    event_coding: Mapping[str, bool] = field(default_factory=dict)
    checks: tuple[str, ...] = ()

    def within(self, kept: Flags) -> "OutcomeColumns":
        event = None if self.event is None else self.event[kept]
        return replace(self, rows=self.rows[kept], y=self.y[kept], event=event)


@dataclass(frozen=True, eq=False)
class Schema:
    rows: Ints  # of the joined tables
    outcome: OutcomeColumns | None
    groups: Ints  # each row's patient
    grouped_by: tuple[str, ...]
    columns: tuple[Column, ...]  # all of the feature tables', and those used of a labels file
    columns_read: int
    clinical: tuple[Column, ...]
    adjust: tuple[Column, ...]
    sites: tuple[str, ...] | None
    site_column: str | None
    suspected_sites: Mapping[str, tuple[str, ...]]
    set_aside: Mapping[str, str]
    icc: Mapping[str, float]
    notes: tuple[str, ...]
    private_notes: tuple[str, ...]
    checks: tuple[str, ...]

    @property
    def features(self) -> list[Column]:
        return [column for column in self.columns if column.role is Role.FEATURE]

    def plain(self) -> dict[str, Any]:
        """As JSON, with no patient's id and no path."""
        outcome = self.outcome and {
            "kind": self.outcome.kind,
            "column": self.outcome.name,
            "classes": list(self.outcome.classes),
            "event_column": self.outcome.event_name,
            "event_coding": dict(self.outcome.event_coding),
        }
        return {
            "rows": len(self.rows),
            "patients": int(self.groups.max()) + 1,
            "grouped_by": list(self.grouped_by),
            "outcome": outcome,
            "columns": [
                column.plain() | ({"icc": self.icc[column.name]} if column.name in self.icc else {})
                for column in self.columns
            ],
        }
