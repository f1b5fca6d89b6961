"""Where a job's studies are stored: one in its folder, several in a sub-folder each."""

import hashlib
import json
import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from raysel import __version__
from raysel.errors import InputError
from raysel.storage.folder import TRACKING_KEY, check_folder, check_unused, locked, replace_text
from raysel.study.planning.execution import RUNS_FOLDER
from raysel.study.planning.plan import Plan

INDEX = "studies.json"


def default_folder(name: str, plans: Sequence[Plan]) -> Path:
    """The same for the same data and settings, so that running a command again resumes it."""
    identities = json.dumps([[plan.name, plan.identity] for plan in plans] + [__version__])
    return Path(RUNS_FOLDER, f"{_slug(name)}-{hashlib.sha256(identities.encode()).hexdigest()[:8]}")


def stored_studies(folder: Path) -> dict[str, str]:
    """Each study's name and sub-folder, if the folder holds several."""
    if not (folder / INDEX).is_file():
        return {}
    return dict(json.loads((folder / INDEX).read_bytes())["studies"])


@contextmanager
def study_folders(folder: Path, plans: Sequence[Plan]) -> Iterator[list[Path]]:
    """Hold the folder of several studies, once none of them would overwrite anything."""
    names = {plan.name: f"{number:02}-{_slug(plan.name)}" for number, plan in enumerate(plans, 1)}
    held = stored_studies(folder)
    if held and held != names:
        other = min(dict(held.items() ^ names.items()))
        raise InputError(f"{folder} holds other studies (see {other!r}). Choose another --out.")
    if not held:
        check_unused(folder, f"{INDEX}.new")
    folders = [folder / name for name in names.values()]
    for plan, study_folder in zip(plans, folders, strict=True):
        check_folder(study_folder, plan.identity)
    with locked(folder):
        if not held:
            (folder / TRACKING_KEY).unlink(missing_ok=True)
        replace_text(folder / INDEX, json.dumps({"format": 1, "studies": names}, indent=1))
        yield folders


def tracking_key(folder: Path) -> str:
    """What ties a folder to its MLflow run, however often it is resumed or logged."""
    if not (folder / TRACKING_KEY).exists():
        replace_text(folder / TRACKING_KEY, secrets.token_hex(16))
    return bytes.fromhex((folder / TRACKING_KEY).read_text()).hex()


def _slug(name: str) -> str:
    return re.sub(r"\W+", "-", name).strip("-")[:60] or "study"
