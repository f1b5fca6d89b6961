"""A submitted job: its id, its log, and its results."""

import base64
import io
import json
import re
import shlex
import tempfile
import time
import zipfile
from pathlib import Path
from typing import Any

from raysel.cli.remote.client import FINISHED, Cluster
from raysel.cli.remote.errands import Errand
from raysel.cli.terminal import say
from raysel.errors import InputError
from raysel.study.execution import RUNS_FOLDER

# A job's id is its bundle's key and a count, so results can be found after the cluster restarts.
JOB_ID = re.compile(r"(?P<key>\w+-[0-9a-f]{12})-(?P<count>\d+)")
MARK = ".raysel-job"  # in a fetched folder: the key of the job that it came from
POLL_SECONDS = 0.5


def next_id(cluster: Cluster, key: str) -> str:
    counts = [0]
    for job in cluster.jobs():
        if (match := JOB_ID.fullmatch(job["submission_id"])) and match["key"] == key:
            if job["status"] not in FINISHED:
                follow_it = command(cluster, "logs", match[0])
                raise InputError(f"This job is already running. See: {follow_it} --follow")
            counts.append(int(match["count"]))
    return f"{key}-{max(counts) + 1}"


def command(cluster: Cluster, action: str, job_id: str, *flags: str) -> str:
    return shlex.join(["raysel", "job", action, job_id, "--address", cluster.address, *flags])


def show_log(cluster: Cluster, job_id: str, follow: bool) -> dict[str, Any]:
    """Print the log, to the job's end if `follow`, and give the job's details."""
    shown = 0
    while True:
        details = cluster.details(job_id)
        ended = details["status"] in FINISHED
        log = cluster.logs(job_id)
        lines = (log if ended else log[: log.rfind("\n") + 1]).splitlines()
        for line in lines[shown:]:
            say(re.sub(r"\x1b\[[\d;]*m", "", line))  # Ray colours its messages even in a file
        shown = max(shown, len(lines))
        if ended or not follow:
            return details
        time.sleep(POLL_SECONDS)


def destination(key: str, out: str | None) -> Path:
    """A folder that is free, or holds this job's earlier results."""
    folder = Path(out).expanduser() if out else Path(RUNS_FOLDER, key)
    taken = folder.is_file() or (folder.is_dir() and any(folder.iterdir()))
    if taken and not ((folder / MARK).is_file() and (folder / MARK).read_text() == key):
        raise InputError(f"{folder} holds other files. Choose another folder with --out.")
    return folder


def fetch(cluster: Cluster, job_id: str, out: str | None) -> None:
    match = JOB_ID.fullmatch(job_id)
    if not match:
        raise InputError(f"{job_id!r} is not the id of a job from raysel submit.")
    folder = destination(match["key"], out)
    if any(j["submission_id"] == job_id and j["status"] not in FINISHED for j in cluster.jobs()):
        raise InputError(f"{job_id} is still running.")
    packed = base64.b64decode(Errand(cluster, "fetch", key=match["key"]).answer())
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARK).write_text(match["key"])
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as unpacked:
        zipfile.ZipFile(io.BytesIO(packed)).extractall(unpacked)
        for new in Path(unpacked).rglob("result.json"):
            old = folder / new.relative_to(unpacked)
            # A table that the cluster reads itself can change under the same job.
            if old.exists() and _data_hash(old) != _data_hash(new):
                raise InputError(
                    f"{folder} holds this job's results on other data. Fetch the new ones with: "
                    f"{command(cluster, 'fetch', job_id)} --out NEW_FOLDER"
                )
        finished = Path(unpacked, "report.html").exists()
        # Whole files only, and last the one that says that a run is complete.
        for path in sorted(Path(unpacked).rglob("*"), key=lambda path: path.name == "result.json"):
            if path.is_file():
                target = folder / path.relative_to(unpacked)
                target.parent.mkdir(parents=True, exist_ok=True)
                path.replace(target)
    if not finished:
        raise OSError(
            f"{job_id} did not finish: {folder} has only some of its studies. "
            "Submit it again to go on where it stopped."
        )
    say(f"Results are in {folder}")


def _data_hash(result: Path) -> str:
    return str(json.loads(result.read_bytes())["data_hash"])
