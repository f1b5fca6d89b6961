"""raysel job: look after a submitted job by its id."""

import argparse
import time

from raysel.cli.terminal import say
from raysel.remote import submission
from raysel.remote.client import ADDRESS_HELP, FINISHED, Cluster
from raysel.study.planning.execution import RUNS_FOLDER


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["status", "logs", "stop", "fetch"])
    parser.add_argument("id", metavar="ID", help="as raysel submit printed it")
    parser.add_argument("--address", required=True, help=ADDRESS_HELP)
    parser.add_argument("--follow", action="store_true", help="logs: go on until the job ends")
    parser.add_argument("--out", help=f"fetch: the run folder; one in {RUNS_FOLDER}/ if unset")


def run(arguments: argparse.Namespace) -> int:
    cluster, job_id = Cluster(arguments.address), arguments.id
    if arguments.action == "fetch":
        say(f"Results are in {submission.fetch(cluster, job_id, arguments.out)}")
    elif arguments.action == "logs":
        submission.read_log(cluster, job_id, arguments.follow, say)
    else:
        if arguments.action == "stop":
            cluster.stop(job_id)
            while cluster.details(job_id)["status"] not in FINISHED:
                time.sleep(submission.POLL_SECONDS)
        say(f"{job_id} {cluster.details(job_id)['status'].lower()}")
    return 0
