"""PLINK genotypes: a .bed or a .raw file, beside the .bim that describes its variants."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from bed_reader import open_bed
from numpy.typing import NDArray

from raysel.arrays import Ints
from raysel.data.wording import some
from raysel.errors import InputError

GenotypeCalls = NDArray[
    np.int8
]  # subject x variant: copies of the counted allele, negative if missing
RAW_START = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"]
RAW_CALLS = {"0": 0, "1": 1, "2": 2, "NA": -1}


class Genotypes(NamedTuple):
    subjects: list[str]
    # chromosome, name, position, counted, other; the index says where the file holds each.
    variants: pd.DataFrame
    read: Callable[
        [Ints], GenotypeCalls
    ]  # reads only these variants, as a genome may not fit in memory
    files: list[Path]


def open_genotypes(path: Path) -> Genotypes:
    if not path.is_file() or path.suffix not in {".bed", ".raw"}:
        raise InputError(
            f"{path} is no PLINK .bed or .raw file. plink --make-bed converts other formats."
        )
    genotypes = (_open_bed if path.suffix == ".bed" else _open_raw)(path)
    if repeated := [name for name, count in Counter(genotypes.subjects).items() if count > 1]:
        raise InputError(f"{path} has several subjects with the same IID: {some(repeated)}.")
    return genotypes


def _open_bed(path: Path) -> Genotypes:
    bim, fam = path.with_suffix(".bim"), path.with_suffix(".fam")
    variants, subjects = _read_bim(bim), _six_columns(fam)[1].tolist()

    def read(columns: Ints) -> GenotypeCalls:
        try:
            with open_bed(path, iid_count=len(subjects), sid_count=len(variants)) as bed:
                return np.asarray(bed.read(np.s_[:, columns], dtype="int8"))
        except ValueError as error:
            raise InputError(f"{path} is damaged, or not of its .bim and .fam: {error}") from None

    return Genotypes(subjects, variants, read, [path, bim, fam])


def _open_raw(path: Path) -> Genotypes:
    bim = path.with_suffix(".bim")
    variants = _read_bim(bim)
    rows = _raw_rows(path, splits=2)
    subjects = [cells[1] for _, cells in rows if len(cells) > 1][1:]
    _, header = next(_raw_rows(path), (0, []))
    if header[: len(RAW_START)] != RAW_START or len(header) == len(RAW_START):
        raise InputError(f"{path} should start with {' '.join(RAW_START)} and then the variants.")
    columns = pd.DataFrame(
        [re.sub(r"\(/.*\)$", "", name).rpartition("_")[::2] for name in header],
        columns=["name", "allele"],
    ).iloc[len(RAW_START) :]
    columns = columns[columns["allele"] != "HET"]
    if columns["name"].tolist() != variants["name"].tolist():
        variants = variants.drop_duplicates("name", keep=False).set_index("name")
        if absent := [header[i] for i in columns.index[~columns["name"].isin(variants.index)]]:
            raise InputError(f"{bim} should list each variant of {path} once: {some(absent)}.")
        variants = variants.loc[columns["name"]].reset_index()
    variants = variants.set_axis(columns.index)
    # A .raw file may count either allele, whatever the .bim's order.
    allele = columns["allele"].str.upper()
    swapped = allele != variants["counted"]
    if foreign := variants["name"][swapped & (allele != variants["other"])].tolist():
        raise InputError(f"{path} counts alleles that {bim} does not have: {some(foreign)}.")
    other = variants["other"].mask(swapped, variants["counted"])
    variants = variants.assign(counted=allele, other=other)
    return Genotypes(subjects, variants, partial(_read_raw, path), [path, bim])


def _read_raw(path: Path, columns: Ints) -> GenotypeCalls:
    rows = _raw_rows(path)
    _, header = next(rows)
    calls = []
    for line, cells in rows:
        if len(cells) != len(header):
            raise InputError(f"{path}: line {line} has {len(cells)} cells, not {len(header)}.")
        try:
            calls.append(np.array([RAW_CALLS[cells[i]] for i in columns.tolist()], np.int8))
        except KeyError as call:
            raise InputError(
                f"{path}, line {line}: {call} is not 0, 1, 2 or NA. Dosages need hard calls first."
            ) from None
    return np.array(calls)


def _raw_rows(path: Path, splits: int = -1) -> Iterator[tuple[int, list[str]]]:
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, start=1):
            if cells := line.split(maxsplit=splits):
                yield number, cells


def _read_bim(path: Path) -> pd.DataFrame:
    table = _six_columns(path)
    if odd := table[3][~table[3].str.fullmatch(r"-?\d{1,12}")].tolist():
        raise InputError(f"{path}: the fourth column should hold positions, not {some(odd)}.")
    return pd.DataFrame(
        {
            "chromosome": table[0],
            "name": table[1],
            "position": table[3].astype("int64"),
            "counted": table[4].str.upper(),
            "other": table[5].str.upper(),
        }
    )


def _six_columns(path: Path) -> pd.DataFrame:
    try:
        table = pd.read_csv(path, sep=r"\s+", header=None, dtype=str, na_filter=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}, which the genotypes need: {error}") from None
    if table.shape[1] != 6 or (table[5] == "").any():
        raise InputError(f"{path} should have six columns on every line, as PLINK writes it.")
    return table
