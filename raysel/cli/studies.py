"""What the commands that run studies share."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from raysel.api.engine import Session
from raysel.cli.interrupts import exit_now
from raysel.cli.overview import show_overview
from raysel.cli.progress import Terminal
from raysel.cli.terminal import say
from raysel.errors import SOME_FAILED
from raysel.jobs.run import JobOutcome
from raysel.remote.owners import when_cluster_ends
from raysel.study.planning.jobs import Job, study_name
from raysel.study.planning.settings import Settings, validated


def run_settings(values: Mapping[str, Any]) -> int:
    settings = validated(Settings, values)
    return run_job(Job(study_name(settings), settings, (settings,)), Path.cwd())


def run_job(job: Job, home: Path) -> int:
    """`home` is where a user's own selector may lie, uninstalled."""
    if job.packages:
        sys.path.append(str(home.absolute()))
    when_cluster_ends(lambda: exit_now("the cluster has stopped. Submit the job again to go on."))
    with Terminal() as terminal, Session(job.execution, terminal) as session:
        folder, outcome = session.run(job, needs_folder=True)
    assert folder
    if isinstance(outcome, JobOutcome):
        show_overview(outcome)
    say(f"\nRun folder: {folder}\nReport:     {folder / 'report.html'}")
    if (folder / "decision_graph.png").exists():
        say(f"Graph:      {folder / 'decision_graph.png'}")
    if session.where_tracked:
        say(f"MLflow:     {session.where_tracked}")
    return SOME_FAILED if isinstance(outcome, JobOutcome) and outcome.failed else 0
