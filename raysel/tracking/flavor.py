"""A frozen model in MLflow's format.

pyfunc's own `save_model` would list every installed package, and copy the user's project files.
"""

import json
import platform
from pathlib import Path
from typing import Any

import mlflow

MADE_OF_TRAINING_ROWS = {"kernel_machine", "densities", "gaussian_sum", "pickled"}  # or may be


def save_model(path: str, mlflow_model: Any, model_json: str) -> None:
    """What `mlflow.models.Model.log` calls."""
    python, requirement = platform.python_version(), f"mlflow=={mlflow.__version__}"
    files = {
        "data/model.json": model_json,
        "requirements.txt": requirement,
        # JSON is YAML too.
        "python_env.yaml": json.dumps({"python": python, "dependencies": ["-r requirements.txt"]}),
        "conda.yaml": json.dumps(
            {
                "name": "mlflow-env",
                "channels": ["conda-forge"],
                "dependencies": [f"python={python}", "pip", {"pip": [requirement]}],
            }
        ),
    }
    Path(path, "data").mkdir(parents=True)
    for name, text in files.items():
        Path(path, name).write_text(text, encoding="utf-8")
    mlflow.pyfunc.add_to_model(
        mlflow_model,
        loader_module="raysel.tracking.pyfunc",
        data="data/model.json",
        conda_env="conda.yaml",
        python_env="python_env.yaml",
    )
    mlflow_model.save(Path(path, "MLmodel"))


def holds_training_rows(model_json: str) -> bool:
    """Whether any predictor in the model is of such a kind, however deep it lies."""
    kinds: list[Any] = []
    json.loads(model_json, object_hook=lambda plain: kinds.append(plain.get("kind")))
    return any(isinstance(kind, str) and kind in MADE_OF_TRAINING_ROWS for kind in kinds)
