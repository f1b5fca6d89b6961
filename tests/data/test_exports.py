"""The layouts of the field's own tools."""

import pandas as pd
from numpy.testing import assert_array_equal


def test_pyradiomics_batch(cohort, load):
    batch = pd.DataFrame(
        {
            "Image": [f"C:\\scans\\{number // 2}.nrrd" for number in range(24)],
            "Mask": [f"C:\\masks\\{number}.nrrd" for number in range(24)],
            "diagnostics_Configuration_Settings": "{'binWidth': 25, 'distances': [1,2]}",
            "diagnostics_Mask-original_VoxelNum": cohort.voxels,
            "original_glcm_Id": 1.0,
            "original_shape_MajorAxisLength": [f"({size}+0j)" for size in cohort["Größe"]],
            "diagnosis": cohort.diagnosis,
        }
    )
    dataset = load(batch)
    assert dataset.features == ("original_glcm_Id", "original_shape_MajorAxisLength")
    assert_array_equal(dataset.X[:, 1], cohort["Größe"])
    assert dataset.groups.max() == 11  # two lesions in each image


def test_slicer(cohort, load, save):
    rows = [
        ["diagnostics", "Versions", "PyRadiomics", *["v3.0.1"] * 24],
        ["diagnostics", "Mask-original", "VoxelNum", *cohort.voxels],
        ["original", "firstorder", "Skewness", *cohort["skew"]],
    ]
    header = ["Image type", "Feature Class", "Feature Name", *cohort.PatientID]
    export = pd.DataFrame(rows, columns=header).to_csv(index=False, sep="\t")
    dataset = load(export, labels=save(cohort[::-1], "labels.csv"))
    assert dataset.features == ("original_firstorder_Skewness",)
    assert_array_equal(dataset.X[:, 0], cohort["skew"])
    assert_array_equal(dataset.y, cohort.diagnosis == "AD")


def test_lifex(cohort, load, save):
    export = pd.DataFrame(
        {
            "INFORMATIONS": "LIFEx7.4.0",
            "INFO_PatientName": "ANONYMOUS",
            "INFO_PatientID": cohort.PatientID,
            "PARAMS_BinSize": cohort["skew"],
            "TimePosition": 0.0,
            "FEATURE RESULTS": "",
            "MORPHOLOGICAL_Volume(IBSI:RNU0)[mm3]": cohort["Größe"],
            "MORPHOLOGICAL_Shift(IBSI:No)[cm]": "private",
            "RIM-IntensityMin(IBSI:No)": [f"{n}.0|-841.0" for n in cohort.voxels],
            "": "",
        }
    )
    dataset = load(export, labels=save(cohort, "labels.csv"))
    assert dataset.features == ("MORPHOLOGICAL_Volume(IBSI:RNU0)[mm3]",)


def test_freesurfer_with_a_phenotype_file(cohort, load, save):
    subjects = "Pitt_" + cohort.PatientID
    tables = [
        save(
            pd.DataFrame(
                {f"{side}.aparc.thickness": subjects, f"{side}_insula": cohort["skew"], "eTIV": 1.5}
            ).to_csv(index=False, sep="\t"),
            f"{side}.aparc_table.tsv",
        )
        for side in ("lh", "rh")
    ]
    phenotypes = pd.DataFrame(
        {"SUB_ID": range(50, 74), "FILE_ID": subjects, "DX": cohort.diagnosis, "AGE": cohort.voxels}
    )
    phenotypes.loc[:1, "FILE_ID"] = "no_filename"
    dataset = load(*tables, labels=save(phenotypes.to_csv(), "phenotypes.csv"), target="dx")
    assert dataset.features == ("lh_insula", "lh:eTIV", "rh_insula", "rh:eTIV")
    assert_array_equal(dataset.X[:, 0], cohort["skew"][2:])


def test_plink_raw(cohort, load, save):
    fields = {"FID": 0, "IID": cohort.PatientID, "PAT": 0, "MAT": 0, "SEX": 1, "PHENOTYPE": -9}
    raw = pd.DataFrame(fields | {"rs1_A": cohort.voxels % 3}).to_csv(index=False, sep=" ")
    assert load(raw, labels=save(cohort, "labels.csv")).features == ("rs1_A",)
