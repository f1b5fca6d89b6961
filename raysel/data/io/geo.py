"""GEO series matrices: probes in rows, below lines that describe the samples."""

import csv
import io
from collections.abc import Callable
from dataclasses import replace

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
        table = table.beside(annotation, range(1, len(annotation.names)), "GEO sample annotation")
    return replace(table, notes=["A GEO series matrix: each sample is a row."])


def _characteristics(text: str, samples: int) -> dict[str, list[str]]:
    """Each cell says `key: value`, and one line need not have one key for all samples."""
    fields: dict[str, list[str]] = {}
    lines = [line for line in text.splitlines() if line.startswith("!Sample_")]
    for name, *cells in csv.reader(lines, delimiter="\t"):
        for sample, cell in enumerate(cells[:samples]):
            if name in WHOLE_LINES:
                key, value = WHOLE_LINES[name], cell
            elif name.startswith("!Sample_characteristics") and cell:
                key, _, value = (
                    cell.partition(":") if ":" in cell else ("characteristics", "", cell)
                )
            else:
                continue
            fields.setdefault(key.strip(), [""] * samples)[sample] = value.strip()
    return fields
