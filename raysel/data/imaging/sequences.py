"""Each gene as a sequence of base codes: its SNPs by position, two alleles each."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from raysel.data.imaging.genes import read_genes
from raysel.data.imaging.genotypes import Genotypes
from raysel.errors import InputError

NO_CALL = 0
# PLINK writes 0 or . for the allele that nobody carries.
BASE_CODES = {"A": 1, "T": 2, "C": 3, "G": 4, "0": NO_CALL, ".": NO_CALL}


class Sequences(NamedTuple):
    genes: list[str]
    codes: NDArray[np.int8]  # subject x gene x position
    counts: dict[str, int]  # what was set aside, and how often


def read_sequences(
    genotypes: Genotypes, gene_file: Path, subjects: Sequence[str], length: int
) -> Sequences:
    """The first `length` codes of every gene that has as many."""
    genes = read_genes(gene_file, genotypes.variants)
    # Looked up by a variant's index; NaN unless it is a single base.
    alleles = np.full((genotypes.variants.index.max() + 1, 2), np.nan)
    for side, column in enumerate(["counted", "other"]):
        alleles[genotypes.variants.index, side] = genotypes.variants[column].map(BASE_CODES)
    is_snp = alleles.sum(axis=1) > 0
    snps = {gene: members[is_snp[members]] for gene, members in genes.members.items()}
    in_genes = np.zeros_like(is_snp)
    for members in genes.members.values():
        in_genes[members] = True

    needed = (length + 1) // 2
    long = {gene: members[:needed] for gene, members in snps.items() if len(members) >= needed}
    if not long:
        raise InputError(_no_gene(gene_file, length, max(map(len, snps.values()), default=0)))
    columns = np.array(list(long.values()))
    used, places = np.unique(columns, return_inverse=True)
    row = {subject: index for index, subject in enumerate(genotypes.subjects)}
    calls = genotypes.read(used)[[row[subject] for subject in subjects]]

    counted, other = alleles[used].astype(np.int8).T
    first, second = np.where(calls > 0, counted, other), np.where(calls > 1, counted, other)
    # In code order, so that it does not matter which allele a file counts.
    pairs = np.stack([np.minimum(first, second), np.maximum(first, second)], axis=-1)
    missing = (calls < 0) | (pairs[..., 0] == NO_CALL)
    pairs[missing] = NO_CALL
    codes = pairs.take(places, axis=1).reshape(len(subjects), len(long), -1)[..., :length]

    empty = sum(not len(members) for members in snps.values())
    counts = {
        "genes with no SNP in the genotypes, left out": empty,
        f"genes with fewer than {needed} SNPs, left out": len(snps) - len(long) - empty,
        "gene names with several entries, united": genes.repeated,
        "genes with the same SNPs as another, kept": len(long) - len(np.unique(columns, axis=0)),
        "listed SNPs that the genotypes lack, skipped": genes.unknown_variants,
        "indels and other variants that are no single base, skipped": (in_genes & ~is_snp).sum(),
        "missing calls, skipped with their time points": missing.sum(),
    }
    return Sequences(list(long), codes, {what: int(count) for what, count in counts.items()})


def _no_gene(gene_file: Path, length: int, most: int) -> str:
    if most > 1:
        return (
            f"No gene has the {(length + 1) // 2} SNPs that {length} codes take; the longest has "
            f"{most}. Use --length {2 * most} or less, or denser genotypes."
        )
    return (
        f"No gene of {gene_file} has SNPs in the genotypes. Both must use the same genome build "
        "or SNP names, and alleles must be written as A, C, G and T."
    )
