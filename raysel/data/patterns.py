"""Names that may stand for several columns: a,b,c or drug_*."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import translate


def may_name_several(target: str | None) -> bool:
    return any(mark in (target or "") for mark in ",*?")


def columns_named(text: str, names: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """Each item of a list, with the columns that it fits. A column of exactly that name wins."""
    known = set(names)
    for item in [text] if text in known else map(str.strip, text.split(",")):
        fits = re.compile(rf"{re.escape(item)}\Z|{translate(item)}", re.I).match
        yield item, [item] if item in known else list(filter(fits, names))
