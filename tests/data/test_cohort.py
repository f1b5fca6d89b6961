import numpy as np
import pytest
from numpy.testing import assert_array_equal

from raysel.data.cohort import Needs, load_cohort
from raysel.data.reading import Reading
from raysel.errors import InputError


def read(source, **settings):
    indicators, levels = {"sex=M": ("sex", "M")}, {"sex": ("F", "M")}
    features = ["voxels", "sex=M", "skew"]
    return load_cohort(
        source, Reading(**settings), Needs(features, (), indicators, levels, ("HC", "AD"))
    )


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
    needs = Needs(["HER2=-"], (), {"HER2=-": ("HER2", "-")}, {"HER2": ("-", "1+", "2+")})
    assert load_cohort(new[:1].assign(HER2="-"), Reading(), needs).X.tolist() == [[1]]
