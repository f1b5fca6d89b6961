"""Features in rows, two header rows, stacked files and REDCap's events."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from raysel.data.load import load_unlabelled
from raysel.data.reading import Reading
from raysel.errors import InputError

X = np.random.default_rng(7).normal(size=(12, 30)).round(3)
IDS, GENES = [f"GSM{n}" for n in range(101, 113)], tuple(f"G{n}" for n in range(30))
CLASSES = ["tumor", "normal", "normal"] * 4
MATRIX = pd.DataFrame(X.T, GENES, IDS)


def lines(*rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def series_matrix():
    return lines(
        ["!Series_title", '"A study"'],
        ["!Sample_title", *(f'"sample {n}"' for n in range(12))],
        ["!Sample_characteristics_ch1", *(f'"diagnosis: {own}"' for own in CLASSES)],
        ["!series_matrix_table_begin"],
    ) + (MATRIX.to_csv(sep="\t", index_label="ID_REF") + "!series_matrix_table_end\n")


SIDEWAYS = {
    "genes": MATRIX.to_csv(sep="\t", index_label="gene"),
    "no corner": MATRIX.to_csv(),
    "R": MATRIX.to_csv(sep=" ", index_label=False),
    "GCT": "#1.2\n30\t12\n"
    + MATRIX.assign(Description="a gene")[["Description", *IDS]].to_csv(
        sep="\t", index_label="Name"
    ),
    "GEO": series_matrix(),
}


def assert_is_the_matrix(dataset):
    assert dataset.features == GENES
    assert_array_equal(dataset.X, X)
    assert [dataset.classes[code] for code in dataset.y] == CLASSES


@pytest.mark.parametrize("layout", SIDEWAYS)
def test_features_in_rows_beside_labels(layout, load, save):
    labels = save(pd.DataFrame({"ID": IDS, "diagnosis": CLASSES})[::-1], "labels.csv")
    assert_is_the_matrix(load(SIDEWAYS[layout], labels=labels))


def test_a_series_matrix_holds_its_own_outcome(load):
    assert_is_the_matrix(load(series_matrix()))


def test_metaboanalyst_and_the_flag(load):
    text = lines(["Sample", *IDS], ["Label", *CLASSES]) + MATRIX.to_csv(sep="\t", header=False)
    assert_is_the_matrix(load(text, target="Label"))
    assert_is_the_matrix(load(text, target="Label", transpose=True))
    with pytest.raises(InputError, match="no outcome column"):
        load(text, target="Label", transpose=False)


def test_samples_under_a_features_heading_are_not_turned(load, save):
    labels = save(pd.DataFrame({"compound": IDS, "diagnosis": CLASSES}), "labels.csv")
    assert_is_the_matrix(load(MATRIX.T.to_csv(index_label="compound"), labels=labels))


@pytest.mark.parametrize("writer", ["pandas", "merged"])
def test_two_header_rows(writer, load):
    frame = pd.DataFrame(X[:, :4], IDS, pd.MultiIndex.from_product([["CT", "MR"], ["min", "max"]]))
    frame.insert(0, ("clinical", "diagnosis"), CLASSES)
    text = frame.rename_axis("ID").to_csv()
    if writer == "merged":
        text = "ID,diagnosis,CT,,MR,\n,,min,max,min,max\n" + frame.to_csv(header=False)
    dataset = load(text)
    assert dataset.features == ("CT_min", "CT_max", "MR_min", "MR_max")
    assert_array_equal(dataset.X, X[:, :4])


def test_files_of_other_patients_are_stacked(cohort, load, save):
    files = save(cohort[:12], "cases.csv"), save(cohort[12:], "controls.csv")
    assert_array_equal(load(*files).X, load(cohort).X)
    by_name = load(*files, target="file")
    assert (by_name.classes, by_name.y.tolist()) == (("controls", "cases"), [1] * 12 + [0] * 12)
    files = save(cohort[::2], "Bonn.csv"), save(cohort[1::2], "Lyon.csv")
    assert load(*files, site="file").sites == ("Bonn",) * 12 + ("Lyon",) * 12


@pytest.mark.parametrize("second", ["AHAHAHAA", "AHAHAHAH", "AHAHAHAHAHHA"])
def test_files_that_each_number_their_rows(second, cohort, load):
    frame = cohort.drop(columns="PatientID")
    train = frame[:12].assign(ID=range(1, 13), diagnosis=list("AH" * 6))
    test = frame[12:][: len(second)].assign(ID=range(1, len(second) + 1), diagnosis=list(second))
    rows = 12 + len(second)
    if second == "AHAHAHAA":
        assert load(train, test).groups.max() == rows - 1
    else:
        with pytest.raises(InputError, match=r"same patients or different.*--stack"):
            load(train, test)
    dataset = load(train, test, stack=True)
    assert (dataset.X.shape, dataset.groups.max()) == ((rows, 3), rows - 1)


def test_two_peoples_slicer_exports_are_two_patients(save):
    header = ["Image type", "Feature Class", "Feature Name", "Segment_1"]
    files = [
        save(
            lines(
                header,
                *(["original", "shape", n, f"{v}"] for n, v in zip("ABC", row, strict=False)),
            ),
            name,
        )
        for name, row in (("a.tsv", X[0]), ("b.tsv", X[1]))
    ]
    dataset = load_unlabelled(Reading(tables=files))
    assert dataset.groups.tolist() == [0, 1]
    assert_array_equal(dataset.X, X[:2, :3])


@pytest.mark.parametrize("names", [("record_id", "redcap_event_name"), ("Record ID", "Event Name")])
def test_a_redcap_records_events_are_combined(names, load):
    events = {"enrol_arm_1": {"age": X[:, 0]}, "scan_arm_1": {"volume": X[:, 1]}}
    events["end_arm_1"] = {"diagnosis": CLASSES}
    frame = pd.concat(
        pd.DataFrame({names[0]: range(1, 13), names[1]: event} | values)
        for event, values in events.items()
    )
    dataset = load(frame.sort_values(names[0]))
    assert_array_equal(dataset.X, X[:, :2])
    assert dataset.y.tolist() == [1, 0, 0] * 4
