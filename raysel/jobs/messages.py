"""What the driver and its workers send each other."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self
from uuid import uuid4

import numpy as np

from raysel.data.io.opening import as_stored
from raysel.data.reading import Reading, sources
from raysel.study.planning.capacity import MemoryNeed
from raysel.study.result.digest import Digest

if TYPE_CHECKING:
    from raysel.data.several import InMemory
    from raysel.study.result.stored import StoredResult


@dataclass(frozen=True, eq=False)
class Source:
    """A study's input, as it is shared."""

    reading: Reading
    other_outcomes: tuple[str, ...]
    memory: InMemory | None = None
    contents: Mapping[str, Any] = field(default_factory=dict)  # each file's bytes
    key: str = field(default_factory=lambda: uuid4().hex)  # by which a worker keeps it parsed

    def with_contents(self) -> Self:
        files = (name for name in sources(self.reading) if not name.startswith("example:"))
        contents = {name: np.frombuffer(as_stored(name), np.uint8) for name in files}
        return replace(self, contents=contents)


class Outline(NamedTuple):
    """A study that has been read and checked."""

    name: str
    target: str | None
    settings_name: str | None  # what its name was made from
    place: int  # among its outcome's pairs of classes
    identity: dict[str, Any]
    memory: MemoryNeed
    trials: int
    cells: int
    is_slow: bool  # so that it must be journalled in small pieces


class Surveyed(NamedTuple):
    outlines: list[Outline]
    remarks: list[str]


class Wishes(NamedTuple):
    """What the driver wants of a finished study."""

    files: bool
    page: bool
    result: bool
    tracking_key: str | None
    job_size: int


class Finished(NamedTuple):
    digest: Digest
    sentences: list[str]
    files: dict[str, bytes]
    result: StoredResult | None  # if there is no folder to read it from
    entries: list[dict[str, Any]]  # for MLflow: the study's, and then its methods'


@dataclass(frozen=True)
class Call:
    """A unit that names a function of `work.py`, which the driver thus need not import."""

    function: str
    arguments: tuple[Any, ...] = ()


def run_calls(shared: Any) -> Callable[[Call], Any]:
    from raysel.jobs import work

    return lambda call: getattr(work, call.function)(shared, *call.arguments)
