import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from raysel.errors import InputError


def test_tables_join_on_the_id_and_clashes_are_told_apart(cohort, load, save):
    mr = cohort[["PatientID", "skew", "diagnosis"]].assign(skew=-cohort["skew"])[::-1][1:]
    dataset = load(save(cohort, "train_ct.csv"), save(mr, "train_mr.csv"))
    assert dataset.features == ("Größe", "ct:skew", "voxels", "mr:skew")
    assert_array_equal(dataset.X[:, 1], -dataset.X[:, 3])
    assert dataset.notes == (
        "1 row of train_ct.csv had no match in train_mr.csv.",
        "train_ct.csv and train_mr.csv are matched on PatientID.",
    )
    assert dataset.private_notes == ("Only in train_ct.csv: 024.",)


def test_files_of_one_name_are_told_apart_by_folder(cohort, load, save):
    dataset = load(save(cohort, "ct/features.csv"), save(cohort, "mr/features.csv"))
    assert {"ct:skew", "mr:skew"} < set(dataset.features)


def test_labels_supply_only_outcome_group_and_site(cohort, load, save):
    labels = cohort[["PatientID", "diagnosis"]].assign(
        mmse=cohort.voxels, family=np.arange(24) // 2, centre=["Leeds", "leeds", "York"] * 8
    )
    labels.loc[23, "diagnosis"] = "NA"
    path = save(labels[::-1], "labels.csv")
    dataset = load(cohort.drop(columns="diagnosis"), labels=path, group="family", site="centre")
    assert dataset.features == ("Größe", "skew", "voxels")
    assert_array_equal(dataset.y, np.arange(23) < 12)
    assert_array_equal(dataset.groups, np.arange(23) // 2)
    assert set(dataset.sites) == {"Leeds", "York"}
    assert "Left out 1 row with no outcome." in dataset.notes
    assert dataset.private_notes == ("With no outcome: 024.",)


@pytest.mark.parametrize("keys", [[f"S-{n}" for n in range(24)], np.arange(24) * 7 % 24 * 3 + 900])
def test_the_id_is_found_by_its_values(keys, cohort, load, save):
    features = cohort[["skew"]].assign(Kennung=keys)
    labels = cohort[["diagnosis", "voxels"]].assign(Akte=keys)[::-1]
    dataset = load(features, labels=save(labels, "labels.csv"))
    assert dataset.features == ("skew",)
    assert_array_equal(dataset.y, cohort.diagnosis == "AD")


def test_ids_match_exactly(cohort, load, save):
    labels = save(cohort.assign(PatientID=range(1, 25)), "labels.csv")
    with pytest.raises(InputError, match=r"001, 002, 003.*\(1, 2, 3\)"):
        load(cohort, labels=labels)


def test_row_numbers_join_only_on_request(cohort, load, save):
    features = cohort[["skew"]].reset_index(names="X")
    labels = save(cohort[["diagnosis"]].reset_index(names="X"), "labels.csv")
    with pytest.raises(InputError, match="never by row order: name the column with --id"):
        load(features, labels=labels)
    assert load(features, labels=labels, id="x").features == ("skew",)


@pytest.mark.parametrize("copies", [1, 2])
def test_one_label_serves_all_rows_of_a_patient(copies, cohort, load, save):
    lesions = pd.concat([cohort, cohort.assign(skew=0.5)]).drop(columns="diagnosis")
    dataset = load(lesions, labels=save(pd.concat([cohort] * copies), "labels.csv"))
    assert_array_equal(dataset.groups, [*range(24)] * 2)
    assert_array_equal(dataset.y, [*(cohort.diagnosis == "AD")] * 2)


def test_rows_of_a_patient_pair_up_by_lesion_or_not_at_all(cohort, load, save):
    cohort = cohort.assign(PatientID=[f"P{n % 12}" for n in range(24)], lesion=np.arange(24) // 12)
    labels = cohort[["PatientID", "lesion", "diagnosis"]][::-1]
    features = cohort.drop(columns="diagnosis")
    dataset = load(features, labels=save(labels, "labels.csv"))
    assert_array_equal(dataset.y, cohort.diagnosis == "AD")
    assert dataset.groups.max() == 11
    with pytest.raises(InputError, match="cannot be paired"):
        load(features, labels=save(labels.drop(columns="lesion"), "labels.csv"))


def test_the_patient_of_each_scan_may_be_in_the_labels(cohort, load, save):
    scans = cohort.rename(columns={"PatientID": "scan_id"})
    labels = scans.assign(subject=[f"P{n // 2}" for n in range(24)])
    assert load(scans, labels=save(labels, "labels.csv")).groups.max() == 11


def test_conflicting_outcomes_are_refused(cohort, load, save):
    other = cohort.assign(diagnosis=["HC", *cohort.diagnosis[1:]])
    with pytest.raises(InputError, match="disagree on the outcome of 001"):
        load(cohort, other)
    with pytest.raises(InputError, match="disagree for the id '001'"):
        load(cohort, labels=save(pd.concat([cohort, other]), "labels.csv"))


def test_each_files_own_running_number_does_not_beat_the_patient_id(cohort, load, save):
    features = cohort.drop(columns="diagnosis").assign(ID=range(1, 25))
    labels = cohort[["PatientID", "diagnosis"]][::-1].assign(ID=range(1, 25))
    dataset = load(features, labels=save(labels.replace("024", "099"), "labels.csv"))
    assert_array_equal(dataset.y, load(cohort[:23]).y)
    with pytest.raises(InputError, match=r"'001' of table0.csv would be 'P024' of labels.csv"):
        load(features, labels=save(labels.assign(PatientID="P" + labels.PatientID), "labels.csv"))


@pytest.fixture
def lesions(cohort):
    features = cohort.drop(columns="diagnosis")
    return pd.concat([features.assign(lesion=1), features.assign(lesion=2, skew=-cohort["skew"])])


def test_an_outcome_that_names_its_lesion_is_for_that_lesion(cohort, lesions, load, save):
    labels = cohort[["PatientID", "diagnosis"]]
    dataset = load(lesions, labels=save(labels.assign(lesion=2), "labels.csv"))
    assert_array_equal(dataset.X[:, 1], -cohort["skew"])
    later = save(labels.assign(visit="month 24"), "labels.csv")
    assert len(load(lesions.assign(visit="baseline"), labels=later).y) == 48


def test_lesions_join_whichever_table_comes_first(cohort, lesions, load, save):
    clinical = cohort[["PatientID"]].assign(age=cohort["Größe"] / 20)
    outcomes = lesions[["PatientID", "lesion"]].assign(diagnosis=["AD", "HC", "HC"] * 16)
    labels = save(outcomes, "labels.csv")
    for tables in ((clinical, lesions), (lesions, clinical)):
        dataset = load(*tables, labels=labels)
        found = dict(zip(dataset.X[:, dataset.features.index("skew")], dataset.y, strict=True))
        assert found == dict(zip(lesions["skew"], outcomes["diagnosis"] == "AD", strict=True))


@pytest.mark.parametrize("one_workbook", [True, False])
def test_the_labels_sheet_is_the_one_with_the_target(one_workbook, cohort, load, tmp_path):
    features, labels = tmp_path / "a.xlsx", tmp_path / ("a.xlsx" if one_workbook else "b.xlsx")
    sheets = [
        (features, "CT", cohort.drop(columns="diagnosis")),
        (labels, "scribbles", pd.DataFrame([[3, 1, 2]], columns=[5, 9, 7])),
        (features, "MR", cohort[["PatientID", "skew"]]),
        (labels, "outcomes", cohort[["PatientID", "diagnosis"]]),
        (labels, "staff", cohort[["PatientID", "voxels"]]),
    ]
    for path, name, frame in sheets:
        with pd.ExcelWriter(path, mode="a" if path.exists() else "w", engine="openpyxl") as book:
            frame.to_excel(book, sheet_name=name, index=False)
    dataset, clean = load(str(features), sheet="CT", labels=str(labels)), load(cohort)
    assert_array_equal(np.c_[dataset.X, dataset.y], np.c_[clean.X, clean.y])


def test_real_ids_beat_running_numbers(cohort, lesions, load, save):
    cohort = cohort.assign(SampleID="S" + cohort.pop("PatientID"))
    labels = cohort[["SampleID", "diagnosis"]][::-1].assign(ID=range(1, 25))
    features = cohort.drop(columns="diagnosis").assign(ID=range(1, 25))
    assert_array_equal(load(features, labels=save(labels, "labels.csv")).y, load(cohort).y)

    lesions = lesions.sort_values(["PatientID", "lesion"])
    labels = lesions[["PatientID"]].assign(ID=range(48), lesion=[2, 1] * 24)
    labels = save(labels.assign(diagnosis=["AD", "HC"] * 24), "labels.csv")
    assert (
        load(lesions.assign(ID=range(48)), labels=labels, positive="AD").y.tolist() == [0, 1] * 24
    )


def test_an_outcome_that_names_its_sample_is_for_that_sample(cohort, lesions, load, save):
    features = lesions.assign(sample_id=[f"S{row}" for row in range(48)]).drop(columns="lesion")
    labels = cohort[["PatientID", "diagnosis"]].assign(SampleID=features["sample_id"][24:].tolist())
    assert_array_equal(load(features, labels=save(labels, "labels.csv")).X[:, 1], -cohort["skew"])


def test_the_images_paths_do_not_keep_lesions_apart(cohort, lesions, load, save):
    ct, pet = (lesions.assign(Image=[f"{kind}/{n}.nii" for n in range(48)]) for kind in "ab")
    dataset = load(ct, pet[::-1], labels=save(cohort[["PatientID", "diagnosis"]], "labels.csv"))
    assert dataset.X.shape == (48, 6)
    assert_array_equal(dataset.X[:, :3], dataset.X[:, 3:])
