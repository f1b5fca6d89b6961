"""A cohort's series as one array, with the regions lined up."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from raysel.arrays import Floats
from raysel.data.imaging import regions as naming
from raysel.data.imaging.series import ROWS_HINT, Series, read_series
from raysel.errors import InputError

EXTRACTED = "{id}.signals.csv"
PATTERNS = (
    "ROISignals_{id}.txt",
    "{id}_rois_*.1D",
    "{id}.1D",
    "{sub}_*timeseries.tsv",
    "{id}_timeseries.tsv",
    EXTRACTED,
)


class Signals(NamedTuple):
    subjects: list[str]
    regions: list[str]
    values: Floats  # subject x region x time
    too_short: list[str]  # the subjects that were left out


def read_signals(
    files: Mapping[str, Path],
    length: int,
    regions_in_rows: bool = False,
    names: Path | None = None,
    wanted: Sequence[str] = (),
) -> Signals:
    """The first `length` points of every subject who has as many."""
    kept: dict[str, Series] = {}
    longest = 0
    for subject, path in files.items():
        series = read_series(path, regions_in_rows)
        longest = max(longest, len(series.values))
        if len(series.values) >= length:
            kept[subject] = series._replace(values=series.values[:length].copy())
    if not kept:
        raise InputError(
            f"No series has {length} time points; the longest has {longest}. Lower --length."
            + ("" if regions_in_rows else f" {ROWS_HINT}")
        )
    # Some pipelines leave out the column of a parcel that a scan does not cover.
    widest = max(kept, key=lambda subject: kept[subject].values.shape[1])
    every = _regions(kept[widest], files[widest], names)
    chosen = naming.choose_regions(every, wanted)
    values = np.full((len(kept), len(every), length), np.nan)
    for row, (subject, series) in zip(values, kept.items(), strict=True):
        row[_places(series, kept[widest], files[subject], files[widest])] = series.values.T
    return Signals(
        list(kept),
        list(chosen.values()),
        values[:, [label in chosen for label in every]],
        [subject for subject in files if subject not in kept],
    )


def _regions(series: Series, path: Path, names: Path | None) -> dict[int, str]:
    if series.header is None:
        return naming.name_columns(series.values.shape[1], names)
    headed = naming.distinct(dict(enumerate(series.header, start=1)), path)
    labels = [name.removeprefix(naming.UNNAMED).removeprefix("Mean_") for name in series.header]
    if all(label.isdecimal() for label in labels):
        return naming.name_regions([int(label) for label in labels], names)
    if names:
        raise InputError(f"{path} names its regions already: leave out --names.")
    return headed


def _places(series: Series, model: Series, path: Path, model_path: Path) -> list[int]:
    """Where the columns of `series` lie among those of `model`."""
    count, expected = series.values.shape[1], model.values.shape[1]
    if series.header is None and model.header is None:
        if count == expected:
            return list(range(count))
        raise InputError(f"{path} has {count} regions and {model_path} {expected}. {ROWS_HINT}")
    place = {name: index for index, name in enumerate(model.header or ())}
    if len(place.keys() & (series.header or ())) != count:
        raise InputError(f"{path} and {model_path} do not name the same regions.")
    return [place[name] for name in series.header or ()]
