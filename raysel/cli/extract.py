"""raysel extract: images and a label atlas -> regional means or time series."""

import argparse
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from raysel.arrays import Floats
from raysel.backends import open_backend
from raysel.cli.flags import add_settings, typed_settings
from raysel.cli.fuse import add_naming_arguments
from raysel.cli.terminal import say
from raysel.data.imaging import output
from raysel.data.imaging.subjects import find_subjects
from raysel.data.reading import comma_separated
from raysel.data.wording import counted, some
from raysel.errors import InputError
from raysel.study.planning.execution import Execution
from raysel.study.planning.settings import validated

if TYPE_CHECKING:
    from raysel.data.imaging.atlas import Atlas

PATTERNS = ("{sub}_*.nii.gz", "{sub}_*.nii", "{id}.nii.gz", "{id}.nii")
BACKEND_SETTINGS = {"backend", "address", "workers"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "images", nargs="+", type=Path, metavar="IMAGE", help="NIfTI files, or folders of them"
    )
    parser.add_argument(
        "--atlas", type=Path, required=True, metavar="FILE", help="labels in the images' space"
    )
    parser.add_argument(
        "--out",
        type=Path,
        required=True,
        dest="destination",
        metavar="PATH",
        help="a .parquet or .csv table for 3D images, or a folder for the series of 4D images",
    )
    add_naming_arguments(parser)
    add_settings(parser, Execution, skip=Execution.model_fields.keys() - BACKEND_SETTINGS)


def run(arguments: argparse.Namespace) -> None:
    if find_spec("nilearn") is None:
        raise InputError('extract needs nilearn. In the raysel folder: pip install ".[imaging]"')
    from raysel.data.imaging.atlas import count_volumes, read_atlas

    execution = validated(Execution, typed_settings(arguments, Execution))
    atlas = read_atlas(arguments.atlas, arguments.names, comma_separated(arguments.regions))
    found = find_subjects(arguments.images, [arguments.pattern] if arguments.pattern else PATTERNS)
    is_run = {path: count_volumes(path) > 1 for path in found.values()}
    files = {key: path for key, path in found.items() if not path.samefile(arguments.atlas)}
    runs = [path for path in files.values() if is_run[path]]
    stills = [path for path in files.values() if not is_run[path]]
    if not files:
        raise InputError("The only image is the atlas itself.")
    if runs and stills:
        raise InputError(f"{runs[0]} is 4D but {stills[0]} is 3D. Choose one kind with --pattern.")
    out = arguments.destination
    if runs:
        output.check_series_folder(out)
    else:
        output.check_table_path(out, [*stills, arguments.atlas, arguments.names])

    means = _extract(atlas, files, execution)
    if runs:
        output.write_series(means, atlas.regions, out)
    else:
        table = output.OutputTable(list(means), atlas.regions, np.vstack(list(means.values())))
        output.write_table(table, out)

    kind = "Time series" if runs else "Means"
    say(
        f"{kind} of {counted(len(atlas.regions), 'region')} for {counted(len(means), 'subject')}",
        style="bold",
    )
    say(f"Ids: {some(means)}")
    if gaps := [subject for subject, values in means.items() if np.isnan(values).any()]:
        say(f"Regions that are less than half covered are left empty for {some(gaps, 20)}")
    say(f"Wrote {out}")


def _extract(atlas: Atlas, files: Mapping[str, Path], execution: Execution) -> dict[str, Floats]:
    means = {}
    with open_backend(execution.backend, execution.workers, execution.address) as backend:
        families = ([path] for path in files.values())
        for outcomes in backend.map(_prepare, backend.share(atlas), families):
            for path, status, value, _ in outcomes:
                if isinstance(value, InputError):
                    raise value
                if status != "ok":
                    raise OSError(f"Could not extract {path}: {value}")
                means[path] = value
    return {subject: means[path] for subject, path in files.items()}


def _prepare(atlas: Atlas) -> Callable[[Path], Floats | InputError]:
    from raysel.data.imaging.atlas import regional_means

    def extract_one(path: Path) -> Floats | InputError:
        try:
            return regional_means(atlas, path)
        except InputError as error:  # returned, so that it is still the user's error on arrival
            return error

    return extract_one
