"""Long tables, detection limits, MaxQuant, GEO and REDCap."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from raysel.data.cohort import Needs, load_cohort
from raysel.data.reading import Reading
from raysel.errors import InputError

PROTEINS = tuple(f"IL{number}" for number in range(8))


@pytest.fixture
def wide():
    values = np.random.default_rng(0).normal(25, 2, (30, len(PROTEINS))).round(3)
    frame = pd.DataFrame(values, columns=PROTEINS).assign(diagnosis=["AD", "HC"] * 15)
    return frame.assign(SampleID=[f"S{number}" for number in range(30)])


def melted(wide, name="Assay", value="NPX"):
    return wide.melt(["SampleID", "diagnosis"], var_name=name, value_name=value)


def assert_is_the_table(dataset, wide):
    assert dataset.features == PROTEINS
    assert_allclose(dataset.X, wide[list(PROTEINS)])
    assert_array_equal(dataset.y, wide["diagnosis"] == "AD")


@pytest.mark.parametrize("names", [("Assay", "NPX"), ("Target Name", "CT"), ("Stoff", "Wert")])
def test_a_long_table_is_widened(names, wide, load):
    assert_is_the_table(load(melted(wide, *names)), wide)
    assert len(load(melted(wide, *names), long="none").y) == 30 * len(PROTEINS)


def test_olinks_other_columns_are_no_features(wide, load):
    long = melted(wide)
    codes = long["Assay"].str[2:].astype(int)
    long = long.assign(
        Index=long["SampleID"].str[1:].astype(int) + 1,
        OlinkID="OID0" + codes.astype(str),
        MissingFreq=codes / 100,
        Panel="Inflammation",
        QC_Warning=np.where(long["SampleID"] == "S3", "Warning", "Pass"),
        LOD=codes * 0.3 + (long.index % 30 > 14) * 0.1,
    )
    assert_is_the_table(load(long), wide)


def test_replicate_wells_are_averaged(wide, load):
    long = melted(wide, "Target", "Cq")
    wells = pd.concat([long.assign(Cq=long["Cq"] + error) for error in (-0.1, 0.1)])
    assert_is_the_table(load(wells.assign(Well=[f"W{n % 96}" for n in range(len(wells))])), wide)


def test_a_long_table_with_its_outcome_in_another_file(wide, load, save):
    labels = save(wide[["SampleID", "diagnosis"]], "labels.csv")
    assert_is_the_table(load(melted(wide).drop(columns="diagnosis"), labels=labels), wide)


def test_two_columns_of_values_need_a_choice(wide, advised):
    long = melted(wide, value="raw")
    long = long.assign(corrected=long["raw"] * 2)
    dataset = advised("long", long)
    assert_is_the_table(dataset, wide)
    needs = Needs(PROTEINS, (), dataset.encoding)
    assert_allclose(load_cohort(long.assign(value=long["raw"] + 1), Reading(), needs).X, dataset.X)


def test_a_new_patient_may_come_in_a_long_table(wide):
    cohort = load_cohort(melted(wide[:1]), Reading(), Needs(["IL3", "IL1"]))
    assert_allclose(cohort.X, wide[["IL3", "IL1"]][:1])


def test_a_long_file_is_read_for_any_of_its_assays(wide, save):
    path = save(melted(wide).sort_values("SampleID", kind="stable"))
    assert load_cohort(None, Reading(tables=path), Needs(["IL5"])).X.shape == (30, 1)


def test_only_replicates_are_averaged(wide, load):
    long = melted(wide).replace({"IL7": "Na"})
    visits = pd.concat(
        [long.assign(AVISIT="Baseline"), long.assign(AVISIT="Later", NPX=-long["NPX"])]
    )
    dataset = load(visits)
    assert dataset.features[-1] == "Na"
    assert_allclose(dataset.X[:30, -8:], wide[list(PROTEINS)])
    failed_wells = pd.concat([melted(wide), melted(wide)[::7].assign(NPX=999)])
    assert_is_the_table(load(failed_wells), wide)


def test_wide_tables_with_a_long_tables_words_stay(load):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"age": random.integers(30, 70, 200), "gene": ["BRCA1", "BRCA2"] * 100})
    table[["level", "a", "b"]] = random.normal(size=(200, 3))
    table["target"] = random.choice(["yes", "no"], 200)
    for variant in (table, table.assign(patient=np.arange(200) // 2)):
        assert len(load(variant, target="target").y) == 200
    scans = table.assign(Sequence=["T1", "T2"] * 100).rename(columns={"a": "Intensity mean"})
    assert "Intensity mean" in load(scans, target="target").features


def test_visits_are_no_long_table(load):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "patient": np.repeat(range(30), 6),
            "visit": [f"week {week}" for week in range(6)] * 30,
            "crp": random.normal(size=180),
            "diagnosis": np.repeat(["AD", "HC"], 90),
        }
    )
    assert load(table).X.shape == (180, 1)


@pytest.fixture
def assay():
    """A concentration, and a table to put it in."""
    random = np.random.default_rng(1)
    table = pd.DataFrame({"age": random.normal(60, 9, 150).round(1), "diagnosis": [0, 1] * 75})
    return random.lognormal(1, 1, 150).round(3), table


@pytest.mark.parametrize("word", ["<2", "< 2.0", "≤2", "ND", "n.d.", "<LOD", "BLQ", "OOR <"])
def test_values_below_a_limit_stay_low(word, assay, load):
    values, table = assay
    is_low = values < 2
    dataset = load(table.assign(IL6=np.where(is_low, word, values.astype(str))))
    assert_allclose(dataset.X[~is_low, 1], values[~is_low])
    assert_allclose(dataset.X[is_low, 1], 1, rtol=0.02)
    assert any(note.startswith("Kept low") and " in IL6." in note for note in dataset.notes)
    new = pd.DataFrame({"IL6": [word]})
    assert (
        dataset.X[is_low, 1].max()
        == load_cohort(new, Reading(), Needs(["IL6"], (), dataset.encoding)).X
    )


def test_a_marker_that_is_mostly_undetected_stays(assay, load):
    values, table = assay
    dataset = load(table.assign(IL6=np.where(values < 6, "<6", values.astype(str))))
    assert_allclose(dataset.X[:, 1], np.where(values < 6, 3, values))


@pytest.mark.parametrize("word", [">8", ">ULOQ"])
def test_values_above_a_limit_stay_high(word, assay, load):
    values, table = assay
    dataset = load(table.assign(CA125=np.where(values > 8, word, values.astype(str))))
    assert_allclose(dataset.X[:, 1], values.clip(max=8), rtol=0.1)
    assert (dataset.X[values > 8, 1] == dataset.X[:, 1].max()).all()


def test_a_qpcr_well_that_never_rose_is_high(assay, load):
    cycles = np.random.default_rng(0).normal(33, 3, 150).round(2)
    dataset = load(assay[1].assign(miR21=np.where(cycles > 36, "Undetermined", cycles.astype(str))))
    assert (dataset.X[cycles > 36, 1] == cycles[cycles <= 36].max()).all()


def test_nd_in_a_column_that_lacks_no_low_values_means_not_done(assay, load):
    table = assay[1].astype(object)
    table.loc[::4, "age"] = "ND"
    assert np.isnan(load(table).X[::4, 0]).all()


def test_the_user_says_that_nd_is_missing(assay, load):
    values, table = assay
    dataset = load(table.assign(IL6=np.where(values < 2, "ND", values.astype(str))), missing="ND")
    assert_array_equal(np.isnan(dataset.X[:, 1]), values < 2)


def test_999_at_the_top_of_a_long_tail_is_a_cap(assay, load):
    values = np.random.default_rng(0).lognormal(3.5, 1.8, 150).round(1)
    values = np.where(values > 450, 999, values)
    dataset = load(assay[1].assign(ferritin=values))
    assert_allclose(dataset.X[:, 1], values)
    assert "--missing 'ferritin=999'" in dataset.notes[0]
    as_gaps = load(assay[1].assign(ferritin=values), missing="ferritin=999")
    assert_array_equal(np.isnan(as_gaps.X[:, 1]), values == 999)


def test_maxquant(load, save):
    samples = [f"s{number}" for number in range(10)]
    values = np.random.default_rng(0).lognormal(15, 1, (6, 10)).round() * (np.eye(6, 10) == 0)
    table = pd.DataFrame({"Protein IDs": ["P1", "P2;P9", "CON__P3", "REV__P4", "P5", "P6"]})
    table["Peptides"], table["Intensity"] = 3, 1e9
    table[[f"Intensity {sample}" for sample in samples]] = values * 2
    table[[f"LFQ intensity {sample}" for sample in samples]] = values
    table["Potential contaminant"] = ["", "", "+", "", "+", ""]
    design = pd.DataFrame({"sample": samples, "diagnosis": ["AD", "HC"] * 5})
    dataset = load(table.to_csv(sep="\t", index=False), labels=save(design, "design.csv"))
    assert dataset.features == ("P1", "P2;P9", "P6")
    assert_allclose(dataset.X, values[[0, 1, 5]].T)
    assert any("zero means" in note for note in dataset.notes)


def test_geo_lines_of_one_name_are_columns_of_their_own(load):
    def line(name, cells):
        return "\t".join([name, *(f'"{cell}"' for cell in cells)])

    samples = [f"GSM{number}" for number in range(12)]
    lines = [
        '!Series_title\t"Two channels"',
        line("!Sample_geo_accession", samples),
        line("!Sample_characteristics_ch1", ["tissue: tumor", "tissue: normal"] * 6),
        line("!Sample_characteristics_ch1", ["old", "old", "young"] * 4),
        line("!Sample_characteristics_ch1", ["smoker"] * 6 + ["never"] * 6),
        line("!Sample_characteristics_ch2", ["tissue: reference"] * 12),
        "!series_matrix_table_begin",
        line("ID_REF", samples),
        *(line(f"{probe}_at", np.random.default_rng(probe).normal(size=12)) for probe in range(20)),
        "!series_matrix_table_end",
    ]
    text = "\n".join(lines)
    assert load(text, target="tissue").y.tolist() == [1, 0] * 6
    assert load(text, target="characteristics").classes == ("old", "young")
    assert load(text, target="characteristics_2").classes == ("never", "smoker")


@pytest.fixture
def records(wide):
    return wide.drop(columns="SampleID").rename_axis("record_id").reset_index()


def test_redcaps_form_status_is_no_feature(records, wide, load):
    table = records.assign(baseline_complete=[2, 2, 0] * 10, labs_complete=2)
    assert_is_the_table(load(table), wide)


def test_a_repeating_form_does_not_multiply_patients(records, wide, load):
    doses = pd.DataFrame({"record_id": np.repeat(range(0, 30, 2), 5), "dose": range(75)})
    doses = doses.assign(redcap_repeat_instrument="drugs", redcap_repeat_instance=[*range(5)] * 15)
    table = pd.concat([records, doses]).sort_values("record_id", kind="stable")
    assert_is_the_table(load(table), wide)
    assert len(load(table, feature="dose").y) == 75 + 15


def test_a_clinical_column_of_too_many_words_is_refused(assay, load):
    table = assay[1].assign(town=[f"town {chr(65 + n % 24)}{n % 120 // 24}" for n in range(150)])
    with pytest.raises(InputError, match="120 different words"):
        load(table, clinical="town")
