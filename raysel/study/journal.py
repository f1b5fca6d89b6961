"""Finished units on disk, a line for each batch that arrives, so that a study can go on."""

import json
import os
from base64 import b64decode, b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from raysel.backends.base import UnitResult
from raysel.kernels.subsets import padded
from raysel.study.planning.problem import TrialResult, Unit


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.earlier: dict[Unit, UnitResult] = {}
        if not path.exists():
            return
        whole = 0
        with path.open("rb") as file:
            for line in file:
                try:
                    results = [_decoded(*item) for item in json.loads(line[: line.index(b"\n")])]
                except ValueError, TypeError:
                    break  # torn by a crash or a full disk; its units run again
                self.earlier.update({result.unit: result for result in results})
                whole += len(line)
        os.truncate(path, whole)

    def append(self, results: Sequence[UnitResult]) -> None:
        items = [(o.unit, o.status, _encoded(o.value), o.seconds) for o in results]
        with self.path.open("a", encoding="ascii", newline="") as file:
            file.write(json.dumps(items) + "\n")


def _encoded(value: Any) -> Any:
    if not isinstance(value, TrialResult):
        return value
    decisions = b64encode(value.decisions.astype("<f8").tobytes()).decode()
    return value.selected.tolist(), decisions, value.decisions.shape, value.inner_score


def _decoded(unit: list[Any], status: Any, value: Any, seconds: float) -> UnitResult:
    if isinstance(value, list):
        selected, decisions, shape, inner_score = value
        value = TrialResult(
            padded(selected),
            np.frombuffer(b64decode(decisions), "<f8").reshape(shape),
            inner_score,
        )
    key = Unit(*unit)
    return UnitResult(key._replace(among=tuple(key.among)), status, value, seconds)
