"""GEO series matrices: probes in rows, below lines that describe the samples."""

import csv
import io
from collections.abc import Callable, Container
from itertools import chain, count

from raysel.data.findings import Code, found
from raysel.data.io.table import Table
from raysel.errors import InputError

START = b"!Series_"
BEGIN, END = "!series_matrix_table_begin", "!series_matrix_table_end"
WHOLE_LINES = {"!Sample_title": "title", "!Sample_source_name_ch1": "source_name"}


def read_series_matrix(text: str, source: str, read: Callable[[bytes], Table]) -> Table:
    """A row for each sample. Its characteristics can be the outcome, but are no features."""
    above, _, matrix = text.partition(BEGIN)
    header, _, probes = matrix.partition(END)[0].strip("\r\n\t").partition("\n")
    if not probes:
        raise InputError(
            f"{source} describes its samples but holds no values. Give the series' "
            "supplementary table instead."
        )
    samples = read(f"{header}\n{probes}\n".encode())
    assert samples.transposed
    described = io.StringIO()
    fields = _characteristics(above, len(samples.names) - 1)
    writer = csv.writer(described, delimiter="\t")
    writer.writerows(
        zip(["ID", *samples.names[1:]], *([k, *v] for k, v in fields.items()), strict=True)
    )
    table = samples.transposed()
    if fields:
        annotation = read(described.getvalue().encode())
        table = table.beside(annotation, range(1, len(annotation.names)), Code.SAMPLE_ANNOTATION)
    return table.noting(found(Code.SERIES_MATRIX))


def _characteristics(text: str, samples: int) -> dict[str, list[str]]:
    """Each cell says `key: value`, and one line need not have one key for all samples."""
    fields: dict[str, list[str]] = {}
    lines = [line for line in text.splitlines() if line.startswith("!Sample_")]
    for name, *cells in csv.reader(lines, delimiter="\t"):
        channel = "" if name.endswith("_ch1") else f"_{name.rpartition('_')[2]}"
        unnamed = _free_name(f"characteristics{channel}", fields)  # such a line has no key to go by
        for sample, cell in enumerate(cells[:samples]):
            if name in WHOLE_LINES:
                key, value = WHOLE_LINES[name], cell
            elif not (name.startswith("!Sample_characteristics") and cell):
                continue
            elif ":" in cell:
                key, _, value = cell.partition(":")
                taken = {known for known, values in fields.items() if values[sample]}
                key = _free_name(key.strip() + channel, taken)
            else:
                key, value = unnamed, cell
            fields.setdefault(key, [""] * samples)[sample] = value.strip()
    return fields


def _free_name(name: str, taken: Container[str]) -> str:
    numbered = (f"{name}_{number}" for number in count(2))
    return next(choice for choice in chain([name], numbered) if choice not in taken)
