"""Repeated patients are found from the data, and strangers are left apart."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from raysel.data.load import datasets_from_memory
from raysel.data.reading import Reading
from raysel.errors import InputError


def repeated(patients, each, noise=0.3, columns=20):
    """Each patient has one class, and rows that are alike unless the noise drowns that."""
    random = np.random.default_rng(1)
    patient = np.repeat(np.arange(patients), each)
    X = random.normal(size=(patients, columns))[patient]
    frame = pd.DataFrame(X + noise * random.normal(size=X.shape)).add_prefix("f")
    return frame.assign(diagnosis=random.permutation(patients)[patient] % 2), patient


def of_array(X, y=None):
    (dataset,) = datasets_from_memory(X, np.arange(len(X)) % 2 if y is None else y, None, Reading())
    return dataset


@pytest.mark.parametrize(("patients", "each"), [(30, 3), (16, 15)])
@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("MouseID", "{}_{}"),
        ("ID", "{}.{}1"),
        ("Probe", "S{}-t{}"),
        ("样本", "病例{}层{}"),
        ("Image", "/scans/case{}/slice{}.nii.gz"),
    ],
)
def test_a_stem_of_the_id(name, form, patients, each, load):
    frame, patient = repeated(patients, each)
    frame.insert(0, name, [form.format(700 + own, row % each) for row, own in enumerate(patient)])
    dataset = load(frame)
    assert_array_equal(dataset.groups, patient)
    assert len(dataset.features) == 20


@pytest.mark.parametrize("name", ["Patientennummer", "Akte", "병록", "series"])
@pytest.mark.parametrize("place", [0, 7])
def test_a_patient_number_of_any_name_though_rows_are_not_alike(name, place, load):
    frame, patient = repeated(30, 2, noise=20, columns=6)
    frame.insert(place, name, np.random.default_rng(0).integers(1e5, 1e6, 30)[patient])
    dataset = load(frame)
    assert_array_equal(dataset.groups, patient)
    assert (len(dataset.features), dataset.set_aside) == (6, {name: "id"})


def test_a_few_repeats_among_single_rows(load):
    frame, patient = repeated(100, [1] * 80 + [2] * 20, noise=2)
    dataset = load(frame.assign(NHC=np.random.default_rng(0).integers(1e5, 1e6, 100)[patient]))
    assert_array_equal(dataset.groups, patient)


def test_ids_of_several_shapes(load):
    frame, patient = repeated(60, 5)
    ids = [f"{'' if own % 9 else 'J'}{own + 300}_{row % 5}" for row, own in enumerate(patient)]
    assert_array_equal(load(frame.assign(MouseID=ids)).groups, patient)


def test_many_small_centres_are_no_patients(load):
    frame, _ = repeated(90, 1)
    ids = [f"{row // 3 + 1:02d}-{row % 3 + 1:03d}" for row in range(90)]
    assert load(frame.assign(ID=ids)).groups.max() == 89


def test_closeness_alone_unless_overruled(load):
    frame, patient = repeated(30, 3)
    assert_array_equal(load(frame).groups, patient)
    assert load(frame, group="none").groups.max() == 89


@pytest.mark.parametrize("name", ["Horse", "Hest"])
def test_a_few_subjects_are_no_indicators_and_no_sites(name, load):
    frame, patient = repeated(12, 20)
    frame[name] = np.array(list("ABCDEFGHIJKL"), dtype=object)[patient] + "star"
    dataset = load(frame)
    assert (dataset.groups.max(), dataset.encoding.indicators) == (11, {})
    assert "star" not in repr((dataset.schema, dataset.notes, dataset.checks))
    with pytest.raises(InputError, match=r"names patients|site is the outcome"):
        load(frame, site=name)


def test_id_names_the_patient(load):
    frame, patient = repeated(10, 2, noise=20, columns=3)
    frame = frame.assign(code=patient * 3 % 10).sample(frac=1, random_state=0)
    dataset = load(frame, id="code")
    assert (dataset.groups.max(), dataset.set_aside) == (9, {"code": "id"})


@pytest.mark.parametrize("form", ["P_{row}", "H{site}_{within}", "{site:02d}-{row:04d}", "{mixed}"])
def test_a_hospitals_prefix_merges_nobody(form, load):
    random = np.random.default_rng(2)
    sites = np.repeat(np.arange(10), 24)
    X = random.normal(size=(240, 20)) + random.normal(size=(10, 20))[sites]
    frame = pd.DataFrame(X).add_prefix("f").assign(diagnosis=random.integers(2, size=240))
    frame["ID"] = [
        form.format(
            row=row,
            site=site,
            within=row % 24,
            mixed=f"Uni_{site + 1}_{row + 500}"
            if site < 2
            else f"{'ABCDEFGHIJ'[site]}_{row + 500}",
        )
        for row, site in enumerate(sites)
    ]
    assert load(frame).groups.max() == 239


def test_equal_genotypes_are_different_people_unless_all_others_differ_widely():
    random = np.random.default_rng(3)
    haplotypes = random.integers(2, size=(9, 300))
    linked = haplotypes[random.integers(9, size=(2, 120))].sum(axis=0)
    assert of_array(linked).groups.max() == 119
    unlinked = random.integers(3, size=(60, 500))
    assert of_array(unlinked[[*range(60), 0, 1]]).groups.max() == 59


@pytest.mark.parametrize("seed", range(4))
def test_ordinary_arrays_raise_no_alarm(seed):
    random = np.random.default_rng(seed)
    noise = random.normal(size=(90, 30))
    for X in (
        noise,
        noise[:, :2] @ noise[:2] + 0.01 * noise,
        noise + 5 * noise[np.arange(90) // 18],
        noise.round(),
        noise[:, :2].round(1),
        noise[:, :1].round(),
        noise.argsort(axis=0) + 1,
        random.poisson(np.exp(4 + 2 * noise[0]), noise.shape),
    ):
        dataset = of_array(X)
        assert (dataset.groups.max(), dataset.set_aside, dataset.notes) == (89, {}, ())
        assert_array_equal(dataset.X, X)


@pytest.mark.parametrize("name", ["age", "voxels"])
def test_a_frame_sorted_by_a_whole_number_keeps_it(name):
    random = np.random.default_rng(4)
    frame = pd.DataFrame(
        {
            "age": random.integers(40, 80, 100),
            "voxels": random.choice(90_000, 100, replace=False),
            "skew": random.normal(size=100),
        }
    )
    dataset = of_array(frame.sort_values(name), random.integers(2, size=100))
    assert (dataset.features, dataset.groups.max()) == (("age", "voxels", "skew"), 99)
