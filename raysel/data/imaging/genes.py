"""Which variants lie in which gene: from a range list, a PLINK .set or a MAGMA annotation."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from raysel.arrays import Ints
from raysel.data.imaging.rows import Row, read_rows
from raysel.errors import InputError

# PLINK's numbers. The pseudo-autosomal regions have the coordinates of X.
CHROMOSOMES = {"X": "23", "XY": "23", "25": "23", "PAR1": "23", "PAR2": "23"}
CHROMOSOMES |= {"Y": "24", "M": "26", "MT": "26"}
# A longer number is a gene's id, in a list with the columns in another order.
CHROMOSOME = re.compile(r"[A-Za-z][\w.-]*|[0-9]{1,2}([A-Za-z_]\w*)?")
GENE_HEADER = re.compile(r"gene|(.*[ _.])?(gene[ _.]?name|symbol)|name", re.I)
STRANDS = {"+", "-", "-1", "."}
MAGMA_LOCATION = re.compile(r"\w+:\d+:\d+")


class Genes(NamedTuple):
    members: dict[str, Ints]  # gene -> the index of its variants, by position
    repeated: int  # names with several entries, which are united
    unknown_variants: int  # named in the file, and absent from the genotypes


def read_genes(path: Path, variants: pd.DataFrame) -> Genes:
    spellings = {name: _chromosome(name) for name in variants["chromosome"].unique()}
    ordered = variants.assign(chromosome=variants["chromosome"].map(spellings)).sort_values(
        ["chromosome", "position", "name"]
    )
    rows = [row for row in read_rows(path) if not row.is_comment]
    words = [" ".join(row.cells).split() for row in rows]
    if len(words[0]) > 1 and MAGMA_LOCATION.fullmatch(words[0][1]):
        entries, unknown = _by_name([(line[0], line[2:]) for line in words], ordered)
    elif any(line[-1] == "END" for line in words):
        entries, unknown = _by_name(list(_sets(words, path)), ordered)
    else:
        entries, unknown = list(_by_range(_ranges(rows, path), ordered)), 0
    parts = defaultdict(list)
    for gene, places in entries:
        parts[gene].append(places)
    index = ordered.index.to_numpy()
    members = {gene: index[np.unique(np.concatenate(parts[gene]))] for gene in sorted(parts)}
    return Genes(members, sum(len(part) > 1 for part in parts.values()), unknown)


def _chromosome(spelling: str) -> str:
    name = spelling.upper().removeprefix("CHR")
    return CHROMOSOMES.get(name, name).zfill(2)


def _sets(lines: list[list[str]], path: Path) -> Iterator[tuple[str, list[str]]]:
    pending: list[str] = []
    for word in (word for line in lines for word in line):
        if word != "END":
            pending.append(word)
        elif pending:
            yield pending[0], pending[1:]
            pending = []
    if pending:
        raise InputError(f"{path}: the set {pending[0]} has no END. Is the file cut short?")


def _by_name(
    sets: list[tuple[str, list[str]]], ordered: pd.DataFrame
) -> tuple[list[tuple[str, Ints]], int]:
    named = {name for _, names in sets for name in names}
    places = defaultdict(list)
    for place, name in enumerate(ordered["name"].tolist()):
        if name in named and name != ".":  # the name of all variants that have none
            places[name].append(place)
    entries = [
        (gene, np.array([place for name in names for place in places.get(name, ())], np.int64))
        for gene, names in sets
    ]
    return entries, len(named - places.keys())


def _ranges(rows: list[Row], path: Path) -> Iterator[tuple[str, int, int, str]]:
    from_zero = path.suffix.lower() == ".bed"  # UCSC's starts count from 0
    has_header = not any(cell.isdecimal() for cell in rows[0].cells)
    headed = (at for at, name in enumerate(rows[0].cells) if GENE_HEADER.fullmatch(name))
    place = next((at for at in headed if at > 2), 3) if has_header else 3
    for line, cells in rows[has_header:]:
        chromosome, start, end, gene = ([*cells, *[""] * place][at] for at in (0, 1, 2, place))
        gene = "" if gene in STRANDS else gene
        numbers = start.isdecimal() and end.isdecimal()
        if not (CHROMOSOME.fullmatch(chromosome) and gene and numbers and int(start) <= int(end)):
            raise InputError(
                f"{path}, line {line}: expected 'chromosome start end gene', such as "
                f"'2 136545414 136594750 LCT', and found {' '.join(cells)[:80]!r}. "
                "A PLINK .set or a MAGMA .genes.annot would do too."
            )
        yield _chromosome(chromosome), int(start) + from_zero, int(end), gene


def _by_range(
    ranges: Iterable[tuple[str, int, int, str]], ordered: pd.DataFrame
) -> Iterator[tuple[str, Ints]]:
    positions = ordered["position"].to_numpy()
    blocks = {
        name: slice(places[0], places[-1] + 1)
        for name, places in ordered.groupby("chromosome").indices.items()
        if isinstance(places, np.ndarray)
    }
    for chromosome, start, end, gene in ranges:
        block = blocks.get(chromosome, slice(0, 0))
        first, last = block.start + np.searchsorted(positions[block], [start, end + 1])
        yield gene, np.arange(first, last)
