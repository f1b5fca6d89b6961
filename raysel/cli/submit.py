"""raysel submit: a job file on a Ray cluster, and its results back here."""

import argparse
from pathlib import Path

from raysel.cli.flags import add_settings, typed_settings
from raysel.cli.terminal import say
from raysel.data.reading import sources
from raysel.errors import SOME_FAILED
from raysel.jobs.survey import first_need
from raysel.remote import submission
from raysel.remote.bundle import Bundle, bundle
from raysel.remote.calls import HeadCall, entrypoint
from raysel.remote.client import ADDRESS_HELP, Cluster
from raysel.remote.modules import own_modules
from raysel.study.planning.capacity import check_cluster_memory
from raysel.study.planning.execution import Execution
from raysel.study.planning.jobs import Job, load_job
from raysel.tracking.location import without_password


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("job", type=Path, metavar="JOB.toml")
    parser.add_argument("--address", dest="url", required=True, help=ADDRESS_HELP)
    parser.add_argument("--no-wait", action="store_true", help="print the job's id and return")
    parser.add_argument("--fresh", action="store_true", help="do not go on from an earlier try")
    add_settings(parser, Execution, skip={"backend", "address"})


def run(arguments: argparse.Namespace) -> int:
    job = load_job(arguments.job, typed_settings(arguments, Execution))
    cluster = Cluster(arguments.url)
    modules = own_modules(job, arguments.job.parent)
    bundled = bundle(job, arguments.job.name, modules)
    submission.destination(bundled.key, job.execution.out)
    job_id = submission.next_id(cluster, bundled.key)
    _check(cluster, job, bundled, {Path(place).parts[0].removesuffix(".py") for place in modules})
    for path, size in bundled.left_out.items():
        why = "is not on this machine" if size is None else "is over Ray's upload limit"
        say(f"{path} {why}, so the cluster reads its own copy.")

    command = entrypoint("run", job_file=bundled.job_file, key=bundled.key, fresh=arguments.fresh)
    code = cluster.upload(bundled.code) if bundled.code else None
    cluster.submit(job_id, command, cluster.upload(bundled.archive), code)
    say(f"Submitted {job_id}")
    if arguments.no_wait:
        _say_what_next(cluster, job_id, job.execution.out)
        return 0
    try:
        details = submission.read_log(cluster, job_id, follow=True, show=say)
    except KeyboardInterrupt, OSError:
        _say_what_next(cluster, job_id, job.execution.out)
        raise
    some_failed = details.get("driver_exit_code") == SOME_FAILED
    if details["status"] != "SUCCEEDED" and not some_failed:
        if details["status"] == "FAILED" and details.get("driver_exit_code") is None:
            say(details.get("message") or "")  # Ray's own failure is not in the log
        say(f"{job_id} {details['status'].lower()}.")
        say("Submitting it again goes on from its journal; with --fresh it starts over.")
        return 2 if details.get("driver_exit_code") == 2 else 1
    say(f"Results are in {submission.fetch(cluster, job_id, job.execution.out)[0]}")
    return SOME_FAILED if some_failed else 0


def _check(cluster: Cluster, job: Job, bundled: Bundle, uploaded_modules: set[str]) -> None:
    """Check the job here while the cluster checks itself."""
    tracking = {name: uri and without_password(uri) for name, uri in bundled.tracking.items()}
    call = HeadCall(
        cluster,
        "check",
        files=bundled.left_out,
        modules=sorted(set(job.packages) - uploaded_modules),
        tracking=tracking if job.execution.tracking else None,
    )
    # What the cluster reads itself may be too large for this machine, and is checked there.
    uploaded = tuple(
        study
        for study in job.studies
        if not any("://" in source or source in bundled.left_out for source in sources(study))
    )
    nodes = cluster.nodes()
    # One study that can run is enough: the cluster reports those that cannot, and goes on.
    if len(uploaded) == len(job.studies):
        check_cluster_memory(first_need(job), job.execution, nodes)
    call.answer()
    if not any(node.cores for node in nodes):
        say("The cluster has no CPUs now. The job will wait for a worker to join.")


def _say_what_next(cluster: Cluster, job_id: str, out: str | None) -> None:
    say("The job runs on the cluster. Later:")
    for action in ("status", "logs", "fetch", "stop"):
        flags = [f"--out={out}"] if out and action == "fetch" else []
        say(f"  {submission.command(cluster, action, job_id, *flags)}")
