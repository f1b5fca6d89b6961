"""Rows that look like one patient's and are not, and ids that look different and are not."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from raysel.errors import InputError


def patients(rows, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 6)).round(3)).add_prefix("m")
    return frame.assign(diagnosis=random.integers(0, 2, rows))


def count(dataset):
    return dataset.groups.max() + 1


@pytest.mark.parametrize("gap", [np.nan, 0])
@pytest.mark.parametrize("named", [True, False])
def test_people_without_laboratory_values(gap, named, load):
    table = patients(90).assign(sex=["F", "M"] * 45, old=[0, 0, 1] * 30)
    table.iloc[:35, :6] = gap
    assert count(load(table.assign(patient=range(90)) if named else table)) == 90


@pytest.mark.parametrize("form", ["{}", "P{:03d}"])
def test_hospitals_that_each_number_from_one(form, load):
    a, b = (
        patients(rows, rows).assign(PatientID=[form.format(n + 1) for n in range(rows)])
        for rows in (70, 50)
    )
    assert count(load(a, b, site="file")) == 120
    assert count(load(a, b, stack=True)) == 120
    one_file = pd.concat([a.assign(centre="A"), b.assign(centre="B")])
    assert count(load(one_file, site="centre")) == count(load(one_file)) == 120
    assert count(load(one_file, group="PatientID")) == 70


def test_two_visits_of_the_same_patients_stay_together(load):
    first = patients(60).assign(PatientID=range(1, 61))
    second = first.copy()
    second.iloc[:, :6] += np.random.default_rng(1).normal(0, 0.7, (60, 6)).round(3)
    assert count(load(first, second[:50], site="file")) == 60
    assert count(load(first, second, stack=True)) == 60


def test_one_patient_on_two_scanners(load):
    table = patients(60).assign(patient=[*range(1, 31)] * 2, scanner=["GE"] * 30 + ["Canon"] * 30)
    assert count(load(table)) == count(load(table, id="patient", site="scanner")) == 30


def small_sites(name, shift):
    table = patients(160)
    table.iloc[:, :6] += np.repeat(np.random.default_rng(1).normal(0, shift, (40, 6)), 4, axis=0)
    table.insert(0, name, np.repeat(range(1, 41), 4))
    return table


@pytest.mark.parametrize("name", ["site", "hospital_id", "centre"])
def test_forty_small_sites_are_no_patients(name, load):
    table = small_sites(name, shift=1)
    assert count(load(table)) == count(load(table, site=name)) == 160
    ids = [f"{site:02d}-{number:03d}" for site in range(1, 41) for number in range(1, 5)]
    assert count(load(table.assign(PatientID=ids))) == 160
    assert count(load(table.assign(PatientID=ids).drop(columns=name))) == 160


def test_a_hospital_id_whose_rows_are_very_alike_may_be_either(advised):
    table = small_sites("hospital_id", shift=3)
    assert (count(advised("site", table)), count(advised("id", table))) == (160, 40)


def test_one_site_is_refused(load):
    with pytest.raises(InputError, match="--site needs two sites"):
        load(patients(30).assign(site="A"), site="site")


@pytest.mark.parametrize(
    ("long", "short"),
    [
        ("TCGA-A1-{}-01A", "TCGA-A1-{}"),
        ("TCGA.A1.{}.01A.11R", "TCGA-A1-{}"),
        ("sub-{}", "{}"),
        ("P{}_T1.nii.gz", "P{}"),
    ],
)
@pytest.mark.parametrize("labels_are_longer", [False, True])
def test_ids_that_differ_by_a_prefix_or_an_ending(long, short, labels_are_longer, load, save):
    table = patients(40)
    ours, theirs = ([form.format(1000 + 7 * n) for n in range(40)] for form in (long, short))
    if labels_are_longer:
        ours, theirs = theirs, ours
    labels = save(table[["diagnosis"]].assign(patient=theirs)[::-1], "labels.csv")
    dataset = load(table.drop(columns="diagnosis").assign(sample=ours), labels=labels)
    assert_array_equal(dataset.y, table["diagnosis"])
    assert any("matched without their" in note for note in dataset.notes)


def test_two_samples_of_one_barcode_are_one_patients(load, save):
    table = patients(40)
    ids = [f"TCGA-A1-{1000 + n // 2}-{'01A' if n % 2 else '11A'}" for n in range(40)]
    labels = pd.DataFrame({"patient": [key[:12] for key in ids[::2]], "diagnosis": [0, 1] * 10})
    dataset = load(table.drop(columns="diagnosis").assign(sample=ids), labels=save(labels, "l.csv"))
    assert_array_equal(dataset.groups, np.arange(40) // 2)


def test_labels_that_disagree_are_spelled_out(load, save):
    table = patients(30).assign(patient=[f"P{n}" for n in range(30)])
    labels = table[["patient", "diagnosis"]]
    twice = pd.concat([labels, labels[7:8].assign(diagnosis=2)])
    with pytest.raises(InputError, match=r"'P7': 'diagnosis' is '\d' in row 9, '2' in row 32"):
        load(table.drop(columns="diagnosis"), labels=save(twice, "labels.csv"))
