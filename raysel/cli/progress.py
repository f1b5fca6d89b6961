"""A run as the terminal shows it: a bar on a screen, and plain lines in a log."""

import time
from datetime import timedelta
from typing import TYPE_CHECKING, Self

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from raysel.api.engine import Listener
from raysel.cli.inspect import describe
from raysel.cli.terminal import console, printable, say

if TYPE_CHECKING:
    from raysel.api.results import Result
    from raysel.study.planning.plan import Plan

SECONDS_BETWEEN_LINES = 5


class Terminal(Listener):
    def __init__(self) -> None:
        self.several = False
        self.errors = console(stderr=True)
        columns = BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), TextColumn("left")
        self.bar = Progress(
            TextColumn("{task.description}"), *columns, console=self.errors, transient=True
        )
        self.task = self.bar.add_task("")
        self.stage, self.last_line = "", 0.0
        self.described: set[int] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._hide_bar()

    def started(self, plan: Plan) -> None:
        if self.several:
            say(f"\n{plan.name}", style="bold underline")
        if id(plan.dataset) not in self.described:
            self.described.add(id(plan.dataset))
            describe(plan.dataset)
        self.stage = ""

    def progress(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        if stage != self.stage:
            self.stage, self.last_line = stage, now
            self.bar.reset(self.task, total=total, completed=done, description=stage)
            if self.errors.is_terminal:
                self.bar.start()
        self.bar.update(self.task, completed=done)
        due = now - self.last_line > SECONDS_BETWEEN_LINES or (done == total and stage == "trials")
        if due and not self.errors.is_terminal:
            self.last_line, left = now, self.bar.tasks[0].time_remaining
            ending = f", {timedelta(seconds=round(left))} left" if left else ""
            self.errors.print(f"{stage}: {done:,} of {total:,} fits done{ending}")

    def finished(self, result: Result) -> None:
        from raysel.cli.show import show_answer, show_result

        self._hide_bar()
        (show_answer if self.several else show_result)(result)

    def note(self, message: str) -> None:
        say(message)

    def warn(self, message: str) -> None:
        self.errors.print(printable(message), style="yellow", soft_wrap=True)

    def _hide_bar(self) -> None:
        if self.bar.live.is_started:
            self.bar.stop()
