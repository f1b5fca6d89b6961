"""raysel ui: the MLflow UI on this folder's runs."""

import argparse
import signal
from contextlib import suppress

from raysel.cli.flags import add_settings, typed_settings
from raysel.cli.terminal import say
from raysel.errors import InputError
from raysel.study.execution import Execution
from raysel.study.settings import validated
from raysel.tracking.location import database_of, runs_link
from raysel.tracking.server import serving
from raysel.tracking.tracker import Tracker


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings(
        parser, Execution, skip=Execution.model_fields.keys() - {"tracking_uri", "experiment"}
    )
    parser.add_argument("--port", type=int, help="the first free one from 5000 if unset")


def run(arguments: argparse.Namespace) -> None:
    wanted = validated(Execution, typed_settings(arguments, Execution))
    with Tracker(wanted.tracking_uri, wanted.experiment, lambda _: None) as tracker:
        if (database := database_of(tracker.uri)) and not database.exists():
            raise InputError(f"There are no runs in {database}. Try `raysel demo` first.")
        if (experiment_id := tracker.open().result()) is None:
            raise InputError(tracker.failure)
    if tracker.uri.startswith("http"):
        say(f"That server has its own UI: {runs_link(tracker.uri, experiment_id)}")
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), serving(tracker.uri, arguments.port) as (address, server):
        say(f"Open {runs_link(address, experiment_id)}\nCtrl-C stops the server.")
        server.wait()
