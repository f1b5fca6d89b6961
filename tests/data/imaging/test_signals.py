import numpy as np
import pandas as pd
import pytest

from raysel.data.imaging.signals import PATTERNS, read_signals
from raysel.data.imaging.subjects import find_subjects
from raysel.errors import InputError

VALUES = np.random.default_rng(0).normal(size=(6, 3)).round(4)
FRAME = pd.DataFrame(VALUES, columns=["Left insula", "B", "C"])
NUMBERED = ["ROI_1", "ROI_2", "ROI_3"]
CODES = ["ROI_2001", "ROI_2002", "ROI_9170"]
BARE = FRAME.to_csv(sep="\t", header=False, index=False)
AFNI = "#2001\t#2002\t#9170\n" + BARE


def read(folder, *texts, names=None, **options):
    files = {str(number): folder / f"{number}.txt" for number in range(len(texts))}
    for path, text in zip(files.values(), texts, strict=True):
        path.write_text(text)
    if names:
        options["names"] = folder / ("names.xml" if names.startswith("<") else "names.txt")
        options["names"].write_text(names)
    return read_signals(files, 5, **options)


@pytest.mark.parametrize(
    ("text", "regions"),
    [
        ("".join("".join(f"{x:16.7e}\t" for x in row) + "\r\n" for row in VALUES), NUMBERED),
        ("# a comment\n" + BARE.replace("\t", "   "), NUMBERED),
        (AFNI, CODES),
        ("# 2001 2002 9170\n" + BARE.replace("\t", " "), CODES),
        ("2001\t2002\t9170\n" + BARE, CODES),
        (FRAME.to_csv(sep="\t", index=False), list(FRAME)),
        (FRAME.to_csv(), list(FRAME)),
        (FRAME.assign(time=np.arange(6) * 0.72).to_csv(sep=";", index=False), list(FRAME)),
    ],
)
def test_layouts(tmp_path, text, regions):
    signals = read(tmp_path, text)
    assert signals.regions == regions
    np.testing.assert_array_equal(signals.values[0], VALUES[:5].T)


@pytest.mark.parametrize(("header", "index"), [(False, False), (False, True), (True, True)])
def test_regions_in_rows(tmp_path, header, index):
    text = FRAME.T.to_csv(header=header, index=index)
    signals = read(tmp_path, text, regions_in_rows=True)
    assert signals.regions == (list(FRAME) if index else NUMBERED)
    np.testing.assert_array_equal(signals.values[0], VALUES[:5].T)
    with pytest.raises(InputError, match="--regions-in-rows"):
        read(tmp_path, text)


def test_named_columns_are_lined_up_and_uncovered_parcels_are_missing(tmp_path):
    frames = [FRAME.assign(B=np.nan), FRAME[["C", "Left insula"]]]
    signals = read(tmp_path, *(f.to_csv(sep="\t", na_rep="n/a", index=False) for f in frames))
    np.testing.assert_array_equal(signals.values, [frames[0].to_numpy()[:5].T] * 2)


@pytest.mark.parametrize("text", [BARE, AFNI])
@pytest.mark.parametrize(
    "names",
    [
        "1 Pre_L 2001\n2 Pre_R 2002\n3 Vermis 9170\n",
        "FAG\tPre_L\t2001\nFAD\tPre_R\t2002\nVER\tVermis\t9170\n",
        "2001 0.1 0.9 0 Pre_L\n2002 1 0.5 0.2 Pre_R\n9170 0 0 1 Vermis\n",
        "<atlas><header><type>Probabilistic</type></header><data>{}</data></atlas>".format(
            "".join(
                f'<label index="{label - 1}" x="4" y="9" z="3">{name}</label>'
                for label, name in {2001: "Pre_L", 2002: "Pre_R", 9170: "Vermis"}.items()
            )
        ),
        "index,name\n0,Background\n9170,Vermis\n2001,Pre_L\n2002,Pre_R\n",
        "<atlas>{}</atlas>".format(
            "".join(
                f"<label><index>{label}</index><name>{name}</name></label>"
                for label, name in {2001: "Pre_L", 2002: "Pre_R", 9170: "Vermis"}.items()
            )
        ),
    ],
)
def test_names_and_choice(tmp_path, text, names):
    signals = read(tmp_path, text, names=names, wanted=["Vermis", "*_R"])
    assert signals.regions == ["Pre_R", "Vermis"]
    np.testing.assert_array_equal(signals.values[0], VALUES[:5, 1:].T)


@pytest.mark.parametrize(
    ("texts", "names", "message"),
    [
        ([BARE + "1\t2\n"], None, "line 7 has 2 cells"),
        ([BARE + "1\tx\t2\n"], None, "'x' .time point 7, region 2"),
        (["#DIV/0!\t1\t2\n" + BARE], None, "'#DIV/0!' .time point 1"),
        (["A title\t\t\n" + BARE], None, "a name for every region"),
        ([BARE.replace(".", ",")], None, "decimal point"),
        ([BARE, FRAME[["B", "C"]].to_csv(header=False, index=False)], None, "has 2 regions"),
        ([AFNI, AFNI.replace("2001", "7")], None, "the same regions"),
        ([AFNI, BARE], None, "the same regions"),
        (["A\tA\tB\n" + BARE], None, "the same name: A"),
        ([BARE], "1 A\n2 B\n", "names 2 regions, but the series have 3"),
        ([AFNI], "2001 A\n2002 B\n", "no name for the labels 9170"),
        ([BARE], "1 Frontal pole\n2 Insula\n3 Pons\n", "names hold spaces"),
        ([BARE], "A\nB\nC\n", "a label and a name"),
    ],
)
def test_wrong_series_and_names(tmp_path, texts, names, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, *texts, names=names)


def test_ids_come_from_file_names(tmp_path):
    series = {
        "002_S_0295": "ROISignals_002_S_0295.txt",
        "Caltech_0051456": "Caltech_0051456_rois_aal.1D",
        "sub-01": "sub-01/func/sub-01_run-1_seg-AAL_stat-mean_timeseries.tsv",
        "sub-02_ses-1": "sub-02_ses-1.signals.csv",
    }
    others = ["ROICorrelation_1.txt", "ROI_OrderKey_1.tsv", "._x.1D", "sub-01_motion.tsv"]
    (tmp_path / "sub-01/func").mkdir(parents=True)
    for name in [*series.values(), *others]:
        (tmp_path / name).touch()
    assert find_subjects([tmp_path], PATTERNS) == {key: tmp_path / series[key] for key in series}

    (tmp_path / series["sub-01"].replace("run-1", "run-2")).touch()
    with pytest.raises(InputError, match="sub-01 has two files"):
        find_subjects([tmp_path], PATTERNS)
    for pattern in ["{id}_run-1_*", "{id}/func/*run-1*"]:
        assert find_subjects([tmp_path], [pattern]) == {"sub-01": tmp_path / series["sub-01"]}
    assert list(find_subjects([tmp_path], ["sub-{id}_run-1_*"])) == ["01"]


SERIES = np.random.default_rng(0).normal(size=(12, 3)).round(4)


def regions_of(folder, header, names):
    np.savetxt(folder / "a.txt", SERIES, delimiter=",", header=header, comments="")
    (folder / "names.csv").write_text(names)
    signals = read_signals({"a": folder / "a.txt"}, 12, names=folder / "names.csv")
    return dict(zip(signals.regions, signals.values[0, :, 0], strict=True))


@pytest.mark.parametrize("header", ["", "0,1,2", "1.0,2.0,3.0"])
@pytest.mark.parametrize(
    "names",
    [
        "0 Background\n1 A\n2 B\n3 C",
        '"","name","label"\n"1","C",3\n"2","A",1\n"3","B",2',
        "index,label,atlas_name\n1,A,4S\n2,B,4S\n3,C,4S",
        ",label,name\n0,1,A\n1,2,B\n2,3,C",
        "index\tcolor\tname\n1\t#f00\tA\n2\t#0f0\tB\n3\t#00f\tC",
    ],
)
def test_regions_keep_their_names_however_the_files_were_saved(tmp_path, header, names):
    assert regions_of(tmp_path, header, names) == dict(zip("ABC", SERIES[0], strict=True))


def test_labels_in_any_order_are_a_header(tmp_path):
    found = regions_of(tmp_path, "10,49,11", "10 A\n11 C\n49 B")
    assert found == dict(zip("ABC", SERIES[0], strict=True))


def test_two_columns_that_could_be_the_labels_are_refused(tmp_path):
    with pytest.raises(InputError, match="could be the labels"):
        regions_of(tmp_path, "1,2,3", "1 C 3\n2 A 1\n3 B 2")
