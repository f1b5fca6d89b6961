"""A job and its data as one archive, with nothing else from the user's folder."""

import hashlib
import io
import json
import os
import re
import shutil
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w

from raysel.data.reading import FILE_SETTINGS, listed, sources
from raysel.errors import InputError
from raysel.remote.head import TRACKING_FILE
from raysel.study.planning.execution import Execution
from raysel.study.planning.jobs import Job, is_local_path
from raysel.study.planning.settings import Settings
from raysel.tracking.location import is_server

UPLOAD_LIMIT = 99 * 2**20  # Ray refuses 100 MiB, and the archive has a little of its own
BEST_COMPRESSION = 20  # what is larger than this many limits is not worth trying


@dataclass(frozen=True)
class Bundle:
    archive: bytes
    job_file: str  # its name in the archive
    code: bytes  # an archive of the user's own modules, for every node; empty if there are none
    key: str  # the same for the same studies of the same data: names the folder on the cluster
    left_out: dict[str, int | None]  # paths that the cluster must have, with their size here
    tracking: dict[str, str | None]  # the URI that the job names, and one to fall back on


def bundle(job: Job, job_file: str, modules: Mapping[str, Path] | None = None) -> Bundle:
    paths = dict.fromkeys(s for study in job.studies for s in sources(study) if is_local_path(s))
    sizes = {path: os.path.getsize(path) if os.path.isfile(path) else None for path in paths}
    if folder := next(filter(os.path.isdir, paths), None):
        raise InputError(f"{folder} is a folder, not a table.")
    # A table's name, and its folder's, can become part of its features' names or its rows' class.
    places = {
        path: Path("data", str(number), *Path(os.path.abspath(path)).parts[1:][-2:]).as_posix()
        for number, path in enumerate(paths)
    }
    chosen = _that_fit({path: size for path, size in sizes.items() if size is not None})
    inside = {path: place for path, place in places.items() if path in chosen}

    studies = [_values(study, inside) for study in job.studies]
    alone = len(studies) == 1 and job.studies[0].name == job.execution.name
    design = studies[0] if alone else {"name": job.name, "studies": studies}
    execution = job.execution.model_dump(
        include={"workers", "tracking", "experiment", "track_training_rows"}, exclude_none=True
    )
    here = os.environ.get("MLFLOW_TRACKING_URI", "")
    tracking = {"named": job.execution.tracking_uri, "fallback": here if is_server(here) else None}
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for path, place in inside.items():
            _add(archive, path, place)
        digest = hashlib.sha256(file.getvalue())
        archive.writestr(zipfile.ZipInfo(job_file), tomli_w.dumps(design | execution))
        archive.writestr(zipfile.ZipInfo(TRACKING_FILE), json.dumps(tracking))

    left_out = {path: size for path, size in sizes.items() if path not in inside}
    changed = [os.path.getmtime(path) for path, size in left_out.items() if size]
    digest.update(repr((design, left_out, changed)).encode())
    code = io.BytesIO()
    if modules:
        with zipfile.ZipFile(code, "w") as archive:
            for place, module in sorted(modules.items()):
                _add(archive, str(module), place)
        digest.update(code.getvalue())
    name = re.sub(r"[^A-Za-z0-9]+", "_", job.name).strip("_")[:40] or "job"
    key = f"{name}-{digest.hexdigest()[:12]}"
    return Bundle(file.getvalue(), job_file, code.getvalue(), key, left_out, tracking)


def _values(study: Settings, inside: dict[str, str]) -> dict[str, Any]:
    given = study.model_fields_set - Execution.model_fields.keys()
    values = study.model_dump(include=given, exclude_none=True, mode="json")
    for key in values.keys() & FILE_SETTINGS:
        moved = [inside.get(source, source) for source in listed(values[key])]
        values[key] = moved if isinstance(values[key], list) else moved[0]
    return values


def _that_fit(sizes: dict[str, int]) -> set[str]:
    """Smallest first, until the upload is full."""
    if sum(sizes.values()) * 1.001 < UPLOAD_LIMIT:
        return set(sizes)
    chosen, room = set(), UPLOAD_LIMIT
    for path in sorted(sizes, key=sizes.__getitem__):
        if sizes[path] > BEST_COMPRESSION * room:
            break
        with zipfile.ZipFile(io.BytesIO(), "w") as trial:
            size = _add(trial, path, "trial").compress_size
        if size <= room:
            chosen.add(path)
            room -= size
    return chosen


def _add(archive: zipfile.ZipFile, path: str, place: str) -> zipfile.ZipInfo:
    # Undated, so that the same data gives the same archive.
    entry = zipfile.ZipInfo(place)
    entry.compress_type = zipfile.ZIP_DEFLATED
    with open(path, "rb") as source, archive.open(entry, "w") as target:
        shutil.copyfileobj(source, target)
    return entry
