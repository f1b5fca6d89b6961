"""A new cohort's column beside the same column in training: other words, codes or units."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from raysel.data.combine.aligned import AlignedTable, Place
from raysel.data.encoding import Coding
from raysel.data.findings import Code, Finding, found
from raysel.data.io.cells import folded
from raysel.data.wording import some
from raysel.errors import InputError

SUBSTAGE = re.compile(r"(.*(?:\d|\b[ivx]+))\s*[a-d]\d?", re.I)  # 4a, T1b, Stage IIIA
MOST_NEW = 0.2  # of a column's cells; more unknown words mean another coding


def in_trainings_words(aligned: AlignedTable, trained: Mapping[int, Coding]) -> AlignedTable:
    """Codes for labels or labels for codes, as training had them, and a stage for its substage."""
    for column, coding in trained.items():
        table = aligned.table
        if not (coding.levels or column in table.words):
            continue
        known = set(map(folded, coding.levels))
        new = sorted(text for text in table.profile[column].values if folded(text) not in known)
        codes = {label: code for code, label in (table.coding(column).value_labels or {}).items()}
        labels = {} if codes else coding.value_labels or {}
        spellings = {} if codes and coding.value_labels else {**labels, **codes}
        stages = {text: match[1] for text in new if (match := SUBSTAGE.fullmatch(text))}

        def fits(text: str, known: set[str] = known) -> bool:
            return folded(text) in known if known else text.isdecimal()

        stages = {text: stage for text, stage in stages.items() if fits(stage)}
        changes = stages | {text: spellings[text] for text in new if fits(spellings.get(text, ""))}
        if changes:
            texts = np.array([changes.get(text, text) for text in table.text(column)], dtype=object)
            remarks = {column: (found(Code.SUBSTAGES, written=some(stages)),)} if stages else {}
            table = table.with_cells(column, texts)
            aligned = replace(aligned, table=table, remarks={**aligned.remarks, **remarks})
    return aligned


def differences(name: str, place: Place, trained: Coding) -> Iterator[Finding]:
    """A rare new word counts as missing. Many, or another unit, stop the run."""
    aligned, column = place
    if not trained.levels:
        unit = aligned.table.coding(column).unit
        if unit and trained.unit and unit != trained.unit:
            raise InputError(f"{name!r} is in {unit} here, and was in {trained.unit} in training.")
        if unit and not trained.unit:
            yield found(Code.UNCHECKED_UNIT, name, unit=unit)
        return
    texts, known = aligned.text(column), set(map(folded, trained.levels))
    if unknown := [text for text in texts if text and folded(text) not in known]:
        new, levels = list(map(repr, sorted(set(unknown)))), list(map(repr, trained.levels))
        if len(unknown) > MOST_NEW * (texts != "").sum():
            raise InputError(
                f"The column {name!r} holds {some(new)}, but the model knows only "
                f"{some(levels, len(levels))}. Use the same words."
            )
        yield found(Code.NEW_LEVELS, column=name, new=new, known=levels)
