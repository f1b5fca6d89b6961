"""What a submitter has the cluster's head do. A short answer goes back in the job's log."""

import http.client
import json
import os
import shutil
import urllib.error
import urllib.request
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from raysel.backends import ray_internals
from raysel.errors import InputError
from raysel.tracking.location import is_server, without_password

ANSWER = "raysel answers: "
# In the upload. A URI can hold a password, and other users of the head can read a command line.
TRACKING_FILE = ".tracking.json"
TRACKING_SECONDS = 4


def answer(action: str, arguments: dict[str, Any]) -> str:
    actions: dict[str, Callable[..., Any]] = {"check": check, "offer": offer}
    try:
        reply = {"value": actions[action](**arguments)}
    except (InputError, OSError) as error:
        reply = {"error": str(error)}
    return ANSWER + json.dumps(reply)


def check(
    files: dict[str, int | None], modules: list[str], tracking: dict[str, str | None] | None
) -> None:
    """Raises InputError unless the cluster has all that the job needs."""
    _jobs_folder()
    for path, size in files.items():
        found = os.path.getsize(path) if os.path.isfile(path) else None
        if size is None and found is None:
            raise InputError(f"There is no file {path}, here or on the cluster.")
        if size is not None and found != size:
            raise InputError(
                f"{path} does not fit in Ray's upload of 100 MiB, and the cluster has no such file"
                " of the same size. In the job file, give a path or URI that the cluster can reach."
            )
    for module in modules:
        if not find_spec(module):
            raise InputError(f"The job needs the module {module!r}: install it on every node.")
    if tracking and (uri := tracking_uri(**tracking)) and is_server(uri):
        _reach(without_password(uri))


def tracking_uri(named: str | None, fallback: str | None) -> str | None:
    configured = os.environ.get("MLFLOW_TRACKING_URI")
    if configured and named and named.rstrip("/") == without_password(configured):
        return configured  # the head's own server, whose token the submitter need not know
    return named or configured or fallback


def prepare_run(job_file: str, key: str, fresh: bool) -> list[str]:
    """The command line that runs the uploaded job."""
    path = Path(job_file).absolute()
    uri = tracking_uri(**json.loads(Path(TRACKING_FILE).read_bytes()))
    ray_internals.keep_upload_from_workers()  # they read the table from Ray's memory
    os.chdir(_jobs_folder())  # Ray deletes the upload's folder, and a default MLflow store with it
    if fresh:
        shutil.rmtree(key, ignore_errors=True)
    flags = [f"--tracking-uri={uri}"] if uri else []
    return ["run", str(path), "--backend=ray", f"--out={Path(key).absolute()}", *flags]


def offer(key: str) -> dict[str, Any] | None:
    """Let the dashboard serve a job's files, and give their sizes. None for an unknown job.

    It serves only from Ray's log folder, so that gets a link. No copy is made.
    """
    folder = _jobs_folder().absolute() / key
    if not folder.is_dir():
        return None
    link = Path(ray_internals.job_log_folder(), f"raysel-results-{key}")
    with suppress(FileExistsError):
        link.symlink_to(folder)
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    sizes = {
        name.as_posix(): (folder / name).stat().st_size
        for name in names
        if not any(part.startswith(".") for part in name.parts)
    }
    return {"link": link.name, "sizes": sizes}


def _jobs_folder() -> Path:
    folder = Path(os.environ.get("RAYSEL_JOBS") or "~/raysel-jobs").expanduser()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def _reach(server: str) -> None:
    try:
        urllib.request.urlopen(f"{server.rstrip('/')}/health", timeout=TRACKING_SECONDS).close()
    except urllib.error.HTTPError:
        return  # it answers, and may want the credentials that MLflow will send
    except OSError, ValueError, http.client.HTTPException:
        raise InputError(
            f"The cluster cannot reach the tracking server {server}. Give --tracking-uri as the"
            " head sees it, or --no-tracking."
        ) from None
