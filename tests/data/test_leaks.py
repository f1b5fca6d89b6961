import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from raysel.errors import InputError

PAIRS = np.arange(24) // 2


@pytest.mark.parametrize(
    "name", ["PatientID", "patient_id", "Patient No.", "Subject", "ID", "MRN", "case #", "dog_id"]
)
@pytest.mark.parametrize("prefix", ["", "P"])
def test_a_repeated_id_groups_its_rows(name, prefix, cohort, load):
    frame = cohort.drop(columns="PatientID").assign(lesion_id=cohort.voxels)
    dataset = load(frame.assign(**{name: [f"{prefix}{n * 5 % 12}" for n in PAIRS]}))
    assert_array_equal(dataset.groups, PAIRS)
    assert dataset.features == ("Größe", "skew", "voxels")


def test_no_flag_splits_a_patient(cohort, load):
    cohort = cohort.assign(PatientID=PAIRS, scan=cohort.PatientID, ward=(np.arange(24) + 1) // 2)
    assert_array_equal(load(cohort, id="scan").groups, PAIRS)
    assert_array_equal(load(cohort, drop="PatientID").groups, PAIRS)
    with pytest.raises(InputError, match="has 1 patient"):  # wards chain all patients together
        load(cohort, group="ward")


def test_an_anonymised_id_needs_another(cohort, load):
    cohort = cohort.assign(PatientID="ANON", scan=cohort.PatientID)
    with pytest.raises(InputError, match="grouped by 'PatientID'; --id"):
        load(cohort)
    assert load(cohort, id="scan").groups.max() == 23


def test_an_id_on_first_rows_only_is_refused(cohort, load):
    cohort.loc[1::2, "PatientID"] = ""
    with pytest.raises(InputError, match="'PatientID' is empty in 12 of 24 rows"):
        load(cohort)


@pytest.mark.parametrize(
    "values",
    [np.arange(24), np.arange(24) ** 2, np.arange(24) % 12, np.arange(24) * 7 % 24, -np.arange(24)],
)
def test_row_numbers_are_no_features(values, cohort, load):
    assert load(cohort.assign(Nummer=values)).set_aside["Nummer"] == "row number"


def test_copied_rows_stay_together(cohort, load):
    dataset = load(pd.concat([cohort, cohort.assign(PatientID="B" + cohort.PatientID)]))
    assert_array_equal(dataset.groups, [*range(24)] * 2)


def test_rows_equal_by_chance_do_not(cohort, load):
    coarse = cohort[["diagnosis"]].assign(a=cohort.voxels % 2, b=cohort.voxels % 3)
    assert load(coarse).groups.max() == 23


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ([1] * 12 + [0] * 12, "recodes the outcome"),
        ([np.nan] + [2.5] * 11 + [-1] * 12, "recodes the outcome"),
        (["ill"] * 12 + ["well"] * 12, "recodes the outcome"),
        (["early", "late"] * 6 + ["well"] * 12, "recodes the outcome"),
        ([3, 4] * 6 + [1, 2] * 6, "recodes the outcome"),
        ([*np.linspace(0.1, 0.9, 12), *[np.nan] * 12], "filled in for one class only"),
        (np.linspace(0.1, 0.9, 24), None),
        ([1] * 11 + [0] * 13, None),
    ],
)
def test_columns_that_give_the_outcome_away(values, reason, cohort, load):
    assert load(cohort.assign(other=values)).set_aside.get("other") == reason


def test_what_tells_a_patients_rows_apart_is_no_feature(cohort, load):
    frame = cohort.assign(PatientID=PAIRS, side=["L", "R"] * 12, code=[2, 6, 6, 2] * 6)
    dataset = load(frame.assign(sex=["F", "F", "M", "M"] * 6))
    assert dataset.features == ("Größe", "skew", "voxels", "sex=M")
