"""What `mlflow.pyfunc.load_model` calls. Logged models name this module, so it must stay here."""

from pathlib import Path
from typing import Any

import pandas as pd

from raysel.data.reading import Reading
from raysel.models.frozen import Model


class Predictions:
    def __init__(self, model: Model) -> None:
        self.model = model

    def predict(self, model_input: Any, params: Any = None) -> pd.DataFrame:
        return self.model.predictions(self.model.read(model_input, Reading.model_validate({})))


def _load_pyfunc(path: str) -> Predictions:
    return Predictions(Model.from_json(Path(path).read_text(encoding="utf-8")))
