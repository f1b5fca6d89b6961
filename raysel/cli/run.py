"""raysel run: a job file, here."""

import argparse
from pathlib import Path

from raysel.cli.flags import add_settings, typed_settings
from raysel.study.planning.jobs import JobFile, load_job


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("job", type=Path, metavar="JOB.toml", help="flags override its settings")
    add_settings(parser, JobFile)


def run(arguments: argparse.Namespace) -> int:
    from raysel.cli.studies import run_job

    return run_job(
        load_job(arguments.job, typed_settings(arguments, JobFile)), arguments.job.parent
    )
