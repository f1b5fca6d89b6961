"""The mean of an image in each region of a label atlas."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import nibabel
import numpy as np
from nibabel.affines import from_matvec
from nibabel.filebasedimages import ImageFileError
from nibabel.spatialimages import HeaderDataError
from nilearn.image import resample_img
from nilearn.image.resampling import BoundingBoxError
from numpy.typing import NDArray

from raysel.arrays import Floats
from raysel.data.imaging.regions import choose_regions, name_regions
from raysel.errors import InputError

MIN_COVERAGE = 0.5  # of a region for it to have a mean, and of the atlas for an image to be used


class Atlas(NamedTuple):
    regions: list[str]
    volume: NDArray[np.int32]  # each voxel's region, counted from 1; 0 is none
    affine: Floats


def read_atlas(path: Path, names: Path | None = None, wanted: Sequence[str] = ()) -> Atlas:
    if count_volumes(path) > 1:
        raise InputError(f"The atlas {path} has several volumes. It must be one volume of labels.")
    with _opened(path) as image:
        values = np.nan_to_num(image.get_fdata()).reshape(image.shape[:3])
    labels = np.rint(values).astype(np.int64)
    # Labels that were stored with a scale factor come back slightly off.
    if np.abs(values - labels).max() > 0.01 or labels.min() < 0 or not labels.any():
        raise InputError(f"{path} is no label atlas: its voxels must be 0 or a region's number.")
    regions = choose_regions(name_regions(np.unique(labels[labels > 0]).tolist(), names), wanted)
    kept = list(regions)
    volume = np.where(np.isin(labels, kept), np.searchsorted(kept, labels) + 1, 0)
    return Atlas(list(regions.values()), volume.astype(np.int32), image.affine)


def count_volumes(path: Path) -> int:
    with _opened(path) as image:
        return int(np.prod(image.shape[3:]))


def regional_means(atlas: Atlas, path: Path) -> Floats:
    """Volume x region. The atlas moves to the image's grid, so no intensity is interpolated."""

    def totals(regions: NDArray[np.int32], weights: Floats | None = None) -> Floats:
        return np.bincount(regions.ravel(), weights, len(atlas.regions) + 1)[1:].astype(float)

    with _opened(path) as image:
        grid = image.shape[:3]
        labels = _resampled(atlas.volume, atlas.affine, grid, image.affine)
        view = _resampled(np.ones(grid, np.int32), image.affine, atlas.volume.shape, atlas.affine)
        sizes, in_view = totals(atlas.volume), totals(atlas.volume * view)
        if (overlap := in_view.sum() / sizes.sum()) < MIN_COVERAGE:
            raise InputError(
                f"{path} overlaps {overlap:.0%} of the atlas. Register it to the atlas's space "
                "first, or keep the regions that it covers with --regions."
            )
        inside = np.nonzero(labels)
        regions = labels[inside]
        weight = in_view / sizes / np.maximum(totals(regions), 1)  # one voxel's share of a region
        means = []
        for index in np.ndindex(image.shape[3:]):  # one volume at a time, as a run can be huge
            voxels = np.asarray(image.dataobj[(..., *index)])[inside].astype(float)
            finite = np.isfinite(voxels)
            count = totals(regions[finite])
            covered = count * weight > MIN_COVERAGE - 1e-9
            means.append(totals(regions[finite], voxels[finite]) / np.where(covered, count, np.nan))
    if not np.nan_to_num(means).any():
        raise InputError(f"{path} is empty wherever the atlas has a region. Is it registered?")
    return np.array(means)


def _resampled(
    volume: NDArray[np.int32], affine: Floats, shape: tuple[int, ...], target: Floats
) -> NDArray[np.int32]:
    # A rim of zeros lets the outer half of each border voxel count.
    shift = from_matvec(np.eye(3), [-1, -1, -1])
    source = nibabel.Nifti1Image(np.pad(volume, 1), affine @ shift)
    try:
        return np.asarray(resample_img(source, target, shape, interpolation="nearest").dataobj)
    except BoundingBoxError:
        return np.zeros(shape, np.int32)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    unreadable = OSError, EOFError, ValueError, zlib.error, ImageFileError, HeaderDataError
    try:
        image = nibabel.load(path, keep_file_open=True)
        if not isinstance(image, nibabel.Nifti1Pair) or image.ndim < 3:
            raise InputError(f"{path} is no NIfTI volume.")
        if not (image.header["sform_code"] or image.header["qform_code"]):
            raise InputError(f"{path} does not say how it lies in space: it has no sform or qform.")
        yield image
    except InputError:
        raise
    except unreadable as error:
        raise InputError(f"Cannot read the image {path}: {error}") from None
