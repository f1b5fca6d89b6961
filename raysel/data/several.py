"""One reading of a table for many outcomes, none of which is a feature for another."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from raysel.data.build import build
from raysel.data.combine.gather import ReadFiles, gathered, read_files
from raysel.data.dataset import Dataset
from raysel.data.findings import Code, found
from raysel.data.given import came_from
from raysel.data.io.cells import folded
from raysel.data.io.frames import table_from_memory
from raysel.data.io.table import Table
from raysel.data.load import NO_TARGET, datasets_from_memory, with_example_target
from raysel.data.patterns import columns_named, may_name_several
from raysel.data.reading import Reading
from raysel.data.schema.infer import infer
from raysel.errors import InputError, suggestion


class InMemory(NamedTuple):
    """What a Python caller passed. `y` may be a DataFrame with a column for each outcome."""

    X: Any
    y: Any = None
    groups: Any = None
    sites: Any = None
    event: Any = None
    guess: bool = True

    @property
    def has_several_outcomes(self) -> bool:
        return isinstance(self.y, pd.DataFrame) and self.y.shape[1] > 1

    def datasets(self, reading: Reading) -> list[Dataset]:
        X, y, groups, sites, event, guess = self
        return datasets_from_memory(X, y, groups, reading, sites, event, guess)


class OutcomeTable:
    def __init__(
        self, reading: Reading, other_outcomes: Collection[str], memory: InMemory | None
    ) -> None:
        """`other_outcomes` are the targets and events that a job's other studies name."""
        self.reading, self.memory = with_example_target(reading), memory
        target = self.reading.target
        if memory is not None:
            self.columns = list(map(str, getattr(memory.X, "columns", ())))
        else:
            first = target and target.partition(",")[0].strip()
            for_first = self.reading.model_copy(update={"target": first})
            self.files = read_files(for_first)
            self.columns = _names([*self.files.tables, *filter(None, [self.files.labels])])
            if may_name_several(target) and not _matches([target or ""], self.columns):
                # The outcomes may be rows of a table that has yet to be turned.
                turned = gathered(self.files, for_first)
                self.columns = _names(aligned.table for aligned in turned.tables)
        roles = (reading.event, reading.site, reading.group, reading.id, *reading.follow_up)
        flagged = [*filter(None, roles), *reading.clinical, *reading.adjust, *reading.feature]
        # Only its own name gives an outcome another role, and no pattern that happens to fit.
        plain = [name for name in flagged if not may_name_several(name)]
        self.flagged = {*flagged, *_matches([*plain, *reading.drop], self.columns)}
        self.targets: list[str | None]
        if memory is not None and memory.has_several_outcomes:
            self.targets, outcomes = list(map(str, memory.y.columns)), _outcomes_in_x(memory)
        else:
            self.targets = self._targets()
            outcomes = set(filter(None, self.targets))
        outcomes |= {*other_outcomes, *_matches(other_outcomes, self.columns)}
        self.outcomes = outcomes - self.flagged

    def datasets(self, target: str | None) -> list[Dataset]:
        """One, or one for each pair of classes."""
        others = {name for name in self.outcomes if folded(name) != folded(target or "")}
        reading = self.reading.model_copy(update={"target": target})
        if self.memory is None:
            datasets = self._from_files(reading, others)
        else:
            datasets = self._from_memory(self.memory, reading, others)
        if not (left_out := [name for name in self.columns if name in others]):
            return datasets
        finding = found(Code.OTHER_OUTCOMES, count=len(left_out))
        return [replace(data, findings=(*data.findings, finding)) for data in datasets]

    def _targets(self) -> list[str | None]:
        target = self.reading.target
        if target is None or not may_name_several(target):
            return [target]
        labels = self.files.labels if self.memory is None else None
        no_outcomes = self.flagged | self._ids()
        targets: list[str | None] = []
        for item, matches in columns_named(target, self.columns):
            if matches != [item]:
                matches = [name for name in matches if name not in no_outcomes]
                matches = [name for name in matches if labels and name in labels.names] or matches
            if not matches:
                hint = suggestion(item, self.columns)
                raise InputError(f"--target {item!r} matches no column.{hint}")
            targets += matches
        return list(dict.fromkeys(targets))

    def _ids(self) -> set[str]:
        """The columns that may tie the labels to the features."""
        if self.memory is not None or (labels := self.files.labels) is None:
            return set()
        texts = {
            name
            for column, name in enumerate(labels.names)
            if labels.profile[column].is_text and labels.profile[column].is_varied
        }
        return texts | set(labels.names).intersection(_names(self.files.tables))

    def _from_files(self, reading: Reading, others: set[str]) -> list[Dataset]:
        tables, labels = self.files
        labels = labels.without(others) if labels else None
        joined = gathered(ReadFiles([table.without(others) for table in tables], labels), reading)
        if not reading.target:
            raise InputError(NO_TARGET)
        # Outcomes that were rows of a table before it was turned.
        turned = [name for table in joined.tables for name in table.names if name in others]
        reading = reading.model_copy(update={"drop": (*reading.drop, *turned)})
        return [build(schema) for schema in infer(joined, reading, {})]

    def _from_memory(self, memory: InMemory, reading: Reading, others: set[str]) -> list[Dataset]:
        X, y = memory.X, memory.y
        if isinstance(X, pd.DataFrame):
            X = X.loc[:, [name not in others for name in self.columns]]
        if memory.has_several_outcomes:
            y = y.iloc[:, self.targets.index(reading.target)].rename(reading.target)
            reading = reading.model_copy(update={"target": None})
        return memory._replace(X=X, y=y).datasets(reading)


def _outcomes_in_x(memory: InMemory) -> set[str]:
    """A column of X may share only its name with one of y, as two assays of a gene do."""
    if not memory.y.columns.is_unique:
        raise InputError("Two columns of y have one name.")
    if not isinstance(memory.X, pd.DataFrame):
        return set()
    shared = [name for name in memory.y.columns if name in memory.X.columns]
    return {
        str(name)
        for name in shared
        if came_from(memory.y[name], table_from_memory(memory.X[[name]]), 0)
    }


def _names(tables: Iterable[Table]) -> list[str]:
    return list(dict.fromkeys(name for table in tables for name in table.names))


def _matches(patterns: Iterable[str], columns: list[str]) -> set[str]:
    return {
        name for text in patterns for _, names in columns_named(text, columns) for name in names
    }
