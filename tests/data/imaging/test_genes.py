import pandas as pd
import pytest

from raysel.data.imaging.genes import read_genes
from raysel.errors import InputError

VARIANTS = pd.DataFrame(
    [("23", "x1", 5), ("2", "c", 30), ("2", "a", 10), ("2", "b", 20), ("10", "d", 10)],
    columns=["chromosome", "name", "position"],
)


def members(folder, text, name="genes.txt"):
    (folder / name).write_text(text)
    genes = read_genes(folder / name, VARIANTS)
    return {gene: VARIANTS["name"][index].tolist() for gene, index in genes.members.items()}, genes


@pytest.mark.parametrize(
    "text",
    [
        "2 10 20 ONE\nX 1 9 TWO\n",
        "chr\tstart\tend\tgene\r\nchr2\t10\t29\tONE\r\n\r\nchrX\t5\t5\tTWO\r\n",
        '# hg19\n2,1,20,"ONE",+\nXY,1,9,"TWO",-',
        "ONE\nb\na\nEND\n\nTWO\nx1\nEND\n",
        "Chr\tGene start\tGene end\tStrand\tGene name\n2\t10\t20\t-1\tONE\nX\t1\t9\t1\tTWO\n",
        "ONE b a END\nTWO x1 END\n",
        "# window_up = 0\n# window_down = 0\nONE\t2:10:20\tb\ta\nTWO\tX:1:9\tx1\n",
    ],
)
def test_every_layout_gives_snps_by_position(tmp_path, text):
    assert members(tmp_path, text)[0] == {"ONE": ["a", "b"], "TWO": ["x1"]}


def test_a_repeated_name_unites_its_ranges(tmp_path):
    found, genes = members(tmp_path, "10 1 99 G\n2 10 20 G\n2 20 30 G\nY 1 9 H\n")
    assert found == {"G": ["a", "b", "c", "d"], "H": []}
    assert genes.repeated == 1


def test_ucsc_starts_count_from_zero(tmp_path):
    assert members(tmp_path, "chr2\t10\t20\tG\n", "genes.bed")[0] == {"G": ["b"]}


def test_unknown_snps_are_counted(tmp_path):
    found, genes = members(tmp_path, "G\na\nrs9\nEND\nEMPTY\nEND\n")
    assert found == {"G": ["a"], "EMPTY": []}
    assert genes.unknown_variants == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("G\na\nEND\nH\nb\n", "H has no END"),
        ("2 10 20 G\n2 1e+05 2e+05 H\n", "line 2"),
        ("2.0 10 20 G\n", "line 1"),
        ("2 20 10 G\n", "line 1"),
        ("79501 1 69091 70008 + OR4F5\n", "chromosome start end gene"),
        ("\n", "is empty"),
    ],
)
def test_wrong_lists(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        members(tmp_path, text)


def test_a_strand_is_no_gene(tmp_path):
    with pytest.raises(InputError, match="line 2: expected"):
        members(tmp_path, "2 10 20 1 ONE\nX 1 9 -1 TWO\n")
