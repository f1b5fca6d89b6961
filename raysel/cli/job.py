"""raysel job: look after a submitted job by its id."""

import argparse
import time

from raysel.cli.progress import last_progress
from raysel.cli.terminal import say
from raysel.errors import InputError
from raysel.remote import submission
from raysel.remote.client import ADDRESS_HELP, FINISHED, Cluster
from raysel.study.planning.execution import RUNS_FOLDER


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["list", "status", "logs", "stop", "fetch"])
    parser.add_argument("id", metavar="ID", nargs="?", help="as raysel submit printed it")
    parser.add_argument("--address", required=True, help=ADDRESS_HELP)
    parser.add_argument("--follow", action="store_true", help="logs: go on until the job ends")
    parser.add_argument("--out", help=f"fetch: the run folder; one in {RUNS_FOLDER}/ if unset")


def run(arguments: argparse.Namespace) -> int:
    cluster, job_id = Cluster(arguments.address), arguments.id
    if arguments.action == "list":
        _show_jobs(cluster)
    elif not job_id:
        raise InputError(
            f"raysel job {arguments.action} needs a job's id. raysel job list shows them."
        )
    elif arguments.action == "fetch":
        folder, is_whole = submission.fetch(cluster, job_id, arguments.out)
        say(
            f"Results are in {folder}"
            if is_whole
            else f"The studies that have finished so far are in {folder}"
        )
    elif arguments.action == "logs":
        submission.read_log(cluster, job_id, arguments.follow, say)
    else:
        if arguments.action == "stop":
            cluster.stop(job_id)
            while cluster.details(job_id)["status"] not in FINISHED:
                time.sleep(submission.POLL_SECONDS)
        status = cluster.details(job_id)["status"]
        say(f"{job_id} {status.lower()}")
        if progress := _progress(cluster, job_id, status):
            say(progress)
    return 0


def _show_jobs(cluster: Cluster) -> None:
    jobs = [job for job in cluster.jobs() if submission.JOB_ID.fullmatch(job["submission_id"])]
    if not jobs:
        say(f"The cluster at {cluster.address} has no job from raysel submit.")
    for job in sorted(jobs, key=lambda job: job["start_time"]):
        job_id, status = job["submission_id"], job["status"]
        started = time.strftime("%Y-%m-%d %H:%M", time.localtime(job["start_time"] / 1000))
        say(f"{job_id}  {started}  {status.lower()}  {_progress(cluster, job_id, status)}".strip())


def _progress(cluster: Cluster, job_id: str, status: str) -> str:
    return last_progress(cluster.logs(job_id)) if status == "RUNNING" else ""
