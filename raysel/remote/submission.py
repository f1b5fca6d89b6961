"""A submitted job: its id, its log, and its results."""

import json
import re
import shlex
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from raysel.errors import InputError
from raysel.remote.calls import HeadCall
from raysel.remote.client import FINISHED, Cluster
from raysel.study.planning.execution import RUNS_FOLDER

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


def read_log(
    cluster: Cluster, job_id: str, follow: bool, show: Callable[[str], None]
) -> dict[str, Any]:
    """Show the log's lines, to the job's end if `follow`, and give the job's details."""
    shown = 0
    while True:
        details = cluster.details(job_id)
        ended = details["status"] in FINISHED
        log = cluster.logs(job_id)
        lines = (log if ended else log[: log.rfind("\n") + 1]).splitlines()
        for line in lines[shown:]:
            show(re.sub(r"\x1b\[[\d;]*m", "", line))  # Ray colours its messages even in a file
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


def fetch(cluster: Cluster, job_id: str, out: str | None) -> tuple[Path, bool]:
    """The folder, and whether it is whole. Of a running job, it gets the finished studies."""
    match = JOB_ID.fullmatch(job_id)
    if not match:
        raise InputError(f"{job_id!r} is not the id of a job from raysel submit.")
    folder = destination(match["key"], out)
    status = next((job["status"] for job in cluster.jobs() if job["submission_id"] == job_id), None)
    is_running = bool(status) and status not in FINISHED
    call = HeadCall(cluster, "offer", key=match["key"])
    offer = call.answer()
    if not offer and not status:
        raise InputError(f"The cluster at {cluster.address} has no job {job_id!r}.")
    if not offer or not any(Path(name).name == "result.json" for name in offer["sizes"]):
        if is_running:
            raise InputError(f"{job_id} is still running, and has finished no study yet.")
        raise OSError(f"{job_id} finished no study. Submit it again to go on where it stopped.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARK).write_text(match["key"])
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as unpacked:
        is_whole = "report.html" in offer["sizes"] and not is_running
        offer["sizes"] = _wanted(offer["sizes"], folder, is_running)
        _download(cluster, call.node_id, offer, Path(unpacked).resolve())
        for new in Path(unpacked).rglob("result.json"):
            old = folder / new.relative_to(unpacked)
            # A table that the cluster reads itself can change under the same job.
            if old.exists() and _data_hash(old) != _data_hash(new):
                raise InputError(
                    f"{folder} holds this job's results on other data. Fetch the new ones with: "
                    f"{command(cluster, 'fetch', job_id)} --out NEW_FOLDER"
                )
        # Whole files only, and last the one that says that a run is complete.
        for path in sorted(Path(unpacked).rglob("*"), key=lambda path: path.name == "result.json"):
            if path.is_file():
                target = folder / path.relative_to(unpacked)
                target.parent.mkdir(parents=True, exist_ok=True)
                path.replace(target)
    if not (is_whole or is_running):
        raise OSError(
            f"{job_id} did not finish: {folder} has only some of its studies. "
            "Submit it again to go on where it stopped."
        )
    return folder, is_whole


def _wanted(sizes: dict[str, int], folder: Path, is_running: bool) -> dict[str, int]:
    """Whole studies only, and of those that are here already only what shows their data."""
    finished = {name.partition("/")[0] for name in sizes if name.endswith("/result.json")}

    def is_wanted(name: str) -> bool:
        study, in_folder, _ = name.partition("/")
        if not in_folder or study in ("figures", "tables"):
            return not is_running or "result.json" in sizes or name == "studies.json"
        is_here = (folder / name).is_file() and (folder / name).stat().st_size == sizes[name]
        return study in finished and (name.endswith("/result.json") or not is_here)

    return {name: size for name, size in sizes.items() if is_wanted(name)}


def _download(cluster: Cluster, node_id: str, offer: dict[str, Any], folder: Path) -> None:
    for name, size in offer["sizes"].items():
        target = (folder / name).resolve()
        if not target.is_relative_to(folder):
            raise OSError(f"The cluster offered {name!r}, which is not in the job's folder.")
        target.parent.mkdir(parents=True, exist_ok=True)
        cluster.download(node_id, f"{offer['link']}/{name}", target)
        if target.stat().st_size != size:
            raise OSError(f"{name} did not arrive whole. Fetch the job again.")


def _data_hash(result: Path) -> str:
    return str(json.loads(result.read_bytes())["data_hash"])
