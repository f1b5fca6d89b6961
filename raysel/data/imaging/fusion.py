"""The table of region-gene pairs (Hu et al. 2024), and an account of what was left out."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

from raysel.arrays import Flags
from raysel.data.imaging.correlation import (
    MIN_CALL_RATE,
    correlate,
    usable_series,
    varied,
    well_called,
)
from raysel.data.imaging.genotypes import Genotypes
from raysel.data.imaging.output import OutputTable
from raysel.data.imaging.pairs import pair_name
from raysel.data.imaging.sequences import Sequences, read_sequences
from raysel.data.imaging.signals import Signals, read_signals
from raysel.data.wording import some
from raysel.errors import InputError


class Fusion(NamedTuple):
    table: OutputTable
    regions: list[str]
    genes: list[str]
    counts: dict[str, int]  # rule -> how often it applied
    left_out: dict[str, list[str]]  # reason -> subjects, regions or genes


def fuse(
    files: Mapping[str, Path],
    genotypes: Genotypes,
    gene_file: Path,
    length: int,
    regions_in_rows: bool = False,
    names: Path | None = None,
    regions: Sequence[str] = (),
) -> Fusion:
    """A subject's row depends on no other subject, so nothing leaks between later splits."""
    if length < 3:
        raise InputError(f"--length cannot be {length}: a correlation needs at least 3 points.")
    genotyped = set(genotypes.subjects)
    matched = {subject: path for subject, path in files.items() if subject in genotyped}
    if not matched:
        raise InputError(
            f"No subject has both series ({some(files, 3)}) and genotypes "
            f"({some(genotypes.subjects, 3)}). Ids must match exactly; --pattern says which "
            "part of a file's name is the id."
        )
    signals = read_signals(matched, length, regions_in_rows, names, regions)
    fusion = _pairs(signals, read_sequences(genotypes, gene_file, signals.subjects, length))
    unmatched = {
        "subjects with series but no genotypes": sorted(files.keys() - genotyped),
        "subjects with genotypes but no series": sorted(genotyped - files.keys()),
        f"subjects with fewer than {length} time points": signals.too_short,
    }
    return fusion._replace(left_out=unmatched | fusion.left_out)


def _pairs(signals: Signals, sequences: Sequences) -> Fusion:
    has_series = usable_series(signals.values)
    called, varies = well_called(sequences.codes), varied(sequences.codes)
    has_codes = called & varies
    rows = has_series.any(axis=1) & has_codes.any(axis=1)
    if not rows.any():
        raise InputError("Every subject's series or sequences are missing or constant.")
    in_regions, in_genes = has_series[rows].any(axis=0), has_codes[rows].any(axis=0)
    regions = _where(signals.regions, in_regions)
    genes = _where(sequences.genes, in_genes)

    shape = int(rows.sum()), len(regions) * len(genes)
    if (size := 8 * shape[0] * shape[1]) > psutil.virtual_memory().available:
        raise InputError(
            f"{len(regions)} regions x {len(genes):,} genes for {shape[0]:,} subjects take "
            f"{size / 1e9:.1f} GB, more than is free. Use --regions or a shorter gene list."
        )
    values = np.empty(shape, order="F")  # Parquet then takes the columns without a copy
    for row, subject in zip(values, np.flatnonzero(rows), strict=True):
        series, codes = signals.values[subject, in_regions], sequences.codes[subject, in_genes]
        row[:] = correlate(series, codes).ravel()

    incomplete = np.isnan(signals.values).any(axis=-1)
    empty = {
        "series that are uncovered or have gaps": incomplete,
        "constant series": ~has_series & ~incomplete,
        f"sequences with under {MIN_CALL_RATE:.0%} of their calls": ~called,
        "constant sequences": called & ~varies,
    }
    counts = {f"{what}, their pairs left empty": int(flags.sum()) for what, flags in empty.items()}
    left_out = {
        "subjects with no usable series or sequence": _where(signals.subjects, ~rows),
        "regions with no usable series": _where(signals.regions, ~in_regions),
        "genes with no usable sequence": _where(sequences.genes, ~in_genes),
    }
    columns = [pair_name(region, gene) for region in regions for gene in genes]
    table = OutputTable(_where(signals.subjects, rows), columns, values)
    return Fusion(table, regions, genes, sequences.counts | counts, left_out)


def _where(names: list[str], flags: Flags | np.bool_) -> list[str]:
    return [names[index] for index in np.flatnonzero(flags)]
