"""raysel submit: a job file on a Ray cluster, and its results back here."""

import argparse
import os
from dataclasses import replace
from pathlib import Path

from raysel.cli.flags import add_settings, typed_settings
from raysel.cli.remote import submission
from raysel.cli.remote.bundle import Bundle, bundle, sources
from raysel.cli.remote.client import ADDRESS_HELP, Cluster
from raysel.cli.remote.errands import Errand, entrypoint
from raysel.cli.terminal import say
from raysel.study.execution import Execution
from raysel.study.jobs import Job, load_job


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("job", type=Path, metavar="JOB.toml")
    parser.add_argument("--address", dest="url", required=True, help=ADDRESS_HELP)
    parser.add_argument("--no-wait", action="store_true", help="print the job's id and return")
    parser.add_argument("--fresh", action="store_true", help="do not go on from an earlier try")
    add_settings(parser, Execution, skip={"backend", "address"})


def run(arguments: argparse.Namespace) -> int:
    job = load_job(arguments.job, typed_settings(arguments, Execution))
    cluster = Cluster(arguments.url)
    bundled = bundle(job, arguments.job.name)
    submission.destination(bundled.key, job.execution.out)
    job_id = submission.next_id(cluster, bundled.key)
    tracking_uri = _check(cluster, job, bundled)
    for path, size in bundled.left_out.items():
        why = "is not on this machine" if size is None else "is over Ray's upload limit"
        say(f"{path} {why}, so the cluster reads its own copy.")

    command = entrypoint(
        "run",
        job_file=bundled.job_file,
        key=bundled.key,
        tracking_uri=tracking_uri,
        fresh=arguments.fresh,
    )
    cluster.submit(job_id, command, cluster.upload(bundled.archive))
    say(f"Submitted {job_id}")
    if arguments.no_wait:
        _say_what_next(cluster, job_id, job.execution.out)
        return 0
    try:
        details = submission.show_log(cluster, job_id, follow=True)
    except (KeyboardInterrupt, OSError):
        _say_what_next(cluster, job_id, job.execution.out)
        raise
    if details["status"] != "SUCCEEDED":
        if details["status"] == "FAILED" and details.get("driver_exit_code") is None:
            say(details.get("message") or "")  # Ray's own failure is not in the log
        say(f"{job_id} {details['status'].lower()}.")
        say("Submitting it again goes on from its journal; with --fresh it starts over.")
        return 2 if details.get("driver_exit_code") == 2 else 1
    submission.fetch(cluster, job_id, job.execution.out)
    return 0


def _check(cluster: Cluster, job: Job, bundled: Bundle) -> str | None:
    """Check the job here while the cluster checks itself. Gives the tracking server."""
    here = os.environ.get("MLFLOW_TRACKING_URI", "")
    errand = Errand(
        cluster,
        "check",
        files=bundled.left_out,
        modules=job.packages,
        tracking=job.execution.tracking,
        named_uri=job.execution.tracking_uri,
        fallback_uri=here if here.startswith(("http://", "https://")) else None,
    )
    from raysel.api.plans import check_job  # slow to import, so after the errand has left

    # What only the cluster can read is checked there, as the job starts.
    elsewhere = {path for path, size in bundled.left_out.items() if size is None}
    readable = tuple(
        study
        for study in job.studies
        if not any("://" in source or source in elsewhere for source in sources(study))
    )
    if readable:
        check_job(replace(job, studies=readable))
    uri: str | None = errand.answer()
    return uri


def _say_what_next(cluster: Cluster, job_id: str, out: str | None) -> None:
    say("The job runs on the cluster. Later:")
    for action in ("status", "logs", "fetch", "stop"):
        flags = [f"--out={out}"] if out and action == "fetch" else []
        say(f"  {submission.command(cluster, action, job_id, *flags)}")
