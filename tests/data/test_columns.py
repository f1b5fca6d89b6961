import numpy as np
import pytest
from numpy.testing import assert_array_equal

from raysel.errors import InputError


def test_text_with_few_values_becomes_indicators(cohort, load):
    sex = ["F", "M", " m", "M", "", "F."] + ["F", "M"] * 9
    dataset = load(cohort.assign(sex=sex, apoe=["3/3", "3/4", "4/4"] * 8, her2=["+", "-"] * 12))
    assert dataset.features[3:] == ("sex=M", "apoe=3/3", "apoe=3/4", "apoe=4/4", "her2=-")
    assert_array_equal(dataset.X[:6, 3], [0, 1, 1, 1, np.nan, 0])
    assert dataset.encoding.indicators["apoe=3/4"] == ("apoe", "3/4")
    assert dataset.encoding.coding_of("sex").levels == ("F", "M")


def test_stages_are_text(cohort, load):
    assert "stage=3a" in load(cohort.assign(stage=["1", "2", "2", "3a"] * 6)).features


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("remark", [f"seen by {n}" for n in range(24)], "free text"),
        ("seen", ["2024-01-05", "5 Feb 2024", "03/04/2024"] * 8, "date"),
        ("StudyDate", [20240105, 20230301] * 12, "date"),
        ("csf", [1.5, None, None] * 8, "mostly empty"),
        ("csf", None, "empty"),
        ("scanner", "GE", "one value throughout"),
        ("constant", 1, None),
    ],
)
def test_reasons(name, values, reason, cohort, load):
    assert load(cohort.assign(**{name: values})).set_aside.get(name) == reason


@pytest.mark.parametrize("name", ["Größe", "voxels"])
def test_a_stray_word_is_named(name, cohort, load):
    cohort = cohort[[name, "skew", "diagnosis"]].astype(object)
    cohort.loc[5, name] = "clotted"
    with pytest.raises(InputError, match=rf"0\.csv, row 7, column '{name}': 'clotted'.*--drop"):
        load(cohort)
    assert load(cohort, drop=name).features == ("skew",)


def test_drop_takes_names_and_patterns(cohort, load):
    cohort["size[mm]"] = cohort["skew"]
    assert load(cohort, drop=["VOX*,size[mm]"]).features == ("Größe", "skew")
    with pytest.raises(InputError, match="Did you mean 'voxels'"):
        load(cohort, drop="voxles")
    with pytest.raises(InputError, match="No column can be a feature"):
        load(cohort, drop="*")


def test_repeated_names_are_kept_apart(cohort, load):
    assert load(cohort.rename(columns={"voxels": "skew"})).features[1:] == ("skew", "skew (2)")


def test_a_failed_extraction_is_left_out(cohort, load):
    cohort.loc[3, ["Größe", "skew", "voxels"]] = np.nan
    dataset = load(cohort)
    assert len(dataset.y) == 23
    assert dataset.private_notes == ("With no feature values: 004.",)
