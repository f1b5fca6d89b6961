"""raysel ui: the MLflow UI on this folder's runs."""

import argparse
import logging
import secrets
import signal
from contextlib import suppress
from pathlib import Path

from raysel.cli.flags import add_settings, typed_settings
from raysel.cli.terminal import say
from raysel.errors import InputError
from raysel.study.planning.execution import Execution
from raysel.study.planning.settings import validated
from raysel.tracking.location import is_server, runs_link, tracking_location, without_password
from raysel.tracking.tracker import Tracker


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings(
        parser, Execution, skip=Execution.model_fields.keys() - {"tracking_uri", "experiment"}
    )
    parser.add_argument("--port", type=int, help="the first free one from 5000 if unset")


def run(arguments: argparse.Namespace) -> None:
    wanted = validated(Execution, typed_settings(arguments, Execution))
    location = tracking_location(wanted.tracking_uri)
    if not is_server(location):
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            _serve(location, wanted.experiment, arguments.port)
        return
    with Tracker(wanted, lambda _: None) as tracker:
        if (link := tracker.wait()) is None:
            raise InputError(tracker.failure)
    say(f"That server has its own UI: {link}")


def _serve(location: str, experiment: str, port: int | None) -> None:
    from raysel.tracking import server  # first, since it sets what MLflow reads on import
    from raysel.tracking.store import open_experiment, sqlite_file, uri_of

    logging.disable(logging.INFO)
    uri, token = uri_of(location), secrets.token_urlsafe(24)
    if (database := sqlite_file(uri)) and not database.exists():
        raise InputError(f"There are no runs in {database}. Try `raysel demo` first.")
    with server.listen(server.LOOPBACK, port) as listener:
        try:
            _, experiment_id = open_experiment(uri, experiment)
        except Exception as error:  # each database driver has errors of its own
            cause = " ".join(str(error).split())
            raise InputError(
                without_password(f"Cannot use MLflow at {location}: {cause}")
            ) from None
        app = server.application(uri, Path("mlartifacts"), token)
        address = f"http://{server.LOOPBACK}:{listener.getsockname()[1]}"
        say(f"Open {runs_link(address, experiment_id, token)}")
        say("Whoever has this link can read the runs. Ctrl-C stops the server.")
        server.serve(app, listener)
