"""Naming an atlas's regions, and choosing among them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from xml.etree import ElementTree

from raysel.data.imaging.rows import read_rows, read_text
from raysel.data.io.cells import label_number
from raysel.data.wording import some
from raysel.errors import InputError, suggestion

UNNAMED = "ROI_"  # before the label of a region that has no name
COLOURED = 4  # cells before the name in an FSLeyes table: the label, red, green and blue


def name_regions(labels: Sequence[int], names: Path | None) -> dict[int, str]:
    """Each label's name, from the column of numbers that holds all the labels."""
    if names is None:
        return {label: f"{UNNAMED}{label}" for label in labels}
    lookups = _lookups(names)
    best = max(lookups, key=lambda lookup: len(lookup.keys() & labels))
    if absent := [str(label) for label in labels if label not in best]:
        raise InputError(f"{names} has no name for the labels {some(absent)}.")
    readings = {tuple(map(lookup.get, labels)) for lookup in lookups}
    if sum(None not in reading for reading in readings) > 1:
        raise InputError(f"Two columns of {names} could be the labels. Head the right one 'label'.")
    return distinct({label: best[label] for label in labels}, names)


def name_columns(count: int, names: Path | None) -> dict[int, str]:
    """Names for columns without a header, which follow the atlas's labels in rising order."""
    if names is None:
        return name_regions(range(1, count + 1), None)
    lookup = _lookups(names)[0]
    ordered = [lookup[label] for label in sorted(lookup) if label]
    if len(ordered) != count:
        raise InputError(f"{names} names {len(ordered)} regions, but the series have {count}.")
    return distinct(dict(enumerate(ordered, start=1)), names)


def distinct(regions: dict[int, str], source: Path) -> dict[int, str]:
    if repeated := [name for name, count in Counter(regions.values()).items() if count > 1]:
        raise InputError(f"{source} gives several regions the same name: {some(repeated)}.")
    return regions


def choose_regions(regions: Mapping[int, str], wanted: Sequence[str]) -> dict[int, str]:
    """The regions that a label, a range of labels, a name or a pattern asks for; all if none."""
    chosen = set() if wanted else set(regions)
    for item in wanted:
        if span := re.fullmatch(r"(\d+)(?:-(\d+))?", item):
            hits = {label for label in regions if int(span[1]) <= label <= int(span[2] or span[1])}
        else:
            hits = {key for key, name in regions.items() if name == item or fnmatchcase(name, item)}
        if not hits:
            raise InputError(
                f"No region matches {item!r}. The labels run from {min(regions)} to "
                f"{max(regions)}, and the names are {some(regions.values(), 3)}."
                + suggestion(item, regions.values())
            )
        chosen |= hits
    return {label: name for label, name in regions.items() if label in chosen}


def _lookups(path: Path) -> list[dict[int, str]]:
    """Label -> name, once for each way to read the file: AAL's lists number regions twice."""
    entries = [cells for cells in _entries(path) if len(cells) > 1]
    lookups = [
        {int(cells[column]): _name(cells) for cells in entries if cells[column].isdecimal()}
        for column in (0, -1)
    ]
    lookups = [lookup for lookup in lookups if 2 * len(lookup) >= len(entries) > 0]
    if not lookups or not all(lookups[0].values()):
        raise InputError(f"{path} should have a label and a name on each line: 37 Hippocampus_L")
    return lookups


def _name(cells: list[str]) -> str:
    """It follows a label, or AAL's short name. Else it stands first."""
    return next((cell for cell in (*cells[1:], cells[0]) if label_number(cell) is None), "")


def _xml_entries(path: Path) -> list[list[str]]:
    """AAL has an element for the index and the name. FSL has an attribute, and the text."""
    try:
        atlas = ElementTree.fromstring(read_text(path))
    except ElementTree.ParseError as error:
        raise InputError(f"Cannot read {path}: {error}.") from None
    # There the index counts the volumes of probabilities from 0, and the label 0 is no region.
    offset = atlas.findtext("header/type", "").strip().lower().startswith("probab")
    entries = []
    for label in atlas.iter("label"):
        index = (label.get("index") or label.findtext("index", "")).strip()
        name = (label.findtext("name") or label.text or "").strip()
        is_shifted = offset and "index" in label.attrib and index.isdecimal()
        entries.append([str(int(index) + 1) if is_shifted else index, name])
    return entries


def _entries(path: Path) -> list[list[str]]:
    if path.suffix.lower() == ".xml":
        return _xml_entries(path)
    rows = [row for row in read_rows(path) if not row.is_comment]
    if rows and all(_has_colour_first(row.cells) for row in rows):
        return [[row.cells[0], " ".join(row.cells[COLOURED:])] for row in rows]
    named = [row for row in rows if row.cells[0].isdecimal()]
    # A name with spaces, in a file that is split at spaces, would be cut to its first word.
    if uneven := [row for row in named if len(row.cells) != len(named[0].cells)]:
        raise InputError(
            f"{path}: lines {named[0].line} and {uneven[0].line} have different numbers of cells. "
            "If names hold spaces, put tabs or commas between the columns."
        )
    header, *body = (row.cells for row in rows)
    if body and not any(map(str.isdecimal, header)) and {*map(len, body)} == {len(header)}:
        return _by_header(header, body) or body
    return [header, *body]


def _has_colour_first(cells: Sequence[str]) -> bool:
    return len(cells) > COLOURED and None not in map(label_number, cells[:COLOURED])


def _by_header(header: list[str], body: list[list[str]]) -> list[list[str]]:
    """Entries as AAL has them: a number, the name, and perhaps another number."""
    columns = dict(zip(map(str.lower, header), zip(*body, strict=True), strict=True))
    numbers = {key: cells for key, cells in columns.items() if all(map(str.isdecimal, cells))}
    words = {key: cells for key, cells in columns.items() if key not in numbers}
    if not numbers or not words:
        return []
    # The unnamed column, which pandas and R add, counts only if there is no other.
    labels = [numbers["label"]] if "label" in numbers else [numbers[key] for key in numbers if key]
    labels = labels or [numbers[""]]
    unfit = {
        key: (len(set(cells)) < len(cells), key != "name", key != "label", "colo" in key)
        for key, cells in words.items()
    }
    names = words[min(unfit, key=unfit.__getitem__)]
    return [list(entry) for entry in zip(labels[0], names, labels[-1], strict=True)]
