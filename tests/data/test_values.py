"""Missing codes, units and extreme numbers, and the columns that a study keeps beside features."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from raysel.errors import InputError

IQ = np.random.default_rng(6).integers(80, 130, 24).astype(float)
GAPS = np.arange(24) % 7 == 0


@pytest.mark.parametrize("code", [-9999, -99, 999, 9999, 1e300, -1.7e308])
def test_a_code_is_missing_and_said(code, cohort, load):
    dataset = load(cohort.assign(iq=np.where(GAPS, code, IQ)))
    assert_array_equal(dataset.X[:, -1], np.where(GAPS, np.nan, IQ))
    assert dataset.notes == (f"Read as missing: {code:g} in iq.",)


def test_a_code_among_like_values_is_a_value(cohort, load):
    frame = cohort.assign(hu=np.linspace(-999, 999, 24), iq=np.where(GAPS, 99, IQ))
    assert not np.isnan(load(frame).X).any()


def test_missing_overrules(cohort, load):
    frame = cohort.assign(a=np.where(GAPS, 999, IQ), b=np.where(GAPS, 0, IQ), c=[1e300, *IQ[1:]])
    frame["d"] = np.where(GAPS, "refused", IQ)

    def gaps(*missing):
        return np.isnan(load(frame, missing=missing).X[:, -4:]).sum(axis=0).tolist()

    assert gaps("b=0", "refused") == [4, 4, 1, 4]
    assert gaps("none", "d=refused") == [0, 0, 1, 4]
    with pytest.raises(InputError, match="no --missing column 'e'"):
        gaps("e=0")


def test_a_column_of_huge_numbers_stops(cohort, load):
    with pytest.raises(InputError, match=r"'energy'.*Rescale"):
        load(cohort.assign(energy=np.linspace(1, 2, 24) * 1e200))


@pytest.mark.parametrize("stroke", ["/", "`", "k.A.", "缺失"])
def test_a_stroke_among_numbers_is_missing(stroke, cohort, load):
    dataset = load(cohort.assign(iq=np.where(GAPS, stroke, IQ)))
    assert_array_equal(dataset.X[:, -1], np.where(GAPS, np.nan, IQ))


@pytest.mark.parametrize("form", ["[{}]", "[[{}]]", "{} cm", "{}mm", "{:03.0f}Y", "{} mg/dl"])
def test_numbers_with_a_unit_or_brackets(form, cohort, load):
    assert_allclose(load(cohort.assign(size=list(map(form.format, IQ)))).X[:, -1], IQ)


@pytest.mark.parametrize(
    "forms",
    [
        ("({})", "{}"),
        ("({})",) * 2,
        ("{} cm", "{} mm"),
        ("{} cm", "{}"),
        ("{} ± 2",) * 2,
        ("{:.0f}x",) * 2,
    ],
)
def test_numbers_with_two_readings_stop(forms, cohort, load):
    with pytest.raises(InputError, match="column 'size'"):
        load(cohort.assign(size=[forms[row % 2].format(own) for row, own in enumerate(IQ)]))


def test_full_width_digits(cohort, load):
    wide = str.maketrans("0123456789.", "".join(map(chr, [*range(0xFF10, 0xFF1A), 0xFF0E])))
    assert_array_equal(load(cohort.assign(iq=[str(n).translate(wide) for n in IQ])).X[:, -1], IQ)


def test_one_feature(cohort, load):
    assert_array_equal(load(cohort[["skew", "diagnosis"]]).X, cohort[["skew"]])


def test_feature_overrules_a_name(cohort, load):
    frame = cohort.assign(PID=IQ, batch=[1, 2, 3] * 8)
    assert load(frame, feature="PID,batch").features[-2:] == ("PID", "batch")


@pytest.mark.parametrize("in_labels", [False, True])
def test_covariates_may_be_text_and_have_gaps(in_labels, cohort, load, save):
    stage = np.where(GAPS, "", ["I", "II", "III"] * 8)
    frame = cohort.assign(stage=stage, iq=np.where(GAPS, -9999, IQ), sex=["F", "m", "M", "f"] * 6)
    settings = {"clinical": "stage,iq", "adjust": "sex"}
    if in_labels:
        others = frame.drop(columns=["skew", "voxels", "Größe"]).assign(unread=["oops", *IQ[1:]])
        settings["labels"] = save(others[::-1], "patients.csv")
        frame = cohort.drop(columns="diagnosis")
    dataset = load(frame, **settings)
    assert dataset.features == ("Größe", "skew", "voxels")
    assert dataset.clinical.names == ("stage=II", "stage=III", "iq")
    expected = np.c_[stage == "II", stage == "III", IQ]
    assert_array_equal(dataset.clinical.values, np.where(GAPS[:, None], np.nan, expected))
    assert_array_equal(dataset.adjust.values[:, 0], [0, 1, 1, 0] * 6)


@pytest.mark.parametrize(
    ("name", "problem"),
    [("PatientID", "an id"), ("diagnosis", "the outcome"), ("same", "one value")],
)
def test_what_cannot_be_a_covariate(name, problem, cohort, load):
    with pytest.raises(InputError, match=problem):
        load(cohort.assign(same=3), clinical=name)


def test_a_centre_is_no_feature_and_a_patient_is_no_site(cohort, load):
    frame = cohort.assign(Centre=["Bonn", "Lyon"] * 12, tumor_site=["a", "b", "c"] * 8)
    dataset = load(frame)
    assert dataset.suspected_sites == {"Centre": ("Bonn", "Lyon") * 12}
    assert "tumor_site=a" in dataset.features
    with pytest.raises(InputError, match="names patients"):
        load(frame, site="PatientID")
