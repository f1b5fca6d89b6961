"""What a page is made of."""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from raysel.report.canvas import Picture


class Hyperlink(NamedTuple):
    text: str
    target: str

    def __str__(self) -> str:
        return self.text


class Banner(NamedTuple):
    sentences: Sequence[str]
    positive: bool


class Text(NamedTuple):
    text: str


class Formula(NamedTuple):
    text: str


class References(NamedTuple):
    items: Sequence[str]


class PageTable(NamedTuple):
    """It is also tables/<name>.csv. A column aligns left if its heading starts with '<'."""

    name: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Hyperlink]]
    note: str = ""
    marked: Collection[int] = ()  # the rows that stand out
    folded: bool = False  # until it is clicked


class Figure(NamedTuple):
    """It is also figures/<name>.svg."""

    name: str
    title: str
    note: str
    picture: Picture


Block = Banner | Text | Formula | References | PageTable | Figure


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]


def table_of(
    name: str,
    title: str,
    columns: Mapping[str, Sequence[str | Hyperlink]],
    note: str = "",
    marked: Collection[int] = (),
) -> PageTable:
    """From columns by their headings, without those that hold nothing."""
    kept = {
        heading: cells for heading, cells in columns.items() if set(cells) - {"", "\N{EN DASH}"}
    }
    return PageTable(name, title, list(kept), list(zip(*kept.values(), strict=True)), note, marked)


BACK = Hyperlink("All studies", "../report.html")
