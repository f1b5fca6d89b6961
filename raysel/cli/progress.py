"""A run as the terminal shows it: a bar on a screen, and plain lines in a log."""

import re
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from raysel.cli.terminal import console, printable, say
from raysel.jobs.listener import STUDIES, Listener

if TYPE_CHECKING:
    from raysel.data.dataset import Dataset
    from raysel.study.result.stored import StoredResult

SECONDS_BETWEEN_LINES = 5
FEW_STUDIES = 100  # each gets a line, since a status shows the last and the next may take long


class Terminal(Listener):
    def __init__(self) -> None:
        self.errors = console(stderr=True)
        columns = BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), TextColumn("left")
        self.bar = Progress(
            TextColumn("{task.description}"), *columns, console=self.errors, transient=True
        )
        self.task = self.bar.add_task("")
        self.stage, self.last_line = "", 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._hide_bar()

    def read(self, dataset: Dataset) -> None:
        from raysel.cli.inspect import describe

        describe(dataset)

    def remark(self, line: str) -> None:
        say(line)

    def answered(self, name: str, sentences: Sequence[str]) -> None:
        say(f"\n{name}", style="bold underline")
        for sentence in sentences:
            say(sentence)

    def progress(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        if stage != self.stage:
            self.stage, self.last_line = stage, now
            self.bar.reset(self.task, total=total, completed=done, description=stage)
            if self.errors.is_terminal:
                self.bar.start()
        self.bar.update(self.task, completed=done)
        is_main = stage in ("trials", STUDIES)
        is_due = now - self.last_line > SECONDS_BETWEEN_LINES or (is_main and done == total)
        is_news = stage == STUDIES and (total <= FEW_STUDIES or not done)
        if (is_due or is_news) and not self.errors.is_terminal:
            self.last_line = now
            self.errors.print(progress_line(stage, done, total, self.bar.tasks[0].time_remaining))

    def finished(self, result: StoredResult) -> None:
        from raysel.cli.show import show_result

        self._hide_bar()
        show_result(result)

    def note(self, message: str) -> None:
        say(message)

    def warn(self, message: str) -> None:
        self.errors.print(printable(message), style="yellow", soft_wrap=True)

    def _hide_bar(self) -> None:
        if self.bar.live.is_started:
            self.bar.stop()


def progress_line(stage: str, done: int, total: int, seconds_left: float | None) -> str:
    counts = f"{done:,} of {total:,}"
    line = f"{counts} studies" if stage == STUDIES else f"{stage}: {counts} done"
    if not seconds_left:
        return line
    left = f"{seconds_left:.0f} s" if seconds_left < 90 else f"{seconds_left / 60:,.0f} min"
    return f"{line}, about {left} left"


def last_progress(log: str) -> str:
    """A job's log is all that a submitter can see of it."""
    lines = re.findall(
        r"^(?:[\w ]+: )?[\d,]+ of [\d,]+ (?:studies|done)(?:, about .+)?$", log, re.M
    )
    return str(next((line for line in lines[::-1] if STUDIES in line), lines[-1] if lines else ""))
