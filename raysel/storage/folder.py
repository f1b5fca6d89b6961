"""The run folder. A run is finished when result.json is there, and that is written last."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from raysel import __version__
from raysel.errors import InputError
from raysel.study.planning.settings import identity_of

RESULT, CLAIM, JOURNAL, LOCK, STAGING = (
    "result.json",
    ".study.json",
    ".journal",
    ".lock",
    ".staging",
)
TRACKING_KEY = ".tracking-key"
HARMLESS = {LOCK, TRACKING_KEY, f"{CLAIM}.new", ".DS_Store"}
PAGE = "report.html"
RESULT_FILES = (
    *("result.json", "summary.csv", "features.csv", "trials.parquet", "regions.csv", "genes.csv"),
    *("model.json", "report.html", "decision_graph.png", "figures", "tables", "studies.csv"),
)


def result_files_in(folder: Path) -> list[str]:
    """Those that MLflow gets."""
    return [name for name in RESULT_FILES if (folder / name).exists()]


def check_folder(folder: Path, identity: dict[str, Any]) -> None:
    """Refuse a folder that holds anything but this study, finished or not."""
    if (folder / RESULT).exists():
        try:
            stored = json.loads((folder / RESULT).read_bytes())
            held = identity_of(stored["data_hash"], stored["configuration"])
        except ValueError, KeyError, TypeError:
            raise InputError(f"{folder} holds other results. Choose another --out.") from None
    elif (folder / CLAIM).exists():
        held, identity = json.loads((folder / CLAIM).read_bytes()), _claim_of(identity)
    else:
        check_unused(folder)
        return
    differences = [
        "other data" if key == "data" else f"{key} {held.get(key)}, not {value}"
        for key, value in identity.items()
        if held.get(key) != value
    ]
    if differences:
        raise InputError(
            f"{folder} holds a run with {'; '.join(differences)}. Choose another --out."
        )


def check_unused(folder: Path, *also_harmless: str) -> None:
    harmless = HARMLESS.union(also_harmless)
    if folder.is_file() or (folder.exists() and {p.name for p in folder.iterdir()} - harmless):
        raise InputError(f"{folder} already holds other files. Choose another --out.")


@contextmanager
def claimed(folder: Path, identity: dict[str, Any]) -> Iterator[None]:
    """Hold the folder for this study."""
    check_folder(folder, identity)
    with locked(folder):
        check_folder(folder, identity)
        if not (folder / RESULT).exists():
            if not (folder / CLAIM).exists():  # emptied by hand, and its MLflow run is another's
                (folder / TRACKING_KEY).unlink(missing_ok=True)
            replace_text(folder / CLAIM, json.dumps(_claim_of(identity)))
        yield


def locked(folder: Path) -> AbstractContextManager[Any]:
    """The lock goes with the process, however that ends."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return FileLock(folder / LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"Another run is writing {folder}. Wait, or choose another --out."
        ) from None
    except (PermissionError, NotADirectoryError) as error:
        raise InputError(f"Cannot write {folder}: {error.strerror}.") from None


def emptied_staging(folder: Path) -> Path:
    staging = folder / STAGING
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir()
    return staging


def move_in(folder: Path) -> None:
    """What was staged becomes the run's. With result.json, which goes last, the run is finished."""
    staging = folder / STAGING
    for path in sorted(staging.iterdir(), key=lambda path: path.name == RESULT):
        shutil.rmtree(folder / path.name, ignore_errors=True)  # left by an interrupted move
        path.replace(folder / path.name)
    staging.rmdir()
    (folder / JOURNAL).unlink(missing_ok=True)
    (folder / CLAIM).unlink(missing_ok=True)


def files_in(folder: Path) -> dict[str, bytes]:
    """To send to another machine."""
    paths = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def write_files(files: Mapping[str, bytes], folder: Path) -> None:
    staging = emptied_staging(folder)
    for name, content in files.items():
        (staging / name).parent.mkdir(exist_ok=True)
        (staging / name).write_bytes(content)
    move_in(folder)


def replace_text(path: Path, text: str) -> None:
    new = path.with_name(f"{path.name}.new")
    new.write_text(text, encoding="utf-8")
    new.replace(path)


def _claim_of(identity: dict[str, Any]) -> dict[str, Any]:
    """Units of different versions must not be mixed, though finished runs open in any later one."""
    return identity | {"raysel": __version__}
