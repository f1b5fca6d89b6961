"""Opening an MLflow store, and finding raysel's experiment in it."""

import sqlite3
from contextlib import closing, nullcontext
from itertools import count
from pathlib import Path

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from sqlalchemy import Engine, event

from raysel.tracking.location import database_of

ARTIFACTS = "mlflow-artifacts"
LOCATIONS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
}


@event.listens_for(Engine, "connect")
def _keep_the_journal_file(connection: object, _: object) -> None:
    """As safe as making and deleting it for each of a study's hundred commits, and faster."""
    if isinstance(connection, sqlite3.Connection):
        connection.execute("PRAGMA journal_mode = TRUNCATE")


def open_experiment(uri: str, name: str) -> tuple[MlflowClient, str]:
    """A client, and the id of the experiment, which is created if need be."""
    database, artifacts = database_of(uri), None
    if database:
        database.parent.mkdir(parents=True, exist_ok=True)
        artifacts = (database.parent / ARTIFACTS).absolute().as_uri()
    # Two processes that create one SQLite store at the same time both fail.
    with FileLock(Path(f"{database}.lock")) if database else nullcontext():
        client = MlflowClient(uri)
        if database and artifacts:
            _follow_a_move(database, artifacts)
        # A deleted experiment keeps its name, and restoring it would bring back its runs.
        for number in count(1):
            numbered = name if number == 1 else f"{name} ({number})"
            if (found := client.get_experiment_by_name(numbered)) is None:
                return client, _created(client, numbered, artifacts)
            if found.lifecycle_stage == "active":
                return client, str(found.experiment_id)
    raise AssertionError("the numbers never run out")


def _follow_a_move(database: Path, artifacts: str) -> None:
    """MLflow stores absolute paths, and has no call to change them when their folder has moved."""
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        elsewhere = connection.execute(
            "SELECT artifact_location, run_uuid FROM experiments JOIN runs USING (experiment_id)"
            " WHERE artifact_location != ? AND artifact_location LIKE ?",
            (artifacts, f"file:%/{ARTIFACTS}"),
        )
        for old in {old for old, run in elsewhere if (database.parent / ARTIFACTS / run).is_dir()}:
            for table, column in LOCATIONS.items():
                update = f"UPDATE {table} SET {column} = replace({column}, ?, ?)"
                connection.execute(update, (old, artifacts))


def _created(client: MlflowClient, name: str, artifacts: str | None) -> str:
    kind = {"mlflow.experimentKind": "custom_model_development"}  # opens on runs, not on traces
    try:
        return str(client.create_experiment(name, artifacts, kind))
    except MlflowException:
        if rival := client.get_experiment_by_name(name):  # another job was first
            return str(rival.experiment_id)
        raise
