"""raysel report: a stored run's page, written afresh."""

import argparse
from pathlib import Path

from raysel.cli.terminal import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a study's folder, or a job's")


def run(arguments: argparse.Namespace) -> None:
    from raysel.api.functions import load
    from raysel.api.results import Results
    from raysel.report.blocks import BACK
    from raysel.report.overview import write_overview
    from raysel.report.study_page import write_report
    from raysel.storage.folder import PAGE, locked
    from raysel.storage.layout import stored_studies
    from raysel.study.result.digest import Overview

    folder = arguments.run.resolve()
    stored: object = load(arguments.run)
    with locked(folder):
        if isinstance(stored, Results):
            folders = {name: folder / path for name, path in stored_studies(folder).items()}
            write_overview(Overview.of(folder.name, stored.digests, folders, stored.failed), folder)
        else:
            write_report(load(folder), folder, BACK if stored_studies(folder.parent) else None)
    say(f"Report: {arguments.run / PAGE}")
