"""How columns become numbers: found in training, stored with a model, applied to new patients."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

MissingCodes = tuple[float | str, ...]


class Coding(NamedTuple):
    """How one column's cells are read. A column of plain numbers has the defaults."""

    levels: tuple[str, ...] = ()  # every value that a text column held
    unit: str | None = None
    missing_codes: MissingCodes | None = None  # empty if the user said that there are none
    # The number for a cell that says only "below" or "above" the assay's range, by that side.
    detection_limits: Mapping[str, float] | None = None
    value_labels: Mapping[str, str] | None = None  # by code, as SPSS and Stata declare them

    def plain(self) -> dict[str, Any]:
        stated = {key: value for key, value in self._asdict().items() if value}
        return {key: list(v) if isinstance(v, tuple) else v for key, v in stated.items()}


PLAIN_NUMBERS = Coding()
# A model's file holds each field for all columns together, under these keys.
STORED_AS = {name: name for name in Coding._fields} | {"unit": "units"}


@dataclass(frozen=True)
class Encoding:
    codings: Mapping[str, Coding] = field(default_factory=dict)  # by column
    # Indicator, of a feature or a covariate -> (the text column, the value that it marks).
    indicators: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    event_column: str | None = None
    event_coding: Mapping[str, bool] = field(default_factory=dict)  # value -> is an event
    follow_up_columns: tuple[str, ...] = ()  # with the times that the target lacks
    long: tuple[str, ...] = ()  # the columns of names and of values, if the table was a long one

    def column_of(self, variable: str) -> str:
        """The table's column that a feature or a covariate came from."""
        return self.indicators[variable][0] if variable in self.indicators else variable

    def coding_of(self, column: str) -> Coding:
        return self.codings.get(column, PLAIN_NUMBERS)

    def restricted(self, variables: Iterable[str]) -> Self:
        """What a model of these variables needs."""
        names = set(variables)
        columns = {*map(self.column_of, names), self.event_column, *self.follow_up_columns}
        return replace(
            self,
            codings={name: coding for name, coding in self.codings.items() if name in columns},
            indicators={name: pair for name, pair in self.indicators.items() if name in names},
        )

    def plain(self) -> dict[str, Any]:
        stored = {key: value for key, value in vars(self).items() if key != "codings"}
        for name, key in STORED_AS.items():
            values = {column: getattr(coding, name) for column, coding in self.codings.items()}
            default = getattr(PLAIN_NUMBERS, name)
            stored[key] = {column: value for column, value in values.items() if value != default}
        return stored

    @classmethod
    def from_plain(cls, stored: Mapping[str, Any]) -> Self:
        """An earlier format lacks some of the keys."""
        fields: dict[str, dict[str, Any]] = {}
        for name, key in STORED_AS.items():
            for column, value in stored.get(key, {}).items():
                is_list = isinstance(value, list)
                fields.setdefault(column, {})[name] = tuple(value) if is_list else value
        return cls(
            {column: Coding(**values) for column, values in fields.items()},
            {name: (column, level) for name, (column, level) in stored["indicators"].items()},
            stored.get("event_column"),
            stored.get("event_coding", {}),
            tuple(stored.get("follow_up_columns", ())),
            tuple(stored.get("long", ())),
        )
