"""Files of SPSS, Stata, SAS, MATLAB and OpenDocument, code pages, and files past the limits."""

import gzip
import tracemalloc

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyarrow import feather
from scipy.io import savemat

from raysel.data.io import sources, table
from raysel.errors import InputError


@pytest.fixture
def plain(cohort):
    return cohort.rename(columns={"Größe": "size", "PatientID": "ID", "diagnosis": "dx"})


@pytest.mark.parametrize("ending", ["sav", "zsav", "por", "dta", "old.dta", "xpt", "ods", "ods.gz"])
def test_each_format_reads_as_the_csv_file(ending, plain, load, tmp_path):
    path = tmp_path / f"table.{ending}"
    if ending == "old.dta":
        plain.to_stata(path, version=114, write_index=False)
    elif ending.startswith("ods"):
        plain.to_excel(path, engine="odf", index=False)
        if ending.endswith("gz"):
            path.write_bytes(gzip.compress(path.read_bytes()))
    elif ending == "zsav":
        pyreadstat.write_sav(plain, path, compress=True)
    else:
        getattr(pyreadstat, f"write_{ending.replace('xpt', 'xport')}")(plain, path)
    dataset, expected = load(str(path), target="dx"), load(plain, target="dx")
    assert [name.lower() for name in dataset.features] == list(expected.features)
    assert_allclose(dataset.X, expected.X)
    assert (dataset.classes, dataset.y.tolist()) == (expected.classes, expected.y.tolist())


@pytest.mark.parametrize("ending", ["sav", "dta"])
def test_value_labels_and_declared_gaps(ending, plain, load, tmp_path):
    frame = plain.assign(
        dx=[1, 2, 2, 1, 1] * 4 + [2] * 4, sex=[0, 0, 1, 9] * 6, pain=[0, 3, 7, 10, 5, 55] * 4
    )
    labels = {
        "dx": {1: "cancer", 2: "control"},
        "sex": {0: "F", 1: "M", 9: "Unknown"},
        "pain": {0: "none", 10: "worst"},
    }
    declared = {"missing_ranges": {"pain": [55]}} if ending == "sav" else {}
    path = tmp_path / f"table.{ending}"
    getattr(pyreadstat, f"write_{ending}")(frame, path, variable_value_labels=labels, **declared)
    dataset = load(str(path), target="dx")
    assert (dataset.classes, dataset.y[:2].tolist()) == (("control", "cancer"), [1, 0])
    assert dataset.features[-2:] == ("sex=M", "pain")
    assert_array_equal(dataset.X[:4, -2], [0, 0, 1, np.nan])
    assert_array_equal(dataset.X[:6, -1], [0, 3, 7, 10, 5, np.nan if declared else 55])


@pytest.mark.parametrize("start", [b"$FL2", b"<stata_dta>", b"MATLAB 5.0 MAT-file", b"PK\x03\x04"])
def test_a_damaged_file_is_named(start, load, save):
    with pytest.raises(InputError, match=r"Cannot read.*broken"):
        load(save(start + bytes(range(40)), "broken"))


@pytest.mark.parametrize("turned", [False, True])
def test_matlab(turned, load, tmp_path):
    X, y = np.random.default_rng(0).normal(size=(12, 3)), np.arange(12) % 2
    names = np.array(["area", "mean", "sd"], dtype=object)
    savemat(tmp_path / "t.mat", {"data": {"X": X.T if turned else X, "Y": y}, "names": names})
    dataset = load(str(tmp_path / "t.mat"), target="Y")
    assert (dataset.features, dataset.y.tolist()) == (tuple(names), y.tolist())
    assert_array_equal(dataset.X, X)


@pytest.mark.parametrize(
    ("encoding", "name", "classes"),
    [
        ("gb18030", "肿瘤体积", ("良性", "恶性")),
        ("cp1251", "Объём опухоли", ("0", "1")),
        ("cp949", "종양크기", ("정상", "악성")),
        ("cp932", "腫瘍の大きさ", ("良性", "悪性")),
        ("cp1252", "mm³", ("0", "1")),
        ("cp1252", "T °C", ("0", "1")),
        ("cp1252", "µm", ("bénin", "malin")),
    ],
)
def test_code_pages(encoding, name, classes, plain, load, save):
    frame = plain.rename(columns={"size": name}).assign(dx=classes * 12)
    path = save(frame.to_csv(index=False).encode(encoding))
    for dataset in (guessed := load(path, target="dx"), load(path, target="dx", encoding=encoding)):
        assert (dataset.features[0], dataset.classes) == (name, classes)
    assert f"read as {encoding}" in guessed.notes[0]
    with pytest.raises(InputError, match="not a table in utf-8"):
        load(path, target="dx", encoding="utf-8")


def test_files_past_the_limit_are_refused_before_they_are_unpacked(load, tmp_path, monkeypatch):
    monkeypatch.setattr(table, "MAX_CELLS", 1_000_000)
    monkeypatch.setattr(sources, "HELD_UNMEASURED", 1_000_000)
    feather.write_feather(
        pa.table(dict.fromkeys(map(str, range(50)), np.zeros(100_000))), tmp_path / "t.feather"
    )
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress((b"0," * 99 + b"0\n") * 20_000, 1) * 50)
    for name in ("t.feather", "t.csv.gz"):
        tracemalloc.start()
        with pytest.raises(InputError, match="The limit is 1,000,000 cells"):
            load(str(tmp_path / name))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 30e6


def test_matlab_structs_that_share_their_fields_names(load, advised, tmp_path):
    random, path = np.random.default_rng(0), str(tmp_path / "split.mat")
    train, test = ({"X": random.normal(size=(n, 5)), "Y": np.arange(n) % 2} for n in (30, 12))
    savemat(path, {"train": train, "test": test})
    assert_allclose(load(path, target="Y").X, np.vstack([train["X"], test["X"]]))
    savemat(path, {"ct": train, "mr": train | {"X": train["X"] + 1}})
    assert_allclose(advised("sheet", path, target="Y").X, train["X"])


@pytest.mark.parametrize(
    ("ending", "formats"),
    [
        ("dta", ["%td", "%tdDD/NN/CCYY", "%tm", "%tc", "%d"]),
        ("sav", ["MOYR8", "QYR8", "SDATE10", "WKYR10", "YMDHMS19"]),
        ("xpt", ["DATE9", "MMDDYY10", "MONYY7", "E8601DA10", "WORDDATE18"]),
    ],
)
def test_a_date_is_known_by_its_format(ending, formats, plain, load, tmp_path):
    days = np.random.default_rng(0).integers(100, 700, (len(plain), len(formats)))
    dates = pd.DataFrame(days * (86_400 * 200 if ending == "sav" else 1.0)).add_prefix("v")
    write, path = getattr(pyreadstat, f"write_{ending.replace('xpt', 'xport')}"), tmp_path / "t"
    path = path.with_suffix(f".{ending}")
    write(plain.join(dates), path, variable_format=dict(zip(dates, formats, strict=True)))
    assert load(str(path), target="dx").features == ("size", "skew", "voxels")
