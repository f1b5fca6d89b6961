"""The one way from files or arrays to Datasets: read, infer a schema, build."""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from raysel.data.build import build
from raysel.data.combine.gather import as_it_is, gather
from raysel.data.dataset import Dataset
from raysel.data.findings import Code, found
from raysel.data.given import as_column, came_from, name_of, time_and_event
from raysel.data.io.examples import EXAMPLES
from raysel.data.io.frames import table_from_memory
from raysel.data.reading import Reading
from raysel.data.schema.infer import infer
from raysel.data.wording import set_aside_lines
from raysel.errors import InputError

NO_TARGET = "Name the outcome column with --target."
ASKED_FOR = (Code.DROPPED, Code.GROUP, Code.SITE, Code.CLINICAL, Code.ADJUSTED_FOR)


def load_datasets(reading: Reading) -> list[Dataset]:
    """One Dataset, or one for each pair of classes."""
    reading = with_example_target(reading)
    joined = gather(reading)
    if not reading.target:
        raise InputError(NO_TARGET)
    datasets = [build(schema) for schema in infer(joined, reading, {})]
    del joined
    # Reading frees a few times the table's size, which the allocators would keep from the workers.
    for pool in (pa.default_memory_pool(), pa.system_memory_pool()):
        pool.release_unused()
    return datasets


def datasets_from_memory(
    X: Any,
    y: Any,
    groups: Any,
    reading: Reading,
    sites: Any = None,
    event: Any = None,
    guess: bool = True,
) -> list[Dataset]:
    """As `load_datasets`, for a DataFrame or an array.

    `y`, `groups`, `sites` and `event` go by position. `event` may also name a column. Without
    `guess`, every column is a feature and every number a value, unless a setting says otherwise.
    """
    if isinstance(event, str):
        reading, event = reading.model_copy(update={"event": event}), None
    y, event = time_and_event(y, X) or (y, event)
    if y is None and not reading.target:
        raise InputError(NO_TARGET)
    table, names, findings = table_from_memory(X), {}, []
    for setting, values in (("target", y), ("event", event)):
        if (name := name_of(values)) and not getattr(reading, setting):
            column = table.find(name)
            # Arithmetic on a column keeps its name, so the name alone does not make it the outcome.
            if column is None or came_from(values, table, column):
                names[setting] = name
            else:
                findings.append(found(Code.INHERITED_NAME, name))
    reading = reading.model_copy(update=names)
    passed = {
        Code.OUTCOME: (names.get("target", "y"), y),
        Code.EVENT: (names.get("event", "event"), event),
        Code.GROUP: (name_of(groups) or "groups", groups),
        Code.SITE: (name_of(sites) or "sites", sites),
    }
    passed = {code: pair for code, pair in passed.items() if pair[1] is not None}
    if passed and reading.transpose is None:  # values for each row say which way X lies
        reading = reading.model_copy(update={"transpose": False})
    joined = gather(reading, table, keep_rows=bool(passed)) if guess else as_it_is(table)
    joined.findings += findings
    given = {
        code: as_column(values, name, X, joined.tables[0])
        for code, (name, values) in passed.items()
    }
    return [build(schema) for schema in infer(joined, reading, given, guess)]


def load_unlabelled(reading: Reading) -> Dataset:
    """What the tables offer before an outcome is named. Its `y` means nothing."""
    (schema,) = infer(gather(reading), reading, {})
    return build(schema)


def remarks_on(datasets: Iterable[Dataset]) -> list[str]:
    """What was set aside, noted or guessed."""
    lines = []
    for dataset in datasets:
        inferred = dataset.set_aside_except(ASKED_FOR)
        lines += [*set_aside_lines(inferred), *dataset.notes, *dataset.checks]
    return list(dict.fromkeys(lines))


def with_example_target(reading: Reading) -> Reading:
    defaults = EXAMPLES.get(next(iter(reading.tables), ""), {})
    if reading.target not in (None, defaults.get("target")):
        return reading
    if reading.read_as not in (None, "survival"):
        defaults = {key: name for key, name in defaults.items() if key != "event"}
    return reading.model_copy(update={k: getattr(reading, k) or v for k, v in defaults.items()})
