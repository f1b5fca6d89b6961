"""Opening an MLflow store without harming it, and finding raysel's experiment in it."""

import shlex
import sqlite3
import uuid
from contextlib import closing
from importlib.resources import files
from itertools import count
from pathlib import Path

import sqlalchemy
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from raysel.errors import InputError
from raysel.tracking.location import is_path, without_password
from raysel.tracking.views import STUDIES, studies_view, view_tag

ARTIFACTS = "mlflow-artifacts"
DATABASES = ("sqlite", "postgresql", "mysql", "mssql")
LOCATIONS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
}


def uri_of(location: str) -> str:
    """SQLAlchemy writes a path's URI, since its versions differ in what they decode."""
    if is_path(location):
        return sqlalchemy.URL.create("sqlite", database=location).render_as_string()
    return location


def sqlite_file(uri: str) -> Path | None:
    path = sqlalchemy.make_url(uri).database if uri.startswith("sqlite:") else None
    return Path(path).absolute() if path else None


def prepare_store(uri: str) -> None:
    """Create a SQLite store if there is none, and refuse a database that MLflow would migrate."""
    if database := sqlite_file(uri):
        database.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{database}.lock"):
            if not database.exists() or not database.stat().st_size:
                _create(database)
                return
    if uri.startswith(DATABASES):
        _check_schema(uri)
    if database:
        _follow_a_move(database)


def open_experiment(uri: str, name: str) -> tuple[MlflowClient, str]:
    """A client, and the id of the experiment, which is created if need be."""
    prepare_store(uri)
    client, database = MlflowClient(uri), sqlite_file(uri)
    artifacts = _artifacts_beside(database) if database else None
    # A deleted experiment keeps its name, and restoring it would bring back its runs.
    for number in count(1):
        numbered = name if number == 1 else f"{name} ({number})"
        if (found := client.get_experiment_by_name(numbered)) is None:
            found = client.get_experiment(_created(client, numbered, artifacts))
        if found.lifecycle_stage == "active":
            if found.tags.get(view_tag(STUDIES)) != studies_view():
                client.set_experiment_tag(found.experiment_id, view_tag(STUDIES), studies_view())
            return client, str(found.experiment_id)
    raise AssertionError("the numbers never run out")


def _create(database: Path) -> None:
    """Whole or not at all: MLflow builds a store in many steps, and cannot go on after a break."""
    in_memory = f"file:{uuid.uuid4().hex}?mode=memory&cache=shared"
    new = Path(f"{database}.new")
    with closing(sqlite3.connect(in_memory, uri=True)) as built:
        MlflowClient(f"sqlite:///{in_memory}&uri=true").search_experiments()
        new.unlink(missing_ok=True)
        try:
            with closing(sqlite3.connect(new)) as copy:
                copy.execute("PRAGMA journal_mode = OFF")  # the file counts only once it is whole
                built.backup(copy)
            new.replace(database)
        finally:
            new.unlink(missing_ok=True)


def _check_schema(uri: str) -> None:
    engine = sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool)
    with engine.connect() as connection:
        found = MigrationContext.configure(connection).get_current_revision()
    migrations = ScriptDirectory(str(files("mlflow.store.db_migrations")))
    if found is None or found in migrations.get_heads():
        return
    if found not in {migration.revision for migration in migrations.walk_revisions()}:
        raise InputError("A newer MLflow wrote this store. Upgrade MLflow, or name another store.")
    raise InputError(
        "An older MLflow wrote this store, and could not open it once it is upgraded. If nobody "
        "needs that, back it up and run: "
        f"mlflow db upgrade {shlex.quote(without_password(uri))} . Or name another store."
    )


def _artifacts_beside(database: Path) -> str:
    return (database.parent / ARTIFACTS).as_uri()


def _follow_a_move(database: Path) -> None:
    """MLflow stores absolute paths, and has no call to change them when their folder has moved.

    This is the only SQL on MLflow's own tables. It writes nothing unless the store has moved.
    """
    artifacts = _artifacts_beside(database)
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
