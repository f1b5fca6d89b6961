"""Where runs are tracked, and the settings that keep MLflow to that place."""

import os
import re
from pathlib import Path

from raysel.study.execution import RUNS_FOLDER

SQLITE = "sqlite:///"
QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}


def tracking_uri(given: str | None) -> str:
    uri = given or os.environ.get("MLFLOW_TRACKING_URI") or f"{RUNS_FOLDER}/mlflow.db"
    if uri.endswith(".db") and "://" not in uri:
        return SQLITE + str(Path(uri).expanduser().absolute())
    return uri


def database_of(uri: str) -> Path | None:
    return Path(uri.removeprefix(SQLITE).partition("?")[0]) if uri.startswith(SQLITE) else None


def without_password(text: str) -> str:
    return re.sub(r"://[^/@\s]+@", "://", text)


def runs_link(server: str, experiment_id: str) -> str:
    page = f"/#/experiments/{experiment_id}/runs?workflowType=machine_learning"
    return without_password(server).rstrip("/") + page
