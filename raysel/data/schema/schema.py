"""The schema: all that was inferred about the input, and the one thing that building reads."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, NamedTuple

from raysel.arrays import Flags, Ints
from raysel.data.combine.aligned import AlignedTable, Place
from raysel.data.encoding import Coding, Encoding
from raysel.data.findings import Code, Finding
from raysel.data.sentences import worded


class Role(StrEnum):
    FEATURE = "feature"
    OUTCOME = "outcome"
    EVENT = "event"
    ID = "id"
    GROUP = "group"
    SITE = "site"
    COVARIATE = "covariate"
    SET_ASIDE = "set aside"


ROLES = {
    None: Role.FEATURE,
    Code.OUTCOME: Role.OUTCOME,
    Code.EVENT: Role.EVENT,
    Code.ID: Role.ID,
    Code.GROUP: Role.GROUP,
    Code.SITE: Role.SITE,
    Code.CLINICAL: Role.COVARIATE,
    Code.ADJUSTED_FOR: Role.COVARIATE,
}
MEASURED = (Role.FEATURE, Role.COVARIATE, Role.OUTCOME, Role.EVENT)


def role_of(code: Code | None) -> Role:
    return ROLES.get(code, Role.SET_ASIDE)


class Column(NamedTuple):
    name: str
    source: AlignedTable
    position: int
    reason: Finding | None = None  # why it is no feature
    levels: tuple[str, ...] = ()  # its values, if it is used and is text

    @property
    def place(self) -> Place:
        return self.source, self.position

    @property
    def code(self) -> Code | None:
        return None if self.reason is None else self.reason.code

    @property
    def role(self) -> Role:
        return role_of(self.code)

    @property
    def coding(self) -> Coding:
        coding = self.source.table.coding(self.position)
        return coding._replace(levels=self.levels) if self.levels else coding


@dataclass(frozen=True, eq=False)
class OutcomeColumns:
    """One problem's outcome, in the rows that have it."""

    kind: str
    name: str
    rows: Ints
    y: Any  # as in Dataset
    classes: tuple[str, ...] = ()
    event: Flags | None = None
    encoding: Encoding = field(default_factory=Encoding)  # of the events and the times
    findings: tuple[Finding, ...] = ()

    @property
    def event_name(self) -> str | None:
        return self.encoding.event_column

    def within(self, kept: Flags) -> OutcomeColumns:
        event = None if self.event is None else self.event[kept]
        return replace(self, rows=self.rows[kept], y=self.y[kept], event=event)


@dataclass(frozen=True, eq=False)
class Schema:
    rows: Ints  # of the joined tables
    outcome: OutcomeColumns | None
    groups: Ints  # each row's patient
    grouped_by: tuple[str, ...]
    columns: tuple[Column, ...]  # all of the feature tables', then those used of other tables
    columns_read: int  # those of the feature tables
    features: tuple[Column, ...]
    clinical: tuple[Column, ...]
    adjust: tuple[Column, ...]
    sites: tuple[str, ...] | None
    site_column: str | None
    suspected_sites: Mapping[str, tuple[str, ...]]
    icc: Mapping[str, float]
    findings: tuple[Finding, ...]

    def plain(self) -> dict[str, Any]:
        """As JSON, with no patient's id and no path."""
        outcome = self.outcome and {
            "kind": self.outcome.kind,
            "column": self.outcome.name,
            "classes": list(self.outcome.classes),
            "event_column": self.outcome.event_name,
            "event_coding": dict(self.outcome.encoding.event_coding),
        }
        return {
            "rows": len(self.rows),
            "patients": int(self.groups.max()) + 1,
            "grouped_by": list(self.grouped_by),
            "outcome": outcome,
            "columns": list(map(self._plain_column, self.columns)),
        }

    def _plain_column(self, column: Column) -> dict[str, Any]:
        plain: dict[str, Any] = {"name": column.name, "role": column.role.value}
        if column.reason and (reason := worded(column.reason, "reason")) != column.role:
            plain["reason"] = reason
        if column.levels or column.position in column.source.table.codings:
            plain |= column.coding.plain()
        if column.name in self.icc:
            plain["icc"] = self.icc[column.name]
        return plain


def reasons_of(columns: Iterable[Column]) -> dict[str, Finding]:
    """Why each of these is no feature. The outcome's own columns need no reason."""
    return {
        column.name: column.reason
        for column in columns
        if column.reason and column.code not in (Code.OUTCOME, Code.EVENT)
    }
