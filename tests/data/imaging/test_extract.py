import sys

import nibabel
import numpy as np
import pandas as pd
import pytest
from nibabel.affines import from_matvec

from raysel.cli import main
from raysel.data.imaging.signals import PATTERNS, read_signals
from raysel.data.imaging.subjects import find_subjects

AFFINE = from_matvec(2 * np.eye(3), [-8, -6, -4])
LABELS = np.zeros((8, 6, 4), np.int16)
LABELS[:2], LABELS[2:6, :4], LABELS[6:] = 2001, 2002, 9170
IMAGE = np.random.default_rng(0).normal(100, 10, LABELS.shape)


def means(image):
    return [np.nanmean(image[label == LABELS], axis=0) for label in (2001, 2002, 9170)]


def moved(*voxels):
    return AFFINE @ from_matvec(np.eye(3), voxels)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("atlas.nii", LABELS)
    return tmp_path


def save(name, values, affine=AFFINE):
    nibabel.Nifti1Image(values, affine).to_filename(name)


def extract(*flags):
    return main(
        ["extract", ".", "--atlas=atlas.nii", "--out=t.parquet", "--backend=serial", *flags]
    )


def table(*flags):
    assert extract(*flags) == 0
    return pd.read_parquet("t.parquet").set_index("ID")


def test_named_means_on_worker_processes(folder):
    save("007.nii", IMAGE)
    save("sub-01_space-MNI_pet.nii.gz", 2 * IMAGE[..., None])
    (folder / "names.txt").write_text("1 Pre_L 2001\n2 Pre_R 2002\n3 Vermis 9170\n")
    found = table("--names=names.txt", "--regions=2001-8999", "--backend=local", "--workers=1")
    assert (list(found.index), list(found)) == (["007", "sub-01"], ["Pre_L", "Pre_R"])
    np.testing.assert_allclose(found, [means(IMAGE)[:2], means(2 * IMAGE)[:2]])


def test_any_grid_in_the_same_space_gives_the_same_means():
    save("flipped.nii", IMAGE[::-1], AFFINE @ from_matvec(np.diag([-1, 1, 1]), [7, 0, 0]))
    finer = AFFINE @ from_matvec(np.eye(3) / 2, [-0.25] * 3)
    save("finer.nii", np.kron(IMAGE, np.ones((2, 2, 2))), finer)
    save("padded.nii", np.pad(IMAGE, 3), moved(-3, -3, -3))
    save("swapped.nii", IMAGE.transpose(1, 0, 2), AFFINE[:, [1, 0, 2, 3]])
    np.testing.assert_allclose(table(), [means(IMAGE)] * 4)


def test_missing_voxels_are_skipped_and_uncovered_regions_are_empty(capsys):
    holed = IMAGE.copy()
    holed[0, 0] = np.nan
    expected = [*means(holed)[:2], np.nan]
    save("cropped.nii", holed[:6])
    holed[6:, 1:] = np.nan
    save("masked.nii", holed)
    np.testing.assert_allclose(table(), [expected] * 2)
    assert "left empty for cropped, masked" in capsys.readouterr().out


def test_series_are_read_back_by_fuse(folder, capsys):
    run = np.random.default_rng(1).normal(size=(*LABELS.shape, 5))
    save("sub-01_bold.nii.gz", run)
    assert extract("--out=signals") == 0
    signals = read_signals(find_subjects([folder / "signals"], PATTERNS), 5)
    assert (signals.subjects, signals.regions[0]) == (["sub-01"], "ROI_2001")
    np.testing.assert_allclose(signals.values[0], means(run))
    assert extract("--out=signals") == 2
    assert "new or empty folder" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("values", "affine", "message"),
    [
        (IMAGE, moved(100, 0, 0), "bad.nii overlaps 0%"),
        (IMAGE, moved(-100, 0, 0), "bad.nii overlaps 0%"),
        (IMAGE, moved(0, 100.3, 0), "bad.nii overlaps 0%"),
        (IMAGE, moved(0, 0, 3), "bad.nii overlaps 25%"),
        (0 * IMAGE, AFFINE, "bad.nii is empty"),
        (IMAGE, None, "bad.nii does not say how it lies"),
        (np.stack([IMAGE] * 2, -1), AFFINE, "bad.nii is 4D"),
    ],
)
def test_a_wrong_image_is_named(folder, capsys, values, affine, message):
    save("good.nii", IMAGE)
    save("bad.nii", values, affine)
    assert extract() == 2
    assert message in capsys.readouterr().err
    assert not (folder / "t.parquet").exists()


@pytest.mark.parametrize("name", ["cut.nii", "cut.nii.gz"])
@pytest.mark.parametrize("size", [20, 900])
def test_a_truncated_image_is_named(folder, capsys, name, size):
    save(name, IMAGE)
    (folder / name).write_bytes((folder / name).read_bytes()[:size])
    assert extract() == 2
    assert name in capsys.readouterr().err


def test_an_atlas_must_hold_labels(capsys):
    save("atlas.nii", IMAGE)
    assert extract() == 2
    assert "no label atlas" in capsys.readouterr().err


def test_without_nilearn_the_extra_is_named(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "nilearn", None)
    assert extract() == 2
    assert '".[imaging]"' in capsys.readouterr().err
