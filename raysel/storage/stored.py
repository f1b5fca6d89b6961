"""A result as the files of a run folder, and back."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from raysel.errors import InputError
from raysel.models.frozen import Model, check_format
from raysel.spreadsheet import read_csv, write_csv
from raysel.storage.folder import CLAIM, RESULT, emptied_staging, move_in
from raysel.storage.migration import migrated
from raysel.study.result.fingerprints import Fingerprints
from raysel.study.result.stored import FORMAT, StoredResult

MODEL, CLINICAL_MODEL = "model.json", "clinical_model.json"
FINGERPRINTS = "fingerprints.json"


def write_result(
    result: StoredResult, folder: Path, add_files: Callable[[StoredResult, Path], None]
) -> None:
    staging = emptied_staging(folder)
    write_csv(result.summary, staging / "summary.csv")
    write_csv(result.frequencies, staging / "features.csv")
    pq.write_table(result.records, staging / "trials.parquet")
    for name, members in (("regions", result.regions), ("genes", result.genes)):
        if members:
            write_csv(pd.DataFrame(map(dict, members)), staging / f"{name}.csv")
    if result.fingerprints:
        (staging / FINGERPRINTS).write_text(json.dumps(result.fingerprints._asdict()))
    for name, model in ((MODEL, result.model), (CLINICAL_MODEL, result.clinical_model)):
        if model:
            (staging / name).write_text(model.to_json(), encoding="utf-8")
    add_files(result, staging)
    (staging / RESULT).write_text(result.model_dump_json(indent=1), encoding="utf-8")
    move_in(folder)


def read_result(folder: Path, trust: bool = False) -> StoredResult:
    """`trust` lets a model that holds a user's own classifier open its pickle."""
    if not (folder / RESULT).is_file():
        inner = sorted(str(path.parent) for path in folder.glob(f"*/{RESULT}"))
        if inner:
            raise InputError(f"{folder} holds several studies. Name one: {', '.join(inner)}")
        started = (folder / CLAIM).exists()
        unfinished = " Run the same command again to finish it." if started else ""
        raise InputError(f"{folder} holds no finished run.{unfinished}")
    try:
        stored = json.loads((folder / RESULT).read_bytes())
        check_format(stored, FORMAT, "run folder")
        has_clinical = (folder / CLINICAL_MODEL).exists()
        text = ("method", "status", "label", "twin_of", "reason")
        summary = read_csv(folder / "summary.csv", text)
        return StoredResult(
            summary=summary,
            frequencies=read_csv(folder / "features.csv", ("method", "feature")),
            records=pq.read_table(folder / "trials.parquet"),
            model=_read_model(folder / MODEL, stored, trust) if stored["best"] else None,
            clinical_model=_read_model(folder / CLINICAL_MODEL, stored, trust)
            if has_clinical
            else None,
            fingerprints=_read_fingerprints(folder / FINGERPRINTS),
            **migrated(stored, summary),
        )
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"The run in {folder} is damaged: {error}") from None


def _read_fingerprints(path: Path) -> Fingerprints | None:
    return Fingerprints(**json.loads(path.read_bytes())) if path.exists() else None


def _read_model(path: Path, result: dict[str, Any], trust: bool) -> Model:
    model = Model.from_json(path.read_text(encoding="utf-8"))
    # A model of format 2 lacks the name of its event column.
    model = replace(model, encoding=replace(model.encoding, event_column=result.get("event")))
    return model.trusted() if trust else model
