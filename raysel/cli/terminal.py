"""Printing in which users' text stays text."""

import re
from collections.abc import Sequence

from rich.console import Console

CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def console(stderr: bool = False) -> Console:
    return Console(markup=False, emoji=False, highlight=False, stderr=stderr)


def printable(text: str) -> str:
    """The text without the characters that a terminal would obey."""
    return CONTROL_CHARACTERS.sub("\N{REPLACEMENT CHARACTER}", text)


def say(text: str = "", style: str | None = None) -> None:
    console().print(printable(text), style=style, soft_wrap=True)


def show_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Columns align right, or left if their heading starts with '<'. Nothing is ever cut."""
    if not rows:
        return
    lines = [[name.removeprefix("<") for name in header]]
    lines += [[" ".join(str(cell).split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    pads = [str.ljust if name.startswith("<") else str.rjust for name in header]
    heading, *body = (
        "  ".join(
            pad(cell, width) for pad, cell, width in zip(pads, line, widths, strict=True)
        ).rstrip()
        for line in lines
    )
    say(f"\n{heading}", style="bold")
    say("\n".join(body))
