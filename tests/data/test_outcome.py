import pytest
from numpy.testing import assert_array_equal

from raysel.data.load import load_datasets
from raysel.data.reading import Reading
from raysel.errors import InputError


@pytest.mark.parametrize(
    "classes",
    [
        ("0", "1"),
        ("-1", "1"),
        ("9", "10"),
        ("no", "yes"),
        ("False", "True"),
        ("Healthy control", "AD"),
        ("normal", "cancer"),
        ("no relapse", "Relapse"),
        ("non-responder", "good"),
        ("none", "mild"),
        ("-", "+"),
        ("A", "B"),
    ],
)
def test_the_positive_class(classes, cohort, load):
    dataset = load(cohort.assign(diagnosis=list(classes) * 12))
    assert dataset.classes == classes
    assert_array_equal(dataset.y, [0, 1] * 12)


def test_the_user_chooses_it(cohort, load):
    assert load(cohort, positive="hc").classes == ("AD", "HC")
    assert load(cohort, classes="HC,AD").classes == ("AD", "HC")
    assert load(cohort.assign(diagnosis=["1.00", "1", "0"] * 8), positive=0.0).classes == ("1", "0")


def test_more_classes(cohort, load, save):
    path = save(cohort.assign(diagnosis=["AD", "HC", "MCI"] * 8))
    datasets = load_datasets(Reading(tables=path, target="diagnosis"))
    assert [d.classes for d in datasets] == [("HC", "MCI"), ("HC", "AD"), ("MCI", "AD")]
    assert_array_equal(datasets[0].X[:, 1], cohort["skew"][cohort.index % 3 > 0])
    assert_array_equal(load(path, classes="MCI,HC").X, datasets[0].X)


@pytest.mark.parametrize(
    ("labels", "settings", "message"),
    [
        (None, {"target": "diagnoses"}, "Did you mean 'diagnosis'"),
        (None, {"target": None}, "--target"),
        (None, {"positive": "MCI"}, "not among the classes"),
        (None, {"classes": "AD"}, "two or more"),
        ("AD", {}, "only one class"),
        (["AD"] * 3 + ["HC"] * 21, {}, "'AD' of 'diagnosis' has 3 patients"),
        (["ADD"] + ["AD"] * 11 + ["HC"] * 12, {}, "'ADD'.*Correct the label"),
    ],
)
def test_refusals(labels, settings, message, cohort, load):
    with pytest.raises(InputError, match=message):
        load(cohort.assign(diagnosis=labels or cohort.diagnosis), **settings)
