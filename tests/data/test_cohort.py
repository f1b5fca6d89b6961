import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from raysel.data.cohort import Needs, load_cohort
from raysel.data.encoding import Coding, Encoding
from raysel.data.reading import Reading
from raysel.errors import InputError

SEX = Encoding({"sex": Coding(levels=("F", "M"))}, {"sex=M": ("sex", "M")})


def read(source, **settings):
    needs = Needs(["voxels", "sex=M", "skew"], (), SEX, ("HC", "AD"))
    return load_cohort(source, Reading(**settings), needs)


@pytest.fixture
def new(cohort):
    return cohort.assign(sex=["f", "m"] * 12, voxels=range(24), Größe=["oops", *[1.5] * 23])


def test_columns_match_by_name_and_none_is_judged(new, save):
    new["diagnosis"] = ["ad", "HC", "MCI", ""] * 6
    result = read(None, tables=save(new.iloc[:, ::-1]), target="diagnosis")
    assert_array_equal(result.X, np.c_[range(24), [0, 1] * 12, new["skew"]])
    assert result.ids[6] == "007"
    assert_array_equal(result.y, [1, 0, -1, -1] * 6)


def test_one_row(new, save):
    result = read(None, tables=save(new[:1]))
    assert (result.X.tolist(), result.ids, result.y) == ([[0, 0, new["skew"][0]]], ("001",), None)


def test_rows_without_ids_are_numbered(new):
    assert read(new.drop(columns="PatientID")[:3]).ids == ("1", "2", "3")


def test_an_array():
    result = load_cohort(np.eye(3), Reading(), Needs(["x2", "x0"]))
    assert_array_equal(result.X, np.eye(3)[:, [2, 0]])


def test_a_rare_new_value_is_missing(new):
    new.loc[0, "sex"] = "X"
    result = read(new)
    assert np.isnan(result.X[0, 1])
    assert "'X'" in result.notes[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.drop(columns=["sex", "skew"]), "'sex', 'skew'"),
        (lambda f: f.assign(sex="Male"), "knows only 'F', 'M'"),
        (lambda f: f.assign(skew="high"), "'high' is not a number"),
        (lambda f: f.assign(diagnosis=1), "classes are 'HC' and 'AD'"),
    ],
)
def test_refusals(change, message, new):
    with pytest.raises(InputError, match=message):
        read(change(new), target="diagnosis")


def test_a_dash_stays_the_negative_grade_in_a_cohort_without_pluses(new):
    encoding = Encoding({"HER2": Coding(levels=("-", "1+", "2+"))}, {"HER2=-": ("HER2", "-")})
    needs = Needs(["HER2=-"], (), encoding)
    assert load_cohort(new[:1].assign(HER2="-"), Reading(), needs).X.tolist() == [[1]]


@pytest.mark.parametrize(
    "index",
    [[5, 3] * 12, range(48, 0, -2), list("abcdefgh") * 3, [(n // 2, n % 2) for n in range(24)]],
)
def test_a_frame_keeps_its_index_and_every_row(index, new):
    frame = new.set_axis(pd.Index(list(index)))
    frame.iloc[3, frame.columns.get_indexer(["sex", "skew"])] = None
    for source in (frame, frame.drop(columns="PatientID")):
        result = read(source, target="diagnosis")
        assert result.index.equals(frame.index)
        assert_array_equal(result.X[:, 0], range(24))


def test_rows_without_a_label_stay(new, save):
    labels = save(new[["PatientID", "diagnosis"]][:1:-1], "labels.csv")
    frame = new.drop(columns="diagnosis").set_axis(range(24, 0, -1))
    result = read(frame, labels=labels, target="diagnosis")
    assert result.index.equals(frame.index)
    assert_array_equal(result.y, [-1, -1] + [1] * 10 + [0] * 12)


def test_trainings_codes_and_units_hold_for_a_single_row():
    codings = {"iq": Coding(missing_codes=(999,)), "size": Coding(unit="cm")}
    needs = Needs(["iq", "size"], (), Encoding(codings))
    frame = pd.DataFrame({"iq": [999], "size": ["3.5 cm"]})
    result = load_cohort(frame, Reading(), needs)
    assert_array_equal(result.X, [[np.nan, 3.5]])
    assert "Read as missing: 999 in iq." in result.notes
    with pytest.raises(InputError, match="in mm here, and was in cm"):
        load_cohort(frame.assign(size="35 mm"), Reading(), needs)


def test_covariates_and_sites_may_come_from_the_labels(new, save):
    others = new[["PatientID", "sex"]].assign(age=[None, *range(23)], centre=["A", "b", ""] * 8)
    needs = Needs(["skew"], ["age", "sex=M"], SEX, site_column="centre")
    reading = Reading(tables=save(new[["PatientID", "skew"]]), labels=save(others[::-1], "l.csv"))
    result = load_cohort(None, reading, needs)
    assert_array_equal(result.covariates, np.c_[[np.nan, *range(23)], [0, 1] * 12])
    assert result.sites == ("A", "b", "") * 8


def test_outcomes_without_classes(new):
    frame = new.assign(days=[None, *range(1, 24)], cens=[0, 1] * 12)
    times = [np.nan, *range(1, 24)]
    measured = load_cohort(frame, Reading(target="days"), Needs(["skew"], read_as="continuous"))
    assert_array_equal(measured.y, times)
    encoding = Encoding(event_column="cens", event_coding={"0": True, "1": False})
    needs = Needs(["skew"], (), encoding, read_as="survival")
    followed = load_cohort(frame, Reading(target="days", event="cens"), needs)
    assert_array_equal(followed.y, times)
    assert followed.event.tolist() == [True, False] * 12
    with pytest.raises(InputError, match="--event"):
        load_cohort(frame, Reading(target="days"), needs)


@pytest.mark.parametrize("levels", [(), ("I", "II", "III", "IV")])
def test_a_substage_counts_as_its_stage(levels):
    stages = ["I", "IVa", "IIB", "III"] if levels else ["1", "4a", "2B", "3"]
    encoding = Encoding({"stage": Coding(levels)}, {"stage=IV": ("stage", "IV")})
    needs = Needs(["stage=IV" if levels else "stage"], (), encoding)
    cohort = load_cohort(pd.DataFrame({"stage": stages}), Reading(), needs)
    assert cohort.X[:, 0].tolist() == ([0, 1, 0, 0] if levels else [1, 4, 2, 3])
    assert "substages" in cohort.notes[0]


def test_an_array_is_taken_as_it_is():
    X = np.random.default_rng(0).normal(size=(30, 3))
    X[::3, 0], X[:, 1] = -9999, range(30)
    assert_array_equal(load_cohort(X, Reading(), Needs(["x0", "x1", "x2"])).X, X)
