"""What a front end hears of a run."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from raysel.data.dataset import Dataset
    from raysel.study.result.stored import StoredResult

STUDIES = "studies"  # the label of a job's own progress


class Listener:
    def read(self, dataset: Dataset) -> None:
        """Of a study that runs alone."""

    def remark(self, line: str) -> None:
        """On how one of several studies was read."""

    def progress(self, label: str, done: int, total: int) -> None: ...

    def finished(self, result: StoredResult) -> None:
        """A study that ran alone."""

    def answered(self, name: str, sentences: Sequence[str]) -> None:
        """One of a few studies."""

    def note(self, message: str) -> None: ...

    def warn(self, message: str) -> None: ...
