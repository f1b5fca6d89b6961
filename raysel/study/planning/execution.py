"""Where a study runs and where it is stored. None of this changes its numbers."""

from typing import Literal

from pydantic import BaseModel, Field, PositiveInt

from raysel.data.reading import Text

RUNS_FOLDER = "raysel-runs"


class Execution(BaseModel):
    """The settings that decide where a study runs and where it is stored."""

    backend: Literal["serial", "local", "ray"] = Field("local", description="where the work runs")
    address: str | None = Field(None, description="a running Ray cluster; implies the ray back end")
    workers: PositiveInt | None = Field(None, description="how many processes; all cores if unset")
    out: Text | None = Field(None, description=f"the run folder; a new one in {RUNS_FOLDER}/")
    tracking: bool = Field(True, description="log to MLflow")
    tracking_uri: str | None = Field(None, description="an MLflow server or database")
    experiment: str = Field("raysel", description="the MLflow experiment")
    track_training_rows: bool = Field(
        False, description="send a tracking server even a model that consists of training rows"
    )
