"""The process that talks to MLflow. Each line in is a call of a Logbook; each line out, its answer.

Every call can be repeated after a crash without making a second run.
"""

import json
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mlflow
from mlflow.entities import Metric, Param, Run

from raysel import __version__
from raysel.tracking.store import open_experiment

KEY, PARENT = "raysel.key", "mlflow.parentRunId"


class Logbook:
    def open(self, uri: str, experiment: str) -> str:
        # A server that does not answer must show at once. Uploads may then take their time.
        patient = {"MLFLOW_HTTP_REQUEST_TIMEOUT": "30", "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1"}
        patient |= {name: os.environ[name] for name in patient if name in os.environ}
        os.environ.update(MLFLOW_HTTP_REQUEST_TIMEOUT="4", MLFLOW_HTTP_REQUEST_MAX_RETRIES="0")
        self.client, self.experiment = open_experiment(uri, experiment)
        os.environ.update(patient)
        mlflow.set_tracking_uri(uri)
        mlflow.set_experiment(experiment_id=self.experiment)
        self.runs: dict[str, Run] = {}
        return self.experiment

    def begin(self, entry: dict[str, Any], parent: str | None, children: list[Any]) -> None:
        """Log a run, under the run with the key `parent`, with its finished children."""
        key = entry["key"]
        run = self._log(entry, self._find(KEY, key).get(key), self.runs[parent] if parent else None)
        self.runs[key] = run
        if run.info.status == "FINISHED":
            return
        earlier = self._find(PARENT, run.info.run_id)
        for child in children:
            own = self._log(child, earlier.get(child["key"]), run)
            self.client.set_terminated(own.info.run_id, child["status"])
        if entry.get("model") and not self._has_model(run):
            self._log_model(run, entry["model"])

    def finish(self, key: str, folder: str, names: list[str]) -> None:
        """Add the run's files, afresh: a job's tables change if one of its studies is redone."""
        run = self.runs[key]
        for path in (Path(folder) / name for name in names):
            if path.is_dir():
                self.client.log_artifacts(run.info.run_id, str(path), path.name)
            else:
                self.client.log_artifact(run.info.run_id, str(path))
        if run.info.status != "FINISHED":
            self.client.set_terminated(run.info.run_id)

    def _log_model(self, run: Run, model: str) -> None:
        # It would list every installed package, to find that MLflow is its own version.
        vars(mlflow.utils.environment)["warn_dependency_requirement_mismatches"] = lambda _: None
        with TemporaryDirectory() as folder:
            (path := Path(folder) / "model.json").write_text(model, encoding="utf-8")
            mlflow.models.Model.log(
                None,
                mlflow.pyfunc,
                name="model",
                run_id=run.info.run_id,
                loader_module="raysel.tracking.pyfunc",
                data_path=str(path),
                pip_requirements=[f"mlflow=={mlflow.__version__}"],
                metadata={"needs": f"raysel {__version__} or later"},
            )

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
            run = self.client.create_run(self.experiment, tags=tags, run_name=entry["name"])
        if not run.data.params:
            now = int(time.time() * 1000)
            metrics = [Metric(name, value, now, step) for name, value, step in entry["metrics"]]
            params = [Param(name, value[:6000]) for name, value in entry["params"].items()]
            self.client.log_batch(run.info.run_id, metrics, params)
        return run


def serve() -> None:
    answers, sys.stdout = sys.stdout, sys.stderr
    logbook = Logbook()
    for line in sys.stdin:
        call, arguments = json.loads(line)
        try:
            answer = {"value": getattr(logbook, call)(*arguments)}
        except Exception as error:
            answer = {"error": str(error) or type(error).__name__}
        print(json.dumps(answer), file=answers, flush=True)
