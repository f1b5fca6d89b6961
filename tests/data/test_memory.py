import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from raysel.data.load import datasets_from_memory
from raysel.data.reading import Reading
from raysel.errors import InputError


def test_a_frame_reads_as_its_file_and_is_unchanged(cohort, load):
    cohort = cohort.assign(
        sex=pd.Categorical(["F", "M", None] * 8),
        smoker=[True, False] * 12,
        packs=pd.array([1, None, 7] * 8, dtype="Int64"),
        seen=pd.date_range("2024-01-01", periods=24),
        ratio=[np.inf, 0.5, 0.25] * 8,
    )
    before, expected = cohort.copy(), load(cohort)
    (named,) = datasets_from_memory(cohort, None, None, Reading(target="diagnosis"))
    (passed,) = datasets_from_memory(cohort, cohort.diagnosis, None, Reading())
    for dataset in (named, passed):
        assert (dataset.features, dataset.set_aside) == (expected.features, expected.set_aside)
        assert_array_equal(dataset.X, expected.X)
        assert_array_equal(dataset.y, expected.y)
    pd.testing.assert_frame_equal(cohort, before)


def test_an_array_is_copied_once_and_guarded():
    X = np.random.default_rng(0).normal(size=(1000, 4000))
    y = np.arange(1000) % 2
    X[:, 1], X[0, 0] = y, np.inf
    X.flags.writeable = False
    tracemalloc.start()
    groups, sites = np.arange(1000) // 4, np.arange(1000) % 3 + 1
    (dataset,) = datasets_from_memory(X, y, groups, Reading(), sites=sites)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * X.nbytes
    assert dataset.set_aside == {"x1": "recodes the outcome"}
    assert np.isnan(dataset.X[0, 0]) and dataset.X.flags.c_contiguous
    assert (dataset.groups.max(), dataset.sites[:2]) == (249, ("1", "2"))


@pytest.mark.parametrize("names", [["patient"], [None], ["patient", "visit"]])
def test_an_index_of_patients_groups_rows(names, cohort):
    levels = [[f"P{n // 2}" for n in range(24)], [1, 2] * 12][: len(names)]
    X = cohort[["skew"]].set_index([np.array(level) for level in levels]).rename_axis(names)
    (dataset,) = datasets_from_memory(X, cohort.diagnosis.to_numpy(), None, Reading())
    assert (dataset.features, dataset.groups.max()) == (("skew",), 11)


def test_shapes_and_orders_that_do_not_fit(cohort):
    X, y = cohort[["skew"]], cohort.diagnosis
    with pytest.raises(InputError, match="each of 24 rows"):
        datasets_from_memory(X, y[1:], None, Reading())
    with pytest.raises(InputError, match="another order"):
        datasets_from_memory(X, y[::-1], None, Reading())
    with pytest.raises(InputError, match="rows x features"):
        datasets_from_memory(np.zeros(24), y, None, Reading())


def test_a_series_that_only_inherited_a_features_name(cohort):
    frame = cohort.drop(columns="diagnosis")
    noisy = frame["skew"] + np.random.default_rng(1).normal(size=len(frame))
    (dataset,) = datasets_from_memory(frame, noisy.rename("skew"), None, Reading())
    assert "skew" in dataset.features
    assert any("drop=" in check for check in dataset.checks)
    for derived in (frame["skew"] > 0, np.exp(frame["skew"])):
        (dataset,) = datasets_from_memory(frame, derived, None, Reading())
        assert dataset.features == ("Größe", "voxels")
