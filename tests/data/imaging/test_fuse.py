from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from bed_reader import to_bed
from scipy.stats import pearsonr, ttest_ind

from raysel.cli import main
from raysel.data.imaging.pairs import pair_name, split_pair

CODE = {"A": 1, "T": 2, "C": 3, "G": 4}
LENGTH = 39  # odd, so the last SNP gives one code
GENES = {"APOE": range(25), "TOMM40": range(25, 50), "SHORT": range(50, 55)}


class Cohort:
    """Genotypes and series that a test may change before they are written and fused."""

    def __init__(self, folder):
        rng = np.random.default_rng(0)
        self.folder = folder
        self.ids = [f"{number:03}" for number in range(12)]
        self.alleles = [list(rng.choice(list(CODE), 2, replace=False)) for _ in range(55)]
        self.copies = rng.integers(3, size=(12, 55)).astype(float)
        self.series = {name: 9000 + rng.normal(size=(45, 3)) for name in self.ids}
        self.file_order = rng.permutation(55)

    def write(self):
        (self.folder / "signals").mkdir(exist_ok=True)
        for name, values in self.series.items():
            np.savetxt(self.folder / "signals" / f"ROISignals_{name}.txt", values, delimiter="\t")
        order = self.file_order
        first, second = np.array(self.alleles)[order].T
        snps = {"sid": [f"rs_{i}" for i in order], "bp_position": 100 + order}
        snps |= {"chromosome": ["19"] * 55, "allele_1": first, "allele_2": second}
        to_bed(self.folder / "g.bed", self.copies[:, order], {"iid": self.ids, **snps})
        raw = pd.DataFrame({"FID": 0, "IID": self.ids, "PAT": 0, "MAT": 0, "SEX": 0})
        raw["PHENOTYPE"] = -9
        for i in range(55):  # in another order, and counting the other allele of every second SNP
            copies = 2 - self.copies[:, i] if i % 2 else self.copies[:, i]
            raw[f"rs_{i}_{self.alleles[i][i % 2]}"] = pd.array(copies, dtype="Int8")
        raw.to_csv(self.folder / "g.raw", sep=" ", na_rep="NA", index=False)
        (self.folder / "genes.txt").write_text(
            "".join(f"chr19 {100 + at[0]} {100 + at[-1]} {gene}\n" for gene, at in GENES.items())
        )

    def run(self, *flags, genotypes="g.bed", out="pairs.parquet"):
        files = {"signals": "signals", "genotypes": genotypes, "genes": "genes.txt", "out": out}
        paths = [f"--{flag}={self.folder / name}" for flag, name in files.items()]
        return main(["fuse", *paths, f"--length={LENGTH}", *flags])

    def fused(self, *flags, **files):
        self.write()
        assert self.run(*flags, **files) == 0
        return pd.read_parquet(self.folder / "pairs.parquet").set_index("ID")

    def codes(self, subject, gene):
        codes = []
        for snp in GENES[gene]:
            (first, second), copies = self.alleles[snp], self.copies[self.ids.index(subject), snp]
            if {first, second} <= {*CODE, "0"}:
                called = not np.isnan(copies)
                bases = first * int(copies) + second * int(2 - copies) if called else "??"
                codes += sorted(CODE.get(base, np.nan) for base in bases)
        return np.array(codes[:LENGTH], float)

    def expected(self, subject, name):
        region, gene = name.split("|")
        series = self.series[subject][:LENGTH, int(region.removeprefix("ROI_")) - 1]
        codes = self.codes(subject, gene)
        return pearsonr(series[codes > 0], codes[codes > 0]).statistic


@pytest.fixture
def cohort(tmp_path):
    return Cohort(tmp_path)


@pytest.mark.parametrize("genotypes", ["g.bed", "g.raw"])
def test_equals_a_pearsonr_loop_with_indels_and_missing_calls(cohort, genotypes, capsys):
    cohort.alleles[3], cohort.alleles[30] = ["AT", "A"], ["I", "D"]
    cohort.alleles[6], cohort.copies[:, 6] = ["0", "C"], 0
    cohort.copies[2, 5] = cohort.copies[7, 26] = np.nan
    table = cohort.fused(genotypes=genotypes)
    assert list(table.index) == cohort.ids
    assert list(table) == [f"ROI_{r}|{gene}" for r in (1, 2, 3) for gene in ("APOE", "TOMM40")]
    expected = [[cohort.expected(subject, name) for name in table] for subject in table.index]
    np.testing.assert_allclose(table, expected, atol=1e-12)
    said = capsys.readouterr().out
    for count in ["2  indels", "2  missing calls", "1  genes with fewer than 20 SNPs"]:
        assert count in said


def test_a_planted_link_is_the_strongest_pair(cohort):
    for subject in cohort.ids[:6]:
        cohort.series[subject][:LENGTH, 1] += cohort.codes(subject, "TOMM40")
    table = cohort.fused()
    assert table.columns[ttest_ind(table[:6], table[6:]).statistic.argmax()] == "ROI_2|TOMM40"


def test_undefined_pairs_are_empty_and_counted(cohort, capsys):
    cohort.series["001"][:, 0] = 0.1
    cohort.series["002"][4, 2] = np.nan
    cohort.copies[3, :5] = np.nan
    cohort.alleles[25:50], cohort.copies[4, 25:50] = [["A", "G"]] * 25, 2
    empty = cohort.fused().isna()
    assert {subject: list(row.index[row]) for subject, row in empty.iterrows() if row.any()} == {
        "001": ["ROI_1|APOE", "ROI_1|TOMM40"],
        "002": ["ROI_3|APOE", "ROI_3|TOMM40"],
        "003": ["ROI_1|APOE", "ROI_2|APOE", "ROI_3|APOE"],
        "004": ["ROI_1|TOMM40", "ROI_2|TOMM40", "ROI_3|TOMM40"],
    }
    said = capsys.readouterr().out
    for rule in ["constant series", "series that are", "sequences with under", "constant seq"]:
        assert f"1  {rule}" in said


def test_subjects_and_regions_that_are_left_out_are_listed(cohort, capsys):
    cohort.series["0"] = cohort.series.pop("000")
    cohort.series["001"] = cohort.series["001"][: LENGTH - 1]
    cohort.series["002"][:] = 0
    for values in cohort.series.values():
        values[:, 1] = np.nan
    table = cohort.fused()
    assert list(table.index) == cohort.ids[3:]
    assert {split_pair(name)[0] for name in table} == {"ROI_1", "ROI_3"}
    said = capsys.readouterr().out
    for line in [
        "no genotypes, left out: 0\n",
        "no series, left out: 000\n",
        "time points, left out: 001\n",
        "or sequence, left out: 002\n",
        "no usable series, left out: ROI_2\n",
    ]:
        assert line in said


def test_a_csv_keeps_ids_and_holds_no_formula(cohort):
    names = cohort.folder / "names.txt"
    names.write_text("1 =SUM(A1)\n2 Insula\n3 Vermis\n")
    flags = ["--names", str(names), "--regions", "1,Ins*"]
    table = cohort.fused(*flags)
    assert cohort.run(*flags, out="new/pairs.csv") == 0
    text = pd.read_csv(cohort.folder / "new/pairs.csv", dtype={"ID": str}).set_index("ID")
    assert list(text.index) == cohort.ids
    assert list(text)[::2] == ["'=SUM(A1)|APOE", "Insula|APOE"]
    np.testing.assert_allclose(text, table)


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--length=46", "the longest has 45"),
        ("--length=2", "at least 3"),
        ("--pattern={id}.txt", "Ids must match exactly"),
        ("--pattern=*.txt", "must hold {id} once"),
        ("--regions=7-9", "labels run from 1 to 3"),
        ("--out=pairs.xlsx", ".parquet or .csv"),
    ],
)
def test_wrong_flags(cohort, capsys, flag, message):
    cohort.write()
    assert cohort.run(flag) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("g.bed", lambda data: data[:-5], "is damaged"),
        ("g.fam", lambda data: data.replace(b"001", b"002"), "same IID: 002"),
        ("g.bim", lambda data: data[:-3], "six columns"),
        ("g.raw", lambda data: data.replace(b"-9 1 ", b"-9 0.93 "), "'0.93' is not 0, 1, 2"),
        ("g.raw", lambda data: data[:-9], "line 13 has"),
        ("g.raw", lambda data: data.replace(b"rs_1_", b"rs_99_"), "once: rs_99"),
        ("g.raw", lambda data: data.replace(b"rs_1_", b"rs_1_N"), "does not have: rs_1"),
        ("genes.txt", lambda data: data.replace(b"chr19", b"chr1"), "same genome build"),
        ("genes.txt", lambda data: data.splitlines()[-1], "--length 10 or less"),
    ],
)
def test_wrong_files(cohort, capsys, file, change, message):
    cohort.write()
    path = cohort.folder / file
    path.write_bytes(change(path.read_bytes()))
    assert cohort.run(genotypes="g.raw" if file == "g.raw" else "g.bed") == 2
    assert message in capsys.readouterr().err
    assert not (cohort.folder / "pairs.parquet").exists()


def test_an_input_is_never_overwritten(cohort, capsys):
    cohort.write()
    genes = (cohort.folder / "genes.txt").rename(cohort.folder / "genes.csv")
    before = genes.read_bytes()
    assert cohort.run(f"--genes={genes}", out="signals/../genes.csv") == 2
    assert "is an input" in capsys.readouterr().err
    assert genes.read_bytes() == before


def test_a_failed_write_leaves_the_old_table(cohort, monkeypatch):
    table = cohort.fused()
    before = set(cohort.folder.iterdir())

    def fill_the_disk(_, path, **options):
        path.write_bytes(b"PAR1")
        raise OSError("No space left on device")

    monkeypatch.setattr("pyarrow.parquet.write_table", fill_the_disk)
    assert cohort.run() == 1
    assert pd.read_parquet(cohort.folder / "pairs.parquet").set_index("ID").equals(table)
    assert set(cohort.folder.iterdir()) == before


def test_a_table_too_large_for_memory_is_refused(cohort, monkeypatch, capsys):
    cohort.write()
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=100))
    assert cohort.run() == 2
    assert "shorter gene list" in capsys.readouterr().err


def test_pair_names():
    assert split_pair(pair_name("Insula_L", "HLA-A")) == ("Insula_L", "HLA-A")
    assert split_pair(pair_name("a|b", "TP53|7157")) == ("a/b", "TP53/7157")
    assert [split_pair(name) for name in ["age", "|x", "x|", "a|b|c"]] == [None] * 4
