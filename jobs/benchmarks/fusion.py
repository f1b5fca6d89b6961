"""Region-gene fusion against a plain loop over scipy.stats.pearsonr."""

from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

import numpy as np
from bed_reader import to_bed
from scipy.stats import pearsonr

from raysel.data.imaging.fusion import fuse
from raysel.data.imaging.genotypes import open_genotypes
from raysel.data.imaging.output import write_table
from raysel.data.imaging.signals import PATTERNS
from raysel.data.imaging.subjects import find_subjects

LENGTH = 130
SNPS_PER_GENE = LENGTH // 2


def write_cohort(
    folder: Path, subjects: int, regions: int, genes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Write signals/, cohort.bed and genes.txt. Returns the series, and the copies of G for A."""
    rng = np.random.default_rng(0)
    ids = [f"s{number:05}" for number in range(subjects)]
    series = rng.normal(size=(subjects, LENGTH, regions))
    (folder / "signals").mkdir(parents=True, exist_ok=True)
    for subject, values in zip(ids, series, strict=True):
        np.savetxt(folder / "signals" / f"ROISignals_{subject}.txt", values, delimiter="\t")
    snps = genes * SNPS_PER_GENE
    copies = rng.integers(3, size=(subjects, snps), dtype=np.int8)
    properties = {"iid": ids, "chromosome": ["1"] * snps, "bp_position": np.arange(snps) + 1}
    properties |= {"allele_1": ["G"] * snps, "allele_2": ["A"] * snps}
    to_bed(folder / "cohort.bed", copies, properties)
    starts = range(1, snps, SNPS_PER_GENE)
    (folder / "genes.txt").write_text(
        "".join(f"1 {start} {start + SNPS_PER_GENE - 1} G{start:07}\n" for start in starts)
    )
    return series, copies


def measure(folder: Path) -> Iterator[tuple[str, str, float, str, float]]:
    """raysel's time includes reading the files and writing the table; the loop's does not."""
    subjects, regions, genes = 10, 30, 100
    series, copies = write_cohort(folder, subjects, regions, genes)

    def run_raysel() -> tuple[float, np.ndarray]:
        start = perf_counter()
        files = find_subjects([folder / "signals"], PATTERNS)
        fusion = fuse(files, open_genotypes(folder / "cohort.bed"), folder / "genes.txt", LENGTH)
        write_table(fusion.table, folder / "pairs.parquet")
        return perf_counter() - start, fusion.table.values

    run_raysel()  # the first call also imports
    seconds, values = run_raysel()

    codes = np.array([[1, 1], [1, 4], [4, 4]])[copies].reshape(subjects, genes, LENGTH)
    start = perf_counter()
    expected = [
        [pearsonr(region, gene).statistic for region in signals.T for gene in sequences]
        for signals, sequences in zip(series, codes, strict=True)
    ]
    loop_seconds = perf_counter() - start
    np.testing.assert_allclose(values, expected, atol=1e-12)
    size = f"{subjects} subjects x {regions} regions x {genes} genes"
    yield "region-gene fusion", size, seconds, "scipy.stats.pearsonr loop", loop_seconds
