import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from raysel.data.load import datasets_from_memory
from raysel.data.reading import Reading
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


def four_rows_each(alike=1.0):
    """Noise for 30 patients in shuffled rows, and each row's patient."""
    random = np.random.default_rng(0)
    patient = random.permutation(120) // 4
    values = alike * random.normal(size=(30, 40))[patient] + random.normal(size=(120, 40))
    return pd.DataFrame(values).add_prefix("f").assign(diagnosis=patient % 2), patient


def same_groups(a, b):
    return len(set(zip(a, b, strict=True))) == len(set(a)) == len(set(b))


@pytest.mark.parametrize("name", ["Hospital ID", "Patient ID (anonymised)", "Pt", "Pseudonym"])
@pytest.mark.parametrize("prefix", ["", "H"])
def test_an_id_of_any_name_groups_rows_that_are_alike(name, prefix, load):
    frame, patient = four_rows_each()
    frame.insert(0, name, [f"{prefix}{1000 + 7 * number}" for number in patient])
    frame.insert(0, "No", range(1, 121))
    dataset = load(frame)
    assert same_groups(dataset.groups, patient)
    assert len(dataset.features) == 40


@pytest.mark.parametrize("name", ["tag", None])
def test_a_repeating_index_groups_rows_that_are_alike(name):
    frame, patient = four_rows_each()
    frame.index = pd.Index(7 * patient, name=name)
    (dataset,) = datasets_from_memory(frame, None, None, Reading(target="diagnosis"))
    assert same_groups(dataset.groups, patient)


def test_values_that_repeat_by_chance_group_nothing():
    frame, patient = four_rows_each(alike=0)
    frame.insert(0, "age", 40 + patient)
    frame = frame.assign(stage=[f"T{number}" for number in patient]).set_axis([*range(60)] * 2)
    (dataset,) = datasets_from_memory(frame, None, None, Reading(target="diagnosis"))
    assert dataset.groups.max() == 119 and "age" in dataset.features


def test_the_finest_column_is_the_id_wherever_it_stands(load):
    frame, patient = four_rows_each()
    frame.insert(0, "age", 40 + patient // 2)
    frame.insert(5, "Dog", 100 + patient)
    dataset = load(frame)
    assert same_groups(dataset.groups, patient)
    assert dataset.set_aside == {"Dog": "id"}


def test_a_count_that_all_features_follow_is_no_id(load):
    random = np.random.default_rng(0)
    voxels = random.integers(20, 110, 300)
    frame = pd.DataFrame(voxels[:, None] + random.normal(size=(300, 20))).add_prefix("f")
    frame.insert(0, "VoxelCount", voxels)
    dataset = load(frame.assign(diagnosis=[0, 1] * 150))
    assert dataset.groups.max() == 299 and dataset.features[0] == "VoxelCount"


def test_a_few_hospitals_are_no_patients(load):
    frame, patient = four_rows_each()
    assert load(frame.assign(ID=range(120), hospital_id=patient // 2)).groups.max() == 119
