"""A file as people save it gives the clean file's result, or a message that names the cause."""

import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from raysel.data.io import delimited, opening, sources, table
from raysel.errors import InputError
from tests.tables import frame as simulated

FEATURES = ("Größe", "skew", "voxels")


def text(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def grouped(frame, marks):
    swap = str.maketrans(",.", marks)
    cells = {name: [f"{value:,}".translate(swap) for value in frame[name]] for name in FEATURES}
    return frame.assign(**cells)


FORMS = {
    "clean": text,
    "tabs": lambda f: text(f, sep="\t"),
    "pipes": lambda f: text(f, sep="|"),
    "spaces": lambda f: text(f, sep=" "),
    "decimal commas": lambda f: text(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: text(f, decimal=","),
    "thousands": lambda f: text(grouped(f, ",.")),
    "German thousands": lambda f: text(grouped(f, ".,"), sep=";"),
    "French thousands": lambda f: text(grouped(f, "\N{NO-BREAK SPACE},"), sep=";"),
    "BOM": lambda f: text(f).encode("utf-8-sig"),
    "UTF-16": lambda f: text(f, sep="\t").encode("utf-16"),
    "Windows-1252": lambda f: text(f).encode("cp1252"),
    "CRLF": lambda f: text(f, lineterminator="\r\n"),
    "CR": lambda f: text(f, lineterminator="\r"),
    "all quoted": lambda f: text(f, quoting=csv.QUOTE_ALL),
    "title": lambda f: "Memory clinic, 2024\n\n" + text(f),
    "padded title": lambda f: '"Memory\nclinic",,,,\n,,,,\n' + text(f),
    "headings over names": lambda f: "Who,Shape,Texture,,\n" + text(f),
    "two full rows of names": lambda f: "Who,Shape,Texture,Shape,Result\n" + text(f),
    "separator hint": lambda f: "sep=;\n" + text(f, sep=";"),
    "empty lines": lambda f: text(f).replace("\n", "\n\n"),
    "empty rows": lambda f: text(f).replace("\n005", "\n,,,,\n005") + ",,,,\n",
    "empty columns": lambda f: "".join(f",{line},,\n" for line in text(f).splitlines()),
    "trailing separators": lambda f: text(f).replace("AD\n", "AD,\n").replace("HC\n", "HC,\n"),
    "padding": lambda f: text(f).replace(",", " , "),
    "pandas index": lambda f: text(f, index=True),
    "pandas index twice": lambda f: text(f.reset_index(names="Unnamed: 0"), index=True),
    "R write.table": lambda f: text(f, index=True, index_label=False, sep="\t"),
    "repeated header": lambda f: text(f[:10]) + text(f[10:]),
    "total": lambda f: text(f) + "Total,1.5,2.5,3,\n",
    "footnote": lambda f: text(f) + "\nExported by the clinic\n",
    "minus sign": lambda f: text(f).replace("-", "\N{MINUS SIGN}"),
    "label spelling": lambda f: text(f).replace("AD\n", " ad \n", 2).replace("HC\n", "H C\n", 1),
}


def assert_clean(dataset, cohort):
    assert dataset.features == FEATURES
    assert_array_equal(dataset.X, cohort[list(FEATURES)])
    assert_array_equal(dataset.y, cohort.diagnosis == "AD")
    assert_array_equal(dataset.groups, np.arange(24))
    assert dataset.classes == ("HC", "AD")


@pytest.mark.parametrize("as_large", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_text_forms(form, as_large, cohort, load, monkeypatch):
    if as_large:
        monkeypatch.setattr(delimited, "SMALL_BYTES", 0)
    assert_clean(load(FORMS[form](cohort), target="DIAGNOSIS"), cohort)


@pytest.mark.parametrize("ending", ["gz", "bz2", "xz", "zip"])
def test_compressed(ending, cohort, load, tmp_path):
    path = tmp_path / f"table.csv.{ending}"
    cohort.to_csv(path, index=False)
    assert_clean(load(str(path)), cohort)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match="Cannot read"):
        load(str(path))


@pytest.mark.parametrize("ending", ["parquet", "feather", "xlsx"])
def test_binary_formats_by_path_and_uri(ending, cohort, load, tmp_path):
    path = tmp_path / f"table.{ending}"
    getattr(cohort.set_index("PatientID"), "to_" + ending.replace("xlsx", "excel"))(path)
    assert_clean(load(str(path)), cohort)
    assert_clean(load(path.as_uri()), cohort)


def test_sheets(cohort, load, tmp_path):
    path = str(tmp_path / "book.xlsx")
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Read me": ["Exported in May"]}).to_excel(book, sheet_name="About")
        cohort.to_excel(book, sheet_name="Training", startrow=3, startcol=2, index=False)
    assert_clean(load(path), cohort)
    with pd.ExcelWriter(path, mode="a") as book:
        cohort[2:].to_excel(book, sheet_name="Test", index=False)
    with pytest.raises(InputError, match="--sheet from 'About', 'Training', 'Test'"):
        load(path)
    assert len(load(path, sheet="test").y) == 22


def test_excel_errors_and_merged_ids(cohort, load, tmp_path):
    book = openpyxl.Workbook()
    for row in [list(cohort), *cohort.to_numpy().tolist()]:
        book.active.append(row)
    book.active["B2"] = "#DIV/0!"
    book.active.merge_cells("A2:A4")
    book.save(tmp_path / "book.xlsx")
    dataset = load(str(tmp_path / "book.xlsx"))
    assert np.isnan(dataset.X[0, 0])
    assert dataset.groups[:4].tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        *((cell, np.nan) for cell in ["", "NA", "n/a", "NULL", "None", "-", "?", ".", "#VALUE!"]),
        *((cell, np.nan) for cell in ["inf", "-Infinity", "1e999"]),
        ("(207.66+0j)", 207.66),
        ("(-1.5e-05+0j)", -1.5e-05),
        ("+1.2E3", 1200),
    ],
)
def test_cell_spellings(cell, value, cohort, load):
    cohort["skew"] = [cell, *cohort["skew"][1:]]
    assert_array_equal(load(cohort).X[0, 1], value)


def test_a_number_that_nothing_explains_is_refused(cohort, load):
    cohort = cohort[["diagnosis", "voxels"]].assign(size=[f"{n % 7 + 1},234" for n in range(24)])
    with pytest.raises(InputError, match=r"row 2, column 'size': '1,234' may hold a decimal"):
        load(cohort)
    assert load(cohort, drop="size").features == ("voxels",)


@pytest.mark.parametrize("as_large", [False, True])
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda t: t.replace("\n003,", "\n003,1,"), "row 4: 6 cells"),
        (lambda t: t.replace("\n003,", "\n"), "row 4: 4 cells"),
        (lambda t: t.replace(",HC", ',"HC', 1), "row 14: a quote is opened"),
        (lambda t: t.splitlines()[0] + "\n", "no rows below"),
        (lambda t: "", "is empty"),
        (lambda t: bytes(range(256)), "not a table"),
    ],
)
def test_damaged_files(damage, message, as_large, cohort, load, monkeypatch):
    if as_large:
        monkeypatch.setattr(delimited, "SMALL_BYTES", 0)
    with pytest.raises(InputError, match=message):
        load(damage(text(cohort)))


def test_missing_file_suggests_its_neighbour(cohort, load, save):
    with pytest.raises(InputError, match=r"Did you mean 'features\.csv'"):
        load(save(cohort, "features.csv").replace("features.csv", "feature.csv"))


@pytest.mark.parametrize(("module", "limit"), [(table, "MAX_CELLS"), (opening, "MAX_BYTES")])
def test_size_limits(module, limit, cohort, load, monkeypatch):
    monkeypatch.setattr(module, limit, 100)
    monkeypatch.setattr(sources, "HELD_UNMEASURED", 100)
    with pytest.raises(InputError, match="limit"):
        load(cohort)


def test_example(load):
    dataset = load("example:breast_cancer", target=None)
    assert (dataset.X.shape, dataset.classes) == ((569, 30), ("benign", "malignant"))


def test_reading_loads_no_heavy_library(cohort, save):
    code = f"""
import sys
from raysel.data.dataset import Dataset
from raysel.data.reading import Reading
assert "pandas" not in sys.modules
from raysel.data.load import load_datasets
load_datasets(Reading(tables={save(cohort)!r}, target="diagnosis"))
print(sorted({{"sklearn", "scipy.stats", "numba"}} & sys.modules.keys()))
"""
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root).strip() == b"[]"


@pytest.mark.parametrize("name", ["Δvolume", "APOE ε4", "\N{MINUS SIGN}log p"])
def test_valid_utf_8_is_never_taken_for_another_encoding(name, load):
    table = simulated(100, 20).rename(columns={"f0": name})
    assert load(table, target="outcome").features[0] == name


def test_a_dash_beside_grades_is_the_negative_one(cohort, load):
    dataset = load(cohort.assign(HER2=["-", "1+", "2+", "3+"] * 6))
    assert dataset.X[:, dataset.features.index("HER2=-")].tolist() == [1, 0, 0, 0] * 6


def test_percentages_with_and_without_their_sign_are_refused(cohort, load):
    assert load(cohort.assign(ki67=["0", "12.5%", "76 %"] * 8)).X[:3, -1].tolist() == [
        0,
        0.125,
        0.76,
    ]
    for cells in (["79", "12", "76%"], ["79", "12%", "76%"]):
        with pytest.raises(InputError, match=r"column 'ki67'.* has a % sign"):
            load(cohort.assign(ki67=cells * 8))


def test_a_lone_separator_among_small_numbers_is_refused(cohort, load):
    assert load(cohort.assign(afp=["1,250", *["2.5"] * 22, "480"])).X[0, -1] == 1250
    with pytest.raises(InputError, match="'1,250' may hold a decimal mark"):
        load(cohort.assign(afp=["1,250", *["2.5"] * 23]))


def test_a_total_with_a_count_is_no_patient(cohort, load):
    assert len(load(cohort.to_csv(index=False) + "Total (n=24),1,2,3,\n").notes) == 1
    numeric = cohort.assign(diagnosis=[0, 1] * 12).to_csv(index=False)
    assert len(load(numeric + "Total (n=24),1,2,3,1\n").y) == 24


def test_a_missing_header_is_told_from_names_that_are_numbers(cohort, load, save):
    labels = save(cohort[["PatientID", "diagnosis"]], "labels.csv")
    with pytest.raises(InputError, match=r"first row of .* holds values"):
        load(cohort.iloc[:, :4].to_csv(index=False, header=False), labels=labels)
    spectra = cohort[["PatientID"]].assign(**{f"{n}.5": cohort["Größe"] for n in (900, 902, 901)})
    assert load(spectra, labels=labels).features == ("900.5", "902.5", "901.5")
