"""Where a job's studies are stored: one in its folder, several in a sub-folder each."""

import csv
import hashlib
import json
import re
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from raysel import __version__
from raysel.errors import InputError
from raysel.spreadsheet import as_text
from raysel.storage.folder import TRACKING_KEY, check_folder, check_unused, locked, replace_text
from raysel.study.planning.execution import RUNS_FOLDER

INDEX = "studies.json"
Identities = Mapping[str, dict[str, Any]]  # of the studies, by name


def default_folder(name: str, studies: Identities) -> Path:
    """The same for the same data and settings, so that running a command again resumes it."""
    identities = json.dumps([*studies.items(), __version__])
    return Path(RUNS_FOLDER, f"{_slug(name)}-{hashlib.sha256(identities.encode()).hexdigest()[:8]}")


def stored_studies(folder: Path) -> dict[str, str]:
    """Each study's name and sub-folder, if the folder holds several."""
    if not (folder / INDEX).is_file():
        return {}
    return dict(json.loads((folder / INDEX).read_bytes())["studies"])


def failed_studies(folder: Path) -> dict[str, str]:
    """Each one's name and reason."""
    return dict(json.loads((folder / INDEX).read_bytes()).get("failed", {}))


def record_failures(folder: Path, failed: Mapping[str, str]) -> None:
    index = json.loads((folder / INDEX).read_bytes())
    replace_text(folder / INDEX, json.dumps(index | {"failed": failed}, indent=1))


@contextmanager
def study_folders(
    folder: Path, studies: Identities, failed: Mapping[str, str]
) -> Iterator[dict[str, Path]]:
    """Hold the folder of several studies, once none of them would overwrite anything.

    A study that failed in an earlier run may join now, and the others keep their sub-folders.
    """
    names = stored_studies(folder)
    is_new = not names
    if is_new:
        check_unused(folder, f"{INDEX}.new")
    elif others := (names.keys() - {*studies, *failed}) | (
        studies.keys() - {*names, *failed_studies(folder)}
    ):
        raise InputError(
            f"{folder} holds other studies (see {min(others)!r}). Choose another --out."
        )
    for name in studies:
        names.setdefault(name, f"{len(names) + 1:02}-{_slug(name)}")
    folders = {name: folder / names[name] for name in studies}
    for name, identity in studies.items():
        check_folder(folders[name], identity)
    with locked(folder):
        if is_new:
            (folder / TRACKING_KEY).unlink(missing_ok=True)
        index = {"format": 1, "studies": names, "failed": failed}
        replace_text(folder / INDEX, json.dumps(index, indent=1))
        yield folders


def tracking_key(folder: Path) -> str:
    """What ties a folder to its MLflow run, however often it is resumed or logged."""
    if not (folder / TRACKING_KEY).exists():
        replace_text(folder / TRACKING_KEY, secrets.token_hex(16))
    return bytes.fromhex((folder / TRACKING_KEY).read_text()).hex()


def _slug(name: str) -> str:
    return re.sub(r"\W+", "-", name).strip("-")[:60] or "study"


def join_summaries(folders: Mapping[str, Path], path: Path) -> None:
    """A row for each study and method, written a study at a time."""

    def rows_of(folder: Path) -> list[dict[str, str]]:
        with (folder / path.name).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    columns = dict.fromkeys(name for folder in folders.values() for name in rows_of(folder)[0])
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ["study", *columns])
        writer.writeheader()
        for name, folder in folders.items():
            writer.writerows({"study": as_text(name)} | row for row in rows_of(folder))
