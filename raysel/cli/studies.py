"""What the commands that run studies share."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from raysel.api.engine import Session
from raysel.api.plans import check_job, study_name
from raysel.cli.interrupts import exit_now
from raysel.cli.progress import Terminal
from raysel.cli.terminal import say
from raysel.remote.owners import when_cluster_ends
from raysel.study.planning.jobs import Job
from raysel.study.planning.settings import Settings, validated


def run_settings(values: Mapping[str, Any]) -> None:
    settings = validated(Settings, values)
    run_job(Job(study_name(settings), settings, (settings,)), Path.cwd())


def run_job(job: Job, home: Path) -> None:
    """`home` is where a user's own selector may lie, uninstalled."""
    if job.packages:
        sys.path.append(str(home.absolute()))
    when_cluster_ends(lambda: exit_now("the cluster has stopped. Submit the job again to go on."))
    with Terminal() as terminal, Session(job.execution, terminal) as session:
        plans = check_job(job)
        from raysel.api.layout import default_folder
        from raysel.cli.show import show_overview

        folder = Path(job.execution.out or default_folder(job.name, plans))
        terminal.several = len(plans) > 1
        results = session.run(job.name, plans, folder)
    if terminal.several:
        show_overview(results)
    say(f"\nRun folder: {folder}\nReport:     {folder / 'report.html'}")
    if (folder / "decision_graph.png").exists():
        say(f"Graph:      {folder / 'decision_graph.png'}")
    if session.where_tracked:
        say(f"MLflow:     {session.where_tracked}")
