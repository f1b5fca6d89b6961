import pandas as pd
import pytest

from raysel.errors import InputError


@pytest.fixture
def readings(cohort):
    """Größe repeats well, skew does not, and voxels was not read again."""
    first = cohort[["PatientID", "Größe", "skew"]]
    return first, first.assign(Größe=first["Größe"] + 1, skew=-first["skew"])


@pytest.mark.parametrize("layout", ["by id", "by order", "one file"])
def test_unreliable_features_are_dropped(layout, readings, cohort, load, save):
    first, second = readings
    frames = {
        "by id": [first, second[::-1][2:]],
        "by order": [frame.drop(columns="PatientID") for frame in readings],
        "one file": [pd.concat([first, second[::-1]])],
    }[layout]
    dataset = load(cohort, retest=[save(f, f"reading{at}.csv") for at, f in enumerate(frames)])
    assert dataset.features == ("Größe", "voxels")
    assert dataset.set_aside["skew"] == "ICC under 0.75"
    assert dataset.icc == {"Größe": pytest.approx(1, abs=1e-5)}
    assert dataset.schema["columns"][1]["icc"] == dataset.icc["Größe"]
    assert "Kept untested, as the readings lack them: 1 feature." in dataset.notes


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda a, b: [a], "one reading"),
        (lambda a, b: [a, b[:2]], "Only 2 patients"),
        (lambda a, b: [a, b[["skew"]]], "Only some"),
        (lambda a, b: [a[["skew"]], b[["skew"]][1:]], "number of rows"),
        (lambda a, b: [a, b.rename(columns={"skew": "a", "Größe": "b"})], "share no feature"),
    ],
)
def test_readings_that_cannot_be_matched(change, message, readings, cohort, load, save):
    files = [save(frame, f"reading{at}.csv") for at, frame in enumerate(change(*readings))]
    with pytest.raises(InputError, match=message):
        load(cohort, retest=files)


def test_file_names_say_which_table_the_readings_repeat(readings, cohort, load, save):
    tables = save(cohort, "train_ct.csv"), save(readings[0], "train_mr.csv")
    ct = [save(frame, f"CT_reader{at}.csv") for at, frame in enumerate(readings)]
    mr = [save(readings[0], "mr_a.csv"), save(readings[0].assign(Größe=1.5), "mr_b.csv")]
    plain = [save(frame, f"reading{at}.csv") for at, frame in enumerate(readings)]
    for files in (ct, [tables[0], plain[1]]):
        assert "ct:skew" in (set_aside := load(*tables, retest=files).set_aside)
        assert "mr:skew" not in set_aside
    assert load(*tables, retest=ct + mr).features == ("ct:Größe", "voxels", "mr:skew")
    with pytest.raises(InputError, match="put 'ct' in the names of their files"):
        load(*tables, retest=plain)


def test_readings_are_paired_by_lesion(readings, cohort, load, save):
    lesions = pd.concat([readings[0].assign(Lesion=1), readings[1].assign(Lesion=2)])
    layouts = [lesions, lesions[::-1]], [pd.concat([lesions, lesions[::-1]])]
    for frames in layouts:
        files = [save(frame, f"reading{at}.csv") for at, frame in enumerate(frames)]
        assert "In 2 readings of 48 cases, 0 of 2" in load(cohort, retest=files).notes[0]
    # One region for each reader.
    assert "skew" in load(cohort, retest=save(lesions, "both.csv")).set_aside
