import json
import shlex
import sqlite3
import subprocess
import sys
from contextlib import chdir, closing, redirect_stderr
from io import StringIO
from pathlib import Path
from types import SimpleNamespace

import mlflow
import numpy as np
import pandas as pd
import pytest
import requests

import raysel
from raysel.cli import main
from raysel.tracking.store import uri_of
from tests.processes import free_ports
from tests.tables import frame

pytestmark = pytest.mark.slow

STUDY = ["compare", "table.csv", "--target", "outcome", "--methods", "lasso,t_score+spec"]
STUDY += ["-k", "3", "--trials", "4", "--backend", "serial", "--out", "run"]
PARENT = "mlflow.parentRunId"


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame().to_csv("table.csv", index=False)


def runs_in(uri, experiment="raysel"):
    client = mlflow.MlflowClient(uri)
    return client, client.search_runs([client.get_experiment_by_name(experiment).experiment_id])


@pytest.fixture(scope="module")
def tracked(tmp_path_factory):
    """A study whose tracking failed, and that was then run twice with a store that works."""
    folder, (port,) = tmp_path_factory.mktemp("tracked"), free_ports(1)
    with chdir(folder), redirect_stderr(StringIO()) as failed:
        frame().to_csv("table.csv", index=False)
        assert main([*STUDY, "--tracking-uri", f"http://me:hush@127.0.0.1:{port}"]) == 0
    with chdir(folder), redirect_stderr(StringIO()) as repeated:
        assert main(STUDY) == 0
        with closing(sqlite3.connect("raysel-runs/mlflow.db")) as colleague:
            colleague.execute("PRAGMA journal_mode = WAL")
            colleague.execute("SELECT * FROM sqlite_master").fetchall()
            assert main(STUDY) == 0
            (journal_mode,) = colleague.execute("PRAGMA journal_mode").fetchone()
    uri = f"sqlite:///{folder}/raysel-runs/mlflow.db"
    client, runs = runs_in(uri)
    (study,) = [run for run in runs if PARENT not in run.data.tags]
    return SimpleNamespace(
        folder=folder,
        uri=uri,
        client=client,
        runs=runs,
        study=study,
        result=raysel.load(folder / "run"),
        warnings=(failed.getvalue(), repeated.getvalue()),
        journal_mode=journal_mode,
    )


def test_a_failed_tracking_is_told_without_its_password_and_made_up_for_once(tracked):
    failed, repeated = tracked.warnings
    assert "Tracking failed" in failed and "hush" not in failed
    assert "Tracking failed" not in repeated
    assert [run.info.status for run in tracked.runs] == ["FINISHED"] * 3


def test_a_store_that_a_colleague_has_open_keeps_its_mode(tracked):
    assert tracked.journal_mode == "wal"


def test_the_studys_run_holds_its_answer(tracked):
    study, result = tracked.study, tracked.result
    assert study.data.metrics["auc"] == result.auc.value
    assert (study.data.params["data_hash"], study.data.params["trials"]) == (result.data_hash, "4")
    assert study.info.end_time - study.info.start_time == round(1000 * result.seconds)
    assert str(result.auc) in study.data.tags["mlflow.note.content"]


def test_each_methods_run_holds_its_row(tracked):
    children = {run.info.run_name: run for run in tracked.runs if run is not tracked.study}
    for name, child in children.items():
        row = tracked.result.row(name)
        assert all(child.data.metrics[key] == row[key] for key in ("auc", "stability", "score"))
        assert len(json.loads(child.data.params["frequent_features"])) == 3
        lasted = (child.info.end_time - child.info.start_time) / 1000
        assert lasted == pytest.approx(row["seconds"], abs=0.001)
        assert child.data.tags["study"] == "run"
    winner = children[tracked.result.best]
    assert json.loads(winner.data.params["signature"]) == tracked.result.features


def test_the_store_has_the_files_and_no_patients_id(tracked):
    files = {file.path for file in tracked.client.list_artifacts(tracked.study.info.run_id)}
    assert {"result.json", "summary.csv", "report.html", "decision_graph.png"} <= files
    stored = [path for path in (tracked.folder / "raysel-runs").rglob("*") if path.is_file()]
    assert not any(b"secret0" in path.read_bytes() for path in stored)


def test_the_logged_model_predicts_as_the_result_does(tracked):
    mlflow.set_tracking_uri(tracked.uri)
    model = mlflow.pyfunc.load_model(f"runs:/{tracked.study.info.run_id}/model")
    mlflow.set_tracking_uri(None)
    new = frame(seed=1)
    pd.testing.assert_frame_equal(model.predict(new), tracked.result.predict(new))


def test_the_ui_serves_the_store_to_those_with_its_link(tracked, monkeypatch):
    parent, (port,) = tracked.study, free_ports(1)
    monkeypatch.chdir(tracked.folder)
    with subprocess.Popen(
        [sys.executable, "-m", "raysel", "ui", f"--port={port}"], stdout=subprocess.PIPE, text=True
    ) as ui:
        try:
            link, page = ui.stdout.readline().split()[1].split("#")
            assert page.startswith(f"/experiments/{parent.info.experiment_id}/runs")
            server, run_id = link.partition("/?")[0], parent.info.run_id
            asked = f"{server}/api/2.0/mlflow/runs/get?run_id={run_id}"
            file = f"{server}/get-artifact?run_uuid={run_id}&path=summary.csv"
            browser = requests.Session()
            assert [browser.get(url).status_code for url in (server, asked, file)] == [401] * 3
            assert browser.get(link).ok
            assert browser.get(asked).json()["run"]["info"]["run_name"] == "run"
            assert browser.get(file).content == Path("run/summary.csv").read_bytes()
        finally:
            ui.terminate()
    assert ui.returncode == 0


def test_pairs_of_classes_nest_under_one_run_on_a_server(mlflow_server, monkeypatch):
    frame(90).assign(outcome=np.repeat(["A", "B", "C"], 30)).to_csv("table.csv", index=False)
    client = mlflow.MlflowClient(mlflow_server)
    client.delete_experiment(client.create_experiment("pairs"))
    monkeypatch.setenv("MLFLOW_TRACKING_URI", mlflow_server)
    assert main([*STUDY, "--experiment", "pairs"]) == 0
    _, runs = runs_in(mlflow_server, "pairs (2)")
    (top,) = [run for run in runs if PARENT not in run.data.tags]
    studies = [run for run in runs if run.data.tags.get(PARENT) == top.info.run_id]
    assert len(runs) == 1 + 3 + 6
    assert {run.info.run_name for run in studies} == {f"run: {name}" for name in raysel.load("run")}
    assert len(pd.read_csv("run/studies.csv")) == 3


def test_a_model_of_training_rows_goes_to_a_server_only_when_asked(mlflow_server, capsys):
    def sent():
        client, runs = runs_in(mlflow_server, "rows")
        (study,) = [run for run in runs if PARENT not in run.data.tags]
        assert study.info.run_name == "n" * 250
        files = [file.path for file in client.list_artifacts(study.info.run_id)]
        assert "summary.csv" in files
        return "model.json" in files, len(client.search_logged_models([study.info.experiment_id]))

    words = [*STUDY, "--classifier=svm", f"--tracking-uri={mlflow_server}", "--experiment=rows"]
    words += ["--name", "n" * 300]
    assert main(words) == 0
    assert "--track-training-rows" in capsys.readouterr().err
    assert sent() == (False, 0)
    assert main([*words, "--track-training-rows"]) == 0
    assert sent() == (True, 1)


def test_files_follow_a_moved_project_and_an_emptied_folder_is_a_new_run(
    tmp_path, monkeypatch, capsys
):
    words = [*STUDY, "--classifier=svm", "--tracking-uri=my runs.db"]
    (old := tmp_path / "My%20Study").mkdir()
    Path("table.csv").rename(old / "table.csv")
    monkeypatch.chdir(old)
    assert main(words) == 0
    printed = capsys.readouterr().out.partition("MLflow:")[2]
    assert shlex.split(printed) == ["raysel", "ui", "--tracking-uri", str(old / "my runs.db")]
    monkeypatch.chdir(new := old.rename(tmp_path / "it's 100%25 new"))
    subprocess.run("rm -r run/*", shell=True, check=True)
    assert main([*words, "--seed", "1"]) == 0
    assert list(tmp_path.iterdir()) == [new]
    client, runs = runs_in(uri_of(str(new / "my runs.db")))
    studies = [run.info.run_id for run in runs if PARENT not in run.data.tags]
    assert len(studies) == 2
    for run_id in studies:  # on this machine, even a model of training rows
        assert "model.json" in [file.path for file in client.list_artifacts(run_id)]
