"""Where runs are tracked, and the settings that keep MLflow to that place."""

import os
import re
from pathlib import Path

from raysel.study.planning.execution import RUNS_FOLDER
from raysel.tracking.views import STUDIES, view_page

QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}


def tracking_location(given: str | None) -> str:
    """A URI, or the absolute path of a SQLite file, in which no character is special."""
    location = given or os.environ.get("MLFLOW_TRACKING_URI") or f"{RUNS_FOLDER}/mlflow.db"
    return str(Path(location).expanduser().absolute()) if is_path(location) else location


def is_path(location: str) -> bool:
    return location.endswith(".db") and "://" not in location


def is_server(location: str) -> bool:
    return location.startswith(("http://", "https://"))


def without_password(text: str) -> str:
    return re.sub(r"://[^/\s]+@", "://", text)


def runs_link(server: str, experiment_id: str, token: str | None = None) -> str:
    query = f"?token={token}" if token else ""
    return f"{without_password(server).rstrip('/')}/{query}{view_page(experiment_id, STUDIES)}"
