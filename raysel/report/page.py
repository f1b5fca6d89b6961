"""report.html: one file that needs no network and runs no script, and its figures and tables."""

import re
from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from raysel.report.blocks import Figure, Hyperlink, PageTable, Section
from raysel.spreadsheet import write_csv
from raysel.storage.folder import PAGE


def write_page(
    title: str, sections: Sequence[Section], folder: Path, back: Hyperlink | None = None
) -> None:
    """Figures must have been made in `report.canvas.styled`, and this be called in it too."""
    sections = [section for section in sections if section.blocks]
    blocks = [block for section in sections for block in section.blocks]
    figures = [block for block in blocks if isinstance(block, Figure)]
    tables = [block for block in blocks if isinstance(block, PageTable)]
    for table in tables:
        _save_table(table, folder / "tables")
    page = _template().render(
        title=title,
        sections=sections,
        back=back,
        images={figure.name: _saved_figure(figure, folder / "figures") for figure in figures},
        table_names=[table.name for table in tables],
    )
    (folder / PAGE).write_text(page, encoding="utf-8")


def anchor(title: str) -> str:
    return re.sub(r"\W+", "-", title.lower()).strip("-")


def _saved_figure(figure: Figure, folder: Path) -> str:
    folder.mkdir(exist_ok=True)
    path = folder / f"{figure.name}.svg"
    figure.picture.savefig(path, metadata={"Date": None})
    return b64encode(path.read_bytes()).decode()


def _save_table(table: PageTable, folder: Path) -> None:
    import pandas as pd

    folder.mkdir(exist_ok=True)
    header = [heading.removeprefix("<") for heading in table.header]
    frame = pd.DataFrame([list(map(str, row)) for row in table.rows], columns=range(len(header)))
    # The byte order mark makes Excel read R² and ± as they were written.
    with (folder / f"{table.name}.csv").open("w", encoding="utf-8-sig", newline="") as file:
        write_csv(frame.set_axis(_distinct(header), axis=1), file)


def _distinct(header: list[str]) -> list[str]:
    """A class may be named like another column."""
    return [name + " " * header[:place].count(name) for place, name in enumerate(header)]


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("raysel.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {"kind": lambda block: type(block).__name__, "anchor": anchor}
    environment.filters["breakable"] = lambda text: Markup("_<wbr>").join(text.split("_"))
    return environment.get_template("page.html")
