"""The word lists and vendors' layouts, which are kept as data beside this file."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from importlib.resources import files
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from raysel.data.io.table import Table


def _data(name: str) -> dict[str, Any]:
    return tomllib.loads(files("raysel.data.words").joinpath(name).read_text(encoding="utf-8"))


VOCABULARY = _data("vocabulary.toml")
VENDORS = _data("vendors.toml")["vendor"]
HUMP, WORD = re.compile(r"(?<=[a-z])(?=[A-Z])"), re.compile(r"[^\W_]+")


class Words:
    """One list of vocabulary.toml, or several together."""

    def __init__(self, section: str, *names: str) -> None:
        entries = [entry for name in names for entry in VOCABULARY[section][name].split()]
        self.pattern = "|".join(entries).replace("*", r"\w*")
        self._whole = frozenset(entries)
        wild = "|".join(entry for entry in entries if "*" in entry)
        self._wild = re.compile(wild.replace("*", r"\w*")) if wild else None

    def __contains__(self, word: str) -> bool:
        return word in self._whole or bool(self._wild and self._wild.fullmatch(word))

    def among(self, words: Iterable[str]) -> bool:
        return any(map(self.__contains__, words))


def name_words(name: str) -> str:
    """'patient id' for PatientID, patient_id and Patient.Id."""
    spaced = name if name.islower() else HUMP.sub(" ", name)
    return " ".join(WORD.findall(spaced.replace("#", " no").lower()))


def vendor_columns(table: Table) -> Iterator[tuple[int, str]]:
    """Each column that a known tool writes beside its measurements, and what it is."""
    names = table.names
    for vendor in VENDORS:
        begins = vendor.get("begins", [])
        is_marked = "marks" not in vendor or any(mark in names for mark in vendor["marks"])
        if not is_marked or names[: len(begins)] != begins:
            continue
        columns = list(range(len(begins)))
        if "pattern" in vendor:
            holds = re.compile(vendor["pattern"]).search
            columns += [column for column, name in enumerate(names) if holds(name)]
        if "values" in vendor:
            columns = [at for at in columns if table.profile[at].values <= set(vendor["values"])]
        if "span" in vendor and vendor["span"][1] in names:
            first, last = vendor["span"]
            columns += range(names.index(first) if first in names else 0, names.index(last) + 1)
        yield from ((column, vendor["reason"]) for column in columns)
