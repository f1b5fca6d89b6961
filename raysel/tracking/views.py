"""The tables that MLflow's UI opens on. It keeps each as a tag of the experiment."""

import json
from collections.abc import Iterable

STUDIES = "raysel-studies"
METRICS = ("auc", "c_index", "r2")


def view_tag(name: str) -> str:
    return f"mlflow.sharedViewState.{name}"


def view_page(experiment_id: str, name: str) -> str:
    return (
        f"#/experiments/{experiment_id}/runs?workflowType=machine_learning&viewStateShareKey={name}"
    )


def studies_view() -> str:
    """Only a study has a hash of its data."""
    metrics = [*METRICS, "q_value", "stability", "n_features"]
    # In order of starting, MLflow would fold a job's studies away under it.
    return _view("params.data_hash != ''", "tags.`mlflow.runName`", metrics, ["best"], ["verdict"])


def methods_view(run_id: str, metric: str) -> str:
    wanted = f"tags.`mlflow.parentRunId` = '{run_id}' and params.method != ''"
    metrics = [metric, "stability", "n_features"]
    return _view(wanted, f"metrics.`{metric}`", metrics, [], ["study"])


def _view(
    wanted: str, order: str, metrics: Iterable[str], params: Iterable[str], tags: Iterable[str]
) -> str:
    kinds = {"metrics": metrics, "params": params, "tags": tags}
    columns = [f"{kind}.`{name}`" for kind, names in kinds.items() for name in names]
    view = {"searchFilter": wanted, "orderByKey": order, "orderByAsc": order.startswith("tags")}
    return json.dumps(view | {"selectedColumns": columns})
