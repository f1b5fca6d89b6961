"""What a submitter has the cluster's head do. Answers go back in the job's log."""

import base64
import http.client
import io
import json
import os
import shutil
import urllib.error
import urllib.request
import zipfile
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from raysel.cli import main as command_line
from raysel.errors import InputError

ANSWER = "raysel answers: "
TRACKING_SECONDS = 4


def main(request: str) -> int:
    arguments = json.loads(request)
    action = arguments.pop("action")
    if action == "run":
        return run(**arguments)
    errands: dict[str, Callable[..., Any]] = {"check": check, "fetch": fetch}
    try:
        answer = {"value": errands[action](**arguments)}
    except (InputError, OSError) as error:
        answer = {"error": str(error)}
    print(ANSWER + json.dumps(answer))
    return 0


def check(
    files: dict[str, int | None],
    modules: list[str],
    tracking: bool,
    named_uri: str | None,
    fallback_uri: str | None,
) -> str | None:
    """Where the job will be tracked, if the cluster has all that the job needs."""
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
    uri = named_uri or os.environ.get("MLFLOW_TRACKING_URI") or fallback_uri
    if tracking and uri and uri.startswith(("http://", "https://")):
        _reach(uri)
    return uri if tracking else None


def run(job_file: str, key: str, tracking_uri: str | None, fresh: bool) -> int:
    path = Path(job_file).absolute()
    os.chdir(_jobs_folder())  # Ray deletes the upload's folder, and a default MLflow store with it
    if fresh:
        shutil.rmtree(key, ignore_errors=True)
    flags = [f"--tracking-uri={tracking_uri}"] if tracking_uri else []
    return command_line(
        ["run", str(path), "--backend=ray", f"--out={Path(key).absolute()}", *flags]
    )


def fetch(key: str) -> str:
    folder = _jobs_folder() / key
    if not any(folder.rglob("result.json")):
        raise InputError("The job has no results. Submit it again to go on where it stopped.")
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in folder.rglob("[!.]*"):
            archive.write(path, path.relative_to(folder))
    return base64.b64encode(file.getvalue()).decode()


def _jobs_folder() -> Path:
    folder = Path(os.environ.get("RAYSEL_JOBS") or "~/raysel-jobs").expanduser()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def _reach(uri: str) -> None:
    parts = urlsplit(uri)
    server = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()  # without a password
    try:
        urllib.request.urlopen(f"{server.rstrip('/')}/health", timeout=TRACKING_SECONDS).close()
    except urllib.error.HTTPError:
        return  # it answers, and may want the credentials that MLflow will send
    except (OSError, ValueError, http.client.HTTPException):
        raise InputError(
            f"The cluster cannot reach the tracking server {server}. Give --tracking-uri as the"
            " head sees it, or --no-tracking."
        ) from None
