"""Pearson's r between every region's series and every gene's codes."""

import numpy as np
from numpy.typing import NDArray

from raysel.arrays import Flags, Floats
from raysel.data.imaging.sequences import NO_CALL

MIN_CALL_RATE = 0.9
ROUNDING = 1e-12  # a share of a series' variance that is no more than rounding error


def usable_series(series: Floats) -> Flags:
    """Along the last axis: complete and not constant."""
    return np.asarray(np.ptp(series, axis=-1) > 0)


def well_called(codes: NDArray[np.int8]) -> Flags:
    return np.asarray((codes != NO_CALL).mean(axis=-1) >= MIN_CALL_RATE)


def varied(codes: NDArray[np.int8]) -> Flags:
    return np.asarray(((codes != NO_CALL) & (codes < codes.max(axis=-1, keepdims=True))).any(-1))


def correlate(series: Floats, codes: NDArray[np.int8]) -> Floats:
    """One subject's region x gene matrix, over the called positions; NaN where undefined."""
    called = codes != NO_CALL
    count = np.maximum(called.sum(axis=1), 1)
    regions = _unit(series - series.mean(axis=1, keepdims=True), usable_series(series))
    centred = (codes - (codes.sum(axis=1) / count)[:, None]) * called
    r = regions @ _unit(centred, well_called(codes) & varied(codes)).T

    # Where calls are missing, only part of a series' variance takes part.
    gaps = ~called.all(axis=1)
    mask = called[gaps].T.astype(float)
    share = regions**2 @ mask - (regions @ mask) ** 2 / count[gaps]
    r[:, gaps] /= np.sqrt(np.where(share > ROUNDING, share, np.nan))
    return np.clip(r, -1, 1, out=r)


def _unit(rows: Floats, usable: Flags) -> Floats:
    return rows / np.where(usable, np.linalg.norm(rows, axis=1), np.nan)[:, None]
