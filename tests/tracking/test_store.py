"""A store stays whole, and the process that writes it ends with its driver."""

import sqlite3
import sys
from contextlib import closing
from importlib.resources import files

import pytest
from alembic.script import ScriptDirectory
from filelock import FileLock
from mlflow import MlflowClient

from raysel.errors import InputError
from raysel.tracking.store import open_experiment, prepare_store, uri_of
from tests.processes import background, family, is_running, wait_until

pytestmark = pytest.mark.slow

DRIVER = """
import time
from raysel.study.planning.execution import Execution
from raysel.tracking.tracker import Tracker

Tracker(Execution(tracking_uri="mlflow.db"), print).open()
time.sleep(600)
"""


@pytest.mark.filterwarnings("ignore:Selection of the SingletonThreadPool")
def test_an_interrupted_creation_leaves_no_half_store(tmp_path, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    uri = uri_of(str(tmp_path / "mlflow.db"))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("alembic.op.create_table", interrupt)  # some migrations in
        prepare_store(uri)
    assert not (tmp_path / "mlflow.db").exists()
    (tmp_path / "mlflow.db.new").write_text("cut short by a kill or a full disk")
    _, experiment = open_experiment(uri, "raysel")
    assert MlflowClient(uri).create_run(experiment).info.status == "RUNNING"
    assert not (tmp_path / "mlflow.db.new").exists()


@pytest.mark.parametrize("age", ["older", "newer"])
def test_another_mlflows_store_is_left_as_it_is(tmp_path, age):
    migrations = ScriptDirectory(str(files("mlflow.store.db_migrations")))
    revision = migrations.get_base() if age == "older" else "f00000000000"
    with closing(sqlite3.connect(path := tmp_path / "mlflow.db")) as store, store:
        store.execute("CREATE TABLE alembic_version (version_num TEXT)")
        store.execute("INSERT INTO alembic_version VALUES (?)", [revision])
    before = path.read_bytes()
    with pytest.raises(InputError, match=f"{age} MLflow wrote"):
        open_experiment(uri_of(str(path)), "raysel")
    assert path.read_bytes() == before


def test_tracking_ends_with_a_killed_driver_even_amid_a_call(tmp_path, pytestconfig):
    command, environment = (
        [sys.executable, "-c", DRIVER],
        {"PYTHONPATH": str(pytestconfig.rootpath)},
    )
    with (
        FileLock(tmp_path / "mlflow.db.lock"),  # so the call never returns
        background(command, tmp_path / "log", environment) as driver,
    ):
        (tracking,) = wait_until(lambda: family(driver)[1:], driver)
        wait_until(lambda: tracking.num_threads() > 1, driver)
        driver.kill()
        wait_until(lambda: not is_running(tracking))
