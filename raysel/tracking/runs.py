"""Writing runs to MLflow. Every call can be repeated after a crash without making a second run."""

import os
import time
from pathlib import Path
from typing import Any

import mlflow
from mlflow.entities import Metric, Param, Run

from raysel import __version__
from raysel.tracking import flavor
from raysel.tracking.store import open_experiment, sqlite_file, uri_of

KEY, PARENT = "raysel.key", "mlflow.parentRunId"
MODEL_FILE = "model.json"
LONGEST_NAME, LONGEST_PARAM = 250, 6000  # MLflow's columns, which only SQLite lets overflow


class RunWriter:
    def open(self, location: str, experiment: str, track_training_rows: bool) -> str:
        uri = uri_of(location)
        # A server that does not answer must show at once. Uploads may then take their time.
        patient = {"MLFLOW_HTTP_REQUEST_TIMEOUT": "30", "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1"}
        patient |= {name: os.environ[name] for name in patient if name in os.environ}
        os.environ.update(MLFLOW_HTTP_REQUEST_TIMEOUT="4", MLFLOW_HTTP_REQUEST_MAX_RETRIES="0")
        self.client, self.experiment = open_experiment(uri, experiment)
        os.environ.update(patient)
        mlflow.set_tracking_uri(uri)
        mlflow.set_experiment(experiment_id=self.experiment)
        artifacts = self.client.get_experiment(self.experiment).artifact_location
        stays_here = bool(sqlite_file(uri)) and artifacts.startswith(("file:", "/"))
        self.may_hold_training_rows = track_training_rows or stays_here
        self.runs: dict[str, Run] = {}
        return self.experiment

    def begin(self, entry: dict[str, Any], parent: str | None, children: list[Any]) -> None:
        """Log a run, under the run with the key `parent`, with its finished children."""
        key = entry["key"]
        run = self._log(entry, self._find(KEY, key).get(key), self.runs[parent] if parent else None)
        self.runs[key] = run
        if run.info.status != "FINISHED":
            earlier = self._find(PARENT, run.info.run_id)
            for child in children:
                own = self._log(child, earlier.get(child["key"]), run)
                self.client.set_terminated(own.info.run_id, child["status"])
        if (model := entry.get("model")) and self._may_log(model) and not self._has_model(run):
            mlflow.models.Model.log(
                None,
                flavor,
                name="model",
                run_id=run.info.run_id,
                model_json=model,
                metadata={"needs": f"raysel {__version__} or later"},
            )

    def finish(self, key: str, folder: str, names: list[str]) -> bool:
        """Add the run's files, afresh: a job's tables change if one of its studies is redone.

        Returns whether the model was withheld.
        """
        run, withheld = self.runs[key], False
        for path in (Path(folder) / name for name in names):
            if path.is_dir():
                self.client.log_artifacts(run.info.run_id, str(path), path.name)
            elif path.name == MODEL_FILE and not self._may_log(path.read_text(encoding="utf-8")):
                withheld = True
            else:
                self.client.log_artifact(run.info.run_id, str(path))
        if run.info.status != "FINISHED":
            self.client.set_terminated(run.info.run_id)
        return withheld

    def _may_log(self, model_json: str) -> bool:
        return self.may_hold_training_rows or not flavor.holds_training_rows(model_json)

    def _has_model(self, run: Run) -> bool:
        outputs = self.client.get_run(run.info.run_id).outputs
        models = (
            [self.client.get_logged_model(o.model_id) for o in outputs.model_outputs]
            if outputs
            else []
        )
        return any(model.status == "READY" for model in models)

    def _find(self, tag: str, value: str) -> dict[str, Run]:
        wanted = f"tags.`{tag}` = '{value}'"  # only ever a hexadecimal id
        runs = self.client.search_runs([self.experiment], wanted, max_results=50_000)
        return {run.data.tags.get(KEY, ""): run for run in runs}

    def _log(self, entry: dict[str, Any], run: Run | None, parent: Run | None) -> Run:
        if run is None:
            tags = entry["tags"] | {KEY: entry["key"]}
            tags |= {PARENT: parent.info.run_id} if parent else {}
            name = entry["name"][:LONGEST_NAME]
            run = self.client.create_run(self.experiment, tags=tags, run_name=name)
        # A crash may have left either without the other.
        now = int(time.time() * 1000)
        metrics = [Metric(name, value, now, step) for name, value, step in entry["metrics"]]
        params = [Param(name, value[:LONGEST_PARAM]) for name, value in entry["params"].items()]
        self.client.log_batch(
            run.info.run_id, [] if run.data.metrics else metrics, [] if run.data.params else params
        )
        return run
