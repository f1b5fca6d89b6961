"""Writing runs to MLflow. Every call can be repeated after a crash without making a second run."""

import os
import time
from pathlib import Path
from typing import Any

import mlflow
from mlflow.entities import Metric, Param, Run, RunTag

from raysel import __version__
from raysel.tracking import flavor
from raysel.tracking.store import open_experiment, sqlite_file, uri_of
from raysel.tracking.views import STUDIES, methods_view, view_page, view_tag

KEY, PARENT, NOTE = "raysel.key", "mlflow.parentRunId", "mlflow.note.content"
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
        self.seconds: dict[str, float | None] = {}
        return self.experiment

    def begin(self, entry: dict[str, Any], parent: str | None, children: list[Any]) -> None:
        """Log a run, under the run with the key `parent`, with its finished children."""
        key = entry["key"]
        run = self._log(entry, self._find(KEY, key).get(key), self.runs[parent] if parent else None)
        self.runs[key], self.seconds[key] = run, entry.get("seconds")
        earlier = self._find(PARENT, run.info.run_id) if children else {}
        for child in children:
            child_run = earlier.get(child["key"])
            if child_run is None or child_run.info.status == "RUNNING":
                child_run = self._log(child, child_run, run)
                self._end(child_run, child["seconds"], child["status"])
        if (model := entry.get("model")) and self._may_log(model) and not self._has_model(run):
            mlflow.models.Model.log(
                None,
                flavor,
                name="model",
                run_id=run.info.run_id,
                model_json=model,
                metadata={"needs": f"raysel {__version__} or later"},
            )

    def attach(self, entry: dict[str, Any]) -> None:
        key = entry["key"]
        if (run := self._find(KEY, key).get(key)) is None:
            run = self._log(entry, None, None)
            self._end(run, entry["seconds"])
        self.runs[key] = run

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
            self._end(run, self.seconds[key])
        return withheld

    def conclude(self, key: str, q_value: float, verdict: str) -> None:
        run, now = self.runs.pop(key), int(time.time() * 1000)
        if run.data.metrics.get("q_value") != q_value:
            tags = [RunTag("verdict", verdict), RunTag("signal", str(verdict == "signature"))]
            self.client.log_batch(run.info.run_id, [Metric("q_value", q_value, now, 0)], [], tags)

    def _end(self, run: Run, seconds: float | None, status: str = "FINISHED") -> None:
        """Runs are logged afterwards, so their durations are given. A job's is its own."""
        end = None if seconds is None else run.info.start_time + round(1000 * seconds)
        self.client.set_terminated(run.info.run_id, status, end)

    def _description(self, entry: dict[str, Any], run: Run, parent: Run | None) -> str:
        """With links, which need the runs' ids."""
        is_method, runs = "status" in entry, f"#/experiments/{self.experiment}/runs"
        with_report = parent if parent and (is_method or "without_files" in entry) else run
        links = [f"[Report]({runs}/{with_report.info.run_id}/artifacts/report.html)"]
        if metric := entry.get("metric"):
            name, view = run.info.run_id, methods_view(run.info.run_id, metric)
            self.client.set_experiment_tag(self.experiment, view_tag(name), view)
            links.append(f"[All its methods]({view_page(self.experiment, name)})")
        links.append(f"[All studies]({view_page(self.experiment, STUDIES)})")
        return f"{' · '.join(links)}\n\n{entry['description']}"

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
            started = int(1000 * (time.time() - (entry.get("seconds") or 0)))
            if parent and "status" in entry:  # a method's tries are spread over its study
                started = parent.info.start_time
            run = self.client.create_run(self.experiment, started, tags, name)
        # A crash may have left either without the other.
        now = int(time.time() * 1000)
        metrics = [Metric(name, value, now, step) for name, value, step in entry["metrics"]]
        params = [Param(name, value[:LONGEST_PARAM]) for name, value in entry["params"].items()]
        self.client.log_batch(
            run.info.run_id,
            [] if run.data.metrics else metrics,
            [] if run.data.params else params,
            [] if NOTE in run.data.tags else [RunTag(NOTE, self._description(entry, run, parent))],
        )
        return run
